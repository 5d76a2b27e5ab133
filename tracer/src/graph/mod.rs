//! The interpreter of compiled shader graphs.
//!
//! A program is straight-line code over [`REGISTERS`] registers, followed by its constants. Every
//! value is a [`Vec4`]: a scalar fills x, y and z, and w is an alpha, which is 1 for all but colours.
//! Widening a scalar to a vector or a colour therefore takes no instruction.

mod arithmetic;
mod inputs;
mod instruction;
mod normals;
mod patterns;
mod shaders;

use kernel_std::math::{Vec3, Vec4, vec2, vec4};

use crate::texture::Textures;
pub use inputs::{Inputs, Reads, Varyings};
pub use instruction::{Instruction, Op};
pub use shaders::{Program, Shaders, ShadersArg, on_sky, run, surface_inputs};

/// The most values that a program holds at once. Constants take no register.
pub const REGISTERS: usize = 16;

/// Runs the program that starts at `code[entry]`, whose textures start at `first_texture`.
///
/// A scalar comes in all four components, and a vector with 1 in the fourth. A component that is
/// not finite becomes 0, since devices differ in the bits of a NaN.
///
/// It is a real call, so a kernel holds one copy of the interpreter however often it shades.
#[inline(never)]
pub fn evaluate(
    code: &[Instruction],
    entry: u32,
    textures: &Textures,
    first_texture: u32,
    inputs: &Inputs,
) -> Vec4 {
    kernel_std::subroutine(
        #[inline(always)]
        || interpret(&code[entry as usize..], textures, first_texture, inputs),
    )
}

#[inline(always)]
fn interpret(
    code: &[Instruction],
    textures: &Textures,
    first_texture: u32,
    inputs: &Inputs,
) -> Vec4 {
    let mut registers = [Vec4::ZERO; REGISTERS];
    let mut next = 0;
    loop {
        let instruction = code[next];
        let [a, b, c, d] = instruction.operands();
        let operands = [
            fetch(code, &registers, a),
            fetch(code, &registers, b),
            fetch(code, &registers, c),
            fetch(code, &registers, d),
        ];
        let op = instruction.op();
        let parameter = instruction.parameter();
        let value = apply(op, parameter, operands, textures, first_texture, inputs);
        if op == Op::RETURN {
            return value;
        }
        registers[instruction.target() % REGISTERS] = value;
        next += 1;
    }
}

#[inline(always)]
fn fetch(code: &[Instruction], registers: &[Vec4; REGISTERS], operand: usize) -> Vec4 {
    if operand < REGISTERS { registers[operand] } else { code[operand - REGISTERS].value() }
}

/// One step of [`evaluate`]. The compiler folds constants with it, so folding changes no bit.
#[inline(always)]
pub fn apply(
    op: Op,
    parameter: u32,
    [a, b, c, d]: [Vec4; 4],
    textures: &Textures,
    first_texture: u32,
    inputs: &Inputs,
) -> Vec4 {
    match op {
        Op::RETURN => {
            let value = if parameter == 0 { a } else { Vec4::splat(a.x) };
            value.map(finite_or_zero)
        }
        Op::READ => inputs.read(Reads(parameter)),
        Op::IMAGE => textures.sample(first_texture + parameter, [vec2(a.x, a.y); 2]),
        Op::PART => match parameter {
            0 => scalar(a.x),
            1 => scalar(a.y),
            2 => scalar(a.z),
            3 => scalar(a.w),
            _ => vector(a.xyz()),
        },
        Op::COMBINE => vec4(a.x, b.x, c.x, d.x),
        Op::BLEND => arithmetic::blend(a, b, c.x, vec2(d.x, d.y), parameter != 0),
        Op::DOT => scalar(a.xyz().dot(b.xyz())),
        Op::CROSS => vector(a.xyz().cross(b.xyz())),
        Op::NORMALIZE => vector(a.xyz().normalize_or(Vec3::ZERO)),
        Op::ROTATE => vector(arithmetic::rotate(a.xyz(), b.xyz(), c.xyz())),
        Op::CHECKER => scalar(patterns::checker(a.xyz())),
        Op::NOISE => {
            scalar(patterns::fractal_noise(a.xyz(), b.x, c.x, parameter >> 24, parameter << 8))
        }
        Op::VORONOI => vector(patterns::voronoi(a.xyz(), b.x, parameter)),
        Op::NORMAL_MAP => vector(normals::mapped(a.xyz(), vec2(b.x, b.y), c.xyz(), inputs)),
        Op::STEPS => normals::steps(inputs.read_edges(Reads(parameter)), a.x),
        Op::SHIFT => {
            let [first, second] = inputs.read_edges(Reads(parameter >> 1));
            let weights = if parameter & 1 == 0 { vec2(b.x, b.y) } else { vec2(b.z, b.w) };
            a + second.mul_add(weights.y, first * weights.x)
        }
        Op::BUMP => vector(normals::bumped(a.xyz(), b, c.xyz(), d.x, inputs)),
        _ => arithmetic::componentwise(op, a, b),
    }
}

#[inline(always)]
fn finite_or_zero(x: f32) -> f32 {
    if x.is_finite() { x } else { 0.0 }
}

#[inline(always)]
fn scalar(value: f32) -> Vec4 {
    vector(Vec3::splat(value))
}

#[inline(always)]
fn vector(value: Vec3) -> Vec4 {
    value.extend(1.0)
}
