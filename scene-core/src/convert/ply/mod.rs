//! PLY, as text or binary of either byte order.

mod element;
mod records;

use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{DefaultElement, Encoding, Header};

use self::element::{Element, Kind};
use self::records::{Binary, Records, Text};
use super::mesh::{Model, Polygons, Shading, Surface};
use super::text::{self, Lines};
use crate::error::{Error, Result, Within, ensure, quoted};
use crate::files::FileRange;
use crate::gltf::warnings::Warnings;
use crate::limits;
use crate::memory::{BLOCK, push, try_map};

const MOST_HEADER_BYTES: usize = 1 << 20;
const END_HEADER: &str = "end_header";

pub(super) fn read(file: &FileRange, warnings: &Warnings) -> Result<Model> {
    let header = read_header(&text::decode(&file.slice(0, MOST_HEADER_BYTES).read()?), warnings)?;
    let count = |name| header.elements.get(name).map_or(0, |element| element.count);
    limits::check(count("face") as u64, limits::TRIANGLES, "faces")?;
    limits::check(count("vertex") as u64, 3 * limits::TRIANGLES, "vertices")?;

    let bytes = file.read_in_parallel()?;
    let mut surface = Surface::default();
    surface.polygons = if header.encoding == Encoding::Ascii {
        let text = text::decode(&bytes);
        let mut lines = Lines { rest: &text };
        lines.find(|&line| line == END_HEADER);
        read_body(Text::new(&text, lines), &header, warnings)?
    } else {
        let is_big_endian = header.encoding == Encoding::BinaryBigEndian;
        read_body(Binary { rest: binary_body(&bytes), is_big_endian }, &header, warnings)?
    };
    surface.assign(0..surface.polygons.sizes.len(), 0, "", Shading::ByAngle)?;
    Ok(Model::unplaced(surface, vec![String::new()]))
}

fn read_header(head: &str, warnings: &Warnings) -> Result<Header> {
    let all = Lines { rest: head };
    ensure!(
        all.clone().any(|line| line == END_HEADER),
        "the PLY has no {END_HEADER} in its first MiB"
    );
    let mut lines = vec!["ply"];
    // Old exporters write comments with no keyword.
    for line in all.take_while(|&line| line != END_HEADER) {
        match text::split_keyword(line) {
            ("format" | "element" | "property", _) => lines.push(line),
            ("comment", comment) => {
                if let ("TextureFile", name) = text::split_keyword(comment) {
                    warnings.add("textures are not read", quoted(name));
                }
            }
            _ => {}
        }
    }
    let kept = format!("{}\n{END_HEADER}\n", lines.join("\n"));
    let header =
        Parser::<DefaultElement>::new().read_ply_header(&mut kept.as_bytes()).or_else(|error| {
            match error.line().filter(|&number| number > 1).and_then(|number| lines.get(number - 1))
            {
                Some(line) => {
                    let fault = Error::invalid(format_args!(
                        "{} is not a sound line of a PLY header",
                        quoted(line)
                    ));
                    text::on_line(Err(fault), head, line)
                }
                None => Err(Error::invalid("the PLY's header has no format")),
            }
        })?;
    // The parser keeps one of each name, which would shift the values.
    let declared = lines.iter().filter(|line| !line.starts_with("format")).count() - 1;
    let parsed: usize = header.elements.values().map(|it| 1 + it.properties.len()).sum();
    ensure!(parsed == declared, "the PLY's header has two elements or two properties of one name");
    Ok(header)
}

/// What follows the header. Its last line ends as the one before does: the body may start with an LF.
fn binary_body(bytes: &[u8]) -> &[u8] {
    let mut ends = memchr::memmem::find_iter(bytes, END_HEADER);
    let starts_line = |&at: &usize| {
        bytes[..at].iter().rfind(|it| !b" \t".contains(it)).is_some_and(|it| b"\r\n".contains(it))
    };
    let (header, rest) = bytes.split_at(ends.find(starts_line).unwrap_or(bytes.len()));
    let last = if header.ends_with(b"\r") { b'\r' } else { b'\n' };
    memchr::memchr(last, rest).map_or(&[], |end| &rest[end + 1..])
}

/// One pass finds where the blocks of records start, and they are then read side by side.
fn read_body(mut records: impl Records, header: &Header, warnings: &Warnings) -> Result<Polygons> {
    let stored = Vec::from_iter(header.elements.values().filter(|it| it.count > 0));
    let name = |index: usize| format!("element {}", quoted(&stored[index].name));
    let elements =
        (0..stored.len()).map(|it| Element::new(stored[it], warnings).within(|| name(it)));
    let mut elements = elements.collect::<Result<Vec<_>>>()?;
    // Of what both have, a face's UVs can have seams, and a vertex's colours are finer.
    let has =
        |kind, test: fn(&Element) -> bool| elements.iter().any(|it| it.kind == kind && test(it));
    let has_strips = has(Kind::Strips, |_| true);
    let uvs_by_corner = !has_strips && has(Kind::Face, |it| it.has_uvs);
    let colors_by_corner = !has_strips && !has(Kind::Vertex, |it| it.has_colors);
    for element in &mut elements {
        element.has_uvs &= uvs_by_corner == (element.kind == Kind::Face);
        element.has_colors &= colors_by_corner == (element.kind == Kind::Face);
    }

    let mut blocks = Vec::new();
    for (index, element) in elements.iter().enumerate().filter(|(_, it)| !it.properties.is_empty())
    {
        let total = stored[index].count;
        for first in (0..total).step_by(BLOCK) {
            let count = BLOCK.min(total - first);
            if element.kind != Kind::Other {
                push(&mut blocks, (index, count, records.clone()))?;
            }
            records.skip(count, &element.properties).within(|| name(index))?;
        }
    }
    if !records.is_at_end() {
        let faces = header.elements.get("face").map_or(0, |it| it.count);
        warnings.add(
            "what follows the data that the header declares is ignored",
            format!("{faces} faces"),
        );
    }

    let vertices = header.elements.get("vertex").map_or(0, |element| element.count);
    let mut polygons = Polygons::join(try_map(blocks, |(index, count, mut records)| {
        let mut piece = Polygons::default();
        let mut read =
            |_| records.record(|records| elements[index].read(records, vertices, &mut piece));
        (0..count).try_for_each(&mut read).within(|| name(index))?;
        Ok(piece)
    })?)?;
    polygons.scale_byte_colors();
    if uvs_by_corner {
        polygons.uvs[0].index_by_corner()?;
    }
    if colors_by_corner {
        polygons.colors.index_by_corner()?;
    }
    Ok(polygons)
}
