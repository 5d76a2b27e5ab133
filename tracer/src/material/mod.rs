//! glTF's material: from factors, textures and graphs to the values at a point.

mod alpha;
mod inputs;
mod shading;
pub mod table;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, exp2, saturate};

pub use self::alpha::MaterialAlpha;
pub use self::inputs::{Factors, Input, Slot, Values};
pub use self::shading::{Shading, Wanted, emitted, shading_normal};
use crate::surface::Attributes;
use crate::{Scene, graph};

/// The words that fill a [`Material`] up to its alignment.
const PADDING: usize = 4 - (size_of::<Factors>() / 4 + 10) % 4;

/// A packed material. What most scenes read of it comes first, in few cache lines.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Material {
    /// The set of the [`Slot`]s that have a texture.
    pub textured: u32,
    /// The first of its textures, which follow each other in the order of the slots.
    pub first_texture: u32,
    /// The constants of this type, combined.
    pub flags: u32,
    /// The surface is absent where alpha is below this. If it is negative, alpha is the share of
    /// rays that the surface stops.
    pub alpha_cutoff: f32,
    /// The [`reflectance`] of the factor of its IOR.
    pub reflectance: f32,
    /// What the textures multiply.
    pub factors: Factors,
    /// The set of the [`Input`]s that a shader graph drives.
    pub driven: u32,
    /// The first of its graphs, which follow each other in the order of the inputs.
    pub first_graph: u32,
    /// The absorption coefficient of its volume, to base 2.
    pub absorption_log2: Vec3,
    /// Zeros.
    pub padding: [u32; PADDING],
}

impl Material {
    /// A triangle of this material has vertex colours.
    pub const VERTEX_COLORS: u32 = 1;
    /// The surface bounds a volume, and refracts. Otherwise it is a thin wall.
    pub const VOLUME: u32 = 2;
    /// It emits its base colour, and scatters nothing.
    pub const UNLIT: u32 = 4;
    /// It needs one of the [`Features`](crate::Features).
    pub const HAS_FEATURES: u32 = 8;

    /// Whether a graph drives an input.
    #[inline(always)]
    pub fn is_driven(&self, input: Input) -> bool {
        self.driven & input.bit() != 0
    }

    /// The share of rays that the surface stops where it has this alpha, if it has holes at all.
    #[inline(always)]
    pub fn opacity(&self, alpha: f32) -> f32 {
        if self.alpha_cutoff < 0.0 {
            saturate(alpha)
        } else if alpha >= self.alpha_cutoff {
            1.0
        } else {
            0.0
        }
    }

    /// The share of light that is left after a distance in its volume.
    #[inline(always)]
    pub fn transmittance(&self, distance: f32) -> Vec3 {
        (self.absorption_log2 * -distance).map(exp2)
    }

    /// The texel at a point, of the slot with this bit. That slot must have a texture.
    #[inline(always)]
    fn texel(&self, scene: &Scene, slot_bit: u32, at: &Attributes) -> Vec4 {
        let index = self.first_texture + (self.textured & (slot_bit - 1)).count_ones();
        scene.textures.sample(index, at.uvs)
    }

    /// The result at a point, of the graph that drives the input with this bit.
    #[inline(always)]
    fn graph_result(&self, scene: &Scene, input_bit: u32, at: &graph::Inputs) -> Vec3 {
        let index = self.first_graph + (self.driven & (input_bit - 1)).count_ones();
        graph::run(scene, index, at).xyz()
    }
}

/// A dielectric's reflectance at normal incidence.
#[inline(always)]
pub fn reflectance(ior: f32) -> f32 {
    let amplitude = (ior - 1.0) / (ior + 1.0);
    amplitude * amplitude
}
