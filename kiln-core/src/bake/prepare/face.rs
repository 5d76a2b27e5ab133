//! The baked triangles, and their geometry in the plane of texels.

use std::ops::Range;

use rayon::prelude::*;
use scene::glam::{DVec2, DVec3, Vec2, Vec3, dvec2};
use scene::{Primitive, Scene};

use super::layout::Canvas;
use super::roles::{Target, primitives, refusal};
use super::sets::TextureSets;
use crate::bake::options::BakeTarget;
use crate::bake::settings::BakeSettings;
use crate::{AtlasRect, Result};

/// The most baked triangles, instances counted.
const MOST_FACES: u64 = scene::limits::TRIANGLES;

/// How far, in UV space, a layout may stray over the border of its square.
const STRAY: f64 = 0.01;

/// A UV that is less than this from the border of a UDIM tile was meant for it. It allows for 16-bit UVs.
const TILE_ROUNDING: f64 = 3e-5;

/// A triangle of a baked instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Face {
    /// Its UVs, in texels.
    pub(crate) corners: [DVec2; 3],
    pub(crate) instance: u32,
    pub(crate) primitive: u32,
    pub(crate) triangle: u32,
    /// The index of its texture set, or 0 in a bake that has none.
    pub(crate) set: u16,
    /// Whether it has an area in the world. One that has none is never seen, and never baked.
    pub(crate) is_visible: bool,
    has_uv_area: bool,
}

/// All the triangles of the targets, in order.
pub(crate) fn faces(scene: &Scene, targets: &[Target], job: &BakeSettings) -> Result<Vec<Face>> {
    let meshes = targets.iter().map(|target| &scene.meshes[scene.instances[target.instance].mesh]);
    let count: u64 = meshes.map(scene::Mesh::triangle_count).sum();
    if count > MOST_FACES {
        return Err(refusal(format_args!("{count} triangles to bake are more than {MOST_FACES}")));
    }
    let size = dvec2(job.size[0].into(), job.size[1].into());
    scene::host::claim(count * size_of::<Face>() as u64)?;
    let objects = Vec::from_iter(targets.iter().map(|target| target.instance));
    let sets = TextureSets::new(scene, &objects, job.target)?;
    let mut faces = Vec::with_capacity(count as usize);
    for &Target { instance, .. } in targets {
        for (index, primitive) in (0..).zip(primitives(scene, instance)) {
            let uvs = primitive.uvs.get(job.uv_set).map_or(&[][..], Vec::as_slice);
            let own_uv = |vertex: u32| {
                let uv =
                    Vec2::from(uvs.get(vertex as usize).copied().unwrap_or_default()).as_dvec2();
                let is_on_border = (uv - uv.round()).abs().cmplt(DVec2::splat(TILE_ROUNDING));
                if job.target == BakeTarget::Udim {
                    DVec2::select(is_on_border, uv.round(), uv)
                } else {
                    uv
                }
            };
            let placed = job.level.as_ref().and_then(|level| {
                let uvs = level.atlas.uvs(scene.instances[instance].mesh, index as usize);
                Some((uvs, level.atlas.rect(instance)?))
            });
            let set = sets.of(instance, primitive.material) as u16;
            let face = |(triangle, vertices): (usize, &[u32; 3])| {
                // The UVs as they are stored, and as they lie in the plane of tiles.
                let (stored, uvs) = match placed {
                    None => (vertices.map(own_uv), vertices.map(own_uv)),
                    Some((uvs, rect)) => {
                        let stored = uvs
                            .get(triangle)
                            .copied()
                            .unwrap_or_default()
                            .map(|uv| Vec2::from(uv).as_dvec2());
                        (stored, stored.map(|uv| on_page(uv, rect)))
                    }
                };
                let mut face = Face {
                    corners: uvs.map(|uv| (uv * size).map(snap)),
                    instance: instance as u32,
                    primitive: index,
                    triangle: triangle as u32,
                    set,
                    is_visible: false,
                    has_uv_area: false,
                };
                let is_left_out = placed.is_some_and(|(uvs, _)| uvs.is_empty());
                face.is_visible = !is_left_out && has_area(face.world_corners(scene));
                face.has_uv_area = has_uv_area(stored) && face.determinant() != 0.0;
                face
            };
            faces.par_extend(
                primitive.triangles.par_iter().enumerate().with_min_len(1024).map(face),
            );
        }
    }
    if job.target.has_unit_squares() {
        bring_home(&mut faces, sets.pictures(), size);
    }
    Ok(faces)
}

/// An atlas' pages are UDIM tiles.
fn on_page(uv: DVec2, rect: AtlasRect) -> DVec2 {
    uv * DVec2::from(rect.scale) + DVec2::from(rect.offset) + Canvas::square(rect.page)
}

