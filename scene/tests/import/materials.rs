//! Materials, samplers and image formats.

use image::ExtendedColorType as Color;
use scene::{Alpha, Filter, Image, Pixels, Volume, Wrap};
use serde_json::json;

use crate::fixture::*;

fn texels(image: &Image) -> &[[u8; 4]] {
    let Pixels::Rgba8(texels) = &image.pixels else { panic!("{image:?}") };
    texels
}

fn decoded(bytes: &[u8]) -> Image {
    Gltf::textured(bytes).scene().images.remove(0)
}

pub fn every_factor() -> Gltf {
    let mut file = Gltf::textured(&white_png());
    file.material(json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6,
            "baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 0},
        },
        "normalTexture": {"index": 0, "scale": -2},
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "doubleSided": true,
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 10},
            "KHR_materials_ior": {"ior": 1.33},
            "KHR_materials_specular": {"specularFactor": 0.7, "specularColorFactor": [2, 1, 0]},
        },
    }));
    file
}

#[test]
fn factors_and_one_image_in_three_roles() {
    let scene = every_factor().scene();
    let m = &scene.materials[0];
    assert_eq!((m.base_color, m.metallic, m.roughness), ([0.1, 0.2, 0.3, 0.4], 0.5, 0.6));
    assert_eq!((m.emission, m.normal_scale, m.double_sided), ([10.0, 5.0, 0.0], -2.0, true));
    assert_eq!((m.ior, m.specular, m.specular_color), (1.33, 0.7, [2.0, 1.0, 0.0]));
    assert_eq!(m.alpha, Alpha::Mask { cutoff: 0.5 });
    assert_eq!((m.textures().count(), scene.images.len(), scene.warnings.len()), (3, 1, 0));
    assert_eq!(scene.meshes[0].primitives[0].tangents, [[1.0, 0.0, 0.0, 1.0]; 3]);
}

pub fn layered() -> Gltf {
    let mut file = Gltf::textured(&white_png());
    let map = json!({"index": 0, "scale": 3});
    file.material(json!({"extensions": {
        "KHR_materials_transmission": {"transmissionFactor": 0.9, "transmissionTexture": map},
        "KHR_materials_volume": {
            "thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0],
        },
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 0.8, "clearcoatRoughnessFactor": 0.1, "clearcoatTexture": map,
            "clearcoatRoughnessTexture": map, "clearcoatNormalTexture": map,
        },
    }}));
    file
}

#[test]
fn transmission_volume_and_clearcoat() {
    let scene = layered().scene();
    let m = &scene.materials[0];
    assert_eq!((m.transmission, m.volume), (0.9, Some(Volume::new([1.0, 0.5, 0.0], 2.0))));
    assert_eq!((m.clearcoat, m.clearcoat_roughness, m.clearcoat_normal_scale), (0.8, 0.1, 3.0));
    assert_eq!((m.textures().count(), scene.meshes[0].primitives[0].tangents.len()), (4, 3));
    let thickness = "/materials/0/extensions/KHR_materials_volume/thicknessFactor";
    assert_eq!(layered().with(thickness, json!(0)).scene().materials[0].volume, None);
    assert_eq!(scene.features(), tracer::Features::LAYERS.with(tracer::Features::GLASS));
    assert_eq!(every_factor().scene().features(), tracer::Features::NONE);
}

fn with_every_lobe(file: &Gltf) -> Gltf {
    let map = json!({"index": 1});
    let lobes = json!({
        "KHR_materials_sheen": {
            "sheenColorFactor": [0.1, 0.2, 0.3], "sheenRoughnessFactor": 0.4,
            "sheenColorTexture": map, "sheenRoughnessTexture": map,
        },
        "KHR_materials_anisotropy": {
            "anisotropyStrength": 0.5, "anisotropyRotation": -2, "anisotropyTexture": map,
        },
        "KHR_materials_iridescence": {
            "iridescenceFactor": 0.6, "iridescenceIor": 1.7, "iridescenceThicknessMinimum": 800,
            "iridescenceThicknessMaximum": 90, "iridescenceTexture": map,
            "iridescenceThicknessTexture": map,
        },
        "KHR_materials_dispersion": {"dispersion": 2},
        "KHR_materials_diffuse_transmission": {
            "diffuseTransmissionFactor": 0.7, "diffuseTransmissionColorFactor": [1, 0.5, 0],
            "diffuseTransmissionTexture": map, "diffuseTransmissionColorTexture": map,
        },
    });
    let names = Vec::from_iter(lobes.as_object().unwrap().keys());
    let file = file.with("/extensionsUsed", json!(names)).with("/extensionsRequired", json!(names));
    file.with("/materials/0/extensions", lobes)
}

