//! The three ways to append to ray queues.

use anyhow::Result;
use conformance_kernels::PTX;
use conformance_kernels::queues::{GATHER, PUSH, ROUTE};
use device_api::{Buffer, KernelSet, Queue, RayQueues};
use fastrand::Rng;

use crate::launches::{self, Times};
use crate::{Bench, median, table};

/// Launches the kernels that append each index to the queue that its target names.
type Append<'a> = &'a dyn Fn(&mut dyn Queue, &RayQueues, &Buffer<u32>) -> device_api::Result<()>;

pub fn run(bench: &Bench) -> Result<()> {
    let device = bench.device;
    let items = 16 * bench.side * bench.side;
    let module = device.load(&KernelSet::new(PTX).with(&PUSH).with(&GATHER).with(&ROUTE))?;
    let ways: [(&str, Append); 3] = [
        ("An atomic for each thread", &|queue, queues, targets| {
            module.function(&PUSH)?.launch(queue, items, (queues.arg(), targets.input()))
        }),
        ("Gathered by block, a pass for each queue", &|queue, queues, targets| {
            (0..queues.arg().count).try_for_each(|id| {
                module.function(&GATHER)?.launch(queue, items, (queues.arg(), targets.input(), id))
            })
        }),
        ("Gathered by block, all queues in one pass", &|queue, queues, targets| {
            module.function(&ROUTE)?.launch(queue, items, (queues.arg(), targets.input()))
        }),
    ];

    table::start("Million appends a second", &["Way", "To one queue", "To four at random"]);
    let queue = &mut *device.queue()?;
    let mut rng = Rng::with_seed(1);
    for (name, append) in ways {
        let mut rates = Vec::new();
        for count in [1, 4] {
            let targets: Vec<u32> = (0..items).map(|_| rng.u32(..count)).collect();
            let targets = Buffer::upload(device, "targets", &targets)?;
            let queues = RayQueues::new(device, count, items)?;
            let mut once = || {
                queues.reset(queue)?;
                append(queue, &queues, &targets)?;
                Ok(queue.fence()?)
            };
            let seconds = median(|| launches::time(&mut once), Times::total)?.total();
            rates.push(f64::from(items) / seconds / 1e6);
        }
        table::row(name, &rates);
    }
    Ok(())
}
