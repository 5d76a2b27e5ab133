//! The kernels by name.
//!
//! Those that may evaluate a material come twice, so that a scene without shader graphs does not
//! pay for the interpreter's registers and stack.

use kernel_std::{Chunk, ConversionArg, FilmArg, Input, Output, Plain, SlotsArg, WaveArg, kernel};

use crate::bake::project::{self, ProjectionArg};
use crate::bake::{BakeArg, Texel, ambient_occlusion, curvature, shadow, surface_value, thickness};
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
    #[registers(72)]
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
    #[registers(96)]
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

    /// See [`project`].
    #[registers(80)]
    pub static PROJECT = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, moved: Output<Texel>, job: ProjectionArg| {
        project::kernel::<false>(grid, chunk, texels, moved, &job);
    };
}
