//! Skies from OpenEXR and Radiance files.

use std::cell::Cell;
use std::io::Cursor;
use std::path::Path;

use exr::meta::MetaData;
use exr::meta::header::Header;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Vec2};
use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;

use super::files;
use super::picture::damaged;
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
        decode_exr(bytes)
    } else if bytes.starts_with(b"#?") {
        decode_radiance(bytes)
    } else {
        Err(Error::unsupported("this format of environment", "use OpenEXR or Radiance HDR"))
    }
}

fn decode_radiance(bytes: &[u8]) -> Result<EnvironmentMap> {
    // The strict reader refuses the signature `#?RGBE`, which many programs write.
    let decoder = HdrDecoder::with_strictness(bytes, false).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    limits::check_image(width.into(), height.into(), ENVIRONMENT_TEXELS)?;
    let mut radiance = allocate::<[f32; 3]>(width as usize * height as usize)?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut radiance)).map_err(damaged)?;
    Ok(EnvironmentMap::new(width, height, radiance))
}

fn decode_exr(bytes: &[u8]) -> Result<EnvironmentMap> {
    let refuse = |error| match error {
        exr::error::Error::NotSupported(what) => Error::unsupported(what, "save it as plain RGB"),
        other => damaged(other),
    };
    let headers = MetaData::read_from_buffered(bytes, false).map_err(refuse)?.headers;
    for Header { layer_size: Vec2(width, height), .. } in &headers {
        limits::check_image(*width as u64, *height as u64, ENVIRONMENT_TEXELS)?;
    }
    let (Vec2(width, height), channels) = headers
        .iter()
        .filter(|header| !header.deep)
        .find_map(|header| Some((header.layer_size, color_channels(header)?)))
        .ok_or_else(|| {
            Error::unsupported("an EXR with neither RGB nor Y", "save it as plain RGB")
        })?;

    let storage = Cell::new(allocate::<[f32; 3]>(width * height)?);
    let store = move |texels: &mut Vec<[f32; 3]>, Vec2(x, y): Vec2<usize>, rgb| {
        if let Some(texel) = texels.get_mut(y * width + x) {
            *texel = rgb;
        }
    };
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().specific_channels();
    let radiance = match &channels {
        Channels::Rgb([r, g, b]) => reader
            .required(r.as_str())
            .required(g.as_str())
            .required(b.as_str())
            .collect_pixels(
                |_, _| storage.take(),
                move |all, at, (r, g, b)| store(all, at, [r, g, b]),
            )
            .first_valid_layer()
            .all_attributes()
            .from_buffered(Cursor::new(bytes))
            .map(|image| image.layer_data.channel_data.pixels),
        Channels::Luminance => reader
            .required("Y")
            .collect_pixels(|_, _| storage.take(), move |all, at, (y,)| store(all, at, [y; 3]))
            .first_valid_layer()
            .all_attributes()
            .from_buffered(Cursor::new(bytes))
            .map(|image| image.layer_data.channel_data.pixels),
    };
    Ok(EnvironmentMap::new(width as u32, height as u32, radiance.map_err(refuse)?))
}

enum Channels {
    Rgb([String; 3]),
    Luminance,
}

/// Plain RGB if there is any, else Blender's combined pass, else the first layer, else grey.
fn color_channels(header: &Header) -> Option<Channels> {
    let list = &header.channels.list;
    let has = |name: &str| list.iter().any(|channel| channel.name == *name);
    let rgb = list
        .iter()
        .filter_map(|channel| Some(channel.name.to_string().strip_suffix('R')?.to_owned()))
        .filter(|layer| layer.is_ascii())
        .map(|layer| ["R", "G", "B"].map(|channel| format!("{layer}{channel}")))
        .filter(|names| names.iter().all(|name| has(name)))
        .min_by_key(|[red, ..]| (red != "R", !red.ends_with("Combined.R")));
    rgb.map(Channels::Rgb).or_else(|| (has("Y") && !has("RY")).then_some(Channels::Luminance))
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
