//! The materials that a scene uses, and the images that those need.

use tracer::material::table::range::{FRACTION, FROM_ZERO};
use tracer::material::table::{InputRow, Kind};
use tracer::material::{Input, Slot};

use super::images::Mentions;
use crate::error::{Error, Result, Within, element, label};
use crate::gltf::packed_uvs::Unpacking;
use crate::gltf::schema::{
    self, AlphaMode, EMISSIVE_STRENGTH, Int, SPECULAR_GLOSSINESS, TextureInfo, TextureTransform,
    UNLIT, VOLUME, is_of_reflection,
};
use crate::gltf::source::Source;
use crate::gltf::used_materials::{UsedMaterial, UsedMaterials};
use crate::gltf::uv_sets::UvSets;
use crate::{Alpha, Filter, Material, Texture, Volume, Wrap};

/// A dielectric's reflectance at normal incidence, at the default index of refraction.
const DEFAULT_REFLECTANCE: f32 = 0.04;

/// A texture's `image` is the index of its mention, until the images have been decoded.
pub(super) fn read(
    source: &Source,
    used: &UsedMaterials,
    images: &mut Mentions,
) -> Result<Vec<Material>> {
    let mut materials = vec![Material::default(); used.list.len()];
    let rounds: [fn(&mut Reader, &mut Material) -> Result<()>; 2] =
        [|reader, it| reader.material(it), |reader, it| reader.detail_textures(it)];
    for round in rounds {
        for (material, used) in materials.iter_mut().zip(&used.list) {
            let &UsedMaterial { stored: Some(index), first_mesh, uv_sets, .. } = used else {
                continue;
            };
            let json = &schema::Material::new(&source.document.materials[index])?;
            let own_name = json.get("name").within(|| label("material", index, ""))?;
            let own_name = own_name.unwrap_or_else(String::new);
            let name = &label("material", index, &own_name);
            round(&mut Reader { source, json, images, name, uv_sets }, material)
                .within(|| name)
                .within(|| label("mesh", first_mesh, &source.document.meshes[first_mesh].name))?;
            material.name = own_name;
        }
    }
    Ok(materials)
}

struct Reader<'a> {
    source: &'a Source<'a>,
    json: &'a schema::Material<'a>,
    images: &'a mut Mentions,
    name: &'a str,
    uv_sets: UvSets,
}

