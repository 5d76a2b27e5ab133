//! Packs the instances, and a top-level BVH over those that share their mesh's BVH and the world-space
//! triangles of all others.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use tracer::NONE;
use tracer::geometry::{Instance, Leaf, Stack};
use tracer::surface::ROUNDING;

use super::arrays::Arrays;
use super::bvh::Aabb;
use super::meshes::{MeshBvh, Meshes, PackedMesh};
use super::placement::{self, Placement, rows};
use super::refit::Refit;
use super::stored::{Built, Stored};
use super::{PackOptions, narrow};
use crate::error::Result;
use crate::{Bounds, Scene, limits, memory};

/// Where the instances and the BVHs over them lie.
#[derive(Debug, Default)]
pub(super) struct TopLevel {
    pub(super) placements: Vec<Placement>,
    /// That of the visible instances, those of the groups, and last the leaves of hidden instances.
    bvhs: Vec<Stored>,
    /// Where each instance's leaves start among those that were given to the first of these, or the last.
    starts: Vec<usize>,
    /// Each instance's mesh and its index, in order.
    by_mesh: Vec<(u32, u32)>,
    /// It is there once a mesh has changed its shape.
    refit: Option<Refit>,
}

impl TopLevel {
    /// The indices of a mesh's instances, in order.
    pub(super) fn instances_of(&self, mesh: usize) -> impl Iterator<Item = usize> + Clone {
        let later = &self.by_mesh[self.by_mesh.partition_point(|it| (it.0 as usize) < mesh)..];
        later.iter().take_while(move |it| it.0 as usize == mesh).map(|it| it.1 as usize)
    }

    pub(super) fn group_root(&self, group: usize) -> u32 {
        self.bvhs[1..self.bvhs.len() - 1][group].nodes.start as u32
    }

    /// The leaf of the `triangle`th triangle of an instance's mesh.
    pub(super) fn leaf(&self, meshes: &Meshes, instance: usize, triangle: usize) -> u32 {
        let Placement { mesh, shared, hidden, .. } = self.placements[instance];
        match &meshes.all[mesh].bvh {
            Some(bvh) if shared => bvh.stored.places[triangle],
            _ => {
                let bvh = &self.bvhs[if hidden { self.bvhs.len() - 1 } else { 0 }];
                bvh.places[self.starts[instance] + triangle]
            }
        }
    }

    /// Places every instance, and builds all BVHs but those of meshes that have one. An instance keeps
    /// the emitters of the one that had its index.
    pub(super) fn rebuild(
        &mut self,
        scene: &Scene,
        options: &PackOptions,
        origin: DVec3,
        meshes: &mut Meshes,
        arrays: &mut Arrays,
    ) -> Result<()> {
        std::mem::take(self).bvhs.into_iter().for_each(|bvh| bvh.release(arrays));
        if arrays.nodes.is_empty() {
            // Rays start at node 0, which gets a copy of the root.
            arrays.nodes.allocate(1)?;
        }
        self.placements = placement::place(scene, options, origin)?;
        let placed =
            (0..self.placements.len()).map(|it| (self.placements[it].mesh as u32, it as u32));
        self.by_mesh = memory::collect(placed)?;
        self.by_mesh.sort_unstable();
        let shared = self.placements.iter().filter(|it| it.shared).map(|it| it.mesh);
        meshes.build_bvhs(scene, shared, arrays)?;

        let builder = Builder { scene, meshes, placements: &self.placements };
        let mut visible = memory::collect(0..self.placements.len())?;
        let hidden: Vec<usize> =
            visible.extract_if(.., |&mut i| self.placements[i].hidden).collect();
        self.starts = memory::allocate(self.placements.len())?;
        let mut copied = 0;
        for set in [&visible, &hidden] {
            let mut start = 0;
            for &instance in set {
                self.starts[instance] = start;
                start += builder.leaf_count(instance);
            }
            copied += start as u64;
        }
        let unit = "triangles, with those of nearly flat instances copied,";
        limits::check(copied, 2 * limits::TRIANGLES, unit)?;

        let sets: Vec<&Vec<usize>> = [&visible].into_iter().chain(&options.groups).collect();
        let mut built = memory::try_map(sets, |set| Built::new(builder.leaves(set)?))?;
        built.push(Built::unreachable(builder.leaves(&hidden)?)?);
        Built::expect(&built, arrays)?;
        self.bvhs = built.into_iter().map(|it| it.store(arrays)).collect::<Result<_>>()?;
        *arrays.nodes.edit_one(0) = arrays.nodes[self.bvhs[0].nodes.start];

        let first_emitter =
            |index| arrays.instances.get(index).map_or(NONE, |it: &Instance| it.first_emitter);
        let record =
            |index| Instance { first_emitter: first_emitter(index), ..builder.record(index) };
        let records = (0..self.placements.len()).into_par_iter().with_min_len(256).map(record);
        *arrays.instances = memory::par_collect(records)?;
        self.check_depth(meshes.all.iter())
    }

