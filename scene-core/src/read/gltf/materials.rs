//! The materials that a scene uses, and the images that those need.

use super::images::Mentions;
use crate::error::{Result, Within, element, label};
use crate::gltf::packed_uvs::Unpacking;
use crate::gltf::schema::{self, AlphaMode, Int, Slot, SpecularGlossiness, TextureTransform};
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
    let read = |&UsedMaterial { stored, first_mesh, uv_sets, .. }: &UsedMaterial| {
        let Some(index) = stored else { return Ok(Material::default()) };
        let json = &source.document.materials[index];
        let name = &label("material", index, &json.name);
        let material = Reader { source, images, name, uv_sets }.material(json).within(|| name);
        material.within(|| label("mesh", first_mesh, &source.document.meshes[first_mesh].name))
    };
    used.list.iter().map(read).collect()
}

struct Reader<'a> {
    source: &'a Source<'a>,
    images: &'a mut Mentions,
    name: &'a str,
    uv_sets: UvSets,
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
        if json.emissive_factor.iter().any(|&factor| factor > 1.0) {
            self.warn("emissive factors above glTF's limit of 1 are used as they are");
        }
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
