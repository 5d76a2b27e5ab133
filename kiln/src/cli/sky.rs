//! The flags that say what the sky is.

use std::path::{Path, PathBuf};

use kiln::{DeviceSpec, Environment, Lighting, Result, Scene};
use scene::ImportOptions;
use scene::graph::Shader;

use crate::job::EXAMPLE;
use crate::parse;
use crate::progress::Monitor;
use crate::terminal::note;

#[derive(Debug, clap::Args)]
pub struct SkyArgs {
    /// The sky, as an equirectangular EXR or HDR file, or as a shader graph that ends in .json
    #[arg(long, value_name = "FILE")]
    pub env: Option<PathBuf>,
    /// The sky, as one colour [default: white, or black if the scene has punctual lights]
    #[arg(long, value_name = "R,G,B", value_parser = parse::color, conflicts_with = "env", allow_hyphen_values = true)]
    env_color: Option<[f32; 3]>,
    /// Turn the sky about +Y, anticlockwise as seen from above
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, value_parser = parse::finite, allow_negative_numbers = true)]
    env_rotation: f32,
    /// Multiply the sky's radiance
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = parse::not_negative, allow_negative_numbers = true)]
    env_strength: f32,
}

/// What `--env` names.
#[derive(Clone)]
pub struct SkyFile {
    pub sky: Environment,
    warnings: Vec<String>,
}

/// The sky that a scene gets if no flag names one.
#[derive(Clone, Copy)]
pub enum UsualSky {
    /// The one that it came with, as no file does.
    Own,
    /// White, or black if the scene has lamps. That is worth saying only of a job that shows light.
    Plain {
        is_lit: bool,
    },
    Studio,
}

impl UsualSky {
    pub fn of(scene: &Path, is_lit: bool) -> Self {
        if scene == Path::new(EXAMPLE) { Self::Own } else { Self::Plain { is_lit } }
    }
}

impl SkyArgs {
    pub fn is_given(&self) -> bool {
        self.env.is_some() || self.env_color.is_some()
    }

    /// A graph is evaluated on the host, which can do that while the driver starts.
    pub fn load(&self, options: &ImportOptions, threads: Option<usize>) -> Result<Option<SkyFile>> {
        let Some(path) = &self.env else { return Ok(None) };
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            let shader = Shader::load(path, options)?;
            let map =
                kiln::evaluate_sky(&*DeviceSpec::Cpu.open(threads)?, &shader, &mut Monitor::bar())?;
            return Ok(Some(SkyFile { sky: Environment::Map(map), warnings: Vec::new() }));
        }
        let (sky, warnings) = Environment::load(path)?;
        Ok(Some(SkyFile { sky, warnings }))
    }

    /// Gives the scene its sky, and returns a lighting with that sky's strength and rotation.
    pub fn apply(&self, file: Option<SkyFile>, scene: &mut Scene, usual: UsualSky) -> Lighting {
        match (file, self.env_color, usual) {
            (Some(SkyFile { sky, warnings }), ..) => {
                scene.environment = sky;
                scene.warnings.extend(warnings);
            }
            (None, Some(color), _) => scene.environment = Environment::Color(color),
            (None, None, UsualSky::Own) => {}
            (None, None, UsualSky::Studio) => scene.environment = kiln::studio_sky(),
            (None, None, UsualSky::Plain { is_lit }) => {
                let kind = if scene.lights.is_empty() {
                    "white"
                } else {
                    "black, since the scene has lights"
                };
                scene.environment = Lighting::usual_sky(scene);
                let line = format!("the sky is {kind}; --env or --env-color sets another");
                if is_lit { note(line) } else { tracing::info!("{line}") }
            }
        }
        let mut lighting = Lighting::default();
        (lighting.sky_strength, lighting.sky_rotation) = (self.env_strength, self.env_rotation);
        lighting
    }
}
