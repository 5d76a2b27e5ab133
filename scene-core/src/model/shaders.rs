//! Shader graphs on materials.

use tracer::Features;
use tracer::material::table::Kind;

use super::{Alpha, Material, MaterialInput, Scene};
use crate::error::{Error, Result, Within, element, ensure, label};
use crate::graph::{Reads, Shader, Type};

impl MaterialInput {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.packed().row().name
    }

    fn takes(self) -> Type {
        match self.packed().row().kind {
            Kind::Scalar | Kind::Angle | Kind::Complement => Type::Scalar,
            Kind::Color => Type::Color,
            Kind::Normal => Type::Vector,
        }
    }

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

impl Material {
    /// Whether what it emits may depend on the point or the direction.
    pub(crate) fn emission_varies(&self) -> bool {
        self.emission_texture.is_some()
            || self.alpha != Alpha::Opaque
            || self.features() != Features::NONE
    }

    /// Whether its triangles may be worth a light sample. An unlit surface is no brighter than a lit one.
    pub(crate) fn is_light(&self) -> bool {
        !self.unlit && (self.emission != [0.0; 3] || self.is_driven(MaterialInput::Emission))
    }

    /// Whether what it emits may depend on where a mesh is placed.
    pub(crate) fn emission_follows_geometry(&self) -> bool {
        !self.shaders.is_empty() || self.clearcoat > 0.0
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
