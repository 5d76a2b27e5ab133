//! Shader evaluation, with its progress and cancelling.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use conformance_kernels::launch::fold;
use conformance_kernels::toy::SHADE;
use device_api::{
    Buffer, Device, Error, EvalArgs, Function, Outcome, Progress, Result, Samples, ShaderEval,
    Watch,
};

use crate::launch_seconds;
use crate::support::{assert_same, download, for_all, load, noise, upload};

const RECORDS: u32 = 700;
const DIRTY: u32 = 0xdead_beef;
const SALT: u32 = 5;

struct Bench<'a> {
    device: &'a dyn Device,
    kernel: Function<EvalArgs<u32, u32, u32>>,
    input: Buffer<u32>,
    output: Buffer<u32>,
}

fn record(item: u32) -> u32 {
    noise(item) >> 1
}

impl<'a> Bench<'a> {
    fn new(device: &'a dyn Device) -> Self {
        let input = upload(device, &Vec::from_iter((0..RECORDS).map(record)));
        let output = upload(device, &[DIRTY; RECORDS as usize]);
        Self { device, kernel: load(device, &SHADE), input, output }
    }

    fn run(&self, items: Range<u32>, samples: Samples, watch: &mut dyn Watch) -> Result<Outcome> {
        let job = ShaderEval::new(&self.kernel, &self.input, &self.output, SALT, items, samples);
        self.device.shader_eval(job, watch)
    }

    /// Checks that these items, and no others, have had each sample once and in order. Then it makes
    /// the output dirty again.
    #[track_caller]
    fn expect(&self, items: Range<u32>, samples: Range<u32>) {
        let hash = |item| samples.clone().map(|sample| record(item) + sample + SALT).fold(0, fold);
        let wanted = |item| if items.contains(&item) { hash(item) } else { DIRTY };
        let wanted: Vec<_> = (0..RECORDS).map(wanted).collect();
        assert_same(&download(self.device, &self.output), &wanted, (&items, &samples));
        let queue = &mut *self.device.queue().unwrap();
        self.output.write(queue, 0, &[DIRTY; RECORDS as usize]).unwrap();
    }

    #[track_caller]
    fn check(&self, items: Range<u32>, samples: Range<u32>, chunk: u32) {
        let total = items.len() as u64 * samples.len() as u64;
        let job = Samples::fresh(samples.clone()).chunk_size(chunk);
        let outcome = self.run(items.clone(), job, &mut ()).unwrap();
        assert_eq!(outcome.progress, Progress::new(total, total));
        self.expect(items, samples);
    }
}

/// Keeps every report, and cancels once it has been polled some number of times.
pub struct Recorder {
    pub reports: Vec<Progress>,
    pub interval: Duration,
    pub polls_left: u32,
}

impl Recorder {
    pub fn cancelling_after(polls: u32) -> Self {
        Self { reports: Vec::new(), interval: Duration::ZERO, polls_left: polls }
    }
}

impl Watch for Recorder {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.reports.push(progress);
        ControlFlow::Continue(())
    }

    fn is_cancelled(&mut self) -> bool {
        self.polls_left.checked_sub(1).map(|left| self.polls_left = left).is_none()
    }

    fn interval(&self) -> Duration {
        self.interval
    }
}

pub fn a_range_may_start_above_zero(device: &dyn Device) {
    let bench = Bench::new(device);
    assert!(bench.run(123..RECORDS, Samples::fresh(3..40), &mut ()).unwrap().is_complete());
    bench.expect(123..RECORDS, 3..40);
}

pub fn an_empty_range_launches_nothing(device: &dyn Device) {
    let bench = Bench::new(device);
    for (items, samples) in [(9..9, 0..4), (0..9, 4..4)] {
        let mut watch = Recorder::cancelling_after(u32::MAX);
        let (outcome, launches) =
            launch_seconds(|| bench.run(items, Samples::fresh(samples), &mut watch));
        assert!(outcome.unwrap().is_complete());
        assert_eq!((launches, watch.reports), (vec![], vec![Progress::new(0, 0)]));
        bench.expect(0..0, 0..0);
    }
}

