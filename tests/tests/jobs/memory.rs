//! What a job takes is known before it starts.

use std::sync::atomic::Ordering::Relaxed;

use device_api::WorkspaceDesc;
use fastrand::Rng;
use kiln::{Mode, Runner};
use tests::TestDevice;

use crate::faulty::{Fault, Faulty};
use crate::sample::{Sample, assert_refused, cpu, runner};
use crate::{Cases, OnDevice, cases};

pub const CASES: Cases<fn(&Sample)> = cases![
    a_plan_allocates_nothing_and_does_not_grow_with_the_samples,
    a_job_that_cannot_fit_fails_before_it_allocates,
    memory_that_is_taken_after_the_plan_gives_a_smaller_plan,
];

pub const ON_DEVICES: Cases<OnDevice> = cases![
    planned_bytes_are_peak_bytes_and_no_limit_changes_the_digest,
    widths_around_a_block_and_an_exact_fit,
];

fn planned_bytes_are_peak_bytes_and_no_limit_changes_the_digest(kind: &Sample, on: &TestDevice) {
    let mut random = Rng::with_seed(1);
    let mut split = 0;
    for case in 0..24 {
        let sample = kind.shuffled(&mut random);
        let device = on.open().unwrap();
        let spare = random.u64(..1 << 22) >> random.u32(..20);
        let limit = (case > 0).then(|| sample.least_bytes(&*device) + spare);
        let runner = runner(&*device, limit, None);
        let plan = runner.plan(&sample.scene, sample.job(), None).unwrap()[0].plan;
        let stats = sample.run(&runner, &mut ()).unwrap();
        let memory = device.mem_stats();
        assert_eq!([stats.planned_bytes, stats.peak_bytes, memory.peak_bytes], [plan.bytes(); 3]);
        assert!(memory.bytes == 0 && limit.is_none_or(|limit| plan.bytes() <= limit));
        assert_eq!(stats.digest, sample.plain().digest, "case {case}");
        split += u32::from(plan.is_split());
    }
    assert!((3..22).contains(&split), "{split} of the cases were split");
}

fn widths_around_a_block_and_an_exact_fit(kind: &Sample, on: &TestDevice) {
    let device = on.open().unwrap();
    for width in [-1, 0, 1].map(|more| WorkspaceDesc::PATH_BLOCK.strict_add_signed(more)) {
        let sample = kind.clone().with_size([width, 9]).with_samples(1).with_mode(Mode::Split);
        let digest = sample.plain().digest;
        let least = sample.least_bytes(&*device);
        let plan = |limit| {
            runner(&*device, limit, None).plan(&sample.scene, sample.job(), None).unwrap()[0].plan
        };
        let exact = plan(None).bytes();
        assert_eq!((plan(Some(exact)).bytes(), plan(Some(exact)).is_split()), (exact, false));
        assert!(plan(Some(least)).is_split());
        for limit in [exact, exact - 1, least] {
            let stats = sample.run(&runner(&*device, Some(limit), None), &mut ()).unwrap();
            assert!(stats.digest == digest && stats.planned_bytes <= limit, "{width}: {stats:?}");
        }
    }
}

fn a_plan_allocates_nothing_and_does_not_grow_with_the_samples(sample: &Sample) {
    let device = Faulty::new(Fault::None);
    let [few, many] = [1, kiln::limits::SAMPLES].map(|samples| {
        let sample = sample.clone().with_samples(samples);
        Runner::new([&device as _]).plan(&sample.scene, sample.job(), None).unwrap()[0].plan
    });
    assert_eq!((few, device.counts.calls.load(Relaxed)), (many, 0));
}

fn a_job_that_cannot_fit_fails_before_it_allocates(sample: &Sample) {
    let device = Faulty::new(Fault::None);
    let least = sample.least_bytes(&device);
    let needed = format!("least {least} bytes");
    let available = format!("{} are", least - 1);
    let result = sample.run(&runner(&device, Some(least - 1), None), &mut ());
    assert_refused(result, 5, &[&needed, &available, "largest parts are the smallest"]);
    assert_eq!(device.counts.allocations.load(Relaxed), 0);
}

fn memory_that_is_taken_after_the_plan_gives_a_smaller_plan(sample: &Sample) {
    let plain = sample.plain();
    let least = sample.least_bytes(&*cpu());
    for left in [plain.planned_bytes - 1, least + 5000, least] {
        let device = Faulty::new(Fault::Crowded(left));
        let stats = sample.run(&runner(&device, None, None), &mut ()).unwrap();
        assert!(stats.digest == plain.digest && stats.planned_bytes <= left, "{stats:?}");
    }
    let device = Faulty::new(Fault::Crowded(least / 2));
    assert_refused(sample.run(&runner(&device, None, None), &mut ()), 5, &["out of device memory"]);
}
