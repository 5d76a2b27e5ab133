//! A round: what is left is shared among the devices, and they run until it is done, the job is
//! cancelled, a checkpoint is due, a device fails, or the load turns out unbalanced. Between rounds
//! all sums are on the host.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use device_api::{Progress, Watch};

use super::accumulator::{Accumulator, lock};
use super::balance::{Throughput, is_unbalanced, partition};
use super::range::WorkRange;
use super::worker::Worker;

/// How often the devices' threads are looked at.
const POLL: Duration = Duration::from_millis(5);

/// A device that failed, by its id.
pub(super) type Failure = (String, device_api::Error);

/// Runs a round. One device runs on the caller's thread, and several on a thread each. The watch
/// hears of this round's work alone, from 0.
pub(super) fn run(
    workers: &mut [Worker],
    accumulator: &Mutex<Accumulator>,
    watch: &mut dyn Watch,
) -> Result<(), Failure> {
    // Until every device has been measured, its threads stand for its speed. That gives a CPU next
    // to nothing beside a GPU, so it cannot hold up a job that is too short to be rebalanced.
    let measured: Option<Vec<f64>> = workers.iter().map(|worker| worker.speed).collect();
    let least = u64::from(measured.is_none());
    let speeds = measured.unwrap_or_else(|| {
        workers.iter().map(|worker| worker.device.info().threads.max(1).into()).collect()
    });
    let mut shares = partition(lock(accumulator).pending(), &speeds, least);
    match workers {
        [worker] => worker.run(shares.remove(0), accumulator, watch).map_err(|e| blame(worker, e)),
        _ => run_together(workers, shares, accumulator, watch),
    }
}

fn blame(worker: &Worker, error: device_api::Error) -> Failure {
    (worker.device.info().id.clone(), error)
}

/// What tells the devices' threads to stop.
#[derive(Default)]
struct StopFlags {
    /// Stop once the current chunk is summed.
    pause: AtomicBool,
    /// Stop after the current launch, and drop an unfinished chunk.
    cancel: AtomicBool,
    /// The first failure, which cancels the other devices. Theirs may only follow from it.
    failure: OnceLock<Failure>,
}

/// The watch on a device's thread. It posts the progress for the caller's thread to read.
struct Mailbox<'a> {
    stop: &'a StopFlags,
    done: &'a AtomicU64,
}

impl Watch for Mailbox<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.done.store(progress.done, Relaxed);
        let pauses = progress.done > 0 && self.stop.pause.load(Relaxed);
        if pauses { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_cancelled(&mut self) -> bool {
        self.stop.cancel.load(Relaxed) || self.stop.failure.get().is_some()
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}

fn run_together(
    workers: &mut [Worker],
    shares: Vec<Vec<WorkRange>>,
    accumulator: &Mutex<Accumulator>,
    watch: &mut dyn Watch,
) -> Result<(), Failure> {
    let totals: Vec<u64> =
        shares.iter().map(|share| share.iter().map(WorkRange::left).sum()).collect();
    let counters: Vec<AtomicU64> = shares.iter().map(|_| AtomicU64::new(0)).collect();
    let stop = &StopFlags::default();
    let start = Instant::now();
    let mut ends = vec![None; workers.len()];
    let rates = |ends: &[Option<Duration>]| -> Vec<Throughput> {
        let rate = |index: usize| Throughput {
            progress: Progress::new(counters[index].load(Relaxed), totals[index]),
            seconds: ends[index].unwrap_or_else(|| start.elapsed()).as_secs_f64(),
        };
        (0..ends.len()).map(rate).collect()
    };

    std::thread::scope(|scope| {
        let (sender, ended) = mpsc::channel();
        for (index, (worker, share)) in workers.iter_mut().zip(shares).enumerate() {
            let sender = sender.clone();
            let done = &counters[index];
            let id = worker.device.info().id.clone();
            let started = std::thread::Builder::new().spawn_scoped(scope, move || {
                if let Err(error) = worker.run(share, accumulator, &mut Mailbox { stop, done }) {
                    stop.failure.get_or_init(|| blame(worker, error));
                }
                let _ = sender.send((index, start.elapsed()));
            });
            if let Err(error) = started {
                let code = error.raw_os_error().unwrap_or(0);
                let cause = error.to_string();
                let error = device_api::Error::Driver { call: "starting a thread", code, cause };
                stop.failure.get_or_init(|| (id, error));
            }
        }
        drop(sender);
        loop {
            match ended.recv_timeout(POLL) {
                Ok((index, time)) => ends[index] = Some(time),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let rates = rates(&ends);
            let done = rates.iter().map(|rate| rate.progress.done).sum();
            let ends_here = watch.progress(Progress::new(done, totals.iter().sum())).is_break();
            stop.pause.fetch_or(ends_here || is_unbalanced(&rates), Relaxed);
            stop.cancel.fetch_or(watch.is_cancelled(), Relaxed);
        }
    });
    for (worker, rate) in workers.iter_mut().zip(rates(&ends)) {
        worker.speed = rate.speed().or(worker.speed);
    }
    stop.failure.get().cloned().map_or(Ok(()), Err)
}
