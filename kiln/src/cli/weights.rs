//! `kiln weights`.

use std::process::ExitCode;

use kiln::Result;

use crate::noise::WeightsArgs;
use crate::progress::Monitor;
use crate::terminal::note;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    weights: WeightsArgs,
    /// The URL of a folder that has the same files [default: Intel's repository on GitHub]
    #[arg(long, value_name = "URL")]
    from: Option<String>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let folder = args.weights.folder.clone().map_or_else(kiln::weights_folder, Ok)?;
    let fetched = kiln::download_weights(&folder, args.from.as_deref(), &mut Monitor::bar())?;
    let state = if fetched == 0 { "were already" } else { "are now" };
    let folder = scene::printable(&folder.to_string_lossy());
    note(format_args!(
        "the weights {state} in {folder}; they are Intel Open Image Denoise's, under the Apache-2.0 licence"
    ));
    Ok(ExitCode::SUCCESS)
}
