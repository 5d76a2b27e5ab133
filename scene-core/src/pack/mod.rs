//! Turns a [`Scene`] into the arrays that the kernels read.

mod albedos;
mod array;
mod arrays;
mod bvh;
mod camera;
mod emission;
mod emitters;
mod facets;
mod hidden_lamps;
mod lamps;
mod light_tree;
mod materials;
mod meshes;
mod origin;
mod placement;
mod refit;
mod refresh;
mod shaders;
mod sky;
mod stored;
mod textures;
mod top_level;

use std::ops::Range;

use device_api::{Device, Needs};
use glam::DVec3;
use kernel_scene::internal::ShiftedArg;
use kernel_std::Plain;
use kernel_std::math::{Vec2, Vec3};
use tracer::geometry::Hit;
use tracer::{Features, SceneArg};

pub use self::arrays::DeviceScene;
pub(crate) use self::arrays::Store;
use self::arrays::{Arrays, Constants};
use self::materials::Materials;
use self::meshes::Meshes;
pub use self::shaders::PackedShader;
use self::top_level::TopLevel;
use crate::error::{Result, ensure};
use crate::model::Changes;
use crate::{Scene, ValidScene};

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
#[derive(Debug, Default)]
pub struct Packed {
    arrays: Arrays,
    constants: Constants,
    origin: DVec3,
    features: Features,
    materials: Materials,
    meshes: Meshes,
    top_level: TopLevel,
    light_split: Option<light_tree::Split>,
}

impl Packed {
    /// Checks a scene, and builds its BVHs and tables on all cores.
    pub fn new(scene: &Scene, options: &PackOptions) -> Result<Self> {
        Self::from_valid(ValidScene::new(scene)?, options)
    }

    /// [`Packed::new`] for a scene that has been checked.
    pub fn from_valid(scene: ValidScene, options: &PackOptions) -> Result<Self> {
        let count = scene.instances.len();
        for &instance in
            options.hidden.iter().chain(&options.focus).chain(options.groups.iter().flatten())
        {
            ensure!(instance < count, "there is no instance {instance}: the scene has {count}");
        }
        let mut packed = Self::default();
        packed.refresh(&scene, &Changes::all(&scene)?, options)?;
        Ok(packed)
    }

    /// The scene, for calling kernel code on the host.
    pub fn view(&self) -> tracer::Scene<'_> {
        self.arrays.view(&self.constants)
    }

    /// Copies its arrays into new buffers of a device, the first `spilled` of them in the host's memory.
    pub fn upload(&self, device: &dyn Device, spilled: usize) -> device_api::Result<DeviceScene> {
        self.arrays.upload(&self.constants, device, spilled)
    }

    /// Like [`upload`](Packed::upload), into a store that keeps buffers of its own.
    pub(crate) fn store(
        &self,
        spilled: usize,
        store: &mut impl Store,
    ) -> device_api::Result<SceneArg> {
        self.arrays.store(&self.constants, spilled, store)
    }

    /// Has the buffers' sizes follow the arrays', with room to grow if `has_spare`.
    pub(crate) fn fit_room(&mut self, has_spare: bool) {
        self.arrays.fit_room(has_spare);
    }

    /// For each buffer, the bytes that have changed since the last call.
    pub(crate) fn take_stale(&mut self) -> Vec<Vec<Range<usize>>> {
        self.arrays.take_stale()
    }

    /// The bytes that [`upload`](Packed::upload) allocates.
    pub fn bytes(&self) -> u64 {
        self.arrays.bytes()
    }

    /// The needs of a job that has nothing but the buffers of [`upload`](Packed::upload).
    pub fn needs(&self) -> Needs {
        self.arrays.needs()
    }

    /// What it needs of the kernels.
    pub fn features(&self) -> Features {
        self.features
    }

    /// The number of triangles in the world: a mesh counts once for each of its instances.
    pub fn triangle_count(&self) -> u64 {
        let placements = self.top_level.placements.iter();
        placements.map(|it| self.meshes.all[it.mesh].triangles.len() as u64).sum()
    }

    /// The world position that the kernels see as zero.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Its copy on a device, for kernels that speak world space.
    pub fn shifted(&self, packed: SceneArg) -> ShiftedArg {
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
        let starts = &self.meshes.all[self.top_level.placements[instance].mesh].primitive_starts;
        let index = starts[primitive] as usize + triangle;
        assert!(index < starts[primitive + 1] as usize, "there is no triangle {triangle}");
        Hit {
            barycentric,
            leaf: self.top_level.leaf(&self.meshes, instance, index),
            instance: instance as u32,
        }
    }

    /// The [`root`](tracer::geometry::Ray::root) for rays that see one of the
    /// [`groups`](PackOptions::groups) alone. Panics if there is no such group.
    pub fn group_root(&self, group: usize) -> u32 {
        self.top_level.group_root(group)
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
