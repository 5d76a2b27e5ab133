//! As much of a model's shape as it takes to choose a view of it and to frame that.

use rayon::prelude::*;
use scene::glam::{DMat3, DVec3, IVec3, Vec3, ivec3};
use scene::{Alpha, Bounds, Instance, Material, Mesh, Primitive, Scene, Visibility};

/// About this many triangles stand for all.
const FACES: u64 = 1 << 16;

/// A hull falls a little short, so this many of the lowest objects have all their vertices looked at.
const LOWEST_OBJECTS: usize = 16;

/// Some points of a convex hull, and some faces.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) points: Vec<DVec3>,
    /// Each a normal times an area, and whether the back shows too.
    faces: Vec<(DVec3, bool)>,
    /// The index of the instance that has the most room in its box.
    pub(super) largest: Option<usize>,
    /// The height of the lowest vertex, a floor's included.
    pub(super) lowest: Option<f64>,
}

impl Outline {
    /// Adds what the camera can see of a scene, but for one material, and for the scene's own floor if it `skips_floor`.
    pub(super) fn add(&mut self, scene: &Scene, left_out: Option<usize>, skips_floor: bool) {
        let shows = |part: &&Primitive| {
            Some(part.material) != left_out && !is_invisible(&scene.materials[part.material])
        };
        let own = |mesh: &Mesh| {
            let parts = mesh.primitives.par_iter().filter(shows);
            extremes(parts.flat_map(|part| {
                let mut is_used = vec![false; part.positions.len()];
                part.triangles
                    .as_flattened()
                    .iter()
                    .for_each(|&vertex| is_used[vertex as usize] = true);
                let vertices = part.positions.par_iter().zip(is_used).with_min_len(1 << 12);
                vertices.filter_map(|(&at, is_used)| is_used.then(|| Vec3::from(at).as_dvec3()))
            }))
        };
        let local: Vec<Vec<DVec3>> = scene.meshes.par_iter().map(own).collect();
        let is_seen = |(_, it): &(usize, &Instance)| {
            it.visibility.intersects(Visibility::CAMERA)
                && !local[it.mesh].is_empty()
                && has_area(it)
        };
        let (indices, mut seen): (Vec<_>, Vec<_>) =
            scene.instances.iter().enumerate().filter(is_seen).unzip();
        let points = |instance: &&Instance| {
            let transform = instance.transform;
            local[instance.mesh].iter().map(move |&point| transform.transform_point3(point))
        };
        let boxes: Vec<Bounds> = seen.par_iter().map(|instance| around(points(instance))).collect();
        let mut by_height = Vec::from_iter(boxes.iter().map(|it| it.min.y).zip(&seen));
        by_height.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, instance) in by_height.into_iter().take(LOWEST_OBJECTS) {
            for part in scene.meshes[instance.mesh].primitives.iter().filter(shows) {
                let corners = part.triangles.as_flattened().par_iter().with_min_len(1 << 14);
                let heights = corners.map(|&it| {
                    instance
                        .transform
                        .transform_point3(Vec3::from(part.positions[it as usize]).as_dvec3())
                        .y
                });
                self.lowest = heights.chain(self.lowest).min_by(f64::total_cmp);
            }
        }
        let volumes = boxes.iter().map(|it| (it.max - it.min).element_product());
        self.largest =
            volumes.zip(indices).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index);
        floor(&boxes).filter(|_| skips_floor).into_iter().for_each(|index| _ = seen.remove(index));
        let placed = seen.par_iter().flat_map_iter(points);
        self.points = extremes(self.points.par_iter().copied().chain(placed));

        let counts = Vec::from_iter(scene.meshes.iter().map(Mesh::triangle_count));
        let step = (seen.iter().map(|it| counts[it.mesh]).sum::<u64>() / FACES + 1) as usize;
        let mut skipped = 0;
        for instance in seen {
            let matrix = instance.transform.matrix3;
            let turn = matrix.determinant().signum();
            let parts = scene.meshes[instance.mesh].primitives.iter();
            for part in parts.filter(shows) {
                let is_double = scene.materials[part.material].double_sided;
                for triangle in part.triangles.iter().skip(skipped).step_by(step) {
                    let [a, b, c] = triangle
                        .map(|it| matrix * Vec3::from(part.positions[it as usize]).as_dvec3());
                    self.faces.push(((b - a).cross(c - a) * turn, is_double));
                }
                skipped = (skipped + step - part.triangles.len() % step) % step;
            }
        }
    }

    /// The box of its points. An empty scene has that of the origin.
    pub(super) fn bounds(&self) -> Bounds {
        around(self.points.iter().copied())
    }

    /// The area that its faces show to a viewer in this direction, hidden ones included.
    pub(super) fn area_towards(&self, direction: DVec3) -> f64 {
        let shown = |&(normal, is_double): &(DVec3, bool)| {
            let area = normal.dot(direction);
            if is_double { area.abs() } else { area.max(0.0) }
        };
        self.faces.iter().map(shown).sum()
    }
}

