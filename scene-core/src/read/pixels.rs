//! Pictures of floats with their alpha, as a renderer wrote them.

use std::path::Path;

use crate::codec::{Floats, Purpose, picture};
use crate::error::{Result, Within};
use crate::files;
use crate::memory::allocate;

/// The size and the pixels of an OpenEXR or Radiance file, with no value changed.
pub fn load_pixels(path: &Path) -> Result<([u32; 2], Vec<[f32; 4]>)> {
    let load = || {
        let bytes = files::read(path)?;
        let Floats { width, height, texels } = picture::decode_floats(&bytes, Purpose::Colors)?;
        let alphas = picture::decode_floats(&bytes, Purpose::Alpha)?.texels;
        let mut pixels = allocate::<[f32; 4]>(texels.len())?;
        for ((pixel, [r, g, b]), [alpha, ..]) in pixels.iter_mut().zip(texels).zip(alphas) {
            *pixel = [r, g, b, alpha];
        }
        Ok(([width, height], pixels))
    };
    load().within(|| path.display())
}
