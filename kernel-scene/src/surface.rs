//! The surface at a hit.

use kernel_std::math::{Vec2, Vec3};
use tracer::Variant;
use tracer::geometry::{Leaf, Visibility};
use tracer::material::{Input, Shading, Wanted};

use crate::{Hit, Ray, Scene};

/// A point of the scene's surface. An `outgoing` direction is a unit vector towards the viewer.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a, M = crate::Gltf> {
    pub(crate) scene: Scene<'a, M>,
    pub(crate) packed: tracer::surface::Surface<'a>,
}

impl<'a, M: Variant> Scene<'a, M> {
    /// The surface at a hit in this scene.
    #[inline(always)]
    pub fn surface(&self, hit: Hit) -> Surface<'a, M> {
        let packed = tracer::surface::Surface::new(&self.packed.geometry, hit.packed());
        Surface { scene: *self, packed }
    }
}

impl<M: Variant> Surface<'_, M> {
    /// Its place in the world, rounded. Start no ray there: take [`ray`](Surface::ray).
    #[inline(always)]
    pub fn position(&self) -> Vec3 {
        self.scene.unshift(self.packed.position).rounded()
    }

    /// The unit normal of the triangle's front.
    #[inline(always)]
    pub fn geometric_normal(&self) -> Vec3 {
        self.packed.geometric_normal
    }

    /// The unit normal that the vertices give, before any normal map.
    #[inline(always)]
    pub fn normal(&self) -> Vec3 {
        self.packed.smooth_normal()
    }

    /// Its two UV sets.
    #[inline(always)]
    pub fn uvs(&self) -> [Vec2; 2] {
        self.packed.attributes.uvs
    }

    /// Index into the scene's materials.
    #[inline(always)]
    pub fn material(&self) -> u32 {
        self.packed.material()
    }

    /// An [indirect](Visibility::INDIRECT) ray that leaves to either side. It starts just clear of the
    /// triangle, so it needs no `min_t`.
    #[inline(always)]
    pub fn ray(&self, direction: Vec3) -> Ray {
        let origin = self.packed.ray_origin(self.packed.side_normal(direction));
        Ray::from_point(self.scene.unshift(origin), direction, Visibility::INDIRECT)
    }

    /// The base colour, with its textures.
    #[inline(always)]
    pub fn base_color(&self, outgoing: Vec3) -> Vec3 {
        self.shading(outgoing, const { Wanted::only(Input::BaseColor) }).values.base_color
    }

    /// The radiance that it emits. The back of a single side emits none.
    #[inline(always)]
    pub fn emission(&self, outgoing: Vec3) -> Vec3 {
        let is_back = self.geometric_normal().dot(outgoing) < 0.0;
        if is_back & (self.packed.flags & Leaf::SINGLE_SIDED != 0) {
            return Vec3::ZERO;
        }
        self.shading(outgoing, Wanted::EMISSION).values.emission
    }

    /// The share of light that is left after a distance in the volume behind it, or 1 if it has none.
    #[inline(always)]
    pub fn transmittance(&self, distance: f32) -> Vec3 {
        self.packed.material_in(&self.scene.packed).transmittance(distance)
    }

    #[inline(always)]
    pub(crate) fn shading(&self, outgoing: Vec3, wanted: Wanted) -> Shading {
        Shading::new::<M>(&self.scene.packed, &self.packed, -outgoing, wanted)
    }
}