/// A texture repeats, so a layout that lies wholly in another square means the same as in the first.
/// Exporters that negate v, or add 1 to it, write such files. Each texture set then goes to its own tile.
fn bring_home(faces: &mut [Face], sets: usize, size: DVec2) {
    let mut bounds = vec![[DVec2::INFINITY, DVec2::NEG_INFINITY]; sets];
    for face in faces.iter().filter(|face| face.is_drawn()) {
        let ([low, high], [own_low, own_high]) =
            (&mut bounds[usize::from(face.set)], face.bounds());
        (*low, *high) = (low.min(own_low), high.max(own_high));
    }
    let shift = |(set, [low, high]): (u32, [DVec2; 2])| {
        let shift = (low.midpoint(high) / size).floor() * size;
        let is_elsewhere = shift.is_finite() && fits([low - shift, high - shift], size);
        (if is_elsewhere { shift } else { DVec2::ZERO }) - Canvas::square(set) * size
    };
    let shifts = Vec::from_iter((0..).zip(bounds).map(shift));
    for Face { corners, set, .. } in faces {
        *corners = corners.map(|corner| corner - shifts[usize::from(*set)]);
    }
}

/// Whether some bounds keep to the first square of this size.
pub(crate) fn fits([low, high]: [DVec2; 2], size: DVec2) -> bool {
    low.min(size - high).cmpge(-STRAY * size).all()
}

/// UVs that were meant to lie on a line miss it by their rounding.
fn has_uv_area([a, b, c]: [DVec2; 3]) -> bool {
    let rounding = a.abs().max(b.abs()).max(c.abs()) * f64::from(f32::EPSILON);
    let extent = a.max(b).max(c) - a.min(b).min(c);
    (b - a).perp_dot(c - a).abs() > rounding.x * extent.y + rounding.y * extent.x
}

/// A triangle that is narrower than the rounding of its length, as at the pole of many a sphere, has
/// no normal to speak of.
fn has_area([a, b, c]: [DVec3; 3]) -> bool {
    let longest_squared =
        a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    (b - a).cross(c - a).length() > f64::from(f32::EPSILON) * longest_squared
}

/// A UV meant for a texel's border misses it by its rounding, and would touch the next texel.
fn snap(texels: f64) -> f64 {
    let border = texels.round();
    if (texels - border).abs() <= border.abs() * f64::from(f32::EPSILON) { border } else { texels }
}

/// The texels of one row that a face covers, counted from the left of the plane.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) covered: Range<f64>,
    /// Those that lie wholly inside it.
    pub(crate) whole: Range<f64>,
}

