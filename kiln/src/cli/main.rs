//! The `kiln` command.

mod bake;
mod devices;
mod displace;
mod eval;
mod info;
mod job;
mod output;
mod parity;
mod parse;
mod render;
mod shader;
mod sky;
mod terminal;

use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};

/// Renders and bakes glTF on CUDA or on the CPU, with the same bits on both.
#[derive(Debug, Parser)]
#[command(name = "kiln", version, after_help = AFTER_HELP, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log choices; twice, chunks too; three times, each launch and its time
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

const AFTER_HELP: &str = "\
Examples:
  kiln render builtin:example -o example.png --size 1280x720
  kiln render scene.glb -o scene.exr --env sky.exr --samples 1024 --device cuda
  kiln bake scene.glb -o ao.png --object Chair --pass ao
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
    Render(render::Args),
    /// Bake surfaces to textures or vertex colours
    Bake(bake::Args),
    /// Write a shader graph over the UV square to an image
    Eval(eval::Args),
    /// Move the vertices of objects by a height, and write a GLB
    Displace(displace::Args),
    /// Check that a GPU gives the CPU's bits, in both kernel modes
    Parity(parity::Args),
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return terminal::usage(&error),
    };
    terminal::start_log(cli.verbose);
    let result = match cli.command {
        Command::Devices(args) => devices::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Bake(args) => bake::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Displace(args) => displace::run(&args),
        Command::Parity(args) => parity::run(&args),
    };
    result.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {error}"));
        ExitCode::from(error.exit_code())
    })
}
