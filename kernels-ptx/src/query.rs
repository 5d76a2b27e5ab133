//! Rays in, hits out, for those who want only the tracing.

use bytemuck::{Pod, Zeroable};
use kernel_scene::internal::ShiftedArg;
use kernel_scene::{Scene, Visibility};
use kernel_std::{Chunk, Input, Output, Plain, arguments};
use tracer::{NONE, Variant};

family! {
    /// The nearest hit of each of the chunk's rays.
    #[uses(ALPHA_GRAPHS)]
    #[registers(80, EXTENDED: 128)]
    pub static CLOSEST_HITS = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<Hit>, target: TargetArg| {
        let scene = Scene::<F>::new(target.scene);
        let first = chunk.first_item;
        scene.closest_hits(
            grid,
            #[inline(always)] |i| target.ray(rays, first + i),
            #[inline(always)] |i, hit| hits.set(first + i, Hit::new(&scene, hit)),
        );
    };
}

family! {
    /// 1 for each of the chunk's rays that meets anything, and 0 for the others.
    #[uses(ALPHA_GRAPHS)]
    #[registers(72, EXTENDED: 128)]
    pub static ANY_HITS = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<u32>, target: TargetArg| {
        let first = chunk.first_item;
        Scene::<F>::new(target.scene).any_hits(
            grid,
            #[inline(always)] |i| target.ray(rays, first + i),
            #[inline(always)] |i, is_hit| hits.set(first + i, is_hit.into()),
        );
    };
}

family! {
    /// The surface at the nearest hit of each of the chunk's rays.
    #[uses(ALPHA_GRAPHS)]
    #[registers(96, EXTENDED: 128)]
    pub static SURFACES = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<SurfaceHit>, target: TargetArg| {
        let scene = Scene::<F>::new(target.scene);
        let first = chunk.first_item;
        scene.closest_hits(
            grid,
            #[inline(always)] |i| target.ray(rays, first + i),
            #[inline(always)] |i, hit| hits.set(first + i, SurfaceHit::new(&scene, hit)),
        );
    };
}

arguments! {
    /// Rows of floats. A step may be 0, or negative by wrapping round.
    pub struct ArrayArg => Array {
        /// All that it spans.
        pub values: Input<f32>,
        /// The index of the first row's first float.
        pub first: u32,
        /// The step from one row to the next.
        pub row_step: u32,
        /// The step within a row.
        pub column_step: u32,
        /// Fills the struct up to its alignment.
        pub padding: u32,
    }
}

impl Array<'_> {
    #[inline(always)]
    fn get(&self, row: u32, column: u32) -> f32 {
        let steps =
            row.wrapping_mul(self.row_step).wrapping_add(column.wrapping_mul(self.column_step));
        self.values[self.first.wrapping_add(steps) as usize]
    }

    #[inline(always)]
    fn vector(&self, row: u32) -> [f32; 3] {
        [self.get(row, 0), self.get(row, 1), self.get(row, 2)]
    }
}

/// The points `origin + t × direction` of world space, for `t` strictly between two bounds.
///
/// A ray that has no direction or no length, or a NaN, misses. Its layout is that of eight floats.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// The point at `t` = 0.
    pub origin: [f32; 3],
    /// Where it starts. With the `t` of a hit here, the same ray finds the next hit.
    pub min_t: f32,
    /// The direction, of any length.
    pub direction: [f32; 3],
    /// Where it ends, which may be at infinity.
    pub max_t: f32,
}

impl Ray {
    /// A ray from its origin on, with no end.
    pub const fn new(origin: [f32; 3], direction: [f32; 3]) -> Self {
        Self { origin, min_t: 0.0, direction, max_t: f32::INFINITY }
    }
}

/// Where a ray meets a triangle. Its layout is that of three floats and three `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// How far along the ray, in lengths of its direction.
    pub t: f32,
    /// The weights of the triangle's second and third corner.
    pub barycentric: [f32; 2],
    /// Index into the scene's instances.
    pub instance: u32,
    /// Index into the primitives of that instance's mesh.
    pub primitive: u32,
    /// Index into that primitive's triangles.
    pub triangle: u32,
}

impl Hit {
    /// What a buffer of hits holds for a ray that meets nothing.
    pub const MISS: Self = Self {
        t: f32::INFINITY,
        barycentric: [0.0; 2],
        instance: NONE,
        primitive: NONE,
        triangle: NONE,
    };

    #[inline(always)]
    fn new<F: Variant>(scene: &Scene<F>, hit: Option<kernel_scene::Hit>) -> Self {
        let Some(hit) = hit else { return Self::MISS };
        let [primitive, triangle] = scene.primitive_and_triangle(hit);
        Self { t: hit.t, barycentric: hit.barycentric, instance: hit.instance, primitive, triangle }
    }
}

/// A hit and the surface there, in world space. Its layout is that of its fields, in order.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct SurfaceHit {
    /// The distance and the triangle. For a miss it is [`Hit::MISS`], and all else is zero.
    pub hit: Hit,
    /// The point.
    pub position: [f32; 3],
    /// The unit normal of the triangle's front.
    pub geometric_normal: [f32; 3],
    /// The unit normal that the vertices give, before any normal map.
    pub normal: [f32; 3],
    /// The two UV sets.
    pub uvs: [[f32; 2]; 2],
    /// Index into the scene's materials.
    pub material: u32,
}

impl SurfaceHit {
    #[inline(always)]
    fn new<F: Variant>(scene: &Scene<F>, hit: Option<kernel_scene::Hit>) -> Self {
        let Some(found) = hit else { return Self { hit: Hit::MISS, ..Self::zeroed() } };
        let surface = scene.surface(found);
        let [first, second] = surface.uvs();
        Self {
            hit: Hit::new(scene, hit),
            position: surface.position().to_array(),
            geometric_normal: surface.geometric_normal().to_array(),
            normal: surface.normal().to_array(),
            uvs: [first.to_array(), second.to_array()],
            material: surface.material(),
        }
    }
}

arguments! {
    /// What the rays are traced through.
    pub struct TargetArg => Target {
        /// The scene.
        pub scene: ShiftedArg,
        /// If these have any values, the rays come from them, and the input records are not read.
        pub origins: ArrayArg,
        /// Three floats to a row, like the origins.
        pub directions: ArrayArg,
        /// One float to a row.
        pub min_t: ArrayArg,
        /// The same.
        pub max_t: ArrayArg,
        /// The rays meet the instances that are visible to one of these kinds.
        pub mask: Plain<Visibility>,
        /// 1 if they ignore the holes of materials.
        pub is_opaque: u32,
    }
}

impl Target<'_> {
    #[inline(always)]
    fn ray(&self, rays: &[Ray], item: u32) -> kernel_scene::Ray {
        let Ray { origin, min_t, direction, max_t } = if self.origins.values.is_empty() {
            rays[item as usize]
        } else {
            let (origin, direction) = (self.origins.vector(item), self.directions.vector(item));
            Ray {
                origin,
                min_t: self.min_t.get(item, 0),
                direction,
                max_t: self.max_t.get(item, 0),
            }
        };
        let mut ray = kernel_scene::Ray::new(origin.into(), direction.into());
        ray.min_t = min_t;
        ray.max_t = max_t;
        ray.mask = self.mask;
        ray.opaque(self.is_opaque != 0)
    }
}
