//! Removes the accessors, textures, samplers, images and buffer views that the edits have left
//! unused, and renumbers the rest. Where objects are left out, their meshes and materials go too.
//!
//! An extension that Kiln does not know may hold an index in any of its numbers. So no element is
//! removed if that would change what one of those numbers could refer to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::lightmaps::MOZ_LIGHTMAP;
use super::values::{entries, whole};
use crate::gltf::extensions::is_supported;

/// Each list comes after all those that refer to it.
const LISTS: [&str; 7] =
    ["meshes", "materials", "accessors", "textures", "samplers", "images", "bufferViews"];

pub(super) struct Sweeper {
    /// Each list to sweep, with the elements that the file itself did not use. They are the author's, and stay.
    spares: Vec<(&'static str, BTreeSet<usize>)>,
}

impl Sweeper {
    /// Looks at the document before it is edited.
    pub fn new(document: &mut Value, loses_objects: bool) -> Self {
        // An animated pointer has the index of a mesh or a material inside a string.
        let has_pointers =
            entries(document, "extensionsUsed").any(|it| it == "KHR_animation_pointer");
        let lists = if loses_objects && !has_pointers { &LISTS[..] } else { &LISTS[2..] };
        Self { spares: lists.iter().map(|&list| (list, removable(document, list))).collect() }
    }

    /// Returns the buffer views that it removed.
    pub fn sweep(self, document: &mut Value) -> Vec<Value> {
        let mut removed = Vec::new();
        for (list, spares) in self.spares {
            let unused = Vec::from_iter(removable(document, list).difference(&spares).copied());
            removed = remove(document, list, &unused);
        }
        removed
    }
}

/// The elements of a list that nothing refers to, and after which no unknown number could point.
fn removable(document: &mut Value, list: &str) -> BTreeSet<usize> {
    let len = document.get(list).and_then(Value::as_array).map_or(0, Vec::len);
    let mut is_used = vec![false; len];
    let mut first_movable = 0;
    visit_indices(document, &mut |target, value| match (target, whole(value)) {
        (Some(target), Some(index)) if target == list && index < len => is_used[index] = true,
        (None, Some(index)) if index < len => first_movable = first_movable.max(index + 1),
        _ => {}
    });
    (first_movable..len).filter(|&index| !is_used[index]).collect()
}

/// `indices` is sorted.
fn remove(document: &mut Value, list: &str, indices: &[usize]) -> Vec<Value> {
    let Some(entries) = document.get_mut(list).and_then(Value::as_array_mut) else {
        return Vec::new();
    };
    let mut numbers = 0..;
    let is_removed =
        |_: &mut Value| numbers.next().is_some_and(|it| indices.binary_search(&it).is_ok());
    let removed = entries.extract_if(.., is_removed).collect();
    // glTF lets no list be empty.
    if entries.is_empty() && !indices.is_empty() {
        document.as_object_mut().map(|members| members.remove(list));
    }
    visit_indices(document, &mut |target, value| {
        if let Some(index) = whole(value).filter(|_| target == Some(list))
            && let shift @ 1.. = indices.partition_point(|&removed| removed < index)
        {
            *value = (index - shift).into();
        }
    });
    removed
}

/// Takes an index and the list that it is into, or `None` for a number of an unknown extension.
type Visitor<'a> = dyn FnMut(Option<&str>, &mut Value) + 'a;

fn visit_indices(document: &mut Value, visitor: &mut Visitor) {
    for (name, value) in document.as_object_mut().into_iter().flatten() {
        let place = Context { top: name, extension: None, owner: "", member: name };
        place.visit(value, visitor);
    }
}

/// The names on the way to a value. Array indices are left out.
#[derive(Clone, Copy)]
struct Context<'a> {
    top: &'a str,
    /// The innermost extension that the value is in.
    extension: Option<&'a str>,
    owner: &'a str,
    member: &'a str,
}

impl Context<'_> {
    fn visit(self, value: &mut Value, visitor: &mut Visitor) {
        match value {
            _ if self.member == "extras" => {}
            Value::Array(entries) => {
                entries.iter_mut().for_each(|entry| self.visit(entry, visitor))
            }
            Value::Object(members) => {
                for (member, value) in members {
                    let extension = if self.member == "extensions" {
                        Some(&member[..])
                    } else {
                        self.extension
                    };
                    Context { extension, owner: self.member, member, ..self }.visit(value, visitor);
                }
            }
            Value::Number(number)
                if number.as_f64().is_some_and(|it| it >= 0.0 && it.fract() == 0.0) =>
            {
                let target = self.target();
                if target.is_some() || self.is_in_unknown_extension() {
                    visitor(target, value);
                }
            }
            _ => {}
        }
    }

    /// The list that a number in this place is an index into.
    fn target(self) -> Option<&'static str> {
        match (self.top, self.extension, self.owner, self.member) {
            (.., "bufferView") => Some("bufferViews"),
            (.., owner, "index") if owner.ends_with("Texture") || owner == MOZ_LIGHTMAP => {
                Some("textures")
            }
            ("nodes", None, _, "mesh") => Some("meshes"),
            ("meshes", None | Some("KHR_materials_variants"), _, "material") => Some("materials"),
            ("textures", .., "source") => Some("images"),
            ("textures", None, _, "sampler") => Some("samplers"),
            ("meshes", None, "attributes" | "targets", _)
            | ("meshes", None, _, "indices")
            | ("skins", None, _, "inverseBindMatrices")
            | ("animations", None, "samplers", "input" | "output")
            | ("nodes", Some("EXT_mesh_gpu_instancing"), "attributes", _) => Some("accessors"),
            _ => None,
        }
    }

    /// All of Khronos' material extensions refer to textures in the same way.
    fn is_in_unknown_extension(self) -> bool {
        self.extension.is_some_and(|it| {
            !is_supported(it) && !it.starts_with("KHR_materials_") && it != MOZ_LIGHTMAP
        })
    }
}
