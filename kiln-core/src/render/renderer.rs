//! A render that stays on its device, for a window.

use std::fmt;
use std::sync::Arc;

use device_api::{
    Budget, Choice, Device, KernelSet, MemDesc, Module, Needs, Outcome, Plan, Watch, Workspace,
};
use kernels_ptx::PTX;
use kernels_ptx::film::CONVERT_FILM;
use kernels_ptx::stages::JobArg;
use scene::{Camera, Editor, LiveScene, Scene};

use super::cleaning::Cleaning;
use super::film::Film;
use super::pace::Pace;
use super::settings::RenderSettings;
use crate::devices::handle::DeviceHandle;
use crate::devices::threads::overlap;
use crate::error::require;
use crate::trace::adaptive::Adaptive;
use crate::trace::pipeline::Tracer;
use crate::{ResidentScene, Result};

/// A scene on a device, and a film that gathers its samples. The camera, the scene and the settings may
/// change between runs, and the pictures are then bit for bit those of a new renderer.
///
/// ```
/// use std::ops::ControlFlow;
///
/// let device = kiln::DeviceSpec::Cpu.open(None)?;
/// let mut settings = kiln::RenderSettings::default();
/// settings.size = [32, 18];
/// settings.tracing.samples = 4;
/// let mut renderer = kiln::Renderer::new(&*device, &kiln::example_scene(), &settings)?;
/// let film = renderer.film().clone();
/// let mut shown = None;
/// let outcome = renderer.run(&mut |_: kiln::Progress| {
///     shown = film.picture(kiln::RenderPass::Combined).ok();
///     ControlFlow::Continue(())
/// })?;
/// assert!(outcome.is_complete());
/// assert_eq!(shown, Some(film.picture(kiln::RenderPass::Combined)?));
/// # Ok::<(), kiln::Error>(())
/// ```
pub struct Renderer<'d> {
    pub(super) film: Film<'d>,
    plan: Plan,
    memory_limit: Option<u64>,
    /// There is none from when a new plan frees it until the next run.
    pub(super) workspace: Option<Workspace>,
    scene: ResidentScene<'d>,
    pub(super) tracer: Tracer,
    /// Why the tracer has its mode.
    pub(super) reason: &'static str,
    pub(super) module: Module,
    pub(super) settings: RenderSettings,
    camera: Camera,
    /// Whether the camera is the scene's, and so changes with it.
    follows_scene: bool,
    /// The progress of a run.
    pub(super) done: u64,
    /// The samples in the film, which are fewer than that once pixels stop.
    pub(super) traced: u64,
    /// The most that a pixel has had.
    pub(super) most_samples: u32,
    /// Whether the film may hold anything.
    pub(super) has_traced: bool,
    /// There is one while the film is measured and allocated.
    pub(super) adaptive: Option<Adaptive>,
    cleaning: Option<Cleaning<'d>>,
    pub(super) pace: Pace,
}

impl Renderer<'static> {
    /// Like [`with_memory_limit`](Renderer::with_memory_limit), with the same errors, and it keeps its
    /// device alive. So one struct can hold both.
    pub fn owning(
        device: Arc<dyn Device>,
        scene: &Scene,
        settings: &RenderSettings,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        Self::on(DeviceHandle::Owned(device), scene, settings, memory_limit)
    }
}

impl<'d> Renderer<'d> {
    /// Packs the scene, loads the kernels and allocates.
    ///
    /// # Errors
    ///
    /// If the settings or the scene are bad, or the device is full or faulty.
    pub fn new(device: &'d dyn Device, scene: &Scene, settings: &RenderSettings) -> Result<Self> {
        Self::with_memory_limit(device, scene, settings, None)
    }

    /// Like [`new`](Renderer::new), and never allocates more than this many bytes on the device.
    ///
    /// # Errors
    ///
    /// Those of `new`. A scene and a film that leave no room for the smallest path pool do not fit.
    pub fn with_memory_limit(
        device: &'d dyn Device,
        scene: &Scene,
        settings: &RenderSettings,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        Self::on(DeviceHandle::Borrowed(device), scene, settings, memory_limit)
    }

