//! The kernels by name.
//!
//! Those that evaluate a material come twice, so that a scene with no [extended](crate::material)
//! material pays neither for their registers and stack nor for the time that a driver compiles them.

use kernel_std::math::Vec4;
use kernel_std::{Chunk, ConversionArg, FilmArg, Input, Output, Plain, SlotsArg, WaveArg, kernel};

use crate::SceneArg;
use crate::bake::project::{self, ProjectionArg, Swept};
use crate::bake::{BakeArg, Texel, ambient_occlusion, curvature, shadow, surface_value, thickness};
use crate::graph::Inputs;
use crate::graph::records::{self, CanvasArg};
use crate::query::{self, Hit, Ray, TargetArg};
use crate::stages::convert_film::{self, Look};
use crate::stages::{
    JobArg, intersect, mega, shade_background, shade_surface, sort_hits, start_paths, sum_radiance,
    trace_shadows,
};

kernel! {
    /// See [`start_paths`].
    pub static START_PATHS = |grid, wave: WaveArg, job: JobArg| {
        start_paths::kernel(grid, wave, &job);
    };

    /// See [`intersect`].
    #[registers(80)]
    pub static INTERSECT = |grid, wave: WaveArg, job: JobArg| {
        intersect::kernel::<false>(grid, wave, &job);
    };

    /// See [`sort_hits`].
    pub static SORT_HITS = |grid, wave: WaveArg| {
        sort_hits::kernel(grid, wave);
    };

    /// See [`shade_background`].
    pub static SHADE_BACKGROUND = |grid, wave: WaveArg, job: JobArg| {
        shade_background::kernel::<false>(grid, wave, &job);
    };

    /// See [`shade_surface`].
    #[registers(128)]
    pub static SHADE_SURFACE = |grid, wave: WaveArg, job: JobArg| {
        shade_surface::kernel::<false>(grid, wave, &job);
    };

    /// See [`trace_shadows`].
    #[registers(80)]
    pub static TRACE_SHADOWS = |grid, wave: WaveArg, job: JobArg| {
        trace_shadows::kernel::<false>(grid, wave, &job.scene);
    };

    /// See [`mega`].
    #[registers(128)]
    pub static MEGA = |grid, slots: SlotsArg, job: JobArg| {
        mega::kernel::<false>(grid, slots, &job);
    };

    /// See [`sum_radiance`].
    pub static SUM_RADIANCE = |grid, film: FilmArg| {
        sum_radiance::kernel(grid, film);
    };

    /// See [`convert_film`].
    pub static CONVERT_FILM = |grid, conversion: ConversionArg, look: Plain<Look>| {
        convert_film::kernel(grid, conversion, look);
    };

    /// See [`ambient_occlusion`].
    #[registers(80)]
    pub static AMBIENT_OCCLUSION = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        ambient_occlusion::kernel::<false, false>(grid, chunk, texels, sums, &job);
    };

    /// See [`ambient_occlusion`].
    #[registers(96)]
    pub static BENT_NORMAL = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        ambient_occlusion::kernel::<false, true>(grid, chunk, texels, sums, &job);
    };

    /// See [`thickness`].
    #[registers(96)]
    pub static THICKNESS = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        thickness::kernel::<false>(grid, chunk, texels, sums, &job);
    };

    /// See [`curvature`].
    #[registers(128)]
    pub static CURVATURE = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        curvature::kernel::<false>(grid, chunk, texels, sums, &job);
    };

    /// See [`shadow`].
    #[registers(128)]
    pub static SHADOW = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        shadow::kernel::<false>(grid, chunk, texels, sums, &job);
    };

    /// See [`surface_value`].
    pub static SURFACE_VALUE = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        surface_value::kernel::<false>(grid, chunk, texels, sums, &job);
    };

    /// See [`project::discount_misses`].
    pub static DISCOUNT_MISSES = |grid, moved: Input<Texel>, sums: Output<f32>, swept: Plain<Swept>| {
        project::discount_misses(grid, moved, sums, swept);
    };

    /// See [`project`].
    #[registers(80)]
    pub static PROJECT = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, moved: Output<Texel>, job: ProjectionArg| {
        project::kernel::<false>(grid, chunk, texels, moved, &job);
    };
}

