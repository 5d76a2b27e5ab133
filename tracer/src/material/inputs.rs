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
        SheenColor: Srgb, "KHR_materials_sheen/sheenColorTexture";
        SheenRoughness: Linear, "KHR_materials_sheen/sheenRoughnessTexture";
        Anisotropy: Linear, "KHR_materials_anisotropy/anisotropyTexture";
        Iridescence: Linear, "KHR_materials_iridescence/iridescenceTexture";
        IridescenceThickness: Linear, "KHR_materials_iridescence/iridescenceThicknessTexture";
        DiffuseTransmission: Linear, "KHR_materials_diffuse_transmission/diffuseTransmissionTexture";
        DiffuseTransmissionColor: Srgb,
            "KHR_materials_diffuse_transmission/diffuseTransmissionColorTexture";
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
        Transmission "transmission" transmission: Scalar = 0.0, FRACTION, weighs GLASS,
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
        /// The colour of the sheen.
        SheenColor "sheen-color" sheen_color: Color = 0.0, FRACTION, weighs LOBES,
            texture SheenColor.rgb, gltf "KHR_materials_sheen/sheenColorFactor";
        /// The sheen's perceptual roughness.
        SheenRoughness "sheen-roughness" sheen_roughness: Scalar = 0.0, FRACTION, shapes LOBES,
            texture SheenRoughness.a, gltf "KHR_materials_sheen/sheenRoughnessFactor";
        /// How much rougher the specular lobe is in one direction.
        Anisotropy "anisotropy" anisotropy: Scalar = 0.0, FRACTION, weighs LOBES,
            texture Anisotropy.b, gltf "KHR_materials_anisotropy/anisotropyStrength";
        /// That direction, in radians anticlockwise from the tangent.
        AnisotropyRotation "anisotropy-rotation" anisotropy_rotation: Angle = 0.0, ANY, shapes LOBES,
            texture Anisotropy.rgb, gltf "KHR_materials_anisotropy/anisotropyRotation";
        /// The share of the surface that has a thin film.
        Iridescence "iridescence" iridescence: Scalar = 0.0, FRACTION, weighs LOBES,
            texture Iridescence.r, gltf "KHR_materials_iridescence/iridescenceFactor";
        /// The film's index of refraction.
        IridescenceIor "iridescence-ior" iridescence_ior: Scalar = 1.3, FROM_ONE, shapes LOBES,
            gltf "KHR_materials_iridescence/iridescenceIor";
        /// The part of the film's thickness that grows with its texture, in nanometres.
        IridescenceThickness "iridescence-thickness" iridescence_thickness: Scalar = 400.0, FROM_ZERO,
            shapes LOBES, texture IridescenceThickness.g,
            gltf "KHR_materials_iridescence/iridescenceThicknessMaximum";
        /// The part that shrinks with it.
        IridescenceThicknessMinimum "iridescence-thickness-minimum"
            iridescence_thickness_minimum: Complement = 100.0, FROM_ZERO, shapes LOBES,
            texture IridescenceThickness.g,
            gltf "KHR_materials_iridescence/iridescenceThicknessMinimum";
        /// 20 over the volume's Abbe number.
        Dispersion "dispersion" dispersion: Scalar = 0.0, FROM_ZERO, weighs LOBES,
            gltf "KHR_materials_dispersion/dispersion";
        /// The share of the diffuse base's light that leaves on the far side.
        DiffuseTransmission "diffuse-transmission" diffuse_transmission: Scalar = 0.0, FRACTION,
            weighs LOBES, texture DiffuseTransmission.a,
            gltf "KHR_materials_diffuse_transmission/diffuseTransmissionFactor";
        /// The tint of that light.
        DiffuseTransmissionColor "diffuse-transmission-color"
            diffuse_transmission_color: Color = 1.0, FRACTION, shapes LOBES,
            texture DiffuseTransmissionColor.rgb,
            gltf "KHR_materials_diffuse_transmission/diffuseTransmissionColorFactor";
    }
}