    /// Whether [`follow`](TopLevel::follow) will do for a mesh that has changed.
    pub(super) fn can_follow(&self, mesh: usize, meshes: &Meshes, arrays: &Arrays) -> bool {
        let had_leaf = |instance: usize| {
            let place = self.bvhs[0].places.get(self.starts[instance]);
            place.is_some_and(|&place| arrays.leaves[place as usize].instance == instance as u32)
        };
        let mut instances = self.instances_of(mesh);
        let has_triangles = !meshes.all[mesh].triangles.is_empty();
        instances.all(|it| has_triangles && self.placements[it].shared && had_leaf(it))
    }

    /// Builds the BVHs of meshes that have changed, and refits the top level to their instances' new
    /// boxes. A hit does not depend on the shape of a BVH, so this gives the bits that building would.
    pub(super) fn follow(
        &mut self,
        scene: &Scene,
        changed: &[usize],
        meshes: &mut Meshes,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let placed = changed.iter().copied().filter(|&it| self.instances_of(it).next().is_some());
        meshes.build_bvhs(scene, placed, arrays)?;
        let builder = Builder { scene, meshes, placements: &self.placements };
        let mut places = Vec::new();
        for instance in changed.iter().flat_map(|&mesh| self.instances_of(mesh)) {
            let place = self.bvhs[0].places[self.starts[instance]] as usize;
            *arrays.leaves.edit_one(place) = builder.instance_leaf(instance);
            let record = arrays.instances.edit_one(instance);
            *record = Instance { first_emitter: record.first_emitter, ..builder.record(instance) };
            places.push(place);
        }
        if !places.is_empty() {
            let refit = self.refit.get_or_insert_with(|| Refit::new(&self.bvhs[0], arrays));
            refit.follow(&self.bvhs[0], &places, arrays);
            *arrays.nodes.edit_one(0) = arrays.nodes[self.bvhs[0].nodes.start];
        }
        self.check_depth(changed.iter().map(|&mesh| &meshes.all[mesh]))
    }

    fn check_depth<'a>(&self, meshes: impl Iterator<Item = &'a PackedMesh>) -> Result<()> {
        let below = meshes.filter_map(|mesh| Some(mesh.bvh.as_ref()?.stored.depth)).max();
        let depth = self.bvhs.iter().map(|bvh| bvh.depth).max().unwrap_or(0) + below.unwrap_or(0);
        limits::check(depth.into(), Stack::DEPTH as u64, "levels of BVH nodes")
    }

    /// See [`Stored::set_flags`].
    pub(super) fn set_flags(
        &self,
        scene: &Scene,
        materials: &BTreeSet<usize>,
        arrays: &mut Arrays,
    ) {
        self.bvhs.iter().for_each(|bvh| bvh.set_flags(scene, materials, arrays));
    }

    /// The lowest and the highest corner of a box around all volumes.
    pub(super) fn volume_bounds(&self, meshes: &Meshes) -> [kernel_std::math::Vec3; 2] {
        let placed =
            |it: &Placement| Some(meshes.all[it.mesh].volume_bounds?.transformed(&it.to_world));
        let corners = self.placements.iter().filter_map(placed).flat_map(|it| [it.min, it.max]);
        let empty = [f32::MAX, f32::MIN].map(kernel_std::math::Vec3::splat);
        Bounds::around(corners).map_or(empty, |bounds| [bounds.min, bounds.max].map(narrow))
    }
}

