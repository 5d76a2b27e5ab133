//! Runs a kernel over any number of records, a planned batch at a time.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Pod;
use device_api::{Buffer, Device, EvalArgs, Function, Needs, Plan, ShaderEval, Watch};
use kernel_std::Arg;

use crate::job::host_plan::zeroed;
use crate::{Error, Result};

/// The input and output records of one batch, on a device.
pub(super) struct Batches<'d, I, O> {
    device: &'d dyn Device,
    plan: Plan,
    input: Buffer<I>,
    output: Buffer<O>,
}

impl<'d, I: Pod, O: Pod> Batches<'d, I, O> {
    /// What this many records need, in batches of at most `batch`. The caller adds its scene.
    pub(super) fn needs(items: u64, batch: u32) -> Needs {
        let mut needs = Needs::default();
        needs.items = items;
        needs.most_tile_items = Some(batch);
        needs.bytes_per_item = (size_of::<I>() + size_of::<O>()) as u64;
        needs
    }

    pub(super) fn new(device: &'d dyn Device, plan: &Plan) -> device_api::Result<Self> {
        let len = plan.tile_items as usize;
        let input = Buffer::zeroed(device, "input records", len)?;
        let output = Buffer::zeroed(device, "output records", len)?;
        Ok(Self { device, plan: *plan, input, output })
    }

    /// The output of every item. `inputs` gives the records of a batch. A cancel is an error, since
    /// nothing is kept to go on from.
    pub(super) fn run<'i, P: Arg>(
        &self,
        kernel: &Function<EvalArgs<I, O, P>>,
        parameters: P,
        samples: u32,
        inputs: impl Fn(Range<usize>) -> Cow<'i, [I]>,
        watch: &mut dyn Watch,
    ) -> Result<Vec<O>> {
        let Self { device, plan, input, output } = self;
        let mut outputs = zeroed(plan.items as usize)?;
        let mut queue = device.queue()?;
        let outcome = plan.run(0..samples, 0, watch, |batch, samples, watch| {
            let batch = batch.start as usize..batch.end as usize;
            input.write(&mut *queue, 0, &inputs(batch.clone()))?;
            queue.fence()?;
            let records = 0..batch.len() as u32;
            let job = ShaderEval::new(kernel, input, output, parameters, records, samples);
            let outcome = device.shader_eval(job, watch)?;
            output.read(&mut *queue, 0, &mut outputs[batch])?;
            Ok(outcome)
        })?;
        if outcome.is_complete() { Ok(outputs) } else { Err(Error::Cancelled) }
    }
}
