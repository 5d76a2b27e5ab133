//! The instruction format. It is private to a release: graphs are stored as JSON, never as code.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec4, vec4};

/// Sixteen bytes of a program: an operation, or a constant that operations refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Instruction([u32; 4]);

impl Instruction {
    /// An operation that writes the register `target`.
    ///
    /// An operand below [`REGISTERS`](super::REGISTERS) is a register. From there on they count
    /// instructions from the program's entry and name a constant, so a program can lie anywhere.
    #[inline(always)]
    pub fn new(op: Op, target: u16, [a, b, c, d]: [u16; 4], parameter: u32) -> Self {
        Self([pair(op.0, target), pair(a, b), pair(c, d), parameter])
    }

    /// A constant, for operands to name.
    #[inline(always)]
    pub fn constant(value: Vec4) -> Self {
        Self([value.x.to_bits(), value.y.to_bits(), value.z.to_bits(), value.w.to_bits()])
    }

    /// The value of a [`constant`](Self::constant).
    #[inline(always)]
    pub fn value(self) -> Vec4 {
        let [x, y, z, w] = self.0;
        vec4(f32::from_bits(x), f32::from_bits(y), f32::from_bits(z), f32::from_bits(w))
    }

    #[inline(always)]
    pub(super) fn op(self) -> Op {
        Op(self.0[0] as u16)
    }

    #[inline(always)]
    pub(super) fn target(self) -> usize {
        (self.0[0] >> 16) as usize
    }

    #[inline(always)]
    pub(super) fn operands(self) -> [usize; 4] {
        let [_, ab, cd, _] = self.0;
        [(ab & 0xffff) as usize, (ab >> 16) as usize, (cd & 0xffff) as usize, (cd >> 16) as usize]
    }

    #[inline(always)]
    pub(super) fn parameter(self) -> u32 {
        self.0[3]
    }
}

#[inline(always)]
fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | (u32::from(high) << 16)
}

/// What an instruction does with its operands `a` to `d` and its parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op(u16);

impl Op {
    /// Ends the program with `a`, which is a scalar if the parameter is 1.
    pub const RETURN: Self = Self(0);
    /// The input whose [`Reads`](super::Reads) bit is the parameter.
    pub const READ: Self = Self(1);
    /// The program's texture number `parameter` at `a`.
    pub const IMAGE: Self = Self(2);
    /// Component 0 to 3 of `a`, or with 4 all but its alpha.
    pub const PART: Self = Self(3);
    /// Four scalars as one value.
    pub const COMBINE: Self = Self(4);
    /// From `a` to `b` as `c` goes from `d.x` to `d.y`; eased if the parameter is 1.
    pub const BLEND: Self = Self(5);
    /// `a · b`.
    pub const DOT: Self = Self(6);
    /// `a × b`.
    pub const CROSS: Self = Self(7);
    /// `a` at unit length, or zero.
    pub const NORMALIZE: Self = Self(8);
    /// `a` turned about x, y and z by the angles with sines `b` and cosines `c`.
    pub const ROTATE: Self = Self(9);
    /// The parity of the unit cell around `a`.
    pub const CHECKER: Self = Self(10);
    /// Noise at `a` with gain `b` and lacunarity `c`. The parameter is `octaves << 24 | seed`.
    pub const NOISE: Self = Self(11);
    /// Cells at `a` with randomness `b`: the least distance, the next, and their difference.
    /// The parameter is a 16-bit seed and the `VORONOI_` flags.
    pub const VORONOI: Self = Self(12);
    /// The normal `c` tilted by the texel `a`, whose x and y are scaled by those of `b`.
    pub const NORMAL_MAP: Self = Self(13);
    /// Two steps of length `a` in the input `parameter`, each as weights of the two edges.
    pub const STEPS: Self = Self(14);
    /// The input `a` after one of the steps `b`. The parameter is `input << 1 | step`.
    pub const SHIFT: Self = Self(15);
    /// The normal `a` of a surface raised by `d` times the heights `c`: here and after steps `b`.
    pub const BUMP: Self = Self(16);
    /// `a + b`. This and all that follow work on each of x, y and z.
    pub const ADD: Self = Self(17);
    /// `a − b`.
    pub const SUBTRACT: Self = Self(18);
    /// `a × b`.
    pub const MULTIPLY: Self = Self(19);
    /// `a / b`, or 0 if `b` is.
    pub const DIVIDE: Self = Self(20);
    /// The lesser of `a` and `b`.
    pub const MINIMUM: Self = Self(21);
    /// The greater of `a` and `b`.
    pub const MAXIMUM: Self = Self(22);
    /// `a − b × floor(a / b)`, or 0 if `b` is.
    pub const MODULO: Self = Self(23);
    /// `a` to the power `b`, or 0 where that is not real.
    pub const POWER: Self = Self(24);
    /// 1 if `a < b`, and otherwise 0.
    pub const LESS: Self = Self(25);
    /// The angle of the point `(b, a)`.
    pub const ATAN2: Self = Self(26);
    /// The magnitude of `a`.
    pub const ABSOLUTE: Self = Self(27);
    /// `a` rounded down.
    pub const FLOOR: Self = Self(28);
    /// The square root of `a`, or 0.
    pub const SQUARE_ROOT: Self = Self(29);
    /// The sine of `a` turns, or the cosine where `b` is not 0.
    pub const SINE: Self = Self(30);
    /// The base-2 logarithm of `a`, or 0 unless `a` is positive.
    pub const LOG2: Self = Self(31);

    /// The cells lie in the plane of x and y.
    pub const VORONOI_FLAT: u32 = 1 << 16;
    /// The result is the nearest cell's random colour.
    pub const VORONOI_COLOR: u32 = 1 << 17;
    /// The result is the nearest cell's point.
    pub const VORONOI_POINT: u32 = 1 << 18;
}
