//! How a ray meets a surface.

use kernel_std::math::{Vec3, min};

use super::ggx::LEAST_COSINE;
use crate::sampler::Sampler;
use crate::surface::Surface;

/// A mirror image leaves a triangle at least at this sine, unless the view itself is lower.
const LEAST_ELEVATION: f32 = 0.02;

/// What refraction needs to know of a medium.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dielectric {
    /// Its index of refraction, for green light.
    pub ior: f32,
    /// 20 over its Abbe number.
    pub dispersion: f32,
}

impl Dielectric {
    /// What lies outside all volumes.
    pub const AIR: Self = Self { ior: 1.0, dispersion: 0.0 };
}

/// All that decides a surface's scattering, besides its material.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The unit direction towards the viewer.
    pub outgoing: Vec3,
    /// The triangle's unit normal on the viewer's side.
    pub side: Vec3,
    /// Whether that is the triangle's front.
    pub from_front: bool,
    /// The medium outside the surface's volume, if it has one. It is `None` where another volume
    /// overlaps this one, so that the surface lies in one medium.
    pub outside: Option<Dielectric>,
    /// The ray passes straight through solid glass that is smooth.
    pub passes_smooth_glass: bool,
    /// It passes straight through rough glass too, solid or thin.
    pub passes_rough_glass: bool,
    /// The path's throughput, by which dispersion picks a channel.
    pub throughput: Vec3,
    /// The path's sampler, which gives the wavelength.
    pub sampler: Sampler,
}

impl Arrival {
    /// A white ray in air, which passes only thin, smooth glass.
    #[inline(always)]
    pub fn new(surface: &Surface, outgoing: Vec3) -> Self {
        let side = surface.side_normal(outgoing);
        Self {
            outgoing,
            side,
            from_front: side == surface.geometric_normal,
            outside: Some(Dielectric::AIR),
            passes_smooth_glass: false,
            passes_rough_glass: false,
            throughput: Vec3::ONE,
            sampler: Sampler { key: 0, sample: 0 },
        }
    }

    /// A shading normal, turned to the viewer's side of the triangle.
    #[inline(always)]
    pub fn turned(&self, normal: Vec3) -> Vec3 {
        if normal.dot(self.side) < 0.0 { -normal } else { normal }
    }

    /// The normal for a specular lobe. A shading normal may mirror the view into the triangle; it is
    /// then bent until the image clears it (after Keller et al., "The Iray Light Transport Simulation
    /// and Rendering System", 2017).
    #[inline(always)]
    pub(super) fn mirror_normal(&self, mut normal: Vec3) -> Vec3 {
        let Self { outgoing, side, .. } = *self;
        let image = normal.mul_add(2.0 * normal.dot(outgoing), -outgoing);
        let shortfall = min(0.5 * side.dot(outgoing), LEAST_ELEVATION) - side.dot(image);
        if shortfall > 0.0 {
            let raised = side.mul_add(shortfall, image).normalize_or(side);
            normal = (outgoing + raised).normalize_or(side);
        }
        facing(normal, outgoing)
    }
}

/// A normal that the viewer sees at a cosine of at least about [`LEAST_COSINE`].
#[inline(always)]
pub(super) fn facing(normal: Vec3, outgoing: Vec3) -> Vec3 {
    let shortfall = LEAST_COSINE - normal.dot(outgoing);
    if shortfall > 0.0 {
        outgoing.mul_add(shortfall, normal).normalize_or(outgoing)
    } else {
        normal
    }
}
