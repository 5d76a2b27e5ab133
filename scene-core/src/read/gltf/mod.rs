//! glTF 2.0 into a [`Scene`].
//!
//! The JSON alone says what the chosen scene uses and how large that is, so the limits are applied
//! first. Then only the buffer views and images that it uses are read, in parallel.

mod cameras_and_lights;
mod extras;
mod images;
mod instances;
mod materials;
pub(crate) mod poses;
mod primitive;
mod repair;
mod skin;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::images::{Encoded, Mentions};
pub(crate) use self::instances::copy_transforms;
use self::skin::Joints;
use crate::digests::Location;
use crate::error::{Result, Within, label};
use crate::files::Folder;
use crate::gltf::container::Container;
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::objects::{Objects, PosedMesh};
use crate::gltf::source::Source;
use crate::gltf::used_materials::UsedMaterials;
use crate::gltf::{animation, json, variants, vertices};
use crate::memory::try_map;
use crate::{ImportOptions, Material, Mesh, Scene, limits};

pub(super) fn load(path: &Path, options: &ImportOptions) -> Result<Scene> {
    let Container { text, binary_chunk, warnings } = Container::read(path)?;
    let document = json::parse(&text, &warnings)?;
    let source = Source::new(&document, warnings, binary_chunk, path, options)?;
    source.note(Location::Json, text.as_bytes())?;
    source.note_converted()?;
    drop(text);

    let mut scene = Scene::default();
    let hierarchy = Hierarchy::new(&source, options)?;
    let nodes = hierarchy.scene_nodes(&source, options.scene)?;
    let objects = Objects::new(&source, &hierarchy, &nodes)?;
    for &node in &nodes {
        cameras_and_lights::read(&source, &hierarchy, node, &mut scene)
            .within(|| label("node", node, &document.nodes[node].name))?;
    }
    let used = UsedMaterials::new(&source, &objects)?;
    let mut mentions = Mentions::default();
    scene.materials = materials::read(&source, &used, &mut mentions)?;
    check_uniform_emitters(&source, &objects, &used, &scene.materials)?;
    let encoded = Encoded::read(&source, &mentions)?;

    scene.instances = instances::read(&source, &hierarchy, &objects)?;
    scene.meshes = try_map(&objects.meshes, |posed| {
        read_mesh(&source, &hierarchy, &used, &scene.materials, posed)
            .within(|| label("mesh", posed.mesh, &document.meshes[posed.mesh].name))
    })?;
    encoded.decode_into(&source, &mut scene)?;
    scene.validate_all_but_meshes()?;

    let log = std::mem::take(&mut *source.log());
    scene.provenance.files = log.files.into_iter().collect();
    scene.provenance.digests = Some(Arc::new(log.digests));
    scene.provenance.variants = variants::names(&document).unwrap_or_default();
    scene.provenance.animations = animation::names(&document);
    scene.warnings = source.warnings.into_lines();
    Ok(scene)
}

/// The buffers and images that a glTF or GLB file names and that exist. It reads only the JSON, and gives none for a
/// file that is bad or of another format.
pub fn files_named_by(path: &Path) -> Vec<PathBuf> {
    let read = || -> Result<_> {
        let Container { text, warnings, .. } = Container::read(path)?;
        let (document, folder) = (json::parse(&text, &warnings)?, Folder::of(path, true)?);
        let uris = document
            .buffers
            .iter()
            .map(|it| &it.uri)
            .chain(document.images.iter().map(|it| &it.uri));
        Ok(uris.flatten().filter_map(|uri| folder.resolve(uri).ok()).collect())
    };
    let is_gltf = ["gltf", "glb"]
        .iter()
        .any(|it| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(it)));
    is_gltf.then(read).and_then(Result::ok).unwrap_or_default()
}

/// Applies the limit on emissive triangles to those that the JSON shows to be emissive all over.
fn check_uniform_emitters(
    source: &Source,
    objects: &Objects,
    used: &UsedMaterials,
    materials: &[Material],
) -> Result<()> {
    let count = |posed: &PosedMesh| -> Result<u64> {
        let primitives = source.document.meshes[posed.mesh].primitives.iter();
        primitives
            .filter(|json| materials[used.get(source.material_of(json)).index].emits_uniformly())
            .map(|json| Ok(vertices::declared_size(source, json)?.1 as u64))
            .sum()
    };
    let counts = objects.meshes.iter().map(count).collect::<Result<Vec<_>>>()?;
    limits::check_emitters(objects.list.iter().map(|it| counts[it.mesh] * it.copies as u64).sum())
}

fn read_mesh(
    source: &Source,
    hierarchy: &Hierarchy,
    used: &UsedMaterials,
    materials: &[Material],
    posed: &PosedMesh,
) -> Result<Mesh> {
    let mesh = &source.document.meshes[posed.mesh];
    let joints = posed.skin.map(|skin| Joints::new(source, hierarchy, skin)).transpose()?;
    let warn = |what| source.warnings.add(what, label("mesh", posed.mesh, &mesh.name));
    let primitives = try_map(0..mesh.primitives.len(), |index| {
        let json = &mesh.primitives[index];
        let used = used.get(source.material_of(json));
        let material = &materials[used.index];
        primitive::read(source, json, posed.weights, joints.as_ref(), used, material, &warn)
            .within(|| label("primitive", index, ""))
    })?;
    Ok(Mesh::new(&mesh.name, Vec::from_iter(primitives.into_iter().flatten())))
}
