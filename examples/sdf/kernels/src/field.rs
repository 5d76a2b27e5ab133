//! Shapes that melt into each other, and rays through their distance field.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, max, min, vec2, vec3};
use kernel_std::{Input, Plain, arguments};

/// A ray that comes this near has hit.
const NEAR: f32 = 2e-4;
/// A ray that has come this far has left the scene.
const FAR: f32 = 200.0;
/// A ray that takes more steps is grazing a surface, and counts as having left.
const MOST_STEPS: u32 = 400;

/// The points within `radius` of a box or of a level circle. A box of no size gives a sphere.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    pub centre: Vec3,
    pub radius: f32,
    /// Half the sides of the box.
    pub half_size: Vec3,
    /// The radius of the circle, or 0 for a box.
    pub ring: f32,
    pub albedo: Vec3,
    /// The share of the light that it reflects as a mirror does.
    pub gloss: f32,
}

impl Shape {
    #[inline(always)]
    fn distance(&self, point: Vec3) -> f32 {
        let p = point - self.centre;
        if self.ring > 0.0 {
            return vec2(vec2(p.x, p.z).length() - self.ring, p.y).length() - self.radius;
        }
        let past = p.abs() - self.half_size;
        past.map(|d| max(d, 0.0)).length() + min(past.max_component(), 0.0) - self.radius
    }
}

/// The sun and the sky.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Daylight {
    pub sky_radiance: Vec3,
    /// The direction towards the sun, of unit length.
    pub to_sun: Vec3,
    pub sun_irradiance: Vec3,
}

/// A pinhole camera.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    pub position: Vec3,
    /// The direction through the picture's first corner.
    pub corner: Vec3,
    /// The step in direction from one column of pixels to the next.
    pub right: Vec3,
    /// The step in direction from one row of pixels to the next.
    pub down: Vec3,
}

arguments! {
    /// All that the kernels know of the scene.
    pub struct FieldArg => Field {
        pub shapes: Input<Shape>,
        pub daylight: Plain<Daylight>,
        /// Shapes nearer to each other than this melt together. It is above 0.
        pub melt: f32,
    }
}

impl Field<'_> {
    /// The distance to the nearest surface, or a little less.
    #[inline(always)]
    pub fn distance(&self, point: Vec3) -> f32 {
        let mut nearest = FAR;
        for shape in self.shapes {
            let distance = shape.distance(point);
            let overlap = max(self.melt - (nearest - distance).abs(), 0.0);
            nearest = min(nearest, distance) - overlap * overlap / (4.0 * self.melt);
        }
        nearest
    }

    /// The shape whose material a point has. There must be a shape.
    #[inline(always)]
    pub fn nearest_shape(&self, point: Vec3) -> &Shape {
        let mut nearest = &self.shapes[0];
        for shape in self.shapes {
            if shape.distance(point) < nearest.distance(point) {
                nearest = shape;
            }
        }
        nearest
    }

    /// The normal at a hit, and a point just off the surface for rays to leave from.
    #[inline(always)]
    pub fn surface(&self, hit: Vec3) -> (Vec3, Vec3) {
        let mut gradient = Vec3::ZERO;
        for (x, y) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
            let corner = vec3(x, y, x * y);
            gradient += corner * self.distance(corner.mul_add(10.0 * NEAR, hit));
        }
        let normal = gradient.normalize_or(vec3(0.0, 1.0, 0.0));
        (normal, normal.mul_add(10.0 * NEAR, hit))
    }
}

/// A ray on its way, by sphere tracing (Hart, 1996).
#[derive(Clone, Copy, Debug, Default)]
pub struct March {
    origin: Vec3,
    direction: Vec3,
    travelled: f32,
    steps_left: u32,
    has_hit: bool,
}

impl March {
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction, steps_left: MOST_STEPS, ..Self::default() }
    }

    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.steps_left > 0
    }

    #[inline(always)]
    pub fn step(&mut self, field: &Field) {
        let distance = field.distance(self.direction.mul_add(self.travelled, self.origin));
        self.travelled += distance;
        self.has_hit = distance < NEAR;
        self.steps_left =
            if self.has_hit || self.travelled > FAR { 0 } else { self.steps_left - 1 };
    }

    /// Takes the steps that are left, and gives the distance to the hit, or infinity.
    #[inline(always)]
    pub fn finish(mut self, field: &Field) -> f32 {
        while self.is_busy() {
            self.step(field);
        }
        if self.has_hit { self.travelled } else { f32::INFINITY }
    }
}
