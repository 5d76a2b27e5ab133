//! glTF 2.0 into a [`Scene`].
//!
//! The JSON alone says what the chosen scene uses and how large that is, so the limits are applied
//! first. Then only the buffer views and images that it uses are read, in parallel.

mod accessor;
mod buffers;
mod container;
mod draco;
mod images;
mod materials;
mod meshopt;
mod nodes;
mod packed_uvs;
mod placement;
mod pose;
mod primitive;
mod repair;
mod schema;
mod tally;
mod write;

use std::path::Path;

use self::buffers::Buffers;
use self::materials::Materials;
use self::nodes::Tree;
use self::placement::{Placements, Shape};
use self::pose::Pose;
use self::schema::Document;
use self::tally::{Budget, Warnings};
pub use self::write::GlbEdits;
use super::files::{Extent, Folder};
use super::{ImportOptions, try_map};
use crate::error::{Error, Result, Within, label, quoted};
use crate::{Mesh, Scene};

const EXTENSIONS: [&str; 17] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// What every stage of an import shares.
struct Source<'a> {
    document: &'a Document,
    buffers: Buffers,
    folder: Folder,
    budget: Budget,
    warnings: Warnings,
}

impl<'a> Source<'a> {
    fn new(
        document: &'a Document,
        binary_chunk: Option<Extent>,
        path: &Path,
        options: &ImportOptions,
    ) -> Result<Self> {
        let source = Self {
            document,
            buffers: Buffers::new(document, binary_chunk),
            folder: Folder::of(path, options.allow_outside_files)?,
            budget: Budget::default(),
            warnings: Warnings::default(),
        };
        check_features(&source)?;
        source.charge_compressed_views()?;
        Ok(source)
    }
}

pub(super) fn load(path: &Path, options: &ImportOptions) -> Result<Scene> {
    let (text, binary_chunk) = container::read(path)?;
    let document = container::parse(&text)?;
    drop(text);
    let source = Source::new(&document, binary_chunk, path, options)?;

    let tree = Tree::new(&document)?;
    let nodes = tree.scene_nodes(&source, options.scene)?;
    let placements = Placements::new(&source, &tree, &nodes)?;
    let materials = Materials::new(&source, &placements.shapes)?;
    placements.check_even_emitters(&source, &materials)?;
    let encoded = images::Encoded::read(&source, &materials.images)?;
    let instances = placements.instances(&source, &tree)?;
    let meshes = try_map(&placements.shapes, |shape| {
        read_mesh(&source, &tree, &materials, shape)
            .within(|| label("mesh", shape.mesh, &document.meshes[shape.mesh].name))
    })?;

    let mut scene = Scene {
        meshes,
        instances,
        images: encoded.decode(&source)?,
        materials: materials.into_list(),
        lights: placements.lights,
        cameras: placements.cameras,
        ..Scene::default()
    };
    scene.validate()?;
    scene.warnings = source.warnings.into_lines();
    Ok(scene)
}

fn check_features(source: &Source) -> Result<()> {
    let unknown = |name: &&String| !EXTENSIONS.contains(&name.as_str());
    let required = source.document.extensions_required.iter().filter(unknown);
    let required: Vec<_> = required.map(|name| quoted(name)).collect();
    if !required.is_empty() {
        let feature = format!("the required extension {}", required.join(" with "));
        return Err(Error::unsupported(feature, "export the scene without it"));
    }
    for name in source.document.extensions_used.iter().filter(unknown) {
        source.warnings.add("unsupported extensions are ignored", quoted(name));
    }
    for (index, animation) in source.document.animations.iter().enumerate() {
        source.warnings.add("animations are ignored", label("animation", index, &animation.name));
    }
    Ok(())
}

fn read_mesh(source: &Source, tree: &Tree, materials: &Materials, shape: &Shape) -> Result<Mesh> {
    let mesh = &source.document.meshes[shape.mesh];
    let pose = Pose::new(source, tree, shape)?;
    let warn = |what| source.warnings.add(what, label("mesh", shape.mesh, &mesh.name));
    let primitives = try_map(0..mesh.primitives.len(), |index| {
        primitive::read(source, &mesh.primitives[index], &pose, materials, &warn)
            .within(|| label("primitive", index, ""))
    })?;
    Ok(Mesh::new(&mesh.name, Vec::from_iter(primitives.into_iter().flatten())))
}