/// A second texture that nothing shows yet, and a second material that shows the first.
fn two_materials() -> Gltf {
    let mut file = Gltf::textured(&white_png());
    let image = file.push("images", json!({"uri": data_uri(&png(1, Color::L8, &[9]))}));
    file.push("textures", json!({"source": image}));
    file.material(json!({}));
    let second = file.push("materials", json!({"emissiveTexture": {"index": 0}}));
    let mut primitive = file.primitive().clone();
    primitive["material"] = json!(second);
    let primitives = json!([file.primitive(), primitive]);
    file.with("/meshes/0/primitives", primitives)
}

#[test]
fn sheen_anisotropy_iridescence_dispersion_and_diffuse_transmission() {
    let scene = with_every_lobe(&two_materials()).scene();
    let m = &scene.materials[0];
    assert_eq!((m.sheen_color, m.sheen_roughness), ([0.1, 0.2, 0.3], 0.4));
    assert_eq!((m.anisotropy, m.anisotropy_rotation, m.dispersion), (0.5, -2.0, 2.0));
    assert_eq!((m.iridescence, m.iridescence_ior), (0.6, 1.7));
    assert_eq!((m.iridescence_thickness_minimum, m.iridescence_thickness), (800.0, 90.0));
    assert_eq!((m.diffuse_transmission, m.diffuse_transmission_color), (0.7, [1.0, 0.5, 0.0]));
    assert_eq!((m.textures().count(), scene.warnings.len()), (7, 0));
}

/// Numerics version 1 read such a file as if it had no such extension.
#[test]
fn those_lobes_change_a_scenes_details_and_not_its_fingerprint() {
    let [plain, plain_details] = two_materials().scene().fingerprint_and_details();
    let mut scene = with_every_lobe(&two_materials()).scene();
    let [lobed, details] = scene.fingerprint_and_details();
    assert!(lobed == plain && details != plain_details);
    let image = scene.materials[0].sheen_color_texture.unwrap().image;
    scene.images[image].pixels = scene::Pixels::Rgba8(vec![[1; 4]]);
    let [repainted, repainted_details] = scene.fingerprint_and_details();
    assert!(repainted == plain && repainted_details != details);
}

#[test]
fn an_unlit_material_keeps_only_its_colour_and_alpha() {
    let file = every_factor().with("/materials/0/extensions/KHR_materials_unlit", json!({}));
    let m = file.scene().materials.remove(0);
    assert_eq!((m.unlit, m.base_color, m.emission), (true, [0.1, 0.2, 0.3, 0.4], [0.0; 3]));
    assert_eq!((m.textures().count(), m.alpha), (1, Alpha::Mask { cutoff: 0.5 }));
}

#[test]
fn factors_out_of_range_are_clamped_aloud() {
    let scene =
        every_factor().with("/materials/0/pbrMetallicRoughness/roughnessFactor", json!(3)).scene();
    assert_eq!(scene.materials[0].roughness, 1.0);
    assert_eq!(scene.warnings, ["factors outside glTF's range are clamped: material 0"]);
}

#[test]
fn an_index_of_zero_means_full_reflectance() {
    let scene =
        every_factor().with("/materials/0/extensions/KHR_materials_ior/ior", json!(0)).scene();
    assert_eq!(scene.materials[0].ior, 1.5);
    assert_close(&scene.materials[0].specular_color.map(|tint| tint * 0.04), &[2.0, 1.0, 0.0]);
}

#[test]
fn specular_glossiness_becomes_a_tinted_dielectric() {
    let mut old = json!({
        "diffuseFactor": [0.5, 0.5, 0, 1], "specularFactor": [0.04, 0.2, 1], "glossinessFactor": 0.75,
    });
    let read = |old: &serde_json::Value| {
        Gltf::textured(&png(1, Color::Rgba8, &[9, 8, 7, 200]))
            .with("/materials/0/extensions/KHR_materials_pbrSpecularGlossiness", old.clone())
            .scene()
    };
    let m = read(&old).materials.remove(0);
    assert_eq!((m.base_color, m.metallic, m.roughness), ([0.5, 0.5, 0.0, 1.0], 0.0, 0.25));
    assert_close(&m.specular_color, &[1.0, 5.0, 25.0]);
    assert_eq!(m.textures().count(), 0);

    old["specularGlossinessTexture"] = json!({"index": 0});
    let scene = read(&old);
    let m = &scene.materials[0];
    assert_eq!(m.roughness, 1.0);
    assert_eq!(texels(&scene.images[m.specular_color_texture.unwrap().image]), [[9, 8, 7, 200]]);
    assert_eq!(texels(&scene.images[m.metallic_roughness_texture.unwrap().image])[0][1], 255 - 150);
}