kernel! {
    /// [`INTERSECT`] where a graph drives alpha.
    #[registers(128)]
    pub static INTERSECT_EXTENDED = |grid, wave: WaveArg, job: JobArg| {
        intersect::kernel::<true>(grid, wave, &job);
    };

    /// [`TRACE_SHADOWS`] where a graph drives alpha.
    #[registers(128)]
    pub static TRACE_SHADOWS_EXTENDED = |grid, wave: WaveArg, job: JobArg| {
        trace_shadows::kernel::<true>(grid, wave, &job.scene);
    };

    /// [`SHADE_BACKGROUND`] where a graph gives the sky.
    pub static SHADE_BACKGROUND_EXTENDED = |grid, wave: WaveArg, job: JobArg| {
        shade_background::kernel::<true>(grid, wave, &job);
    };

    /// [`SHADE_SURFACE`] for extended materials in a scene with no graph. Without programs the compiler
    /// drops the interpreter, which halves the driver's time for a file with glass or a clearcoat.
    #[registers(128)]
    pub static SHADE_SURFACE_LAYERED = |grid, wave: WaveArg, job: JobArg| {
        let mut job = job;
        job.scene.shaders.programs = &[];
        shade_surface::kernel::<true>(grid, wave, &job);
    };

    /// [`SHADE_SURFACE`] for extended materials in a scene with graphs.
    #[registers(168)]
    pub static SHADE_SURFACE_EXTENDED = |grid, wave: WaveArg, job: JobArg| {
        shade_surface::kernel::<true>(grid, wave, &job);
    };

    /// [`MEGA`] for all of those.
    #[registers(168)]
    pub static MEGA_EXTENDED = |grid, slots: SlotsArg, job: JobArg| {
        mega::kernel::<true>(grid, slots, &job);
    };

    /// [`AMBIENT_OCCLUSION`] where a graph drives alpha or a normal.
    #[registers(128)]
    pub static AMBIENT_OCCLUSION_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        ambient_occlusion::kernel::<true, false>(grid, chunk, texels, sums, &job);
    };

    /// [`BENT_NORMAL`] likewise.
    #[registers(128)]
    pub static BENT_NORMAL_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        ambient_occlusion::kernel::<true, true>(grid, chunk, texels, sums, &job);
    };

    /// [`THICKNESS`] likewise.
    #[registers(128)]
    pub static THICKNESS_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        thickness::kernel::<true>(grid, chunk, texels, sums, &job);
    };

    /// [`CURVATURE`] likewise.
    #[registers(168)]
    pub static CURVATURE_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        curvature::kernel::<true>(grid, chunk, texels, sums, &job);
    };

    /// [`SHADOW`] for extended materials, or where a graph gives the sky.
    #[registers(168)]
    pub static SHADOW_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        shadow::kernel::<true>(grid, chunk, texels, sums, &job);
    };

    /// [`SURFACE_VALUE`] for extended materials.
    #[registers(128)]
    pub static SURFACE_VALUE_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        surface_value::kernel::<true>(grid, chunk, texels, sums, &job);
    };

    /// [`PROJECT`] where a graph drives alpha.
    #[registers(128)]
    pub static PROJECT_EXTENDED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, moved: Output<Texel>, job: ProjectionArg| {
        project::kernel::<true>(grid, chunk, texels, moved, &job);
    };

    /// A graph over the UV square. See [`records::picture`].
    pub static GRAPH_ON_SQUARE = |grid, chunk: Plain<Chunk>, pixels: Input<u32>, means: Output<Vec4>, canvas: CanvasArg| {
        records::picture::<false>(grid, chunk, pixels, means, &canvas);
    };

    /// A graph over the sphere. See [`records::picture`].
    pub static GRAPH_ON_SKY = |grid, chunk: Plain<Chunk>, pixels: Input<u32>, means: Output<Vec4>, canvas: CanvasArg| {
        records::picture::<true>(grid, chunk, pixels, means, &canvas);
    };

    /// See [`records::heights`].
    pub static GRAPH_HEIGHTS = |grid, chunk: Plain<Chunk>, vertices: Input<Inputs>, heights: Output<f32>, scene: SceneArg| {
        records::heights(grid, chunk, vertices, heights, &scene);
    };
}

kernel! {
    /// See [`query`].
    #[registers(80)]
    pub static CLOSEST_HITS = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<Hit>, target: TargetArg| {
        query::kernel::<_, false>(grid, chunk, rays, hits, &target);
    };

    /// [`CLOSEST_HITS`] where a graph drives alpha.
    #[registers(128)]
    pub static CLOSEST_HITS_EXTENDED = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<Hit>, target: TargetArg| {
        query::kernel::<_, true>(grid, chunk, rays, hits, &target);
    };

    /// See [`query`].
    #[registers(72)]
    pub static ANY_HITS = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<u32>, target: TargetArg| {
        query::kernel::<_, false>(grid, chunk, rays, hits, &target);
    };

    /// [`ANY_HITS`] where a graph drives alpha.
    #[registers(128)]
    pub static ANY_HITS_EXTENDED = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<u32>, target: TargetArg| {
        query::kernel::<_, true>(grid, chunk, rays, hits, &target);
    };
}
