//! A scene as the kernels see it.

use kernel_std::math::{Vec2, Vec3};
use kernel_std::{Input, Plain, Warp, arguments};

use crate::Variant;
use crate::geometry::{GeometryArg, Query, Ray, Store, Traversal};
use crate::graph::ShadersArg;
use crate::light::LightsArg;
use crate::material::{Material, MaterialAlpha};
use crate::texture::TexturesArg;

arguments! {
    /// A packed scene. Its world space may be shifted, so that the geometry is near the origin.
    pub struct SceneArg => Scene {
        /// The triangles, the instances and their BVH.
        pub geometry: GeometryArg,
        /// The materials that the triangles index.
        pub materials: Input<Material>,
        /// The graphs of the materials and of the sky.
        pub shaders: ShadersArg,
        /// The images of the materials and of the graphs.
        pub textures: TexturesArg,
        /// The emitters, the lamps and the sky.
        pub lights: LightsArg,
        /// The [tables](crate::bsdf::TABLES) of the lobes' albedos, up to the last that is read.
        pub albedos: Input<Vec2>,
        /// The lowest and the highest corner of a box around all volumes.
        pub volume_bounds: Plain<[Vec3; 2]>,
        /// 1 if the scene has [`Features::GLASS`](crate::Features::GLASS).
        pub has_glass: u32,
        /// 1 if shadow rays pass solid and rough glass as they do panes.
        pub shadows_pass_glass: u32,
    }
}

impl Scene<'_> {
    /// Traces a ray to its end, through the holes of the materials. The whole warp must call this; a
    /// lane with no ray gets a miss.
    #[inline(always)]
    pub fn trace<F: Variant>(
        &self,
        ray: Option<Ray>,
        warp: Warp,
        stack: &mut impl Store,
        query: Query,
    ) -> Traversal {
        let mut traversal = Traversal::start(ray);
        while warp.any(traversal.is_busy()) {
            self.step::<F>(&mut traversal, warp, stack, query);
        }
        traversal
    }

    /// The same for one thread, which may be the only one of its warp that has a ray.
    #[inline(always)]
    pub fn trace_alone<F: Variant>(&self, ray: &Ray, query: Query) -> Traversal {
        Traversal::new(ray).finish_alone(&self.geometry, &MaterialAlpha::<F>::new(self), query)
    }

    /// Traces the rays that `next` gives, in a [stream](crate::geometry::Stream). Each goes to `end` in its turn, with
    /// the value that came beside it.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn trace_all<F: Variant, T: Copy>(
        &self,
        query: Query,
        mut next: impl FnMut() -> Option<(Option<Ray>, T)>,
        mut end: impl FnMut(T, &Traversal),
    ) {
        use crate::geometry::Stream;

        let mut stream = Stream::default();
        let mut values = arrayvec::ArrayVec::<T, { Stream::CAPACITY }>::new();
        loop {
            while !values.is_full()
                && let Some((ray, value)) = next()
            {
                stream.push(ray, query);
                values.push(value);
            }
            let traversals = stream.finish(&self.geometry, &MaterialAlpha::<F>::new(self));
            for (&value, traversal) in values.iter().zip(traversals) {
                end(value, traversal);
            }
            if !values.is_full() {
                return;
            }
            values.clear();
        }
    }

    /// One [step](Traversal::step) of a traversal, for kernels that give idle lanes new rays meanwhile.
    #[inline(always)]
    pub fn step<F: Variant>(
        &self,
        traversal: &mut Traversal,
        warp: Warp,
        stack: &mut impl Store,
        query: Query,
    ) {
        traversal.step(&self.geometry, &MaterialAlpha::<F>::new(self), warp, stack, query);
    }
}
