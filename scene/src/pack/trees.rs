//! Packs the instances, and the trees that rays walk.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, Vec3};
use kernels_ptx::NONE;
use kernels_ptx::geometry::{Instance, Leaf, Node};
use kernels_ptx::surface::ROUNDING;
use rayon::prelude::*;

use super::arrays::Arrays;
use super::materials::leaf_flags;
use super::meshes::MeshRange;
use super::placement::{Placement, rows};
use super::{PackOptions, narrow, to_glam};
use crate::bvh::{Aabb, Item, Wide};
use crate::error::Result;
use crate::{Scene, limits};

/// What it costs to enter an instance, where a triangle costs 1.
const INSTANCE_WEIGHT: f32 = 16.0;

/// Where things went.
#[derive(Debug)]
pub(super) struct Trees {
    pub(super) group_roots: Vec<u32>,
    /// The most nodes on the way to a triangle.
    pub(super) depth: u32,
    /// The leaf of each triangle: of each shared mesh, and of each copied instance.
    leaves: Vec<u32>,
    /// Where each instance's triangles start in `leaves`.
    starts: Vec<usize>,
}

impl Trees {
    /// The leaf of the `triangle`th triangle of an instance's mesh.
    pub(super) fn leaf(&self, instance: usize, triangle: usize) -> u32 {
        self.leaves[self.starts[instance] + triangle]
    }
}

/// Gives the tree over some leaves: [`build`], or something that remembers what that gave.
pub(super) type TreeSource<'a> = &'a (dyn Fn(&[Leaf]) -> Arc<Wide> + Sync);

pub(super) fn build(leaves: &[Leaf]) -> Arc<Wide> {
    // Until it is stored, an instance's leaf has the corners of its box for those of a triangle.
    let item = |(id, leaf): (usize, &Leaf)| Item {
        bounds: Aabb::around([leaf.a, leaf.b, leaf.c].map(to_glam)),
        id: id as u32,
        weight: if leaf.flags & Leaf::INSTANCE == 0 { 1.0 } else { INSTANCE_WEIGHT },
    };
    Arc::new(Wide::new(leaves.par_iter().enumerate().map(item).collect()))
}

/// A tree, and its leaves in the order in which they were given.
struct Tree {
    wide: Arc<Wide>,
    leaves: Vec<Leaf>,
}

impl Tree {
    fn new(leaves: Vec<Leaf>, source: TreeSource) -> Self {
        Self { wide: source(&leaves), leaves }
    }

    /// Appends it, and returns its root.
    fn store(&self, arrays: &mut Arrays) -> u32 {
        let (root, first_leaf) = (arrays.nodes.len() as u32, arrays.leaves.len() as u32);
        let moved = |node: &Node| Node {
            first_child: root + node.first_child,
            first_leaf: first_leaf + node.first_leaf,
            ..*node
        };
        arrays.nodes.extend(self.wide.nodes.iter().map(moved));
        arrays.leaves.par_extend(self.wide.order.par_iter().map(|&id| self.leaves[id as usize]));
        root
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
    source: TreeSource,
    arrays: &mut Arrays,
) -> Result<Trees> {
    let builder = Builder { scene, meshes, placements };
    let (mut mesh_starts, mut starts, mut stored) = (vec![None; meshes.len()], Vec::new(), 0);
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

    let mesh_tree = |(mesh, start): (usize, &Option<usize>)| {
        start.map(|_| Tree::new(builder.triangles(mesh, NONE, DAffine3::IDENTITY), source))
    };
    let mesh_trees: Vec<Option<Tree>> = mesh_starts.par_iter().enumerate().map(mesh_tree).collect();
    let (hidden, visible): (Vec<usize>, Vec<usize>) =
        (0..placements.len()).partition(|&i| placements[i].hidden);
    let sets: Vec<&Vec<usize>> = [&visible].into_iter().chain(&options.groups).collect();
    let top_trees: Vec<Tree> = sets
        .into_par_iter()
        .map(|set| Tree::new(builder.top_leaves(set, &mesh_trees), source))
        .collect();

    let group_roots =
        top_trees.iter().map(|tree| tree.store(arrays)).collect::<Vec<_>>().split_off(1);
    if scene.dynamic {
        // Room for the largest top tree, so that the meshes' nodes stay put when it changes.
        arrays.nodes.resize(arrays.nodes.len().max(placements.len()), Node::zeroed());
    }
    arrays.leaves.extend(builder.top_leaves(&hidden, &mesh_trees));
    let mut leaves = vec![NONE; stored];
    let copied = (0..).zip(&arrays.leaves).filter(|(_, leaf)| leaf.flags & Leaf::INSTANCE == 0);
    for (index, leaf) in copied {
        let mesh = &meshes[scene.instances[leaf.instance as usize].mesh];
        leaves[starts[leaf.instance as usize] + (leaf.triangle - mesh.first_triangle) as usize] =
            index;
    }
    let mut roots = vec![NONE; meshes.len()];
    for (mesh, (tree, start)) in mesh_trees.iter().zip(mesh_starts).enumerate() {
        let Some((tree, start)) = tree.as_ref().zip(start) else { continue };
        (arrays.leaves.len() as u32..)
            .zip(&tree.wide.order)
            .for_each(|(index, &id)| leaves[start + id as usize] = index);
        roots[mesh] = tree.store(arrays);
    }

    arrays.instances = (0..placements.len())
        .into_par_iter()
        .map(|i| builder.instance(i, &mesh_trees, &roots))
        .collect();
    let deepest = |trees: &mut dyn Iterator<Item = &Tree>| {
        trees.map(|tree| tree.wide.depth).max().unwrap_or(0)
    };
    let depth = deepest(&mut top_trees.iter()) + deepest(&mut mesh_trees.iter().flatten());
    Ok(Trees { group_roots, depth, leaves, starts })
}

impl Builder<'_> {
    /// A leaf for each triangle of a mesh, in order.
    fn triangles(&self, mesh: usize, instance: u32, transform: DAffine3) -> Vec<Leaf> {
        let range = &self.meshes[mesh];
        let winding = if transform.matrix3.determinant() < 0.0 { Leaf::CLOCKWISE } else { 0 };
        let mut leaves = Vec::with_capacity(range.triangles() as usize);
        for (primitive, start) in
            self.scene.meshes[mesh].primitives.iter().zip(&range.primitive_starts)
        {
            let flags = leaf_flags(self.scene, primitive.material) | winding;
            let corner = |i: u32| {
                narrow(
                    transform.transform_point3(Vec3::from(primitive.positions[i as usize]).into()),
                )
            };
            leaves.par_extend(primitive.triangles.par_iter().enumerate().with_min_len(4096).map(
                |(index, corners)| {
                    let [a, b, c] = corners.map(corner);
                    Leaf {
                        a,
                        flags,
                        b,
                        instance,
                        c,
                        triangle: range.first_triangle + start + index as u32,
                    }
                },
            ));
        }
        leaves
    }

