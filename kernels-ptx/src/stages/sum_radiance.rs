//! Adds finished samples to the film, one at a time in sample order.

use kernel_std::math::{Vec4, max, vec4};
use kernel_std::{Batch, Film, FilmArg, Grid, Slots, kernel};

use super::plane;
use super::start_paths::DARK_SAMPLE;
use crate::film::add_sample;
use crate::{Listed, ListedArg};

kernel! {
    /// Adds a batch's samples to the film. `shadow` is that plane of the [matte](crate::film::matte), or 0.
    pub static SUM_RADIANCE = |grid, film: FilmArg, listed: ListedArg, shadow: u32| {
        run(grid, film, listed, shadow);
    };
}

/// Sums each plane of each pixel.
#[inline(always)]
fn run(grid: Grid, film: Film, listed: Listed, shadow: u32) {
    let Film { slots, sums, .. } = film;
    let Batch { tile, chunk, .. } = slots.batch;
    assert!(4 * slots.planes <= tile.pass_stride, "a pixel of the film is too small for a sample");
    grid.for_each(
        #[inline(always)]
        |index| {
            let pixel = tile.film_index(tile.pixel(listed.item(chunk.first_item + index)));
            for plane in 0..slots.planes {
                let at = pixel + 4 * plane;
                let mut sum = Vec4::ZERO;
                if chunk.continues != 0 {
                    sum = vec4(sums.get(at), sums.get(at + 1), sums.get(at + 2), sums.get(at + 3));
                }
                let first = index * chunk.samples;
                let mut turn = 0;
                let is_plain = (shadow == 0) | (plane != plane::COMBINED) & (plane != shadow);
                // With one load at a time, a GPU would mostly wait.
                while is_plain & (turn + 4 <= chunk.samples) {
                    let a = slots.get(plane, first + turn);
                    let b = slots.get(plane, first + turn + 1);
                    let c = slots.get(plane, first + turn + 2);
                    let d = slots.get(plane, first + turn + 3);
                    sum = add(film, plane, sum, turn, a);
                    sum = add(film, plane, sum, turn + 1, b);
                    sum = add(film, plane, sum, turn + 2, c);
                    sum = add(film, plane, sum, turn + 3, d);
                    turn += 4;
                }
                for turn in turn..chunk.samples {
                    let slot = first + turn;
                    let value = if is_plain {
                        slots.get(plane, slot)
                    } else {
                        caught(slots, plane, slot, shadow)
                    };
                    sum = add(film, plane, sum, turn, value);
                }
                for (channel, value) in (0..).zip(sum.to_array()) {
                    sums.set(at + channel, value);
                }
            }
        },
    );
}

/// A sample's radiance or its shadow. The light that a catcher has found is no part of the picture: it is taken
/// from what the catcher would get in the open. No sample finds more than that, so a caustic is no firefly.
#[inline(always)]
fn caught(slots: Slots, plane: u32, slot: u32, shadow: u32) -> Vec4 {
    let (found, open) = (slots.get(plane::COMBINED, slot), slots.get(shadow, slot));
    match (plane == shadow, open.w > 0.0) {
        (true, true) => (open - found.xyz().extend(0.0)).zip(Vec4::ZERO, max),
        (true, false) => Vec4::ZERO,
        (false, true) => DARK_SAMPLE,
        (false, false) => found,
    }
}

/// Adds the chunk's `turn`th sample. A value that is not finite, or would make the sum overflow, is left
/// out. Where that is a sample's radiance, the sample is counted as dropped and weighs as a dark one.
#[inline(always)]
fn add(film: Film, plane: u32, sum: Vec4, turn: u32, value: Vec4) -> Vec4 {
    let next = add_sample(sum, value, film.slots.batch.chunk.first_sample + turn);
    if next.is_finite() {
        next
    } else if plane == plane::COMBINED {
        film.dropped.fetch_add(0, 1);
        sum + DARK_SAMPLE
    } else {
        sum
    }
}
