//! However a render or a bake is cut up, its digest is that of the plain run.

mod faults;
mod faulty;
mod files;
mod measured;
mod memory;
mod resume;
mod sample;
mod sharing;

use device_api::DeviceKind;
use libtest_mimic::{Arguments, Trial};
use tests::TestDevice;

use self::sample::Sample;

type Cases<F> = &'static [(&'static str, F)];
type OnDevice = fn(&Sample, &TestDevice);

/// Names each function after its module.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$((concat!(module_path!(), "::", stringify!($case)), $case)),*]
    };
}
use cases;

const ONCE: &[Cases<fn()>] = &[sharing::ONCE];

const FOR_EACH_JOB: &[Cases<fn(&Sample)>] =
    &[faults::CASES, files::CASES, measured::CASES, memory::CASES, resume::CASES, sharing::CASES];

const FOR_EACH_JOB_AND_DEVICE: &[Cases<OnDevice>] =
    &[measured::ON_DEVICES, memory::ON_DEVICES, resume::ON_DEVICES, sharing::ON_DEVICES];

fn main() -> std::process::ExitCode {
    let short = |name: &'static str| name.trim_start_matches("jobs::");
    let mut trials = Vec::new();
    for (name, case) in ONCE.concat() {
        trials.push(Trial::test(short(name), move || {
            case();
            Ok(())
        }));
    }
    for &(job, make) in Sample::ALL {
        for (name, case) in FOR_EACH_JOB.concat() {
            trials.push(Trial::test(format!("{job}::{}", short(name)), move || {
                case(&make());
                Ok(())
            }));
        }
        // The CPU's variants differ in nothing that a job can see.
        let differs = |it: &TestDevice| it.kind() == DeviceKind::Gpu || it.name() == "cpu_1";
        for device in tests::devices().into_iter().filter(differs) {
            for (name, case) in FOR_EACH_JOB_AND_DEVICE.concat() {
                let name = format!("{job}::{}", short(name));
                let own = device.clone();
                trials.push(device.trial(&name, move |_| case(&make(), &own)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
