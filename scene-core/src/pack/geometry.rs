//! Packs the instances and the BVHs: one for each shared mesh, and a top level over the instances
//! of those and the world-space triangles of all others.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use tracer::NONE;
use tracer::geometry::{Instance, Leaf, Node, Visibility};
use tracer::surface::ROUNDING;

use super::arrays::Arrays;
use super::bvh::{Aabb, Item, WideBvh};
use super::materials::leaf_flags;
use super::meshes::MeshRange;
use super::placement::{Placement, rows};
use super::{PackOptions, narrow, to_glam};
use crate::error::Result;
use crate::memory::try_map;
use crate::{Scene, limits, memory};

/// What it costs to enter an instance, where a triangle costs 1.
const INSTANCE_WEIGHT: f32 = 16.0;

/// Where the BVHs and their leaves are in the packed arrays.
#[derive(Debug)]
pub(super) struct Bvhs {
    pub(super) group_roots: Vec<u32>,
    /// The most nodes on the way to a triangle.
    pub(super) depth: u32,
    /// The leaf of each triangle: of each shared mesh, and of each copied instance.
    leaves: Vec<u32>,
    /// Where each instance's triangles start in `leaves`.
    starts: Vec<usize>,
}

impl Bvhs {
    /// The leaf of the `triangle`th triangle of an instance's mesh.
    pub(super) fn leaf(&self, instance: usize, triangle: usize) -> u32 {
        self.leaves[self.starts[instance] + triangle]
    }
}

/// Gives the BVH over some leaves: [`build`], or a cache of its results.
pub(super) type BvhSource<'a> = &'a (dyn Fn(&[Leaf]) -> Result<Arc<WideBvh>> + Sync);

pub(super) fn build(leaves: &[Leaf]) -> Result<Arc<WideBvh>> {
    // Until it is stored, an instance's leaf has the corners of its box for those of a triangle.
    let item = |(id, leaf): (usize, &Leaf)| Item {
        bounds: Aabb::around([leaf.a, leaf.b, leaf.c].map(to_glam)),
        id: id as u32,
        weight: if leaf.flags & Leaf::INSTANCE == 0 { 1.0 } else { INSTANCE_WEIGHT },
    };
    WideBvh::new(memory::par_collect(leaves.par_iter().enumerate().map(item))?).map(Arc::new)
}

/// A BVH, and its leaves in the order in which they were given.
struct Bvh {
    wide: Arc<WideBvh>,
    leaves: Vec<Leaf>,
}

impl Bvh {
    fn new(leaves: Vec<Leaf>, source: BvhSource) -> Result<Self> {
        Ok(Self { wide: source(&leaves)?, leaves })
    }

    /// Appends its nodes and leaves to the arrays, and returns the index of its root.
    fn store(&self, arrays: &mut Arrays) -> Result<u32> {
        let root = arrays.nodes.len() as u32;
        let first_leaf = arrays.leaves.len() as u32;
        let moved = |node: &Node| Node {
            first_child: root + node.first_child,
            first_leaf: first_leaf + node.first_leaf,
            ..*node
        };
        memory::extend(&mut arrays.nodes, self.wide.nodes.iter().map(moved))?;
        let leaves = self.wide.order.par_iter().map(|&id| self.leaves[id as usize]);
        memory::par_extend(&mut arrays.leaves, leaves)?;
        Ok(root)
    }
}

struct Builder<'a> {
    scene: &'a Scene,
    meshes: &'a [MeshRange],
    placements: &'a [Placement],
}

