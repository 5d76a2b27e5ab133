//! The table of a material's inputs and textures.
//!
//! All that handles inputs one by one works from it: evaluation here, and on the host the defaults,
//! the checks, the glTF reader, the fingerprint and the packing. [`table`](super::table) says what
//! the columns mean.

use super::table::table;

table! {
    textures {
        BaseColor: Srgb, "pbrMetallicRoughness/baseColorTexture";
        MetallicRoughness: Linear, "pbrMetallicRoughness/metallicRoughnessTexture";
        Specular: Linear, "KHR_materials_specular/specularTexture";
        SpecularColor: Srgb, "KHR_materials_specular/specularColorTexture";
        Emission: Srgb, "emissiveTexture";
        Normal: Linear, "normalTexture";
        Transmission: Linear, "KHR_materials_transmission/transmissionTexture";
        Clearcoat: Linear, "KHR_materials_clearcoat/clearcoatTexture";
        ClearcoatRoughness: Linear, "KHR_materials_clearcoat/clearcoatRoughnessTexture";
        ClearcoatNormal: Linear, "KHR_materials_clearcoat/clearcoatNormalTexture";
    }

    inputs {
        /// The albedo of the diffuse base, the reflectance of a metal, and the tint of glass.
        BaseColor "base-color" base_color: Color = 1.0, FRACTION,
            texture BaseColor.rgb, gltf "pbrMetallicRoughness/baseColorFactor";
        /// What [`Material::opacity`](super::Material::opacity) takes.
        Alpha "alpha" alpha: Scalar = 1.0, FRACTION,
            texture BaseColor.a;
        /// 0 is a dielectric and 1 a metal.
        Metallic "metallic" metallic: Scalar = 1.0, FRACTION,
            texture MetallicRoughness.b, gltf "pbrMetallicRoughness/metallicFactor";
        /// Perceptual roughness, the root of GGX's alpha.
        Roughness "roughness" roughness: Scalar = 1.0, FRACTION,
            texture MetallicRoughness.g, gltf "pbrMetallicRoughness/roughnessFactor";
        /// Emitted radiance.
        Emission "emission" emission: Color = 0.0, FROM_ZERO,
            texture Emission.rgb, gltf "emissiveFactor";
        /// The shading normal.
        Normal "normal" normal: Normal = 1.0, ANY,
            texture Normal.rgb, gltf "normalTexture/scale";
        /// The strength of a dielectric's reflection.
        Specular "specular" specular: Scalar = 1.0, FRACTION,
            texture Specular.a, gltf "KHR_materials_specular/specularFactor";
        /// The tint of that reflection at normal incidence.
        SpecularColor "specular-color" specular_color: Color = 1.0, FROM_ZERO,
            texture SpecularColor.rgb, gltf "KHR_materials_specular/specularColorFactor";
        /// The dielectric's index of refraction.
        Ior "ior" ior: Scalar = 1.5, FROM_ONE,
            gltf "KHR_materials_ior/ior";
        /// The share of a dielectric's base that lets light through.
        Transmission "transmission" transmission: Scalar = 0.0, FRACTION, weighs LAYERS,
            texture Transmission.r, gltf "KHR_materials_transmission/transmissionFactor";
        /// The share of the surface that has a clearcoat.
        Clearcoat "clearcoat" clearcoat: Scalar = 0.0, FRACTION, weighs LAYERS,
            texture Clearcoat.r, gltf "KHR_materials_clearcoat/clearcoatFactor";
        /// The clearcoat's perceptual roughness.
        ClearcoatRoughness "clearcoat-roughness" clearcoat_roughness: Scalar = 0.0, FRACTION,
            shapes LAYERS,
            texture ClearcoatRoughness.g, gltf "KHR_materials_clearcoat/clearcoatRoughnessFactor";
        /// The clearcoat's shading normal.
        ClearcoatNormal "clearcoat-normal" clearcoat_normal: Normal = 1.0, ANY, shapes LAYERS,
            texture ClearcoatNormal.rgb, gltf "KHR_materials_clearcoat/clearcoatNormalTexture/scale";
    }
}
