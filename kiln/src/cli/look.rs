//! The flags that say how a render is shown, and the files that it goes to.

use clap::builder::PossibleValue;
use kiln::{Display, Error, ImageFile, Picture, Result, ToneMap};

use crate::output::OutputArgs;
use crate::{advice, parse};

/// How a render looks in a PNG, a JPEG or a WebP.
#[derive(Debug, clap::Args)]
pub struct LookArgs {
    /// Brighten the picture by this many stops; not for an EXR
    #[arg(long, value_name = "STOPS", value_parser = parse::finite, allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// How bright light is brought into range; not for an EXR [default: neutral]
    #[arg(long, value_parser = parse::one_of([
        (PossibleValue::new("neutral").help("Khronos PBR Neutral, which keeps a product's colours true"), ToneMap::Neutral),
        (PossibleValue::new("agx").help("AgX, which keeps more of a highlight and fades it to white"), ToneMap::Agx),
        (PossibleValue::new("none").help("Clip at 1"), ToneMap::None),
    ]))]
    tonemap: Option<ToneMap>,
}

/// The file of each pass of a render, or one for all of them.
pub struct RenderFiles(Vec<ImageFile>, Display);

impl LookArgs {
    /// The files, found to be writable and to suit the flags.
    pub fn files(&self, output: &OutputArgs, passes: &[&str]) -> Result<RenderFiles> {
        let is_layered = output.ends_in("exr") && !output.names_passes();
        let files = output.images(if is_layered { &passes[..1] } else { passes })?;
        if self.is_given() && files.iter().any(ImageFile::is_exr) {
            return Err(Error::Settings(
                "--exposure and --tonemap are for a PNG, a JPEG or a WebP; an EXR holds linear radiance".into(),
            ));
        }
        if let Some(pass) =
            passes.iter().find(|&pass| passes.iter().filter(|&it| it == pass).count() > 1)
        {
            return Err(Error::Settings(format!("the {pass} pass is asked for twice")));
        }
        Ok(RenderFiles(files, self.display(output)))
    }

    pub fn display(&self, output: &OutputArgs) -> Display {
        let mut display = output.display();
        display.exposure = self.exposure.unwrap_or_default();
        display.tone_map = self.tonemap.unwrap_or_default();
        display
    }

    pub fn is_given(&self) -> bool {
        self.exposure.is_some() || self.tonemap.is_some()
    }
}

impl RenderFiles {
    pub fn files(&self) -> &[ImageFile] {
        &self.0
    }

    /// Tries each file, and warns of what it cannot hold.
    pub fn write(&self, pictures: &[Picture]) -> Vec<Result<()>> {
        let Self(files, display) = self;
        let write = |(file, layers): (&ImageFile, &[Picture])| {
            file.write_layers(&Vec::from_iter(layers), display)?;
            layers
                .chunks(1)
                .for_each(|picture| advice::warn_of_clipping_in(file, picture, display));
            Ok(())
        };
        files.iter().zip(pictures.chunks(pictures.len() / files.len())).map(write).collect()
    }

    /// Says what may be amiss with the pictures of a scene.
    pub fn hint(&self, pictures: &[Picture], may_have_lamps: bool) {
        let display = (!self.0[0].is_exr()).then_some(&self.1);
        pictures
            .iter()
            .for_each(|picture| advice::hint_at_render(picture, display, may_have_lamps));
    }
}