struct Builder<'a> {
    scene: &'a Scene,
    meshes: &'a Meshes,
    placements: &'a [Placement],
}

impl Builder<'_> {
    fn mesh(&self, instance: usize) -> &PackedMesh {
        &self.meshes.all[self.placements[instance].mesh]
    }

    /// The BVH of an instance's mesh, if it shares that.
    fn shared(&self, instance: usize) -> Option<&MeshBvh> {
        self.mesh(instance).bvh.as_ref().filter(|_| self.placements[instance].shared)
    }

    fn root(&self, instance: usize) -> u32 {
        self.shared(instance).map_or(NONE, |bvh| bvh.stored.nodes.start as u32)
    }

    fn cover(&self, instance: usize) -> &[Aabb] {
        self.shared(instance).map_or(&[], |bvh| &bvh.cover)
    }

    fn rounding_length(&self, instance: usize) -> f64 {
        let reach = |it: Bounds| it.min.abs().max(it.max.abs());
        self.placements[instance]
            .rounding_length(self.mesh(instance).bounds.map_or(DVec3::ZERO, reach))
    }

    /// One for an instance that shares its mesh's BVH, and one for each triangle of any other.
    fn leaf_count(&self, instance: usize) -> usize {
        let triangles = self.mesh(instance).triangles.len();
        if self.shared(instance).is_some() { triangles.min(1) } else { triangles }
    }

    /// The leaves of a top-level BVH over these instances.
    fn leaves(&self, instances: &[usize]) -> Result<Vec<Leaf>> {
        let mut leaves = memory::allocate(instances.iter().map(|&it| self.leaf_count(it)).sum())?;
        let mut rest = &mut leaves[..];
        let runs = instances
            .iter()
            .map(|&it| rest.split_off_mut(..self.leaf_count(it)).unwrap_or_default());
        memory::collect(runs)?.into_par_iter().zip(instances).for_each(|(run, &index)| {
            let Placement { mesh, to_world, .. } = self.placements[index];
            match self.shared(index) {
                Some(_) => run.fill_with(|| self.instance_leaf(index)),
                None => {
                    let model = &self.scene.meshes[mesh];
                    self.mesh(index).fill_leaves(self.scene, model, index as u32, to_world, run);
                }
            }
        });
        Ok(leaves)
    }

    fn instance_leaf(&self, index: usize) -> Leaf {
        let to_world = self.placements[index].to_world;
        let stretch = to_world.matrix3.abs();
        let mut min = DVec3::INFINITY;
        let mut max = DVec3::NEG_INFINITY;
        for bounds in self.cover(index) {
            let [low, high] = [bounds.min, bounds.max].map(|corner: Vec3| corner.as_dvec3());
            let centre = to_world.transform_point3((low + high) / 2.0);
            let half = stretch * (high - low) / 2.0;
            min = min.min(centre - half);
            max = max.max(centre + half);
        }
        // A ray is rounded on its way into the instance, and may hit just outside the exact box.
        let margin = 4.0 * f64::from(ROUNDING) * self.rounding_length(index);
        let a = narrow(min - margin);
        let b = narrow(max + margin);
        Leaf::of_instance(
            [a, b],
            index as u32,
            self.scene.instances[index].visibility,
            self.root(index),
        )
    }

    fn record(&self, index: usize) -> Instance {
        let placement = self.placements[index];
        let mesh = self.mesh(index);
        Instance {
            to_object: rows(placement.to_object()),
            root: self.root(index),
            first_emitter: NONE,
            rounding_length: self.rounding_length(index) as f32,
            handedness: placement.handedness() as f32,
            to_world: rows(placement.to_world),
            visibility: self.scene.instances[index].visibility,
            first_triangle: mesh.triangles.start as u32,
            primitives: [mesh.primitives.start as u32, mesh.primitives.end as u32],
        }
    }
}
