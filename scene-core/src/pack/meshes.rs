//! Packs the meshes: their triangles and vertex attributes, and the BVH of each that instances share.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use glam::{DAffine3, Vec3 as GlamVec3};
use kernel_std::math::{Vec3, Vec4};
use rayon::prelude::*;
use tracer::NONE;
use tracer::geometry::{Leaf, Triangle, Vertex};

use super::array::Array;
use super::arrays::Arrays;
use super::bvh::Aabb;
use super::emission::EmissiveTriangle;
use super::materials::leaf_flags;
use super::stored::{Built, Stored};
use super::{facets, narrow};
use crate::error::Result;
use crate::model::{Changes, widen};
use crate::{Bounds, Mesh, Primitive, Scene, limits, memory};

/// Where the meshes lie.
#[derive(Debug, Default)]
pub(super) struct Meshes {
    pub(super) all: Vec<PackedMesh>,
    /// For each material, the number of primitives that have it and vertex colours.
    colored: HashMap<usize, usize>,
    triangle_count: u64,
}

/// Where one mesh lies, and what has been worked out of it.
#[derive(Debug, Default)]
pub(super) struct PackedMesh {
    pub(super) triangles: Range<usize>,
    vertices: Range<usize>,
    /// Its place in the packed array of the primitives' starts.
    pub(super) primitives: Range<usize>,
    /// Each primitive's first triangle, counted from the mesh's, and then the mesh's total.
    pub(super) primitive_starts: Vec<u32>,
    colored_materials: Vec<usize>,
    pub(super) bounds: Option<Bounds>,
    /// The box of its primitives that bound a volume.
    pub(super) volume_bounds: Option<Bounds>,
    /// It is built when an instance first shares it.
    pub(super) bvh: Option<MeshBvh>,
    /// Its emissive triangles, unless they are still to be found.
    pub(super) emissive: Option<Vec<EmissiveTriangle>>,
}

#[derive(Debug)]
pub(super) struct MeshBvh {
    pub(super) stored: Stored,
    /// A few boxes that together hold the mesh.
    pub(super) cover: Vec<Aabb>,
}

impl Meshes {
    pub(super) fn has_colors(&self, material: usize) -> bool {
        self.colored.contains_key(&material)
    }

    /// Packs the meshes that have changed, but for their BVHs. Returns the materials that have got their
    /// first vertex colours, or lost their last.
    pub(super) fn refresh(
        &mut self,
        scene: &Scene,
        changes: &Changes,
        arrays: &mut Arrays,
    ) -> Result<BTreeSet<usize>> {
        let mut toggled = BTreeSet::new();
        for &index in &changes.removed_meshes {
            // One that came and went within these changes was never packed.
            if index < self.all.len() {
                let removed = self.all.remove(index);
                self.release(removed, &mut toggled, arrays);
            }
        }
        let added = scene.meshes.len() - self.all.len();
        memory::reserve(&mut self.all, added)?;
        self.all.resize_with(scene.meshes.len(), PackedMesh::default);
        for &index in &changes.meshes {
            let old = std::mem::take(&mut self.all[index]);
            self.release(old, &mut toggled, arrays);
        }

        let primitives =
            || changes.meshes.iter().flat_map(|&index| &scene.meshes[index].primitives);
        let triangles: usize = primitives().map(|it| it.triangles.len()).sum();
        self.triangle_count += triangles as u64;
        limits::check(self.triangle_count, limits::TRIANGLES, "triangles")?;
        arrays.triangles.expect(triangles)?;
        arrays.vertices.expect(primitives().map(|it| it.positions.len()).sum())?;
        let measure = |&index: &usize| scene.meshes[index].bounds_under(&DAffine3::IDENTITY);
        let bounds = memory::par_collect(changes.meshes.par_iter().map(measure))?;
        for (&index, bounds) in changes.meshes.iter().zip(bounds) {
            self.all[index] =
                PackedMesh { bounds, ..PackedMesh::new(&scene.meshes[index], arrays)? };
            for &material in &self.all[index].colored_materials {
                let count = self.colored.entry(material).or_default();
                *count += 1;
                toggle(&mut toggled, material, *count == 1);
            }
        }
        self.pack_optional(scene, changes, &mut arrays.tangents, |it| &it.tangents, Vec4::ZERO)?;
        if self.colored.is_empty() {
            // Interpolated ones are not exactly 1, so a graph could tell them from no colours.
            arrays.colors.clear();
        }
        self.pack_optional(scene, changes, &mut arrays.colors, |it| &it.colors, Vec4::ONE)?;
        toggled.retain(|&material| material < scene.materials.len());
        Ok(toggled)
    }

