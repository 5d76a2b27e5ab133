//! Cuts a mesh into charts and packs them onto one sheet, with `uvunwrap`.

use rayon::prelude::*;
use scene::glam::{DMat3, DVec2, DVec3, Vec3, uvec2};
use scene::{Mesh, Primitive};
use uvunwrap::{Density, MeshInput, Options, Packing};

use super::stretch::triangles;
use super::{BLOCK, Placing, Receiver, Sheet, UnwrapSettings, refusal, too_many_charts};
use crate::Result;

/// A sheet is made for its smallest instance, but for none that is smaller than this share of the largest, whose
/// padding grows with it.
const LEAST_SCALE: f64 = 1.0 / 4.0;

/// Light jumps where shading normals differ by more than 30°, so a chart ends there.
const HARD_COSINE: f64 = 0.866;

/// Flattening a chart takes time that grows faster than its triangles, so it gets about this many at most.
const CHART_TRIANGLES: f64 = 4000.0;

/// A mesh with more triangles than this is packed in rows, which is faster and a little looser.
const NESTED_TRIANGLES: usize = 200_000;

/// A mesh that `is_alone` on a square page gets the highest density that fits, and `density` is only a guess at that.
pub(super) fn cut(
    mesh: &Mesh,
    receiver: &Receiver,
    settings: &UnwrapSettings,
    density: f64,
    is_alone: bool,
) -> Result<Sheet> {
    let page = settings.largest_page() / BLOCK * BLOCK;
    let chosen =
        || mesh.primitives.iter().zip(&receiver.primitives).filter(|it| *it.1).map(|it| it.0);
    let (matrix, scale) = reference(&receiver.placings);
    let mut positions = Vec::new();
    let mut indices = Vec::new();
    // Counted from a vertex of its own, a mesh far from its origin keeps its precision.
    let origin = chosen().flat_map(triangles).next().map_or(DVec3::ZERO, |corners| corners[0]);
    for primitive in chosen() {
        let first = positions.len() as u32;
        indices.extend(primitive.triangles.as_flattened().iter().map(|vertex| first + vertex));
        let placed =
            |&at: &[f32; 3]| (matrix * (Vec3::from(at).as_dvec3() - origin)).as_vec3().to_array();
        positions.extend(primitive.positions.iter().map(placed));
    }
    let count = indices.len() / 3;
    let area = receiver.area * scale * scale;
    let reach = positions.iter().map(|&at| Vec3::from(at).as_dvec3().length()).fold(0.0, f64::max);
    let room = page.as_dvec2();
    let mut density =
        density.min((room.element_product() / area).sqrt()).min(room.max_element() / reach);

    let seams = hard_edges(chosen(), 1.0 / (density * scale));
    let input = [MeshInput { seams: Some(&seams), ..MeshInput::new(&positions, &indices) }];
    let name = || match mesh.name.as_str() {
        "" => format!("mesh {}", receiver.mesh),
        name => format!("mesh \"{name}\""),
    };
    for _ in 0..8 {
        let options = Options {
            density: match is_alone {
                true => Density::Auto { page_size: page.x },
                false => Density::Fixed { texels_per_unit: density as f32, page_size: None },
            },
            padding: settings.padding,
            block_align: 2 * settings.padding >= BLOCK,
            max_chart_area: (area * CHART_TRIANGLES / count as f64) as f32,
            packing: if count > NESTED_TRIANGLES { Packing::Fast } else { Packing::Shape },
            ..Options::default()
        };
        let atlas = uvunwrap::generate(&input, &options)
            .map_err(|error| refusal(format!("{} cannot be unwrapped: {error}", name())))?;
        if atlas.page_count > 1 {
            break;
        }
        let size = uvec2(atlas.width, atlas.height);
        if size.cmpgt(page).any() {
            density *= 0.95 * (room / size.as_dvec2()).min_element();
            continue;
        }
        let output = &atlas.meshes[0];
        let corners =
            |triangle: &[u32; 3]| triangle.map(|vertex| output.vertices[vertex as usize].uv);
        let mut all = output.indices.as_chunks().0.iter().map(corners);
        let own = |(primitive, &is_chosen): (&Primitive, &bool)| {
            all.by_ref().take(if is_chosen { primitive.triangles.len() } else { 0 }).collect()
        };
        let uvs = mesh.primitives.iter().zip(&receiver.primitives).map(own).collect();
        return Ok(Sheet {
            uvs,
            bounds: [DVec2::ZERO, DVec2::ONE],
            inset: 0,
            least: size.as_dvec2(),
            fitted_density: is_alone.then_some(atlas.texels_per_unit.into()),
        });
    }
    Err(too_many_charts(&name(), page))
}

/// The shape in which a mesh is unwrapped, and its scale: that of its instances if they all have one shape, and
/// else its own.
fn reference(placings: &[Placing]) -> (DMat3, f64) {
    let scales = || placings.iter().map(|placing| placing.scale);
    let scale = scales().fold(f64::MAX, f64::min).max(LEAST_SCALE * scales().fold(0.0, f64::max));
    let unit = |placing: &Placing| placing.matrix * (1.0 / placing.scale);
    let shape = |placing: &Placing| unit(placing).transpose() * unit(placing);
    let first = &placings[0];
    let are_alike = placings.iter().all(|placing| shape(placing).abs_diff_eq(shape(first), 0.05));
    (if are_alike { unit(first) } else { DMat3::IDENTITY } * scale, scale)
}

/// For each edge of each triangle, whether it is hard. One that is shorter than `least` is not worth the padding.
fn hard_edges<'a>(primitives: impl Iterator<Item = &'a Primitive>, least: f64) -> Vec<[bool; 3]> {
    let mut sides = Vec::new();
    let mut count = 0;
    for primitive in primitives {
        for (vertices, corners @ [a, b, c]) in primitive.triangles.iter().zip(triangles(primitive))
        {
            let flat = (b - a).cross(c - a);
            let normal = |corner: usize| {
                let stored = primitive.normals.get(vertices[corner] as usize);
                stored.map_or(flat, |&normal| Vec3::from(normal).as_dvec3())
            };
            for (start, end) in [(0, 1), (1, 2), (2, 0)] {
                if corners[start].distance(corners[end]) >= least {
                    let bits = |corner: usize| {
                        corners[corner].as_vec3().to_array().map(|x| (x + 0.0).to_bits())
                    };
                    let edge = (bits(start).min(bits(end)), bits(start).max(bits(end)));
                    sides.push((
                        edge,
                        count,
                        start,
                        (normal(start) + normal(end)).normalize_or_zero(),
                    ));
                }
            }
            count += 1;
        }
    }
    sides.par_sort_by_key(|side| side.0);
    let mut seams = vec![[false; 3]; count];
    for edge in sides.chunk_by(|a, b| a.0 == b.0) {
        if edge.iter().any(|side| side.3.dot(edge[0].3) < HARD_COSINE) {
            edge.iter().for_each(|&(_, triangle, corner, _)| seams[triangle][corner] = true);
        }
    }
    seams
}
