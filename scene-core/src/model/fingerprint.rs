//! A hash of all that a scene shows.
//!
//! Checkpoints and parts store it, so a scene must keep its fingerprint from release to release:
//!
//! - Every struct is taken apart without `..`, and an unused binding is an error. So a new field
//!   does not compile until it is hashed here, or is left out by name with `field: _`.
//! - A new field goes through [`Hasher::added`], which hashes nothing while it is at its default.
//!   What is already hashed, and its order, never change.
//! - An image is hashed once for each mention in its file, however many of those share it.
#![deny(unused_variables)]

use bytemuck::Pod;
use tracer::material::{Input, Slot};
use xxhash_rust::xxh3::Xxh3;

use super::{
    Camera, Environment, EnvironmentMap, Instance, Light, LightKind, Material, Mesh, Primitive,
    Projection, Scene, Volume,
};
use crate::graph::Shader;
use crate::{Filter, Image, Pixels, Texture, Wrap};

/// The slots that every fingerprint has, in its order. Others count only where they have a texture.
const FIRST_SLOTS: [Slot; 10] = [
    Slot::BaseColor,
    Slot::MetallicRoughness,
    Slot::Emission,
    Slot::Normal,
    Slot::Specular,
    Slot::SpecularColor,
    Slot::Transmission,
    Slot::Clearcoat,
    Slot::ClearcoatRoughness,
    Slot::ClearcoatNormal,
];

impl Scene {
    /// A hash that tells one scene from another. The warnings and the [files](Scene::files) are no
    /// part of it, and nor is the way in which a release packs the scene for a device.
    pub fn fingerprint(&self) -> u128 {
        let Self {
            meshes,
            instances,
            materials,
            images,
            lights,
            cameras,
            environment,
            dynamic,
            warnings: _,
            provenance: _,
        } = self;
        let mentions = self.image_mentions();
        let mut hash = Hasher { state: Xxh3::new(), mentions: vec![Vec::new(); images.len()] };
        (0..).zip(&mentions).for_each(|(mention, &image)| hash.mentions[image].push(mention));

        hash.each(meshes, Hasher::mesh);
        hash.each(instances, |hash, Instance { name, mesh, transform }| {
            hash.slice(name.as_bytes()).index(*mesh).value(transform.to_cols_array());
        });
        hash.each(materials, Hasher::material);
        hash.each(&mentions, |hash, &image| hash.image(&images[image]));
        hash.each(lights, Hasher::light);
        hash.each(cameras, Hasher::camera);
        hash.environment(environment);
        hash.added("dynamic", dynamic, &false, |_, _| {});
        hash.state.digest128()
    }
}

struct Hasher {
    state: Xxh3,
    /// For each of the scene's images, the indices of its mentions.
    mentions: Vec<Vec<usize>>,
}

impl Hasher {
    /// Hashes a field's name and then calls `add`, unless the field is at its default. Scenes from
    /// before the field existed so keep their fingerprints.
    fn added<T: PartialEq>(
        &mut self,
        name: &str,
        value: &T,
        default: &T,
        add: impl FnOnce(&mut Self, &T),
    ) {
        if value != default {
            add(self.slice(name.as_bytes()), value);
        }
    }

    fn value(&mut self, value: impl Pod) -> &mut Self {
        self.state.update(bytemuck::bytes_of(&value));
        self
    }

    fn index(&mut self, index: usize) -> &mut Self {
        self.value(index as u64)
    }

    fn slice(&mut self, values: &[impl Pod]) -> &mut Self {
        self.index(values.len()).state.update(bytemuck::cast_slice(values));
        self
    }

    fn each<T>(&mut self, items: &[T], add: impl Fn(&mut Self, &T)) {
        self.index(items.len());
        items.iter().for_each(|item| add(self, item));
    }

    fn mesh(&mut self, Mesh { name, primitives }: &Mesh) {
        self.slice(name.as_bytes()).each(primitives, |hash, primitive| {
            let Primitive { positions, normals, tangents, uvs, colors, triangles, material } =
                primitive;
            hash.slice(positions).slice(normals).slice(tangents).slice(&uvs[0]).slice(&uvs[1]);
            hash.slice(colors).slice(triangles).index(*material);
        });
    }

