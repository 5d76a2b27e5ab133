//! Which of a file's UV sets become the model's two. That depends on the material.

use super::packed_uvs::Unpacking;
use super::schema::{self, Document};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(crate) struct UvSets {
    /// The `n` of the `TEXCOORD_n` that each of the model's sets is read from.
    pub stored: [usize; 2],
    /// How each is scaled on the way, if gltfpack has packed it.
    pub unpackings: [Option<Unpacking>; 2],
}

impl UvSets {
    /// `first_user` is the first primitive that has the material.
    pub fn new(
        document: &Document,
        json: &schema::Material,
        first_user: &schema::Primitive,
    ) -> Result<Self> {
        let mut textures = json.textures()?;
        let stored = choose(&textures);
        textures.extend(json.get("occlusionTexture")?);
        let unpackings = stored.map(|set| {
            let on_set = textures.iter().filter(|info| info.uv_set() == set);
            let transforms = on_set.map(|info| &info.extensions.transform);
            Unpacking::find(document, first_user, set, transforms)
        });
        Ok(Self { stored, unpackings })
    }

    /// The model's index for one of the file's sets.
    pub fn index_of(&self, stored: usize) -> Option<usize> {
        self.stored.iter().position(|&set| set == stored)
    }
}

/// Sets 0 and 1, but a higher set takes the place of one that the material does not use.
fn choose(textures: &[schema::TextureInfo]) -> [usize; 2] {
    let used: Vec<_> = textures.iter().map(schema::TextureInfo::uv_set).collect();
    let mut free = [1, 0].into_iter().filter(|set| !used.contains(set));
    let mut sets = [0, 1];
    for &set in used.iter().filter(|&&set| set > 1) {
        if !sets.contains(&set)
            && let Some(place) = free.next()
        {
            sets[place] = set;
        }
    }
    sets
}
