//! One path of a render, traced alone.

use std::fmt;

use device_api::parity::{self, Step};
use device_api::{Device, Mode, Module};
use kernels_ptx::stages::{JobArg, State};
use scene::{DeviceScene, Scene};
use tracer::Features;

use crate::error::require;
use crate::job::kind::{JobSpec, Scope};
use crate::job::part::Part;
use crate::render::job::{PreparedRender, RenderSpec};
use crate::trace::film_layout::{FilmLayout, Plane};
use crate::trace::pipeline::Tracer;
use crate::{RenderSettings, Result, limits};

/// What one stage made of a path. It prints as a line, with one more for each record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathStep {
    /// 0 for the camera's ray and the surface that it meets, 1 for the next, and so on.
    pub bounce: u32,
    /// The name of the stage's kernel.
    pub stage: &'static str,
    /// The light that the sample has gathered so far.
    pub radiance: [f32; 3],
    /// The rays and hits that the stage wrote, for people: the wording is not stable. A float has all
    /// the digits that tell it from its neighbours.
    pub records: Vec<String>,
}

impl fmt::Display for PathStep {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { bounce, stage, radiance, records } = self;
        write!(f, "bounce {bounce}, {stage}: radiance {radiance:?}")?;
        records.iter().try_for_each(|record| write!(f, "\n    {record}"))
    }
}

/// Traces one sample of one pixel alone, in split mode, and gives a step for each stage that changed
/// anything. It is the very path that [`render`](crate::render()) traces with these settings.
///
/// # Errors
///
/// Those of a render, and [`Error::Settings`](crate::Error::Settings) for a pixel outside the picture.
pub fn replay(
    device: &dyn Device,
    scene: &Scene,
    settings: &RenderSettings,
    pixel: [u32; 2],
    sample: u32,
) -> Result<Vec<PathStep>> {
    let spec = RenderSpec::new(scene, settings)?;
    let [x, y] = pixel;
    let [width, height] = settings.size;
    require!(x < width && y < height, "pixel {x},{y} is outside the size of {width}x{height}");
    require!(sample < limits::SAMPLES, "a sample's index must be below {}", limits::SAMPLES);
    let replayer = Replayer::new(device, &spec.prepare(Scope::Run(Part::WHOLE))?, &[Mode::Split])?;
    let combined = replayer.layout.offset(Plane::Combined).expect("every film has it");
    let mut before = Vec::new();
    let describe = |mut step: Step| {
        let now =
            step.columns().map_or_else(Vec::new, |mut it| records(State::new(&mut it, false)));
        let is_new = |&(place, text): &(usize, &Option<String>)| before.get(place) != Some(text);
        let records =
            now.iter().enumerate().filter(is_new).filter_map(|(_, it)| it.clone()).collect();
        before = now;
        let radiance = step.sample[combined as usize].xyz().to_array();
        PathStep { bounce: step.round, stage: step.kernel, radiance, records }
    };
    let steps = replayer.replay(Mode::Split, settings.tracing.bounces, pixel, sample)?;
    Ok(steps.into_iter().map(describe).collect())
}

/// Each record of the pool's first path, unless nothing has written it.
fn records(state: State) -> Vec<Option<String>> {
    fn written<T: bytemuck::Pod>(record: T) -> Option<T> {
        bytemuck::bytes_of(&record).iter().any(|&byte| byte != 0).then_some(record)
    }
    let (paths, hit, shadow_rays) = state.first_records();
    let paths = paths.map(|path| {
        let (segment, history) = (written(path.segment)?, path.history);
        Some(format!(
            "ray from {:?} along {:?}, throughput {:?}, density {:?}",
            segment.origin.to_array(),
            segment.direction.to_array(),
            history.throughput.to_array(),
            history.pdf_solid_angle
        ))
    });
    let hit = written(hit).map(|hit| match hit.is_miss() {
        true => "miss".into(),
        false => format!(
            "hit on instance {}, leaf {}, at weights {:?}",
            hit.instance,
            hit.leaf,
            [hit.barycentric.x, hit.barycentric.y]
        ),
    });
    let shadow_rays = shadow_rays.map(|shadow| {
        let ray = written(shadow)?.leg();
        Some(format!(
            "shadow ray from {:?} along {:?} for {:?}, worth {:?}",
            ray.origin.to_array(),
            ray.direction.to_array(),
            ray.max_t,
            shadow.radiance.to_array()
        ))
    });
    [hit].into_iter().chain(shadow_rays).chain(paths).collect()
}

/// A render on a device, with no film and no pool.
pub(super) struct Replayer<'d> {
    device: &'d dyn Device,
    modules: Vec<(Mode, Module)>,
    features: Features,
    layout: FilmLayout,
    job: JobArg,
    _scene: DeviceScene,
}

impl<'d> Replayer<'d> {
    pub(super) fn new(
        device: &'d dyn Device,
        render: &PreparedRender,
        modes: &[Mode],
    ) -> Result<Self> {
        let features = render.features;
        let load = |&mode| Ok((mode, device.load(&Tracer { mode, features }.kernels())?));
        let modules = modes.iter().map(load).collect::<Result<_>>()?;
        let (scene, job) = render.upload(device, 0)?;
        Ok(Self { device, modules, features, layout: render.layout(), job, _scene: scene })
    }

    pub(super) fn replay(
        &self,
        mode: Mode,
        bounces: u32,
        pixel: [u32; 2],
        sample: u32,
    ) -> Result<Vec<Step>> {
        let (_, module) = self.modules.iter().find(|it| it.0 == mode).expect("the mode was loaded");
        let tracer = Tracer { mode, features: self.features };
        let pipeline = tracer.pipeline(module, JobArg { bounces, ..self.job })?;
        let like = tracer.workspace(self.device.info(), self.layout);
        Ok(parity::replay(
            self.device,
            &pipeline,
            &like,
            self.layout.pixel_floats(),
            pixel,
            sample,
        )?)
    }
}
