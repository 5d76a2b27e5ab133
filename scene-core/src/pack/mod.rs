//! Turns a [`Scene`] into the arrays that the kernels read.

mod albedos;
mod arrays;
mod bvh;
mod camera;
mod emission;
mod emitters;
mod facets;
mod geometry;
mod hidden_lamps;
mod lamps;
mod light_tree;
mod live;
mod materials;
mod meshes;
mod origin;
mod placement;
mod shaders;
mod sky;
mod textures;

use glam::DVec3;
use kernel_scene::internal::ShiftedArg;
use kernel_std::Plain;
use kernel_std::math::{Vec2, Vec3};
use tracer::geometry::{Hit, Stack};

pub use self::arrays::DeviceScene;
use self::arrays::{Arrays, Constants};
use self::geometry::{BvhSource, Bvhs};
pub use self::live::LiveScene;
use self::meshes::MeshRange;
pub use self::shaders::PackedShader;
use self::shaders::Shaders;
use crate::error::{Result, ensure};
use crate::{Scene, ValidScene, limits, memory};

/// Which rays see which instances.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PackOptions {
    /// Instances that the scene's rays pass through and that give no light. They can still be baked.
    pub hidden: Vec<usize>,
    /// Sets of instances that get a top-level BVH each, for rays that see nothing else.
    pub groups: Vec<Vec<usize>>,
    /// The instances that need precision most, if that is known: those that are baked.
    pub focus: Vec<usize>,
}

/// A scene as the kernels read it, on the host. It depends on the scene alone, never on a device.
#[derive(Debug)]
pub struct Packed {
    arrays: Arrays,
    constants: Constants,
    origin: DVec3,
    meshes: Vec<MeshRange>,
    instance_meshes: Vec<usize>,
    bvhs: Bvhs,
    triangle_count: u64,
}

impl Packed {
    /// Checks a scene, and builds its BVHs and tables on all cores.
    pub fn new(scene: &Scene, options: &PackOptions) -> Result<Self> {
        Self::from_valid(ValidScene::new(scene)?, options)
    }

    /// [`Packed::new`] for a scene that has been checked.
    pub fn from_valid(scene: ValidScene, options: &PackOptions) -> Result<Self> {
        Self::with_bvhs(scene, options, &geometry::build)
    }

    fn with_bvhs(scene: ValidScene, options: &PackOptions, source: BvhSource) -> Result<Self> {
        let scene = scene.get();
        for &instance in
            options.hidden.iter().chain(&options.focus).chain(options.groups.iter().flatten())
        {
            ensure!(
                instance < scene.instances.len(),
                "there is no instance {instance}: the scene has {}",
                scene.instances.len()
            );
        }
        let mut arrays = Arrays::default();
        let origin = origin::choose(scene, &options.focus);
        let mut shaders = Shaders::default();
        materials::pack(scene, &mut shaders, &mut arrays)?;
        let graphs = shaders.finish(scene, origin, &mut arrays)?;
        let meshes = meshes::pack(scene, &mut arrays)?;
        let placements = placement::place(scene, options, origin)?;
        let (bvhs, sky) = rayon::join(
            || geometry::pack(scene, &meshes, &placements, options, source, &mut arrays),
            || sky::pack(&scene.environment),
        );
        let bvhs = bvhs?;
        limits::check(bvhs.depth.into(), Stack::DEPTH as u64, "levels of BVH nodes")?;

        let glass = materials::GlassConstants::new(scene, &placements);
        let mut constants = Constants { graphs, glass, ..sky?.store(&mut arrays) };
        let mut lights = lamps::pack(scene, origin, &mut arrays, &mut constants);
        let instance_meshes =
            memory::collect(scene.instances.iter().map(|instance| instance.mesh))?;
        let triangle_count = scene.triangle_count();
        let mut packed =
            Self { arrays, constants, origin, meshes, instance_meshes, bvhs, triangle_count };
        memory::extend(&mut lights, emitters::pack(scene, &placements, &mut packed)?.into_iter())?;
        light_tree::pack(&lights, &mut packed.arrays)?;
        Ok(packed)
    }

    /// The scene, for calling kernel code on the host.
    pub fn view(&self) -> tracer::Scene<'_> {
        self.arrays.view(&self.constants)
    }

    /// Copies its arrays into new buffers on a device.
    pub fn upload(&self, device: &dyn device_api::Device) -> device_api::Result<DeviceScene> {
        self.arrays.upload(&self.constants, device)
    }

    /// The bytes that [`upload`](Packed::upload) allocates.
    pub fn bytes(&self) -> u64 {
        self.arrays.bytes()
    }

    /// The name and size of each buffer that [`upload`](Packed::upload) allocates.
    pub fn buffers(&self) -> Vec<device_api::MemDesc> {
        self.arrays.buffers()
    }

    /// The number of triangles in the world: a mesh counts once for each of its instances.
    pub fn triangle_count(&self) -> u64 {
        self.triangle_count
    }

    /// The world position that the kernels see as zero.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Its copy on a device, for kernels that speak world space.
    pub fn shifted(&self, packed: tracer::SceneArg) -> ShiftedArg {
        ShiftedArg { packed, origin: Plain(split(self.origin)) }
    }

    /// A point on a triangle of one of an instance's primitives, given the weights of its second and
    /// third corner. Panics if there is no such triangle.
    pub fn point(
        &self,
        instance: usize,
        primitive: usize,
        triangle: usize,
        barycentric: Vec2,
    ) -> Hit {
        let starts = &self.meshes[self.instance_meshes[instance]].primitive_starts;
        let index = starts[primitive] as usize + triangle;
        assert!(index < starts[primitive + 1] as usize, "there is no triangle {triangle}");
        Hit { barycentric, leaf: self.bvhs.leaf(instance, index), instance: instance as u32 }
    }

    /// The [`root`](tracer::geometry::Ray::root) for rays that see one of the
    /// [`groups`](PackOptions::groups) alone. Panics if there is no such group.
    pub fn group_root(&self, group: usize) -> u32 {
        self.bvhs.group_roots[group]
    }
}

fn narrow(v: DVec3) -> Vec3 {
    v.as_vec3().to_array().into()
}

/// Two whose sum is nearer to it than one can be.
fn split(v: DVec3) -> [Vec3; 2] {
    [v, v - v.as_vec3().as_dvec3()].map(narrow)
}

fn to_glam(v: Vec3) -> glam::Vec3 {
    v.to_array().into()
}
