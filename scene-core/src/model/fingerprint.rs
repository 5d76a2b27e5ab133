//! A hash of all that a scene shows.
//!
//! Checkpoints and parts store it, so a scene must keep its fingerprint from release to release:
//!
//! - Every struct is taken apart without `..`, and an unused binding is an error. So a new field
//!   does not compile until it is hashed here, or is left out by name with `field: _`.
//! - A new field goes through [`Hasher::added`], which hashes nothing while it is at its default.
//!   What is already hashed, and its order, never change.
//! - What numerics version 1 ignored in a file goes into a second hash, the *details*. So the first
//!   stays the same for every file that it could load.
//! - An image is hashed once for each mention in its file, however many of those share it.
#![deny(unused_variables)]

use bytemuck::Pod;
use tracer::material::{Input, Slot};
use xxhash_rust::xxh3::Xxh3;

use super::{
    Camera, Environment, EnvironmentMap, Instance, Light, LightKind, Material, Mesh, Primitive,
    Projection, Scene, Visibility, Volume,
};
use crate::graph::Shader;
use crate::{Filter, Image, Pixels, Texture, Wrap};

/// The slots that every fingerprint has, in its order.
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

impl Material {
    /// The other slots. A reader must number their mentions after all those of the first.
    pub(crate) const DETAIL_SLOTS: &[Slot] = Slot::ALL.split_at(FIRST_SLOTS.len()).1;
}

impl Scene {
    /// A hash that tells one scene from another. The warnings and the [files](Scene::files) are no
    /// part of it, and nor is the way in which a release packs the scene for a device.
    ///
    /// A file keeps its fingerprint in every release, so it leaves out the cameras' clipping planes and
    /// the inputs of sheen, anisotropy, iridescence, dispersion and diffuse transmission.
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint_and_details()[0]
    }

    /// The [fingerprint](Scene::fingerprint), and a hash of what that leaves out.
    #[doc(hidden)]
    pub fn fingerprint_and_details(&self) -> [u128; 2] {
        let Self {
            meshes,
            instances,
            materials,
            images,
            lights,
            cameras,
            environment,
            dynamic,
            shadows_pass_glass,
            warnings: _,
            provenance: _,
        } = self;
        let mut hash = Hasher::new(self.image_mentions(), images.len());
        let mentions = hash.drop_mentions_of_details(materials);

        hash.each(meshes, Hasher::mesh);
        hash.each(
            instances,
            |hash, Instance { name, mesh, transform, visibility, lightmap: _ }| {
                hash.slice(name.as_bytes()).index(*mesh).value(transform.to_cols_array());
                hash.added("visibility", visibility, &Visibility::ALL, |hash, it| {
                    _ = hash.value(*it)
                });
            },
        );
        hash.each(materials, Hasher::material);
        hash.each(&mentions, |hash, &image| hash.image(&images[image]));
        hash.each(lights, Hasher::light);
        hash.each(cameras, Hasher::camera);
        hash.environment(environment);
        hash.added("dynamic", dynamic, &false, |_, _| {});
        hash.added("shadows pass glass", shadows_pass_glass, &false, |_, _| {});

        let mut details = Hasher::new(Vec::new(), 0);
        details.each(materials, |hash, material| hash.material_details(material, images));
        details.each(cameras, |hash, camera| _ = hash.value([camera.near, camera.far]));
        [hash, details].map(|hash| hash.state.digest128())
    }
}

struct Hasher {
    state: Xxh3,
    /// For each of the scene's images, the indices of its mentions.
    mentions: Vec<Vec<usize>>,
}

impl Hasher {
    /// `mentions` has the image of each mention.
    fn new(mentions: Vec<usize>, images: usize) -> Self {
        let mut hash = Self { state: Xxh3::new(), mentions: vec![Vec::new(); images] };
        (0..).zip(mentions).for_each(|(mention, image)| hash.mentions[image].push(mention));
        hash
    }

    fn mention(&self, texture: &Texture) -> Option<usize> {
        let all = self.mentions.get(texture.image)?;
        all.get(texture.mention.0).or(all.first()).copied()
    }

    /// Numbers the mentions again without those that only details show, and gives the image of each.
    fn drop_mentions_of_details(&mut self, materials: &[Material]) -> Vec<usize> {
        let mut images = vec![None; self.mentions.iter().map(Vec::len).sum()];
        let show = |images: &mut [Option<usize>], slots: &[Slot], is_kept: bool| {
            for material in materials {
                for texture in slots.iter().filter_map(|&slot| material.texture(slot).as_ref()) {
                    if let Some(mention) = self.mention(texture) {
                        images[mention] = is_kept.then_some(texture.image);
                    }
                }
            }
        };
        for (image, mentions) in self.mentions.iter().enumerate() {
            mentions.iter().for_each(|&mention| images[mention] = Some(image));
        }
        show(&mut images, Material::DETAIL_SLOTS, false);
        show(&mut images, &FIRST_SLOTS, true);

        let mut kept = Vec::new();
        let mut renumber = |image: &Option<usize>| {
            let number = kept.len();
            kept.extend(*image);
            number
        };
        let numbers = Vec::from_iter(images.iter().map(&mut renumber));
        self.mentions.iter_mut().flatten().for_each(|mention| *mention = numbers[*mention]);
        kept
    }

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
        let factors = |hash: &mut Self, inputs: &[Input]| {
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
    }

    /// The inputs that follow those of [`Hasher::material`] in their table, and their textures.
    fn material_details(&mut self, material: &Material, images: &[Image]) {
        for &input in &Input::ALL[Input::ClearcoatNormal as usize + 1..] {
            let row = input.row();
            let factor = material.factor(input);
            let default = &[row.default; 3][..factor.len()];
            self.added(row.name, &factor, &default, |hash, factor| _ = hash.slice(factor));
        }
        for &slot in Material::DETAIL_SLOTS {
            self.added(slot.row().gltf, material.texture(slot), &None, |hash, texture| {
                hash.each(texture.as_slice(), Self::texture);
                images
                    .get(texture.map_or(0, |it| it.image))
                    .into_iter()
                    .for_each(|it| hash.image(it));
            });
        }
        self.slice(b"end");
    }

    fn shader(&mut self, shader: &Shader) {
        self.slice(shader.graph().to_json().expect("a shader's graph is sound").as_bytes());
        let program = shader.program();
        self.each(&program.mentions, |hash, &(image, _)| hash.image(&program.images[image]));
    }

    fn texture(&mut self, texture: &Texture) {
        let &Texture { image, uv_set, transform, wrap, filter, mention: _ } = texture;
        self.index(self.mention(texture).unwrap_or(image)).index(uv_set).value(transform);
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

    fn light(&mut self, Light { kind, intensity, range, radius }: &Light) {
        self.value(*intensity).slice(range.as_slice());
        self.added("radius", radius, &0.0, |hash, it| _ = hash.value(*it));
        match *kind {
            LightKind::Directional { direction } => self.index(0).value(direction.to_array()),
            LightKind::Point { position } => self.index(1).value(position.to_array()),
            LightKind::Spot { position, direction, inner_radians, outer_radians } => {
                self.index(2).value([position.to_array(), direction.to_array()]);
                self.value([inner_radians, outer_radians])
            }
        };
    }

    fn camera(&mut self, camera: &Camera) {
        let Camera { name, transform, projection, near: _, far: _, lens_radius, focus } = camera;
        self.added("lens", lens_radius, &0.0, |hash, &it| _ = hash.value([it, *focus]));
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