    fn release(&mut self, mesh: PackedMesh, toggled: &mut BTreeSet<usize>, arrays: &mut Arrays) {
        self.triangle_count -= mesh.triangles.len() as u64;
        arrays.triangles.release(mesh.triangles);
        arrays.vertices.release(mesh.vertices);
        arrays.primitive_starts.release(mesh.primitives);
        mesh.bvh.into_iter().for_each(|bvh| bvh.stored.release(arrays));
        for material in mesh.colored_materials {
            self.colored.entry(material).and_modify(|count| *count -= 1);
            let is_last = self.colored[&material] == 0;
            toggle(toggled, material, is_last);
            if is_last {
                self.colored.remove(&material);
            }
        }
    }

    /// An attribute that every vertex has, or none until some primitive has it.
    fn pack_optional(
        &self,
        scene: &Scene,
        changes: &Changes,
        array: &mut Array<Vec4>,
        attribute: fn(&Primitive) -> &[[f32; 4]],
        absent: Vec4,
    ) -> Result<()> {
        let mut new = changes.meshes.iter().flat_map(|&index| &scene.meshes[index].primitives);
        let is_needed = !array.is_empty() || new.any(|it| !attribute(it).is_empty());
        let value =
            |it: &Primitive, i: usize| attribute(it).get(i).map_or(absent, |&value| value.into());
        if is_needed { self.fill(scene, changes, array, value) } else { Ok(()) }
    }

    /// The vertices' positions, for graphs to read.
    pub(super) fn pack_positions(
        &self,
        scene: &Scene,
        changes: &Changes,
        array: &mut Array<Vec4>,
    ) -> Result<()> {
        self.fill(scene, changes, array, |it, i| Vec3::from(it.positions[i]).extend(0.0))
    }

    /// Writes a value for each vertex of the changed meshes, or of all if the array is empty.
    fn fill(
        &self,
        scene: &Scene,
        changes: &Changes,
        array: &mut Array<Vec4>,
        value: impl Fn(&Primitive, usize) -> Vec4,
    ) -> Result<()> {
        let all = if array.is_empty() { 0..self.all.len() } else { 0..0 };
        let indices = all.clone().chain(changes.meshes.iter().copied().filter(|_| all.is_empty()));
        let end = indices.clone().map(|index| self.all[index].vertices.end).max().unwrap_or(0);
        array.set_len(array.len().max(end))?;
        for index in indices {
            let mut places = array.edit(self.all[index].vertices.clone()).iter_mut();
            for primitive in &scene.meshes[index].primitives {
                let vertices = (0..primitive.positions.len()).zip(&mut places);
                vertices.for_each(|(vertex, place)| *place = value(primitive, vertex));
            }
        }
        Ok(())
    }

    /// Sets the flags of the triangles' facets. In a dynamic scene only those of changed meshes change.
    pub(super) fn mark_facets(&self, scene: &Scene, changes: &Changes, arrays: &mut Arrays) {
        let mut mark = |index: usize, large_length: f64| {
            let mut rest = arrays.triangles.edit(self.all[index].triangles.clone());
            for primitive in &scene.meshes[index].primitives {
                let own = rest.split_off_mut(..primitive.triangles.len()).unwrap_or_default();
                own.iter_mut().for_each(|it| it.flags &= u32::MAX << Triangle::EMITTER_SHIFT);
                facets::mark(primitive, large_length, own);
            }
        };
        if scene.dynamic {
            changes
                .meshes
                .iter()
                .for_each(|&it| mark(it, facets::large_length(self.all[it].bounds)));
        } else if changes.has_instances() || !changes.meshes.is_empty() {
            (0..).zip(facets::large_lengths(scene)).for_each(|(index, length)| mark(index, length));
        }
    }

    /// Builds the BVHs of those of these meshes that have none.
    pub(super) fn build_bvhs(
        &mut self,
        scene: &Scene,
        meshes: impl Iterator<Item = usize>,
        arrays: &mut Arrays,
    ) -> Result<()> {
        // Collecting would first make a list of all, repeats included.
        let mut lacking = BTreeSet::new();
        lacking.extend(meshes.filter(|&it| self.all[it].bvh.is_none()));
        let missing = Vec::from_iter(lacking);
        let built = memory::try_map(&missing, |&index| {
            let mesh = &self.all[index];
            let mut leaves = memory::allocate(mesh.triangles.len())?;
            mesh.fill_leaves(scene, &scene.meshes[index], NONE, DAffine3::IDENTITY, &mut leaves);
            Built::new(leaves)
        })?;
        Built::expect(&built, arrays)?;
        for (index, built) in missing.into_iter().zip(built) {
            let stored = built.store(arrays)?;
            self.all[index].bvh = Some(MeshBvh { stored, cover: built.into_cover() });
        }
        Ok(())
    }

