//! The launches of the filter.

use std::ops::ControlFlow;

use device_api::{Buffer, Device, KernelSet, MemDesc, Module, Queue, Result, Watch};

use super::tiling::Tile;
use crate::kernels::filter::{
    Estimate, EstimatesArg, Guide, READ_SUMS, REGRESS, SMOOTH_VARIANCE, STEPS, WRITE_PIXELS,
};
use crate::kernels::source::{Rectangle, SourceArg, TargetArg};

#[derive(Debug)]
pub(super) struct Filter {
    module: Module,
    /// Each pass reads one and writes the other.
    estimates: [Buffer<Estimate>; 2],
    guides: Buffer<Guide>,
}

impl Filter {
    /// Two taps of each pass, and a pixel each for a variance, its smoothing and a patch.
    pub(super) const REACH: u32 = 2 * (STEPS[0] + STEPS[1] + STEPS[2]) + 3;

    pub(super) fn kernels(set: KernelSet) -> KernelSet {
        set.with(&READ_SUMS).with(&SMOOTH_VARIANCE).with(&REGRESS).with(&WRITE_PIXELS)
    }

    pub(super) fn buffers(tile: &Tile) -> [MemDesc; 3] {
        let desc = |name, bytes: usize| MemDesc::new(name, tile.window.pixels() * bytes as u64);
        let estimates = desc("filter's estimates", size_of::<Estimate>());
        [estimates.clone(), estimates, desc("filter's guides", size_of::<Guide>())]
    }

    pub(super) fn new(device: &dyn Device, module: &Module, tile: &Tile) -> Result<Self> {
        let [first, second, guides] = Self::buffers(tile);
        Ok(Self {
            module: module.clone(),
            estimates: [Buffer::allocate(device, &first)?, Buffer::allocate(device, &second)?],
            guides: Buffer::allocate(device, &guides)?,
        })
    }

    pub(super) fn run(
        &self,
        queue: &mut dyn Queue,
        source: SourceArg,
        target: TargetArg,
        watch: &mut dyn Watch,
    ) -> Result<ControlFlow<()>> {
        let Self { module, guides, .. } = self;
        let Rectangle { width, height, .. } = source.window.0;
        let pixels = width * height;
        let input = |from: &Buffer<_>| EstimatesArg { pixels: from.input(), width, height };
        let [mut from, mut to] = self.estimates.each_ref();
        module.function(&READ_SUMS)?.launch(
            queue,
            pixels,
            (source, to.output(), guides.output()),
        )?;
        module.function(&SMOOTH_VARIANCE)?.launch(queue, pixels, (input(to), from.output()))?;
        for step in STEPS {
            if watch.is_cancelled() {
                return Ok(ControlFlow::Break(()));
            }
            let arguments = (input(from), guides.input(), step, to.output());
            module.function(&REGRESS)?.launch(queue, pixels, arguments)?;
            (from, to) = (to, from);
        }
        let kept = target.tile.0.width * target.tile.0.height;
        module.function(&WRITE_PIXELS)?.launch(queue, kept, (input(from), target))?;
        Ok(ControlFlow::Continue(()))
    }
}
