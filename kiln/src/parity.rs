//! Checks that a device gives the CPU's bits.

use device_api::{Device, Mode};
use scene::Scene;

use crate::{Difference, Picture, RenderPass, RenderSettings, Result, Tracing, render};

/// One job on one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParityRun {
    /// What was computed.
    pub job: String,
    /// The name of the device.
    pub device: String,
    /// The kernel mode.
    pub mode: Mode,
    /// The digest of the pictures.
    pub digest: String,
    /// How they differ from those of the job's first run, if they do.
    pub difference: Option<Difference>,
}

/// Renders every pass of a scene on each device in both modes, and compares the bits with those of
/// the first device in mega mode.
pub fn parity(
    devices: &[&dyn Device],
    scene: &Scene,
    size: [u32; 2],
    tracing: Tracing,
) -> Result<Vec<ParityRun>> {
    compare("render", devices, |device, mode| {
        let tracing = Tracing { mode: Some(mode), ..tracing };
        let settings = RenderSettings {
            size,
            passes: RenderPass::ALL.into(),
            tracing,
            ..RenderSettings::default()
        };
        Ok(render(device, scene, &settings, &mut ())?.pictures)
    })
}

fn compare(
    job: &str,
    devices: &[&dyn Device],
    run: impl Fn(&dyn Device, Mode) -> Result<Vec<Picture>>,
) -> Result<Vec<ParityRun>> {
    let (mut runs, mut reference) = (Vec::new(), None);
    for &device in devices {
        for mode in [Mode::Mega, Mode::Split] {
            let pictures = run(device, mode)?;
            let expected: &Vec<Picture> = reference.get_or_insert_with(|| pictures.clone());
            let difference = expected
                .iter()
                .zip(&pictures)
                .find_map(|(expected, found)| expected.difference(found));
            let (device, digest) = (device.info().name.clone(), Picture::digest(&pictures));
            runs.push(ParityRun { job: job.into(), device, mode, digest, difference });
        }
    }
    Ok(runs)
}
