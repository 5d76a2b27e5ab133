//! Takes the meshes off the nodes of objects that the GLB is not to show.

use std::collections::BTreeSet;

use serde_json::Value;

use super::edits::GlbEdits;
use super::lightmaps::INSTANCING;
use super::output::Output;
use super::values::{entries, object, whole};
use crate::error::{Result, element};
use crate::gltf::objects::Objects;

/// The nodes stay, for their children and for whatever refers to them. So does the mesh of one that has other copies.
pub(super) fn remove(edits: &GlbEdits, objects: &Objects, output: &mut Output) -> Result<()> {
    if edits.left_out.is_empty() {
        return Ok(());
    }
    let by_instance = objects.by_instance();
    let node = |&instance: &usize| Ok(element(&by_instance, instance, "instance")?.node);
    let mut nodes = edits.left_out.iter().map(node).collect::<Result<BTreeSet<_>>>()?;
    for (_, shown) in by_instance.iter().enumerate().filter(|it| !edits.left_out.contains(&it.0)) {
        nodes.remove(&shown.node);
    }
    for &node in &nodes {
        let node = object(&mut output.json["nodes"][node], "a node")?;
        node.retain(|name, _| !["mesh", "skin", "weights"].contains(&name.as_str()));
        if let Some(Value::Object(extensions)) = node.get_mut("extensions") {
            extensions.remove(INSTANCING);
        }
    }

    // glTF lets no channel morph a node without a mesh, and no list be empty.
    let morphs_one = |channel: &Value| {
        let target = &channel["target"];
        target["path"] == "weights" && whole(&target["node"]).is_some_and(|it| nodes.contains(&it))
    };
    for animation in entries(&mut output.json, "animations") {
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            channels.retain(|channel| !morphs_one(channel));
        }
    }
    let document = object(&mut output.json, "the document")?;
    if let Some(Value::Array(animations)) = document.get_mut("animations") {
        animations.retain(|it| it["channels"].as_array().is_none_or(|all| !all.is_empty()));
        if animations.is_empty() {
            document.remove("animations");
        }
    }
    Ok(())
}
