//! The keywords that several functions share, which are the command's flags.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kiln::scene::ImportOptions;
use kiln::scene::glam::DVec3;
use kiln::{
    Background, Denoise, Device, Lighting, Mode, RenderPass, RenderSettings, Runner, Scene,
    Staging, Tracing,
};
use pyo3::prelude::*;

use crate::devices::Devices;
use crate::keywords::{Keywords, convert, one_of};
use crate::sky::Sky;
use crate::worker::{raise, refuse};

/// Where a job runs, and what bounds it.
pub struct Machine {
    pub devices: Devices,
    pub memory_limit: Option<u64>,
    host_memory: Option<u64>,
    pub checkpoint: Option<PathBuf>,
    checkpoint_interval: Option<Duration>,
    time_limit: Option<Duration>,
}

pub fn seconds(name: &str, seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| refuse(format!("{name} must be a number of seconds from 0 up")))
}

impl Machine {
    pub fn take(keywords: &Keywords) -> PyResult<Self> {
        let time = |name| keywords.take(name)?.map(|it| seconds(name, it)).transpose();
        Ok(Self {
            devices: Devices::take(keywords)?,
            memory_limit: keywords.take("memory_limit")?,
            host_memory: keywords.take("host_memory")?,
            checkpoint: keywords.take("checkpoint")?,
            checkpoint_interval: time("checkpoint_interval")?,
            time_limit: time("time_limit")?,
        })
    }

    /// Those that a time limit alone asks for.
    pub fn samples(&self) -> Option<u32> {
        self.time_limit.map(|_| kiln::limits::SAMPLES)
    }

    pub fn runner<'d>(&self, devices: &'d [Arc<dyn Device>]) -> Runner<'d> {
        let mut runner = Runner::new(devices.iter().map(|device| &**device));
        (runner.memory_limit, runner.host_memory) = (self.memory_limit, self.host_memory);
        (runner.checkpoint, runner.time_limit) = (self.checkpoint.clone(), self.time_limit);
        runner.checkpoint_interval = self.checkpoint_interval.unwrap_or(runner.checkpoint_interval);
        runner
    }
}

/// The light that a job gives its scene.
pub struct Light {
    pub sky: Option<Sky>,
    lighting: Lighting,
    shadows_pass_glass: bool,
}

impl Light {
    pub fn take(keywords: &Keywords) -> PyResult<Self> {
        let mut lighting = Lighting::default();
        keywords.set("env_strength", &mut lighting.sky_strength)?;
        keywords.set("env_rotation", &mut lighting.sky_rotation)?;
        keywords.set("light_scale", &mut lighting.lamp_scale)?;
        keywords.set("lamp_radius", &mut lighting.lamp_radius)?;
        lighting.sun_angle = keywords.take("sun_angle")?;
        lighting.sun = match keywords.take::<Vec<f32>>("sun")?.as_deref() {
            None => None,
            Some(&[azimuth, elevation]) => Some([azimuth, elevation, Lighting::SUN_IRRADIANCE]),
            Some(all) => Some(
                all.try_into()
                    .map_err(|_| refuse("a sun is two angles, and may have an irradiance"))?,
            ),
        };
        let shadows_pass_glass = keywords.take("shadows_through_glass")?.unwrap_or(false);
        Ok(Self { sky: Sky::take(keywords)?, lighting, shadows_pass_glass })
    }

    /// The number of lamps that it adds.
    pub fn added_lamps(&self) -> usize {
        self.lighting.sun.iter().len()
    }

    /// It copies the scene only if it changes it.
    pub fn apply(self, scene: &mut Arc<Scene>) -> kiln::Result<()> {
        if let Some(sky) = self.sky {
            Arc::make_mut(scene).environment = sky.load()?;
        }
        if self.lighting != Lighting::default() {
            self.lighting.apply(Arc::make_mut(scene))?;
        }
        if self.shadows_pass_glass {
            Arc::make_mut(scene).shadows_pass_glass = true;
        }
        Ok(())
    }
}

