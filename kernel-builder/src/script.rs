//! Building from a build script.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Package, Result, compile};

/// In a build script: compiles the kernel crate in a folder, with its default features, so that
/// `kernel_std::include_ptx!` finds it under its package's name.
///
/// The script runs again whenever a source of the kernels changes. If they cannot be compiled, cargo
/// prints the cause and the build fails.
///
/// ```no_run
/// // In the `main` of build.rs, beside the folder `kernels`:
/// kernel_builder::build("kernels");
/// ```
///
/// # Panics
///
/// Outside a build script.
pub fn build(folder: impl AsRef<Path>) {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("`build` is for build scripts"));
    if let Err(error) = try_build(folder.as_ref(), &out_dir) {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn try_build(folder: &Path, out_dir: &Path) -> Result<()> {
    let (package, root) = Package::for_script(folder, out_dir)?;
    // The inner build would run this script again, and wait for its own lock.
    if env::var("CARGO_PKG_NAME").is_ok_and(|name| name == package.name()) {
        return Err(crate::Error::OwnScript(package.name().into()));
    }
    if let Some(warning) = compile::compiler_warning()? {
        println!("cargo::warning={warning}");
    }
    package.store(&package.compile()?)?;
    let manifests = [package.manifest.clone(), root.join("Cargo.toml"), root.join("Cargo.lock")];
    for path in compile::sources(&package)?.iter().chain(&manifests) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    println!("cargo::rustc-env=KILN_PTX_{}={}", package.name(), package.ptx_path().display());
    Ok(())
}
