//! How a transform stretches a surface, from a few samples of it. An instance so costs the same whatever its mesh.

use scene::glam::{DMat3, DVec2, DVec3, Vec2, Vec3, dvec2};
use scene::{CornerUvs, Primitive};

const SAMPLES: usize = 256;

/// For each sample, the object-space steps that span a unit square there.
pub(super) struct Stretch(Vec<[DVec3; 2]>);

/// The corners of each triangle.
pub(super) fn triangles(primitive: &Primitive) -> impl Iterator<Item = [DVec3; 3]> + Clone {
    let corner = |vertex: u32| Vec3::from(primitive.positions[vertex as usize]).as_dvec3();
    primitive.triangles.iter().map(move |corners| corners.map(corner))
}

pub(super) fn widen(corners: [[f32; 2]; 3]) -> [DVec2; 3] {
    corners.map(|uv| Vec2::from(uv).as_dvec2())
}

impl Stretch {
    /// Takes even steps through the weights. Returns their sum too.
    fn new(all: impl Iterator<Item = (f64, [DVec3; 2])> + Clone) -> (f64, Self) {
        let total: f64 = all.clone().map(|(weight, _)| weight).sum();
        let mut samples = Vec::new();
        let mut passed = 0.0;
        for (weight, steps) in all.filter(|&(weight, _)| weight > 0.0) {
            passed += weight;
            samples.resize((passed / total * SAMPLES as f64).round() as usize, steps);
        }
        (total, Self(samples))
    }

    /// The area of the chosen primitives, and samples whose squares are units of that area.
    pub(super) fn of_surface(primitives: &[Primitive], are_chosen: &[bool]) -> (f64, Self) {
        let chosen = primitives.iter().zip(are_chosen).filter(|(_, is_chosen)| **is_chosen);
        Self::new(chosen.flat_map(|(primitive, _)| triangles(primitive)).map(|[a, b, c]| {
            let double = (b - a).cross(c - a).length();
            (double / 2.0, [b - a, c - a].map(|edge| edge / double.sqrt()))
        }))
    }

    /// Samples whose steps are units of u and of v.
    pub(super) fn of_uvs(primitives: &[Primitive], uvs: &[CornerUvs]) -> Self {
        let all =
            primitives.iter().zip(uvs).flat_map(|(primitive, uvs)| triangles(primitive).zip(uvs));
        let sample = |([a, b, c], &uvs): ([DVec3; 3], _)| {
            let [origin, p, q] = widen(uvs);
            let [p, q] = [p - origin, q - origin];
            let steps = [(b - a) * q.y - (c - a) * p.y, (c - a) * p.x - (b - a) * q.x];
            (p.perp_dot(q).abs(), steps.map(|step| step / p.perp_dot(q)))
        };
        Self::new(all.map(sample)).1
    }

    fn transformed(&self, matrix: DMat3) -> impl Iterator<Item = (f64, DVec2)> {
        self.0.iter().map(move |steps| {
            let [u, v] = steps.map(|step| matrix * step);
            (u.cross(v).length(), dvec2(u.length(), v.length()))
        })
    }

    /// The mean area of a unit square in the world.
    pub(super) fn area(&self, matrix: DMat3) -> f64 {
        self.transformed(matrix).map(|(area, _)| area).sum::<f64>() / SAMPLES as f64
    }

    /// The texels across a unit of u and of v at which the density, averaged over the world's area, is 1.
    pub(super) fn lengths(&self, matrix: DMat3) -> DVec2 {
        let (mut areas, mut roots, mut sides) = (0.0, 0.0, DVec2::ZERO);
        for (area, lengths) in self.transformed(matrix) {
            areas += area;
            roots += area.sqrt();
            sides += lengths * area;
        }
        let aspect = (sides.x / sides.y).sqrt();
        Some(dvec2(aspect, 1.0 / aspect) * (areas / roots))
            .filter(|it| it.is_finite())
            .unwrap_or_default()
    }
}
