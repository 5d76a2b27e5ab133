//! A scene as the kernels see it.

use kernel_std::math::Vec2;
use kernel_std::{Input, arguments};

use crate::geometry::GeometryArg;
use crate::graph::ShadersArg;
use crate::light::LightsArg;
use crate::material::{Extras, Material};
use crate::texture::TexturesArg;

arguments! {
    /// A packed scene. Its world space may be shifted, so that the geometry is near the origin.
    pub struct SceneArg => Scene {
        /// What rays hit.
        pub geometry: GeometryArg,
        /// What it is made of.
        pub materials: Input<Material>,
        /// One for each material if any is [extended](crate::material), and otherwise nothing.
        pub extras: Input<Extras>,
        /// The graphs of the materials and of the sky.
        pub shaders: ShadersArg,
        /// What the materials show.
        pub textures: TexturesArg,
        /// What shines.
        pub lights: LightsArg,
        /// The table that [`ggx::albedo_table_entry`](crate::bsdf::ggx::albedo_table_entry) fills.
        pub ggx_albedo: Input<Vec2>,
        /// The table that [`glass::albedo_table_entry`](crate::bsdf::glass::albedo_table_entry) fills.
        pub glass_albedo: Input<f32>,
    }
}
