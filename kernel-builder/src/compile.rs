//! Has cargo compile a package and `core` into one PTX module. No linker is involved.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tool::{self, INSTALL_RUST};
use crate::{Error, Package, Result};

const RUSTFLAGS: [&str; 8] = [
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx70",
    "-Zunstable-options",
    // A panic is a bare `trap`, with no formatting code and no path.
    "-Cpanic=immediate-abort",
    // These two passes copy calls into the arms of a branch before they can see a barrier or a vote
    // inside, and the lanes of a warp would then meet at different copies.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-callsite-splitting-duplication-threshold=0",
    // Otherwise a copy of more than 64 bytes is a loop over bytes. From 128 it still is.
    "-Cllvm-args=-mem-intrinsic-expand-size=128",
    // An array that a loop indexes lives in local memory unless the loop is unrolled whole.
    "-Cllvm-args=-unroll-threshold=1500",
];

/// A profile of its own, so that the workspace's choices for the host do not reach the PTX.
const PROFILE: [&str; 9] = [
    "inherits='release'",
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "incremental=false",
    "build-override.opt-level=0",
];

/// The releases of Rust whose PTX has been run on a GPU start with this.
const TESTED: &str = "rustc 1.95.";

/// A module as LLVM prints it.
pub(crate) struct Compiled {
    pub(crate) ptx: String,
    /// What the PTX was made from.
    pub(crate) ir: String,
    /// The layouts of its types, as the compiler prints them.
    pub(crate) type_sizes: String,
}

pub(crate) fn compile(package: &Package) -> Result<Compiled> {
    check_rust_src()?;
    let what = format!("compiling {} for the GPU", package.name());
    let _lock = lock(&package.target_dir).map_err(Error::file(&package.target_dir))?;
    // Cargo does not track the emitted file, so it must not find the crate fresh.
    tool::run(&mut cargo(package, "clean"), &what, INSTALL_RUST)?;

    let output = package.target_dir.join(format!("{}.ptx", package.name()));
    let mut build = cargo(package, "rustc");
    build.args(["--lib", "--crate-type=staticlib", "-Zbuild-std=core", "--"]);
    build.arg("-Zcrate-attr=feature(abi_ptx)").arg(format!("--emit=asm={}", output.display()));
    build.arg(format!("--emit=llvm-ir={}", output.with_extension("ll").display()));
    build.args(["-Zprint-type-sizes", "-Zverbose-asm"]);
    let type_sizes = tool::run(&mut build, &what, INSTALL_RUST).map_err(explain)?.stdout;
    let read = |path: &Path| fs::read_to_string(path).map_err(Error::file(path));
    Ok(Compiled {
        ptx: crate::undefined::define(&read(&output)?),
        ir: read(&output.with_extension("ll"))?,
        type_sizes,
    })
}

/// What to tell the user, if the compiler is not one that Kiln was tested with.
pub fn compiler_warning() -> Result<Option<String>> {
    let mut rustc = tool::command("RUSTC", "rustc");
    let printed = tool::run(rustc.arg("--version"), "finding the compiler", INSTALL_RUST)?;
    Ok(warning_for(printed.stdout.trim_end()))
}

fn warning_for(version: &str) -> Option<String> {
    let is_release = !version.contains("nightly") && !version.contains("beta");
    (!(version.starts_with(TESTED) && is_release)).then(|| {
        format!(
            "kernels were tested with {TESTED}x, and this is {version}; \
             compare a GPU with the CPU before you trust this PTX"
        )
    })
}

/// The source files of the last [`compile`], those of dependencies on this machine included.
pub(crate) fn sources(package: &Package) -> Result<Vec<PathBuf>> {
    let name = format!("nvptx64-nvidia-cuda/ptx/lib{}.d", package.library);
    let path = package.target_dir.join(name);
    Ok(prerequisites(&fs::read_to_string(&path).map_err(Error::file(&path))?))
}

/// What a rule of `make` depends on. A space in a path has a backslash before it.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.trim_end().replace("\\ ", "\0");
    rule.split(' ').skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

/// Two builds, such as an editor's and a terminal's, must not clean and write under each other.
fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    file.lock()?;
    Ok(file)
}

fn cargo(package: &Package, subcommand: &str) -> Command {
    let mut cargo = tool::command("CARGO", "cargo");
    cargo.args([subcommand, "--quiet", "--color=never", "--package", package.name()]);
    cargo.args(["--target=nvptx64-nvidia-cuda", "--profile=ptx"]);
    cargo.args(PROFILE.map(|setting| format!("--config=profile.ptx.{setting}")));
    cargo.arg("--manifest-path").arg(&package.manifest);
    for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        cargo.env(variable, &package.target_dir);
    }
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"));
    // Under `cargo clippy`, a build script is handed clippy as this wrapper.
    cargo.env_remove("CARGO_INCREMENTAL").env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo
}

fn check_rust_src() -> Result<()> {
    let mut rustc = tool::command("RUSTC", "rustc");
    let printed = tool::run(rustc.arg("--print=sysroot"), "finding the sysroot", INSTALL_RUST)?;
    let sysroot = PathBuf::from(printed.stdout.trim_end());
    if !sysroot.join("lib/rustlib/src/rust/library/core").is_dir() {
        return Err(Error::NoRustSrc(sysroot));
    }
    Ok(())
}

/// The compiler's advice on a missing `std` is to install the target, which would not help. And LLVM
/// does not say which operation it lacks.
fn explain(error: Error) -> Error {
    let Error::Tool { output, .. } = &error else { return error };
    let lacks = |name| output.contains(&format!("can't find crate for `{name}`"));
    let culprit = output.split("could not compile `").nth(1).and_then(|s| s.split('`').next());
    match culprit {
        Some(name) if lacks("std") || lacks("alloc") => Error::NeedsStd(name.into()),
        Some(name) if output.contains("unsupported library call") => Error::Refused {
            symbol: name.into(),
            cause: "it has an operation that a GPU lacks, such as a cast between a float and an \
                    integer of 128 bits"
                .into(),
        },
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tested_releases_pass_without_a_warning() {
        assert_eq!(warning_for("rustc 1.95.2 (59807616e 2026-04-14)"), None);
        for version in ["rustc 1.96.0", "rustc 1.950.0", "rustc 1.95.0-nightly"] {
            assert!(warning_for(version).is_some_and(|warning| warning.contains(version)));
        }
    }

    #[test]
    fn a_prerequisite_may_hold_a_space() {
        let found = prerequisites("/my\\ work/libk.a: /my\\ work/lib.rs C:\\std\\lib.rs\n");
        assert_eq!(found, ["/my work/lib.rs", "C:\\std\\lib.rs"].map(PathBuf::from));
    }
}
