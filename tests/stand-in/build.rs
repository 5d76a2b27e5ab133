//! Compiles the driver and the stub, which the crate embeds, so that a test binary needs no other file.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=driver");
    let variable = |name| env::var_os(name).expect("cargo sets it");
    for (source, name) in [("driver/lib.rs", "driver"), ("driver/stub.rs", "stub")] {
        let mut rustc = Command::new(variable("RUSTC"));
        rustc.args([source, "--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols"]);
        rustc.arg("--target").arg(variable("TARGET"));
        rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join(name));
        assert!(rustc.status().expect("rustc runs").success(), "{source} does not compile");
    }
}
