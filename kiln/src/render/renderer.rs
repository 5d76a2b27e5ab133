//! A render that stays on its device, for a window.

use std::fmt;

use device_api::{Budget, Device, Module, Needs, Outcome, Plan, Samples, Task, Watch, Workspace};
use kernels_ptx::entries::CONVERT_FILM;
use scene::{Camera, LiveScene, Scene};

use crate::devices::threads::overlap;
use crate::job::work::Order;
use crate::render::RenderOrder;
use crate::trace::tracer::Tracer;
use crate::{Film, RenderPass, RenderSettings, Result, Tracing};

/// A scene on a device, and a film that gathers its samples. The camera and the scene may change
/// between runs. It allocates only when it is made, and when a scene's arrays change their sizes.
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
pub struct Renderer<'d> {
    film: Film<'d>,
    workspace: Workspace,
    scene: LiveScene,
    tracer: Tracer,
    module: Module,
    settings: RenderSettings,
    camera: Camera,
    /// Whether the camera is the scene's, and so changes with it.
    follows_scene: bool,
    done: u64,
}

impl<'d> Renderer<'d> {
    /// Packs the scene, loads the kernels and allocates.
    ///
    /// # Errors
    ///
    /// If the settings or the scene are bad, or the device is full or faulty.
    pub fn new(device: &'d dyn Device, scene: &Scene, settings: &RenderSettings) -> Result<Self> {
        let order = RenderOrder::new(scene, settings)?;
        let mode = order.choose(device.info(), Budget::of(device, None)).mode;
        let (tracer, camera) =
            (Tracer { mode, extended: scene.extended() }, settings.camera(scene)?);
        let (module, scene) = overlap(
            || device.load(&tracer.kernels().with(&CONVERT_FILM)),
            || LiveScene::new(scene),
        );
        let (module, mut scene) = (module?, scene?);

        // The whole film stays on the device, so only the pool can shrink.
        let mut needs = Needs::default();
        (needs.scene, needs.fixed) = (scene.packed().buffers(), Film::buffers(&settings.tile()));
        needs.workspace =
            Some(tracer.workspace(device.info(), RenderPass::planes(&settings.passes)));
        let (_, (workspace, film)) = Plan::allocate(device, &needs, None, |plan| {
            let workspace = Workspace::new(device, plan.workspace.expect("the needs have one"))?;
            let film = Film::new(device, &module, settings.tile())?;
            scene.sync(device).map(|_| (workspace, film))
        })?;
        let (settings, follows_scene) = (settings.clone(), true);
        Ok(Self {
            film,
            workspace,
            scene,
            tracer,
            module,
            settings,
            camera,
            follows_scene,
            done: 0,
        })
    }

    /// Its film.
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
        let Film { device, ref sums, tile, .. } = self.film;
        let samples = Samples::fresh(0..self.settings.tracing.samples);
        let samples = samples.resume(std::mem::take(&mut self.done));
        let scene = self.scene.sync(device)?;
        let job = self.settings.job(self.scene.packed(), scene, &self.camera);
        let pipeline = self.tracer.pipeline(&self.module, job)?;
        let task = Task::render(&mut self.workspace, &pipeline, sums, tile, samples);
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
        (self.camera, self.follows_scene) = (camera.clone(), false);
        self.restart()
    }

    /// Takes up a changed scene, empties the film, and returns the bytes that it uploaded. Any change
    /// will do, and the pictures are bit for bit those of a new renderer.
    ///
    /// The host goes over the whole scene, but builds only the trees whose triangles have moved and
    /// uploads only the pages that differ. To move instances cheaply, set [`Scene::dynamic`].
    ///
    /// # Errors
    ///
    /// A bad scene is refused, and changes nothing. If the device is full, the next run tries again.
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        let camera = self.follows_scene.then(|| self.settings.camera(scene)).transpose()?;
        let tracer = Tracer { extended: scene.extended(), ..self.tracer };
        let is_other = tracer.extended != self.tracer.extended;
        let module = is_other.then(|| self.film.device.load(&tracer.kernels())).transpose()?;
        self.scene.repack(scene)?;
        if let Some(module) = module {
            (self.tracer, self.module) = (tracer, module);
        }
        if let Some(camera) = camera {
            self.camera = camera;
        }
        self.restart()?;
        self.scene.sync(self.film.device)?;
        Ok(self.scene.sent_bytes())
    }

    fn restart(&mut self) -> Result<()> {
        self.done = 0;
        let mut queue = self.film.device.queue()?;
        self.film.sums.zero(&mut *queue)?;
        Ok(queue.fence()?)
    }
}

impl fmt::Debug for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { film, settings, done, .. } = self;
        let mut debug = f.debug_struct("Renderer");
        debug.field("film", film).field("settings", settings).field("done", done);
        debug.finish_non_exhaustive()
    }
}
