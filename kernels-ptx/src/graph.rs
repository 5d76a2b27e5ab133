//! Kernels that evaluate a shader graph by itself. It is its scene's first program.

use kernel_std::math::{Vec2, Vec4, vec2};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain, arguments, kernel};
use tracer::graph::{Inputs, on_sky, run};
use tracer::sampler::{Sampler, dimension};
use tracer::{Scene, SceneArg};

use crate::film::add_sample;

kernel! {
    /// Draws the graph over the UV square.
    pub static GRAPH_ON_SQUARE = |grid, chunk: Plain<Chunk>, pixels: Input<u32>, means: Output<Vec4>, canvas: CanvasArg| {
        picture::<false>(grid, chunk, pixels, means, &canvas);
    };

    /// Draws the graph over the sphere, as an equirectangular map.
    pub static GRAPH_ON_SKY = |grid, chunk: Plain<Chunk>, pixels: Input<u32>, means: Output<Vec4>, canvas: CanvasArg| {
        picture::<true>(grid, chunk, pixels, means, &canvas);
    };

    /// The graph's value at each point.
    pub static GRAPH_AT_POINTS = |grid, chunk: Plain<Chunk>, points: Input<Inputs>, values: Output<Vec4>, scene: SceneArg| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let item = chunk.first_item + index;
                values.set(item, run(&scene, 0, &points[item as usize]));
            },
        );
    };

    /// The graph's value at each vertex.
    pub static GRAPH_HEIGHTS = |grid, chunk: Plain<Chunk>, vertices: Input<Inputs>, values: Output<f32>, scene: SceneArg| {
        heights(grid, chunk, vertices, values, &scene);
    };
}

arguments! {
    /// A picture to fill. An input record is a pixel's column, plus its row times 2¹⁶.
    pub struct CanvasArg => Canvas {
        /// The graph and its textures.
        pub scene: SceneArg,
        /// The picture's columns.
        pub width: u32,
        /// The picture's rows.
        pub height: u32,
        /// The samples that a pixel gets in all. One alone lies at its centre.
        pub samples: u32,
        /// Keys where in a pixel its samples lie.
        pub seed: u32,
    }
}

/// Adds a chunk's samples to the mean of each pixel of the UV square, or of a map of the sky.
#[inline(always)]
fn picture<const SKY: bool>(
    grid: Grid,
    chunk: Chunk,
    pixels: &[u32],
    means: Cells<Vec4>,
    canvas: &Canvas,
) {
    let Canvas { ref scene, width, height, samples, seed } = *canvas;
    grid.for_each(
        #[inline(always)]
        |index| {
            let item = chunk.first_item + index;
            let x = pixels[item as usize] & 0xffff;
            let y = pixels[item as usize] >> 16;
            let mut mean = if chunk.continues != 0 { means.get(item) } else { Vec4::ZERO };
            for sample in chunk.sample_range() {
                let within = match samples {
                    1 => Vec2::splat(0.5),
                    _ => Sampler::new(seed, [x, y], sample).point(dimension::PIXEL),
                };
                let point = vec2(
                    (x as f32 + within.x) / width as f32,
                    (y as f32 + within.y) / height as f32,
                );
                let value = match SKY {
                    true => on_sky(scene, 0, point).extend(1.0),
                    false => run(scene, 0, &Inputs::on_square(point)),
                };
                // Weighed before they are subtracted, so that no finite values overflow.
                let weight = 1.0 / (sample + 1) as f32;
                mean = add_sample(mean, value * weight - mean * weight, sample);
            }
            means.set(item, mean);
        },
    );
}

#[inline(always)]
fn heights(grid: Grid, chunk: Chunk, vertices: &[Inputs], heights: Cells<f32>, scene: &Scene) {
    grid.for_each(
        #[inline(always)]
        |index| {
            let item = chunk.first_item + index;
            heights.set(item, run(scene, 0, &vertices[item as usize]).x);
        },
    );
}
