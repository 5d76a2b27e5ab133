//! Traces paths into sample slots, in split or mega mode, and sums the slots into a film.

use std::ops::{ControlFlow, Range};

use kernel_std::{Batch, FilmArg, Plain, QueueId, Refill, SlotsArg, Tile, Wave, WaveArg};

use super::sweep::{Pace, sweep};
use super::workspace::Pool;
use crate::{
    Bound, Buffer, DeviceInfo, Error, Mode, Outcome, Queue, Result, Samples, Watch, Workspace,
};

/// A kernel of a split pipeline, with an index for each path in its input queue.
#[derive(Clone, Debug)]
pub struct Stage {
    kernel: Bound<WaveArg>,
    input: QueueId,
    drains: bool,
}

impl Stage {
    /// A stage that sends each path on to another queue. Its input is empty afterwards.
    pub fn draining(input: QueueId, kernel: Bound<WaveArg>) -> Self {
        Self { kernel, input, drains: true }
    }

    /// A stage that leaves its paths in their queue, for a later stage.
    pub fn reading(input: QueueId, kernel: Bound<WaveArg>) -> Self {
        Self { kernel, input, drains: false }
    }
}

#[derive(Clone, Debug)]
enum PathKernels {
    Split { start: Bound<WaveArg>, stages: Vec<Stage> },
    Mega(Bound<SlotsArg>),
}

/// A renderer's kernels: those that fill the sample slots, and one that sums them.
#[derive(Clone, Debug)]
pub struct Pipeline {
    kernels: PathKernels,
    sum: Bound<FilmArg>,
}

impl Pipeline {
    /// A wavefront tracer, with a kernel for each stage. In each round, `start` gives free paths their slots and queues
    /// them, and then the stages run in order. A stage sends a path that has ended to
    /// [`Wave::FREE`], which `start` reads and so cannot append to.
    pub fn split(start: Bound<WaveArg>, stages: Vec<Stage>, sum: Bound<FilmArg>) -> Self {
        Self { kernels: PathKernels::Split { start, stages }, sum }
    }

    /// A megakernel, which traces whole paths. Its indices are the slots.
    pub fn mega(trace: Bound<SlotsArg>, sum: Bound<FilmArg>) -> Self {
        Self { kernels: PathKernels::Mega(trace), sum }
    }

    /// Whether it was made by [`split`](Pipeline::split) or by [`mega`](Pipeline::mega).
    pub fn mode(&self) -> Mode {
        match self.kernels {
            PathKernels::Split { .. } => Mode::Split,
            PathKernels::Mega(_) => Mode::Mega,
        }
    }
}

/// Paths for some pixels of a tile.
#[derive(Debug)]
pub(super) struct PathTask<'a> {
    pub(super) workspace: &'a mut Workspace,
    pub(super) pipeline: &'a Pipeline,
    pub(super) film: &'a Buffer<f32>,
    pub(super) tile: Tile,
}

impl PathTask<'_> {
    pub(super) fn run(
        &self,
        pixels: Range<u32>,
        samples: &Samples,
        device: &DeviceInfo,
        queue: &mut dyn Queue,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let Self { workspace, pipeline, film, tile } = self;
        let desc = workspace.desc();
        let pace = match pipeline.mode() {
            Mode::Split => Pace::many_launches(device, desc.slots),
            Mode::Mega => Pace::single_launch(device, desc.slots),
        };
        let mut dropped_samples = 0;
        let progress = sweep(pixels, samples, &pace, watch, |chunk, watch| {
            let batch = Plain(Batch { tile: *tile, chunk, slots: chunk.items * chunk.samples });
            let slots = SlotsArg {
                values: workspace.slots.output(),
                batch,
                planes: desc.planes,
                capacity: desc.slots,
            };
            match &pipeline.kernels {
                PathKernels::Mega(trace) => trace.launch(queue, batch.0.slots, slots)?,
                PathKernels::Split { start, stages } => {
                    if trace_split(start, stages, workspace, slots, queue, watch)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
            workspace.dropped.zero(queue)?;
            let film = FilmArg { slots, sums: film.output(), dropped: workspace.dropped.output() };
            pipeline.sum.launch(queue, chunk.items, film)?;
            dropped_samples += u64::from(workspace.dropped.to_vec(queue)?[0]);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Outcome { progress, dropped_samples })
    }
}

/// The wavefront loop: refill the pool, run every stage, and repeat until each slot has its sample.
/// Launches take their sizes from the queues' counters, so the host waits once a round.
fn trace_split(
    start: &Bound<WaveArg>,
    stages: &[Stage],
    workspace: &Workspace,
    slots: SlotsArg,
    queue: &mut dyn Queue,
    watch: &mut dyn Watch,
) -> Result<ControlFlow<()>> {
    let Some(Pool { state, queues }) = &workspace.pool else {
        return Err(Error::Invalid("a split pipeline needs a workspace with a path pool".into()));
    };
    let paths = workspace.desc().paths;
    let total = slots.batch.0.slots;
    let mut round = 0;
    let mut first_slot = 0;
    let mut free = paths;
    let mut waiting = 0;
    queues.reset(queue)?;
    while first_slot < total || waiting > 0 {
        if watch.is_cancelled() {
            return Ok(ControlFlow::Break(()));
        }
        let all_free = waiting == 0;
        let wave = |QueueId(input)| {
            let refill =
                Plain(Refill { first_slot, all_free: all_free.into(), paths, input, round });
            WaveArg { slots, queues: queues.arg(), state: state.output(), refill }
        };

        let started = (total - first_slot).min(if all_free { paths } else { free });
        start.launch(queue, started, wave(Wave::FREE))?;
        queues.clear(queue, Wave::FREE)?;
        for stage in stages {
            stage.kernel.launch(queue, queues.size(stage.input, paths)?, wave(stage.input))?;
            if stage.drains {
                queues.clear(queue, stage.input)?;
            }
        }

        let lengths = queues.lengths(queue)?;
        let undrained = |&id: &u32| {
            lengths[id as usize] > 0 && !stages.iter().any(|s| s.drains && s.input.0 == id)
        };
        if let Some(id) = (1..lengths.len() as u32).find(undrained) {
            return Err(Error::Invalid(format!("paths wait in queue {id}, which no stage drains")));
        }
        round += 1;
        first_slot += started;
        free = lengths[0];
        waiting = lengths[1..].iter().map(|&len| u64::from(len)).sum();
    }
    Ok(ControlFlow::Continue(()))
}
