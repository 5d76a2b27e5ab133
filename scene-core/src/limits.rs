//! The largest input that is accepted. A size is checked before its memory is taken.

use crate::error::{Error, Place, Result};

/// Stored triangles. A mesh counts once, however many instances it has.
pub const TRIANGLES: u64 = 1 << 28;
/// Instances of meshes, each GPU instance counted.
pub const INSTANCES: u64 = 1 << 24;
/// Emissive triangles, instances counted.
pub const EMITTERS: u64 = 1 << 26;
/// Entries in any one of a glTF file's lists: nodes, accessors, materials and so on.
pub const ELEMENTS: u64 = 1 << 22;
/// Corners of one polygon in an OBJ, PLY, STL or FBX file.
pub const POLYGON_CORNERS: u64 = 1 << 16;
/// Meshes of such a file, each counted once for each of its materials.
pub const MESH_PARTS: u64 = 1 << 18;
/// Keyframes of one sampler of an animation that is played.
pub const KEYFRAMES: u64 = 1 << 22;
/// Levels of the node hierarchy.
pub const NODE_DEPTH: u64 = 1 << 12;
/// Texels along one side of a texture or an environment.
pub const IMAGE_SIDE: u64 = 1 << 15;
/// Texels of one texture.
pub const TEXTURE_TEXELS: u64 = 1 << 28;
/// Texels of an environment.
pub const ENVIRONMENT_TEXELS: u64 = 1 << 29;
/// Bytes of one tile or band of rows of an OpenEXR file, once it is decompressed.
pub const EXR_BLOCK_BYTES: u64 = 1 << 30;
/// Bytes of one file.
pub const FILE_BYTES: u64 = 1 << 32;
/// Bytes of a scene once it is read and decompressed: buffers, geometry and textures together.
pub const DECODED_BYTES: u64 = 1 << 34;
/// The size of a coordinate, in object space and in world space. The triangle test multiplies three
/// lengths, and that must stay in `f32`.
pub const COORDINATE: f64 = 1e12;

pub(crate) fn check(found: u64, limit: u64, unit: &'static str) -> Result<()> {
    if found > limit {
        return Err(Error::Limit { place: Place::default(), unit, found, limit });
    }
    Ok(())
}

pub(crate) fn check_emitters(found: u64) -> Result<()> {
    check(found, EMITTERS, "emissive triangles, instances counted,")
}

pub(crate) fn check_image(width: u64, height: u64, texel_limit: u64) -> Result<()> {
    crate::error::ensure!(width > 0 && height > 0, "the picture is empty ({width}×{height})");
    check(width.max(height), IMAGE_SIDE, "texels on a side")?;
    check(width * height, texel_limit, "texels")
}
