//! Shader evaluation: records in, records out.

use std::ops::{ControlFlow, Range};

use bytemuck::Pod;
use kernel_std::{Arg, Chunk, Input, Output, Plain, Tile};

use super::paths::PathTask;
use super::sweep::{Pace, sweep};
use super::task::checked_pixels;
use crate::{
    Bound, Buffer, DeviceInfo, Error, Function, Outcome, Pipeline, Queue, Result, Samples, Watch,
    Workspace,
};

/// The arguments of a kernel that evaluates input records `I` to output records `O`, with
/// parameters `P`.
pub type EvalArgs<I, O, P> = (Plain<Chunk>, Input<I>, Output<O>, P);

/// Work for [`Device::shader_eval`](crate::Device::shader_eval): every item of a range gets every
/// sample once, in order, and the records of other items stay untouched.
#[derive(Debug)]
pub struct ShaderEval<'a> {
    evaluator: Evaluator<'a>,
    items: Range<u32>,
    samples: Samples,
}

#[derive(Debug)]
enum Evaluator<'a> {
    Kernel { kernel: Bound<Plain<Chunk>>, records: u32 },
    PathTask(PathTask<'a>),
}

impl<'a> ShaderEval<'a> {
    /// Evaluates with one kernel. Its index `i` stands for item `first_item + i` of the [`Chunk`],
    /// and it adds that chunk's samples to the item's output record, one at a time.
    pub fn new<I: Pod, O: Pod, P: Arg>(
        kernel: &Function<EvalArgs<I, O, P>>,
        input: &'a Buffer<I>,
        output: &'a Buffer<O>,
        parameters: P,
        items: Range<u32>,
        samples: Samples,
    ) -> Self {
        let kernel = kernel.bind((input.input(), output.output(), parameters));
        Self {
            evaluator: Evaluator::Kernel { kernel, records: input.len().min(output.len()) },
            items,
            samples,
        }
    }

    /// Like [`new`](ShaderEval::new), for a kernel that finds its items in its parameters. It gets no input records.
    pub fn without_input<I: Pod, O: Pod, P: Arg>(
        kernel: &Function<EvalArgs<I, O, P>>,
        output: &'a Buffer<O>,
        parameters: P,
        items: Range<u32>,
        samples: Samples,
    ) -> Self {
        let kernel = kernel.bind((Default::default(), output.output(), parameters));
        Self { evaluator: Evaluator::Kernel { kernel, records: output.len() }, items, samples }
    }

    /// Evaluates by tracing whole paths. The pipeline sees item `i` as pixel `(i, 0)`, and brings
    /// its own input records. An output record is `record_floats` floats of `sums`.
    pub fn paths(
        workspace: &'a mut Workspace,
        pipeline: &'a Pipeline,
        sums: &'a Buffer<f32>,
        record_floats: u32,
        items: Range<u32>,
        samples: Samples,
    ) -> Self {
        let tile = Tile::packed(0, 0, items.end, 1, record_floats);
        Self {
            evaluator: Evaluator::PathTask(PathTask { workspace, pipeline, film: sums, tile }),
            items,
            samples,
        }
    }

    pub(crate) fn run(
        self,
        device: &DeviceInfo,
        queue: &mut dyn Queue,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let Self { evaluator, items, samples } = self;
        let _span = tracing::debug_span!("shader_eval", device = device.id, ?items).entered();
        match evaluator {
            Evaluator::Kernel { records, .. } if items.end > records => Err(Error::Invalid(
                format!("items {items:?} reach past the {records} records of a buffer"),
            )),
            Evaluator::Kernel { kernel, .. } => {
                let pace = Pace::single_launch(device, u32::MAX);
                let progress = sweep(items, &samples, &pace, watch, |chunk, _| {
                    kernel.launch(queue, chunk.items, Plain(chunk))?;
                    queue.fence().map(ControlFlow::Continue)
                })?;
                Ok(Outcome { progress, dropped_samples: 0 })
            }
            Evaluator::PathTask(paths) => {
                checked_pixels(&paths.tile, paths.film.len())?;
                paths.run(items, &samples, device, queue, watch)
            }
        }
    }
}
