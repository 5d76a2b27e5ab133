//! A scene that stays on a device.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use device_api::{Args, Budget, Device, Function, KernelSet, Module, Needs, Plan};
use kernel_scene::internal::ShiftedArg;
use kernel_scene::{Materials, SceneArg};
use kernel_std::Kernel;
use kernels_ptx::PTX;
use scene::{Editor, LiveScene, Scene};

use crate::devices::handle::DeviceHandle;
use crate::devices::host_limit;
use crate::{Error, Result};

/// A scene on a device, for kernels of your own and for [ray queries](crate::RayQueries::of).
///
/// ```
/// use kiln::kernel_scene::{Basic, SceneArg};
///
/// let device = kiln::DeviceSpec::Auto.open(None)?;
/// let scene = kiln::ResidentScene::new(&*device, &kiln::example_scene())?;
/// let argument: SceneArg<Basic> = scene.arg()?;
/// # Ok::<(), kiln::Error>(())
/// ```
pub struct ResidentScene<'d> {
    pub(crate) device: DeviceHandle<'d>,
    pub(crate) live: LiveScene,
    /// How many of its buffers lie in the host's memory, once it has been planned by itself.
    spilled: Option<usize>,
    /// Kiln's own kernels that have been loaded for it, by name.
    modules: Mutex<HashMap<&'static str, Module>>,
}

impl ResidentScene<'static> {
    /// Like [`new`](ResidentScene::new), with the same errors, and it keeps its device alive.
    pub fn owning(device: Arc<dyn Device>, scene: &Scene) -> Result<Self> {
        Self::packed(DeviceHandle::Owned(device), LiveScene::new(scene)?).uploaded()
    }
}

impl<'d> ResidentScene<'d> {
    /// Builds a scene's BVH, and uploads it.
    ///
    /// # Errors
    ///
    /// If the scene is bad, or the device is full or faulty.
    pub fn new(device: &'d dyn Device, scene: &Scene) -> Result<Self> {
        Self::packed(DeviceHandle::Borrowed(device), LiveScene::new(scene)?).uploaded()
    }

    /// One that is still to be [uploaded](ResidentScene::upload).
    pub(crate) fn packed(device: DeviceHandle<'d>, live: LiveScene) -> Self {
        Self { device, live, spilled: None, modules: Mutex::default() }
    }

    fn uploaded(mut self) -> Result<Self> {
        self.upload(Needs::default(), None)?;
        Ok(self)
    }

    /// The scene as it is now, with all its edits.
    pub fn scene(&self) -> &Scene {
        self.live.scene()
    }

    /// The scene as the argument of a kernel that is compiled for the materials `M`. Take it again
    /// after each change, and fence the launches that read it before the next.
    ///
    /// # Errors
    ///
    /// If the scene has materials that `M` lacks, or its last change did not reach the device.
    pub fn arg<M: Materials>(&self) -> Result<SceneArg<M>> {
        SceneArg::new(self.shifted()?, self.live.packed().features()).ok_or_else(|| {
            let is_gltf = SceneArg::<kernel_scene::Gltf>::serves(self.live.packed().features());
            Error::Settings(format!(
                "the scene needs a kernel that takes SceneArg<{}>, not SceneArg<{}>",
                if is_gltf { "Gltf" } else { "Graphs" },
                M::NAME
            ))
        })
    }

    /// Makes the edits of a closure, checks them together, and brings them to the device. They cost what
    /// they change, if the scene is [dynamic](Scene::dynamic).
    ///
    /// # Errors
    ///
    /// If the closure fails or the edited scene is bad, nothing changes. After a failure of the device, it
    /// has no [argument](ResidentScene::arg) until a call succeeds.
    pub fn edit<T>(
        &mut self,
        edits: impl FnOnce(&mut Editor) -> Result<T, scene::Error>,
    ) -> Result<T> {
        let (value, _) = self.live.edit(edits)?;
        self.upload(Needs::default(), None).map(|_| value)
    }

    /// Takes up a changed scene, as [`Renderer::update`](crate::Renderer::update) does.
    ///
    /// # Errors
    ///
    /// Those of [`edit`](ResidentScene::edit).
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        self.live.update(scene)?;
        self.upload(Needs::default(), None)
    }

    /// The needs of a job that has nothing but this scene.
    pub(crate) fn needs(&self, memory_limit: Option<u64>) -> Needs {
        let mut needs = self.live.packed().needs();
        needs.host_limit = host_limit(&*self.device, memory_limit, None);
        needs
    }

    /// What it has on the device itself.
    pub(crate) fn device_bytes(&self) -> u64 {
        self.live.packed().needs().scene[self.spilled.unwrap_or(0)..]
            .iter()
            .map(|it| it.bytes)
            .sum()
    }

    /// Sends the device what it lacks, if that leaves room for what is needed `beside` it. Returns those
    /// bytes.
    pub(crate) fn upload(&mut self, mut beside: Needs, memory_limit: Option<u64>) -> Result<u64> {
        let device = &*self.device;
        if let Some(spilled) = self.spilled {
            beside.scene = self.live.packed().needs().scene.split_off(spilled);
            Plan::new(&beside, Budget::new(memory_limit, 0))?;
            match self.live.sync(device, spilled) {
                Err(device_api::Error::OutOfMemory { .. }) => {}
                other => return Ok(other?),
            }
        }
        let Needs { scene, cold_buffers, host_limit, .. } = self.needs(memory_limit);
        beside.scene = scene;
        beside.cold_buffers = cold_buffers;
        beside.host_limit = host_limit;
        let (plan, bytes) = Plan::allocate(device, &beside, memory_limit, |plan| {
            self.live.sync(device, plan.spilled)
        })?;
        self.spilled = Some(plan.spilled);
        Ok(bytes)
    }

    pub(crate) fn shifted(&self) -> device_api::Result<ShiftedArg> {
        let message = "the scene is not on the device, since its last update failed";
        let arg = self.live.arg().ok_or_else(|| device_api::Error::Invalid(message.into()))?;
        Ok(self.live.packed().shifted(arg))
    }

    /// One of Kiln's kernels, which is loaded the first time that it is asked for.
    pub(crate) fn function<A: Args>(&self, kernel: &'static Kernel<A>) -> Result<Function<A>> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let name = kernel.raw().name();
        if !modules.contains_key(name) {
            modules.insert(name, self.device.load(&KernelSet::new(PTX).with(kernel))?);
        }
        Ok(modules[name].function(kernel)?)
    }

    /// Keeps kernels that have been loaded meanwhile.
    pub(crate) fn keep(&mut self, kernels: &KernelSet, module: &Module) {
        let modules = self.modules.get_mut().unwrap_or_else(PoisonError::into_inner);
        modules.extend(kernels.kernels().iter().map(|kernel| (kernel.name(), module.clone())));
    }
}

impl fmt::Debug for ResidentScene<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut debug = f.debug_struct("ResidentScene");
        debug.field("device", &self.device.info().id).finish_non_exhaustive()
    }
}
