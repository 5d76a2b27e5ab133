//! The holes that a material's alpha makes in its triangles.

use core::marker::PhantomData;

use kernel_std::internal::At;
use kernel_std::math::{Vec3, Vec4, saturate};

use super::{Input, Material, Slot};
use crate::geometry::{AlphaHook, Hit, Leaf};
use crate::surface::{Attributes, Surface};
use crate::{Scene, Variant, graph};

/// Answers a traversal from the materials of a scene.
#[derive(Clone, Copy, Debug)]
pub struct MaterialAlpha<'a, 's, F>(&'a Scene<'s>, PhantomData<F>);

impl<'a, 's, F> MaterialAlpha<'a, 's, F> {
    /// The hook for this scene.
    #[inline(always)]
    pub fn new(scene: &'a Scene<'s>) -> Self {
        Self(scene, PhantomData)
    }
}

impl<F: Variant> AlphaHook for MaterialAlpha<'_, '_, F> {
    #[inline(always)]
    fn opacity(&self, leaf: &Leaf, point: Hit) -> f32 {
        kernel_std::subroutine(
            #[inline(always)]
            || self.read(leaf, point),
        )
    }
}

impl<F: Variant> MaterialAlpha<'_, '_, F> {
    /// It reads no more than alpha needs, since it runs inside the traversal's loop.
    #[inline(always)]
    fn read(&self, leaf: &Leaf, point: Hit) -> f32 {
        let scene = self.0;
        let material = scene.materials.at(leaf.material());
        if F::ALPHA_GRAPHS && material.is_driven(Input::Alpha) {
            // A graph for alpha does not read the ray's direction.
            let at =
                graph::surface_inputs(scene, &Surface::new(&scene.geometry, point), Vec3::ZERO);
            let alpha = material.graph_result(scene, Input::Alpha.bit(), &at).x;
            return material.opacity(saturate(alpha));
        }
        let attributes = Attributes::new(&scene.geometry, leaf.triangle, point.barycentric);
        let mut alpha = material.factors.alpha;
        if material.flags & Material::VERTEX_COLORS != 0 {
            alpha *= attributes.interpolate(scene.geometry.colors, Vec4::ONE).w;
        }
        if material.textured & Slot::BaseColor.bit() != 0 {
            alpha *= material.texel(scene, Slot::BaseColor.bit(), &attributes).w;
        }
        material.opacity(alpha)
    }
}
