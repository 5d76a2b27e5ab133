//! `kiln completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;
use kiln::Result;

use crate::Cli;
use crate::terminal::print;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "kiln", &mut script);
    print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(ExitCode::SUCCESS)
}
