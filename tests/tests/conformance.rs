//! Runs each case of the conformance suite on each device.

use device_conformance::CASES;
use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    let mut trials: Vec<Trial> = Vec::new();
    for device in tests::devices() {
        trials.extend(CASES.iter().map(|case| match case.faults {
            true => device.isolated_trial(case.name, case.run),
            false => device.trial(case.name, case.run),
        }));
    }
    trials.push(Trial::test("cpu::one_device_passes_all_cases_in_turn", || {
        let device = device_cpu::CpuDevice::new(None)?;
        assert_eq!(device_conformance::run_all(&device), [""; 0]);
        Ok(())
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
