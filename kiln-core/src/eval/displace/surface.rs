//! One instance's surface, subdivided and in world space.
//!
//! A *vertex* has one set of attributes. A *point* is all the vertices in one place, across UV seams,
//! hard edges and primitives: it moves as one. A *fan* is those of a point's vertices that had one
//! normal: they get one normal again. Subdividing the triangles under each of the three numberings
//! gives the same fine triangles, which ties the three together.

use kernel_std::math::{Vec2, Vec3, Vec4};
use scene::glam::{DAffine3, DMat3, DQuat, DVec3};
use scene::graph::{Inputs, Varyings};
use scene::{Mesh, Primitive};

use super::subdivide::{Origin, Subdivided, subdivide};
use super::weld::weld;

/// Vertices are in one place if they are nearer than this fraction of the mesh's size.
const SAME_PLACE: f64 = 1e-6;
/// Unit normals are one if they are nearer than this.
const SAME_NORMAL: f64 = 1e-3;

pub(super) struct Surface<'a> {
    to_world: DAffine3,
    /// Takes normals to world space.
    turn: DMat3,
    submeshes: Vec<Submesh<'a>>,
    /// The fine triangles of all the submeshes, as points and as fans.
    point_triangles: Vec<[u32; 3]>,
    fan_triangles: Vec<[u32; 3]>,
    fans: usize,
    /// In object space.
    points: Vec<DVec3>,
}

/// A primitive, and its subdivision.
struct Submesh<'a> {
    coarse: &'a Primitive,
    fine: Subdivided,
    /// The point and the fan of each fine vertex.
    point_and_fan: Vec<[u32; 2]>,
    first_triangle: usize,
}