impl Reader<'_> {
    fn warn(&self, what: &'static str) {
        self.source.warnings.add(what, self.name.into());
    }

    fn clamp(&self, value: f32, [low, high]: [f32; 2]) -> f32 {
        if !(low..=high).contains(&value) {
            self.warn("factors outside glTF's range are clamped");
        }
        value.clamp(low, high)
    }

    fn number(&self, path: &str, default: f32, range: [f32; 2]) -> Result<f32> {
        Ok(self.clamp(self.json.get(path)?.unwrap_or(default), range))
    }

    /// Replaces the channels with those at a path, if there are any.
    fn color(&self, path: &str, channels: &mut [f32], range: [f32; 2]) -> Result<()> {
        let Some(numbers) = self.json.get::<Vec<f32>>(path)? else { return Ok(()) };
        if numbers.len() != channels.len() {
            let cause = format!("{path} has {} numbers, not {}", numbers.len(), channels.len());
            return Err(Error::invalid(cause));
        }
        for (channel, number) in channels.iter_mut().zip(numbers) {
            *channel = self.clamp(number, range);
        }
        Ok(())
    }

    /// Reads all but the [`Material::DETAIL_SLOTS`].
    fn material(&mut self, material: &mut Material) -> Result<()> {
        let json = self.json;
        let surface = if json.has(UNLIT)? { self.unlit()? } else { self.lit()? };
        *material = Material {
            alpha: match json.get("alphaMode")?.unwrap_or_default() {
                AlphaMode::Opaque => Alpha::Opaque,
                AlphaMode::Mask => {
                    Alpha::Mask { cutoff: self.number("alphaCutoff", 0.5, FROM_ZERO)? }
                }
                AlphaMode::Blend => Alpha::Blend,
            },
            double_sided: json.get("doubleSided")?.unwrap_or(false),
            ..surface
        };
        Ok(())
    }

    fn detail_textures(&mut self, material: &mut Material) -> Result<()> {
        for &slot in if material.unlit { &[] } else { Material::DETAIL_SLOTS } {
            *material.texture_mut(slot) = self.texture(slot.row().gltf)?;
        }
        Ok(())
    }

    /// Its other inputs are only for viewers that lack the extension.
    fn unlit(&mut self) -> Result<Material> {
        let mut material = Material { unlit: true, ..Material::diffuse([1.0; 3]) };
        self.factor(&mut material, Input::BaseColor)?;
        material.base_color_texture = self.texture(Slot::BaseColor.row().gltf)?;
        Ok(material)
    }

    fn lit(&mut self) -> Result<Material> {
        let is_old = self.json.has(SPECULAR_GLOSSINESS)?;
        let mut material = if is_old { self.specular_glossiness()? } else { Material::default() };
        let is_read = |path: &str| !(is_old && is_of_reflection(path));
        for &input in Input::ALL.iter().filter(|input| input.row().gltf.is_some_and(is_read)) {
            self.factor(&mut material, input)?;
        }
        let slots = Slot::ALL.iter().filter(|slot| !Material::DETAIL_SLOTS.contains(slot));
        for &slot in slots.filter(|slot| is_read(slot.row().gltf)) {
            *material.texture_mut(slot) = self.texture(slot.row().gltf)?;
        }
        if material.emission.iter().any(|&factor| factor > 1.0) {
            self.warn("emissive factors above glTF's limit of 1 are used as they are");
        }
        let strength =
            self.number(&format!("{EMISSIVE_STRENGTH}/emissiveStrength"), 1.0, FROM_ZERO)?;
        material.emission = material.emission.map(|factor| factor * strength);
        material.volume = self.volume()?;
        Ok(material)
    }

    fn factor(&self, material: &mut Material, input: Input) -> Result<()> {
        let InputRow { gltf: Some(path), kind, default, range, .. } = input.row() else {
            return Ok(());
        };
        if input == Input::BaseColor {
            self.color(path, &mut material.base_color, range)?;
        } else if input == Input::Ior && self.json.get(path)? == Some(0.0f32) {
            // glTF's way to say that the specular colour, which has been read, is the reflectance itself.
            material.specular_color = tint_for(material.specular_color);
        } else if kind == Kind::Color {
            self.color(path, material.factor_mut(input), range)?;
        } else {
            material.factor_mut(input).fill(self.number(path, default, range)?);
        }
        Ok(())
    }

    /// Rays measure the thickness, so the stored one only tells a volume from a thin wall.
    fn volume(&self) -> Result<Option<Volume>> {
        let path = |key| format!("{VOLUME}/{key}");
        if self.json.get(&path("thicknessFactor"))?.unwrap_or(0.0f32) <= 0.0 {
            return Ok(None);
        }
        let mut volume = Volume::CLEAR;
        self.color(&path("attenuationColor"), &mut volume.attenuation_color, FRACTION)?;
        // Some exporters write a distance of 0 for one that is not set.
        let distance = self.json.get::<f32>(&path("attenuationDistance"))?;
        volume.attenuation_distance = distance.filter(|&it| it > 0.0).unwrap_or(f32::INFINITY);
        Ok(Some(volume))
    }

    /// The old model is a dielectric with a coloured reflectance, and gloss for roughness.
    fn specular_glossiness(&mut self) -> Result<Material> {
        let path = |key| format!("{SPECULAR_GLOSSINESS}/{key}");
        let glossiness = self.number(&path("glossinessFactor"), 1.0, FRACTION)?;
        let specular_color_texture = self.texture(&path("specularGlossinessTexture"))?;
        let metallic_roughness_texture = specular_color_texture.map(|texture| Texture {
            image: self.images.roughness_from(texture.image, glossiness),
            ..texture
        });
        let mut material = Material {
            base_color_texture: self.texture(&path("diffuseTexture"))?,
            metallic: 0.0,
            roughness: if metallic_roughness_texture.is_some() { 1.0 } else { 1.0 - glossiness },
            metallic_roughness_texture,
            specular_color_texture,
            ..Material::default()
        };
        self.color(&path("diffuseFactor"), &mut material.base_color, FRACTION)?;
        self.color(&path("specularFactor"), &mut material.specular_color, FRACTION)?;
        material.specular_color = tint_for(material.specular_color);
        Ok(material)
    }

    fn texture(&mut self, path: &str) -> Result<Option<Texture>> {
        let Some(info) = &self.json.get::<TextureInfo>(path)? else { return Ok(None) };
        let json = element(&self.source.document.textures, info.index.0, "texture")?;
        self.read_texture(info, json).within(|| label("texture", info.index.0, ""))
    }

    fn read_texture(
        &mut self,
        info: &TextureInfo,
        json: &schema::Texture,
    ) -> Result<Option<Texture>> {
        let document = self.source.document;
        let Some(Int(image)) = json.image() else {
            self.warn("textures with no PNG, JPEG, WebP or KTX2 image are ignored");
            return Ok(None);
        };
        element(&document.images, image, "image")?;
        let wanted = info.uv_set();
        let Some(uv_set) = self.uv_sets.index_of(wanted) else {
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
            transform: uv_transform(&info.extensions.transform, self.uv_sets.unpackings[uv_set]),
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|code| self.wrap(code)),
            // Samples spread over the pixel do the work of minification.
            filter: match sampler.mag_filter {
                Some(Int(9728)) => Filter::Nearest,
                _ => Filter::Linear,
            },
            ..Texture::new(self.images.stored(image))
        }))
    }

    fn wrap(&self, code: Option<Int>) -> Wrap {
        match code {
            None | Some(Int(10497)) => Wrap::Repeat,
            Some(Int(33071)) => Wrap::Clamp,
            Some(Int(33648)) => Wrap::Mirror,
            Some(_) => {
                self.warn("textures with an unknown wrap mode repeat");
                Wrap::Repeat
            }
        }
    }
}

fn tint_for(reflectance: [f32; 3]) -> [f32; 3] {
    reflectance.map(|channel| channel / DEFAULT_REFLECTANCE)
}

/// Scale, then rotation, then offset. The turn is counter-clockwise as seen with v pointing down.
fn uv_transform(json: &TextureTransform, unpacking: Option<Unpacking>) -> [[f32; 3]; 2] {
    let (sin, cos) = libm::sincos(json.rotation);
    let ([su, sv], [u, v]) = (json.scale.unwrap_or([1.0; 2]), json.offset);
    [[cos * su, sin * sv, u], [-sin * su, cos * sv, v]]
        .map(|row| unpacking.map_or(row, |it| it.remove_from(row)).map(|entry| entry as f32))
}
