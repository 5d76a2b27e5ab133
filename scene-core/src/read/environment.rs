//! Skies from OpenEXR and Radiance files.

use std::path::Path;

use crate::codec::{Floats, Purpose, picture};
use crate::error::{Result, Within, printable};
use crate::{Environment, EnvironmentMap, files};

impl Environment {
    /// Reads an equirectangular OpenEXR or Radiance HDR picture, and returns it with its warnings.
    ///
    /// Negative and NaN values become 0, and infinite ones the picture's greatest finite value.
    pub fn load(path: impl AsRef<Path>) -> Result<(Self, Vec<String>)> {
        let path = path.as_ref();
        let Floats { width, height, mut texels } = files::read(path)
            .and_then(|bytes| picture::decode_floats(&bytes, Purpose::Sky))
            .within(|| path.display())?;
        let name = printable(&path.display().to_string());
        let warnings = repair(&mut texels).map(|line| format!("{name}: {line}")).collect();
        let mut map = EnvironmentMap::new(width, height, texels);
        map.file = Some(files::canonical(path));
        Ok((Self::Map(map), warnings))
    }
}

/// Makes every value finite and not negative, and says what it changed.
fn repair(texels: &mut [[f32; 3]]) -> impl Iterator<Item = String> + use<> {
    // An infinity is usually a sun that overflowed half floats, so it should stay bright.
    let finite = texels.as_flattened().iter().filter(|value| value.is_finite());
    let peak = finite.fold(0.0, |peak, &value| if value > peak { value } else { peak });
    let mut nan = 0u64;
    let mut negative = 0u64;
    let mut infinite = 0u64;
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
