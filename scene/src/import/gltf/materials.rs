//! The materials that a scene uses, and the images that those need.

use std::collections::HashMap;

use super::Source;
use super::images::Requests;
use super::packed_uvs::Unpacking;
use super::placement::Shape;
use super::schema::{self, AlphaMode, Int, Slot, SpecularGlossiness, TextureTransform};
use crate::error::{Error, Result, Within, element, label};
use crate::{Alpha, Filter, Material, Texture, Volume, Wrap};

/// A dielectric's reflectance at normal incidence, at the default index of refraction.
const DEFAULT_REFLECTANCE: f32 = 0.04;

/// What a primitive needs to know of its material.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub index: usize,
    /// The glTF sets that become the model's two.
    pub uv_sets: [usize; 2],
    /// For each of those.
    pub unpackings: [Option<Unpacking>; 2],
}

#[derive(Default)]
pub(super) struct Materials {
    pub images: Requests,
    list: Vec<Material>,
    /// By glTF index. `None` is the default material.
    bindings: HashMap<Option<usize>, Binding>,
}

impl Materials {
    pub fn new(source: &Source, shapes: &[Shape]) -> Result<Self> {
        let mut materials = Self::default();
        for shape in shapes {
            let mesh = &source.document.meshes[shape.mesh];
            for primitive in mesh.primitives.iter() {
                let index = primitive.material.map(|index| index.0);
                if !materials.bindings.contains_key(&index) {
                    materials
                        .add(source, primitive)
                        .within(|| label("mesh", shape.mesh, &mesh.name))?;
                }
            }
        }
        Ok(materials)
    }

    fn add(&mut self, source: &Source, first_user: &schema::Primitive) -> Result<()> {
        let index = first_user.material.map(|index| index.0);
        let mut binding =
            Binding { index: self.list.len(), uv_sets: [0, 1], unpackings: [None; 2] };
        let material = match index {
            None => Material::default(),
            Some(index) => {
                let json = element(&source.document.materials, index, "material")?;
                binding.uv_sets = uv_sets(json);
                binding.unpackings = binding.uv_sets.map(|set| {
                    let all = textures(json).chain(json.occlusion_texture.as_deref());
                    let on_set = all.filter(|info| uv_set(info) == set);
                    let transforms = on_set.map(|info| &info.extensions.transform);
                    Unpacking::find(source.document, first_user, set, transforms)
                });
                let (images, name) = (&mut self.images, label("material", index, &json.name));
                Reader { source, images, name: &name, binding }.material(json).within(|| &name)?
            }
        };
        self.bindings.insert(index, binding);
        self.list.push(material);
        Ok(())
    }

    /// For the material of a primitive of one of the shapes.
    pub fn binding(&self, index: Option<Int>) -> Binding {
        self.bindings[&index.map(|index| index.0)]
    }

    pub fn get(&self, binding: Binding) -> &Material {
        &self.list[binding.index]
    }

    pub fn into_list(self) -> Vec<Material> {
        self.list
    }
}

fn uv_set(info: &schema::TextureInfo) -> usize {
    info.extensions.transform.tex_coord.unwrap_or(info.tex_coord).0
}

/// Those that a material is shaded with.
fn textures(json: &schema::Material) -> impl Iterator<Item = &schema::TextureInfo> {
    let (pbr, specular) = (&json.pbr_metallic_roughness, &json.extensions.specular);
    let mut slots = match &json.extensions.specular_glossiness {
        Some(old) => vec![&old.diffuse_texture, &old.specular_glossiness_texture],
        None => vec![
            &pbr.base_color_texture,
            &pbr.metallic_roughness_texture,
            &specular.specular_texture,
            &specular.specular_color_texture,
        ],
    };
    slots.extend([&json.normal_texture, &json.emissive_texture]);
    let coat = &json.extensions.clearcoat;
    slots.extend([&json.extensions.transmission.transmission_texture, &coat.clearcoat_texture]);
    slots.extend([&coat.clearcoat_roughness_texture, &coat.clearcoat_normal_texture]);
    slots.into_iter().filter_map(Option::as_deref)
}

/// Sets 0 and 1, but a higher set takes the place of one that the material does not use.
fn uv_sets(json: &schema::Material) -> [usize; 2] {
    let used: Vec<_> = textures(json).map(uv_set).collect();
    let mut free = [1, 0].into_iter().filter(|set| !used.contains(set));
    let mut sets = [0, 1];
    for &set in used.iter().filter(|&&set| set > 1) {
        if !sets.contains(&set)
            && let Some(place) = free.next()
        {
            sets[place] = set;
        }
    }
    sets
}

