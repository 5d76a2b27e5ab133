//! The command that rebuilds or checks the PTX of a workspace.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kernel_builder::{Error, Package, Result, Usage};

/// Rebuilds the PTX of every package that has `ptx = "FILE"` under `[package.metadata.kiln]`.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Only this package
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// Write nothing, and fail if a file is stale
    #[arg(long)]
    check: bool,
    /// Also run ptxas, and print each kernel's registers, stack and spills on sm_90
    #[arg(long)]
    ptxas: bool,
    /// The Cargo.toml of the workspace, if it is not that of the current folder
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let mut packages = Package::find(options.manifest_path.as_deref())?;
    packages.retain(|package| options.package.as_ref().is_none_or(|name| name == package.name()));
    if packages.is_empty() {
        let named = options.package.as_ref().map(|name| format!(" named {name}"));
        return Err(Error::NoPackage(format!("no package{}", named.unwrap_or_default())));
    }
    if let Some(warning) = kernel_builder::compiler_warning()? {
        eprintln!("warning: {warning}");
    }
    for package in packages {
        eprintln!("compiling {}", package.name());
        let text = package.compile()?;
        if options.ptxas {
            print_table(&kernel_builder::assemble(&text)?);
        }
        if package.holds(&text) {
            eprintln!("{} is up to date", package.ptx_path().display());
        } else if options.check {
            return Err(Error::Stale(package.ptx_path().into()));
        } else {
            package.store(&text)?;
            eprintln!("wrote {}", package.ptx_path().display());
        }
    }
    Ok(())
}

fn print_table(kernels: &[Usage]) {
    let width = kernels.iter().map(|usage| usage.kernel.len()).fold("kernel".len(), usize::max);
    println!("{:width$}  registers  stack bytes  spill stores  spill loads", "kernel");
    for Usage { kernel, registers, stack_bytes, spill_store_bytes, spill_load_bytes, .. } in kernels
    {
        println!(
            "{kernel:width$}  {registers:9}  {stack_bytes:11}  {spill_store_bytes:12}  {spill_load_bytes:11}"
        );
    }
}
