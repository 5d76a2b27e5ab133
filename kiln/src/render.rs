//! Pictures through a camera.

use std::time::Instant;

use device_api::{Choice, Device, Outcome, Pipeline, Samples, Task, Watch, Workload, Workspace};
use kernel_std::{Input, Plain, Tile};
use kernels_ptx::entries::CONVERT_FILM;
use kernels_ptx::stages::JobArg;
use scene::{Camera, DeviceScene, PackOptions, Packed, Scene};

use crate::error::require;
use crate::settings::check_size;
use crate::tracer::{Tracer, overlap};
use crate::{Error, Film, Picture, RenderPass, Result, Stats, Tracing};

/// What to render.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderSettings {
    /// The width and height of the whole view.
    pub size: [u32; 2],
    /// The column, row, width and height of the part to render, whose pixels are those of the whole.
    pub region: Option<[u32; 4]>,
    /// A camera's name or index. Without it, the scene's first, or else a view of the whole scene.
    pub camera: Option<String>,
    /// The pictures to give.
    pub passes: Vec<RenderPass>,
    /// How to trace.
    pub tracing: Tracing,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            size: [512; 2],
            region: None,
            camera: None,
            passes: vec![RenderPass::Combined],
            tracing: Tracing::default(),
        }
    }
}

impl RenderSettings {
    /// Checks all that can be checked without the scene.
    pub fn check(&self) -> Result<()> {
        check_size(self.size)?;
        let (Tile { x, y, width, height, .. }, [right, bottom]) = (self.tile(), self.size);
        let inside = |start: u32, len: u32, end: u32| {
            len > 0 && start.checked_add(len).is_some_and(|last| last <= end)
        };
        require!(
            inside(x, width, right) && inside(y, height, bottom),
            "the region {x},{y},{width},{height} must have pixels, and lie inside the size of {right}x{bottom}"
        );
        require!(!self.passes.is_empty(), "a render needs a pass");
        self.tracing.check()
    }

    fn tile(&self) -> Tile {
        let [x, y, width, height] = self.region.unwrap_or([0, 0, self.size[0], self.size[1]]);
        Tile::packed(x, y, width, height, 4 * RenderPass::planes(&self.passes))
    }

    fn camera(&self, scene: &Scene) -> Result<Camera> {
        let whole = || {
            Camera::framing(
                scene.bounds().unwrap_or_default(),
                f64::from(self.size[0]) / f64::from(self.size[1]),
            )
        };
        Ok(match &self.camera {
            Some(name) => scene.find_camera(name)?.clone(),
            None => scene.cameras.first().cloned().unwrap_or_else(whole),
        })
    }
}

/// A finished render.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// One for each pass, in order.
    pub pictures: Vec<Picture>,
    /// Its figures.
    pub stats: Stats,
}

/// Renders a scene. If the watch cancels, that is [`Error::Cancelled`]; a [`Renderer`] can go on.
pub fn render(
    device: &dyn Device,
    scene: &Scene,
    settings: &RenderSettings,
    watch: &mut dyn Watch,
) -> Result<Rendered> {
    let start = Instant::now();
    let mut renderer = Renderer::new(device, scene, settings)?;
    let tracing_start = Instant::now();
    let outcome = renderer.run(watch)?;
    let tracing_seconds = tracing_start.elapsed().as_secs_f64();
    if !outcome.is_complete() {
        return Err(Error::Cancelled);
    }
    let pictures = settings
        .passes
        .iter()
        .map(|&pass| renderer.film.picture(pass))
        .collect::<Result<Vec<_>>>()?;
    let stats = Stats {
        seconds: start.elapsed().as_secs_f64(),
        tracing_seconds,
        samples_per_second: outcome.progress.total as f64 / tracing_seconds,
        planned_bytes: renderer.planned_bytes,
        tiles: 1,
        dropped_samples: outcome.dropped_samples,
        ..Stats::new(device, renderer.choice.mode, renderer.choice.reason, &pictures)
    };
    Ok(Rendered { pictures, stats })
}

