//! Mean curvature, fitted to the normals around a point.
//!
//! A sample finds one more point of the same instance, with rays that go round a rectangle: out above
//! the surface, down, back below it, and up. That meets a wall, a gentle slope, a sharp edge and the
//! underside of a plate alike. On a sphere the change of normal is the change of position times the
//! curvature, and the least-squares factor between the two is the quotient of the two sums.

use kernel_std::math::{Vec3, vec3};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::{Hit, Query, Ray, Stack};
use tracer::sampler::dimension;
use tracer::sampling::{self, Frame};
use tracer::surface::Surface;

use super::BakeArg;
use super::sample::{accumulate, exact_position, shading_normal};
use super::{Bake, Texel};

family! {
    /// Sums the product of the two changes, and the square of that of position, which is in units of
    /// the job's distance.
    #[uses(ALPHA_GRAPHS, NORMAL_GRAPHS)]
    #[registers(128, EXTENDED: 168)]
    pub static CURVATURE = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        run::<F>(grid, chunk, texels, sums, &job);
    };
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, chunk: Chunk, texels: &[Texel], sums: Cells<f32>, job: &Bake) {
    let mut stack = Stack::default();
    accumulate(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |warp, sample| {
            let [mut position, mut normal, mut out, mut up] = [Vec3::ZERO; 4];
            let mut root = 0;
            if let Some(sample) = sample {
                let surface = Surface::new(&job.scene.geometry, sample.point);
                let axis = surface.smooth_normal();
                let disk = sampling::disk(sample.sampler.point(dimension::direction(0)));
                out = Frame::around(axis).to_world(vec3(disk.x, disk.y, 0.0)) * job.distance;
                up = axis * (0.5 * disk.length() * job.distance);
                position = exact_position(&surface);
                normal = shading_normal::<F>(job, &surface);
                root = job.parts[sample.point.instance as usize].own_root;
            }

            let mut origin = position + up;
            let mut found = Hit::MISS;
            let mut heading = Vec3::ZERO;
            let mut legs = if sample.is_some() { 4 } else { 0 };
            while warp.any(legs > 0) {
                let leg = match legs {
                    4 => out,
                    3 => up * -2.0,
                    2 => -out,
                    _ => up,
                };
                let direction = leg.normalize_or(Vec3::ZERO);
                let ray = Ray { max_t: leg.length(), root, ..Ray::new(origin, direction) };
                let ray = (legs > 0).then_some(ray);
                let hit = job.scene.trace::<F>(ray, warp, &mut stack, Query::Closest).hit;
                origin += leg;
                legs -= 1;
                if !hit.is_miss() {
                    found = hit;
                    heading = direction;
                    legs = 0;
                }
            }
            if found.is_miss() {
                return Vec3::ZERO;
            }
            let other = Surface::new(&job.scene.geometry, found);
            // Seen from behind, it is not the surface's continuation.
            if other.side_normal(other.smooth_normal()).dot(heading) >= 0.0 {
                return Vec3::ZERO;
            }
            let step = (exact_position(&other) - position) * (1.0 / job.distance);
            vec3((shading_normal::<F>(job, &other) - normal).dot(step), step.dot(step), 0.0)
        },
    );
}
