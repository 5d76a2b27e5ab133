//! Holds the path tracer against answers that are worked out apart from it, in `f64`.
//!
//! The devices share their code, and hence their faults, so equal bits alone prove nothing right.

mod densities;
mod film;
mod furnace;
mod graphs;
mod intersection;
mod layers;
mod lighting;
mod lobes;
mod measure;
mod meshes;
mod models;
mod odd_scenes;
mod passes;
mod same_bits;
mod stage;
mod visibility;
mod windows;

use device_api::{Device, DeviceKind};
use libtest_mimic::{Arguments, Trial};

type HostCases = &'static [(&'static str, fn())];
type DeviceCases = &'static [(&'static str, fn(&dyn Device))];

/// Names each function after its module.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$((concat!(module_path!(), "::", stringify!($case)), $case)),*]
    };
}
use cases;

const ON_THE_HOST: &[HostCases] = &[densities::CASES, intersection::CASES, lobes::HOST_CASES];

/// These trace millions of paths, so of the CPU's variants, which give the same bits, they use one.
const ESTIMATES: &[DeviceCases] = &[
    furnace::CASES,
    graphs::CASES,
    layers::CASES,
    lighting::CASES,
    lobes::CASES,
    meshes::CASES,
    stage::CASES,
    visibility::CASES,
    windows::CASES,
];

const ON_EVERY_DEVICE: &[DeviceCases] =
    &[film::CASES, odd_scenes::CASES, passes::CASES, same_bits::CASES];

fn main() -> std::process::ExitCode {
    let short = |name: &'static str| name.trim_start_matches("oracles::");
    let mut trials = Vec::new();
    for (name, case) in ON_THE_HOST.concat() {
        trials.push(Trial::test(format!("host::{}", short(name)), move || {
            case();
            Ok(())
        }));
    }
    for device in tests::devices() {
        let mut cases = ON_EVERY_DEVICE.concat();
        if device.kind() == DeviceKind::Gpu || device.name() == "cpu_many" {
            cases.extend(ESTIMATES.concat());
        }
        trials.extend(cases.into_iter().map(|(name, case)| device.trial(short(name), case)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
