//! Holds the baker against closed forms, and against the faults that bakers are known for.

mod auto_cage;
mod edges;
mod faults;
mod files;
mod forms;
mod high_to_low;
mod jobs;
mod levels;
mod models;
mod sets;
mod targets;

use device_api::{Device, DeviceKind};
use libtest_mimic::Arguments;

type Cases = &'static [(&'static str, fn(&dyn Device))];

/// Names each function after its module.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$((concat!(module_path!(), "::", stringify!($case)), $case)),*]
    };
}
use cases;

/// The CPU's variants give the same bits, as [`jobs`] shows, so these use one.
const VALUES: &[Cases] = &[
    auto_cage::CASES,
    edges::CASES,
    levels::CASES,
    faults::CASES,
    files::CASES,
    forms::CASES,
    high_to_low::CASES,
    sets::CASES,
    targets::CASES,
];

fn main() -> std::process::ExitCode {
    let mut trials = vec![files::validator_trial(), levels::validator_trial()];
    for device in tests::devices() {
        let mut cases = jobs::CASES.to_vec();
        if device.kind() == DeviceKind::Gpu || device.name() == "cpu_many" {
            cases.extend(VALUES.concat());
        }
        for (name, case) in cases {
            trials.push(device.trial(name.trim_start_matches("baking::"), case));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
