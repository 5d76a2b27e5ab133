//! From a pixel that differs to the sample, the bounce and the stage.

use std::fmt;

use device_api::parity::Divergence;
use device_api::{Device, Mode};
use scene::Scene;

use super::MODES;
use super::replay::Replayer;
use crate::job::kind::{JobSpec, Scope};
use crate::job::part::Part;
use crate::render::job::RenderSpec;
use crate::{RenderSettings, Result};

/// Where a pixel of a render first goes wrong. Bounces count as in a [`PathStep`](crate::PathStep).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A stage gave different results for the same state of a path.
    Stage {
        /// The pixel's first sample that differs.
        sample: u32,
        /// The bounce at which that sample first differs.
        bounce: u32,
        /// The name of the stage's kernel.
        stage: &'static str,
    },
    /// The stages of split mode agree, and the mega kernel does not agree with them.
    Mega {
        /// The pixel's first sample that differs.
        sample: u32,
        /// The lowest limit on bounces at which that sample differs.
        bounce: u32,
    },
    /// Each sample is right when it is traced alone, so the fault needs other paths beside it.
    Company,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stage { sample, bounce, stage } => {
                write!(f, "it starts in sample {sample}, bounce {bounce}, stage {stage}")
            }
            Self::Mega { sample, bounce } => write!(
                f,
                "it starts in sample {sample}, bounce {bounce}, where the mega kernel leaves the stages"
            ),
            Self::Company => f.write_str(
                "each sample is right alone, so look for a race, a stale slot or a fault of the sum",
            ),
        }
    }
}

/// Why a device in some mode gave another pixel than the reference in mega mode.
pub(super) fn find(
    devices: [&dyn Device; 2],
    mode: Mode,
    scene: &Scene,
    settings: &RenderSettings,
    pixel: [u32; 2],
) -> Result<Cause> {
    let render = RenderSpec::new(scene, settings)?.prepare(Scope::Run(Part::WHOLE))?;
    let reference = Replayer::new(devices[0], &render, MODES)?;
    let other = Replayer::new(devices[1], &render, MODES)?;
    let differs = |sample, bounces| -> Result<bool> {
        let bits = |replayer: &Replayer, mode| -> Result<Vec<u32>> {
            let last = replayer.replay(mode, bounces, pixel, sample)?.pop();
            Ok(last.into_iter().flat_map(|step| step.pixel).map(f32::to_bits).collect())
        };
        Ok(bits(&reference, Mode::Mega)? != bits(&other, mode)?)
    };

    let bounces = settings.tracing.bounces;
    let Some(sample) = first(settings.tracing.samples, |sample| differs(sample, bounces))? else {
        return Ok(Cause::Company);
    };
    let steps = |replayer: &Replayer| replayer.replay(Mode::Split, bounces, pixel, sample);
    Ok(match Divergence::find(&steps(&reference)?, &steps(&other)?) {
        Some(Divergence { round, kernel, .. }) => {
            Cause::Stage { sample, bounce: round, stage: kernel }
        }
        None => {
            let bounce = first(bounces, |limit| differs(sample, limit))?.unwrap_or(bounces);
            Cause::Mega { sample, bounce }
        }
    })
}

/// The least number below `end` that passes a test.
fn first(end: u32, test: impl Fn(u32) -> Result<bool>) -> Result<Option<u32>> {
    (0..end).find_map(|n| test(n).map(|passes| passes.then_some(n)).transpose()).transpose()
}
