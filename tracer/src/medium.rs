//! The volumes that a path is in.
//!
//! Volumes nest and may overlap. Of those that hold a point, the one that was entered last fills it,
//! so a drink may be modelled to reach into the wall of its glass, or to just touch it.

use bytemuck::{Pod, Zeroable};
use kernel_std::internal::At;
use kernel_std::math::{Vec3, max, vec3};

use crate::bsdf::Dielectric;
use crate::geometry::{Leaf, Query, Ray, Visibility};
use crate::surface::Surface;
use crate::{Plain, Scene, Variant};

/// Air, or the volume of one material in one instance.
///
/// The upper bits are one more than the material's index, and the lower ones are the instance's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Medium(u32);

impl Medium {
    /// What lies outside all volumes.
    pub const AIR: Self = Self(0);

    const INSTANCE_BITS: u32 = Leaf::MATERIAL_SHIFT;

    /// The volume that a surface bounds.
    #[inline(always)]
    pub fn of(surface: &Surface) -> Self {
        let tag = surface.instance_index & ((1 << Self::INSTANCE_BITS) - 1);
        Self((surface.material() + 1) << Self::INSTANCE_BITS | tag)
    }

    /// 0 for air, and otherwise one more than its material's index.
    #[inline(always)]
    pub(crate) fn number(self) -> u32 {
        self.0 >> Self::INSTANCE_BITS
    }

    #[inline(always)]
    pub(crate) fn from_number(number: u32) -> Self {
        Self(number << Self::INSTANCE_BITS)
    }

    /// The share of light that is left after a distance in it.
    #[inline(always)]
    pub fn transmittance(self, scene: &Scene, distance: f32) -> Vec3 {
        match self.number() {
            0 => Vec3::ONE,
            number => scene.materials[number as usize - 1].transmittance(distance),
        }
    }

    /// How it refracts, by its material's factors.
    #[inline(always)]
    pub fn dielectric<F: Variant>(self, scene: &Scene) -> Dielectric {
        let Some(index) = self.number().checked_sub(1) else { return Dielectric::AIR };
        let factors = &scene.materials.at(index).factors;
        Dielectric { ior: factors.ior, dispersion: if F::LOBES { factors.dispersion } else { 0.0 } }
    }
}

/// The volumes around a point, the last entered first. Past four, the first entered is forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Media([Medium; 4]);

impl Media {
    /// In no volume.
    pub const NONE: Self = Self([Medium::AIR; 4]);

    /// What fills the point.
    #[inline(always)]
    pub fn current(self) -> Medium {
        self.0[0]
    }

    /// The media beyond the front of a volume's boundary.
    #[inline(always)]
    #[must_use]
    pub fn entering(self, medium: Medium) -> Self {
        let [a, b, c, _] = self.0;
        Self([medium, a, b, c])
    }

    /// The media beyond its back, and whether the volume that is left is the one that filled the point.
    ///
    /// One boundary may be made of several materials or instances. If nothing matches, the path leaves
    /// the current medium.
    #[inline(always)]
    pub fn leaving(self, medium: Medium) -> (Self, bool) {
        let index = self.find(medium).unwrap_or(0);
        (self.without(index), index == 0)
    }

    /// The index of a medium, or else of another instance of its material.
    #[inline(always)]
    fn find(self, medium: Medium) -> Option<u32> {
        let mut found = None;
        for pass in 0..2 {
            let ignored_bits = (1 - pass) * Medium::INSTANCE_BITS;
            for index in (0..4).rev() {
                if (self.0[index].0 ^ medium.0) >> ignored_bits == 0 {
                    found = Some(index as u32);
                }
            }
        }
        found
    }

    #[inline(always)]
    fn without(self, index: u32) -> Self {
        let [a, b, c, d] = self.0;
        let pick = |place, kept, next| if place < index { kept } else { next };
        Self([pick(0, a, b), pick(1, b, c), pick(2, c, d), Medium::AIR])
    }

    /// The volumes around a point: those that a ray with this mask leaves without having entered them.
    #[inline(always)]
    pub fn around(scene: &Scene, point: Vec3, mask: Visibility) -> Self {
        /// Upwards, where water has its surface, and along no edge that a model is likely to have.
        const PROBE: Vec3 = vec3(0.123_7, 0.988_3, 0.089_1);
        const MOST_BOUNDARIES: u32 = 64;

        let [low, high] = scene.volume_bounds;
        if max((low - point).max_component(), (point - high).max_component()) > 0.0 {
            return Self::NONE;
        }
        let mut ray = Ray::new(point, PROBE);
        let mut entered = Self::NONE;
        let mut left = Self::NONE;
        for _ in 0..MOST_BOUNDARIES {
            let hit = scene.trace_alone::<Plain>(&Ray { mask, ..ray }, Query::Boundary).hit;
            if hit.is_miss() {
                break;
            }
            let surface = Surface::new(&scene.geometry, hit);
            let medium = Medium::of(&surface);
            if surface.geometric_normal.dot(PROBE) < 0.0 {
                entered = entered.entering(medium);
                ray = Self::ray_into(&surface, PROBE);
            } else {
                match entered.find(medium) {
                    Some(index) => entered = entered.without(index),
                    None => left = left.entering(medium),
                }
                ray = Ray::new(surface.ray_origin(surface.geometric_normal), PROBE);
            }
        }
        // The first that was left is the innermost.
        let mut around = Self::NONE;
        for index in 0..4 {
            if left.0[index] != Medium::AIR {
                around = around.entering(left.0[index]);
            }
        }
        around
    }

    /// The ray that enters a volume through its front. Another volume may end in the very same place,
    /// so the ray starts before both, and skips the front.
    #[inline(always)]
    pub fn ray_into(surface: &Surface, direction: Vec3) -> Ray {
        let cosine = max(-surface.geometric_normal.dot(direction), 1e-4);
        Ray {
            skips_entries_before: 3.0 * surface.clearance / cosine,
            ..Ray::new(surface.ray_origin(surface.geometric_normal), direction)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaving_takes_out_the_matching_volume_and_says_if_it_was_on_top() {
        let [glass, water, ice] = [1, 2, 3].map(Medium::from_number);
        let media = Media::NONE.entering(glass).entering(water);
        assert_eq!(media.leaving(glass), (Media::NONE.entering(water), false));
        assert_eq!(media.leaving(water), (Media::NONE.entering(glass), true));
        assert_eq!(media.leaving(ice), (Media::NONE.entering(glass), true));

        let other_glass = Medium(glass.0 | 1);
        assert_eq!(media.leaving(other_glass), media.leaving(glass));
        assert!(!media.entering(other_glass).leaving(glass).1);
    }
}
