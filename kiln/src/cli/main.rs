//! The `kiln` command.

mod bake;
mod devices;
mod displace;
mod eval;
mod info;
mod job;
mod merge;
mod output;
mod parity;
mod parse;
mod plan;
mod progress;
mod render;
mod runner;
mod shader;
mod sky;
mod terminal;

use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{ArgAction, Parser, Subcommand};

/// Renders and bakes glTF on CUDA or on the CPU, with the same bits on both.
#[derive(Debug, Parser)]
#[command(name = "kiln", version = VERSION.as_str(), after_help = AFTER_HELP, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log choices; twice, chunks too; three times, each launch and its time
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} (numerics version {})", env!("CARGO_PKG_VERSION"), kiln::NUMERICS_VERSION)
});

const AFTER_HELP: &str = "\
Examples:
  kiln render builtin:example -o example.png --size 1280x720
  kiln render scene.glb -o scene.exr --env sky.exr --samples 1024 --device cuda
  kiln bake scene.glb -o ao.png --object Chair --pass ao
  kiln render scene.glb -o scene.exr --device cuda:0,cuda:1 --checkpoint scene.checkpoint
  kiln parity

Exit codes: 0 done, 1 a check failed, 2 usage, 3 bad input, 4 device missing or faulted,
5 out of memory, 6 output not written, 130 interrupted.";

#[derive(Debug, Subcommand)]
enum Command {
    /// List the devices
    Devices(devices::Args),
    /// Describe a scene
    Info(info::Args),
    /// Render a scene through a camera
    Render(Box<render::Args>),
    /// Bake surfaces to textures or vertex colours
    Bake(Box<bake::Args>),
    /// Write a shader graph over the UV square to an image
    Eval(eval::Args),
    /// Move the vertices of objects by a height, and write a GLB
    Displace(displace::Args),
    /// Join the parts of a render or a bake
    Merge(Box<merge::Args>),
    /// Check that a GPU gives the CPU's bits, in both kernel modes
    Parity(parity::Args),
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return terminal::usage(&error),
    };
    terminal::start_log(cli.verbose);
    // A write past the limit on a file's size then fails as on a full disk, and ends no process.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default())
        .expect("this signal can be caught");
    let result = match cli.command {
        Command::Devices(args) => devices::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Bake(args) => bake::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Displace(args) => displace::run(&args),
        Command::Merge(args) => merge::run(&args),
        Command::Parity(args) => parity::run(&args),
    };
    result.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {error}"));
        ExitCode::from(error.exit_code())
    })
}
