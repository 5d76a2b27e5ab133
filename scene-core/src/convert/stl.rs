//! STL, as text or binary. Its facets are flat, and their normals follow from their winding.

use std::collections::HashMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::mesh::{Model, Polygons, Shading, Surface};
use super::text::{self, Lines};
use crate::error::{Error, Result, ensure, quoted};
use crate::files::FileRange;
use crate::gltf::warnings::Warnings;
use crate::limits;
use crate::memory::{self, BLOCK, par_collect, push};

const HEADER_BYTES: usize = 80;
const FACET_BYTES: usize = 50;

/// A corner's position in the upper bits and its index in the lowest 32, so that a sort gathers those that coincide.
type Corner = u128;

pub(super) fn read(file: &FileRange, is_binary: bool, warnings: &Warnings) -> Result<Model> {
    let mut surface = Surface::default();
    let mut meshes = Vec::new();
    let corners = if is_binary {
        meshes.push(String::new());
        read_binary(file, &mut surface, warnings)?
    } else {
        read_text(&text::decode(&file.read_in_parallel()?), &mut surface, &mut meshes)?
    };
    weld(corners, &mut surface.polygons)?;
    Ok(Model::unplaced(surface, meshes))
}

fn corner(position: [f32; 3], index: usize) -> Corner {
    position.iter().fold(0, |bits, axis| bits << 32 | u128::from(axis.to_bits())) << 32
        | index as u128
}

/// Gives the corners that coincide one vertex, in the file's order.
fn weld(mut corners: Vec<Corner>, polygons: &mut Polygons) -> Result<()> {
    corners.par_sort_unstable();
    let mut vertices: Vec<_> =
        corners.par_chunk_by(|a, b| a >> 32 == b >> 32).map(|all| (all[0] as u32, all)).collect();
    vertices.par_sort_unstable_by_key(|&(first, _)| first);
    let indices = par_collect(corners.par_iter().map(|_| AtomicU32::new(0)))?;
    polygons.positions = par_collect(vertices.par_iter().enumerate().map(|(vertex, (_, all))| {
        all.iter().for_each(|&it| indices[it as u32 as usize].store(vertex as u32, Relaxed));
        [96, 64, 32].map(|shift| f32::from_bits((all[0] >> shift) as u32).into())
    }))?;
    polygons.corners = indices.into_iter().map(AtomicU32::into_inner).collect();
    Ok(())
}

fn read_binary(
    file: &FileRange,
    surface: &mut Surface,
    warnings: &Warnings,
) -> Result<Vec<Corner>> {
    let head = file.slice(0, HEADER_BYTES + 4).read()?;
    let Some((header, &count)) = head.split_last_chunk().filter(|it| it.0.len() == HEADER_BYTES)
    else {
        return Err(Error::invalid("the STL is cut short in its header"));
    };
    let count = u32::from_le_bytes(count) as usize;
    let stored = (file.len - head.len()) / FACET_BYTES;
    ensure!(count <= stored, "the STL is cut short: it has {stored} of {count} facets");
    if count < stored {
        warnings.add(
            "what follows the data that the header declares is ignored",
            format!("{count} facets"),
        );
    }
    let bytes = file.slice(head.len(), count * FACET_BYTES).read_in_parallel()?;
    let facets = bytes.as_chunks::<FACET_BYTES>().0;
    let corners = || (0..3 * count).into_par_iter().with_min_len(BLOCK);
    surface.polygons.sizes = memory::filled(3, count)?;
    surface.assign(0..count, 0, "", Shading::Flat)?;

    let whole = header.windows(10).find_map(|it| it.strip_prefix(b"COLOR="));
    let whole = whole.map(|it| [0, 1, 2].map(|i| f32::from(it[i]) / 255.0));
    // Writers that know no colours leave the two bytes 0, whatever their header says.
    if facets.par_iter().any(|it| it[48..] != [0; 2] && color(it, whole).is_some()) {
        let colors = &mut surface.polygons.colors;
        colors.values = par_collect(facets.par_iter().map(|facet| {
            let [r, g, b] = color(facet, whole).unwrap_or([1.0; 3]);
            [r, g, b, 1.0]
        }))?;
        colors.indices = par_collect(corners().map(|index| index as u32 / 3))?;
    }
    par_collect(corners().map(|index| {
        let floats = &facets[index / 3].as_chunks().0[3 + index % 3 * 3..];
        corner([0, 1, 2].map(|axis| f32::from_le_bytes(floats[axis])), index)
    }))
}

/// The five bits a channel that end a facet. Magics has red first, and a set top bit for the colour
/// of the `whole`, which is in its header. VisCAM has blue first, and a clear top bit for none.
fn color(facet: &[u8; FACET_BYTES], whole: Option<[f32; 3]>) -> Option<[f32; 3]> {
    let code = u16::from_le_bytes([facet[48], facet[49]]);
    let channels = |shifts: [u16; 3]| shifts.map(|shift| f32::from(code >> shift & 31) / 31.0);
    match (whole, code >> 15) {
        (Some(_), 0) => Some(channels([0, 5, 10])),
        (None, 1) => Some(channels([10, 5, 0])),
        _ => whole,
    }
}

/// The solids of one name become a mesh. A file of only one keeps the file's name, since tools write their own there.
fn read_text(text: &str, surface: &mut Surface, meshes: &mut Vec<String>) -> Result<Vec<Corner>> {
    let mut corners = Vec::new();
    let mut indices = HashMap::new();
    // The open solid's name and first face, and the open facet's first corner.
    let mut solid = None;
    let mut first_corner = 0;
    let mut read_line = |line| {
        let (keyword, rest) = text::split_keyword(line);
        let is = |word: &str| keyword.eq_ignore_ascii_case(word);
        let sizes = &mut surface.polygons.sizes;
        if is("solid") && solid.is_none() {
            solid = Some((rest, sizes.len()));
        } else if is("vertex") && solid.is_some() {
            let mut words = rest.split_ascii_whitespace();
            let mut next = || {
                text::number(words.next().ok_or_else(|| Error::invalid("it has under 3 numbers"))?)
            };
            let own = corner([next()?, next()?, next()?].map(|it| it as f32), corners.len());
            push(&mut corners, own)?;
        } else if is("endfacet") {
            push(sizes, (corners.len() - first_corner) as u32)?;
            first_corner = corners.len();
            limits::check(sizes.len() as u64, limits::TRIANGLES, "facets")?;
        } else if let Some((name, first)) =
            solid.take_if(|_| is("endsolid") && first_corner == corners.len())
        {
            let faces = first..sizes.len();
            let mesh = *indices.entry(name).or_insert_with(|| {
                meshes.push(name.to_owned());
                meshes.len() - 1
            });
            surface.assign(faces, mesh, "", Shading::Flat)?;
        } else {
            let frames =
                is("facet") && first_corner == corners.len() || is("outer") || is("endloop");
            ensure!(frames, "{} has no place here in an STL", quoted(keyword));
        }
        Ok(())
    };
    Lines { rest: text }.try_for_each(|line| text::on_line(read_line(line), text, line))?;
    ensure!(solid.is_none(), "the STL is cut short: it has no endsolid");
    if let [only] = &mut meshes[..] {
        only.clear();
    }
    Ok(corners)
}
