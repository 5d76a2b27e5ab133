//! Which rays see which instances.

use core::ops::{BitAnd, BitOr, Not};

use bytemuck::{Pod, Zeroable};

/// A set of kinds of ray. A ray meets an instance if their two sets have a kind in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Visibility(u32);

impl Visibility {
    /// No kind. An instance with this is hidden.
    pub const NONE: Self = Self(0);
    /// Rays from the camera, until they first scatter.
    pub const CAMERA: Self = Self(1 << 8);
    /// Rays towards a light, and those of ambient occlusion.
    pub const SHADOW: Self = Self(1 << 9);
    /// Rays that have scattered. An instance that they cannot see lights nothing.
    pub const INDIRECT: Self = Self(1 << 10);
    /// Every kind, which is the default. A traversal keeps flags of its own in the lowest byte.
    pub const ALL: Self = Self(!0xff);

    /// One of 16 kinds that Kiln leaves to its user.
    ///
    /// # Panics
    ///
    /// If `number` is 16 or more.
    #[inline(always)]
    pub const fn user(number: u32) -> Self {
        assert!(number < 16, "a user has the kinds 0 to 15");
        Self(1 << (16 + number))
    }

    /// Whether the two have a kind in common.
    #[inline(always)]
    pub const fn intersects(self, other: Self) -> bool {
        self.bits() & other.0 != 0
    }

    #[inline(always)]
    pub(super) const fn bits(self) -> u32 {
        self.0 & Self::ALL.0
    }
}

impl Default for Visibility {
    #[inline(always)]
    fn default() -> Self {
        Self::ALL
    }
}

impl BitOr for Visibility {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Visibility {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Visibility {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0 & Self::ALL.0)
    }
}
