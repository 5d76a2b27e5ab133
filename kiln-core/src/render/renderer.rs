//! A render that stays on its device, for a window.

use std::fmt;
use std::sync::Arc;

use device_api::{Budget, Device, Module, Needs, Outcome, Plan, Samples, Task, Watch, Workspace};
use kernels_ptx::film::CONVERT_FILM;
use scene::{Camera, LiveScene, Scene};

use super::film::Film;
use super::job::RenderSpec;
use super::settings::RenderSettings;
use crate::devices::handle::DeviceHandle;
use crate::devices::threads::overlap;
use crate::job::kind::JobSpec;
use crate::trace::pipeline::Tracer;
use crate::{ResidentScene, Result, Tracing};

/// A scene on a device, and a film that gathers its samples. The camera and the scene may change
/// between runs. It allocates only when it is made, and when a scene's arrays change their sizes.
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
    film: Film<'d>,
    plan: Plan,
    memory_limit: Option<u64>,
    /// There is none from when a new plan frees it until the next run.
    workspace: Option<Workspace>,
    scene: ResidentScene<'d>,
    tracer: Tracer,
    module: Module,
    settings: RenderSettings,
    camera: Camera,
    /// Whether the camera is the scene's, and so changes with it.
    follows_scene: bool,
    done: u64,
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
        let device = &*handle;
        let spec = RenderSpec::new(scene, settings)?;
        let mode = spec.choose(device.info(), Budget::of(device, memory_limit)).mode;
        let tracer = Tracer { mode, features: scene.features() };
        let camera = settings.camera(scene)?;
        let (module, scene) = overlap(
            || device.load(&tracer.kernels().with(&CONVERT_FILM)),
            || LiveScene::new(scene),
        );
        let module = module?;
        let mut scene = scene?;

        let needs = needs(device, &scene, tracer, settings);
        let (plan, (workspace, film)) = Plan::allocate(device, &needs, memory_limit, |plan| {
            let workspace = Workspace::new(device, plan.workspace.expect("the needs have one"))?;
            let film = Film::new(handle.clone(), &module, settings)?;
            scene.sync(device).map(|_| (workspace, film))
        })?;
        Ok(Self {
            film,
            plan,
            memory_limit,
            workspace: Some(workspace),
            scene: ResidentScene::packed(handle, scene),
            tracer,
            module,
            settings: settings.clone(),
            camera,
            follows_scene: true,
            done: 0,
        })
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

    /// Traces until every pixel has its samples, or the watch cancels. Another call goes on from
    /// there, to the same bits as one call would have given.
    ///
    /// # Errors
    ///
    /// If the device fails. The next call then starts again.
    pub fn run(&mut self, watch: &mut dyn Watch) -> Result<Outcome> {
        let samples = Samples::fresh(0..self.settings.tracing.samples);
        let samples = samples.resume(std::mem::take(&mut self.done));
        self.upload()?;
        let scene = self.scene.shifted()?.packed;
        let Film { ref device, ref sums, tile, .. } = self.film;
        let workspace = self.workspace.as_mut().expect("the upload has made one");
        let job = self.settings.job(self.scene.live.packed(), scene, &self.camera);
        let pipeline = self.tracer.pipeline(&self.module, job)?;
        let task = Task::render(workspace, &pipeline, sums, tile, samples);
        let outcome = device.task(task, watch)?;
        self.done = outcome.progress.done;
        Ok(outcome)
    }

    /// Raises the samples that [`run`](Renderer::run) gives each pixel.
    ///
    /// # Errors
    ///
    /// If that would pass the [limit](crate::limits::SAMPLES).
    pub fn add_samples(&mut self, samples: u32) -> Result<()> {
        let old = self.settings.tracing;
        let tracing = Tracing { samples: old.samples.saturating_add(samples), ..old };
        tracing.check()?;
        self.settings.tracing = tracing;
        Ok(())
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

    /// Takes up a changed scene, empties the film, and returns the bytes that it uploaded. Any change
    /// will do, and the pictures are bit for bit those of a new renderer.
    ///
    /// The host goes over the whole scene, but builds only the BVHs whose triangles have moved and
    /// uploads only the pages that differ. To move instances cheaply, set [`Scene::dynamic`].
    ///
    /// # Errors
    ///
    /// A bad scene is refused, and changes nothing. If it does not fit the device or the memory
    /// limit, the next run tries again.
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        let camera = self.follows_scene.then(|| self.settings.camera(scene)).transpose()?;
        let tracer = Tracer { features: scene.features(), ..self.tracer };
        let is_other = tracer.features != self.tracer.features;
        let module = is_other.then(|| self.film.device.load(&tracer.kernels())).transpose()?;
        self.scene.live.repack(scene)?;
        if let Some(module) = module {
            self.tracer = tracer;
            self.module = module;
        }
        if let Some(camera) = camera {
            self.camera = camera;
        }
        self.restart()?;
        self.upload()
    }

    /// Brings the scene to the device. One that has changed its size is planned again, and the path
    /// pool shrinks if the limit leaves it less room.
    fn upload(&mut self) -> Result<u64> {
        let device = &*self.film.device;
        let mut needs = needs(device, &self.scene.live, self.tracer, &self.settings);
        let scene_bytes: u64 = needs.scene.iter().map(|buffer| buffer.bytes).sum();
        // Paths keep more state in a scene with glass.
        let is_same_pool =
            needs.workspace.map(|it| it.pool) == self.plan.workspace.map(|it| it.pool);
        if scene_bytes != self.plan.scene_bytes || !is_same_pool {
            if is_same_pool {
                needs.workspace = self.plan.workspace;
            }
            let plan = Plan::new(&needs, Budget::new(self.memory_limit, 0))?;
            self.workspace.take_if(|_| plan.workspace != self.plan.workspace);
            self.plan = plan;
        }
        let scene = self.scene.upload()?;
        if self.workspace.is_none() {
            let desc = self.plan.workspace.expect("the needs have one");
            self.workspace = Some(Workspace::new(device, desc)?);
        }
        Ok(scene)
    }

    fn restart(&mut self) -> Result<()> {
        self.done = 0;
        let mut queue = self.film.device.queue()?;
        self.film.sums.zero(&mut *queue)?;
        Ok(queue.fence()?)
    }
}

/// The whole film stays on the device, so a plan can shrink only the pool.
fn needs(
    device: &dyn Device,
    scene: &LiveScene,
    tracer: Tracer,
    settings: &RenderSettings,
) -> Needs {
    let mut needs = Needs::default();
    needs.scene = scene.packed().buffers();
    needs.fixed = Film::buffers(&settings.tile());
    needs.workspace = Some(tracer.workspace(device.info(), settings.layout()));
    needs
}

impl fmt::Debug for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { film, settings, done, .. } = self;
        let mut debug = f.debug_struct("Renderer");
        debug.field("film", film).field("settings", settings).field("done", done);
        debug.finish_non_exhaustive()
    }
}
