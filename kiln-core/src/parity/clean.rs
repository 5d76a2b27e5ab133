//! Checks that a device gives the CPU's bits with adaptive sampling, with a matte and with each denoiser.

use std::sync::Arc;

use denoiser::{Method, Network, Transfer};
use device_api::Device;
use scene::Scene;

use super::{MODES, compare, quietly};
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::{
    Background, BakePass, BakeSettings, BakeTarget, Denoise, ParityRun, Picture, RenderPass,
    RenderSettings, Result, Staging, bake, render,
};

/// So loose that some blocks stop at the first level at which any can.
const NOISE: f32 = 0.05;

/// The runs of a render and of a bake, with the settings of the plain ones but for half the side and twice the samples.
pub(super) fn runs(
    devices: &[&dyn Device],
    scene: &Scene,
    plain: &RenderSettings,
    plain_bake: Option<&BakeSettings>,
) -> Result<Vec<ParityRun>> {
    let size = plain.size.map(|side| side.div_ceil(2));
    let samples = crate::limits::SAMPLES.min(2 * plain.tracing.samples);
    let passes = vec![RenderPass::Combined, RenderPass::Samples];
    let mut settings =
        RenderSettings { size, passes, denoise: Some(Denoise::Filter), ..plain.clone() };
    settings.tracing.samples = samples;
    settings.tracing.noise = Some(NOISE);
    settings.tracing.clamp = Some(4.0);
    let mut runs = compare("render adaptive, filtered", devices, MODES, |device, mode| {
        let mut settings = settings.clone();
        settings.tracing.mode = Some(mode);
        Ok(render(device, scene, &settings, &mut ())?.pictures)
    })?;
    let (mut staging, _) = Staging::preview();
    let mut staged = scene.clone();
    let mut settings = RenderSettings {
        size,
        denoise: Some(Denoise::Filter),
        background: Background::None,
        ..plain.clone()
    };
    (staging.meters_light, staging.picks_background, staging.view.f_stop) =
        (false, false, Some(2.0));
    devices
        .first()
        .map_or(Ok(()), |&first| staging.apply(first, &mut staged, &mut settings, None))?;
    runs.extend(compare("render with a lens and a catcher", devices, MODES, |device, mode| {
        let mut settings = settings.clone();
        settings.tracing.mode = Some(mode);
        Ok(quietly(|| render(device, &staged, &settings, &mut ()))?.pictures)
    })?);
    if let Some(plain) = plain_bake {
        let settings = BakeSettings {
            size,
            passes: vec![BakePass::Diffuse, BakePass::AmbientOcclusion, BakePass::Samples],
            samples: Some(samples),
            noise: Some(NOISE),
            denoise: (plain.target != BakeTarget::Vertices).then_some(Denoise::Filter),
            ..plain.clone()
        };
        runs.extend(compare("bake adaptive, filtered", devices, MODES, |device, mode| {
            let settings = BakeSettings { mode: Some(mode), ..settings.clone() };
            Ok(bake(device, scene, &settings, &mut ())?.pictures)
        })?);
    }
    Ok(runs)
}

/// A picture after a network of each kind. Their weights are not trained, so this needs no file; the kernels are
/// the same for any.
pub(super) fn through_networks(device: &dyn Device, pictures: &[Picture]) -> Result<Vec<Picture>> {
    let kinds =
        [(true, Transfer::PERCEPTUAL), (false, Transfer::LOGARITHMIC), (false, Transfer::LINEAR)];
    let network = |(has_guides, transfer)| Arc::new(Network::untrained(has_guides, 12, transfer));
    let size = pictures[0].size();
    let denoising = Denoising {
        methods: kinds.map(network).map(Method::Network).into(),
        size,
        has_positions: false,
    };
    let mut watch = ();
    let mut cleaner = Cleaner::load(&denoising, device, None, &mut watch)?;
    let fill = |pixel: usize, planes: &mut [[f32; 4]]| {
        planes
            .iter_mut()
            .zip(pictures)
            .for_each(|(plane, picture)| *plane = picture.pixels()[pixel]);
    };
    let clean = |index| Ok(pictures[0].with_pixels(cleaner.clean(index, size, || 0.5, fill)?));
    (0..kinds.len()).map(clean).collect()
}
