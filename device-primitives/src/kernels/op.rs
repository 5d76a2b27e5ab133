//! The ways to combine two numbers.

use kernel_std::bytemuck::Pod;

/// How a reduction or a scan combines numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The sum, which is 0 for no numbers. That of integers wraps.
    Sum,
    /// The least, which for no numbers is the type's largest, or infinity. It passes over NaN.
    Min,
    /// The greatest, on the same terms.
    Max,
}

impl Op {
    /// Undoes `as u32`.
    #[inline(always)]
    pub(crate) fn from_word(word: u32) -> Self {
        match word {
            0 => Self::Sum,
            1 => Self::Min,
            _ => Self::Max,
        }
    }

    #[inline(always)]
    pub(crate) fn identity<T: Operand>(self) -> T {
        match self {
            Self::Sum => T::zeroed(),
            Self::Min => T::GREATEST,
            Self::Max => T::LEAST,
        }
    }

    #[inline(always)]
    pub(crate) fn apply<T: Operand>(self, so_far: T, next: T) -> T {
        match self {
            Self::Sum => so_far.add(next),
            Self::Min if next < so_far => next,
            Self::Max if next > so_far => next,
            _ => so_far,
        }
    }
}

/// What the kernels need of a number.
pub trait Operand: Pod + PartialOrd {
    const LEAST: Self;
    const GREATEST: Self;

    fn add(self, other: Self) -> Self;

    /// Itself, in the one form that every device gives it.
    #[inline(always)]
    fn canonical(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Operand for $integer {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

integers!(u32, i32, u64);

impl Operand for f32 {
    const LEAST: Self = Self::NEG_INFINITY;
    const GREATEST: Self = Self::INFINITY;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self + other
    }

    /// Devices make NaNs of different payloads.
    #[inline(always)]
    fn canonical(self) -> Self {
        Self::from_bits(if self.is_nan() { 0x7fc0_0000 } else { self.to_bits() })
    }
}
