//! The colour of an OpenEXR file.

use std::cell::Cell;
use std::io::Cursor;

use exr::block::chunk::{Chunk, CompressedBlock};
use exr::meta::header::Header;
use exr::prelude::{Compression, ReadChannels, ReadLayers, ReadSpecificChannel, Vec2};

use super::picture::damaged;
use crate::EnvironmentMap;
use crate::error::{Error, Result, element};
use crate::limits::{self, ENVIRONMENT_TEXELS, allocate};

const REMEDY: &str = "save it as RGB with ZIP compression";

/// With `is_data`, a lone channel of any name counts as grey.
pub(super) fn decode(bytes: &[u8], is_data: bool) -> Result<EnvironmentMap> {
    let file = exr::block::read(Cursor::new(bytes), false).map_err(refuse)?;
    let headers = file.headers().to_vec();
    for header in &headers {
        let Vec2(width, height) = header.layer_size;
        limits::check_image(width as u64, height as u64, ENVIRONMENT_TEXELS)?;
        limits::check(block_bytes(header), limits::EXR_BLOCK_BYTES, "bytes in one block")?;
    }
    if headers.iter().any(is_dwa) {
        let chunks = file.filter_chunks(false, |_, _, _| true).map_err(refuse)?;
        for chunk in chunks {
            check_dwa_sizes(&chunk.map_err(refuse)?, &headers)?;
        }
    }
    let (Vec2(width, height), channels) = headers
        .iter()
        .filter(|header| !header.deep)
        .find_map(|header| Some((header.layer_size, color_channels(header, is_data)?)))
        .ok_or_else(|| Error::unsupported("an EXR with neither RGB nor Y", REMEDY))?;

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
        Channels::Grey(name) => reader
            .required(name.as_str())
            .collect_pixels(|_, _| storage.take(), move |all, at, (y,)| store(all, at, [y; 3]))
            .first_valid_layer()
            .all_attributes()
            .from_buffered(Cursor::new(bytes))
            .map(|image| image.layer_data.channel_data.pixels),
    };
    Ok(EnvironmentMap::new(width as u32, height as u32, radiance.map_err(refuse)?))
}

fn refuse(error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::NotSupported(what) => {
            Error::unsupported(format_args!("this kind of EXR ({what})"), REMEDY)
        }
        other => damaged(other),
    }
}

/// The decompressed size of a tile or a band of rows, in whole cells of 8×8 texels.
fn block_bytes(header: &Header) -> u64 {
    let Vec2(width, height) = header.max_block_pixel_size().min(header.layer_size);
    (width.next_multiple_of(8) * height.next_multiple_of(8)) as u64
        * header.channels.bytes_per_pixel as u64
}

fn is_dwa(header: &Header) -> bool {
    matches!(header.compression, Compression::DWAA(_) | Compression::DWAB(_))
}

/// A DWA block opens with eleven 64-bit counts, and the decoder allocates whatever they say.
fn check_dwa_sizes(chunk: &Chunk, headers: &[Header]) -> Result<()> {
    let header = element(headers, chunk.layer_index, "part")?;
    let data = match &chunk.compressed_block {
        CompressedBlock::ScanLine(block) if is_dwa(header) => &block.compressed_pixels_le,
        CompressedBlock::Tile(block) if is_dwa(header) => &block.compressed_pixels_le,
        _ => return Ok(()),
    };
    let tile = header.get_block_data_indices(&chunk.compressed_block).map_err(refuse)?;
    let area = header.get_absolute_block_pixel_coordinates(tile).map_err(refuse)?.size.area();
    let stored_raw = data.len() == area * header.channels.bytes_per_pixel;
    let mut counts = data.as_chunks().0.iter().take(11).map(|count| u64::from_le_bytes(*count));
    if !stored_raw && counts.any(|count| count > 4 * block_bytes(header) + 4096) {
        return Err(damaged("a block claims more data than its texels need"));
    }
    Ok(())
}

enum Channels {
    Rgb([String; 3]),
    Grey(String),
}

/// Plain RGB if there is any, else Blender's combined pass, else the first layer, else grey.
fn color_channels(header: &Header, is_data: bool) -> Option<Channels> {
    let list = &header.channels.list;
    let has = |name: &str| list.iter().any(|channel| channel.name == *name);
    let rgb = list
        .iter()
        .filter_map(|channel| Some(channel.name.to_string().strip_suffix('R')?.to_owned()))
        .filter(|layer| layer.is_ascii())
        .map(|layer| ["R", "G", "B"].map(|channel| format!("{layer}{channel}")))
        .filter(|names| names.iter().all(|name| has(name)))
        .min_by_key(|[red, ..]| (red != "R", !red.ends_with("Combined.R")));
    let grey = match &list[..] {
        [lone] if is_data => Some(lone.name.to_string()).filter(|name| name.is_ascii()),
        _ => (has("Y") && !has("RY")).then(|| "Y".into()),
    };
    rgb.map(Channels::Rgb).or(grey.map(Channels::Grey))
}
