//! Undoes gltfpack's quantisation of UVs.
//!
//! gltfpack stores UVs as small integers, and gives each texture a transform that scales them back.
//! A renderer need not care, but a baker takes UVs for the layout. So that transform is moved from
//! the textures to the UVs. Any other file's transforms are the artist's, and stay.

use super::accessor::Component;
use super::schema::{self, Document, TextureTransform};

/// Takes stored UVs to the real ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unpacking {
    pub scale: [f64; 2],
    pub offset: [f64; 2],
}

impl Unpacking {
    /// Finds it among the transforms of the textures on one UV set. Some of those also hold an
    /// artist's tiling or rotation, so the unrotated one with the least scale is taken.
    pub fn find<'a>(
        document: &Document,
        primitive: &schema::Primitive,
        set: usize,
        transforms: impl Iterator<Item = &'a TextureTransform>,
    ) -> Option<Self> {
        let accessor =
            document.accessors.get(primitive.attributes.get(&format!("TEXCOORD_{set}"))?.0)?;
        let is_packed = document.asset.generator.as_str()?.starts_with("gltfpack")
            && accessor.component_type.0 != Component::F32 as usize;
        let area = |it: &Self| (it.scale[0] * it.scale[1]).abs();
        transforms
            .filter(|transform| is_packed && transform.rotation == 0.0)
            .filter_map(|transform| {
                Some(Self { scale: transform.scale?, offset: transform.offset })
            })
            .filter(|it| area(it).is_normal())
            .min_by(|a, b| area(a).total_cmp(&area(b)))
    }

    pub fn apply(&self, uv: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|i| (f64::from(uv[i]) * self.scale[i] + self.offset[i]) as f32)
    }

    /// A row of a texture's transform, made to take the real UVs in place of the stored ones.
    pub fn remove_from(&self, [x, y, constant]: [f64; 3]) -> [f64; 3] {
        let x = x / self.scale[0];
        let y = y / self.scale[1];
        [x, y, constant - x * self.offset[0] - y * self.offset[1]]
    }
}
