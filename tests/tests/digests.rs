//! The bits of this numerics version, on every device: `cargo test --workspace --test digests`.
//!
//! Checkpoints and parts trust the version. Whoever changes a digest raises it.

use device_api::Device;
use libtest_mimic::Arguments;

const PINNED: &str = include_str!("../../kiln-core/src/parity/pinned/digests.txt");

fn gives_the_pinned_digests(device: &dyn Device) {
    let runs = kiln::pinned_parity(device).unwrap();
    let mut found = vec![format!("numerics version {}", kiln::NUMERICS_VERSION)];
    found.extend(runs.iter().map(|run| format!("{}  {}", run.digest, run.job)));
    let changed = runs.iter().filter(|run| run.digest != run.expected);
    let changed: Vec<_> = changed.map(|run| run.job).collect();
    assert!(
        changed.is_empty() && PINNED.lines().eq(&found),
        "the digests of {changed:?} have changed. If that is meant, raise the numerics version, \
         and put this in kiln-core/src/parity/pinned/digests.txt:\n{}\n",
        found.join("\n")
    );
}

fn main() {
    let devices = tests::devices();
    let trials = devices.iter().map(|it| it.trial("pinned_digests", gives_the_pinned_digests));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
