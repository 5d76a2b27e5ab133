//! The flags that give a clean picture sooner.

use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use kiln::{BakeSettings, Denoise};

use crate::parse;

#[derive(Debug, clap::Args)]
pub struct NoiseArgs {
    /// Stop pixels once their standard error after x/(1+x) is under this, such as 0.01; --samples is then the most
    #[arg(long, value_name = "T", value_parser = parse::not_negative, allow_negative_numbers = true)]
    pub noise: Option<f32>,
    /// The most that indirect light adds to a sample at once; it removes fireflies, and some light [default: no limit]
    #[arg(long, value_name = "RADIANCE", value_parser = parse::finite, allow_negative_numbers = true)]
    pub clamp: Option<f32>,
    /// Denoise the combined pass of a render, or the passes of a bake that trace rays
    #[arg(long, value_name = "METHOD", default_value = "none",
          value_parser = parse::one_of([(PossibleValue::new("none"), None)].into_iter().chain(methods().map(|(name, it)| (name, Some(it))))))]
    pub denoise: std::option::Option<Denoise>,
    #[command(flatten)]
    pub weights: WeightsArgs,
}

impl NoiseArgs {
    pub fn apply(&self, bake: &mut BakeSettings) {
        (bake.noise, bake.clamp, bake.denoise) = (self.noise, self.clamp, self.denoise);
        bake.weights = self.weights.folder.clone();
    }
}

#[derive(Debug, clap::Args)]
pub struct WeightsArgs {
    /// The folder of the neural denoiser's weights [default: KILN_WEIGHTS, or kiln/weights in your cache]
    #[arg(long = "weights", value_name = "FOLDER")]
    pub folder: Option<PathBuf>,
}

fn methods() -> impl Iterator<Item = (PossibleValue, Denoise)> {
    let help = |method| match method {
        Denoise::Filter => "A guided filter, which needs no weights",
        Denoise::Neural => "Intel Open Image Denoise's network; `kiln weights` downloads it",
        _ => "Its smaller and faster network",
    };
    Denoise::ALL.iter().map(move |&it| (PossibleValue::new(it.name()).help(help(it)), it))
}

pub fn method() -> impl TypedValueParser<Value = Denoise> {
    parse::one_of(methods())
}