/// A scene on a device, and a film that gathers its samples. It allocates only when it is made.
///
/// ```
/// use std::ops::ControlFlow;
///
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let mut settings = kiln::RenderSettings::default();
/// (settings.size, settings.tracing.samples) = ([32, 18], 4);
/// let mut renderer = kiln::Renderer::new(&*device, &kiln::example_scene(), &settings)?;
/// let (film, mut shown) = (renderer.film().clone(), None);
/// let outcome = renderer.run(&mut |_: kiln::Progress| {
///     shown = film.picture(kiln::RenderPass::Combined).ok();
///     ControlFlow::Continue(())
/// })?;
/// assert!(outcome.is_complete());
/// assert_eq!(shown, Some(film.picture(kiln::RenderPass::Combined)?));
/// # Ok::<(), kiln::Error>(())
/// ```
#[derive(Debug)]
pub struct Renderer<'d> {
    film: Film<'d>,
    workspace: Workspace,
    pipeline: Pipeline,
    _scene: DeviceScene,
    choice: Choice,
    planned_bytes: u64,
    tracing: Tracing,
    done: u64,
}

impl<'d> Renderer<'d> {
    /// Packs the scene, loads the kernels and allocates.
    pub fn new(device: &'d dyn Device, scene: &Scene, settings: &RenderSettings) -> Result<Self> {
        settings.check()?;
        scene.validate()?;
        let (tile, tracing, camera) = (settings.tile(), settings.tracing, settings.camera(scene)?);
        let mut workload = Workload::default();
        (workload.primitives, workload.paths) =
            (Some(scene.triangle_count()), Some(tile.pixels() * u64::from(tracing.samples)));
        let choice = Choice::new(tracing.mode, device.info(), workload);
        let tracer = Tracer { mode: choice.mode, extended: scene.extended() };
        let (module, packed) = overlap(
            || device.load(&tracer.kernels().with(&CONVERT_FILM)),
            || Packed::new(scene, &PackOptions::default()),
        );
        let (module, packed) = (module?, packed?);

        let fixed_bytes = packed.bytes() + Film::bytes(&tile);
        let workspace = tracer.workspace(device, RenderPass::planes(&settings.passes), fixed_bytes);
        let scene = packed.upload(device)?;
        let job = JobArg {
            scene: scene.arg(),
            texels: Input::default(),
            patches: Input::default(),
            camera: Plain(packed.camera(&camera, settings.size)),
            seed: tracing.seed,
            bounces: tracing.bounces,
            flags: 0,
        };
        Ok(Self {
            film: Film::new(device, &module, tile)?,
            workspace: Workspace::new(device, workspace)?,
            pipeline: tracer.pipeline(&module, job)?,
            _scene: scene,
            choice,
            planned_bytes: fixed_bytes + workspace.bytes(),
            tracing,
            done: 0,
        })
    }

    /// Its film.
    pub fn film(&self) -> &Film<'d> {
        &self.film
    }

    /// Traces until every pixel has its samples, or the watch cancels. Another call goes on from
    /// there, to the same bits as one call would have given.
    pub fn run(&mut self, watch: &mut dyn Watch) -> Result<Outcome> {
        let samples = Samples::fresh(0..self.tracing.samples).resume(self.done);
        let task = Task::render(
            &mut self.workspace,
            &self.pipeline,
            &self.film.sums,
            self.film.tile,
            samples,
        );
        // After a failure the sums are in doubt, so the next call starts again.
        self.done = 0;
        let outcome = self.film.device.task(task, watch)?;
        self.done = outcome.progress.done;
        Ok(outcome)
    }

    /// Raises the samples that [`run`](Renderer::run) gives each pixel.
    pub fn add_samples(&mut self, samples: u32) -> Result<()> {
        let tracing =
            Tracing { samples: self.tracing.samples.saturating_add(samples), ..self.tracing };
        tracing.check()?;
        self.tracing = tracing;
        Ok(())
    }
}
