//! The triangles and the attributes of a primitive, wherever they are stored.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::accessor::Accessor;
#[cfg(feature = "draco")]
use super::draco::DracoMesh;
use super::schema::{self, Int};
use super::source::Source;
use crate::Primitive;
use crate::error::{Error, Result, Within, element, with_codec};
use crate::limits;
use crate::memory::{BLOCK, allocate, par_collect};
use crate::model::validate_indices;

#[derive(Clone, Copy)]
pub(crate) enum Topology {
    List,
    Strip,
    Fan,
}

impl Topology {
    /// `None` for points and lines.
    pub fn of(json: &schema::Primitive) -> Result<Option<Self>> {
        match json.mode.map_or(4, |mode| mode.0) {
            0..=3 => Ok(None),
            4 => Ok(Some(Self::List)),
            5 => Ok(Some(Self::Strip)),
            6 => Ok(Some(Self::Fan)),
            mode => Err(Error::invalid(format_args!("{mode} is not a primitive mode"))),
        }
    }

    fn triangle_count(self, indices: usize) -> usize {
        match self {
            Self::List => indices / 3,
            Self::Strip | Self::Fan => indices.saturating_sub(2),
        }
    }

    /// Where a triangle's corners are among the indices.
    fn corners(self, i: usize) -> [usize; 3] {
        match self {
            Self::List => [3 * i, 3 * i + 1, 3 * i + 2],
            Self::Strip => [i, i + 1 + i % 2, i + 2 - i % 2],
            Self::Fan => [i + 1, i + 2, 0],
        }
    }
}

/// The counts of vertices and of triangles, as the JSON has them.
pub(crate) fn declared_size(source: &Source, json: &schema::Primitive) -> Result<(usize, usize)> {
    let (Some(topology), Some(&positions)) = (Topology::of(json)?, json.attributes.get("POSITION"))
    else {
        return Ok((0, 0));
    };
    let count =
        |Int(index)| element(&source.document.accessors, index, "accessor").map(|a| a.count.0);
    Ok((count(positions)?, topology.triangle_count(count(json.indices.unwrap_or(positions))?)))
}

/// Applies the limits to a primitive before it is read, and returns its count of triangles.
pub(crate) fn check_size(
    source: &Source,
    json: &schema::Primitive,
    weights: &[f32],
) -> Result<usize> {
    let (vertices, triangles) = declared_size(source, json)?;
    limits::check(triangles as u64, limits::TRIANGLES, "triangles")?;
    limits::check(vertices as u64, 3 * limits::TRIANGLES, "vertices")?;
    // Morph targets take time in place of memory, and that needs a bound as well.
    let applied = json.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
    let attributes = json.attributes.len() + applied.count();
    source.budget.charge(vertices.min(3 * triangles), attributes * size_of::<[f32; 3]>())?;
    source.budget.charge(triangles, size_of::<[u32; 3]>())?;
    source.budget.charge(1 + json.targets.len(), size_of::<Primitive>())?;
    Ok(triangles)
}

/// The indices of a mesh's primitives that have triangles. The scene has only those.
pub(crate) fn with_triangles(source: &Source, mesh: &schema::Mesh) -> Result<Vec<usize>> {
    let mut indices = Vec::new();
    for (index, json) in mesh.primitives.iter().enumerate() {
        indices.extend((declared_size(source, json)?.1 > 0).then_some(index));
    }
    Ok(indices)
}

fn assemble(
    source: &Source,
    json: &schema::Primitive,
    topology: Topology,
    vertex_count: usize,
    warn: &dyn Fn(&'static str),
) -> Result<Vec<[u32; 3]>> {
    let indices = json.indices.map(|index| Accessor::open(source, index)).transpose()?;
    let count = indices.as_ref().map_or(vertex_count, |indices| indices.count);
    let indices = indices.map(|indices| indices.shaped(count, 1..=1)?.unsigned()).transpose()?;
    if matches!(topology, Topology::List) && !count.is_multiple_of(3) {
        warn("vertices after the last whole triangle are skipped");
    }
    let vertex = |at: usize| indices.as_ref().map_or(at as u32, |indices| indices.integer(at, 0));
    let triangles = (0..topology.triangle_count(count)).into_par_iter().with_min_len(BLOCK);
    par_collect(triangles.map(|index| topology.corners(index).map(vertex)))
}

/// The vertices to keep, in order. The triangles are renumbered to match.
///
/// Some exporters give all primitives one vertex array, which must not be copied for each.
fn select_vertices(triangles: &mut [[u32; 3]], count: usize) -> Result<Vec<u32>> {
    let corners = triangles.as_flattened_mut();
    let mut kept = allocate(count.min(corners.len()))?;
    if count <= corners.len() {
        kept.iter_mut().zip(0..).for_each(|(slot, vertex)| *slot = vertex);
        return Ok(kept);
    }
    kept.copy_from_slice(corners);
    kept.sort_unstable();
    kept.dedup();
    for corner in corners {
        *corner = kept.partition_point(|vertex| vertex < corner) as u32;
    }
    Ok(kept)
}

/// The attributes of one primitive, wherever they are stored.
pub(crate) struct Vertices<'a> {
    source: &'a Source<'a>,
    json: &'a schema::Primitive,
    draco: Option<DracoMesh<'a>>,
    /// The number of elements in each accessor.
    pub count: usize,
    weights: &'a [f32],
    /// For each vertex of the result, its index in the accessors.
    pub kept: Vec<u32>,
}

