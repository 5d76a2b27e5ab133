//! FBX, as text or binary, through `ufbx`.

mod placement;

use std::collections::HashMap;

use rayon::prelude::*;
use ufbx::{ElementType, ErrorType};

use self::placement::Placements;
use super::mesh::{Model, Polygons, Shading, Surface};
use super::text;
use crate::error::{Error, Result, Within, ensure, quoted};
use crate::files::FileRange;
use crate::gltf::warnings::Warnings;
use crate::memory::{self, par_collect};
use crate::{host, limits};

pub(super) fn read(file: &FileRange, is_binary: bool, warnings: &Warnings) -> Result<Model> {
    let scene = match is_binary {
        true => parse(&file.read_in_parallel()?),
        false => parse(text::decode(&file.read_in_parallel()?).replace('\r', "\n").as_bytes()),
    }?;
    let triangles = scene.meshes.iter().map(|mesh| mesh.num_triangles as u64).sum();
    limits::check(triangles, limits::TRIANGLES, "triangles")?;
    warn_of_the_rest(&scene, warnings);

    let mut model = Model::default();
    let mut placements = Placements::new(&scene)?;
    let mut meshes = HashMap::new();
    let mut stored_triangles = 0;
    let mut stack = vec![&*scene.root_node];
    while let Some(node) = stack.pop() {
        placements.add(node);
        let name = || quoted(&node.element.name);
        let mut children = node.children.as_ref();
        if node.attrib_type == ElementType::LodGroup && children.len() > 1 {
            warnings.add("only the first level of detail is read", name());
            children = &children[..1];
        }
        stack.extend(children.iter().rev().map(|child| &**child));

        let Some(mesh) = node.mesh.as_deref() else { continue };
        // Artists hide the high mesh to work on the low one, and export both.
        if !node.visible {
            warnings.add("hidden objects are shown", name());
        }
        // Instances of a mesh may differ in their materials, which glTF's cannot.
        let materials = Vec::from_iter(node.materials.iter().map(|it| &*it.element.name));
        let key = (mesh.element.typed_id, materials.clone());
        let index = *meshes.entry(key).or_insert(model.meshes.len());
        if index == model.meshes.len() {
            stored_triangles += mesh.num_triangles as u64;
            limits::check(stored_triangles, limits::TRIANGLES, "triangles")?;
            model.surfaces.push(surface(mesh, index, &materials).within(name)?);
            let own = &mesh.element.name;
            model.meshes.push(if own.is_empty() { &node.element.name } else { own }.to_string());
            if mesh.uv_sets.len() > 2 || mesh.color_sets.len() > 1 {
                warnings.add("only two UV sets and one set of colours are read", name());
            }
            if !mesh.all_deformers.is_empty() {
                warnings.add("skins and blend shapes are not applied", name());
            }
        }
        placements.place(node, index);
    }
    model.nodes = placements.nodes;
    Ok(model)
}

fn parse(bytes: &[u8]) -> Result<ufbx::SceneRoot> {
    let room = host::Account::read()?.room.map_or(u64::MAX, |room| room.bytes);
    // Its two allocators have a limit each, and 0 would be none.
    let most_bytes = (room / 2).clamp(1, limits::DECODED_BYTES);
    let allocator = || ufbx::AllocatorOpts {
        memory_limit: usize::try_from(most_bytes).unwrap_or(usize::MAX),
        ..Default::default()
    };
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        ignore_animation: true,
        ignore_embedded: true,
        skip_skin_vertices: true,
        skip_mesh_parts: true,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        node_depth_limit: limits::NODE_DEPTH as u32,
        ..Default::default()
    };
    ufbx::load_memory(bytes, options).map_err(|error| {
        let past = |limit: u64, unit| Error::Limit {
            place: Default::default(),
            unit,
            found: limit + 1,
            limit,
        };
        match error.type_ {
            ErrorType::MemoryLimit if most_bytes == limits::DECODED_BYTES => {
                past(most_bytes, "decoded bytes")
            }
            ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
                memory::no_room::<u8>(most_bytes as usize)
            }
            ErrorType::NodeDepthLimit => past(limits::NODE_DEPTH, "levels of nodes"),
            ErrorType::UnsupportedVersion => {
                Error::unsupported("this version of FBX", "export FBX 2020 or older")
            }
            ErrorType::Unknown => {
                Error::invalid("the FBX is cut short, or has a bad index or other damage")
            }
            _ => Error::invalid(format_args!(
                "the FBX is damaged or cut short: {} {}",
                error.description,
                error.info()
            )),
        }
    })
}

