//! Runs other programs.

use std::process::Command;

use crate::{Error, Result};

/// What a program printed.
pub(crate) struct Printed {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// How to get `cargo` and `rustc`.
pub(crate) const INSTALL_RUST: &str = "install Rust with rustup";

/// The program that an environment variable names, or else the one on the path.
pub(crate) fn command(variable: &str, program: &str) -> Command {
    Command::new(std::env::var_os(variable).unwrap_or_else(|| program.into()))
}

/// Runs a command to its end. It is an error if it fails.
pub(crate) fn run(command: &mut Command, what: &str, remedy: &'static str) -> Result<Printed> {
    let output = command.output().map_err(|cause| Error::NoTool {
        program: command.get_program().display().to_string(),
        cause,
        remedy,
    })?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    if !output.status.success() {
        return Err(Error::Tool { what: what.into(), output: stderr.trim_end().into() });
    }
    Ok(Printed { stdout, stderr })
}
