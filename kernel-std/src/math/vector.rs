//! Small vectors whose operations round in one stated order.

use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use super::{max, mul_add, sqrt};

macro_rules! vector {
    ($(#[$meta:meta])* $name:ident, $make:ident, $len:literal, $first:ident $(, $rest:ident)*) => {
        vector!(@all $(#[$meta])* $name, $make, $len, $first $(, $rest)*);

        impl $name {
            /// The dot product, summed from the first component with fused steps.
            #[inline(always)]
            pub fn dot(self, other: Self) -> f32 {
                let sum = self.$first * other.$first;
                $(let sum = mul_add(self.$rest, other.$rest, sum);)*
                sum
            }

            /// The largest component.
            #[inline(always)]
            pub fn max_component(self) -> f32 {
                let largest = self.$first;
                $(let largest = max(largest, self.$rest);)*
                largest
            }
        }
    };
    (@all $(#[$meta:meta])* $name:ident, $make:ident, $len:literal, $($c:ident),+) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        pub struct $name {
            $(#[doc = concat!("Component ", stringify!($c), ".")] pub $c: f32),+
        }

        #[doc = concat!("Makes a [`", stringify!($name), "`].")]
        #[inline(always)]
        pub const fn $make($($c: f32),+) -> $name {
            $name { $($c),+ }
        }

        impl $name {
            /// All zeros.
            pub const ZERO: Self = Self::splat(0.0);
            /// All ones.
            pub const ONE: Self = Self::splat(1.0);

            /// One value in every component.
            #[inline(always)]
            pub const fn splat(value: f32) -> Self {
                Self { $($c: value),+ }
            }

            /// The components in order.
            #[inline(always)]
            pub const fn to_array(self) -> [f32; $len] {
                [$(self.$c),+]
            }

            /// Applies a function to each component.
            #[inline(always)]
            pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
                Self { $($c: f(self.$c)),+ }
            }

            /// Applies a function to each pair of components.
            #[inline(always)]
            pub fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
                Self { $($c: f(self.$c, other.$c)),+ }
            }

            /// `self × scale + offset`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, scale: f32, offset: Self) -> Self {
                Self { $($c: mul_add(self.$c, scale, offset.$c)),+ }
            }

            /// `self` at `t` = 0, and `other` at `t` = 1.
            #[inline(always)]
            pub fn lerp(self, other: Self, t: f32) -> Self {
                (other - self).mul_add(t, self)
            }

            /// The magnitude of each component.
            #[inline(always)]
            pub fn abs(self) -> Self {
                Self { $($c: self.$c.abs()),+ }
            }

            /// The Euclidean length.
            #[inline(always)]
            pub fn length(self) -> f32 {
                sqrt(self.dot(self))
            }

            /// Whether no component is infinite or NaN.
            #[inline(always)]
            pub fn is_finite(self) -> bool {
                $(self.$c.is_finite())&+
            }
        }

        impl From<[f32; $len]> for $name {
            #[inline(always)]
            fn from([$($c),+]: [f32; $len]) -> Self {
                Self { $($c),+ }
            }
        }

        impl Neg for $name {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self { $($c: -self.$c),+ }
            }
        }

        impl AddAssign for $name {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl<T> MulAssign<T> for $name where Self: Mul<T, Output = Self> {
            #[inline(always)]
            fn mul_assign(&mut self, other: T) {
                *self = *self * other;
            }
        }

        vector!(@operator $name, Add, add, $($c),+);
        vector!(@operator $name, Sub, sub, $($c),+);
        vector!(@operator $name, Mul, mul, $($c),+);
        vector!(@operator $name, Div, div, $($c),+);
    };
    (@operator $name:ident, $trait:ident, $method:ident, $($c:ident),+) => {
        impl $trait for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { $($c: self.$c.$method(other.$c)),+ }
            }
        }

        impl $trait<f32> for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                Self { $($c: self.$c.$method(other)),+ }
            }
        }
    };
}

vector! {
    /// Two floats.
    #[repr(C)]
    Vec2, vec2, 2, x, y
}

vector! {
    /// Three floats: a point, a direction or a colour.
    #[repr(C)]
    Vec3, vec3, 3, x, y, z
}

vector! {
    /// Four floats, aligned so that a GPU moves them with one instruction.
    #[repr(C, align(16))]
    Vec4, vec4, 4, x, y, z, w
}

impl Vec3 {
    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        vec3(
            mul_add(self.y, other.z, -(self.z * other.y)),
            mul_add(self.z, other.x, -(self.x * other.z)),
            mul_add(self.x, other.y, -(self.y * other.x)),
        )
    }

    /// The unit vector in this direction, which must have one.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * (1.0 / self.length())
    }

    /// The unit vector in this direction, or `fallback` where the squared length is zero, subnormal
    /// or not finite.
    #[inline(always)]
    pub fn normalize_or(self, fallback: Self) -> Self {
        let square = self.dot(self);
        let unit = self * inverse_root(square);
        if (f32::MIN_POSITIVE..=f32::MAX).contains(&square) { unit } else { fallback }
    }

    /// This vector with a fourth component.
    #[inline(always)]
    pub const fn extend(self, w: f32) -> Vec4 {
        vec4(self.x, self.y, self.z, w)
    }
}

impl Vec4 {
    /// The first three components.
    #[inline(always)]
    pub const fn xyz(self) -> Vec3 {
        vec3(self.x, self.y, self.z)
    }
}

/// `1 / √x` for a normal `x`, within one unit in the last place: a guess from the bits, Newton's step, and
/// a step of third order. On a GPU, a square root and a division would each branch.
#[inline(always)]
fn inverse_root(x: f32) -> f32 {
    let guess = f32::from_bits(0x5f37_59df_u32.wrapping_sub(x.to_bits() >> 1));
    let rough = guess * mul_add(x * guess, -0.5 * guess, 1.5);
    let residual = mul_add(-x * rough, rough, 1.0);
    mul_add(rough * residual, mul_add(residual, 0.375, 0.5), rough)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_root_is_within_one_unit_and_exact_for_powers_of_four() {
        for bits in (f32::MIN_POSITIVE.to_bits()..=f32::MAX.to_bits()).step_by(1021) {
            let x = f32::from_bits(bits);
            let wanted = (1.0 / f64::from(x).sqrt()) as f32;
            assert!(inverse_root(x).to_bits().abs_diff(wanted.to_bits()) <= 1, "{x}");
        }
        assert_eq!([1.0, 4.0, 0.0625].map(inverse_root), [1.0, 0.5, 4.0]);
    }
}