    fn on(
        handle: DeviceHandle<'d>,
        scene: &Scene,
        settings: &RenderSettings,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        settings.check()?;
        settings.check_catcher(scene)?;
        let device = &*handle;
        let budget = Budget::of(device, memory_limit);
        let Choice { mode, reason, .. } = settings.choose(device.info(), budget, scene);
        let tracer = Tracer { mode, features: settings.features(scene.features()) };
        let (module, live) = overlap(|| device.load(&kernels(tracer)), || LiveScene::new(scene));
        let live = live?;
        let module = module?;
        let mut renderer = Self {
            film: Film::new(handle.clone(), &module, settings)?,
            cleaning: Cleaning::new(&handle, &module, settings, budget)?,
            plan: Plan::new(&Needs::default(), Budget::new(None, 0))?,
            memory_limit,
            workspace: None,
            scene: ResidentScene::packed(handle, live),
            tracer,
            reason,
            module,
            settings: settings.clone(),
            camera: settings.camera(scene)?,
            follows_scene: true,
            done: 0,
            traced: 0,
            most_samples: 0,
            adaptive: None,
            has_traced: false,
            pace: Pace::new(0, 0),
        };
        renderer.plan_anew()?;
        Ok(renderer)
    }

    /// What it has allocated on the device, or will by its next run.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Its scene on the device, for [ray queries](crate::RayQueries::of) and kernels of your own.
    pub fn scene(&self) -> &ResidentScene<'d> {
        &self.scene
    }

    /// The running sums, from which pictures can be made at any time.
    pub fn film(&self) -> &Film<'d> {
        &self.film
    }

    /// Denoises the samples so far as its settings say, on the device, and gives a film whose combined pass is the
    /// result. Once a run is complete, that has the bits of a [`render`](crate::render()). While some pixel
    /// has no sample, it denoises the coarse picture of a [frame](Renderer::frame), if there is one.
    ///
    /// # Errors
    ///
    /// If the settings have no denoiser, or the device fails.
    pub fn denoised(&mut self) -> Result<&Film<'d>> {
        require!(
            self.cleaning.is_some(),
            "the settings must have a denoiser and the combined pass"
        );
        self.upload()?;
        let cleaning = self.cleaning.as_ref().expect("it was there before the upload");
        cleaning.run(&self.film, self.traced < self.film.tile.pixels())
    }

    /// What it renders.
    pub fn settings(&self) -> &RenderSettings {
        &self.settings
    }

    /// The camera that it looks through.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// Traces until every pixel has its samples or has stopped, or the watch cancels. Another call goes on from
    /// there, to the same bits as one call would have given.
    ///
    /// # Errors
    ///
    /// If the device fails. The next call then starts again.
    pub fn run(&mut self, watch: &mut dyn Watch) -> Result<Outcome> {
        self.upload()?;
        self.trace(None, watch)
    }

    pub(super) fn job(&self) -> Result<JobArg> {
        Ok(self.settings.job(self.scene.live.packed(), self.scene.shifted()?.packed, &self.camera))
    }

    /// Raises the samples that [`run`](Renderer::run) gives each pixel.
    ///
    /// # Errors
    ///
    /// If that would pass the [limit](crate::limits::SAMPLES).
    pub fn add_samples(&mut self, samples: u32) -> Result<()> {
        let mut settings = self.settings.clone();
        settings.tracing.samples = settings.tracing.samples.saturating_add(samples);
        self.set_settings(&settings)
    }

    /// Takes up other settings, such as a new size or fewer samples. It builds no BVH. The film is emptied,
    /// unless it can go on to the new settings: to samples that no pixel has passed, to a lower noise, or to
    /// another denoiser.
    ///
    /// # Errors
    ///
    /// Bad settings are refused, and change nothing. If they do not fit the device or the memory limit,
    /// the next run tries again.
    pub fn set_settings(&mut self, settings: &RenderSettings) -> Result<()> {
        settings.check()?;
        let old = self.settings.clone();
        let scene = self.scene.scene();
        settings.check_catcher(scene)?;
        let camera = (settings.camera != old.camera).then(|| settings.camera(scene)).transpose()?;
        let pixels = |settings: &RenderSettings| {
            (settings.size, settings.tile(), settings.layout(), settings.background)
        };
        let is_resized = pixels(settings) != pixels(&old);
        let is_cleaned_anew =
            (settings.denoiser(), &settings.weights) != (old.denoiser(), &old.weights);
        if is_resized || is_cleaned_anew {
            self.cleaning =
                Cleaning::new(&self.film.device, &self.module, settings, self.plan.budget)?;
        }
        if !is_resized && old.leads_to(settings) {
            self.settings = settings.clone();
            if self.most_samples > settings.tracing.samples {
                self.restart()?;
            } else if old.tracing.noise != settings.tracing.noise
                || old.tracing.samples > settings.tracing.samples
            {
                self.reopen();
            }
            return if is_cleaned_anew { self.replan().map(drop) } else { Ok(()) };
        }

        if is_resized {
            self.film = Film::new(self.film.device.clone(), &self.module, settings)?;
            self.adaptive = None;
        }
        if let Some(camera) = camera {
            self.camera = camera;
            self.follows_scene = true;
        }
        self.settings = settings.clone();
        self.restart()?;
        if settings.tracing.mode != old.tracing.mode
            || is_resized && settings.tracing.mode.is_none()
        {
            let Choice { mode, reason, .. } =
                settings.choose(self.film.device.info(), self.plan.budget, self.scene.scene());
            self.reason = reason;
            self.load(Tracer { mode, ..self.tracer })?;
        }
        self.upload().map(drop)
    }

    /// [`set_settings`](Renderer::set_settings) for a new width and height of the whole view, with no region.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.set_settings(&RenderSettings { size, region: None, ..self.settings.clone() })
    }

    /// Looks through this camera from now on, whatever the scene's are, and empties the film. It
    /// uploads nothing.
    ///
    /// # Errors
    ///
    /// A bad camera is refused, and changes nothing.
    pub fn set_camera(&mut self, camera: &Camera) -> Result<()> {
        let mut alone = Scene::default();
        alone.cameras.push(camera.clone());
        alone.validate()?;
        self.camera = camera.clone();
        self.follows_scene = false;
        self.restart()
    }

    /// Edits the scene, as [`ResidentScene::edit`] does. If that changes anything, the film is emptied.
    ///
    /// ```
    /// use kiln::scene::{Instance, Material, glam::DAffine3};
    ///
    /// let device = kiln::DeviceSpec::Cpu.open(None)?;
    /// let mut scene = kiln::example_scene();
    /// scene.dynamic = true;
    /// let mut renderer = kiln::Renderer::new(&*device, &scene, &Default::default())?;
    /// let copy = renderer.edit(|edit| {
    ///     edit.change(edit.handle::<Material>(0)?, |material| material.roughness = 0.2)?;
    ///     Ok(edit.add(Instance::new("copy", 1, DAffine3::IDENTITY)))
    /// })?;
    /// renderer.edit(|edit| edit.set_transform(copy, DAffine3::from_rotation_y(1.0)))?;
    /// # Ok::<(), kiln::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Edits that are refused change nothing. If the scene does not fit the device or the memory limit,
    /// the next run tries again.
    pub fn edit<T>(
        &mut self,
        edits: impl FnOnce(&mut Editor) -> Result<T, scene::Error>,
    ) -> Result<T> {
        let (value, has_changed) = self.scene.live.edit(edits)?;
        self.follow(has_changed).map(|_| value)
    }

    /// Takes up a changed scene, and returns the bytes that it uploaded. It compares the two scenes, and
    /// [edits](Renderer::edit) what differs. A view that framed a scene with no camera stays as it is.
    ///
    /// # Errors
    ///
    /// Those of `edit`.
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        let had_nothing_to_frame = self.scene.scene().instances.is_empty();
        let has_camera = !scene.cameras.is_empty() || self.settings.camera.is_some();
        let camera = self.follows_scene && (has_camera || had_nothing_to_frame);
        let camera = camera.then(|| self.settings.camera(scene)).transpose()?;
        let has_changed = self.scene.live.update(scene)?;
        if let Some(camera) = camera {
            self.camera = camera;
        }
        self.follow(has_changed)
    }

    fn follow(&mut self, has_changed: bool) -> Result<u64> {
        if has_changed {
            self.restart()?;
        }
        self.upload()
    }

    /// Empties the film, so that the next run starts again.
    ///
    /// # Errors
    ///
    /// If the device fails.
    pub fn restart(&mut self) -> Result<()> {
        self.film.set_block(0);
        (self.done, self.traced, self.most_samples) = (0, 0, 0);
        // Edits come in bursts, and most find the film as empty as the last has left it.
        if std::mem::take(&mut self.has_traced) {
            let mut queue = self.film.device.queue()?;
            self.film.sums.zero(&mut *queue)?;
            queue.fence()?;
        }
        Ok(())
    }

    fn load(&mut self, tracer: Tracer) -> Result<()> {
        let names =
            |tracer: Tracer| Vec::from_iter(tracer.kernels().kernels().iter().map(|it| it.name()));
        if names(tracer) != names(self.tracer) {
            self.module = self.film.device.load(&kernels(tracer))?;
        }
        self.tracer = tracer;
        Ok(())
    }

    /// All that lives as long as the film.
    fn film_buffers(&self) -> Vec<MemDesc> {
        let mut buffers = Vec::from(Film::buffers(&self.film.tile));
        if self.film.layout.is_measured() {
            let list = MemDesc::new("noisy items", self.film.tile.pixels() * Adaptive::ITEM_BYTES);
            buffers.extend([list, Adaptive::counters()]);
        }
        buffers.extend(self.cleaning.iter().flat_map(Cleaning::buffers));
        buffers
    }

    /// The whole film stays on the device, so a plan can shrink only the pool.
    fn needs(&self) -> Needs {
        let mut needs = self.scene.needs(self.memory_limit);
        needs.fixed = self.film_buffers();
        needs.workspace =
            Some(self.tracer.workspace(self.film.device.info(), self.settings.layout()));
        needs
    }

    /// Brings the kernels, the scene, the film and the pool to the device. Returns the scene's bytes.
    pub(super) fn upload(&mut self) -> Result<u64> {
        self.settings.check_catcher(self.scene.scene())?;
        let features = self.settings.features(self.scene.live.packed().features());
        if features != self.tracer.features {
            self.load(Tracer { features, ..self.tracer })?;
        }
        if self.scene.live.arg().is_some()
            && self.workspace.is_some()
            && self.film.is_allocated()
            && self.adaptive.is_some() == self.film.layout.is_measured()
            && self.cleaning.as_ref().is_none_or(Cleaning::is_allocated)
            && self.has_planned_pool()
        {
            return Ok(0);
        }
        self.replan()
    }

    /// Plans for the buffers that it needs now, and allocates those that it lacks.
    fn replan(&mut self) -> Result<u64> {
        match self.grow() {
            Err(device_api::Error::OutOfMemory { .. }) => self.plan_anew(),
            other => Ok(other?),
        }
    }

    /// Paths keep more state in a scene with glass, and none in mega mode.
    fn has_planned_pool(&self) -> bool {
        let wanted = self.tracer.workspace(self.film.device.info(), self.settings.layout());
        self.plan.workspace.is_some_and(|it| (it.pool, it.planes) == (wanted.pool, wanted.planes))
    }

    /// Allocates what has changed its size, and leaves the rest where it is. The pool shrinks if the limit
    /// leaves it less room.
    fn grow(&mut self) -> device_api::Result<u64> {
        let mut needs = self.scene.live.packed().needs();
        let spilled_bytes = needs.scene.drain(..self.plan.spilled).map(|it| it.bytes).sum();
        needs.cold_buffers = 0;
        needs.fixed = self.film_buffers();
        let wanted = self.tracer.workspace(self.film.device.info(), self.settings.layout());
        needs.workspace = if self.has_planned_pool() { self.plan.workspace } else { Some(wanted) };
        let mut plan = Plan::new(&needs, Budget::new(self.memory_limit, 0))?;
        plan.budget = self.plan.budget;
        plan.spilled = self.plan.spilled;
        plan.spilled_bytes = spilled_bytes;
        self.workspace.take_if(|_| plan.workspace != self.plan.workspace);
        self.plan = plan;
        self.allocate(&plan)
    }

    /// Frees the scene and the pool, and fits them into what is free then.
    fn plan_anew(&mut self) -> Result<u64> {
        self.workspace = None;
        self.scene.live.evict();
        let device = self.film.device.clone();
        let (plan, bytes) = Plan::allocate(&*device, &self.needs(), self.memory_limit, |plan| {
            let allocated = self.allocate(plan);
            allocated.inspect_err(|_| self.scene.live.evict())
        })?;
        self.plan = plan;
        // A GPU sets a kernel up at its first launch, which no frame has time for.
        self.trace_coarse(u32::MAX)?;
        self.film.set_block(0);
        Ok(bytes)
    }

    fn allocate(&mut self, plan: &Plan) -> device_api::Result<u64> {
        let device = &*self.scene.device;
        let bytes = self.scene.live.sync(device, plan.spilled)?;
        self.film.allocate()?;
        if self.film.layout.is_measured() && self.adaptive.is_none() {
            let module = device.load(&Adaptive::kernels(KernelSet::new(PTX)))?;
            self.adaptive = Some(Adaptive::new(device, &module, self.film.tile.pixels() as u32)?);
        }
        self.cleaning.as_mut().map_or(Ok(()), Cleaning::allocate)?;
        if self.workspace.is_none() {
            let desc = plan.workspace.expect("the needs have one");
            self.workspace = Some(Workspace::new(device, desc)?);
            self.pace = Pace::new(device.info().threads, desc.slots);
        }
        Ok(bytes)
    }
}

fn kernels(tracer: Tracer) -> KernelSet {
    tracer.kernels().with(&CONVERT_FILM)
}

impl fmt::Debug for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { film, settings, done, .. } = self;
        let mut debug = f.debug_struct("Renderer");
        debug.field("film", film).field("settings", settings).field("done", done);
        debug.finish_non_exhaustive()
    }
}
