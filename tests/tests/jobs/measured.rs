//! Jobs that sample adaptively and denoise, and jobs that have a time limit.

use std::time::Duration;

use fastrand::Rng;
use kiln::{Denoise, Error, Mode, OutputFile, Part, Runner};
use tests::TestDevice;

use crate::sample::{Sample, Settings, StopAfter, assert_refused, cpu, merged, runner, traced};
use crate::{Cases, OnDevice, cases};

pub const CASES: Cases<fn(&Sample)> = cases![
    a_finished_job_goes_on_to_less_noise_and_more_samples,
    a_time_limit_ends_at_a_count_that_repeats_the_job,
];

pub const ON_DEVICES: Cases<OnDevice> =
    cases![no_stop_limit_or_mode_changes_the_digest, devices_and_parts_share_it];

impl Sample {
    fn measured(&self, noise: f32, denoise: Option<Denoise>) -> Self {
        let mut sample = self.clone().with_size([29, 26]).with_samples(43);
        match &mut sample.settings {
            Settings::Render(it) => (it.tracing.noise, it.denoise) = (Some(noise), denoise),
            Settings::Bake(it) => (it.noise, it.denoise) = (Some(noise), denoise),
        }
        sample
    }
}

fn no_stop_limit_or_mode_changes_the_digest(kind: &Sample, first: &TestDevice) {
    let mut random = Rng::with_seed(5);
    let mut stops = 0;
    for denoise in [None, Some(Denoise::Filter)] {
        let sample = kind.measured(0.02, denoise);
        let plain = sample.plain();
        assert!(traced(&plain) < traced(&kind.measured(0.0, denoise).plain()));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checkpoint");
        for attempt in 0.. {
            let device = if attempt % 2 == 0 { first.open().unwrap() } else { cpu() };
            let sample =
                sample.clone().with_mode(if random.bool() { Mode::Split } else { Mode::Mega });
            let limit = sample.least_bytes(&*device) + (random.u64(..1 << 18) >> random.u32(..9));
            let mut watch = StopAfter::new(random.u32(1..20 + 10 * attempt));
            let result = sample.run(&runner(&*device, Some(limit), Some(&path)), &mut watch);
            assert!(watch.seen.is_sorted_by(|a, b| a.done < b.done && a.total == b.total));
            let Err(Error::Cancelled) = result else {
                let (stats, last) = (result.unwrap(), watch.seen.last().unwrap());
                assert_eq!((&stats.digest, last.done), (&plain.digest, last.total));
                assert!(stats.planned_bytes == stats.peak_bytes && stats.peak_bytes <= limit);
                break;
            };
            stops += 1;
        }
    }
    assert!(stops >= 6, "only {stops} runs were stopped");
}

fn devices_and_parts_share_it(kind: &Sample, first: &TestDevice) {
    let sample = kind.measured(0.02, Some(Denoise::Filter));
    let plain = sample.plain();
    let devices = [first.open().unwrap(), cpu(), cpu()];
    let folder = tempfile::tempdir().unwrap();
    let mut runner = Runner::new(devices.iter().map(|device| &**device));
    runner.checkpoint = Some(folder.path().join("checkpoint"));
    runner.checkpoint_interval = Duration::ZERO;
    let stats = sample.run(&runner, &mut ()).unwrap();
    assert_eq!((&stats.digest, traced(&stats)), (&plain.digest, traced(&plain)));

    let part = |index: usize| {
        let runner = Runner::new([&*devices[index % 2]]);
        sample.part(&runner, &format!("{index}/5"), folder.path().join(index.to_string()))
    };
    let (parts, stats): (Vec<_>, Vec<_>) = (0..5).map(part).unzip();
    assert_eq!(merged(&parts).unwrap().digest, plain.digest);
    assert_eq!(stats.iter().map(traced).sum::<u64>(), traced(&plain));
}

fn a_finished_job_goes_on_to_less_noise_and_more_samples(kind: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let runner = runner(&*device, None, Some(&folder.path().join("checkpoint")));
    let filtered =
        |noise, samples| kind.measured(noise, Some(Denoise::Filter)).with_samples(samples);
    let mut so_far = 0;
    for sample in [
        filtered(0.04, 1),
        filtered(0.04, 43),
        filtered(0.015, 43),
        filtered(0.015, 70),
        filtered(0.0, 70),
    ] {
        let (stats, plain) = (sample.run(&runner, &mut ()).unwrap(), sample.plain());
        so_far += traced(&stats);
        assert!(traced(&stats) > 0 && (&stats.digest, so_far) == (&plain.digest, traced(&plain)));
    }
    assert_refused(filtered(0.02, 70).run(&runner, &mut ()), 3, &["noise 0", "higher 0.02"]);
    assert_refused(filtered(0.0, 69).run(&runner, &mut ()), 3, &["has 70 samples already"]);
}

fn a_time_limit_ends_at_a_count_that_repeats_the_job(kind: &Sample) {
    let device = cpu();
    for sample in [kind.clone(), kind.measured(0.0, Some(Denoise::Filter))] {
        let folder = tempfile::tempdir().unwrap();
        let mut runner = runner(&*device, None, Some(&folder.path().join("checkpoint")));
        let mut run = |samples, limit| {
            runner.time_limit = Some(limit);
            let mut watch = StopAfter::new(u32::MAX);
            let stats = sample.clone().with_samples(samples).run(&runner, &mut watch).unwrap();
            assert!(watch.seen.is_sorted_by(|a, b| a.done < b.done && a.total == b.total));
            assert!(watch.seen.last().is_some_and(|last| last.done == last.total));
            let reached = stats.samples.unwrap();
            assert_eq!(stats.digest, sample.clone().with_samples(reached).plain().digest);
            reached
        };
        assert_eq!(run(1 << 24, Duration::ZERO), 1);
        assert_eq!(run(11, Duration::MAX), 11);
        assert_eq!(run(1 << 24, Duration::ZERO), 11);
        assert!((11..1 << 24).contains(&run(1 << 24, Duration::from_millis(100))));

        let file = OutputFile::new(folder.path().join("part")).unwrap();
        let part =
            runner.part(&sample.scene, sample.job(), Part::new(0, 2).unwrap(), &file, &mut ());
        assert_refused(part, 2, &["time limit"]);
    }
}