fn warn_of_the_rest(scene: &ufbx::Scene, warnings: &Warnings) {
    for element in &scene.elements {
        let what = match element.type_ {
            ElementType::Camera | ElementType::Light => "cameras and lights are left out",
            ElementType::LineCurve | ElementType::NurbsCurve | ElementType::NurbsSurface => {
                "curves and NURBS surfaces are left out"
            }
            ElementType::Material => {
                warnings.add(
                    "materials keep only their names, with no textures",
                    quoted(&element.name),
                );
                continue;
            }
            ElementType::AnimStack if !scene.anim_curves.is_empty() => {
                warnings.add("animations are not played", quoted(&element.name));
                continue;
            }
            _ => continue,
        };
        element.instances.iter().for_each(|node| warnings.add(what, quoted(&node.element.name)));
    }
}

fn surface(mesh: &ufbx::Mesh, index: usize, materials: &[&str]) -> Result<Surface> {
    let copy = |indices: &[u32]| memory::concat([indices].into_iter());
    let mut polygons = Polygons {
        positions: par_collect(mesh.vertices.par_iter().map(|it| [it.x, it.y, it.z]))?,
        sizes: par_collect(mesh.faces.par_iter().map(|face| face.num_indices))?,
        corners: copy(&mesh.vertex_indices)?,
        ..Polygons::default()
    };
    let next = |corner: u32, face: &ufbx::Face| {
        corner.checked_add(face.num_indices).filter(|_| face.index_begin == corner)
    };
    let end = mesh.faces.as_ref().iter().try_fold(0, next);
    ensure!(
        end.is_some_and(|end| end as usize <= polygons.corners.len()),
        "its faces do not match its corners"
    );

    let (normals, colors) = (&mesh.vertex_normal, &mesh.vertex_color);
    if normals.exists {
        let values = normals.values.par_iter().map(|it| [it.x, it.y, it.z].map(|it| it as f32));
        polygons.normals.values = par_collect(values)?;
        polygons.normals.indices = copy(&normals.indices)?;
    }
    if colors.exists {
        let values =
            colors.values.par_iter().map(|it| [it.x, it.y, it.z, it.w].map(|it| it as f32));
        polygons.colors.values = par_collect(values)?;
        polygons.colors.indices = copy(&colors.indices)?;
    }
    let sets = mesh.uv_sets.as_ref().iter().map(|set| &set.vertex_uv).filter(|set| set.exists);
    for (uvs, set) in polygons.uvs.iter_mut().zip(sets) {
        uvs.values = par_collect(set.values.par_iter().map(|it| [it.x as f32, it.y as f32]))?;
        uvs.indices = copy(&set.indices)?;
    }

    let mut surface = Surface::default();
    let slot = |face: usize| mesh.face_material.get(face).map_or(0, |&slot| slot as usize);
    let count = polygons.sizes.len();
    let mut start = 0;
    for end in (1..=count).filter(|&end| end == count || slot(end) != slot(end - 1)) {
        let material = materials.get(slot(start)).unwrap_or(&"");
        surface.assign(start..end, index, material, Shading::ByAngle)?;
        start = end;
    }
    surface.polygons = polygons;
    Ok(surface)
}