pub(super) fn pack(
    scene: &Scene,
    meshes: &[MeshRange],
    placements: &[Placement],
    options: &PackOptions,
    source: BvhSource,
    arrays: &mut Arrays,
) -> Result<Bvhs> {
    let builder = Builder { scene, meshes, placements };
    let mut mesh_starts = vec![None; meshes.len()];
    let mut starts = memory::with_capacity(placements.len())?;
    let mut stored = 0;
    for (instance, placement) in scene.instances.iter().zip(placements) {
        let start = if placement.shared {
            *mesh_starts[instance.mesh].get_or_insert(stored)
        } else {
            stored
        };
        stored = stored.max(start + meshes[instance.mesh].triangles() as usize);
        starts.push(start);
    }
    limits::check(
        stored as u64,
        2 * limits::TRIANGLES,
        "triangles, with those of nearly flat instances copied,",
    )?;

    let mesh_bvh = |(mesh, start): (usize, &Option<usize>)| {
        let build = |_| {
            let mut leaves = memory::allocate(meshes[mesh].triangles() as usize)?;
            builder.fill_triangles(mesh, NONE, DAffine3::IDENTITY, &mut leaves);
            Bvh::new(leaves, source)
        };
        start.map(build).transpose()
    };
    let mesh_bvhs = try_map(mesh_starts.par_iter().enumerate(), mesh_bvh)?;
    let mut visible = memory::collect(0..placements.len())?;
    let hidden: Vec<usize> = visible.extract_if(.., |&mut i| placements[i].hidden).collect();
    let sets: Vec<&Vec<usize>> = [&visible].into_iter().chain(&options.groups).collect();
    let top_levels =
        try_map(sets, |set| Bvh::new(builder.top_level_leaves(set, &mesh_bvhs)?, source))?;

    let group_roots =
        top_levels.iter().map(|bvh| bvh.store(arrays)).collect::<Result<Vec<_>>>()?.split_off(1);
    if scene.dynamic {
        // Room for the largest top-level BVH, so that the meshes' nodes stay put when it changes.
        let spare = placements.len().saturating_sub(arrays.nodes.len());
        memory::extend(&mut arrays.nodes, std::iter::repeat_n(Node::zeroed(), spare))?;
    }
    memory::extend(&mut arrays.leaves, builder.top_level_leaves(&hidden, &mesh_bvhs)?.into_iter())?;
    let mut leaves = memory::filled(NONE, stored)?;
    let copied = (0..).zip(&arrays.leaves).filter(|(_, leaf)| leaf.flags & Leaf::INSTANCE == 0);
    for (index, leaf) in copied {
        let mesh = &meshes[scene.instances[leaf.instance as usize].mesh];
        leaves[starts[leaf.instance as usize] + (leaf.triangle - mesh.first_triangle) as usize] =
            index;
    }
    let mut roots = vec![NONE; meshes.len()];
    for (mesh, (bvh, start)) in mesh_bvhs.iter().zip(mesh_starts).enumerate() {
        let Some((bvh, start)) = bvh.as_ref().zip(start) else { continue };
        (arrays.leaves.len() as u32..)
            .zip(&bvh.wide.order)
            .for_each(|(index, &id)| leaves[start + id as usize] = index);
        roots[mesh] = bvh.store(arrays)?;
    }

    let instance = |index| builder.instance(index, &mesh_bvhs, &roots);
    arrays.instances = memory::par_collect((0..placements.len()).into_par_iter().map(instance))?;
    let deepest =
        |bvhs: &mut dyn Iterator<Item = &Bvh>| bvhs.map(|bvh| bvh.wide.depth).max().unwrap_or(0);
    let depth = deepest(&mut top_levels.iter()) + deepest(&mut mesh_bvhs.iter().flatten());
    Ok(Bvhs { group_roots, depth, leaves, starts })
}

