//! Adds finished samples to the film, one at a time in sample order.

use kernel_std::math::{Vec4, vec4};
use kernel_std::{Batch, Film, FilmArg, Grid, kernel};

use super::plane;
use super::start_paths::DARK_SAMPLE;
use crate::film::add_sample;

kernel! {
    /// Adds a batch's samples to the film.
    pub static SUM_RADIANCE = |grid, film: FilmArg| {
        run(grid, film);
    };
}

/// Sums each plane of each pixel. A value that is not finite, or would make the sum overflow, is
/// left out. Where that is a sample's radiance, the sample is counted as dropped and weighs as a dark
/// one.
#[inline(always)]
fn run(grid: Grid, film: Film) {
    let Film { slots, sums, dropped } = film;
    let Batch { tile, chunk, .. } = slots.batch;
    assert!(4 * slots.planes <= tile.pass_stride, "a pixel of the film is too small for a sample");
    grid.for_each(
        #[inline(always)]
        |index| {
            let pixel = tile.film_index(tile.pixel(chunk.first_item + index));
            for plane in 0..slots.planes {
                let at = pixel + 4 * plane;
                let mut sum = Vec4::ZERO;
                if chunk.continues != 0 {
                    sum = vec4(sums.get(at), sums.get(at + 1), sums.get(at + 2), sums.get(at + 3));
                }
                for turn in 0..chunk.samples {
                    let value = slots.get(plane, index * chunk.samples + turn);
                    let next = add_sample(sum, value, chunk.first_sample + turn);
                    if next.is_finite() {
                        sum = next;
                    } else if plane == plane::COMBINED {
                        sum += DARK_SAMPLE;
                        dropped.fetch_add(0, 1);
                    }
                }
                for (channel, value) in (0..).zip(sum.to_array()) {
                    sums.set(at + channel, value);
                }
            }
        },
    );
}
