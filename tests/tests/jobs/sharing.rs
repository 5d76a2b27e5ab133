//! Several devices, and parts.

use std::fs;

use fastrand::Rng;
use kiln::{DeviceList, Error, Mode, OutputFile, Part, Progress, Runner};
use tests::TestDevice;

use crate::files::mutate;
use crate::sample::{EachStep, Sample, assert_refused, cpu, merged, runner, traced};
use crate::{Cases, OnDevice, cases};

pub const ONCE: Cases<fn()> = cases![changed_device_lists_and_parts_parse_or_are_usage_errors];

pub const CASES: Cases<fn(&Sample)> = cases![
    more_parts_than_pixels_and_a_resumed_part_still_merge,
    a_part_that_is_missing_repeated_damaged_or_foreign_is_refused,
];

pub const ON_DEVICES: Cases<OnDevice> =
    cases![devices_share_a_job_and_keep_its_digest, seven_even_parts_merge_in_any_order];

fn devices_share_a_job_and_keep_its_digest(sample: &Sample, first: &TestDevice) {
    let devices = [first.open().unwrap(), cpu(), cpu()];
    let plain = sample.plain();
    let folder = tempfile::tempdir().unwrap();
    let mut runner = Runner::new(devices.iter().map(|device| &**device));
    let stats = sample.run(&runner, &mut ()).unwrap();
    assert_eq!((&stats.digest, traced(&stats)), (&plain.digest, traced(&plain)));
    assert!(stats.devices.iter().all(|it| it.samples > 0 && it.planned_bytes == it.peak_bytes));

    // With no time between checkpoints, the work is dealt again and again by measured speed.
    runner.memory_limit = devices.iter().map(|device| sample.least_bytes(&**device)).max();
    runner.checkpoint = Some(folder.path().join("checkpoint"));
    runner.checkpoint_interval = std::time::Duration::ZERO;
    let stats = sample.run(&runner, &mut ()).unwrap();
    assert_eq!((&stats.digest, traced(&stats)), (&plain.digest, traced(&plain)));
}

fn seven_even_parts_merge_in_any_order(sample: &Sample, first: &TestDevice) {
    let folder = tempfile::tempdir().unwrap();
    let plain = sample.plain();
    let devices = [first.open().unwrap(), cpu()];
    let mut parts = Vec::new();
    let mut all = 0;
    for index in 0..7 {
        let sample = sample.clone().with_mode(if index < 3 { Mode::Split } else { Mode::Mega });
        let runner = Runner::new([&*devices[index % 2]]);
        let path = index.to_string();
        let (path, stats) = sample.part(&runner, &format!("{index}/7"), folder.path().join(path));
        let share = 7.0 * traced(&stats) as f64 / traced(&plain) as f64;
        assert!((0.85..1.15).contains(&share), "part {index} did {share} of an even share");
        all += traced(&stats);
        parts.push(path);
    }
    Rng::with_seed(3).shuffle(&mut parts);
    assert_eq!((&merged(&parts).unwrap().digest, all), (&plain.digest, traced(&plain)));
}

fn more_parts_than_pixels_and_a_resumed_part_still_merge(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let tiny = sample.clone().with_size([3, 3]);
    assert_eq!(merged(&tiny.parts(11, folder.path())).unwrap().digest, tiny.plain().digest);

    let parts = sample.parts(2, folder.path());
    let device = cpu();
    let runner = runner(&*device, None, Some(&folder.path().join("checkpoint")));
    fs::remove_file(&parts[0]).unwrap();
    let part = Part::new(0, 2).unwrap();
    let file = OutputFile::new(&parts[0]).unwrap();
    let mut halfway = EachStep(|progress: Progress| progress.done < progress.total / 2);
    let result = runner.part(&sample.scene, sample.job(), part, &file, &mut halfway);
    assert!(matches!(result, Err(Error::Cancelled)) && !parts[0].exists());
    sample.part(&runner, "0/2", parts[0].clone());
    assert_eq!(merged(&parts).unwrap().digest, sample.plain().digest);
}

fn a_part_that_is_missing_repeated_damaged_or_foreign_is_refused(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let sample = sample.clone().with_samples(1);
    let parts = sample.parts(3, folder.path());
    let odd = folder.path().join("odd");
    let with_odd = || merged(&[parts[0].clone(), odd.clone(), parts[2].clone()]);
    assert_refused(merged(&parts[..2]), 3, &["part 2/3 is missing"]);
    assert_refused(merged(&parts[1..2]), 3, &["parts 0/3, 2/3 are missing"]);
    assert_refused(merged(&[]), 2, &["needs a part"]);
    assert_refused(with_odd(), 3, &["odd", "cannot be read"]);
    fs::copy(&parts[2], &odd).unwrap();
    assert_refused(with_odd(), 3, &["repeats", "odd", "part 2/3"]);

    let mut bytes = fs::read(&parts[1]).unwrap();
    *bytes.iter_mut().nth_back(20).unwrap() ^= 1;
    fs::write(&odd, bytes).unwrap();
    assert_refused(with_odd(), 3, &["odd", "damaged"]);

    let mut moved = sample.clone();
    moved.scene.instances[0].transform.translation.z -= 1.0;
    for (other, part, words) in [
        (sample.clone().with_seed(1), "1/3", "seed 1, not 0"),
        (sample.clone().with_samples(2), "1/3", "2 samples, not 1"),
        (sample.clone(), "1/4", "one of 4 parts, not 3"),
        (moved, "1/3", "another scene"),
    ] {
        other.part(&Runner::new([&*device]), part, odd.clone());
        assert_refused(with_odd(), 3, &["odd", "not of the same job", words]);
    }
    fs::remove_file(&odd).unwrap();
    sample.run(&runner(&*device, None, Some(&odd)), &mut ()).unwrap();
    assert_refused(with_odd(), 3, &["odd", "is a checkpoint, not a part"]);
}

fn changed_device_lists_and_parts_parse_or_are_usage_errors() {
    let mut random = Rng::with_seed(4);
    let mut changed = |text: &str| {
        let mut bytes = text.as_bytes().to_vec();
        mutate(&mut random, &mut bytes, b"0123456789,:/ -+\n\xff");
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let mut lists = 0;
    let mut parts = 0;
    for _ in 0..5000 {
        match changed("cuda:0,cuda:12,cpu").parse::<DeviceList>() {
            Ok(_) => lists += 1,
            Err(error) => assert!(error.exit_code() == 2 && !error.to_string().contains('\n')),
        }
        match changed("12/345").parse::<Part>() {
            Ok(part) => {
                assert!(part.index() < part.count() && part.count() <= kiln::limits::PARTS);
                assert_eq!(part.to_string().parse::<Part>().unwrap(), part);
                parts += 1;
            }
            Err(error) => assert!(error.exit_code() == 2 && !error.to_string().contains('\n')),
        }
    }
    assert!([lists, parts].iter().all(|count| (100..4900).contains(count)), "{lists} {parts}");
    assert_eq!(" cuda , cpu".parse::<DeviceList>().unwrap(), "cuda:0,cpu".parse().unwrap());
    for (list, words) in [("cuda,cuda:0", "twice"), ("auto,cpu", "alone"), ("cpu,", "cuda:N")] {
        assert_refused(list.parse::<DeviceList>(), 2, &[words]);
    }
}