pub fn a_range_may_be_a_chunk_and_one_more_or_less(device: &dyn Device) {
    let bench = Bench::new(device);
    for len in [255, 256, 257, 511, 512, 513] {
        bench.check(5..5 + len, 0..1, 256);
        bench.check(5..5 + len, 2..7, 256);
        bench.check(5..5 + len, 2..7, 512);
    }
}

pub fn any_chunk_gives_each_sample_once_and_in_order(device: &dyn Device) {
    let bench = Bench::new(device);
    let cases = (0..400u32, 0..300u32, 0..50u32, 1..8u32, 1..900u32);
    for_all(cases, |(first, len, first_sample, samples, chunk)| {
        bench.check(first..first + len, first_sample..first_sample + samples, chunk);
    });
}

pub fn later_samples_continue_the_sums(device: &dyn Device) {
    let bench = Bench::new(device);
    for samples in [Samples::fresh(2..5), Samples::continuing(5..9).chunk_size(70)] {
        assert!(bench.run(10..200, samples, &mut ()).unwrap().is_complete());
    }
    bench.expect(10..200, 2..9);
}

pub fn progress_rises_to_the_exact_total_and_is_throttled(device: &dyn Device) {
    let bench = Bench::new(device);
    let reports = |interval| {
        let mut watch = Recorder { interval, ..Recorder::cancelling_after(u32::MAX) };
        let samples = Samples::fresh(0..2).chunk_size(100);
        assert!(bench.run(1..251, samples, &mut watch).unwrap().is_complete());
        assert!(watch.reports.iter().all(|report| report.total == 500));
        Vec::from_iter(watch.reports.iter().map(|report| report.done))
    };
    assert_eq!(reports(Duration::ZERO), [0, 100, 200, 250, 350, 450, 500]);
    assert_eq!(reports(Duration::MAX), [0, 500]);
}

pub fn a_cancel_beforehand_launches_nothing(device: &dyn Device) {
    let bench = Bench::new(device);
    let watches: [&mut dyn Watch; 2] =
        [&mut |_| ControlFlow::Break(()), &mut Recorder::cancelling_after(0)];
    for watch in watches {
        let (outcome, launches) = launch_seconds(|| bench.run(0..100, Samples::fresh(0..4), watch));
        assert_eq!((outcome.unwrap().progress, launches), (Progress::new(0, 400), vec![]));
        bench.expect(0..0, 0..0);
    }
}

pub fn a_cancelled_job_resumes_with_any_chunk(device: &dyn Device) {
    let bench = Bench::new(device);
    for_all((1..10u32, 1..100u32, 20..900u32), |(polls, chunk, later_chunk)| {
        let samples = Samples::fresh(3..8);
        // A cancel is polled between launches, however seldom progress is reported.
        let mut watch = Recorder { interval: Duration::MAX, ..Recorder::cancelling_after(polls) };
        let stopped = bench.run(7..307, samples.clone().chunk_size(chunk), &mut watch).unwrap();
        assert!((1..=u64::from(polls * chunk)).contains(&stopped.progress.done));
        assert_eq!(watch.reports.last(), Some(&stopped.progress));
        let rest = samples.resume(stopped.progress.done).chunk_size(later_chunk);
        assert!(bench.run(7..307, rest, &mut ()).unwrap().is_complete());
        bench.expect(7..307, 3..8);
    });
}

pub fn bad_jobs_are_refused(device: &dyn Device) {
    let bench = Bench::new(device);
    let one = || Samples::fresh(0..1);
    for (items, samples) in [
        (0..RECORDS + 1, one()),
        (Range { start: 5, end: 4 }, one()),
        (0..4, one().chunk_size(0)),
        (0..4, one().resume(5)),
    ] {
        assert!(matches!(bench.run(items, samples, &mut ()), Err(Error::Invalid(_))));
        bench.expect(0..0, 0..0);
    }
}