    /// The meshes that have one of these materials.
    pub(super) fn using<'a>(
        scene: &'a Scene,
        materials: &'a BTreeSet<usize>,
    ) -> impl Iterator<Item = usize> + 'a {
        let meshes = if materials.is_empty() { &[][..] } else { &scene.meshes };
        let uses = |mesh: &Mesh| mesh.primitives.iter().any(|it| materials.contains(&it.material));
        (0..).zip(meshes).filter_map(move |(index, mesh)| uses(mesh).then_some(index))
    }
}

/// Adds a material to a set or takes it out, if `condition` holds.
fn toggle(set: &mut BTreeSet<usize>, material: usize, condition: bool) {
    if condition && !set.remove(&material) {
        set.insert(material);
    }
}

impl PackedMesh {
    fn new(mesh: &Mesh, arrays: &mut Arrays) -> Result<Self> {
        let primitives = || mesh.primitives.iter();
        let triangles =
            arrays.triangles.allocate(primitives().map(|it| it.triangles.len()).sum())?;
        let vertices = arrays.vertices.allocate(primitives().map(|it| it.positions.len()).sum())?;
        limits::check(vertices.end as u64, u32::MAX.into(), "vertices")?;
        let mut triangle_places = arrays.triangles.edit(triangles.clone()).iter_mut();
        let mut vertex_places = arrays.vertices.edit(vertices.clone()).iter_mut();
        let mut primitive_starts = vec![0];
        let mut first_vertex = vertices.start as u32;
        for (index, primitive) in primitives().enumerate() {
            for (corners, place) in primitive.triangles.iter().zip(&mut triangle_places) {
                *place = Triangle { vertices: corners.map(|it| first_vertex + it), flags: 0 };
            }
            for (i, place) in (0..primitive.positions.len()).zip(&mut vertex_places) {
                let normal = Vec3::from(primitive.normals.get(i).copied().unwrap_or_default());
                let uv = |set: usize| primitive.uvs[set].get(i).copied().unwrap_or_default().into();
                *place = Vertex { normal: normal.extend(0.0), uvs: [uv(0), uv(1)] };
            }
            first_vertex += primitive.positions.len() as u32;
            primitive_starts.push(primitive_starts[index] + primitive.triangles.len() as u32);
        }
        let places = arrays.primitive_starts.allocate(mesh.primitives.len())?;
        arrays
            .primitive_starts
            .edit(places.clone())
            .copy_from_slice(&primitive_starts[..places.len()]);
        let colored = primitives().filter(|it| !it.colors.is_empty());
        let colored_materials = colored.map(|it| it.material).collect();
        Ok(Self {
            triangles,
            vertices,
            primitives: places,
            primitive_starts,
            colored_materials,
            ..Self::default()
        })
    }

    /// Finds its [`volume_bounds`](PackedMesh::volume_bounds). Returns whether it has or had any.
    pub(super) fn measure_volumes(&mut self, scene: &Scene, mesh: &Mesh) -> bool {
        let has_volume = |it: &&Primitive| scene.materials[it.material].open_volume().is_some();
        let positions = mesh.primitives.iter().filter(has_volume).flat_map(|it| &it.positions);
        let old = std::mem::replace(
            &mut self.volume_bounds,
            Bounds::around(positions.map(|&it| widen(it))),
        );
        old.or(self.volume_bounds).is_some()
    }

    /// Writes a leaf for each of its triangles, in order: those of an instance, or of [`NONE`].
    pub(super) fn fill_leaves(
        &self,
        scene: &Scene,
        mesh: &Mesh,
        instance: u32,
        transform: DAffine3,
        leaves: &mut [Leaf],
    ) {
        let is_masked = |it: &crate::Instance| it.visibility != crate::Visibility::ALL;
        let is_masked = scene.instances.get(instance as usize).is_some_and(is_masked);
        let winding = if transform.matrix3.determinant() < 0.0 { Leaf::CLOCKWISE } else { 0 };
        let own_flags = winding | if is_masked { Leaf::MASKED } else { 0 };
        for (primitive, &start) in mesh.primitives.iter().zip(&self.primitive_starts) {
            let flags = leaf_flags(scene, primitive.material) | own_flags;
            let corner = |i: u32| {
                let position = GlamVec3::from(primitive.positions[i as usize]);
                narrow(transform.transform_point3(position.into()))
            };
            let pairs = leaves[start as usize..].par_iter_mut().zip(&primitive.triangles);
            pairs.enumerate().with_min_len(4096).for_each(|(index, (leaf, corners))| {
                let [a, b, c] = corners.map(corner);
                let triangle = self.triangles.start as u32 + start + index as u32;
                *leaf = Leaf { a, flags, b, instance, c, triangle };
            });
        }
    }
}