impl<'a> Vertices<'a> {
    /// Opens a primitive that has triangles, and returns those too, as indices into `kept`.
    pub fn new(
        source: &'a Source<'a>,
        json: &'a schema::Primitive,
        weights: &'a [f32],
        warn: &dyn Fn(&'static str),
    ) -> Result<(Self, Vec<[u32; 3]>)> {
        let topology = Topology::of(json)?.unwrap_or(Topology::List);
        let (count, declared) = declared_size(source, json)?;
        let draco = json.extensions.draco.as_ref().map(|packed| -> Result<DracoMesh> {
            with_codec!("draco", "Draco compression", DracoMesh::new(source, packed, declared))
        });
        let draco = draco.transpose()?;
        let (count, mut triangles) = match &draco {
            Some(decoded) => (decoded.vertex_count(), decoded.triangles()),
            None => (count, assemble(source, json, topology, count, warn).within(|| "indices")?),
        };
        validate_indices(&triangles, count)?;
        let kept = select_vertices(&mut triangles, count)?;
        Ok((Self { source, json, draco, count, kept, weights }, triangles))
    }

    /// Whether vertex `i` of the result is element `i` of the file's accessors, for every `i`.
    pub fn are_as_stored(&self) -> bool {
        self.draco.is_none() && self.kept.len() == self.count
    }

    pub fn open(&self, name: &str, widths: RangeInclusive<usize>) -> Result<Option<Accessor<'_>>> {
        let Some(&index) = self.json.attributes.get(name) else { return Ok(None) };
        let open = || {
            let normalized =
                element(&self.source.document.accessors, index.0, "accessor")?.normalized;
            let packed = self.draco.as_ref().map_or(Ok(None), |d| d.attribute(name, normalized))?;
            let accessor = packed.map_or_else(|| Accessor::open(self.source, index), Ok)?;
            accessor.shaped(self.count, widths).map(Some)
        };
        open().within(|| name)
    }

    /// An attribute with its morph targets applied, or nothing if the primitive lacks it.
    pub fn read<const N: usize>(
        &self,
        name: &str,
        widths: RangeInclusive<usize>,
    ) -> Result<Vec<[f32; N]>> {
        let Some(base) = self.open(name, widths)? else { return Ok(Vec::new()) };
        let mut values = base.gather::<N>(&self.kept, 1.0)?;
        for (number, (target, &weight)) in self.json.targets.iter().zip(self.weights).enumerate() {
            let Some(&index) = target.get(name).filter(|_| weight != 0.0) else { continue };
            let offsets = Accessor::open(self.source, index)
                .and_then(|offsets| offsets.shaped(self.count, N.min(3)..=N))
                .within(|| format!("{name} of morph target {number}"))?;
            for (value, &vertex) in values.iter_mut().zip(&self.kept) {
                let offset = offsets.floats::<N>(vertex as usize, 0.0);
                *value = std::array::from_fn(|i| value[i] + weight * offset[i]);
            }
        }
        Ok(values)
    }
}

/// A build without Draco has no decoded mesh.
#[cfg(not(feature = "draco"))]
struct DracoMesh<'a>(std::convert::Infallible, std::marker::PhantomData<&'a ()>);

#[cfg(not(feature = "draco"))]
impl DracoMesh<'_> {
    fn vertex_count(&self) -> usize {
        match self.0 {}
    }

    fn triangles(&self) -> Vec<[u32; 3]> {
        match self.0 {}
    }

    fn attribute(&self, _: &str, _: bool) -> Result<Option<Accessor<'static>>> {
        match self.0 {}
    }
}
