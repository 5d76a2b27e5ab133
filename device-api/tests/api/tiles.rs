//! The tiles of a plan as one job.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use device_api::{
    Budget, Buffer, Device, Error, KernelSet, Needs, Plan, Progress, Relay, ShaderEval, Watch,
};
use device_cpu::CpuDevice;
use kernel_std::{Chunk, Input, Output, Plain, Ptx, kernel};

kernel! {
    /// Appends each sample to a record as a decimal digit, which shows their order.
    static DIGITS = |grid, chunk: Plain<Chunk>, starts: Input<u32>, digits: Output<u32>, base: u32| {
        grid.for_each(|i| {
            let item = chunk.first_item + i;
            let old = if chunk.continues == 1 { digits.get(item) } else { starts[item as usize] };
            digits.set(item, chunk.sample_range().fold(old, |old, sample| old * base + sample));
        });
    };
}

/// Hears every report, and cancels once it has heard of this much more work.
struct After(u64, Vec<Progress>);

impl Watch for After {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.1.push(progress);
        match progress.done - self.1[0].done >= self.0 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}

#[test]
fn a_job_in_tiles_resumes_wherever_it_was_cancelled() {
    let device = CpuDevice::new(Some(1)).unwrap();
    let module = device.load(&KernelSet::new(Ptx::NONE).with(&DIGITS)).unwrap();
    let kernel = module.function(&DIGITS).unwrap();
    let mut needs = Needs::default();
    needs.items = 10;
    needs.most_tile_items = Some(4);
    let plan = Plan::new(&needs, Budget::new(None, 0)).unwrap();
    let [starts, digits] = [0; 2].map(|_| Buffer::zeroed(&device, "tile", 4).unwrap());
    let items = Vec::from_iter(0..10);
    let mut queue = device.queue().unwrap();

    for (stretch, runs) in [(1, 10), (12, 3), (30, 1)] {
        let mut found = [0; 10];
        let mut done = 0;
        for _ in 0..runs {
            let mut watch = After(stretch, Vec::new());
            let outcome = plan.run(1..4, done, &mut watch, |tile, samples, watch| {
                let tile = tile.start as usize..tile.end as usize;
                starts.write(&mut *queue, 0, &items[tile.clone()])?;
                let records = 0..tile.len() as u32;
                let samples = samples.chunk_size(4);
                let job = ShaderEval::new(&kernel, &starts, &digits, 10, records, samples);
                let outcome = device.shader_eval(job, watch)?;
                digits.read(&mut *queue, 0, &mut found[tile]).map(|()| outcome)
            });
            assert_eq!(watch.1[0], Progress::new(done, 30));
            assert!(watch.1.is_sorted_by(|a, b| a.done < b.done), "{:?}", watch.1);
            done = outcome.unwrap().progress.done;
            assert_eq!(watch.1.last(), Some(&Progress::new(done, 30)));
        }
        assert_eq!((done, found), (30, std::array::from_fn(|item| 1000 * item as u32 + 123)));
    }
    let late = plan.run(1..4, 31, &mut (), |_, _, _| unreachable!());
    assert!(matches!(late, Err(Error::Invalid(_))));
}

#[test]
fn a_relay_adds_steps_up_and_a_deadline_stops_one_only_after_some_work() {
    let mut watch = After(u64::MAX, Vec::new());
    let mut relay = Relay::new(&mut watch, Progress::new(5, 30));
    assert!(relay.progress(Progress::new(7, 7)).is_continue());
    relay.start_step(5, 2..12);
    relay.set_deadline(Some(Instant::now()));
    assert!(relay.progress(Progress::new(2, 12)).is_continue());
    assert!(relay.progress(Progress::new(6, 12)).is_break() && !relay.is_cancelled());
    assert_eq!(watch.1, [Progress::new(5, 30), Progress::new(9, 30)]);
}
