//! A scene that stays on a device.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use device_api::{Args, Device, Function, KernelSet, Module};
use kernel_scene::internal::ShiftedArg;
use kernel_scene::{Materials, SceneArg};
use kernel_std::Kernel;
use kernels_ptx::PTX;
use scene::{LiveScene, Scene};

use crate::devices::handle::DeviceHandle;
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
        Self { device, live, modules: Mutex::default() }
    }

    fn uploaded(mut self) -> Result<Self> {
        self.upload()?;
        Ok(self)
    }

    /// The scene as the argument of a kernel that is compiled for the materials `M`. Take it again
    /// after each change, and fence the launches that read it before the next.
    ///
    /// # Errors
    ///
    /// If the scene has materials that `M` lacks, or its last change did not reach the device.
    pub fn arg<M: Materials>(&self) -> Result<SceneArg<M>> {
        SceneArg::new(self.shifted()?, self.live.features()).ok_or_else(|| {
            let is_gltf = SceneArg::<kernel_scene::Gltf>::serves(self.live.features());
            Error::Settings(format!(
                "the scene needs a kernel that takes SceneArg<{}>, not SceneArg<{}>",
                if is_gltf { "Gltf" } else { "Graphs" },
                M::NAME
            ))
        })
    }

    /// Takes up a changed scene, as [`Renderer::update`](crate::Renderer::update) does.
    ///
    /// # Errors
    ///
    /// A bad scene changes nothing. After a failure of the device, it has no
    /// [argument](ResidentScene::arg) until a change succeeds.
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        self.live.repack(scene)?;
        Ok(self.upload()?)
    }

    /// Sends the device what it lacks, and returns those bytes.
    pub(crate) fn upload(&mut self) -> device_api::Result<u64> {
        self.live.sync(&*self.device)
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
