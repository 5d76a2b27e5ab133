//! A device that fails gives a typed error or the right result, and leaks nothing.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use kiln::{Device, Error, Mode, Runner};

use crate::faulty::{Fault, Faulty};
use crate::sample::{EachStep, Sample, assert_refused, cpu, runner, traced};
use crate::{Cases, cases};

pub const CASES: Cases<fn(&Sample)> = cases![
    any_allocation_may_fail,
    any_call_may_fail_and_the_checkpoint_stays_right,
    one_of_two_devices_fails_and_the_job_stops_with_its_checkpoint,
    a_checkpoint_that_cannot_be_written_is_reported_and_costs_no_result,
];

fn any_allocation_may_fail(sample: &Sample) {
    let sample =
        sample.clone().with_size([36, 36]).with_samples(1).with_bounces(0).with_mode(Mode::Split);
    let sound = Faulty::new(Fault::None);
    let least = sample.least_bytes(&*cpu());
    let digest = sample.run(&runner(&sound, None, None), &mut ()).unwrap().digest;
    let allocations = sound.counts.allocations.load(Relaxed);
    assert!(allocations > 8);
    for number in 1..=allocations {
        let [roomy, tight] = [(); 2].map(|()| Faulty::new(Fault::Allocation(number)));
        assert_eq!(sample.run(&runner(&roomy, None, None), &mut ()).unwrap().digest, digest);
        let result = sample.run(&runner(&tight, Some(least), None), &mut ());
        assert_refused(result, 5, &["out of device memory"]);
        assert_eq!([roomy.mem_stats().bytes, tight.mem_stats().bytes], [0; 2]);
    }
}

/// The job goes on from one sample to two, so that there are sums to lose.
fn any_call_may_fail_and_the_checkpoint_stays_right(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let path = folder.path().join("checkpoint");
    let sample = sample.clone().with_size([20, 14]).with_samples(1).with_bounces(0);
    sample.run(&runner(&*device, None, Some(&path)), &mut ()).unwrap();
    let begun = fs::read(&path).unwrap();
    let sample = sample.with_samples(2);
    let digest = sample.plain().digest;
    let least = sample.least_bytes(&*device);
    for number in 1.. {
        fs::write(&path, &begun).unwrap();
        let faulty = Faulty::new(Fault::Call(number));
        let result = sample.run(&runner(&faulty, Some(least), Some(&path)), &mut ());
        assert_eq!(faulty.mem_stats().bytes, 0);
        if faulty.counts.calls.load(Relaxed) < number {
            assert!(number > 20 && result.unwrap().digest == digest);
            break;
        }
        assert_refused(result, 4, &["it was told to"]);
        let resumed = sample.run(&runner(&*device, None, Some(&path)), &mut ()).unwrap();
        assert_eq!(resumed.digest, digest, "after call {number} failed");
    }
}

fn one_of_two_devices_fails_and_the_job_stops_with_its_checkpoint(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = cpu();
    let plain = sample.plain();
    let path = folder.path().join("saved");
    let least = sample.least_bytes(&*device);
    let beside = |faulty: &Faulty, checkpoint| {
        let mut runner = runner(&*device, Some(least), checkpoint);
        runner.devices.push(faulty);
        sample.run(&runner, &mut ())
    };
    let sound = Faulty::new(Fault::None);
    beside(&sound, None).unwrap();
    let late = Faulty::new(Fault::Call(sound.counts.calls.load(Relaxed) * 3 / 4));
    assert_refused(beside(&late, Some(&path)), 4, &["stopped on faulty", "told to", "saved"]);

    let resumed = sample.run(&runner(&*device, None, Some(&path)), &mut ()).unwrap();
    assert_eq!(resumed.digest, plain.digest);
    assert!((1..traced(&plain)).contains(&traced(&resumed)));
    assert_refused(sample.run(&Runner::new([]), &mut ()), 2, &["needs a device"]);
}

fn a_checkpoint_that_cannot_be_written_is_reported_and_costs_no_result(sample: &Sample) {
    let folder = tempfile::tempdir().unwrap();
    let device = Faulty::new(Fault::None);
    let inner = folder.path().join("inner");
    let runner = runner(&device, None, Some(&inner.join("checkpoint")));
    assert_refused(sample.run(&runner, &mut ()), 6, &["inner"]);
    assert_eq!(device.counts.calls.load(Relaxed), 0);

    fs::create_dir(&inner).unwrap();
    let mut removes_the_folder = EachStep(|_| {
        let _ = fs::remove_dir_all(&inner);
        true
    });
    let stats = sample.run(&runner, &mut removes_the_folder).unwrap();
    assert!(
        stats.digest == sample.plain().digest && stats.checkpoint_error.unwrap().contains("inner")
    );

    // A cancel has no result to give, so there the checkpoint is the error.
    fs::create_dir(&inner).unwrap();
    let result = sample.run(&runner, &mut EachStep(|_| fs::remove_dir_all(&inner).is_err()));
    assert!(matches!(result, Err(Error::Output { .. })), "{result:?}");

    // Where the device fails as well, that is the error. The last turn fails the first call of tracing.
    fs::create_dir(&inner).unwrap();
    for number in (1..).take_while(|_| inner.exists()) {
        let faulty = Faulty::new(Fault::Call(number));
        let mut on_faulty = Runner::new([&faulty as _]);
        on_faulty.checkpoint = runner.checkpoint.clone();
        assert_refused(sample.run(&on_faulty, &mut removes_the_folder), 4, &["it was told to"]);
    }
}
