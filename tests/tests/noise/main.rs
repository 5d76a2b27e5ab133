//! Adaptive sampling and the denoisers. `jobs` has their digests under every way to cut a job up.

mod adaptive;
mod bakes;
mod filter;
mod intel;
#[allow(dead_code, reason = "the tests of baking use the rest")]
#[path = "../baking/models.rs"]
mod models;
mod network;
mod viewport;

use device_api::Device;
use libtest_mimic::{Arguments, Trial};

type Cases = &'static [(&'static str, fn(&dyn Device))];

/// Names each function after its module.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$((concat!(module_path!(), "::", stringify!($case)), $case)),*]
    };
}
use cases;

fn main() -> std::process::ExitCode {
    let short = |name: &'static str| name.trim_start_matches("noise::");
    let mut trials = vec![Trial::test("network::a_damaged_archive_is_an_error", || {
        network::a_damaged_archive_is_an_error();
        Ok(())
    })];
    let many = tests::devices().into_iter().filter(|device| device.name() == "cpu_many");
    for device in many.chain(tests::gpus()) {
        let all = [adaptive::CASES, bakes::CASES, filter::CASES, network::CASES, viewport::CASES];
        trials.extend(all.concat().into_iter().map(|(name, case)| device.trial(short(name), case)));
        for &(name, case) in intel::CASES {
            let trial = device.trial(short(name), case);
            let is_ignored = trial.has_ignored_flag() || oidn_oracle::folder().is_none();
            trials.push(trial.with_ignored_flag(is_ignored));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The root mean square of the difference of two pictures' colours, after `x / (1 + x)`.
fn error(found: &[[f32; 4]], wanted: &[[f32; 4]]) -> f64 {
    assert_eq!(found.len(), wanted.len());
    let compressed = |value: f32| f64::from(value / (1.0 + value));
    let channels = found.iter().zip(wanted).flat_map(|(a, b)| a.iter().zip(b).take(3));
    let squares: f64 = channels.map(|(&a, &b)| (compressed(a) - compressed(b)).powi(2)).sum();
    (squares / (3 * found.len()) as f64).sqrt()
}

/// Settings for the example scene, or another, with the combined pass and that of the samples.
fn settings(size: [u32; 2], samples: u32) -> kiln::RenderSettings {
    models::changed(kiln::RenderSettings::default(), |settings| {
        settings.size = size;
        settings.passes.push(kiln::RenderPass::Samples);
        settings.tracing.samples = samples;
        settings.tracing.bounces = 2;
    })
}
