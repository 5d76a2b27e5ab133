//! One path alone, with a record of what each kernel made of it.

use kernel_std::math::Vec4;
use kernel_std::{Columns, Tile};

use crate::parity::ulps;
use crate::{
    Buffer, Device, Error, Launch, Pipeline, Queue, Region, Result, Samples, Task, Workspace,
    WorkspaceDesc,
};

const PATHS: u32 = WorkspaceDesc::PATH_BLOCK;

/// A launch of a [`replay`] that changed something, and all that it left behind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The name of its kernel.
    pub kernel: &'static str,
    /// The rounds of the split loop before it: in most renderers, the path's bounce.
    pub round: u32,
    /// The sample's values, one for each plane.
    pub sample: Vec<Vec4>,
    /// The pixel's floats in the film.
    pub pixel: Vec<f32>,
    state: Vec<Vec4>,
    /// The launches before it, whether they changed anything or not.
    launch: usize,
}

impl Step {
    /// The state of the pool, in which the path is number 0; `None` in mega mode.
    pub fn columns(&mut self) -> Option<Columns<'_>> {
        (!self.state.is_empty()).then(|| Columns::from_mut(&mut self.state, PATHS))
    }

    fn floats(&self) -> impl Iterator<Item = f32> {
        let vectors = self.state.iter().chain(&self.sample);
        vectors.flat_map(|vector| vector.to_array()).chain(self.pixel.iter().copied())
    }
}

/// The first difference between two replays of one path in one mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The number of steps on which they agree.
    pub step: usize,
    /// The [`round`](Step::round) in which they first differ.
    pub round: u32,
    /// The kernel that then gave two results.
    pub kernel: &'static str,
}

impl Divergence {
    /// Finds it, unless the replays agree throughout.
    pub fn find(a: &[Step], b: &[Step]) -> Option<Self> {
        let agree = |(a, b): &(&Step, &Step)| {
            a.kernel == b.kernel && a.floats().zip(b.floats()).all(|(a, b)| ulps(a, b) == Some(0))
        };
        let step = a.iter().zip(b).take_while(agree).count();
        // A kernel that changed something on one side alone is missing from the other.
        let earlier = a.get(step).into_iter().chain(b.get(step)).min_by_key(|step| step.launch)?;
        Some(Self { step, round: earlier.round, kernel: earlier.kernel })
    }
}

/// Traces one sample of one pixel with a pipeline's own kernels, and reads everything back after
/// each launch.
///
/// It takes the planes and the shape of the pool from `like`, and allocates the smallest such
/// workspace, and a film of one pixel of `pass_stride` floats.
///
/// # Errors
///
/// Those of [`Device::task`], and of the allocations.
pub fn replay(
    device: &dyn Device,
    pipeline: &Pipeline,
    like: &WorkspaceDesc,
    pass_stride: u32,
    [x, y]: [u32; 2],
    sample: u32,
) -> Result<Vec<Step>> {
    let end = sample.checked_add(1);
    let end = end.ok_or_else(|| Error::Invalid(format!("there is no sample {sample}")))?;
    let mut workspace = Workspace::new(device, WorkspaceDesc { slots: 1, paths: PATHS, ..*like })?;
    let film = Buffer::zeroed(device, "replayed pixel", pass_stride as usize)?;
    let mut recorder = Recorder {
        queue: device.queue()?,
        state: workspace.pool.as_ref().map(|pool| pool.state.clone()),
        slots: workspace.slots.clone(),
        film: film.clone(),
        launches: 0,
        rounds: 0,
        steps: Vec::new(),
    };
    let tile = Tile::packed(x, y, 1, 1, pass_stride);
    let samples = Samples::fresh(sample..end);
    let task = Task::render(&mut workspace, pipeline, &film, tile, samples);
    let _ = task.run(device.info(), &mut recorder, &mut ())?;
    Ok(recorder.steps)
}

struct Recorder {
    queue: Box<dyn Queue>,
    state: Option<Buffer<Vec4>>,
    slots: Buffer<Vec4>,
    film: Buffer<f32>,
    launches: usize,
    rounds: u32,
    steps: Vec<Step>,
}

impl Queue for Recorder {
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        self.queue.write(to, bytes)
    }

    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()> {
        self.queue.read(from, bytes)
    }

    fn zero(&mut self, region: Region<'_>) -> Result<()> {
        self.queue.zero(region)
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let queue = &mut *self.queue;
        queue.launch(launch)?;
        let kernel = launch.kernel().name();
        // The first kernel is the one that starts paths, and with it each round.
        self.rounds += u32::from(self.steps.first().is_some_and(|first| first.kernel == kernel));
        let step = Step {
            kernel,
            round: self.rounds,
            sample: self.slots.to_vec(queue)?,
            pixel: self.film.to_vec(queue)?,
            state: self.state.as_ref().map_or(Ok(Vec::new()), |state| state.to_vec(queue))?,
            launch: self.launches,
        };
        self.launches += 1;
        let same_bits =
            |last: &Step| last.floats().map(f32::to_bits).eq(step.floats().map(f32::to_bits));
        if !self.steps.last().is_some_and(same_bits) {
            self.steps.push(step);
        }
        Ok(())
    }

    fn fence(&mut self) -> Result<()> {
        self.queue.fence()
    }
}
