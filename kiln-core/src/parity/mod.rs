//! Checks that a device gives the CPU's bits.

mod cause;
mod clean;
mod difference;
mod pinned;
mod replay;
mod shaders;

use device_api::{Device, Mode};
use scene::{Instance, Scene};

pub use self::cause::Cause;
pub use self::difference::Difference;
pub use self::pinned::{PinnedRun, pinned_parity};
pub use self::replay::{PathStep, replay};
pub use self::shaders::shader_parity;
use crate::{
    BakePass, BakeSettings, BakeTarget, Error, HighToLow, IdSource, Job, NormalSpace, Picture,
    RenderPass, RenderSettings, Result, Runner, Tracing, bake, render,
};

const MODES: &[Mode] = &[Mode::Mega, Mode::Split];

/// One job on one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParityRun {
    /// The name of the job, such as `render` or `bake ao`.
    pub job: String,
    /// The name of the device.
    pub device: String,
    /// The kernel mode that it ran in.
    pub mode: Mode,
    /// The digest of the pictures.
    pub digest: String,
    /// How they differ from those of the job's first run, if they do.
    pub difference: Option<Difference>,
}

/// Renders every pass of a scene, and bakes every pass of one of its objects, on each device in both
/// modes. It compares the bits with those of the first device in mega mode, and follows a render's first
/// wrong pixel to its [`Cause`]. A small render then has all that may be spilled in the host's memory.
/// Last come adaptive sampling, the filter, and the kernels of the neural denoiser.
///
/// # Errors
///
/// Those of the jobs. A difference is not one.
pub fn parity(
    devices: &[&dyn Device],
    scene: &Scene,
    size: [u32; 2],
    tracing: Tracing,
) -> Result<Vec<ParityRun>> {
    let settings = |mode| {
        let passes = RenderPass::ALL.into();
        let tracing = Tracing { mode: Some(mode), ..tracing };
        RenderSettings { size, passes, tracing, ..RenderSettings::default() }
    };
    let mut runs = compare("render", devices, MODES, |device, mode| {
        Ok(render(device, scene, &settings(mode), &mut ())?.pictures)
    })?;
    for (runs, &device) in runs.chunks_mut(MODES.len()).zip(devices) {
        for ParityRun { mode, difference, .. } in runs {
            let Some(Difference { pixel, cause, .. }) = difference else { continue };
            *cause =
                Some(cause::find([devices[0], device], *mode, scene, &settings(*mode), *pixel)?);
        }
    }
    runs.extend(compare("render spilled", devices, MODES, |device, mode| {
        // It has the smallest pool, so a large picture would take long.
        let size = size.map(|side| side.min(32));
        render_spilled(device, scene, &RenderSettings { size, ..settings(mode) })
    })?);
    let bakes = bakes(scene, size, tracing);
    for (job, settings) in &bakes {
        let modes = if settings.traces_paths() { MODES } else { &MODES[..1] };
        runs.extend(compare(job, devices, modes, |device, mode| {
            let settings = BakeSettings { mode: Some(mode), ..settings.clone() };
            Ok(bake(device, scene, &settings, &mut ())?.pictures)
        })?);
    }
    let plain = settings(Mode::Mega);
    runs.extend(clean::runs(devices, scene, &plain, bakes.first().map(|(_, bake)| bake))?);
    if let Some(&first) = devices.first() {
        let noisy = render(first, scene, &plain, &mut ())?.pictures;
        runs.extend(compare("neural denoiser", devices, &MODES[..1], |device, _| {
            clean::through_networks(device, &noisy)
        })?);
    }
    Ok(runs)
}

/// Renders in the least of a device's memory that will do.
fn render_spilled(
    device: &dyn Device,
    scene: &Scene,
    settings: &RenderSettings,
) -> Result<Vec<Picture>> {
    let mut runner = Runner::new([device]);
    runner.host_memory = Some(u64::MAX);
    runner.memory_limit = Some(0);
    if let Err(Error::Device(device_api::Error::DoesNotFit { needed, .. })) =
        runner.plan(scene, Job::Render(settings), None)
    {
        runner.memory_limit = Some(needed);
    }
    Ok(quietly(|| runner.render(scene, settings, &mut ()))?.pictures)
}

/// Runs a job that is awkward on purpose, whose warnings would be of no use to anyone.
fn quietly<T>(job: impl FnOnce() -> T) -> T {
    tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), job)
}

/// A bake for each evaluation type, of the object that asks most of the kernels.
fn bakes(scene: &Scene, size: [u32; 2], tracing: Tracing) -> Vec<(String, BakeSettings)> {
    let has_uvs = |instance: &Instance| {
        scene.meshes[instance.mesh].primitives.iter().all(|part| !part.uvs[0].is_empty())
    };
    let interest = |instance: &&Instance| {
        let mesh = &scene.meshes[instance.mesh];
        let textures =
            mesh.primitives.iter().flat_map(|it| scene.materials[it.material].textures());
        (has_uvs(instance), textures.count(), mesh.triangle_count())
    };
    let Some((object, bounds)) = scene.instances.iter().max_by_key(interest).zip(scene.bounds())
    else {
        return Vec::new();
    };
    let Tracing { samples, bounces, seed, .. } = tracing;
    let objects = vec![object.name.clone()];
    let samples = Some(samples);
    let mut all = BakeSettings { objects, size, samples, bounces, seed, ..BakeSettings::default() };
    if all.check_scene(scene).is_err() {
        all.target = BakeTarget::Vertices;
        all.normal_space = NormalSpace::Object;
    }

    let mut jobs = Vec::new();
    for passes in BakePass::by_evaluation_type() {
        let name = if let [pass] = passes[..] { pass.name() } else { "surface" };
        jobs.push((format!("bake {name}"), BakeSettings { passes, ..all.clone() }));
    }
    let extrusion = (bounds.min.distance(bounds.max) / 1000.0) as f32;
    let sources = all.objects.clone();
    all.high_to_low =
        Some(HighToLow { sources, extrusion, average_normals: true, ..HighToLow::default() });
    all.passes = vec![BakePass::Normal, BakePass::Diffuse];
    jobs.push(("bake high to low".into(), all.clone()));
    all.high_to_low =
        Some(HighToLow { sources: all.objects.clone(), auto_cage: true, ..HighToLow::default() });
    all.passes = vec![BakePass::Normal, BakePass::Height, BakePass::Id];
    all.id = IdSource::VertexColor;
    jobs.push(("bake auto cage".into(), all));
    jobs
}

fn compare(
    job: &str,
    devices: &[&dyn Device],
    modes: &[Mode],
    run: impl Fn(&dyn Device, Mode) -> Result<Vec<Picture>>,
) -> Result<Vec<ParityRun>> {
    let mut runs = Vec::new();
    let mut reference = None;
    for &device in devices {
        for &mode in modes {
            let pictures = run(device, mode)?;
            let expected: &Vec<Picture> = reference.get_or_insert_with(|| pictures.clone());
            let difference = expected
                .iter()
                .zip(&pictures)
                .find_map(|(expected, found)| Difference::find(expected, found));
            let device = device.info().name.clone();
            let digest = Picture::digest(&pictures);
            runs.push(ParityRun { job: job.into(), device, mode, digest, difference });
        }
    }
    Ok(runs)
}
