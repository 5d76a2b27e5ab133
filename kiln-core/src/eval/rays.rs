//! Batches of rays against a scene, with no shading.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use device_api::{Buffer, Device, EvalArgs, KernelSet, Outcome, Plan, Samples, ShaderEval, Watch};
use kernel_std::Plain;
use kernels_ptx::query::{
    ANY_HITS, ArrayArg, CLOSEST_HITS, Hit, Ray, SURFACES, SurfaceHit, TargetArg,
};
use kernels_ptx::{Family, PTX};
use scene::{LiveScene, Scene, Visibility};

use super::batches::Batches;
use crate::devices::handle::DeviceHandle;
use crate::devices::threads::overlap;
use crate::error::require;
use crate::{Error, ResidentScene, Result};

/// More rays than this on a device at once would take memory and gain no time.
const BATCH: u32 = 1 << 22;

/// A scene on a device, for closest-hit and any-hit queries. Every device gives the same bits.
///
/// Both sides of a triangle stop a ray, and a material's alpha lets it through as in a render. Of
/// equally near hits, a front wins over a back, then the first instance, then the first triangle.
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
    scene: Held<'d>,
    memory_limit: Option<u64>,
    mask: Visibility,
    is_opaque: bool,
}

enum Held<'d> {
    Own(Box<ResidentScene<'d>>),
    Shared(&'d ResidentScene<'d>),
}

/// The kernels that give an `A` for each ray.
type Query<A> = Family<EvalArgs<Ray, A, TargetArg>>;

/// What a query gives for each ray: a [`Hit`], a [`SurfaceHit`], or a `u32` that is 1 if it meets anything.
pub trait Answer: Pod {
    #[doc(hidden)]
    const QUERY: &'static Query<Self>;
}

impl Answer for Hit {
    const QUERY: &'static Query<Self> = &CLOSEST_HITS;
}

impl Answer for SurfaceHit {
    const QUERY: &'static Query<Self> = &SURFACES;
}

impl Answer for u32 {
    const QUERY: &'static Query<Self> = &ANY_HITS;
}

/// Rows of floats in a buffer, as a tensor has them.
#[derive(Clone, Debug)]
pub struct Strided {
    values: Buffer<f32>,
    first: u32,
    steps: [i64; 2],
}

impl Strided {
    /// `first` is the index of the first row's first float. The `steps` from row to row and within a row may be 0 or
    /// negative.
    pub fn new(values: Buffer<f32>, first: u32, steps: [i64; 2]) -> Self {
        Self { values, first, steps }
    }

    fn arg(&self, rows: u32, columns: u32) -> Result<ArrayArg> {
        let Self { first, steps: [row_step, column_step], .. } = *self;
        let reach = [(rows, row_step), (columns, column_step)]
            .map(|(count, step)| i128::from(count - 1) * i128::from(step));
        let [least, most] = [i128::min, i128::max]
            .map(|pick| i128::from(first) + pick(reach[0], 0) + pick(reach[1], 0));
        require!(
            least >= 0 && most < self.values.len().into(),
            "an array of {rows} rows reaches outside its buffer"
        );
        Ok(ArrayArg {
            values: self.values.input(),
            first,
            row_step: row_step as u32,
            column_step: column_step as u32,
            padding: 0,
        })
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

    /// Queries on a scene that is already on a device, such as a
    /// [renderer's](crate::Renderer::scene). This is cheap.
    pub fn of(scene: &'d ResidentScene<'d>) -> Self {
        Self::holding(Held::Shared(scene), None)
    }

    fn holding(scene: Held<'d>, memory_limit: Option<u64>) -> Self {
        Self { scene, memory_limit, mask: Visibility::ALL, is_opaque: false }
    }

    fn on(device: DeviceHandle<'d>, scene: &Scene, memory_limit: Option<u64>) -> Result<Self> {
        let features = scene.features();
        let kernels =
            KernelSet::new(PTX).with(CLOSEST_HITS.pick(features)).with(ANY_HITS.pick(features));
        let (module, live) = overlap(|| device.load(&kernels), || LiveScene::new(scene));
        let mut scene = ResidentScene::packed(device, live?);
        scene.keep(&kernels, &module?);
        upload(&mut scene, memory_limit)?;
        Ok(Self::holding(Held::Own(Box::new(scene)), memory_limit))
    }

    /// Takes up a changed scene, as [`Renderer::update`](crate::Renderer::update) does.
    ///
    /// # Errors
    ///
    /// A bad scene changes nothing, and queries that [share](RayQueries::of) a scene cannot change it.
    /// After a failure of the device, queries fail until an update succeeds.
    pub fn update(&mut self, scene: &Scene) -> Result<u64> {
        let Held::Own(own) = &mut self.scene else {
            return Err(Error::Settings("these queries share a scene; update its owner".into()));
        };
        own.live.update(scene)?;
        upload(own, self.memory_limit)
    }

    /// The scene on the device.
    pub fn scene(&self) -> &ResidentScene<'d> {
        match &self.scene {
            Held::Own(scene) => scene,
            Held::Shared(scene) => scene,
        }
    }

    /// From now on, rays meet only the instances that are visible to one of these kinds. At first they
    /// meet all that are not hidden.
    pub fn set_mask(&mut self, mask: Visibility) {
        self.mask = mask;
    }

    /// Whether from now on a material stops a ray whatever its alpha, as picking wants it.
    pub fn set_opaque(&mut self, is_opaque: bool) {
        self.is_opaque = is_opaque;
    }

