//! glTF's vertices: one for each position and each set of attributes that it has in a part.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;

use super::normals::{Shading, Wedge};
use super::polygons::{Attribute, Polygons};
use super::triangles::Triangles;
use crate::Primitive;
use crate::error::Result;
use crate::memory::{self, BLOCK, par_collect, try_map};
use crate::model::widen;

const NO_UV: [f32; 2] = [0.0; 2];
const NO_COLOR: [f32; 4] = [1.0; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    part: u32,
    normal: [f32; 3],
    /// One of the polygons' corners that it stands for, which has its other attributes.
    corner: u32,
}

/// A corner of a triangle in the low half, and its vertex in the high one, so that a sort gathers
/// the fan round each vertex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link(u64);

impl Link {
    fn new(vertex: usize, corner: usize) -> Self {
        Self((vertex as u64) << 32 | corner as u64)
    }

    fn vertex(self) -> usize {
        (self.0 >> 32) as usize
    }

    fn corner(self) -> usize {
        self.0 as u32 as usize
    }
}

/// A primitive for each part, with positions measured from `origin`.
pub(super) fn split(triangles: &Triangles, parts: usize, origin: DVec3) -> Result<Vec<Primitive>> {
    let polygons = triangles.polygons;
    let corners = triangles.corners.as_flattened();
    let has_normals = !polygons.normals.values.is_empty()
        || triangles.runs.iter().any(|run| run.shading != Shading::Flat);

    let link =
        |(corner, &own): (usize, &u32)| Link::new(polygons.corners[own as usize] as usize, corner);
    let mut links = par_collect(corners.par_iter().with_min_len(BLOCK).enumerate().map(link))?;
    links.par_sort_unstable();
    let mut blocks: Vec<_> =
        links.par_chunk_by_mut(|a, b| a.vertex() / BLOCK == b.vertex() / BLOCK).collect();
    let found = try_map(&mut blocks, |links| distinct_vertices(triangles, links, has_normals))?;

    let mut counts = vec![0; parts];
    let mut number = |vertex: &Vertex| {
        counts[vertex.part as usize] += 1;
        counts[vertex.part as usize] - 1
    };
    let numbers = found.iter().map(|block| memory::collect(block.iter().map(&mut number)));
    let numbers = numbers.collect::<Result<Vec<Vec<u32>>>>()?;
    let indices = par_collect(corners.par_iter().with_min_len(BLOCK).map(|_| AtomicU32::new(0)))?;
    blocks.par_iter().zip(numbers).for_each(|(links, numbers)| {
        links.iter().for_each(|link| indices[link.corner()].store(numbers[link.vertex()], Relaxed));
    });
    drop(links);
    let mut vertices = memory::concat(found.iter().map(Vec::as_slice))?;
    drop(found);
    if parts > 1 {
        vertices.par_sort_by_key(|vertex| vertex.part);
    }

    try_map(0..parts, |part| {
        let [first, end] =
            [part, part + 1].map(|part| vertices.partition_point(|it| (it.part as usize) < part));
        let vertices = &vertices[first..end];
        let [first, end] = [part, part + 1].map(|part| {
            let run = triangles.runs.get(triangles.runs.partition_point(|run| run.part < part));
            run.map_or(triangles.corners.len(), |run| run.range.start)
        });
        let own = indices.as_chunks::<3>().0[first..end].par_iter().with_min_len(BLOCK);
        let each = || vertices.par_iter().with_min_len(BLOCK);
        let position = |it: &Vertex| (polygons.position(it.corner) - origin).as_vec3().to_array();
        let uvs = |set: usize| gather(polygons, &polygons.uvs[set], vertices, NO_UV);
        Ok(Primitive {
            positions: par_collect(each().map(position))?,
            normals: if has_normals {
                par_collect(each().map(|it| it.normal))?
            } else {
                Vec::new()
            },
            uvs: [uvs(0)?, uvs(1)?],
            colors: gather(polygons, &polygons.colors, vertices, NO_COLOR)?,
            triangles: par_collect(own.map(|all| all.each_ref().map(|it| it.load(Relaxed))))?,
            ..Primitive::default()
        })
    })
}

/// The vertices that some whole fans need. The links are changed to point into the result.
fn distinct_vertices(
    triangles: &Triangles,
    links: &mut [Link],
    has_normals: bool,
) -> Result<Vec<Vertex>> {
    let polygons = triangles.polygons;
    let mut vertices = Vec::new();
    let mut wedges = Vec::new();
    let mut candidates = Vec::new();
    for fan in links.chunk_by_mut(|a, b| a.vertex() == b.vertex()) {
        wedges.clear();
        candidates.clear();
        for (place, link) in fan.iter().enumerate() {
            let corner = triangles.corners.as_flattened()[link.corner()];
            let stored =
                polygons.value(&polygons.normals, corner).and_then(|it| widen(it).try_normalize());
            let normal = match stored {
                None if has_normals => {
                    if wedges.is_empty() {
                        memory::extend(
                            &mut wedges,
                            fan.iter().map(|it| Wedge::new(triangles, it.corner())),
                        )?;
                    }
                    wedges[place].smoothed(&wedges)
                }
                _ => stored.unwrap_or_default(),
            };
            // Adding 0 keeps the sign of a zero from splitting a vertex.
            let normal = (normal.as_vec3() + 0.0).to_array();
            let part = triangles.run_of(link.corner() / 3).part as u32;
            let uvs =
                polygons.uvs.each_ref().map(|uvs| polygons.value(uvs, corner).unwrap_or(NO_UV));
            let color = polygons.value(&polygons.colors, corner).unwrap_or(NO_COLOR);
            let [normal_and_part, uvs, color]: [u128; 3] = [
                bytemuck::cast([
                    normal[0].to_bits(),
                    normal[1].to_bits(),
                    normal[2].to_bits(),
                    part,
                ]),
                bytemuck::cast(uvs),
                bytemuck::cast(color),
            ];
            memory::push(
                &mut candidates,
                ((normal_and_part, uvs, color), place, Vertex { part, normal, corner }),
            )?;
        }
        candidates.sort_unstable_by_key(|&(bits, place, _)| (bits, place));
        for alike in candidates.chunk_by(|a, b| a.0 == b.0) {
            for &(_, place, _) in alike {
                fan[place] = Link::new(vertices.len(), fan[place].corner());
            }
            memory::push(&mut vertices, alike[0].2)?;
        }
    }
    Ok(vertices)
}

/// An attribute of some vertices, or nothing if none of them has it.
fn gather<const N: usize>(
    polygons: &Polygons,
    attribute: &Attribute<N>,
    vertices: &[Vertex],
    missing: [f32; N],
) -> Result<Vec<[f32; N]>> {
    let values =
        || vertices.par_iter().with_min_len(BLOCK).map(|it| polygons.value(attribute, it.corner));
    if attribute.values.is_empty() || values().all(|value| value.is_none()) {
        return Ok(Vec::new());
    }
    par_collect(values().map(|value| value.unwrap_or(missing)))
}