struct Reader<'a> {
    source: &'a Source<'a>,
    images: &'a mut Requests,
    name: &'a str,
    binding: Binding,
}

impl Reader<'_> {
    fn warn(&self, what: &'static str) {
        self.source.warnings.add(what, self.name.into());
    }

    fn clamp(&self, value: f32, min: f32, max: f32) -> f32 {
        if !(min..=max).contains(&value) {
            self.warn("factors outside glTF's range are clamped");
        }
        value.clamp(min, max)
    }

    /// A factor from 0 to 1 that is 1 by default.
    fn fraction(&self, value: Option<f32>) -> f32 {
        self.clamp(value.unwrap_or(1.0), 0.0, 1.0)
    }

    fn fractions<const N: usize>(&self, values: Option<[f32; N]>) -> [f32; N] {
        values.unwrap_or([1.0; N]).map(|value| self.clamp(value, 0.0, 1.0))
    }

    fn positive(&self, value: f32) -> f32 {
        self.clamp(value, 0.0, f32::INFINITY)
    }

    fn material(&mut self, json: &schema::Material) -> Result<Material> {
        let surface = match json.extensions.unlit {
            Some(_) => self.unlit(&json.pbr_metallic_roughness)?,
            None => self.lit(json)?,
        };
        Ok(Material {
            name: json.name.clone(),
            alpha: match json.alpha_mode {
                AlphaMode::Opaque => Alpha::Opaque,
                AlphaMode::Mask => {
                    Alpha::Mask { cutoff: self.positive(json.alpha_cutoff.unwrap_or(0.5)) }
                }
                AlphaMode::Blend => Alpha::Blend,
            },
            double_sided: json.double_sided,
            ..surface
        })
    }

    /// Its other inputs are only for viewers that lack the extension.
    fn unlit(&mut self, pbr: &schema::MetallicRoughness) -> Result<Material> {
        Ok(Material {
            base_color: self.fractions(pbr.base_color_factor),
            base_color_texture: self.texture(&pbr.base_color_texture)?,
            unlit: true,
            ..Material::diffuse([1.0; 3])
        })
    }

    fn lit(&mut self, json: &schema::Material) -> Result<Material> {
        let reflection = match &json.extensions.specular_glossiness {
            Some(old) => self.specular_glossiness(old)?,
            None => self.metallic_roughness(json)?,
        };
        let schema::MaterialExtensions { emissive, transmission, volume, clearcoat: coat, .. } =
            &json.extensions;
        let strength = self.positive(emissive.emissive_strength.unwrap_or(1.0));
        let scale = |map: &Slot| map.as_ref().and_then(|map| map.scale).unwrap_or(1.0);
        Ok(Material {
            emission: json.emissive_factor.map(|factor| self.positive(factor) * strength),
            emission_texture: self.texture(&json.emissive_texture)?,
            normal_texture: self.texture(&json.normal_texture)?,
            normal_scale: scale(&json.normal_texture),
            transmission: self.fraction(Some(transmission.transmission_factor)),
            transmission_texture: self.texture(&transmission.transmission_texture)?,
            volume: self.volume(volume),
            clearcoat: self.fraction(Some(coat.clearcoat_factor)),
            clearcoat_texture: self.texture(&coat.clearcoat_texture)?,
            clearcoat_roughness: self.fraction(Some(coat.clearcoat_roughness_factor)),
            clearcoat_roughness_texture: self.texture(&coat.clearcoat_roughness_texture)?,
            clearcoat_normal_texture: self.texture(&coat.clearcoat_normal_texture)?,
            clearcoat_normal_scale: scale(&coat.clearcoat_normal_texture),
            ..reflection
        })
    }

    /// Rays measure the thickness, so the stored one only tells a volume from a thin wall.
    fn volume(&self, json: &schema::Volume) -> Option<Volume> {
        // Some exporters write a distance of 0 for one that is not set.
        let distance = json.attenuation_distance.filter(|&distance| distance > 0.0);
        (json.thickness_factor > 0.0).then(|| {
            Volume::new(self.fractions(json.attenuation_color), distance.unwrap_or(f32::INFINITY))
        })
    }

    fn metallic_roughness(&mut self, json: &schema::Material) -> Result<Material> {
        let (pbr, specular) = (&json.pbr_metallic_roughness, &json.extensions.specular);
        let mut material = Material {
            base_color: self.fractions(pbr.base_color_factor),
            base_color_texture: self.texture(&pbr.base_color_texture)?,
            metallic: self.fraction(pbr.metallic_factor),
            roughness: self.fraction(pbr.roughness_factor),
            metallic_roughness_texture: self.texture(&pbr.metallic_roughness_texture)?,
            specular: self.fraction(specular.specular_factor),
            specular_texture: self.texture(&specular.specular_texture)?,
            specular_color: specular
                .specular_color_factor
                .unwrap_or([1.0; 3])
                .map(|c| self.positive(c)),
            specular_color_texture: self.texture(&specular.specular_color_texture)?,
            ..Material::default()
        };
        match json.extensions.ior.ior {
            // glTF's way to say that the specular colour is the reflectance itself.
            Some(0.0) => material.specular_color = tint_for(material.specular_color),
            Some(ior) => material.ior = self.clamp(ior, 1.0, f32::INFINITY),
            None => {}
        }
        Ok(material)
    }

    /// The old model is a dielectric with a coloured reflectance, and gloss for roughness.
    fn specular_glossiness(&mut self, old: &SpecularGlossiness) -> Result<Material> {
        let glossiness = self.fraction(old.glossiness_factor);
        let specular_color_texture = self.texture(&old.specular_glossiness_texture)?;
        let metallic_roughness_texture = specular_color_texture.map(|texture| Texture {
            image: self.images.roughness_from(texture.image, glossiness),
            ..texture
        });
        Ok(Material {
            base_color: self.fractions(old.diffuse_factor),
            base_color_texture: self.texture(&old.diffuse_texture)?,
            metallic: 0.0,
            roughness: if metallic_roughness_texture.is_some() { 1.0 } else { 1.0 - glossiness },
            metallic_roughness_texture,
            specular_color: tint_for(self.fractions(old.specular_factor)),
            specular_color_texture,
            ..Material::default()
        })
    }

    fn texture(&mut self, slot: &Slot) -> Result<Option<Texture>> {
        let Some(info) = slot else { return Ok(None) };
        let json = element(&self.source.document.textures, info.index.0, "texture")?;
        self.read_texture(info, json).within(|| label("texture", info.index.0, ""))
    }

    fn read_texture(
        &mut self,
        info: &schema::TextureInfo,
        json: &schema::Texture,
    ) -> Result<Option<Texture>> {
        let document = self.source.document;
        let Some(Int(image)) = json.extensions.webp.source.or(json.source) else {
            self.warn("textures with no PNG, JPEG or WebP image are ignored");
            return Ok(None);
        };
        element(&document.images, image, "image")?;
        let wanted = uv_set(info);
        let Some(uv_set) = self.binding.uv_sets.iter().position(|&set| set == wanted) else {
            self.warn("textures on a material's third UV set are ignored");
            return Ok(None);
        };
        if wanted != uv_set {
            self.warn("a UV set above 1 takes the place of set 1, or else of set 0");
        }
        let sampler = match json.sampler {
            Some(Int(index)) => element(&document.samplers, index, "sampler")?,
            None => &schema::Sampler::default(),
        };
        Ok(Some(Texture {
            uv_set,
            transform: uv_transform(&info.extensions.transform, self.binding.unpackings[uv_set]),
            wrap: [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?],
            // Samples spread over the pixel do the work of minification.
            filter: match sampler.mag_filter {
                Some(Int(9728)) => Filter::Nearest,
                _ => Filter::Linear,
            },
            image: self.images.stored(image),
        }))
    }
}

fn tint_for(reflectance: [f32; 3]) -> [f32; 3] {
    reflectance.map(|channel| channel / DEFAULT_REFLECTANCE)
}

fn wrap(code: Option<Int>) -> Result<Wrap> {
    match code {
        None | Some(Int(10497)) => Ok(Wrap::Repeat),
        Some(Int(33071)) => Ok(Wrap::Clamp),
        Some(Int(33648)) => Ok(Wrap::Mirror),
        Some(Int(code)) => Err(Error::invalid(format_args!("{code} is not a wrap mode"))),
    }
}

/// Scale, then rotation, then offset. The turn is counter-clockwise as seen with v pointing down.
fn uv_transform(json: &TextureTransform, unpacking: Option<Unpacking>) -> [[f32; 3]; 2] {
    let (sin, cos) = libm::sincos(json.rotation);
    let ([su, sv], [u, v]) = (json.scale.unwrap_or([1.0; 2]), json.offset);
    [[cos * su, sin * sv, u], [-sin * su, cos * sv, v]]
        .map(|row| unpacking.map_or(row, |it| it.remove_from(row)).map(|entry| entry as f32))
}
