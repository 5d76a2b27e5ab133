//! Reduce, scan and sort. `cub.cu` times the same jobs with CUB.

use anyhow::Result;
use device_api::{Buffer, Queue};
use device_primitives::{Op, Reduce, Scan, Sort};
use fastrand::Rng;

use crate::{Bench, median, table};

pub fn run(bench: &Bench) -> Result<()> {
    let device = bench.device;
    let lengths = [bench.side * bench.side, 64 * bench.side * bench.side];
    let [few, most] = lengths;
    let mut rng = Rng::with_seed(1);
    let random: Vec<_> = (0..most).map(|_| rng.u32(..)).collect();
    let random = Buffer::upload(device, "random", &random)?;
    let floats = Buffer::upload(device, "floats", &vec![0.5f32; most as usize])?;
    let sums = Buffer::zeroed(device, "sums", most as usize)?;
    let keys = Buffer::zeroed(device, "keys", most as usize)?;
    let values = Buffer::<u32>::zeroed(device, "values", most as usize)?;
    let mut reduce = Reduce::new(device, most)?;
    let mut scan = Scan::new(device, most)?;
    let mut sort = Sort::new(device, most)?;

    table::start(
        "Microseconds",
        &["Primitive", &format!("{few} elements"), &format!("{most} elements")],
    );
    let queue = &mut *device.queue()?;
    let mut time = |name, work: &mut dyn FnMut(&mut dyn Queue, u32) -> device_api::Result<()>| {
        let mut times = Vec::new();
        for len in lengths {
            let once = || {
                random.copy_to(queue, &keys)?;
                let start = queue.record()?;
                work(queue, len)?;
                Ok(queue.record()?.seconds_since(&start)?)
            };
            times.push(1e6 * median(once, |&seconds| seconds)?);
        }
        table::row(name, &times);
        anyhow::Ok(())
    };
    time("Sum of `f32`", &mut |queue, len| {
        reduce.run(queue, Op::Sum, &floats.slice(..len)?, &sums.slice(..1)?)
    })?;
    time("Exclusive sums of `f32`", &mut |queue, len| {
        scan.exclusive(queue, Op::Sum, &floats.slice(..len)?, &sums.slice(..len)?)
    })?;
    time("Sort of `u32` keys", &mut |queue, len| sort.keys(queue, &keys.slice(..len)?))?;
    time("Sort of `u32` keys and values", &mut |queue, len| {
        sort.pairs(queue, &keys.slice(..len)?, &values.slice(..len)?)
    })
}
