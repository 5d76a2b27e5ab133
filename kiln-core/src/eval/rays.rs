//! Batches of rays against a scene, with no shading.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use device_api::{
    Budget, Buffer, Device, EvalArgs, Function, KernelSet, MemDesc, Outcome, Plan, Samples,
    ShaderEval, Watch,
};
use kernel_std::Plain;
use kernels_ptx::PTX;
use kernels_ptx::query::{ANY_HITS, CLOSEST_HITS, Hit, Ray, TargetArg};
use scene::{LiveScene, Scene};
use tracer::Features;

use super::batches::Batches;
use crate::Result;
use crate::devices::handle::DeviceHandle;
use crate::devices::threads::overlap;
use crate::error::require;

/// More rays than this on a device at once would take memory and gain no time.
const BATCH: u32 = 1 << 22;

/// A scene on a device, for closest-hit and any-hit queries. Every device gives the same bits.
///
/// Both sides of a triangle stop a ray, and a material's alpha lets it through as in a render. Of
/// equally near hits, that of the first instance and then the first triangle wins.
///
/// ```
/// use kiln::{Ray, RayQueries};
///
/// let device = kiln::DeviceSpec::Auto.open(None)?;
/// let scene = kiln::example_scene();
/// let queries = RayQueries::new(&*device, &scene)?;
/// let [down, up] = [-1.0, 1.0].map(|y| Ray::new([0.1, 5.0, 0.75], [0.0, y, 0.0]));
/// let hit = queries.closest_hits(&[down])?[0].unwrap();
/// assert_eq!(scene.instances[hit.instance as usize].name, "Bowl");
/// assert_eq!(queries.any_hits(&[down, up])?, [true, false]);
/// # Ok::<(), kiln::Error>(())
/// ```
pub struct RayQueries<'d> {
    device: DeviceHandle<'d>,
    scene: LiveScene,
    kernels: Kernels,
    memory_limit: Option<u64>,
    /// What the scene takes of that limit.
    scene_bytes: u64,
    /// There is none after an update that failed on the device.
    target: Option<(TargetArg, Buffer<[u32; 2]>)>,
}

struct Kernels {
    features: Features,
    closest: Function<EvalArgs<Ray, Hit, TargetArg>>,
    any: Function<EvalArgs<Ray, u32, TargetArg>>,
}

impl Kernels {
    fn load(device: &dyn Device, features: Features) -> Result<Self> {
        let closest = CLOSEST_HITS.pick(features);
        let any = ANY_HITS.pick(features);
        let module = device.load(&KernelSet::new(PTX).with(closest).with(any))?;
        Ok(Self { features, closest: module.function(closest)?, any: module.function(any)? })
    }
}

impl RayQueries<'static> {
    /// Like [`with_memory_limit`](RayQueries::with_memory_limit), with the same errors, and it keeps its
    /// device alive. So one struct can hold both.
    pub fn owning(
        device: Arc<dyn Device>,
        scene: &Scene,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        Self::on(DeviceHandle::Owned(device), scene, memory_limit)
    }
}

impl<'d> RayQueries<'d> {
    /// Builds a scene's BVH, and uploads it.
    ///
    /// # Errors
    ///
    /// If the scene is bad, or the device is full or faulty.
    pub fn new(device: &'d dyn Device, scene: &Scene) -> Result<Self> {
        Self::with_memory_limit(device, scene, None)
    }

    /// Like [`new`](RayQueries::new), and keeps the scene and a query's batch of rays within this many
    /// bytes of the device.
    ///
    /// # Errors
    ///
    /// Those of `new`. A scene that leaves no room for the smallest batch does not fit.
    pub fn with_memory_limit(
        device: &'d dyn Device,
        scene: &Scene,
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        Self::on(DeviceHandle::Borrowed(device), scene, memory_limit)
    }

    fn on(device: DeviceHandle<'d>, scene: &Scene, memory_limit: Option<u64>) -> Result<Self> {
        let (kernels, scene) =
            overlap(|| Kernels::load(&*device, scene.features()), || LiveScene::new(scene));
        let mut queries = Self {
            device,
            scene: scene?,
            kernels: kernels?,
            memory_limit,
            scene_bytes: 0,
            target: None,
        };
        queries.upload()?;
        Ok(queries)
    }

