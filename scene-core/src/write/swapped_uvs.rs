//! Moves a baked material from the second UV set to the first.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::lightmaps::{MOZ_LIGHTMAP, TRANSFORM};
use super::materials::Mapped;
use super::output::Output;
use super::values::whole;

const SETS: [&str; 2] = ["TEXCOORD_0", "TEXCOORD_1"];

/// The maps must have been attached, so that these primitives have their materials to themselves.
pub(super) fn swap(output: &mut Output, mapped: &[Mapped]) {
    let mut users = BTreeMap::<usize, Vec<&Mapped>>::new();
    for it in mapped.iter().filter(|it| it.maps.base_color.is_some_and(|(_, set)| set == 1)) {
        let material = whole(&output.json["meshes"][it.mesh]["primitives"][it.index]["material"]);
        material.into_iter().for_each(|material| users.entry(material).or_default().push(it));
    }
    // An extension or a morph target may name the sets too, as Draco does, or bring other materials.
    let is_plain = |primitive: &Value| {
        let mut targets = primitive["targets"].as_array().into_iter().flatten();
        primitive["extensions"].as_object().is_none_or(Map::is_empty)
            && SETS.iter().all(|set| !primitive["attributes"][set].is_null())
            && targets.all(|target| SETS.iter().all(|set| target[set].is_null()))
    };
    let meshes = &output.json["meshes"];
    if !mapped.iter().all(|it| is_plain(&meshes[it.mesh]["primitives"][it.index])) {
        return;
    }
    for (material, users) in users {
        swap_in_textures(&mut output.json["materials"][material]);
        for it in users {
            let attributes =
                &mut output.json["meshes"][it.mesh]["primitives"][it.index]["attributes"];
            let [first, second] = SETS.map(|set| attributes[set].take());
            attributes[SETS[0]] = second;
            attributes[SETS[1]] = first;
        }
    }
}

fn swap_in_textures(value: &mut Value) {
    let members = value.as_object_mut().into_iter().flatten();
    for (name, value) in members.filter(|(name, value)| *name != "extras" && value.is_object()) {
        let is_texture = name.ends_with("Texture") || name == MOZ_LIGHTMAP;
        let set = value.get("texCoord").and_then(whole).or(is_texture.then_some(0));
        if let Some(set @ 0..=1) = set.filter(|_| is_texture || name == TRANSFORM) {
            value["texCoord"] = (1 - set).into();
        }
        swap_in_textures(value);
    }
}