    /// The nearest hit of each ray. Any number of rays will do: they go in batches that fit the device.
    ///
    /// # Errors
    ///
    /// If the device is full or faulty.
    pub fn closest_hits(&self, rays: &[Ray]) -> Result<Vec<Option<Hit>>> {
        let hits = self.answers::<Hit>(rays, &mut ())?;
        Ok(hits.into_iter().map(|hit| (hit != Hit::MISS).then_some(hit)).collect())
    }

    /// The nearest hit of each ray, with the position, normals, UVs and material there.
    ///
    /// # Errors
    ///
    /// If the device is full or faulty.
    pub fn surfaces(&self, rays: &[Ray]) -> Result<Vec<Option<SurfaceHit>>> {
        let hits = self.answers::<SurfaceHit>(rays, &mut ())?;
        Ok(hits.into_iter().map(|it| (it.hit != Hit::MISS).then_some(it)).collect())
    }

    /// Whether each ray meets anything, which is quicker to find than what it meets first.
    ///
    /// # Errors
    ///
    /// If the device is full or faulty.
    pub fn any_hits(&self, rays: &[Ray]) -> Result<Vec<bool>> {
        Ok(self.answers::<u32>(rays, &mut ())?.into_iter().map(|hit| hit != 0).collect())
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
        self.answers_into(rays, hits, watch)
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
        self.answers_into(rays, hits, watch)
    }

    /// [`surfaces`](RayQueries::surfaces) on the device.
    ///
    /// # Errors
    ///
    /// Those of [`closest_hits_into`](RayQueries::closest_hits_into).
    pub fn surfaces_into(
        &self,
        rays: &Buffer<Ray>,
        hits: &Buffer<SurfaceHit>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        self.answers_into(rays, hits, watch)
    }

    /// [`answers_into`](RayQueries::answers_into) for a ray for each answer, from arrays on the device that have been
    /// fenced. A row of `vectors`, the origins and the directions, has three floats, and one of `bounds`, the least
    /// and the greatest `t`, has one.
    ///
    /// # Errors
    ///
    /// If an array has too few rows, a buffer is another device's, or the device is faulty.
    pub fn answers_from_arrays<A: Answer>(
        &self,
        vectors: [&Strided; 2],
        bounds: [&Strided; 2],
        answers: &Buffer<A>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let (count, scene) = (answers.len(), self.scene());
        let mut target = self.target()?;
        if count > 0 {
            (target.origins, target.directions) =
                (vectors[0].arg(count, 3)?, vectors[1].arg(count, 3)?);
            (target.min_t, target.max_t) = (bounds[0].arg(count, 1)?, bounds[1].arg(count, 1)?);
        }
        let kernel = scene.function(A::QUERY.pick(scene.live.packed().features()))?;
        let job =
            ShaderEval::without_input(&kernel, answers, target, 0..count, Samples::fresh(0..1));
        Ok(scene.device.shader_eval(job, watch)?)
    }

    /// Any of the three queries, with a watch. A miss is as the buffers of a device have it.
    ///
    /// # Errors
    ///
    /// If the device is full or faulty, or the watch cancels.
    pub fn answers<A: Answer>(&self, rays: &[Ray], watch: &mut dyn Watch) -> Result<Vec<A>> {
        let target = self.target()?;
        let scene = self.scene();
        let device = &*scene.device;
        let kernel = scene.function(A::QUERY.pick(scene.live.packed().features()))?;
        let needs = Batches::<Ray, A>::needs(rays.len() as u64, BATCH);
        let limit = self.memory_limit.map(|limit| limit.saturating_sub(scene.device_bytes()));
        let (_, batches) =
            Plan::allocate(device, &needs, limit, |plan| Batches::new(device, plan))?;
        batches.run(&kernel, target, 1, |batch| rays[batch].into(), watch)
    }

    fn target(&self) -> Result<TargetArg> {
        let scene = self.scene().shifted()?;
        let none = ArrayArg {
            values: Default::default(),
            first: 0,
            row_step: 0,
            column_step: 0,
            padding: 0,
        };
        let [origins, directions, min_t, max_t] = [none; 4];
        Ok(TargetArg {
            scene,
            origins,
            directions,
            min_t,
            max_t,
            mask: Plain(self.mask),
            is_opaque: self.is_opaque.into(),
        })
    }

    /// [`answers`](RayQueries::answers) on the device.
    ///
    /// # Errors
    ///
    /// Those of [`closest_hits_into`](RayQueries::closest_hits_into).
    pub fn answers_into<A: Answer>(
        &self,
        rays: &Buffer<Ray>,
        answers: &Buffer<A>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let count = rays.len();
        require!(answers.len() >= count, "{count} rays have room for {} hits", answers.len());
        let target = self.target()?;
        let scene = self.scene();
        let kernel = scene.function(A::QUERY.pick(scene.live.packed().features()))?;
        let job = ShaderEval::new(&kernel, rays, answers, target, 0..count, Samples::fresh(0..1));
        Ok(scene.device.shader_eval(job, watch)?)
    }
}

/// Uploads a scene if it leaves room for the smallest batch of rays.
fn upload(scene: &mut ResidentScene, memory_limit: Option<u64>) -> Result<u64> {
    scene.upload(Batches::<Ray, Hit>::needs(BATCH.into(), BATCH), memory_limit)
}

impl fmt::Debug for RayQueries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RayQueries").field("scene", self.scene()).finish_non_exhaustive()
    }
}