impl<'a> Surface<'a> {
    /// The transform must have an inverse.
    pub(super) fn new(mesh: &'a Mesh, to_world: DAffine3, cuts: u32) -> Self {
        let mut positions = Vec::new();
        let mut normals = Vec::new();
        let mut triangles = Vec::new();
        for primitive in &mesh.primitives {
            let first = positions.len() as u32;
            triangles.extend(primitive.triangles.iter().map(|corners| corners.map(|i| first + i)));
            positions.extend(primitive.positions.iter().copied().map(widen));
            normals.extend(primitive.normals.iter().copied().map(widen));
            normals.resize(positions.len(), DVec3::ZERO);
        }
        let ends = |pick: fn(DVec3, DVec3) -> DVec3| positions.iter().copied().reduce(pick);
        let size = ends(DVec3::min).zip(ends(DVec3::max)).map_or(0.0, |(a, b)| a.distance(b));
        let places = weld(&positions, |_| 0, SAME_PLACE * size);
        let sides = weld(&normals, |vertex| places[vertex], SAME_NORMAL);
        let renumbered = |numbers: &[u32]| -> Vec<_> {
            triangles.iter().map(|corners| corners.map(|i| numbers[i as usize])).collect()
        };
        let coarse_points = renumbered(&places);
        let coarse_fans = renumbered(&sides);
        let (points, fans) =
            rayon::join(|| subdivide(&coarse_points, cuts), || subdivide(&coarse_fans, cuts));

        let mut first_triangle = 0;
        let submesh = |coarse: &'a Primitive| {
            let fine = subdivide(&coarse.triangles, cuts);
            let mut point_and_fan = vec![[0; 2]; fine.origins.len()];
            for (index, corners) in (first_triangle..).zip(&fine.triangles) {
                for (i, &vertex) in corners.iter().enumerate() {
                    point_and_fan[vertex as usize] =
                        [points.triangles[index][i], fans.triangles[index][i]];
                }
            }
            let submesh = Submesh { coarse, point_and_fan, first_triangle, fine };
            first_triangle += submesh.fine.triangles.len();
            submesh
        };
        let submeshes = mesh.primitives.iter().map(submesh).collect();
        let point = |&(triangle, [x, y]): &Origin| {
            let [a, b, c] = coarse_points[triangle as usize].map(|i| positions[i as usize]);
            a + (b - a) * f64::from(x) + (c - a) * f64::from(y)
        };
        Self {
            to_world,
            turn: to_world.matrix3.inverse().transpose(),
            submeshes,
            points: points.origins.iter().map(point).collect(),
            point_triangles: points.triangles,
            fans: fans.origins.len(),
            fan_triangles: fans.triangles,
        }
    }

    /// Each fine vertex, as its submesh and its index there.
    pub(super) fn vertices(&self) -> impl Iterator<Item = (u32, u32)> {
        let of_submesh = |(index, submesh): (u32, &Submesh)| {
            (0..submesh.point_and_fan.len() as u32).map(move |i| (index, i))
        };
        (0..).zip(&self.submeshes).flat_map(of_submesh)
    }

    /// What a graph sees at a vertex.
    pub(super) fn inputs(&self, (submesh, vertex): (u32, u32)) -> Inputs {
        let submesh = &self.submeshes[submesh as usize];
        let vertex = vertex as usize;
        let coarse = submesh.coarse;
        let point = self.points[submesh.point_and_fan[vertex][0] as usize];
        let normal = narrow(self.world_normal(submesh, vertex));
        let [x, y, z, sign] = submesh.blend(&coarse.tangents, vertex).unwrap_or_default();
        let tangent = self.to_world.transform_vector3(widen([x, y, z])).normalize_or_zero();
        let mirrors = (sign < 0.0) != (self.turn.determinant() < 0.0);
        Inputs {
            at: Varyings {
                color: submesh.blend(&coarse.colors, vertex).map_or(Vec4::ONE, Vec4::from),
                uvs: [0, 1].map(|set| {
                    submesh.blend(&coarse.uvs[set], vertex).map_or(Vec2::ZERO, Vec2::from)
                }),
                position: narrow(self.to_world.transform_point3(point)),
                object_position: narrow(point),
                ..Varyings::default()
            },
            normal,
            tangent: narrow(tangent),
            bitangent_sign: if mirrors { -1.0 } else { 1.0 },
            direction: -normal,
            ..Inputs::default()
        }
    }

    fn world_normal(&self, submesh: &Submesh, vertex: usize) -> DVec3 {
        let coarse = submesh.coarse;
        let normal = submesh.blend(&coarse.normals, vertex).map(widen).unwrap_or_else(|| {
            let corners = coarse.triangles[submesh.fine.origins[vertex].0 as usize];
            let [a, b, c] = corners.map(|i| widen(coarse.positions[i as usize]));
            (b - a).cross(c - a)
        });
        (self.turn * normal).normalize_or_zero()
    }

    /// Moves each point by the mean height of its [`vertices`](Self::vertices), in world units, along
    /// their mean normal. Returns each primitive's new geometry, and the origins of its vertices.
    pub(super) fn displace(self, heights: &[f64]) -> Vec<(Primitive, Vec<Origin>)> {
        let moved = self.moved_points(heights);
        let before = self.fan_normals(&self.points);
        let after = self.fan_normals(&moved);
        let finish = |submesh: Submesh| {
            let positions: Vec<_> = submesh
                .point_and_fan
                .iter()
                .map(|&[point, _]| narrow(moved[point as usize]).to_array())
                .collect();
            let mut geometry = Primitive::new(positions, [], submesh.coarse.material);
            let count_if = |has: bool| if has { submesh.point_and_fan.len() } else { 0 };
            geometry.normals.reserve_exact(count_if(!submesh.coarse.normals.is_empty()));
            geometry.tangents.reserve_exact(count_if(!submesh.coarse.tangents.is_empty()));
            for (vertex, &[_, fan]) in submesh.point_and_fan.iter().enumerate() {
                // Turned as the surface has, so that normals which an artist has edited stay so.
                let turn = match (before[fan as usize], after[fan as usize]) {
                    (Some(before), Some(after)) => rotation_between(before, after),
                    _ => DQuat::IDENTITY,
                };
                let Some(normal) = submesh.blend(&submesh.coarse.normals, vertex) else { break };
                let normal = (turn * widen(normal)).normalize_or(DVec3::Z);
                geometry.normals.push(narrow(normal).to_array());
                if let Some([x, y, z, sign]) = submesh.blend(&submesh.coarse.tangents, vertex) {
                    let tangent = (turn * widen([x, y, z])).reject_from_normalized(normal);
                    let tangent = narrow(tangent.normalize_or(normal.any_orthonormal_vector()));
                    geometry.tangents.push(tangent.extend(1f32.copysign(sign)).to_array());
                }
            }
            geometry.triangles = submesh.fine.triangles;
            (geometry, submesh.fine.origins)
        };
        self.submeshes.into_iter().map(finish).collect()
    }

    /// The means weigh each corner by its angle, so they do not depend on how faces were cut up.
    fn moved_points(&self, mut heights: &[f64]) -> Vec<DVec3> {
        let mut sums = vec![(DVec3::ZERO, 0.0, 0.0); self.points.len()];
        for submesh in &self.submeshes {
            let triangles =
                submesh.fine.triangles.iter().zip(&self.point_triangles[submesh.first_triangle..]);
            for (vertices, points) in triangles {
                let corners =
                    points.map(|i| self.to_world.transform_point3(self.points[i as usize]));
                let flat = || {
                    let [a, b, c] = corners;
                    (b - a).cross(c - a).normalize_or_zero() * self.turn.determinant().signum()
                };
                for ((&vertex, &point), angle) in vertices.iter().zip(points).zip(angles(corners)) {
                    let normal = match submesh.coarse.normals.is_empty() {
                        true => flat(),
                        false => self.world_normal(submesh, vertex as usize),
                    };
                    let (normals, height, weight) = &mut sums[point as usize];
                    *normals += normal * angle;
                    *height += heights[vertex as usize] * angle;
                    *weight += angle;
                }
            }
            heights = &heights[submesh.point_and_fan.len()..];
        }
        let moved = |(&point, (normals, height, weight)): (&DVec3, (DVec3, f64, f64))| {
            // The two faces of a card cancel, and what rounding leaves of them is no direction.
            if normals.length() <= 1e-6 * weight {
                return point;
            }
            point + self.turn.transpose() * (normals.normalize() * (height / weight))
        };
        self.points.iter().zip(sums).map(moved).collect()
    }

    /// The object-space normal of the triangles around each fan, where the points are these.
    fn fan_normals(&self, points: &[DVec3]) -> Vec<Option<DVec3>> {
        let mut sums = vec![DVec3::ZERO; self.fans];
        for (corners, fans) in self.point_triangles.iter().zip(&self.fan_triangles) {
            let corners @ [a, b, c] = corners.map(|i| points[i as usize]);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for (&fan, angle) in fans.iter().zip(angles(corners)) {
                sums[fan as usize] += normal * angle;
            }
        }
        sums.into_iter().map(DVec3::try_normalize).collect()
    }
}

