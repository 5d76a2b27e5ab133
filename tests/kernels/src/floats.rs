//! Kernels that make every float operation and conversion of `core` that `kernel-builder` accepts.

use kernel_std::{Input, Output, kernel};

/// The bits of a result. All NaNs give the same ones, since their sign and payload are not promised.
trait Bits {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ty)*, $value:ident => $bits:expr) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

bits!(f32, x => if x.is_nan() { u64::MAX } else { x.to_bits().into() });
bits!(f64, x => if x.is_nan() { u64::MAX } else { x.to_bits() });
bits!(bool u8 i8 u16 i16 u32 i32 usize isize i64, x => x as u64);
bits!(u64, x => x);

macro_rules! operations {
    ($module:ident, $float:ty, $other:ty, $word:ty, |$a:ident, $b:ident, $n:ident| $($operation:expr,)*) => {
        #[doc = concat!("The operations of `", stringify!($float), "`.")]
        #[allow(clippy::manual_clamp, clippy::eq_op, reason = "each form is compiled in its own way")]
        pub mod $module {
            use super::*;

            type Float = $float;
            type Other = $other;

            /// The source of each result of [`evaluate`].
            pub const NAMES: &[&str] = &[$(stringify!($operation)),*];

            /// The bits of each operation on two floats, given as bits, and on an integer.
            #[inline(always)]
            pub fn evaluate([first, second, $n]: [u64; 3]) -> [u64; NAMES.len()] {
                let $a = Float::from_bits(first as $word);
                let $b = Float::from_bits(second as $word);
                [$(Bits::bits($operation)),*]
            }

            kernel! {
                /// Applies [`evaluate`] to each record.
                pub static CORE = |grid, operands: Input<[u64; 3]>, results: Output<[u64; NAMES.len()]>| {
                    grid.for_each(|i| results.set(i, evaluate(operands[i as usize])));
                };
            }
        }
    };
}

macro_rules! for_both_widths {
    ($($operations:tt)*) => {
        operations!(single, f32, f64, u32, $($operations)*);
        operations!(double, f64, f32, u64, $($operations)*);
    };
}

for_both_widths! { |a, b, n|
    a + b, a - b, a * b, a / b, -a, a * b + a, a - a, a * 2.0, a / 2.0, a / 3.0, a + 0.0, 0.0 - a,
    a == b, a != b, a < b, a <= b, a > b, a >= b,
    a.partial_cmp(&b).map_or(2, |order| order as i8), a.total_cmp(&b) as i8,
    a.abs(), a.signum(), a.copysign(b), a.recip(), a.to_degrees(), a.to_radians(), a.midpoint(b),
    a.next_up(), a.next_down(),
    a.max(0.0), a.min(-0.0), a.max(1.0), a.min(1.0), a.max(-1.0).min(0.5), (-a).max(0.0),
    a.clamp(0.0, 1.0), a.clamp(-1.0, -0.0), a.clamp(-0.0, 0.0),
    if b >= -1.0 { a.clamp(-1.0, b) } else { 7.0 },
    if a < b { a } else { b }, if a <= b { a } else { b },
    if a > b { a } else { b }, if a >= b { a } else { b },
    if a < 0.0 { a } else { 0.0 }, if a <= 0.0 { a } else { 0.0 },
    if a > 0.0 { a } else { 0.0 }, if a >= 0.0 { a } else { 0.0 },
    if a < 0.0 { 0.0 } else { a }, if a > 0.0 { 0.0 } else { a },
    if a > -0.0 { a } else { -0.0 }, if a < -0.0 { a } else { -0.0 }, if a < 0.0 { -a } else { a },
    a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(), a.is_subnormal(), a.classify() as u8,
    a.is_sign_positive(), a.is_sign_negative(),
    [a, b, a].into_iter().sum::<Float>(), [a, b, a].into_iter().product::<Float>(),
    a as Other, (a as Other * b as Other) as Float,
    a as u8, a as i8, a as u16, a as i16, a as u32, a as i32, a as u64, a as i64, a as usize, a as isize,
    a as i32 as Float, a as u64 as Float,
    n as u8 as Float, n as i8 as Float, n as u16 as Float, n as i16 as Float,
    n as u32 as Float, n as i32 as Float, n as Float, n as i64 as Float,
    Float::from(n % 2 == 1),
}
