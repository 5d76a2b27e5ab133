//! OpenEXR: one part, with a layer for each picture.

use std::io::{self, Seek, Write};

use exr::block::lines::LineRefMut;
use exr::block::writer::ChunksWriter;
use exr::block::{BlockIndex, UncompressedBlock};
use exr::meta::BlockDescription;
use exr::meta::attribute::LineOrder;
use exr::meta::header::Header;
use exr::prelude::{
    AttributeValue, ChannelDescription, Compression, IntegerBounds, SampleType, Text, Vec2, f16,
};
use rayon::prelude::*;

use crate::Picture;
use crate::finish::picture::Window;

/// The pictures have one size and one window. One alone, or else the combined one, has the plain channels.
pub(super) fn write(
    pictures: &[&Picture],
    is_half: bool,
    file: impl Write + Seek,
) -> io::Result<()> {
    let mut channels = Vec::new();
    for &picture in pictures {
        let is_plain = pictures.len() == 1 || picture.pass() == "combined";
        let layer = if is_plain { String::new() } else { format!("{}.", picture.pass()) };
        channels.extend(
            (0..)
                .zip("RGBA".chars())
                .map(|(index, name)| (format!("{layer}{name}"), picture, index)),
        );
    }
    channels.sort_by(|a, b| a.0.cmp(&b.0));
    let kind = if is_half { SampleType::F16 } else { SampleType::F32 };
    let described =
        channels.iter().map(|(name, ..)| ChannelDescription::named(name.as_str(), kind));

    let [width, height] = pictures[0].size().map(|side| side as usize);
    let Window { origin: [left, top], whole_size: [columns, rows] } = pictures[0].window;
    let mut header = Header::new(Text::from(""), (width, height), described.collect())
        .with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
    let passes = Vec::from_iter(pictures.iter().map(|picture| picture.pass())).join(",");
    header.own_attributes.layer_name = None;
    header
        .own_attributes
        .other
        .insert(Text::from("pass"), AttributeValue::Text(passes.as_str().into()));
    header.own_attributes.layer_position = Vec2(left as i32, top as i32);
    header.shared_attributes.display_window =
        IntegerBounds::from_dimensions((columns as usize, rows as usize));

    let fill = |line: LineRefMut| {
        let (_, picture, channel) = channels[line.location.channel];
        let row = &picture.pixels()[line.location.position.y() * width..][..width];
        let value = |x: usize| -> f32 { picture.premultiplied(row[x])[channel] };
        let most = f16::MAX.to_f32();
        let written = match is_half {
            true => line.write_samples(|x| f16::from_f32(value(x).clamp(-most, most))),
            false => line.write_samples(value),
        };
        written.expect("a line has room for its samples");
    };
    let written = exr::block::write(file, [header].into_iter().collect(), true, |meta, writer| {
        let channels = &meta.headers[0].channels;
        let compress = |&(place, index): &(usize, BlockIndex)| {
            let data = UncompressedBlock::collect_block_data_from_lines(channels, index, fill);
            Ok((place, UncompressedBlock { index, data }.compress_to_chunk(&meta.headers)?))
        };
        let blocks = Vec::from_iter(meta.enumerate_ordered_header_block_indices());
        for some in blocks.chunks(2 * rayon::current_num_threads()) {
            let chunks: exr::error::Result<Vec<_>> = some.par_iter().map(compress).collect();
            chunks?.into_iter().try_for_each(|(place, chunk)| writer.write_chunk(place, chunk))?;
        }
        Ok(())
    });
    written.map_err(io::Error::other)
}