impl Face {
    pub(crate) fn primitive<'s>(&self, scene: &'s Scene) -> &'s Primitive {
        &primitives(scene, self.instance as usize)[self.primitive as usize]
    }

    pub(crate) fn vertices(&self, scene: &Scene) -> [usize; 3] {
        self.primitive(scene).triangles[self.triangle as usize].map(|vertex| vertex as usize)
    }

    pub(crate) fn world_corners(&self, scene: &Scene) -> [DVec3; 3] {
        let positions = &self.primitive(scene).positions;
        let instance = self.instance as usize;
        let transform = scene.instances[instance].transform;
        self.vertices(scene).map(|i| transform.transform_point3(Vec3::from(positions[i]).into()))
    }

    /// The object-space unit normals at its corners.
    pub(crate) fn normals(&self, scene: &Scene) -> [DVec3; 3] {
        let Primitive { positions, normals, .. } = self.primitive(scene);
        let vertices = self.vertices(scene);
        if !normals.is_empty() {
            return vertices.map(|i| Vec3::from(normals[i]).into());
        }
        let [a, b, c] = vertices.map(|i| DVec3::from(Vec3::from(positions[i])));
        [(b - a).cross(c - a).normalize_or_zero(); 3]
    }

    pub(crate) fn world_area(&self, scene: &Scene) -> f64 {
        let [a, b, c] = self.world_corners(scene);
        (b - a).cross(c - a).length() / 2.0
    }

    /// With a tile of this size for its unit.
    pub(crate) fn in_tiles(&self, size: DVec2) -> Self {
        Self { corners: self.corners.map(|corner| corner / size), ..*self }
    }

    /// Twice its area in texels, which is negative if its UVs are mirrored.
    fn determinant(&self) -> f64 {
        let [a, b, c] = self.corners;
        (b - a).perp_dot(c - a)
    }

    /// Whether it has an area in the world, and one in the plane.
    pub(crate) fn is_drawn(&self) -> bool {
        self.is_visible && self.has_uv_area
    }

    pub(crate) fn bounds(&self) -> [DVec2; 2] {
        let [a, b, c] = self.corners;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    /// How the weights of its second and third corner change over a step in the plane.
    pub(crate) fn weight_change(&self, step: DVec2) -> DVec2 {
        let [a, b, c] = self.corners;
        dvec2(step.perp_dot(c - a), (b - a).perp_dot(step)) / self.determinant()
    }

    /// The weights of its second and third corner at a point of the plane.
    pub(crate) fn weights(&self, point: DVec2) -> DVec2 {
        self.weight_change(point - self.corners[0])
    }

    /// Whether all three weights at a point are above `least`.
    pub(crate) fn holds(&self, point: DVec2, least: f64) -> bool {
        let DVec2 { x, y } = self.weights(point);
        x.min(y).min(1.0 - x - y) > least
    }

    /// The texels of the row below `top` that it touches, or else whose centre it holds. A centre on
    /// an edge belongs to the face to its right or below it.
    pub(crate) fn span(&self, top: f64, by_centre: bool) -> Option<Span> {
        let [low, high] = self.bounds();
        let bottom = top + 1.0;
        let covered = if by_centre {
            if !(low.y..high.y).contains(&(top + 0.5)) {
                return None;
            }
            let [left, right] = self.crossings(top + 0.5);
            (left - 0.5).ceil()..(right - 0.5).ceil()
        } else {
            if high.y <= top || bottom <= low.y {
                return None;
            }
            let inside = self.corners.iter().filter(|corner| (top..=bottom).contains(&corner.y));
            let ends =
                inside.map(|corner| [corner.x; 2]).chain([top, bottom].map(|y| self.crossings(y)));
            let [left, right] = ends.fold(NO_CROSSINGS, widen);
            left.floor()..right.ceil()
        };
        let [a, b] = self.crossings(top);
        let [c, d] = self.crossings(bottom);
        let spans_row = low.y <= top && bottom <= high.y;
        Some(Span {
            covered,
            whole: if spans_row { a.max(c).ceil()..b.min(d).floor() } else { 0.0..0.0 },
        })
    }

    /// Where a level line enters and leaves it. Faces that share an edge agree on its crossing.
    fn crossings(&self, y: f64) -> [f64; 2] {
        let [a, b, c] = self.corners;
        let crossing = |(from, to): (DVec2, DVec2)| {
            let (upper, lower) = if from.y < to.y { (from, to) } else { (to, from) };
            let along = || upper.x + (y - upper.y) * (lower.x - upper.x) / (lower.y - upper.y);
            (upper.y..=lower.y)
                .contains(&y)
                .then(|| [if y == lower.y { lower.x } else { along() }; 2])
        };
        let sloping = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from.y != to.y);
        sloping.filter_map(crossing).fold(NO_CROSSINGS, widen)
    }

    /// Its part of the texel whose top left is `origin`, relative to that corner.
    pub(crate) fn clip(&self, origin: DVec2) -> Polygon {
        let mut polygon = Polygon { corners: Default::default(), len: 3 };
        polygon.corners[..3].copy_from_slice(&self.corners.map(|corner| corner - origin));
        for (axis, border, inwards) in
            [(0, 0.0, 1.0), (0, 1.0, -1.0), (1, 0.0, 1.0), (1, 1.0, -1.0)]
        {
            polygon.cut(axis, border, inwards);
        }
        polygon
    }
}

const NO_CROSSINGS: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

fn widen([left, right]: [f64; 2], [low, high]: [f64; 2]) -> [f64; 2] {
    [left.min(low), right.max(high)]
}

/// A convex polygon.
#[derive(Clone, Debug)]
pub(crate) struct Polygon {
    /// Seven would do, but rounding could make a cut add half as many again.
    corners: [DVec2; 13],
    len: usize,
}

impl Polygon {
    /// Keeps what lies on one side of a border (Sutherland and Hodgman, 1974).
    fn cut(&mut self, axis: usize, border: f64, inwards: f64) {
        let depth = |point: DVec2| (point[axis] - border) * inwards;
        if self.corners[..self.len].iter().all(|&corner| depth(corner) >= 0.0) {
            return;
        }
        let old = self.corners;
        let len = std::mem::take(&mut self.len);
        let mut keep = |point| {
            self.corners[self.len] = point;
            self.len += 1;
        };
        let mut from = old[len - 1];
        for &to in &old[..len] {
            if depth(from) * depth(to) < 0.0 {
                let mut crossing = from + (to - from) * (depth(from) / (depth(from) - depth(to)));
                crossing[axis] = border;
                keep(crossing);
            }
            if depth(to) >= 0.0 {
                keep(to);
            }
            from = to;
        }
    }

    /// The triangles of a fan, each with its area.
    pub(crate) fn triangles(&self) -> impl ExactSizeIterator<Item = ([DVec2; 3], f64)> {
        (2..self.len).map(|last| {
            let [a, b, c] = [0, last - 1, last].map(|index| self.corners[index]);
            ([a, b, c], (b - a).perp_dot(c - a).abs() / 2.0)
        })
    }

    pub(crate) fn area(&self) -> f64 {
        self.triangles().map(|(_, area)| area).sum()
    }

    /// A point inside it: the mean of its corners.
    pub(crate) fn middle(&self) -> DVec2 {
        self.corners[..self.len].iter().sum::<DVec2>() / self.len.max(1) as f64
    }
}
