//! Where paths start.

use bytemuck::Zeroable;
use kernel_std::{Input, Plain};
use kernels_ptx::ListedArg;
use kernels_ptx::bake::{Patch, Texel};
use kernels_ptx::stages::{Job, JobArg};
use tracer::SceneArg;
use tracer::camera::Camera;

use crate::Tracing;

/// What an item of a job stands for, and so where its paths start.
#[derive(Clone, Copy)]
pub(crate) enum PathSource {
    /// An item is a pixel, and its paths leave this camera.
    Camera(Camera),
    /// An item is one of these texels, and its paths start on the surface. See [`Job::harmonic`].
    Texels { texels: Input<Texel>, patches: Input<Patch>, gather: Gather, harmonic: u32 },
}

/// The light that the paths of a texel add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gather {
    /// What leaves the surface along its normal.
    Radiance,
    /// What arrives at the surface, over π.
    Irradiance,
    /// The same, without the light that comes straight from a source.
    IndirectIrradiance,
    /// The same, without the light that comes straight from a lamp.
    IrradianceWithoutLamps,
}

impl PathSource {
    /// The argument of the path tracer's kernels.
    pub(crate) fn job(self, scene: SceneArg, tracing: &Tracing) -> JobArg {
        let mut job = JobArg {
            scene,
            texels: Input::default(),
            patches: Input::default(),
            camera: Plain::zeroed(),
            listed: ListedArg::default(),
            seed: tracing.seed,
            bounces: tracing.bounces,
            flags: 0,
            clamp: tracing.clamp.unwrap_or(f32::INFINITY),
            harmonic: 0,
            matte: Plain::zeroed(),
            catcher: tracer::NONE,
            padding: 0,
        };
        match self {
            Self::Camera(camera) => job.camera = Plain(camera),
            Self::Texels { texels, patches, gather, harmonic } => {
                job.harmonic = harmonic;
                job.texels = texels;
                job.patches = patches;
                job.flags = match gather {
                    Gather::Radiance => 0,
                    Gather::Irradiance => Job::IRRADIANCE,
                    Gather::IndirectIrradiance => Job::IRRADIANCE | Job::INDIRECT_ONLY,
                    Gather::IrradianceWithoutLamps => Job::IRRADIANCE | Job::NO_DIRECT_LAMPS,
                };
            }
        }
        job
    }
}
