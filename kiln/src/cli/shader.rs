//! The value of `--shader`.

use std::path::PathBuf;
use std::str::FromStr;

use kiln::{Result, Scene};
use scene::graph::Shader;
use scene::{ImportOptions, MaterialInput};

/// `[MATERIAL:]INPUT=GRAPH.json`.
#[derive(Clone, Debug)]
pub struct Assignment {
    material: Option<String>,
    input: MaterialInput,
    pub graph: PathBuf,
}

impl FromStr for Assignment {
    type Err = String;

    /// A material's name and a path may both hold `:` and `=`, so this looks for the input's name.
    fn from_str(text: &str) -> Result<Self, String> {
        let split = |(at, _)| {
            let target = &text[..at];
            let graph = PathBuf::from(&text[at + 1..]);
            let (material, name) =
                target.rsplit_once(':').map_or((None, target), |(m, name)| (Some(m.into()), name));
            let input = *MaterialInput::ALL.iter().find(|input| input.name() == name)?;
            Some(Self { material, input, graph })
        };
        text.match_indices('=').find_map(split).ok_or_else(|| {
            let names: Vec<_> = MaterialInput::ALL.iter().map(|input| input.name()).collect();
            format!("write [MATERIAL:]INPUT=GRAPH.json; the inputs are {}", names.join(", "))
        })
    }
}

impl Assignment {
    /// Loads the graph, gives it to the materials, and returns it.
    pub fn apply(&self, scene: &mut Scene, options: &ImportOptions) -> Result<Shader> {
        let materials = match &self.material {
            Some(name) => scene.find_materials(name)?,
            None => (0..scene.materials.len()).collect(),
        };
        let shader = Shader::load(&self.graph, options)?;
        let set = scene.set_shader(&materials, self.input, &shader);
        set.map_err(|error| error.within(self.graph.display()))?;
        Ok(shader)
    }
}
