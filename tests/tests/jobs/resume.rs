//! Stopping, and going on.

use std::fs;
use std::time::Duration;

use fastrand::Rng;
use kiln::{Error, Mode, OutputFile, Part, Progress};
use scene::Environment;
use tests::TestDevice;

use crate::sample::{EachStep, Sample, StopAfter, assert_refused, cpu, runner, traced};
use crate::{Cases, OnDevice, cases};

pub const CASES: Cases<fn(&Sample)> = cases![
    every_checkpoint_of_an_interval_leads_to_the_same_digest,
    more_samples_continue_a_finished_job_and_fewer_are_refused,
    a_checkpoint_of_another_job_is_refused_by_name_and_kept,
];

pub const ON_DEVICES: Cases<OnDevice> =
    cases![stops_at_random_moments_and_changes_of_device_leave_the_digest];

fn stops_at_random_moments_and_changes_of_device_leave_the_digest(
    sample: &Sample,
    first: &TestDevice,
) {
    let mut random = Rng::with_seed(2);
    let digest = sample.plain().digest;
    let devices = [first.open().unwrap(), cpu()];
    let mut stops_midway = 0;
    for job in 0.. {
        if stops_midway >= 10 {
            break;
        }
        assert!(job < 50, "only {stops_midway} runs were stopped midway");
        let folder = tempfile::tempdir().unwrap();
        let mut done = 0;
        let path = folder.path().join("checkpoint");
        for (attempt, device) in (0..).zip(devices.iter().cycle()) {
            let mode = if random.bool() { Mode::Split } else { Mode::Mega };
            let sample = sample.clone().with_mode(mode);
            let limit = sample.least_bytes(&**device) + random.u64(..12_000);
            let mut watch = StopAfter::new(random.u32(1..10 + attempt));
            let result = sample.run(&runner(&**device, Some(limit), Some(&path)), &mut watch);
            // What was reported is never lost, and never goes back.
            assert_eq!(watch.seen[0].done, done);
            assert!(watch.seen.is_sorted_by(|a, b| a.done < b.done && a.total == b.total));
            done = watch.seen.last().unwrap().done;
            match result {
                Err(Error::Cancelled) => stops_midway += u32::from(done > 0),
                finished => {
                    assert_eq!((&finished.unwrap().digest, done), (&digest, watch.seen[0].total));
                    break;
                }
            }
        }
    }
}

/// Each is what a killed process would have left.
fn every_checkpoint_of_an_interval_leads_to_the_same_digest(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let plain = sample.plain();
    let path = folder.path().join("checkpoint");
    let mut left = Vec::new();
    let mut eager = runner(&*device, None, Some(&path));
    eager.checkpoint_interval = Duration::ZERO;
    let mut copies = EachStep(|progress: Progress| {
        left.push((progress.done, fs::read(&path).ok()));
        true
    });
    assert_eq!(sample.run(&eager, &mut copies).unwrap().digest, plain.digest);
    assert!(left.len() > 4);
    for pair in left[1..].windows(2) {
        let [(saved, _), (_, file)] = pair else { unreachable!() };
        fs::write(&path, file.as_ref().unwrap()).unwrap();
        let resumed = sample.run(&runner(&*device, None, Some(&path)), &mut ()).unwrap();
        assert_eq!((&resumed.digest, traced(&resumed)), (&plain.digest, traced(&plain) - saved));
    }
}

fn more_samples_continue_a_finished_job_and_fewer_are_refused(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let runner = runner(&*device, None, Some(&folder.path().join("checkpoint")));
    let run = |samples| sample.clone().with_samples(samples).run(&runner, &mut ());
    let first = run(3).unwrap();
    let plain = sample.clone().with_samples(11).plain();
    for left in [traced(&plain) - traced(&first), 0] {
        let continued = run(11).unwrap();
        assert_eq!((&continued.digest, traced(&continued)), (&plain.digest, left));
    }
    assert_ne!(first.digest, plain.digest);
    assert_refused(run(10), 3, &["has 11 samples already", "the 10 asked for"]);
}

fn a_checkpoint_of_another_job_is_refused_by_name_and_kept(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let path = folder.path().join("kept");
    let sample = sample.clone().with_samples(1);
    let runner = runner(&*device, None, Some(&path));
    sample.run(&runner, &mut ()).unwrap();
    let before = fs::read(&path).unwrap();

    let in_scene = |change: fn(&mut kiln::Scene)| {
        let mut other = sample.clone();
        change(&mut other.scene);
        (other, "another scene")
    };
    let mut others = vec![
        (sample.clone().with_seed(7), "seed 0, not 7"),
        (sample.clone().with_bounces(9), "bounces 2, not 9"),
        (sample.clone().with_size([30, 30]), "not 30x30"),
        in_scene(|scene| scene.environment = Environment::Color([1.0; 3])),
        in_scene(|scene| scene.meshes[0].primitives[0].positions[0][2] = 1e-6),
        in_scene(|scene| scene.instances[1].transform.translation.x += 1e-9),
        in_scene(|scene| scene.materials[0].roughness = 0.3),
    ];
    let kinds = Sample::ALL.iter().map(|(_, make)| make());
    let is_other = |other: &Sample| {
        std::mem::discriminant(&other.settings) != std::mem::discriminant(&sample.settings)
    };
    others.extend(kinds.filter(is_other).map(|other| (other, "is of a")));
    for (other, words) in others {
        assert_refused(other.run(&runner, &mut ()), 3, &["checkpoint", "kept", words]);
    }
    let part = Part::new(1, 2).unwrap();
    let file = OutputFile::new(folder.path().join("part"));
    let result = runner.part(&sample.scene, sample.job(), part, &file.unwrap(), &mut ());
    assert_refused(result, 3, &["part 0/1, not 1/2"]);
    assert!(fs::read(&path).unwrap() == before && fs::read_dir(&folder).unwrap().count() == 1);
}
