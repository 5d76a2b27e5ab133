//! What a scene needs of the kernels.

use tracer::Features;

use super::{Alpha, Environment, Material, MaterialInput, Scene};

impl Material {
    pub(crate) fn features(&self) -> Features {
        let is_present = |input: MaterialInput| {
            self.is_driven(input) || self.factor(input.packed()).iter().any(|&number| number != 0.0)
        };
        let lobes = MaterialInput::ALL.iter().map(|&it| (is_present(it), it.packed().row().weighs));
        let has_holes = self.alpha != Alpha::Opaque;
        let others = [
            (self.unlit, Features::LAYERS),
            (!self.shaders.is_empty(), Features::MATERIAL_GRAPHS),
            (has_holes && self.is_driven(MaterialInput::Alpha), Features::ALPHA_GRAPHS),
            (self.is_driven(MaterialInput::Normal), Features::NORMAL_GRAPHS),
        ];
        let needed = lobes.chain(others).filter_map(|(is_needed, it)| is_needed.then_some(it));
        needed.fold(Features::NONE, Features::with)
    }
}

impl Scene {
    /// The features that its kernels must have.
    #[doc(hidden)]
    pub fn features(&self) -> Features {
        let sky = match &self.environment {
            Environment::Map(map) if map.shader.is_some() => Features::SKY_GRAPH,
            _ => Features::NONE,
        };
        self.materials.iter().map(Material::features).fold(sky, Features::with)
    }
}