    fn material(&mut self, material: &Material) {
        use Input::*;

        let (name, alpha, double_sided, volume, unlit, shaders) = material.other_fields();
        let mut later = Input::ALL.to_vec();
        let mut factors = |hash: &mut Self, inputs: &[Input]| {
            later.retain(|input| !inputs.contains(input));
            for &input in inputs {
                hash.state.update(bytemuck::cast_slice(material.factor(input)));
            }
        };
        self.slice(name.as_bytes());
        factors(self, &[BaseColor, Alpha, Emission, SpecularColor]);
        factors(self, &[Metallic, Roughness, Normal, Specular, Ior]);
        match alpha {
            super::Alpha::Opaque => self.index(0),
            super::Alpha::Mask { cutoff } => self.index(1).value(cutoff),
            super::Alpha::Blend => self.index(2),
        };
        self.value([double_sided, unlit].map(u8::from));
        factors(self, &[Transmission, Clearcoat, ClearcoatRoughness, ClearcoatNormal]);
        self.each(volume.as_slice(), |hash, Volume { attenuation_color, attenuation_distance }| {
            hash.value(*attenuation_color).value(*attenuation_distance);
        });
        self.index(shaders.len());
        for (input, shader) in shaders {
            self.slice(input.name().as_bytes()).shader(shader);
        }
        for slot in FIRST_SLOTS {
            self.each(material.texture(slot).as_slice(), Self::texture);
        }

        for input in later {
            let row = input.row();
            let factor = material.factor(input);
            let default = &[row.default; 3][..factor.len()];
            self.added(row.name, &factor, &default, |hash, factor| _ = hash.slice(factor));
        }
        for &slot in Slot::ALL.iter().filter(|slot| !FIRST_SLOTS.contains(slot)) {
            self.added(slot.row().gltf, material.texture(slot), &None, |hash, texture| {
                hash.each(texture.as_slice(), Self::texture);
            });
        }
    }

    fn shader(&mut self, shader: &Shader) {
        self.slice(shader.graph().to_json().expect("a shader's graph is sound").as_bytes());
        let program = shader.program();
        self.each(&program.mentions, |hash, &(image, _)| hash.image(&program.images[image]));
    }

    fn texture(&mut self, texture: &Texture) {
        let &Texture { image, uv_set, transform, wrap, filter, mention } = texture;
        let mentions = self.mentions.get(image);
        let mention = mentions.and_then(|all| all.get(mention.0).or(all.first()));
        self.index(mention.copied().unwrap_or(image)).index(uv_set).value(transform);
        self.value(wrap.map(|wrap| match wrap {
            Wrap::Repeat => 0u8,
            Wrap::Clamp => 1,
            Wrap::Mirror => 2,
        }));
        self.index(match filter {
            Filter::Linear => 0,
            Filter::Nearest => 1,
        });
    }

    fn image(&mut self, Image { width, height, pixels }: &Image) {
        self.value([*width, *height]);
        match pixels {
            Pixels::Rgba8(texels) => self.index(0).slice(texels),
            Pixels::Rgba16(texels) => self.index(1).slice(texels),
        };
    }

    fn light(&mut self, Light { kind, intensity, range }: &Light) {
        self.value(*intensity).slice(range.as_slice());
        match *kind {
            LightKind::Directional { direction } => self.index(0).value(direction.to_array()),
            LightKind::Point { position } => self.index(1).value(position.to_array()),
            LightKind::Spot { position, direction, inner_radians, outer_radians } => {
                self.index(2).value([position.to_array(), direction.to_array()]);
                self.value([inner_radians, outer_radians])
            }
        };
    }

    fn camera(&mut self, Camera { name, transform, projection }: &Camera) {
        self.slice(name.as_bytes()).value(transform.to_cols_array());
        match *projection {
            Projection::Perspective { yfov_radians } => self.index(0).value(yfov_radians),
            Projection::Orthographic { half_height } => self.index(1).value(half_height),
        };
    }

    fn environment(&mut self, environment: &Environment) {
        match environment {
            Environment::Color(color) => _ = self.index(0).value(*color),
            Environment::Map(map) => {
                let EnvironmentMap {
                    width,
                    height,
                    radiance,
                    shader,
                    strength,
                    rotation_radians,
                    file: _,
                } = map;
                self.index(1).value([*width, *height]).value(*strength).value(*rotation_radians);
                self.each(shader.as_slice(), Self::shader);
                // The texels of a graph are a kernel's results, which change with the numerics.
                if shader.is_none() {
                    self.slice(radiance);
                }
            }
        }
    }
}