pub fn studio() -> Sky {
    Sky::Ready(Box::new(kiln::studio_sky()))
}

pub fn import(keywords: &Keywords) -> PyResult<ImportOptions> {
    let mut options = ImportOptions::default();
    keywords.set("allow_outside_files", &mut options.allow_outside_files)?;
    (options.scene, options.variant) = (keywords.take("scene_index")?, keywords.take("variant")?);
    options.time = keywords.take::<f32>("time")?.map(f64::from);
    options.animation = keywords.take("animation")?;
    Ok(options)
}

/// All but the samples.
pub fn tracing(keywords: &Keywords, tracing: &mut Tracing) -> PyResult<()> {
    keywords.set("bounces", &mut tracing.bounces)?;
    keywords.set("seed", &mut tracing.seed)?;
    (tracing.noise, tracing.clamp) = (keywords.take("noise")?, keywords.take("clamp")?);
    let modes = [("auto", None), ("split", Some(Mode::Split)), ("mega", Some(Mode::Mega))];
    keywords.choose("kernel", &mut tracing.mode, modes)
}

pub fn denoiser(keywords: &Keywords, denoise: &mut Option<Denoise>) -> PyResult<()> {
    let methods = Denoise::ALL.iter().map(|&it| (it.name(), Some(it)));
    keywords.choose("denoise", denoise, [("none", None)].into_iter().chain(methods))
}

pub fn render_pass(name: &str) -> PyResult<RenderPass> {
    one_of("a pass", name, RenderPass::ALL.iter().map(|&it| (it.name(), it)))
}

/// Changes a command's defaults by the keywords of a picture.
pub fn shot(
    keywords: &Keywords,
    staging: &mut Staging,
    settings: &mut RenderSettings,
) -> PyResult<()> {
    settings.size = keywords.size("size")?.unwrap_or(settings.size);
    settings.region = keywords.take("region")?;
    if let Some(names) = keywords.names("passes")? {
        settings.passes = names.iter().map(|name| render_pass(name)).collect::<PyResult<_>>()?;
    }
    keywords.set("samples", &mut settings.tracing.samples)?;
    tracing(keywords, &mut settings.tracing)?;
    denoiser(keywords, &mut settings.denoise)?;
    settings.weights = keywords.take("weights")?;
    settings.camera =
        keywords.object("camera")?.map(|it| it.str().map(|it| it.to_string())).transpose()?;
    if let Some(value) = keywords.object("background")? {
        staging.picks_background = false;
        settings.background = match value.extract::<String>() {
            Ok(word) => word.parse().map_err(raise)?,
            Err(_) => Background::Color(convert("background", &value)?),
        };
    }
    if let Some(value) = keywords.object("shadow_catcher")? {
        (staging.has_ground, staging.catchers) =
            match (value.extract::<bool>(), value.extract::<String>()) {
                (Ok(has_ground), _) => (has_ground, Vec::new()),
                (_, Ok(name)) => (false, vec![name]),
                _ => (false, convert("shadow_catcher", &value)?),
            };
    }
    let point = |name| keywords.take::<[f64; 3]>(name).map(|it| it.map(DVec3::from));
    let view = &mut staging.view;
    (view.orbit, view.distance) = (keywords.take("orbit")?, keywords.take("distance")?);
    (view.eye, view.target, view.fov) = (point("eye")?, point("look_at")?, keywords.take("fov")?);
    (view.aperture, view.f_stop) = (keywords.take("aperture")?, keywords.take("f_stop")?);
    view.focus = keywords.take("focus")?;
    settings.check().and(view.check()).map_err(raise)
}

/// It copies the scene only if it changes it.
pub fn stage(
    mut staging: Staging,
    device: &dyn Device,
    limit: Option<u64>,
    scene: &mut Arc<Scene>,
    settings: &mut RenderSettings,
) -> kiln::Result<()> {
    if staging == Staging::default() {
        return Ok(());
    }
    staging.memory_limit = limit;
    staging.apply(device, Arc::make_mut(scene), settings, None)
}
