//! The `kiln` command.

mod advice;
mod bake;
mod completions;
mod denoise;
mod devices;
mod displace;
mod eval;
mod headings;
mod help;
mod info;
mod job;
mod lamps;
mod lightmap;
mod look;
mod merge;
mod noise;
mod outlet;
mod output;
mod parity;
mod parse;
mod paths;
mod plan;
mod preview;
mod progress;
mod render;
mod runner;
mod sequence;
mod shader;
mod shot;
mod signals;
mod sky;
mod stage;
mod terminal;
mod threads;
mod unwrap;
mod weights;
mod written;

use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{ArgAction, FromArgMatches, Parser, Subcommand};
use kiln::device_api::Error::DoesNotFit;

/// Renders and bakes 3D models on CUDA or on the CPU, with the same bits on both.
#[derive(Debug, Parser)]
#[command(name = "kiln", version = VERSION.as_str(), after_help = help::KILN, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log choices; twice, chunks too; three times, each launch and its time
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    /// Say nothing but warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
}

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} (numerics version {})", env!("CARGO_PKG_VERSION"), kiln::NUMERICS_VERSION)
});

#[derive(Debug, Subcommand)]
enum Command {
    /// Make a picture of each model, with a view, a studio and a shadow that suit it
    #[command(after_help = help::PREVIEW)]
    Preview(Box<preview::Args>),
    /// Render a scene through a camera
    #[command(after_help = help::RENDER)]
    Render(Box<render::Args>),
    /// Bake surfaces to textures or vertex colours
    #[command(after_help = help::BAKE)]
    Bake(Box<bake::Args>),
    /// Unwrap a level, bake its light, and write it with its lightmaps
    #[command(after_help = help::LIGHTMAP)]
    Lightmap(Box<lightmap::Args>),
    /// Give a scene lightmap UVs
    #[command(after_help = help::UNWRAP)]
    Unwrap(unwrap::Args),
    /// Write a shader graph over the UV square to an image
    #[command(after_help = help::EVAL)]
    Eval(eval::Args),
    /// Move the vertices of objects by a height, and write a GLB
    #[command(after_help = help::DISPLACE)]
    Displace(displace::Args),
    /// Take the noise out of any renderer's picture
    #[command(after_help = help::DENOISE)]
    Denoise(denoise::Args),
    /// Download the weights of the neural denoiser
    #[command(after_help = help::WEIGHTS)]
    Weights(weights::Args),
    /// Join the parts of a render, a bake or a level's lightmaps
    #[command(after_help = help::MERGE)]
    Merge(Box<merge::Args>),
    /// Describe a scene
    #[command(after_help = help::INFO)]
    Info(info::Args),
    /// List the devices
    #[command(after_help = help::DEVICES)]
    Devices(devices::Args),
    /// Check that a GPU gives the CPU's bits, in both kernel modes
    #[command(after_help = help::PARITY)]
    Parity(parity::Args),
    /// Print a script that completes these commands in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let cli = match headings::command().try_get_matches().and_then(|it| Cli::from_arg_matches(&it))
    {
        Ok(cli) => cli,
        Err(error) => return terminal::usage(&error),
    };
    terminal::start_log(cli.verbose, cli.quiet);
    let signals = signals::Signals::take_over();
    let can_spill = matches!(
        cli.command,
        Command::Preview(_) | Command::Render(_) | Command::Bake(_) | Command::Lightmap(_)
    );
    let result = match cli.command {
        Command::Devices(args) => devices::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Preview(args) => preview::run(&args, &signals),
        Command::Render(args) => render::run(&args, &signals),
        Command::Bake(args) => bake::run(&args, &signals),
        Command::Lightmap(args) => lightmap::run(&args, &signals),
        Command::Unwrap(args) => unwrap::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Displace(args) => displace::run(&args),
        Command::Denoise(args) => denoise::run(&args),
        Command::Weights(args) => weights::run(&args),
        Command::Merge(args) => merge::run(&args),
        Command::Parity(args) => parity::run(&args),
        Command::Completions(args) => completions::run(&args),
    };
    // An error is the last thing to be said.
    written::tell();
    result.unwrap_or_else(|error| {
        let hint = match error {
            kiln::Error::Device(DoesNotFit { .. }) if can_spill => {
                "; --host-memory lets more of a scene lie in the host's memory"
            }
            _ => "",
        };
        terminal::say(format_args!("error: {error}{hint}"));
        ExitCode::from(error.exit_code())
    })
}