#[test]
fn sampler_transform_and_uv_set() {
    let mut file = Gltf::textured(&white_png());
    file.attribute("TEXCOORD_1", &[[0.0; 2]; 3]);
    file.json["samplers"] = json!([{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}]);
    file.json["textures"][0]["sampler"] = json!(0);
    let transform = json!({
        "offset": [0.1, 0.2], "rotation": std::f64::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 1,
    });
    let slot =
        "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";
    let texture = file.with(slot, transform).scene().materials[0].base_color_texture.unwrap();
    assert_eq!((texture.wrap, texture.filter), ([Wrap::Clamp, Wrap::Mirror], Filter::Nearest));
    assert_eq!(texture.uv_set, 1);
    assert_close(texture.transform.as_flattened(), &[0.0, 3.0, 0.1, -2.0, 0.0, 0.2]);
}

#[test]
fn a_higher_uv_set_takes_a_free_place() {
    let mut file = Gltf::textured(&white_png());
    file.attribute("TEXCOORD_3", &[[0.75; 2]; 3]);
    let scene =
        file.with("/materials/0/emissiveTexture", json!({"index": 0, "texCoord": 3})).scene();
    assert_eq!(scene.materials[0].emission_texture.unwrap().uv_set, 1);
    assert_eq!(scene.meshes[0].primitives[0].uvs[1], [[0.75; 2]; 3]);
    assert_eq!(scene.warnings.len(), 1);
}

#[test]
fn png_colour_types_become_rgba() {
    let read = |color, samples: &[u8]| texels(&decoded(&png(2, color, samples))).to_vec();
    assert_eq!(read(Color::L8, &[1, 2]), [[1, 1, 1, 255], [2, 2, 2, 255]]);
    assert_eq!(read(Color::La8, &[1, 2, 3, 4]), [[1, 1, 1, 2], [3, 3, 3, 4]]);
    assert_eq!(read(Color::Rgb8, &[1, 2, 3, 4, 5, 6]), [[1, 2, 3, 255], [4, 5, 6, 255]]);
    assert_eq!(read(Color::Rgba8, &[1, 2, 3, 4, 5, 6, 7, 8]), [[1, 2, 3, 4], [5, 6, 7, 8]]);
}

#[test]
fn png_palettes_low_depths_and_interlacing() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let read = |text: &str| texels(&decoded(&BASE64_STANDARD.decode(text).unwrap())).to_vec();
    let one_bit_palette_with_alpha = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABAQMAAADO7O3JAAAABlBMVEUBAgMEBQaVU29IAAAAAXRSTlMJ\
        OTpgwgAAAApJREFUeJxjaAAAAIIAgXfNcrYAAAAASUVORK5CYII=";
    assert_eq!(read(one_bit_palette_with_alpha), [[4, 5, 6, 255], [1, 2, 3, 9]]);
    let two_bit_interlaced_grey = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABAgAAAAHs/ghhAAAADElEQVR4nGNwYGgAAAFEAME6ehxWAAAA\
        AElFTkSuQmCC";
    assert_eq!(read(two_bit_interlaced_grey), [[85, 85, 85, 255], [170, 170, 170, 255]]);
}

#[test]
fn sixteen_bits_are_kept() {
    let image = decoded(&png(1, Color::Rgb16, bytemuck::cast_slice(&[1u16, 0x1234, 0xff00])));
    let Pixels::Rgba16(texels) = image.pixels else { panic!("{image:?}") };
    assert_eq!(texels, [[1, 0x1234, 0xff00, 0xffff]]);
}

#[test]
fn jpeg_gives_the_values_of_libjpeg() {
    let image = decoded(&jpeg());
    assert_eq!((image.width, image.height), (16, 8));
    assert_eq!([texels(&image)[0], texels(&image)[127]], [[201, 40, 90, 255], [20, 180, 240, 255]]);
}

#[test]
fn webp_wins_over_its_fallback() {
    let mut file = Gltf::textured(&white_png());
    let image = file.push("images", json!({"uri": data_uri(&webp(&[[10, 20, 30, 40]]))}));
    let scene = file.with("/textures/0/extensions/EXT_texture_webp/source", json!(image)).scene();
    assert_eq!((scene.images.len(), texels(&scene.images[0])), (1, &[[10, 20, 30, 40]][..]));
}

#[test]
fn cut_images_are_refused() {
    for whole in [jpeg(), white_png(), webp(&[[1, 2, 3, 4], [9, 8, 7, 6]])] {
        for length in [whole.len() / 2, whole.len() - 18] {
            let message = Gltf::textured(&whole[..length]).refusal();
            assert!(message.starts_with("image 0: ") && message.contains("cut short"), "{message}");
        }
    }
    let whole = jpeg();
    assert!(Gltf::textured(&whole[..whole.len() - 4]).refusal().ends_with("no end marker"));
}
