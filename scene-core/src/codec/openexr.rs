//! The colour of an OpenEXR file.
//!
//! OpenEXR's colour is premultiplied by its alpha. A sky is taken as it is stored, which is the
//! picture over black. Heights are divided by alpha, and so agree with those of a PNG.

use std::collections::HashMap;
use std::io::Cursor;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::reader::ChunksReader;
use exr::error::UnitResult;
use exr::meta::attribute::{EnvironmentMap, SampleType};
use exr::meta::header::Header;
use exr::prelude::{Compression, Vec2, f16};

use super::opened::{Floats, Purpose, cube_map, damaged};
use crate::error::{Error, Result, element};
use crate::limits::{self, ENVIRONMENT_TEXELS};
use crate::memory::allocate;

const REMEDY: &str = "save it as RGB with ZIP compression";

/// The picture is the display window. What the data window leaves out of it is black.
pub(super) fn decode(bytes: &[u8], purpose: Purpose) -> Result<Floats> {
    let open = || exr::block::read(Cursor::new(bytes), false).map_err(refuse);
    let file = open()?;
    let headers = file.headers().to_vec();
    for header in &headers {
        for Vec2(width, height) in [header.layer_size, header.shared_attributes.display_window.size]
        {
            limits::check_image(width as u64, height as u64, ENVIRONMENT_TEXELS)?;
        }
        limits::check(block_bytes(header), limits::EXR_BLOCK_BYTES, "bytes in one block")?;
    }
    if headers.iter().any(is_dwa) {
        for chunk in open()?.filter_chunks(false, |_, _, _| true).map_err(refuse)? {
            check_dwa_sizes(&chunk.map_err(refuse)?, &headers)?;
        }
    }
    let layer = color_layer(&headers, purpose)
        .ok_or_else(|| Error::unsupported("an EXR with neither RGB nor Y", REMEDY))?;
    let header = &headers[layer.part];
    if purpose == Purpose::Sky
        && header.own_attributes.environment_map == Some(EnvironmentMap::Cube)
    {
        return Err(cube_map());
    }

    // Heights need one channel, so alpha is read in place of the last.
    let alpha = layer.alpha.filter(|_| purpose == Purpose::Heights);
    let [red, green, blue] = layer.channels;
    let channels = match layer.alpha {
        Some(alpha) if purpose == Purpose::Alpha => [alpha; 3],
        _ => [red, green, alpha.unwrap_or(blue)],
    };
    let Vec2(width, height) = header.shared_attributes.display_window.size;
    let texels = allocate(width * height)?;
    let mut picture = Floats { width: width as u32, height: height as u32, texels };
    if purpose == Purpose::Alpha && layer.alpha.is_none() {
        picture.texels.fill([1.0; 3]);
        return Ok(picture);
    }
    file.filter_chunks(false, |_, _, block| block.layer == layer.part && block.level == Vec2(0, 0))
        .map_err(refuse)?
        .decompress_parallel(false, |_, block| match block.index.layer == layer.part {
            true => copy_block(&block, header, channels, &mut picture),
            false => Err(exr::error::Error::Invalid("a block is in the wrong part".into())),
        })
        .map_err(refuse)?;
    for texel in picture.texels.iter_mut().filter(|_| alpha.is_some()) {
        *texel = [if texel[2] > 0.0 { texel[0] / texel[2] } else { texel[0] }; 3];
    }
    Ok(picture)
}

fn copy_block(
    block: &UncompressedBlock,
    header: &Header,
    channels: [usize; 3],
    picture: &mut Floats,
) -> UnitResult {
    let data = header.own_attributes.layer_position;
    let display = header.shared_attributes.display_window.position;
    let columns = 0..i64::from(picture.width);
    for line in block.lines(&header.channels) {
        let Vec2(x, y) = line.location.position;
        let left = x as i64 + i64::from(data.x()) - i64::from(display.x());
        let y = y as i64 + i64::from(data.y()) - i64::from(display.y());
        if !(0..i64::from(picture.height)).contains(&y) {
            continue;
        }
        let row = &mut picture.texels[(y * columns.end) as usize..];
        for color in (0..3).filter(|&color| channels[color] == line.location.channel) {
            let mut x = left;
            let mut store = |sample: f32| {
                if columns.contains(&x) {
                    row[x as usize][color] = sample;
                }
                x += 1;
            };
            match header.channels.list[line.location.channel].sample_type {
                SampleType::F16 => {
                    line.read_samples::<f16>().try_for_each(|it| it.map(|it| store(it.into())))
                }
                SampleType::F32 => line.read_samples::<f32>().try_for_each(|it| it.map(&mut store)),
                SampleType::U32 => {
                    line.read_samples::<u32>().try_for_each(|it| it.map(|it| store(it as f32)))
                }
            }?;
        }
    }
    Ok(())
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

/// The channels that give red, green and blue, by their indices in one part of the file.
struct Layer {
    part: usize,
    channels: [usize; 3],
    alpha: Option<usize>,
}

/// The kinds of layer, the most wanted first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Plain R, G and B in a file of one part.
    Only,
    /// Blender's combined pass, by the name of its channels or of its part.
    Combined,
    /// Plain R, G and B in one of several parts.
    Plain,
    Named,
    Vector,
    Grey,
}

/// The first layer of the best rank, in any part.
fn color_layer(headers: &[Header], purpose: Purpose) -> Option<Layer> {
    let mut layers = Vec::new();
    for (part, header) in headers.iter().enumerate().filter(|(_, header)| !header.deep) {
        let names = Vec::from_iter(header.channels.list.iter().map(|it| it.name.as_slice()));
        let indices: HashMap<&[u8], usize> = names.iter().copied().zip(0..).collect();
        let part_name = header.own_attributes.layer_name.as_ref();
        let is_combined_part = part_name.is_some_and(|name| name.as_slice().ends_with(b"Combined"));
        for prefix in names.iter().filter_map(|name| name.strip_suffix(b"R")) {
            let find = |color: &[u8; 1]| indices.get(&[prefix, color].concat()[..]).copied();
            let [Some(r), Some(g), Some(b)] = [b"R", b"G", b"B"].map(find) else { continue };
            let rank = match prefix {
                b"" if headers.len() == 1 => Rank::Only,
                b"" if is_combined_part => Rank::Combined,
                b"" => Rank::Plain,
                _ if prefix.ends_with(b"Combined.") => Rank::Combined,
                _ => Rank::Named,
            };
            layers.push((rank, Layer { part, channels: [r, g, b], alpha: find(b"A") }));
        }
        if matches!(purpose, Purpose::Colors | Purpose::Alpha) {
            for prefix in names.iter().filter_map(|name| name.strip_suffix(b"X")) {
                let find = |axis: &[u8; 1]| indices.get(&[prefix, axis].concat()[..]).copied();
                let [Some(x), Some(y), Some(z)] = [b"X", b"Y", b"Z"].map(find) else { continue };
                layers.push((Rank::Vector, Layer { part, channels: [x, y, z], alpha: None }));
            }
        }
        let grey = match names[..] {
            [_] if purpose == Purpose::Heights => Some(0),
            _ => indices.get(&b"Y"[..]).copied().filter(|_| !indices.contains_key(&b"RY"[..])),
        };
        let alpha = indices.get(&b"A"[..]).copied().filter(|_| names.len() > 1);
        layers.extend(grey.map(|grey| (Rank::Grey, Layer { part, channels: [grey; 3], alpha })));
    }
    layers.into_iter().min_by(|a, b| a.0.cmp(&b.0)).map(|(_, layer)| layer)
}
