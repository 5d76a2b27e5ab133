//! Compiles the driver, which the crate embeds, so that a test binary needs no other file.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=driver");
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["driver/lib.rs", "--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols"]);
    rustc.arg("--target").arg(variable("TARGET"));
    rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("driver"));
    assert!(rustc.status().expect("rustc runs").success(), "the stand-in driver does not compile");
}
