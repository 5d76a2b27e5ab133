//! How `device-cuda` handles its driver, shown on the stand-in.
//!
//! A process loads one driver, so each test starts this program again to play a scenario, and
//! judges what that printed and what the stand-in recorded. The one test of
//! sharing a stream that needs kernels runs on each real GPU.

mod checks;
mod interop;
mod scenarios;
mod stale;

use std::env;
use std::process::{Command, ExitCode};

use cuda_stand_in::{Log, StandIn};
use libtest_mimic::{Arguments, Trial};

const SCENARIO: &str = "KILN_DRIVER_SCENARIO";

fn main() -> ExitCode {
    if let Ok(scenario) = env::var(SCENARIO) {
        print!("{}", scenarios::play(&scenario));
        return ExitCode::SUCCESS;
    }
    let trial = |&(name, check): &(&str, fn())| {
        let test = move || {
            check();
            Ok(())
        };
        Trial::test(name, test).with_ignored_flag(!cfg!(target_os = "linux"))
    };
    let on_gpu = |(index, gpu): (u32, tests::TestDevice)| {
        gpu.trial("other_cuda_code_shares_the_context_and_a_stream", move |_| {
            interop::on_gpu(index)
        })
    };
    let trials = checks::ALL.iter().map(trial).chain((0..).zip(tests::gpus()).map(on_gpu));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// What a scenario printed, and its log. It must neither panic nor break a rule of the driver.
#[track_caller]
fn play_on(stand_in: &StandIn, scenario: &str, settings: &str) -> (String, Log) {
    let mut child = Command::new(env::current_exe().unwrap());
    stand_in.prepare(child.env(SCENARIO, scenario), settings).unwrap();
    let output = child.output().unwrap();
    let log = stand_in.log().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(log.complaints, [""; 0], "{scenario} with `{settings}`");
    assert!(output.status.success(), "{scenario} with `{settings}`: {}\n{stderr}", output.status);
    (String::from_utf8(output.stdout).unwrap(), log)
}

/// Like [`play_on`], and it must not leak.
#[track_caller]
fn play(scenario: &str, settings: &str) -> (String, Log) {
    let (printed, log) = play_on(&StandIn::new().unwrap(), scenario, settings);
    assert_eq!(log.leaks, 0, "{scenario} with `{settings}`");
    (printed, log)
}
