//! The kernels of a render: the stages of a wavefront path tracer, and a megakernel.
//!
//! ```text
//! START ─► MARCH ─► ESCAPE ─► SCATTER ─► free        then SUM
//!            ▲         └► free    │
//!            └────────────────────┘
//! ```
//!
//! A stage that drains a queue sends each path to exactly one other.

use kernel_std::math::{Vec4, vec4};
use kernel_std::{Cells, Columns, FilmArg, QueueId, SlotsArg, Warp, Wave, WaveArg, Worker, kernel};

use crate::field::{Field, March};
use crate::path::{JobArg, Path};

/// Paths whose ray is to be marched.
pub const RAYS: QueueId = QueueId(1);
/// Paths that have met a surface.
pub const HITS: QueueId = QueueId(2);
/// The number of queues, with [`Wave::FREE`].
pub const QUEUES: u32 = 3;
/// The floats of a pixel: the sums of red, green and blue, and the number of samples.
pub const PIXEL_FLOATS: u32 = 4;

/// Lays out the state of the pool. The host measures it with this same function.
#[inline(always)]
pub fn paths<'a>(columns: &mut Columns<'a>) -> Cells<'a, Path> {
    columns.column()
}

kernel! {
    /// Gives free paths their slots.
    pub static START = |grid, wave: WaveArg, job: JobArg| {
        let paths = paths(&mut wave.columns());
        grid.for_each_gathered(wave.queues, RAYS, #[inline(always)] |i| {
            let (index, slot) = wave.new_path(i);
            paths.set(index, Path::start(&job, wave.slots, slot));
            Some(index)
        });
    };

    /// Marches the rays in [`RAYS`], and leaves them there. Rays take very different numbers of
    /// steps, so a lane that is done draws another.
    pub static MARCH = |grid, wave: WaveArg, job: JobArg| {
        let paths = paths(&mut wave.columns());
        let march = March::default();
        grid.drive(24, &mut Marcher { wave, paths, field: job.field, index: 0, march });
    };

    /// Ends the paths in [`RAYS`] that met nothing, and sends the rest to [`HITS`].
    pub static ESCAPE = |grid, wave: WaveArg, job: JobArg| {
        let paths = paths(&mut wave.columns());
        grid.for_each_routed(wave.queues, #[inline(always)] |i| {
            let index = wave.path(i);
            let mut path = paths.get(index);
            if !path.escape(&job) {
                return [Some(HITS.entry(index))];
            }
            path.end(wave.slots);
            [Some(Wave::FREE.entry(index))]
        });
    };

    /// Lights the paths in [`HITS`], and ends them or sends them back to [`RAYS`].
    pub static SCATTER = |grid, wave: WaveArg, job: JobArg| {
        let paths = paths(&mut wave.columns());
        grid.for_each_routed(wave.queues, #[inline(always)] |i| {
            let index = wave.path(i);
            let mut path = paths.get(index);
            if path.scatter(&job) {
                paths.set(index, path);
                return [Some(RAYS.entry(index))];
            }
            path.end(wave.slots);
            [Some(Wave::FREE.entry(index))]
        });
    };

    /// All the stages in one kernel.
    pub static MEGA = |grid, slots: SlotsArg, job: JobArg| {
        grid.for_each(#[inline(always)] |slot| {
            let mut path = Path::start(&job, slots, slot);
            loop {
                path.distance = path.march().finish(&job.field);
                if path.escape(&job) || !path.scatter(&job) {
                    break path.end(slots);
                }
            }
        });
    };

    /// Adds each pixel's samples to the film. Their order is fixed, and so are the bits of the sum.
    pub static SUM = |grid, film: FilmArg| {
        let tile = film.slots.batch.tile;
        let chunk = film.slots.batch.chunk;
        grid.for_each(#[inline(always)] |i| {
            let first = tile.film_index(tile.pixel(chunk.first_item + i));
            let old = |channel| film.sums.get(first + channel);
            let mut sum =
                if chunk.continues == 1 { vec4(old(0), old(1), old(2), old(3)) } else { Vec4::ZERO };
            for slot in i * chunk.samples..(i + 1) * chunk.samples {
                let sample = film.slots.get(0, slot);
                if sample.is_finite() {
                    sum += sample;
                } else {
                    film.dropped.fetch_add(0, 1);
                }
            }
            for (channel, value) in (0..).zip(sum.to_array()) {
                film.sums.set(first + channel, value);
            }
        });
    };
}

/// One lane of [`MARCH`].
struct Marcher<'w, 'f> {
    wave: Wave<'w>,
    paths: Cells<'w, Path>,
    field: Field<'f>,
    index: u32,
    march: March,
}

impl Worker for Marcher<'_, '_> {
    #[inline(always)]
    fn begin(&mut self, position: u32) {
        self.index = self.wave.path(position);
        self.march = self.paths.get(self.index).march();
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.march.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, _: Warp) {
        if self.march.is_busy() {
            self.march.step(&self.field);
        }
    }

    #[inline(always)]
    fn end(&mut self) {
        let distance = self.march.finish(&self.field);
        self.paths.set(self.index, Path { distance, ..self.paths.get(self.index) });
    }
}
