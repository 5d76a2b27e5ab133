//! The values that a surface has by itself, without a ray.

use kernel_std::math::{Vec3, vec3};
use kernel_std::{Cells, Chunk, Grid};

use super::sample::{Sample, accumulate, exact_position};
use super::space::Space;
use super::{Bake, Texel};
use crate::material::{Material, Shading};
use crate::surface::Surface;

/// The shading normal, in the job's space.
pub const NORMAL: u32 = 0;
/// The position in the kernels' world space.
pub const POSITION: u32 = 1;
/// The first UV set.
pub const UV: u32 = 2;
/// The base colour.
pub const ALBEDO: u32 = 3;
/// The perceptual roughness.
pub const ROUGHNESS: u32 = 4;
/// The metalness.
pub const METALLIC: u32 = 5;
/// The emitted radiance.
pub const EMISSION: u32 = 6;
/// The indices of the material and of the instance.
pub const INDICES: u32 = 7;

/// Sums the job's value.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    sums: Cells<f32>,
    job: &Bake,
) {
    accumulate(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |_, sample| match sample {
            Some(sample) => value::<GRAPHS>(job, sample),
            None => Vec3::ZERO,
        },
    );
}

#[inline(always)]
fn value<const GRAPHS: bool>(job: &Bake, sample: Sample) -> Vec3 {
    let surface = Surface::new(&job.scene.geometry, sample.point);
    let wanted = match job.value {
        NORMAL => Material::NORMAL,
        ALBEDO => Material::BASE_COLOR,
        ROUGHNESS | METALLIC => Material::METALLIC_ROUGHNESS,
        EMISSION => Material::EMISSION,
        _ => 0,
    };
    let shading = Shading::new::<GRAPHS>(&job.scene, &surface, -surface.geometric_normal, wanted);
    match job.value {
        NORMAL => Space::new(job, sample.baked_point(job), shading.normal).of(shading.normal),
        POSITION => exact_position(&surface),
        UV => vec3(surface.attributes.uvs[0].x, surface.attributes.uvs[0].y, 0.0),
        ALBEDO => shading.values.base_color.xyz(),
        ROUGHNESS => Vec3::splat(shading.roughness),
        METALLIC => Vec3::splat(shading.values.metallic),
        EMISSION => shading.values.emission,
        _ => vec3(surface.material() as f32, sample.point.instance as f32, 0.0),
    }
}
