//! `KHR_materials_variants`.

use scene::Error;
use serde_json::json;

use crate::fixture::*;

pub const MAPPINGS: &str = "/meshes/0/primitives/0/extensions/KHR_materials_variants/mappings";

/// Two objects with the materials Plain and Sole. The first is Red in the variant Fire, and has the
/// textured material Sole in Sea and Sky.
pub fn shoes() -> Gltf {
    let mut file = Gltf::textured(&white_png());
    file.json["materials"] = json!([{"name": "Plain"}, {"name": "Red"}, {"name": "Sole", "emissiveTexture": {"index": 0}}]);
    let sole = file.with("/meshes/0/primitives/0/material", json!(2)).json["meshes"][0].take();
    file.push("meshes", sole);
    file.push("nodes", json!({"mesh": 1}));
    let variants = ["Fire", "Sea", "Sky", "Unused"].map(|name| json!({"name": name}));
    file.with("/scenes/0/nodes", json!([0, 1]))
        .with("/extensionsUsed", json!(["KHR_materials_variants"]))
        .with("/extensions/KHR_materials_variants/variants", json!(variants))
        .with(
            MAPPINGS,
            json!([{"material": 1, "variants": [0]}, {"material": 2, "variants": [1, 2]}]),
        )
}

fn materials(file: &Gltf, variant: Option<&str>) -> Result<Vec<String>, Error> {
    let scene = file.load_with(|options| options.variant = variant.map(Into::into))?;
    assert_eq!(scene.warnings, [""; 0]);
    Ok(scene
        .meshes
        .iter()
        .map(|mesh| scene.materials[mesh.primitives[0].material].name.clone())
        .collect())
}

#[test]
fn a_variant_replaces_only_the_materials_that_it_maps() {
    let file = shoes();
    assert_eq!(materials(&file, None).unwrap(), ["Plain", "Sole"]);
    assert_eq!(materials(&file, Some("Fire")).unwrap(), ["Red", "Sole"]);
    assert_eq!(materials(&file, Some("Sky")).unwrap(), ["Sole", "Sole"]);
    assert_eq!(materials(&file, Some("Unused")).unwrap(), ["Plain", "Sole"]);
    assert_eq!(materials(&file, Some("0")).unwrap(), ["Red", "Sole"]);
    assert_eq!(file.scene().variant_names(), ["Fire", "Sea", "Sky", "Unused"]);
}

#[test]
fn a_variant_that_the_file_lacks_is_refused() {
    let message = materials(&shoes(), Some("fire")).unwrap_err().to_string();
    assert!(message.ends_with(r#"no variant "fire"; choose from "Fire", "Sea", "Sky", "Unused""#));
    assert!(matches!(materials(&Gltf::triangle(), Some("Fire")), Err(Error::NotFound { .. })));
}

#[test]
fn broken_mappings_are_refused_only_when_a_variant_is_chosen() {
    for (material, expected) in [(7, "material 7 does not exist"), (-1, "-1 is not a whole number")]
    {
        let file = shoes().with(&format!("{MAPPINGS}/0/material"), json!(material));
        assert_eq!(materials(&file, None).unwrap(), ["Plain", "Sole"]);
        let message = materials(&file, Some("Fire")).unwrap_err().to_string();
        assert!(message.contains("mesh 0: ") && message.contains(expected), "{message}");
    }
}