    /// Takes up a changed scene, as [`Renderer::update`](crate::Renderer::update) does.
    ///
    /// # Errors
    ///
    /// A bad scene changes nothing. After a failure of the device, queries fail until an update succeeds.
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        self.scene.repack(scene)?;
        self.target = None;
        if scene.features() != self.kernels.features {
            self.kernels = Kernels::load(&*self.device, scene.features())?;
        }
        self.upload()
    }

    fn upload(&mut self) -> Result<u64> {
        let primitives = self.scene.packed().primitives();
        let mut needs = Batches::<Ray, Hit>::needs(BATCH.into(), BATCH);
        needs.scene = self.scene.packed().buffers();
        needs.scene.push(MemDesc::new("scene primitives", size_of_val(&primitives[..]) as u64));
        self.scene_bytes = Plan::new(&needs, Budget::new(self.memory_limit, 0))?.scene_bytes;

        let scene = self.scene.sync(&*self.device)?;
        let packed = self.scene.packed();
        let primitives = Buffer::upload(&*self.device, "scene primitives", &primitives)?;
        let coarse = packed.origin().as_vec3();
        let fine = (packed.origin() - coarse.as_dvec3()).as_vec3();
        let origin = Plain([coarse, fine].map(|part| part.to_array().into()));
        let bytes = self.scene.sent_bytes() + primitives.raw().desc().bytes;
        self.target =
            Some((TargetArg { scene, primitives: primitives.input(), origin }, primitives));
        Ok(bytes)
    }

    /// The nearest hit of each ray. Any number of rays will do: they go in batches that fit the device.
    ///
    /// # Errors
    ///
    /// If the device is full or faulty.
    pub fn closest_hits(&self, rays: &[Ray]) -> Result<Vec<Option<Hit>>> {
        let hits = self.in_batches(&self.kernels.closest, rays)?;
        Ok(hits.into_iter().map(|hit| (hit != Hit::MISS).then_some(hit)).collect())
    }

    /// Whether each ray meets anything, which is quicker to find than what it meets first.
    ///
    /// # Errors
    ///
    /// If the device is full or faulty.
    pub fn any_hits(&self, rays: &[Ray]) -> Result<Vec<bool>> {
        Ok(self.in_batches(&self.kernels.any, rays)?.into_iter().map(|hit| hit != 0).collect())
    }

    /// [`closest_hits`](RayQueries::closest_hits) for rays that are on the device and have been
    /// fenced. It allocates nothing, and gives [`Hit::MISS`] for a miss.
    ///
    /// # Errors
    ///
    /// If `hits` is the shorter, a buffer is another device's, or the device is faulty.
    pub fn closest_hits_into(
        &self,
        rays: &Buffer<Ray>,
        hits: &Buffer<Hit>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        self.trace(&self.kernels.closest, rays, hits, rays.len(), watch)
    }

    /// [`any_hits`](RayQueries::any_hits) on the device: 1 for a hit, and 0 for a miss.
    ///
    /// # Errors
    ///
    /// Those of [`closest_hits_into`](RayQueries::closest_hits_into).
    pub fn any_hits_into(
        &self,
        rays: &Buffer<Ray>,
        hits: &Buffer<u32>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        self.trace(&self.kernels.any, rays, hits, rays.len(), watch)
    }

    fn in_batches<A: Pod>(
        &self,
        kernel: &Function<EvalArgs<Ray, A, TargetArg>>,
        rays: &[Ray],
    ) -> Result<Vec<A>> {
        let (target, _) = self.target()?;
        let needs = Batches::<Ray, A>::needs(rays.len() as u64, BATCH);
        let limit = self.memory_limit.map(|limit| limit.saturating_sub(self.scene_bytes));
        let (_, batches) =
            Plan::allocate(&*self.device, &needs, limit, |plan| Batches::new(&*self.device, plan))?;
        batches.run(kernel, *target, 1, |batch| rays[batch].into(), &mut ())
    }

    fn target(&self) -> device_api::Result<&(TargetArg, Buffer<[u32; 2]>)> {
        let message = "the scene is not on the device, since its last update failed";
        self.target.as_ref().ok_or_else(|| device_api::Error::Invalid(message.into()))
    }

    fn trace<A: Pod>(
        &self,
        kernel: &Function<EvalArgs<Ray, A, TargetArg>>,
        rays: &Buffer<Ray>,
        answers: &Buffer<A>,
        count: u32,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        require!(answers.len() >= count, "{count} rays have room for {} hits", answers.len());
        let (target, _) = *self.target()?;
        let job = ShaderEval::new(kernel, rays, answers, target, 0..count, Samples::fresh(0..1));
        Ok(self.device.shader_eval(job, watch)?)
    }
}

impl fmt::Debug for RayQueries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RayQueries").field("device", &self.device.info().id).finish_non_exhaustive()
    }
}