/// A scale of zero is a usual way to hide a part.
fn has_area(instance: &Instance) -> bool {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = instance.transform.matrix3;
    [x.cross(y), y.cross(z), z.cross(x)] != [DVec3::ZERO; 3]
}

fn is_invisible(material: &Material) -> bool {
    let is_clear = match material.alpha {
        Alpha::Mask { cutoff } => material.base_color[3] < cutoff,
        Alpha::Blend => material.base_color[3] == 0.0,
        _ => false,
    };
    is_clear && material.shaders.is_empty()
}

fn around(points: impl Iterator<Item = DVec3>) -> Bounds {
    let both = |a: Bounds, b: Bounds| Bounds { min: a.min.min(b.min), max: a.max.max(b.max) };
    points.map(|point| Bounds { min: point, max: point }).reduce(both).unwrap_or_default()
}

/// The object that all others stand on, if it is flat and would make them small in the picture.
fn floor(objects: &[Bounds]) -> Option<usize> {
    let width = |it: &Bounds| (it.max - it.min).with_y(0.0).length();
    let (index, floor) =
        objects.iter().enumerate().max_by(|a, b| width(a.1).total_cmp(&width(b.1)))?;
    let others = objects.iter().enumerate().filter(|it| it.0 != index);
    let rest = around(others.flat_map(|(_, it)| [it.min, it.max]));
    let size = rest.max - rest.min;
    let is_flat = floor.max.y - floor.min.y < 0.02 * width(floor);
    let is_under = floor.max.y < rest.min.y + 0.25 * size.y && size.y > 0.05 * width(&rest);
    (is_flat && is_under && width(floor) > 1.5 * size.length()).then_some(index)
}

/// The points that reach furthest in each of 98 directions. Their hull falls short of a sphere by under 4%.
fn extremes(points: impl ParallelIterator<Item = DVec3>) -> Vec<DVec3> {
    let grid = (0..125).map(|cell| ivec3(cell % 5, cell / 5 % 5, cell / 25) - 2);
    let directions =
        Vec::from_iter(grid.filter(|&it| it % 2 != IVec3::ZERO).map(|it| it.as_dvec3()));
    let none = || vec![(f64::NEG_INFINITY, DVec3::ZERO); directions.len()];
    // Of equals the first stays, so the threads change nothing.
    let keep = |best: &mut (f64, DVec3), other: (f64, DVec3)| {
        if other.0 > best.0 {
            *best = other;
        }
    };
    let add = |mut best: Vec<_>, point: DVec3| {
        best.iter_mut()
            .zip(&directions)
            .for_each(|(best, along)| keep(best, (along.dot(point), point)));
        best
    };
    let best = points.fold(none, add).reduce(none, |mut first, second| {
        first.iter_mut().zip(second).for_each(|(best, other)| keep(best, other));
        first
    });
    let mut found = Vec::new();
    for (reach, point) in best {
        if reach.is_finite() && !found.contains(&point) {
            found.push(point);
        }
    }
    found
}