impl Builder<'_> {
    /// Writes a leaf for each triangle of a mesh, in order.
    fn fill_triangles(&self, mesh: usize, instance: u32, transform: DAffine3, leaves: &mut [Leaf]) {
        let range = &self.meshes[mesh];
        let winding = if transform.matrix3.determinant() < 0.0 { Leaf::CLOCKWISE } else { 0 };
        let is_masked = |it: &crate::Instance| it.visibility != Visibility::ALL;
        let masked = self.scene.instances.get(instance as usize).is_some_and(is_masked);
        let primitives = &self.scene.meshes[mesh].primitives;
        for (primitive, &start) in primitives.iter().zip(&range.primitive_starts) {
            let flags = leaf_flags(self.scene, primitive.material)
                | winding
                | if masked { Leaf::MASKED } else { 0 };
            let corner = |i: u32| {
                let position = Vec3::from(primitive.positions[i as usize]);
                narrow(transform.transform_point3(position.into()))
            };
            let pairs = leaves[start as usize..].par_iter_mut().zip(&primitive.triangles);
            pairs.enumerate().with_min_len(4096).for_each(|(index, (leaf, corners))| {
                let [a, b, c] = corners.map(corner);
                let triangle = range.first_triangle + start + index as u32;
                *leaf = Leaf { a, flags, b, instance, c, triangle };
            });
        }
    }

    /// The cover of an instance's mesh, if it shares that mesh's BVH.
    fn cover<'t>(&self, instance: usize, mesh_bvhs: &'t [Option<Bvh>]) -> Option<&'t [Aabb]> {
        let bvh = mesh_bvhs[self.scene.instances[instance].mesh].as_ref();
        bvh.filter(|_| self.placements[instance].shared).map(|bvh| bvh.wide.cover.as_slice())
    }

    fn rounding_length(&self, instance: usize, cover: &[Aabb]) -> f64 {
        let reach =
            cover.iter().fold(Vec3::ZERO, |reach, it| reach.max(it.min.abs()).max(it.max.abs()));
        self.placements[instance].rounding_length(reach.into())
    }

    /// The leaves of a top-level BVH over these instances: one for an instance that shares its
    /// mesh's BVH, and one for each triangle of any other.
    fn top_level_leaves(
        &self,
        instances: &[usize],
        mesh_bvhs: &[Option<Bvh>],
    ) -> Result<Vec<Leaf>> {
        let mesh = |index: usize| self.scene.instances[index].mesh;
        let count = |&index: &usize| match self.cover(index, mesh_bvhs) {
            Some(cover) => usize::from(!cover.is_empty()),
            None => self.meshes[mesh(index)].triangles() as usize,
        };
        let mut leaves = memory::allocate(instances.iter().map(count).sum())?;
        let mut rest = &mut leaves[..];
        let runs =
            instances.iter().map(|index| rest.split_off_mut(..count(index)).unwrap_or_default());
        memory::collect(runs)?.into_par_iter().zip(instances).for_each(|(run, &index)| match self
            .cover(index, mesh_bvhs)
        {
            Some(cover) => run.fill_with(|| self.instance_leaf(index, cover)),
            None => {
                self.fill_triangles(mesh(index), index as u32, self.placements[index].to_world, run)
            }
        });
        Ok(leaves)
    }

    fn instance_leaf(&self, index: usize, cover: &[Aabb]) -> Leaf {
        let to_world = self.placements[index].to_world;
        let mut min = DVec3::INFINITY;
        let mut max = DVec3::NEG_INFINITY;
        for bounds in cover {
            let low = bounds.min.as_dvec3();
            let high = bounds.max.as_dvec3();
            let centre = to_world.transform_point3((low + high) / 2.0);
            let half = to_world.matrix3.abs() * (high - low) / 2.0;
            min = min.min(centre - half);
            max = max.max(centre + half);
        }
        // A ray is rounded on its way into the instance, and may hit just outside the exact box.
        let margin = 4.0 * f64::from(ROUNDING) * self.rounding_length(index, cover);
        let a = narrow(min - margin);
        let b = narrow(max + margin);
        Leaf { a, b, c: a, flags: Leaf::INSTANCE, instance: index as u32, ..Leaf::zeroed() }
    }

    fn instance(&self, index: usize, mesh_bvhs: &[Option<Bvh>], roots: &[u32]) -> Instance {
        let placement = self.placements[index];
        let mesh = &self.meshes[self.scene.instances[index].mesh];
        Instance {
            to_object: rows(placement.to_object()),
            root: if placement.shared { roots[self.scene.instances[index].mesh] } else { NONE },
            first_emitter: NONE,
            rounding_length: self
                .rounding_length(index, self.cover(index, mesh_bvhs).unwrap_or_default())
                as f32,
            handedness: placement.handedness() as f32,
            to_world: rows(placement.to_world),
            visibility: self.scene.instances[index].visibility,
            first_triangle: mesh.first_triangle,
            primitives: mesh.primitives,
        }
    }
}
