//! What a scene needs of the kernels.

use tracer::Features;
use tracer::bsdf::SMOOTH;

use super::{Alpha, Environment, Material, MaterialInput, Scene, Volume};

impl Material {
    /// Whether an input is anything but 0 anywhere.
    fn has(&self, input: MaterialInput) -> bool {
        self.is_driven(input) || self.factor(input.packed()).iter().any(|&number| number != 0.0)
    }

    /// Its volume, if any light can get in.
    pub(crate) fn open_volume(&self) -> Option<Volume> {
        let inputs = [MaterialInput::Transmission, MaterialInput::DiffuseTransmission];
        self.volume.filter(|_| !self.unlit && inputs.iter().any(|&input| self.has(input)))
    }

    /// Whether it is glass of any kind.
    pub(crate) fn is_glass(&self) -> bool {
        self.has(MaterialInput::Transmission) && !self.unlit
    }

    /// Whether it may be thin, smooth glass somewhere. The kernels decide at each point.
    pub(crate) fn may_be_pane(&self) -> bool {
        let varies = self.metallic_roughness_texture.is_some()
            || self.is_driven(MaterialInput::Roughness)
            || self.is_driven(MaterialInput::Ior);
        let may_be_smooth = varies || self.roughness <= SMOOTH || self.ior < 1.5;
        self.is_glass() && self.volume.is_none() && may_be_smooth
    }

    /// The features that kernels need to shade it.
    #[doc(hidden)]
    pub fn features(&self) -> Features {
        let lobes = MaterialInput::ALL.iter().map(|&it| (self.has(it), it.packed().row().weighs));
        let has_holes = self.alpha != Alpha::Opaque;
        let others = [
            (self.unlit, Features::LAYERS),
            (self.open_volume().is_some(), Features::GLASS),
            (!self.shaders.is_empty(), Features::MATERIAL_GRAPHS),
            (has_holes && self.is_driven(MaterialInput::Alpha), Features::ALPHA_GRAPHS),
            (self.is_driven(MaterialInput::Normal), Features::NORMAL_GRAPHS),
        ];
        let needed = lobes.chain(others).filter_map(|(is_needed, it)| is_needed.then_some(it));
        needed.fold(Features::NONE, Features::with)
    }
}

impl Scene {
    /// Whether shadow rays may pass a material.
    pub(crate) fn is_clear(&self, material: &Material) -> bool {
        material.may_be_pane() || self.shadows_pass_glass && material.is_glass()
    }

    /// The features that its kernels must have.
    #[doc(hidden)]
    pub fn features(&self) -> Features {
        let materials = self.materials.iter().map(|material| self.features_for(material));
        materials.fold(self.environment.features(), Features::with)
    }

    /// Those that one of its materials needs.
    pub(crate) fn features_for(&self, material: &Material) -> Features {
        let own = material.features();
        let is_rich = !Features::LAYERS.with(Features::GLASS).contains(own);
        if is_rich && self.is_clear(material) { own.with(Features::RICH_GLASS) } else { own }
    }
}

impl Environment {
    pub(crate) fn features(&self) -> Features {
        match self {
            Self::Map(map) if map.shader.is_some() => Features::SKY_GRAPH,
            _ => Features::NONE,
        }
    }
}
