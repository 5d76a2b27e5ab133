//! Closest hits and any hits.

use kernel_std::math::{Vec2, max, min};
use kernel_std::{Grid, Warp, Worker};
use tracer::Variant;
use tracer::geometry::{self, Query, REFILL_BELOW, Stack, Traversal};

use crate::{Ray, Scene, Visibility};

/// Where a ray meets a triangle. [`Scene::surface`] tells the rest.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Hit {
    /// How far along the ray, in lengths of its direction.
    pub t: f32,
    /// The weights of the triangle's second and third corner.
    pub barycentric: [f32; 2],
    /// Index into the scene's instances.
    pub instance: u32,
    leaf: u32,
}

impl Hit {
    /// What a buffer holds for a ray that met nothing. It has no surface.
    pub const MISS: Self =
        Self { t: f32::INFINITY, barycentric: [0.0; 2], instance: u32::MAX, leaf: u32::MAX };

    /// Whether it is [`MISS`](Hit::MISS).
    #[inline(always)]
    pub fn is_miss(&self) -> bool {
        self.instance == u32::MAX
    }

    #[inline(always)]
    pub(crate) fn packed(self) -> geometry::Hit {
        let barycentric = Vec2::from(self.barycentric);
        geometry::Hit { barycentric, leaf: self.leaf, instance: self.instance }
    }
}

/// What turns a traversal's distances into its ray's.
#[derive(Clone, Copy, Default)]
struct Units {
    /// The power of two that brought the direction near unit length, and so rounded nothing.
    scale: f32,
    /// The first float past the ray's start, for a distance too small for `scale` to keep exact.
    least_t: f32,
}

impl Units {
    #[inline(always)]
    fn hit(self, Traversal { t, hit, .. }: &Traversal) -> Option<Hit> {
        (!hit.is_miss()).then_some(Hit {
            t: max(t * self.scale, self.least_t),
            barycentric: [hit.barycentric.x, hit.barycentric.y],
            instance: hit.instance,
            leaf: hit.leaf,
        })
    }
}

impl<M: Variant> Scene<'_, M> {
    /// The nearest hit of a ray.
    ///
    /// Both sides of a triangle stop it, and a material's alpha lets it through as in a render. Of
    /// equally near hits, a front wins over a back, then the first instance, then the first triangle.
    #[inline(always)]
    pub fn closest_hit(&self, ray: Ray) -> Option<Hit> {
        self.trace(ray, Query::Closest)
    }

    /// Whether a ray meets anything, which is quicker to find than what it meets first. Glass stops it.
    #[inline(always)]
    pub fn any_hit(&self, ray: Ray) -> bool {
        self.trace(ray, Query::Any).is_some()
    }

    /// Spends a launch on one ray for each index, and hands each [closest hit](Scene::closest_hit) to
    /// `store`. A thread whose ray has ended takes another, which is faster where rays go apart.
    #[inline(always)]
    pub fn closest_hits(
        &self,
        grid: Grid,
        ray: impl FnMut(u32) -> Ray,
        store: impl FnMut(u32, Option<Hit>),
    ) {
        self.drive::<false>(grid, ray, store);
    }

    /// The same for [`any_hit`](Scene::any_hit).
    #[inline(always)]
    pub fn any_hits(
        &self,
        grid: Grid,
        ray: impl FnMut(u32) -> Ray,
        mut store: impl FnMut(u32, bool),
    ) {
        self.drive::<true>(
            grid,
            ray,
            #[inline(always)]
            |index, hit| store(index, hit.is_some()),
        );
    }

    /// A hit's primitive within its instance's mesh, and its triangle within that primitive.
    #[inline(always)]
    pub fn primitive_and_triangle(&self, hit: Hit) -> [u32; 2] {
        self.packed.geometry.primitive_and_triangle(hit.packed())
    }

    #[inline(always)]
    fn trace(&self, ray: Ray, query: Query) -> Option<Hit> {
        let (ray, units) = self.packed_ray(ray);
        units.hit(&self.packed.trace::<M>(ray, Warp::CURRENT, &mut Stack::default(), query))
    }

    #[inline(always)]
    fn drive<const ANY: bool>(
        &self,
        grid: Grid,
        ray: impl FnMut(u32) -> Ray,
        store: impl FnMut(u32, Option<Hit>),
    ) {
        #[cfg(target_arch = "x86_64")]
        if let Some(mut indices) = kernel_std::internal::avx2_indices(&grid) {
            let (mut ray, mut store) = (ray, store);
            return self.packed.trace_all::<M, _>(
                if ANY { Query::Any } else { Query::Closest },
                #[inline(always)]
                || {
                    let index = indices.next()?;
                    let (ray, units) = self.packed_ray(ray(index));
                    Some((ray, (index, units)))
                },
                #[inline(always)]
                |(index, units), traversal| store(index, units.hit(traversal)),
            );
        }
        let cold = &mut Cold::default();
        let traversal = Traversal::idle();
        let mut lane = Lane::<M, _, _, ANY> { scene: self, ray, store, cold, traversal };
        grid.drive(REFILL_BELOW, &mut lane);
    }

    /// The origin stays where it is whatever the bounds, so a triangle always has the same distance.
    #[inline(always)]
    fn packed_ray(&self, ray: Ray) -> (Option<geometry::Ray>, Units) {
        let exponent = (ray.direction.abs().max_component().to_bits() >> 23).clamp(1, 253);
        let scale = f32::from_bits((254 - exponent) << 23);
        let inverse_scale = f32::from_bits(exponent << 23);
        let mut packed = geometry::Ray::new(self.shift(ray.origin), ray.direction * scale);
        packed.min_t = ray.min_t * inverse_scale;
        packed.max_t = min(ray.max_t * inverse_scale, f32::MAX);
        packed.mask = ray.mask;
        packed.is_opaque = ray.is_opaque != 0;
        if packed.min_t < 0.0 {
            // From much farther back than the scene reaches, no box could be told from another.
            let reach = self.packed.geometry.nodes[0].reach() + packed.origin.abs().max_component();
            packed.min_t = max(packed.min_t, -2.0 * reach);
        }
        let has_length = (ray.min_t < ray.max_t) & (packed.min_t < packed.max_t);
        let may_hit = has_length & ray.mask.intersects(Visibility::ALL);
        (may_hit.then_some(packed), Units { scale, least_t: ray.min_t.next_up() })
    }
}

/// What a lane seldom needs. Beside the stack it lies in memory, and takes no registers.
#[derive(Default)]
struct Cold {
    stack: Stack,
    units: Units,
    index: u32,
}

struct Lane<'a, 's, M, R, S, const ANY: bool> {
    scene: &'a Scene<'s, M>,
    ray: R,
    store: S,
    cold: &'a mut Cold,
    traversal: Traversal,
}

impl<M, R, S, const ANY: bool> Worker for Lane<'_, '_, M, R, S, ANY>
where
    M: Variant,
    R: FnMut(u32) -> Ray,
    S: FnMut(u32, Option<Hit>),
{
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        let (ray, units) = self.scene.packed_ray((self.ray)(index));
        self.cold.units = units;
        self.cold.index = index;
        self.traversal = Traversal::start(ray);
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.traversal.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        let query = if ANY { Query::Any } else { Query::Closest };
        self.scene.packed.step::<M>(&mut self.traversal, warp, &mut self.cold.stack, query);
    }

    #[inline(always)]
    fn end(&mut self) {
        (self.store)(self.cold.index, self.cold.units.hit(&self.traversal));
    }
}
