//! Renders the frames of a motion, with one scene on the device.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use device_api::{Progress, Watch};
use scene::Scene;
use xxhash_rust::xxh3::xxh3_128;

use super::motion::{Motion, Start};
use crate::error::require;
use crate::job::frame_list::FrameList;
use crate::job::kind::JobSpec;
use crate::render::job::RenderSpec;
use crate::{Error, Part, Picture, RenderSettings, Renderer, Result, Runner, Stats};

/// Where the frames of a sequence go.
pub trait Frames {
    /// Keeps the pictures of a frame, one for each pass.
    fn write(&mut self, frame: u32, pictures: &[Picture]) -> Result<()>;

    /// Where the frames go and how they are stored, in any words. A checkpoint serves only the same.
    fn destination(&self) -> String {
        String::new()
    }

    /// Whether a frame that the checkpoint has as written is still there. If not, it is rendered again.
    fn has(&self, _frame: u32) -> bool {
        true
    }
}

impl<F: FnMut(u32, &[Picture]) -> Result<()>> Frames for F {
    fn write(&mut self, frame: u32, pictures: &[Picture]) -> Result<()> {
        self(frame, pictures)
    }
}

impl Part {
    /// Its share of some frames: every Nth, since cost changes slowly along a sequence.
    pub fn frames(self, all: std::ops::RangeInclusive<u32>) -> impl Iterator<Item = u32> {
        all.skip(self.index() as usize).step_by(self.count() as usize)
    }
}

impl Runner<'_> {
    /// Renders the frames of a motion, or a part's share of them, on its one device. Its checkpoint lists the frames
    /// that are written, and a later run leaves those out. The digest is that of all the frames' digests.
    ///
    /// # Errors
    ///
    /// Those of a [`Renderer`] and of `frames`. Several devices, or a time limit, are refused.
    pub fn sequence(
        &self,
        (scene, settings): (&Scene, &RenderSettings),
        motion: &Motion,
        part: Option<Part>,
        frames: &mut dyn Frames,
        watch: &mut dyn Watch,
    ) -> Result<Stats> {
        let began = Instant::now();
        motion.check()?;
        require!(
            self.devices.len() == 1,
            "a sequence runs on one device; give each device a part of it"
        );
        require!(self.time_limit.is_none(), "a sequence cannot have a time limit");
        let part = part.unwrap_or(Part::WHOLE);
        let mut job = RenderSpec::new(scene, settings)?.identity();
        let samples = settings.tracing.samples;
        let named = [
            ("kind", "sequence".into()),
            ("motion", motion.identity()),
            ("output", frames.destination()),
            ("samples", samples.to_string()),
        ];
        job.extend(named.map(|(name, value)| (name.to_owned(), value)));
        let mut list = FrameList::open(self.checkpoint.as_deref(), job)?;
        let own = Vec::from_iter(part.frames(motion.frames()));
        let missing =
            Vec::from_iter(own.iter().filter(|&&it| list.digest(it).is_none() || !frames.has(it)));

        let each = settings.tile().pixels() * u64::from(samples);
        let [total, done] =
            [own.len(), own.len() - missing.len()].map(|count| each.saturating_mul(count as u64));
        let mut watch = Overall { watch, before: done, total };
        let mut renderer =
            Renderer::with_memory_limit(self.devices[0], scene, settings, self.memory_limit)?;
        let start = Start::of(&renderer)?;
        let mut share = renderer.device_stats();
        let mut dropped_samples = 0;
        for &frame in missing {
            motion.seek(&mut renderer, &start, frame)?;
            let tracing = Instant::now();
            let outcome = renderer.run(&mut watch)?;
            if !outcome.is_complete() {
                return Err(Error::Cancelled);
            }
            share.tracing_seconds += tracing.elapsed().as_secs_f64();
            share.samples += renderer.traced_samples();
            share.tiles += 1;
            dropped_samples += outcome.dropped_samples;
            let pictures = renderer.pictures()?;
            frames.write(frame, &pictures)?;
            list.add(frame, Picture::digest(&pictures));
            watch.before = watch.before.saturating_add(each);
        }
        share.peak_bytes = renderer.device_stats().peak_bytes;
        let digests = String::from_iter(own.iter().filter_map(|&frame| list.digest(frame)));
        let tracing_seconds = share.tracing_seconds;
        Ok(Stats {
            samples: Some(samples),
            seconds: began.elapsed().as_secs_f64(),
            dropped_samples,
            digest: format!("{:032x}", xxh3_128(digests.as_bytes())),
            checkpoint_error: list.error,
            ..Stats::of(vec![share], tracing_seconds)
        })
    }
}

/// Reports a frame's progress as that of the sequence.
struct Overall<'a> {
    watch: &'a mut dyn Watch,
    before: u64,
    total: u64,
}

impl Watch for Overall<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.watch.progress(Progress::new(self.before.saturating_add(progress.done), self.total))
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}