impl Submesh<'_> {
    /// An attribute at a fine vertex, unless the primitive lacks it.
    fn blend<const N: usize>(&self, values: &[[f32; N]], vertex: usize) -> Option<[f32; N]> {
        let (triangle, [x, y]) = self.fine.origins[vertex];
        let [a, b, c] = self.coarse.triangles[triangle as usize].map(|i| values.get(i as usize));
        let a = a?;
        let b = b?;
        let c = c?;
        Some(std::array::from_fn(|i| a[i] * (1.0 - x - y) + b[i] * x + c[i] * y))
    }
}

fn angles(corners: [DVec3; 3]) -> [f64; 3] {
    [0, 1, 2].map(|i| {
        let [first, second] = [1, 2].map(|next| corners[(i + next) % 3] - corners[i]);
        libm::atan2(first.cross(second).length(), first.dot(second))
    })
}

fn widen(vector: [f32; 3]) -> DVec3 {
    vector.map(f64::from).into()
}

fn narrow(vector: DVec3) -> Vec3 {
    vector.as_vec3().to_array().into()
}

/// The shortest rotation from one unit vector to another. For half a turn, glam would call the
/// platform's `sin` and `cos`.
#[allow(clippy::disallowed_methods, reason = "the case that reaches those is taken first")]
fn rotation_between(from: DVec3, to: DVec3) -> DQuat {
    if from.dot(to) >= -(1.0 - 2.0 * f64::EPSILON) {
        return DQuat::from_rotation_arc(from, to);
    }
    let (sin, cos) = libm::sincos(std::f64::consts::FRAC_PI_2);
    DQuat::from_vec4((from.any_orthonormal_vector() * sin).extend(cos))
}