    /// The outline of an instance's mesh, if it shares that mesh's tree.
    fn outline<'t>(&self, instance: usize, mesh_trees: &'t [Option<Tree>]) -> Option<&'t [Aabb]> {
        let tree = mesh_trees[self.scene.instances[instance].mesh].as_ref();
        tree.filter(|_| self.placements[instance].shared).map(|tree| tree.wide.outline.as_slice())
    }

    fn rounding_length(&self, instance: usize, outline: &[Aabb]) -> f64 {
        let reach = outline
            .iter()
            .fold(Vec3::ZERO, |reach, part| reach.max(part.min.abs()).max(part.max.abs()));
        self.placements[instance].rounding_length(reach.into())
    }

    /// The leaves of a top tree over these instances.
    fn top_leaves(&self, instances: &[usize], mesh_trees: &[Option<Tree>]) -> Vec<Leaf> {
        let leaves = |&index: &usize| {
            let to_world = self.placements[index].to_world;
            let Some(outline) = self.outline(index, mesh_trees) else {
                return self.triangles(self.scene.instances[index].mesh, index as u32, to_world);
            };
            let (mut min, mut max) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
            for part in outline {
                let (low, high) = (part.min.as_dvec3(), part.max.as_dvec3());
                let (centre, half) = (
                    to_world.transform_point3((low + high) / 2.0),
                    to_world.matrix3.abs() * (high - low) / 2.0,
                );
                (min, max) = (min.min(centre - half), max.max(centre + half));
            }
            // A ray is rounded on its way into the instance, and may hit just outside the exact box.
            let margin = 4.0 * f64::from(ROUNDING) * self.rounding_length(index, outline);
            let (a, b) = (narrow(min - margin), narrow(max + margin));
            let leaf = Leaf {
                a,
                b,
                c: a,
                flags: Leaf::INSTANCE,
                instance: index as u32,
                ..Leaf::zeroed()
            };
            if outline.is_empty() { Vec::new() } else { vec![leaf] }
        };
        instances.par_iter().flat_map_iter(leaves).collect()
    }

    fn instance(&self, index: usize, mesh_trees: &[Option<Tree>], roots: &[u32]) -> Instance {
        let placement = self.placements[index];
        Instance {
            to_object: rows(placement.to_object()),
            root: if placement.shared { roots[self.scene.instances[index].mesh] } else { NONE },
            first_emitter: NONE,
            rounding_length: self
                .rounding_length(index, self.outline(index, mesh_trees).unwrap_or_default())
                as f32,
            handedness: placement.handedness() as f32,
            to_world: rows(placement.to_world),
        }
    }
}
