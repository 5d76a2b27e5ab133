//! `kiln eval`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{Content, EvalSettings, Result};
use scene::ImportOptions;
use scene::graph::Shader;

use crate::job::OneDeviceArgs;
use crate::output::OutputArgs;
use crate::paths::Paths;
use crate::progress::Monitor;
use crate::terminal::summarise;
use crate::{advice, parse};

#[derive(Debug, clap::Args)]
#[command(mut_arg("output", |it| it.help("A .png, .jpg, .webp or .exr (linear float)")))]
pub struct Args {
    /// A shader graph
    #[arg(value_name = "GRAPH.json")]
    graph: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// Points to average in each pixel; one alone lies at its centre
    #[arg(long, value_name = "N", default_value_t = 1)]
    samples: u32,
    /// Keys the places of those points
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// How a PNG stores the values: as sRGB, as they are, or as x/2 + 1/2 [default: data for a scalar, else color]
    #[arg(long, value_parser = parse::one_of([("color", Content::Color), ("data", Content::Data), ("normal", Content::SignedData)]))]
    content: Option<Content>,
    /// Let the graph read pictures outside its own folder
    #[arg(long)]
    allow_outside_files: bool,
    #[command(flatten)]
    device: OneDeviceArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut settings = EvalSettings::default();
    settings.size = args.output.size;
    settings.content = args.content;
    settings.samples = args.samples;
    settings.seed = args.seed;
    settings.memory_limit = args.device.memory_limit;
    settings.encoding = args.output.encoding(0);
    settings.check()?;
    let mut paths = Paths { inputs: vec![args.graph.clone()], ..args.output.paths(&["graph"]) };
    paths.check()?;
    let files = args.output.images(&["graph"])?;
    let stats_file = args.output.stats()?;
    let mut options = ImportOptions::default();
    options.allow_outside_files = args.allow_outside_files;

    let (device, shader) = args.device.open_while(|| Ok(Shader::load(&args.graph, &options)?))?;
    paths.add_inputs(shader.files());
    paths.check_finally()?;
    let evaluated = kiln::evaluate(&*device, &shader, &settings, &mut Monitor::bar())?;
    files[0].write(&evaluated.pictures[0], &args.output.display())?;
    advice::warn_of_clipping_in(&files[0], &evaluated.pictures, &args.output.display());
    stats_file.map(|file| file.write_json(&evaluated.stats)).transpose()?;
    summarise(&evaluated.stats);
    Ok(ExitCode::SUCCESS)
}
