//! Skies from OpenEXR and Radiance files.

use std::path::Path;

use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;

use super::picture::damaged;
use super::{files, openexr};
use crate::error::{Error, Result, Within, printable};
use crate::limits::{self, ENVIRONMENT_TEXELS, allocate};
use crate::{Environment, EnvironmentMap};

impl Environment {
    /// Reads an equirectangular OpenEXR or Radiance HDR picture.
    ///
    /// Negative and NaN values become 0, and infinite ones the picture's greatest finite value.
    /// The lines that come with the sky report that.
    pub fn load(path: impl AsRef<Path>) -> Result<(Self, Vec<String>)> {
        let path = path.as_ref();
        let mut map =
            files::read(path).and_then(|bytes| decode(&bytes)).within(|| path.display())?;
        let file = printable(&path.display().to_string());
        let warnings = repair(&mut map.radiance).map(|line| format!("{file}: {line}")).collect();
        Ok((Self::Map(map), warnings))
    }
}

fn decode(bytes: &[u8]) -> Result<EnvironmentMap> {
    if bytes.starts_with(&exr::meta::magic_number::BYTES) {
        openexr::decode(bytes, false)
    } else if bytes.starts_with(b"#?") {
        decode_radiance(bytes)
    } else {
        Err(Error::unsupported("this format of environment", "use OpenEXR or Radiance HDR"))
    }
}

fn decode_radiance(bytes: &[u8]) -> Result<EnvironmentMap> {
    // The strict reader refuses the signature `#?RGBE`, which many programs write.
    let decoder = HdrDecoder::with_strictness(bytes, false).map_err(|error| match error {
        image::ImageError::Unsupported(what) => Error::unsupported(
            format_args!("this kind of Radiance HDR ({what})"),
            "save it as RGBE with its top row first",
        ),
        other => damaged(other),
    })?;
    let (width, height) = decoder.dimensions();
    limits::check_image(width.into(), height.into(), ENVIRONMENT_TEXELS)?;
    let mut radiance = allocate::<[f32; 3]>(width as usize * height as usize)?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut radiance)).map_err(damaged)?;
    Ok(EnvironmentMap::new(width, height, radiance))
}

/// Makes every value finite and not negative, and says what it changed.
fn repair(texels: &mut [[f32; 3]]) -> impl Iterator<Item = String> {
    // An infinity is usually a sun that overflowed half floats, so it should stay bright.
    let finite = texels.as_flattened().iter().filter(|value| value.is_finite());
    let peak = finite.fold(0.0, |peak, &value| if value > peak { value } else { peak });
    let (mut nan, mut negative, mut infinite) = (0u64, 0u64, 0u64);
    for texel in texels {
        nan += u64::from(texel.iter().any(|value| value.is_nan()));
        negative += u64::from(texel.iter().any(|&value| value < 0.0));
        infinite += u64::from(texel.contains(&f32::INFINITY));
        *texel = texel.map(|value| if value > 0.0 { value.min(peak) } else { 0.0 });
    }
    [(nan, "NaN", 0.0), (negative, "negative", 0.0), (infinite, "infinite", peak)]
        .into_iter()
        .filter(|&(count, ..)| count > 0)
        .map(|(count, kind, value)| {
            let texels = if count == 1 { "texel" } else { "texels" };
            format!("{kind} values in {count} {texels} were set to {value}")
        })
}
