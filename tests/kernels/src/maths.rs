//! A kernel that calls all of `kernel_std::math`.

use kernel_std::math::{self, Vec4, vec3};
use kernel_std::{Input, Output, kernel};

/// The name of the function behind each word that [`evaluate`] returns.
pub const NAMES: [&str; 34] = [
    "a + b",
    "a - b",
    "a * b",
    "a / b",
    "a * b + c",
    "mul_add",
    "sqrt",
    "sqrt_or_zero",
    "floor",
    "min",
    "max",
    "min with 0",
    "max with 0",
    "clamp",
    "saturate",
    "lerp",
    "difference_of_products",
    "sine",
    "cosine",
    "atan2",
    "acos",
    "exp2",
    "log2",
    "pow",
    "dot and cross",
    "normalize_or",
    "from u32",
    "from i32",
    "to u32",
    "to i32",
    "to_half",
    "from_half",
    "rem",
    "unpack_bytes",
];

kernel! {
    /// Applies [`evaluate`] to each record.
    pub static MATHS = |grid, operands: Input<Vec4>, results: Output<[u32; NAMES.len()]>| {
        grid.for_each(|i| results.set(i, evaluate(operands[i as usize])));
    };
}

/// The bits of every function of four operands. All NaNs give the same ones, since a NaN's payload
/// is not part of the promise.
#[inline(always)]
pub fn evaluate(operands: Vec4) -> [u32; NAMES.len()] {
    let bits = |x: f32| if x.is_nan() { u32::MAX } else { x.to_bits() };
    let [a, b, c, d] = operands.to_array();
    let words = [a.to_bits(), b.to_bits(), c.to_bits(), d.to_bits()];
    let (sine, cosine) = math::sin_cos_turns(a);
    let bytes = math::unpack_bytes(&words, words[0] & 1 == 1);
    [
        bits(a + b),
        bits(a - b),
        bits(a * b),
        bits(a / b),
        bits(a * b + c),
        bits(math::mul_add(a, b, c)),
        bits(math::sqrt(a)),
        bits(math::sqrt_or_zero(b)),
        bits(math::floor(a)),
        bits(math::min(a, b)),
        bits(math::max(a, b)),
        bits(math::min(a, 0.0)),
        bits(math::max(a, 0.0)),
        bits(math::clamp(a, b, c)),
        bits(math::saturate(a)),
        bits(math::lerp(a, b, c)),
        bits(math::difference_of_products(a, b, c, d)),
        bits(sine),
        bits(cosine),
        bits(math::atan2(a, b)),
        bits(math::acos(a)),
        bits(math::exp2(a)),
        bits(math::log2(a)),
        bits(math::pow(a, b)),
        bits(vec3(a, b, c).cross(vec3(d, a, b)).dot(vec3(c, d, a))),
        bits(vec3(a, b, c).normalize_or(vec3(0.0, 0.0, 1.0)).x),
        bits(words[0] as f32),
        bits(words[1] as i32 as f32),
        a as u32,
        a as i32 as u32,
        math::to_half(a).into(),
        math::from_half((words[0] >> 16) as u16).to_bits(),
        bits(math::rem(a, b)),
        bytes.into_iter().fold(0, |hash, byte| crate::launch::fold(hash, byte.to_bits())),
    ]
}
