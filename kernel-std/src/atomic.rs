//! Atomic updates of cells.

use bytemuck::{Pod, Zeroable};

use crate::{Cells, arch};

/// An integer that has atomics: `u32`, `i32`, `u64` or `i64`.
pub trait Atomic: Integer {}

/// Not exported, so that no other type is [`Atomic`].
pub trait Integer: Pod + Ord {
    const IS_SIGNED: bool;

    fn wrapping_add(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Atomic for $integer {}

        impl Integer for $integer {
            const IS_SIGNED: bool = Self::MIN != 0;

            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}

integers!(u32, i32, u64, i64);

/// What an atomic does with its operand.
#[derive(Clone, Copy)]
pub enum Update<T> {
    Add,
    Min,
    Max,
    /// Stores it if the element holds this.
    ReplaceIf(T),
}

/// Atomics, which order no other access. Each returns what the element held, and panics if the index is
/// out of bounds. A sum, minimum or maximum is the same on every device once all threads are done. What
/// one call returns depends on which thread came first.
impl<T: Atomic, const SHARED: bool> Cells<'_, T, SHARED> {
    /// Adds to an element, wrapping.
    #[inline(always)]
    pub fn fetch_add(self, index: u32, amount: T) -> T {
        self.update(index, Update::Add, amount)
    }

    /// Lowers an element to `value`, if it is greater.
    #[inline(always)]
    pub fn fetch_min(self, index: u32, value: T) -> T {
        self.update(index, Update::Min, value)
    }

    /// Raises an element to `value`, if it is less.
    #[inline(always)]
    pub fn fetch_max(self, index: u32, value: T) -> T {
        self.update(index, Update::Max, value)
    }

    /// Stores `new` if the element holds `current`, and is `Ok` if it did.
    #[inline(always)]
    pub fn compare_exchange(self, index: u32, current: T, new: T) -> Result<T, T> {
        let before = self.update(index, Update::ReplaceIf(current), new);
        if before == current { Ok(before) } else { Err(before) }
    }

    #[inline(always)]
    fn update(self, index: u32, update: Update<T>, operand: T) -> T {
        // SAFETY: `at` gives a live, aligned element that only cells reach.
        unsafe { arch::update::<T, SHARED>(self.at(index), update, operand) }
    }
}

/// A number in units of 2⁻³², for sums that many threads add to. Unlike those of floats, its sums do not
/// depend on the order of their terms. One that passes ±2³¹ wraps.
///
/// ```
/// use kernel_std::{Cells, Fixed};
///
/// let mut film = [Fixed::default()];
/// for radiance in [1e8, 0.25, -1e8] {
///     Cells::from_mut(&mut film).splat(0, radiance);
/// }
/// assert_eq!(film[0].to_f32(), 0.25);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Fixed(pub i64);

impl Fixed {
    const ONE: f32 = (1u64 << 32) as f32;

    /// The nearest value, with ties away from zero. NaN gives 0.
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        let units = value * Self::ONE;
        let whole = units as i64;
        // The difference is exact: a float of 2²³ or more has no fraction.
        Self(whole.saturating_add((2.0 * (units - whole as f32)) as i64))
    }

    /// The nearest float.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        self.0 as f32 * (1.0 / Self::ONE)
    }
}

impl<const SHARED: bool> Cells<'_, Fixed, SHARED> {
    /// Adds a float to an element atomically. One that is not finite adds nothing. Panics if the index is
    /// out of bounds.
    #[inline(always)]
    pub fn splat(self, index: u32, amount: f32) {
        let units = if amount.is_finite() { Fixed::from_f32(amount).0 } else { 0 };
        // SAFETY: `at` gives a live, aligned element that only cells reach, and a `Fixed` is an `i64`.
        unsafe { arch::update::<i64, SHARED>(self.at(index).cast(), Update::Add, units) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_round_to_the_nearest_unit_and_saturate() {
        let units = |units: f32| Fixed::from_f32(units / Fixed::ONE).0;
        assert_eq!([0.49, 0.5, -0.5, -1.49, 8_388_609.0].map(units), [0, 1, -1, -1, 8_388_609]);
        assert_eq!([1e20, -1e20, f32::NAN].map(units), [i64::MAX, i64::MIN, 0]);
        assert_eq!(Fixed(-3 << 31).to_f32(), -1.5);
    }
}
