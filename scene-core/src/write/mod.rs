//! Writes a glTF file back as one GLB, with edits.
//!
//! The JSON is edited as plain values, so what Kiln does not know is kept.

mod edits;
mod geometry;
mod groups;
mod left_out;
pub(crate) mod lightmaps;
pub(crate) mod maps;
mod materials;
mod output;
mod swapped_uvs;
mod unused;
mod values;

use std::path::{Path, PathBuf};

pub use self::edits::GlbEdits;
use self::groups::Group;
use self::materials::Mapped;
use self::output::Output;
use self::unused::Sweeper;
use crate::ImportOptions;
use crate::digests::{CHANGED, Location};
use crate::error::{Result, Within, element, ensure, label};
use crate::gltf::container::Container;
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::objects::Objects;
use crate::gltf::schema;
use crate::gltf::source::Source;
use crate::gltf::used_materials::UsedMaterials;
use crate::gltf::{json, vertices};

impl GlbEdits<'_> {
    /// Reads the scene's file again, with the options it was loaded with, and returns a GLB that
    /// holds every buffer and image. The maps and attributes that the edits replace are left out.
    ///
    /// It is an error if any byte that the scene was made from has changed since the load.
    pub fn apply(&self, path: impl AsRef<Path>, options: &ImportOptions) -> Result<Vec<u8>> {
        let path = path.as_ref();
        let written = self.write(path, options, false);
        written.and_then(|(output, _)| output.into_glb()).within(|| path.display())
    }

    /// Finds what would stop [`apply`](Self::apply), before the work that makes the edits' contents.
    /// Returns the canonical paths of the files that it reads.
    ///
    /// The edits may be placeholders, such as empty PNGs and colours of any value. Since the real
    /// colours will differ, colours for several copies of one GPU-instanced node are refused.
    pub fn check(&self, path: impl AsRef<Path>, options: &ImportOptions) -> Result<Vec<PathBuf>> {
        let path = path.as_ref();
        self.write(path, options, true).map(|(_, files)| files).within(|| path.display())
    }

    fn write(
        &self,
        path: &Path,
        options: &ImportOptions,
        are_placeholders: bool,
    ) -> Result<(Output, Vec<PathBuf>)> {
        let Container { text, binary_chunk, warnings } = Container::read(path)?;
        let expected = self.scene.provenance.digests.as_deref();
        expected.map_or(Ok(()), |digests| digests.verify(&Location::Json, text.as_bytes()))?;
        let document = json::parse(&text, &warnings)?;
        let mut source = Source::new(&document, warnings, binary_chunk, path, options)?;
        source.expected = expected;
        source.note_converted()?;
        let hierarchy = Hierarchy::new(&source, options)?;
        let objects =
            Objects::new(&source, &hierarchy, &hierarchy.scene_nodes(&source, options.scene)?)?;
        let used = UsedMaterials::new(&source, &objects)?;

        let mut output = Output::new(&source, &text)?;
        let sweeper = Sweeper::new(&mut output.json, !self.left_out.is_empty());
        let mut mapped = Vec::new();
        for group in groups::find(self, &source, &objects, are_placeholders)? {
            mapped.extend(self.edit_mesh(&source, &objects, &used, &group, &mut output)?);
        }
        materials::attach(&mut output, &self.pngs, &mapped)?;
        if self.swaps_uv_sets {
            swapped_uvs::swap(&mut output, &mapped);
        }
        if let Some(edit) = &self.atlas {
            ensure!(
                self.by_instance.is_empty(),
                "an atlas cannot be written along with other edits"
            );
            let (source, objects, used) = (&source, &objects, &used);
            lightmaps::Writer { scene: self.scene, edit, source, objects, used }
                .write(&mut output)?;
        }
        left_out::remove(self, &objects, &mut output)?;
        let dropped_views = sweeper.sweep(&mut output.json);
        if mapped.iter().any(|it| it.maps.base_color.or(it.maps.metallic_roughness).is_some()) {
            materials::retire_specular_glossiness(&mut output);
        }
        output.cut_out(dropped_views);
        output.embed_images(&source)?;
        let files = source.log().files.iter().cloned().collect();
        Ok((output, files))
    }

    /// Gives a group's nodes a mesh with their geometry and colours, and returns its primitives.
    fn edit_mesh(
        &self,
        source: &Source,
        objects: &Objects,
        used: &UsedMaterials,
        group: &Group,
        output: &mut Output,
    ) -> Result<Vec<Mapped>> {
        let edit = group.edit;
        let model = element(&self.scene.meshes, group.mesh, "mesh")?;
        let posed = &objects.meshes[group.mesh];
        let json = &source.document.meshes[posed.mesh];
        let mut mesh = posed.mesh;
        if !group.is_last_user {
            mesh = output.push("meshes", output.json["meshes"][mesh].clone());
            group.nodes.iter().for_each(|&node| output.json["nodes"][node]["mesh"] = mesh.into());
        }
        let indices = vertices::with_triangles(source, json)?;
        ensure!(indices.len() == model.primitives.len(), "{CHANGED}");
        for &primitive in edit.colors.keys().chain(edit.geometry.keys()).chain(edit.own_maps.keys())
        {
            element(&indices, primitive, "primitive")?;
        }

        let mut mapped = Vec::new();
        for (primitive, (&index, model)) in indices.iter().zip(&model.primitives).enumerate() {
            let stored = &json.primitives[index];
            let material = used.get(source.material_of(stored));
            let old_map: Option<schema::TextureInfo> = match material.stored {
                Some(it) => {
                    schema::Material::new(&source.document.materials[it])?.get("normalTexture")?
                }
                None => None,
            };
            let tangent_set = old_map.and_then(|map| material.uv_sets.index_of(map.uv_set()));
            let is_deformed = posed.is_deformed();
            let target = geometry::Target { mesh, index, stored, model, is_deformed, tangent_set };
            let maps = geometry::write(source, output, &target, edit, primitive)
                .and_then(|()| edit.maps(primitive).on(stored, material.uv_sets.stored))
                .within(|| label("primitive", index, ""))
                .within(|| label("mesh", posed.mesh, &json.name))?;
            mapped.push(Mapped {
                mesh,
                index,
                material,
                maps,
                repeats: edit.maps(primitive).repeat_on(model),
            });
        }
        Ok(mapped)
    }
}
