//! A texture of floats. It is filtered by arithmetic, since a GPU's texture units give other bits than
//! a CPU, and weights of only eight bits.
//!
//! ```
//! use kernel_std::math::{Vec4, vec2};
//! use kernel_std::texture::{Filter, Texture, Wrap};
//!
//! let texels = &[Vec4::ZERO, Vec4::ONE];
//! let texture = Texture { texels, width: 2, height: 1, filter: Filter::LINEAR, wrap: [Wrap::CLAMP; 2] };
//! assert_eq!(texture.sample(vec2(0.375, 0.5)), Vec4::splat(0.25));
//! ```

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec2, Vec4, clamp, floor, mul_add};
use crate::{Input, Plain, arguments};

/// Which texels make a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Filter(u32);

impl Filter {
    /// The one that the point lies in.
    pub const NEAREST: Self = Self(0);
    /// The four whose centres surround the point, mixed bilinearly.
    pub const LINEAR: Self = Self(1);
}

/// What lies past an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Wrap(u16);

impl Wrap {
    /// The texture again.
    pub const REPEAT: Self = Self(0);
    /// The texel at the edge.
    pub const CLAMP: Self = Self(1);
    /// The texture again, reflected.
    pub const MIRROR: Self = Self(2);

    /// A coordinate from 0 to 1 that shows the same. One that is not finite is at an edge.
    #[inline(always)]
    fn fold(self, u: f32) -> f32 {
        let folded = match self {
            Self::REPEAT => u - floor(u),
            Self::MIRROR => (u - 2.0 * floor(mul_add(u, 0.5, 0.5))).abs(),
            _ => u,
        };
        clamp(folded, 0.0, 1.0)
    }

    /// The two texels around a coordinate, and the weight of the second.
    #[inline(always)]
    fn neighbours(self, u: f32, size: u32) -> ([u32; 2], f32) {
        let position = mul_add(self.fold(u), size as f32, -0.5);
        let second = (floor(position) + 1.0) as u32;
        let last = size - 1;
        let texels = match second {
            1.. if second <= last => [second - 1, second],
            _ if self == Self::REPEAT => [last, 0],
            _ => [second.min(last); 2],
        };
        (texels, position - floor(position))
    }
}

arguments! {
    /// Rows of RGBA floats. Coordinates run from 0 to 1 along a row, and from the first row to the last.
    pub struct TextureArg => Texture {
        /// Row by row, with no gaps.
        pub texels: Input<Vec4>,
        /// The texels of a row.
        pub width: u32,
        /// The rows.
        pub height: u32,
        /// How texels are mixed.
        pub filter: Plain<Filter>,
        /// What lies past the edges, for each coordinate.
        pub wrap: Plain<[Wrap; 2]>,
    }
}

impl Texture<'_> {
    /// The value at a point. Panics if there are no texels, or fewer than the size says.
    #[inline(always)]
    pub fn sample(self, uv: Vec2) -> Vec4 {
        assert!(self.width > 0 && self.height > 0, "a texture is empty");
        let texel = |x: u32, y: u32| self.texels[y as usize * self.width as usize + x as usize];
        if self.filter == Filter::NEAREST {
            let nearest =
                |wrap: Wrap, u, size: u32| ((wrap.fold(u) * size as f32) as u32).min(size - 1);
            return texel(
                nearest(self.wrap[0], uv.x, self.width),
                nearest(self.wrap[1], uv.y, self.height),
            );
        }
        let ([left, right], s) = self.wrap[0].neighbours(uv.x, self.width);
        let ([upper, lower], t) = self.wrap[1].neighbours(uv.y, self.height);
        let mix = |a: Vec4, b: Vec4, weight: f32| a + (b - a) * weight;
        let row = |y| mix(texel(left, y), texel(right, y), s);
        mix(row(upper), row(lower), t)
    }
}
