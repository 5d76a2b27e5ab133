//! The scene's instances: one for each node that shows a mesh, or one for each of its GPU instances.

use glam::DAffine3;

use super::extras::Extras;
use crate::error::{Result, Within, label};
use crate::gltf::accessor::Accessor;
use crate::gltf::hierarchy::{Hierarchy, compose};
use crate::gltf::objects::Objects;
use crate::gltf::schema::Instancing;
use crate::gltf::source::Source;
use crate::{Instance, memory};

pub(super) fn read(
    source: &Source,
    hierarchy: &Hierarchy,
    objects: &Objects,
) -> Result<Vec<Instance>> {
    let mut instances = memory::with_capacity(objects.instance_count as usize)?;
    for object in &objects.list {
        let node = &source.document.nodes[object.node];
        // A skin's joints take its vertices all the way to world space.
        let skinned = objects.meshes[object.mesh].skin.is_some();
        let world = if skinned { DAffine3::IDENTITY } else { hierarchy.world[object.node] };
        let warn = |what| source.warnings.add(what, label("node", object.node, &node.name));
        let lightmap = Extras::new(node.extras.as_deref()).lightmap(skinned, warn);
        let place = |transform| Instance {
            lightmap,
            ..Instance::new(&object.name, object.mesh, transform)
        };
        match &node.extensions.instancing {
            None => instances.push(place(world)),
            Some(instancing) => {
                let locals = copy_transforms(source, instancing, object.copies)
                    .within(|| label("node", object.node, &node.name))?;
                instances.extend(locals.map(|local| place(world * local)));
            }
        }
    }
    Ok(instances)
}

pub(crate) fn copy_transforms<'a>(
    source: &'a Source,
    instancing: &Instancing,
    count: usize,
) -> Result<impl Iterator<Item = DAffine3> + use<'a>> {
    fn get<const N: usize>(accessor: &Option<Accessor>, index: usize) -> Option<[f64; N]> {
        Some(accessor.as_ref()?.floats(index, 0.0).map(f64::from))
    }
    let open = |name: &str, width| {
        let open = |&index| Accessor::open(source, index)?.shaped(count, width..=width);
        instancing.attributes.get(name).map(open).transpose().within(|| name)
    };
    let t = open("TRANSLATION", 3)?;
    let r = open("ROTATION", 4)?;
    let s = open("SCALE", 3)?;
    Ok((0..count).map(move |i| compose(get(&t, i), get(&r, i), get(&s, i))))
}
