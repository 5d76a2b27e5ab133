//! Texture sets. Each is one tile of the canvas, so all share a job, its BVH and its checkpoint.

use std::collections::{BTreeSet, HashSet};

use scene::Scene;

use super::layout::Canvas;
use super::roles::{primitives, refusal};
use crate::Result;
use crate::bake::options::BakeTarget;

/// The most bytes of a name, so that a file's own stays within any system's limit.
const MOST_NAME_BYTES: usize = 100;

/// The materials or the instances that have a picture each, rising. Any other target has none.
#[derive(Debug)]
pub(crate) struct TextureSets {
    target: BakeTarget,
    owners: Vec<usize>,
}

impl TextureSets {
    /// `objects` are the baked instances, rising.
    pub(crate) fn new(scene: &Scene, objects: &[usize], target: BakeTarget) -> Result<Self> {
        let owners = match target {
            BakeTarget::Objects => objects.to_vec(),
            BakeTarget::Materials => {
                let all = objects.iter().flat_map(|&object| primitives(scene, object));
                BTreeSet::from_iter(all.map(|it| it.material)).into_iter().collect()
            }
            BakeTarget::Texture | BakeTarget::Udim | BakeTarget::Vertices => Vec::new(),
        };
        let most = Canvas::TILE_GRID.iter().product::<u32>() as usize;
        if owners.len() > most {
            let count = owners.len();
            return Err(refusal(format_args!(
                "{count} texture sets are more than {most}; bake fewer objects at a time"
            )));
        }
        Ok(Self { target, owners })
    }

    /// The number of pictures of a pass.
    pub(crate) fn pictures(&self) -> usize {
        self.owners.len().max(1)
    }

    /// The index of the picture that a primitive of a baked instance lies in.
    pub(crate) fn of(&self, instance: usize, material: usize) -> usize {
        let owner = if self.target == BakeTarget::Objects { instance } else { material };
        self.owners.binary_search(&owner).unwrap_or(0)
    }

    /// Names that any file system takes, and tells apart.
    pub(crate) fn names(&self, scene: &Scene) -> Vec<String> {
        let mut taken = HashSet::new();
        let name = |&owner: &usize| {
            let (own, kind) = match self.target {
                BakeTarget::Objects => (&scene.instances[owner].name, "object"),
                _ => (&scene.materials[owner].name, "material"),
            };
            let own = own[..own.floor_char_boundary(MOST_NAME_BYTES)].trim_matches(['.', ' ']);
            let stem = if own.is_empty() { kind.into() } else { own.replace(is_unsafe, "_") };
            let numbered = (2..).map(|number| format!("{stem}-{number}"));
            let mut names = [stem.clone()].into_iter().chain(numbered);
            names.find(|name| taken.insert(name.to_lowercase())).expect("the numbers do not end")
        };
        self.owners.iter().map(name).collect()
    }
}

fn is_unsafe(letter: char) -> bool {
    !(letter.is_alphanumeric() || " ._-+()".contains(letter))
}

/// Whether a stored name could be one of [`TextureSets::names`], and so stays within its folder.
pub(crate) fn is_name(name: &str) -> bool {
    !(name.is_empty() || name.starts_with('.') || name.contains(is_unsafe))
}
