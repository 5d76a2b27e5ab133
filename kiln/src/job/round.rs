//! A round: what is left is dealt to the devices, and they run until it is done, the job is
//! cancelled, a checkpoint is due, a device fails, or the deal turns out lopsided. Between rounds
//! all sums are on the host.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use device_api::{Progress, Watch};

use super::deal::{Pace, deal, is_lopsided};
use super::lock;
use super::tally::{Piece, Tally};
use super::worker::Worker;

/// How often the devices' threads are looked at.
const POLL: Duration = Duration::from_millis(5);

/// A device that failed, by its id.
pub(super) type Failure = (String, device_api::Error);

/// Stands between the caller's watch and the rounds. As a watch, it takes one round's progress.
pub(super) struct Overseer<'a> {
    watch: &'a mut dyn Watch,
    /// The job's progress when the round began.
    before: Progress,
    last_report: Option<(Instant, Progress)>,
    is_cancelled: bool,
    /// When a checkpoint is due.
    pub(super) due: Option<Instant>,
}

impl<'a> Overseer<'a> {
    pub(super) fn new(watch: &'a mut dyn Watch) -> Self {
        let before = Progress::default();
        Self { watch, before, last_report: None, is_cancelled: false, due: None }
    }

    /// Tells the watch where the job stands between rounds.
    pub(super) fn stand_at(&mut self, progress: Progress) {
        self.before = progress;
        self.report(progress);
    }

    pub(super) fn is_due(&self) -> bool {
        self.due.is_some_and(|due| Instant::now() >= due)
    }

    fn report(&mut self, progress: Progress) {
        if self.last_report.is_none_or(|(_, last)| progress.done > last.done) {
            self.is_cancelled |= self.watch.progress(progress).is_break();
            self.last_report = Some((Instant::now(), progress));
        }
    }
}

impl Watch for Overseer<'_> {
    fn progress(&mut self, round: Progress) -> ControlFlow<()> {
        if self.last_report.is_none_or(|(time, _)| time.elapsed() >= self.watch.interval()) {
            self.report(Progress::new(self.before.done + round.done, self.before.total));
        }
        // However short the interval, a round does some work before it ends for a checkpoint.
        flow(self.is_cancelled || (round.done > 0 && self.is_due()))
    }

    fn is_cancelled(&mut self) -> bool {
        self.is_cancelled = self.is_cancelled || self.watch.is_cancelled();
        self.is_cancelled
    }
}

fn flow(stop: bool) -> ControlFlow<()> {
    if stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Runs a round. One device runs on the caller's thread, and several on a thread each.
pub(super) fn run(
    workers: &mut [Worker],
    tally: &Mutex<Tally>,
    overseer: &mut Overseer,
) -> Result<(), Failure> {
    // Until every device has been measured, its threads stand for its speed. That gives a CPU next
    // to nothing beside a GPU, so a job too short to be dealt again is not held up.
    let measured: Option<Vec<f64>> = workers.iter().map(|worker| worker.speed).collect();
    let least = u64::from(measured.is_none());
    let speeds = measured.unwrap_or_else(|| {
        workers.iter().map(|worker| worker.device.info().threads.max(1).into()).collect()
    });
    let mut hands = deal(lock(tally).pending(), &speeds, least);
    match workers {
        [worker] => worker.run(hands.remove(0), tally, overseer).map_err(|e| blame(worker, e)),
        _ => run_together(workers, hands, tally, overseer),
    }
}

fn blame(worker: &Worker, error: device_api::Error) -> Failure {
    (worker.device.info().id.clone(), error)
}

/// What tells the devices' threads to stop.
#[derive(Default)]
struct Signals {
    /// End with the chunk in hand.
    wind_up: AtomicBool,
    /// End with the launch in hand.
    cancel: AtomicBool,
    /// The first failure, which cancels the other devices. Theirs may only follow from it.
    failure: OnceLock<Failure>,
}

/// The watch on a device's thread.
struct Remote<'a> {
    signals: &'a Signals,
    done: &'a AtomicU64,
}

impl Watch for Remote<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.done.store(progress.done, Relaxed);
        flow(progress.done > 0 && self.signals.wind_up.load(Relaxed))
    }

    fn is_cancelled(&mut self) -> bool {
        self.signals.cancel.load(Relaxed) || self.signals.failure.get().is_some()
    }
}

fn run_together(
    workers: &mut [Worker],
    hands: Vec<Vec<Piece>>,
    tally: &Mutex<Tally>,
    overseer: &mut Overseer,
) -> Result<(), Failure> {
    let totals: Vec<u64> = hands.iter().map(|hand| hand.iter().map(Piece::left).sum()).collect();
    let counters: Vec<AtomicU64> = hands.iter().map(|_| AtomicU64::new(0)).collect();
    let (signals, start) = (&Signals::default(), Instant::now());
    let mut ends = vec![None; workers.len()];
    let paces = |ends: &[Option<Duration>]| -> Vec<Pace> {
        let pace = |index: usize| Pace {
            progress: Progress::new(counters[index].load(Relaxed), totals[index]),
            seconds: ends[index].unwrap_or_else(|| start.elapsed()).as_secs_f64(),
        };
        (0..ends.len()).map(pace).collect()
    };

    std::thread::scope(|scope| {
        let (sender, ended) = mpsc::channel();
        for (index, (worker, hand)) in workers.iter_mut().zip(hands).enumerate() {
            let (sender, done) = (sender.clone(), &counters[index]);
            scope.spawn(move || {
                if let Err(error) = worker.run(hand, tally, &mut Remote { signals, done }) {
                    signals.failure.get_or_init(|| blame(worker, error));
                }
                let _ = sender.send((index, start.elapsed()));
            });
        }
        drop(sender);
        loop {
            match ended.recv_timeout(POLL) {
                Ok((index, time)) => ends[index] = Some(time),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            let paces = paces(&ends);
            let done = paces.iter().map(|pace| pace.progress.done).sum();
            let ends_here = overseer.progress(Progress::new(done, totals.iter().sum())).is_break();
            signals.wind_up.fetch_or(ends_here || is_lopsided(&paces), Relaxed);
            signals.cancel.fetch_or(overseer.is_cancelled(), Relaxed);
        }
    });
    for (worker, pace) in workers.iter_mut().zip(paces(&ends)) {
        worker.speed = pace.speed().or(worker.speed);
    }
    signals.failure.get().cloned().map_or(Ok(()), Err)
}
