//! The keywords `env` and `env_color`.

use std::path::PathBuf;

use kiln::scene::{self, EnvironmentMap};
use kiln::{DeviceSpec, Environment};
use pyo3::prelude::*;

use crate::keywords::{Keywords, convert};
use crate::pictures::image;
use crate::shader::Shader;
use crate::worker::refuse;

/// A sky that may still have to be read.
pub enum Sky {
    File(PathBuf),
    Graph(scene::graph::Shader),
    Ready(Box<Environment>),
}

impl Sky {
    pub fn take(keywords: &Keywords) -> PyResult<Option<Self>> {
        let ready = |sky| Self::Ready(Box::new(sky));
        Ok(match (keywords.object("env")?, keywords.take("env_color")?) {
            (None, color) => color.map(Environment::Color).map(ready),
            (Some(_), Some(_)) => return Err(refuse("give env or env_color, not both")),
            (Some(env), None) => Some(match (env.extract::<PathBuf>(), env.cast::<Shader>()) {
                (Ok(path), _) => Self::File(path),
                (_, Ok(shader)) => Self::Graph(shader.get().0.clone()),
                _ => {
                    let ([width, height], texels) = image("env", &convert("env", &env)?)?;
                    ready(Environment::Map(EnvironmentMap::new(width, height, texels)))
                }
            }),
        })
    }

    pub fn load(self) -> kiln::Result<Environment> {
        match self {
            Self::Ready(sky) => Ok(*sky),
            Self::Graph(shader) => Ok(Environment::Map(kiln::evaluate_sky(
                &*DeviceSpec::Cpu.open(None)?,
                &shader,
                &mut (),
            )?)),
            Self::File(path)
                if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) =>
            {
                Self::Graph(scene::graph::Shader::load(path, &Default::default())?).load()
            }
            Self::File(path) => {
                let (sky, warnings) = Environment::load(path)?;
                warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                Ok(sky)
            }
        }
    }
}
