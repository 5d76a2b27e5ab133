//! Shader graphs on materials, and which scenes need the kernels that run them.

use super::{Alpha, Environment, Material, Scene};
use crate::error::{Error, Result, Within, element, ensure, label};
use crate::graph::{Reads, Shader, Type};

macro_rules! inputs {
    ($(#[doc = $doc:literal] $input:ident = $name:literal: $type:ident,)+) => {
        /// An input of a [`Material`] that a graph can drive. Its value is clamped to the input's range.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum MaterialInput {
            $(#[doc = $doc] $input,)+
        }

        impl MaterialInput {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$input),+];

            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$input => $name,)+
                }
            }

            fn takes(self) -> Type {
                match self {
                    $(Self::$input => Type::$type,)+
                }
            }
        }
    };
}

inputs! {
    /// Linear RGB. The graph's alpha is not used.
    BaseColor = "base-color": Color,
    /// From 0 to 1. Its graph cannot read the ray's direction.
    Alpha = "alpha": Scalar,
    /// From 0 to 1.
    Metallic = "metallic": Scalar,
    /// From 0 to 1.
    Roughness = "roughness": Scalar,
    /// Radiance.
    Emission = "emission": Color,
    /// A direction in world space.
    Normal = "normal": Vector,
    /// From 0 to 1.
    Specular = "specular": Scalar,
    /// Linear RGB.
    SpecularColor = "specular-color": Color,
    /// At least 1.
    Ior = "ior": Scalar,
    /// From 0 to 1.
    Transmission = "transmission": Scalar,
    /// From 0 to 1.
    Clearcoat = "clearcoat": Scalar,
    /// From 0 to 1.
    ClearcoatRoughness = "clearcoat-roughness": Scalar,
    /// A direction in world space.
    ClearcoatNormal = "clearcoat-normal": Vector,
}

impl MaterialInput {
    pub(super) fn admit(self, shader: &Shader) -> Result<()> {
        let name = self.name();
        let wanted = self.takes();
        let found = shader.output();
        let (fits, remedy) = match wanted {
            Type::Scalar => (found == Type::Scalar, "take a part of it, or its luminance"),
            Type::Vector => (found == Type::Vector, "end it in a bump or a normal_map"),
            Type::Color => (true, ""),
        };
        ensure!(fits, "{name} takes a {wanted}, and the graph gives a {found}; {remedy}");
        ensure!(
            self != Self::Alpha || !shader.reads().intersects(Reads::DIRECTION),
            "a graph for alpha cannot read @direction"
        );
        Ok(())
    }
}

/// The parts of a scene that need the extended kernels, which are slower than the plain ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Extended {
    /// A material has a graph, transmission or a clearcoat, or is unlit.
    pub materials: bool,
    /// A material has a graph.
    pub driven: bool,
    /// A graph decides where a surface has holes.
    pub alpha: bool,
    /// A graph gives a normal.
    pub normal: bool,
    /// A graph gives the sky.
    pub sky: bool,
}

impl Extended {
    /// Whether any part does.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

impl Material {
    pub(crate) fn is_extended(&self) -> bool {
        self.transmission > 0.0 || self.clearcoat > 0.0 || self.unlit || !self.shaders.is_empty()
    }

    /// Whether what it emits may depend on the point or the direction.
    pub(crate) fn emission_varies(&self) -> bool {
        self.emission_texture.is_some() || self.alpha != Alpha::Opaque || self.is_extended()
    }

    /// Whether all its triangles are known to be emitters.
    pub(crate) fn emits_uniformly(&self) -> bool {
        self.emission != [0.0; 3] && !self.emission_varies()
    }

    pub(crate) fn is_driven(&self, input: MaterialInput) -> bool {
        self.shaders.contains_key(&input)
    }
}

impl Scene {
    /// Which of its parts need the extended kernels.
    #[doc(hidden)]
    pub fn extended(&self) -> Extended {
        let has_holes =
            |m: &Material| m.alpha != Alpha::Opaque && m.is_driven(MaterialInput::Alpha);
        Extended {
            materials: self.materials.iter().any(Material::is_extended),
            driven: self.materials.iter().any(|material| !material.shaders.is_empty()),
            alpha: self.materials.iter().any(has_holes),
            normal: self.materials.iter().any(|m| m.is_driven(MaterialInput::Normal)),
            sky: matches!(&self.environment, Environment::Map(map) if map.shader.is_some()),
        }
    }

    /// The indices of all materials of this name.
    pub fn find_materials(&self, name: &str) -> Result<Vec<usize>> {
        let names = || self.materials.iter().map(|material| &material.name);
        let found: Vec<_> = (0..).zip(names()).filter(|(_, own)| *own == name).collect();
        if found.is_empty() {
            return Err(Error::not_found("material", name, names().cloned().collect()));
        }
        Ok(found.into_iter().map(|(index, _)| index).collect())
    }

    /// Has a graph replace an input of some materials: its factor, its texture and vertex colours.
    ///
    /// A graph for alpha makes an opaque material blended. If the graph reads tangents, primitives
    /// that have UVs and no tangents get MikkTSpace's.
    pub fn set_shader(
        &mut self,
        materials: &[usize],
        input: MaterialInput,
        shader: &Shader,
    ) -> Result<()> {
        input.admit(shader)?;
        let mut is_chosen = vec![false; self.materials.len()];
        for &index in materials {
            element(&self.materials, index, "material")?;
            is_chosen[index] = true;
        }
        for (index, mesh) in self.meshes.iter_mut().enumerate() {
            for primitive in &mut mesh.primitives {
                if shader.reads().intersects(Reads::TANGENT)
                    && is_chosen.get(primitive.material) == Some(&true)
                    && primitive.tangents.is_empty()
                    && !primitive.uvs[0].is_empty()
                {
                    primitive.generate_tangents(0).within(|| label("mesh", index, &mesh.name))?;
                }
            }
        }
        for &index in materials {
            let material = &mut self.materials[index];
            material.shaders.insert(input, shader.clone());
            if input == MaterialInput::Alpha && material.alpha == Alpha::Opaque {
                material.alpha = Alpha::Blend;
            }
        }
        Ok(())
    }
}
