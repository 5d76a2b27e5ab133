//! The values that a surface has by itself, without a ray.

use kernel_std::math::{Vec3, Vec4, mul_add, vec3};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::Leaf;
use tracer::material::{self, Shading, Wanted};
use tracer::surface::Surface;

use super::BakeArg;
use super::sample::{Sample, accumulate, exact_position};
use super::space::Space;
use super::{Bake, Texel};

family! {
    /// Sums the job's [`Value`].
    #[uses(LAYERS, GLASS, LOBES, MATERIAL_GRAPHS)]
    #[registers(0, EXTENDED: 128)]
    pub static SURFACE_VALUE = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        run::<F>(grid, chunk, texels, sums, &job);
    };
}

/// Declares [`Value`], and the way back from its number.
macro_rules! values {
    ($($(#[doc = $doc:literal])+ $name:ident,)+) => {
        /// What [`SURFACE_VALUE`] can read off a surface.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Value {
            $($(#[doc = $doc])+ $name,)+
        }

        impl Value {
            #[inline(always)]
            fn from_number(number: u32) -> Self {
                $(if number == Self::$name as u32 {
                    return Self::$name;
                })+
                panic!("no value of a surface has the number {number}")
            }
        }
    };
}

values! {
    /// The shading normal, in the job's space.
    Normal,
    /// The position in the kernels' world space.
    Position,
    /// The first UV set.
    Uv,
    /// The base colour.
    Albedo,
    /// The perceptual roughness.
    Roughness,
    /// The metalness.
    Metallic,
    /// The share of rays that the surface stops.
    Opacity,
    /// The emitted radiance.
    Emission,
    /// The indices of the material and of the instance.
    Indices,
    /// The shading normal, in world space.
    WorldNormal,
    /// How far it lies in front of the baked point, from 0 to 1 between minus and plus the job's distance.
    Height,
    /// The colour of the nearest corner.
    CornerColor,
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, chunk: Chunk, texels: &[Texel], sums: Cells<f32>, job: &Bake) {
    accumulate(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |_, sample| match sample {
            Some(sample) => value::<F>(job, sample),
            None => Vec3::ZERO,
        },
    );
}

#[inline(always)]
fn value<F: Variant>(job: &Bake, sample: Sample) -> Vec3 {
    let surface = Surface::new(&job.scene.geometry, sample.point);
    let value = Value::from_number(job.value);
    let wanted = match value {
        Value::Normal | Value::WorldNormal => const { Wanted::only(material::Input::Normal) },
        Value::Albedo => const { Wanted::only(material::Input::BaseColor) },
        Value::Roughness => const { Wanted::only(material::Input::Roughness) },
        Value::Metallic => const { Wanted::only(material::Input::Metallic) },
        Value::Opacity => const { Wanted::only(material::Input::Alpha) },
        Value::Emission => Wanted::EMISSION,
        Value::Position | Value::Uv | Value::Indices | Value::Height | Value::CornerColor => {
            Wanted::NONE
        }
    };
    let values = Shading::new::<F>(&job.scene, &surface, -surface.geometric_normal, wanted).values;
    match value {
        Value::Normal => Space::new(job, sample.baked_point(job), values.normal).of(values.normal),
        Value::Position => exact_position(&surface),
        Value::Uv => vec3(surface.attributes.uvs[0].x, surface.attributes.uvs[0].y, 0.0),
        Value::Albedo => values.base_color,
        Value::Roughness => Vec3::splat(values.roughness),
        Value::Metallic => Vec3::splat(values.metallic),
        // A projecting ray has already passed or stopped by the alpha of what it met.
        Value::Opacity if surface.flags & Leaf::HAS_ALPHA == 0 || !job.unprojected.is_empty() => {
            Vec3::ONE
        }
        Value::Opacity => Vec3::splat(surface.material_in(&job.scene).opacity(values.alpha)),
        Value::Emission => values.emission,
        Value::Indices => vec3(surface.material() as f32, sample.point.instance as f32, 0.0),
        Value::WorldNormal => values.normal,
        Value::Height => {
            let baked = Surface::new(&job.scene.geometry, sample.baked_point(job));
            let way = exact_position(&surface) - exact_position(&baked);
            let height = way.length().copysign(way.dot(baked.geometric_normal));
            Vec3::splat(mul_add(height / job.distance, 0.5, 0.5))
        }
        Value::CornerColor => corner_color(job, &surface).xyz(),
    }
}

#[inline(always)]
fn corner_color(job: &Bake, surface: &Surface) -> Vec4 {
    let Vec3 { x, y, z } = surface.attributes.weights;
    let [a, b, c] = surface.attributes.triangle.vertices;
    let later = if y >= z { b } else { c };
    let nearest = if (x >= y) & (x >= z) { a } else { later };
    job.scene.geometry.colors.get(nearest as usize).copied().unwrap_or(Vec4::ONE)
}
