//! Wavefront OBJ. The text is cut into pieces that are read side by side, which no crate does, and
//! a sculpt's hundreds of megabytes need. A first pass counts, so that each piece knows its indices.

use std::borrow::Cow;
use std::collections::HashMap;

use arrayvec::ArrayVec;
use rayon::prelude::*;

use super::mesh::{Model, Polygons, Shading, Surface};
use super::text::{self, Lines};
use crate::error::{Error, Result, ensure, quoted};
use crate::files::FileRange;
use crate::gltf::warnings::Warnings;
use crate::limits;
use crate::memory::{self, push, try_map};

const WHITE: [f32; 4] = [1.0; 4];
/// The lists that a corner's three indices lead into.
const LISTS: [(&str, &str); 3] = [("v", "vertex"), ("vt", "UV"), ("vn", "normal")];

/// The lengths of the [`LISTS`].
type Counts = [usize; 3];

/// A statement that holds for the faces after it.
enum Setting {
    Object(String),
    Group(String),
    Material(String),
    Shading(Shading),
}

#[derive(Default)]
struct Piece {
    /// The counts before it, and in the whole file.
    before: Counts,
    totals: Counts,
    polygons: Polygons,
    /// Each with the count of the piece's faces before it.
    settings: Vec<(usize, Setting)>,
    /// The colours of ZBrush's `#MRGB` lines, each with the count of the file's vertices before it.
    polypaint: Vec<(usize, [f32; 4])>,
}

pub(super) fn read(file: &FileRange, warnings: &Warnings) -> Result<Model> {
    let bytes = file.read_in_parallel()?;
    let text = text::decode(&bytes);
    let texts = text::pieces(&text);
    let mut totals = Counts::default();
    let mut starts = Vec::new();
    let mut faces = 0;
    for (counts, own_faces) in texts.par_iter().map(|text| count(text)).collect::<Vec<_>>() {
        starts.push(totals);
        totals = std::array::from_fn(|list| totals[list] + counts[list]);
        faces += own_faces;
    }
    limits::check(faces, limits::TRIANGLES, "faces")?;
    limits::check(totals[0] as u64, 3 * limits::TRIANGLES, "vertices")?;

    let mut pieces = try_map(texts.par_iter().zip(starts), |(own, before)| {
        let mut piece = Piece { before, totals, ..Piece::default() };
        for (line, keyword, rest) in statements(own) {
            text::on_line(piece.read(keyword, &rest, warnings), &text, line)?;
        }
        Ok(piece)
    })?;
    let (mut surface, meshes) = assign_faces(&pieces)?;
    if pieces.iter().any(|piece| !piece.polygons.colors.values.is_empty()) {
        pieces.iter_mut().try_for_each(Piece::pad_colors)?;
    }
    let polypaint = Vec::from_iter(pieces.iter_mut().map(|it| std::mem::take(&mut it.polypaint)));
    surface.polygons = Polygons::join(pieces.into_iter().map(|piece| piece.polygons).collect())?;
    surface.polygons.scale_byte_colors();
    paint(&mut surface.polygons, &polypaint)?;
    Ok(Model::unplaced(surface, meshes))
}

/// The first line of each statement, its keyword and the rest of it.
fn statements(text: &str) -> impl Iterator<Item = (&str, &str, Cow<'_, str>)> {
    let mut lines = Lines { rest: text };
    std::iter::from_fn(move || {
        let line = lines.next()?;
        let (keyword, rest) = text::split_keyword(line);
        let mut rest = Cow::from(rest);
        // A backslash continues a line, but for a comment's, which may end a Windows path.
        while rest.ends_with('\\') && !keyword.starts_with('#') {
            let joined = rest.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().unwrap_or_default()]);
        }
        Some((line, keyword, rest))
    })
}

/// The entries that a text adds to the lists, and its faces.
fn count(text: &str) -> (Counts, u64) {
    let (mut counts, mut faces) = (Counts::default(), 0);
    for (_, keyword, _) in statements(text) {
        faces += u64::from(keyword == "f");
        if let Some(list) = LISTS.iter().position(|list| list.0 == keyword) {
            counts[list] += 1;
        }
    }
    (counts, faces)
}

/// The words up to a comment.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_ascii_whitespace().take_while(|word| !word.starts_with('#'))
}

fn numbers(text: &str, fewest: usize) -> Result<ArrayVec<f64, 7>> {
    let mut numbers = ArrayVec::new();
    for word in words(text).take(numbers.capacity()) {
        numbers.push(text::number(word)?);
    }
    ensure!(numbers.len() >= fewest, "it has {} of {fewest} numbers", numbers.len());
    Ok(numbers)
}

impl Piece {
    fn read(&mut self, keyword: &str, rest: &str, warnings: &Warnings) -> Result<()> {
        let warn = |what, element| {
            warnings.add(what, quoted(element));
            Ok(())
        };
        match keyword {
            "v" => self.vertex(&numbers(rest, 3)?),
            "vt" => {
                let uv = numbers(rest, 1)?;
                push(
                    &mut self.polygons.uvs[0].values,
                    [uv[0] as f32, *uv.get(1).unwrap_or(&0.0) as f32],
                )
            }
            "vn" => {
                let normal = numbers(rest, 3)?;
                push(&mut self.polygons.normals.values, [0, 1, 2].map(|i| normal[i] as f32))
            }
            "f" => self.face(rest),
            "o" => self.set(Setting::Object(rest.into())),
            "g" => self.set(Setting::Group(rest.into())),
            "usemtl" => self.set(Setting::Material(rest.into())),
            "s" => self.set(Setting::Shading(match words(rest).next().unwrap_or("off") {
                "off" | "0" => Shading::Flat,
                group => Shading::Group(group.parse().unwrap_or(1)),
            })),
            "#MRGB" => self.read_polypaint(rest),
            "mtllib" => warn("materials keep only their names, and their files are not read", rest),
            "l" | "p" => warn("points and lines are skipped", keyword),
            _ if keyword.starts_with('#') => Ok(()),
            // To skip a damaged vertex would shift every index after it.
            _ if !keyword
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || b"_2".contains(&byte)) =>
            {
                Err(Error::invalid(format_args!("{} is not a statement of OBJ", quoted(keyword))))
            }
            _ => warn("curves, surfaces and other statements are ignored", keyword),
        }
    }

    fn set(&mut self, setting: Setting) -> Result<()> {
        push(&mut self.settings, (self.polygons.sizes.len(), setting))
    }

    fn vertex(&mut self, numbers: &[f64]) -> Result<()> {
        if let [_, _, _, r, g, b, ref alpha @ ..] = *numbers {
            self.pad_colors()?;
            let color = [r, g, b, *alpha.first().unwrap_or(&1.0)];
            push(&mut self.polygons.colors.values, color.map(|it| it as f32))?;
        }
        push(&mut self.polygons.positions, [numbers[0], numbers[1], numbers[2]])
    }

    /// Gives the vertices so far that have no colour a white one.
    fn pad_colors(&mut self) -> Result<()> {
        let Polygons { positions, colors, .. } = &mut self.polygons;
        let missing = positions.len() - colors.values.len();
        memory::extend(&mut colors.values, std::iter::repeat_n(WHITE, missing))
    }

    fn face(&mut self, text: &str) -> Result<()> {
        let Polygons { positions, sizes, corners, normals, uvs: [uvs, _], .. } = &mut self.polygons;
        let own = [positions.len(), uvs.values.len(), normals.values.len()];
        let resolve = |list: usize, word: &str| {
            let (kind, total) = (LISTS[list].1, self.totals[list]);
            let written: i64 = word.parse().map_err(|_| {
                Error::invalid(format_args!("{} is not the index of a {kind}", quoted(word)))
            })?;
            let so_far = (self.before[list] + own[list]) as i64;
            let index = if written < 0 { so_far + written } else { written - 1 };
            ensure!(
                (0..total as i64).contains(&index),
                "{kind} {written} does not exist (there are {total}, counted from 1)"
            );
            Ok(index as u32)
        };
        let first = corners.len();
        for word in words(text) {
            let (vertex, mut rest) = split_index(word);
            push(corners, resolve(0, vertex)?)?;
            for (list, indices) in [(1, &mut uvs.indices), (2, &mut normals.indices)] {
                let word;
                (word, rest) = split_index(rest);
                // Exporters write 0 for none, and keep the indices of a list that they leave out.
                if self.totals[list] > 0 {
                    push(
                        indices,
                        if matches!(word, "" | "0") { u32::MAX } else { resolve(list, word)? },
                    )?;
                }
            }
        }
        push(sizes, (corners.len() - first) as u32)
    }

    /// Each vertex has eight digits: its mask, red, green and blue.
    fn read_polypaint(&mut self, digits: &str) -> Result<()> {
        let vertices = self.before[0] + self.polygons.positions.len();
        for start in (0..digits.len()).step_by(8) {
            let code = digits.get(start..start + 8).and_then(|it| u32::from_str_radix(it, 16).ok());
            let code = code.ok_or_else(|| {
                Error::invalid("#MRGB needs eight hexadecimal digits for each vertex")
            })?;
            let [_, r, g, b] = code.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
            push(&mut self.polypaint, (vertices, [r, g, b, 1.0]))?;
        }
        Ok(())
    }
}

fn split_index(corner: &str) -> (&str, &str) {
    corner
        .bytes()
        .position(|byte| byte == b'/')
        .map_or((corner, ""), |at| (&corner[..at], &corner[at + 1..]))
}

/// A block of polypaint belongs to the vertices just before it.
fn paint(polygons: &mut Polygons, pieces: &[Vec<(usize, [f32; 4])>]) -> Result<()> {
    let colors = &mut polygons.colors.values;
    let (mut block, mut vertex) = (None, 0);
    for &(end, color) in pieces.iter().flatten().rev() {
        if colors.is_empty() {
            *colors = memory::filled(WHITE, polygons.positions.len())?;
        }
        if block.replace(end) != Some(end) {
            vertex = end;
        }
        ensure!(vertex > 0, "#MRGB has more colours than the {end} vertices before it");
        vertex -= 1;
        colors[vertex] = color;
    }
    Ok(())
}

/// A surface that lacks only its polygons, and the names of its meshes: the objects, or the groups
/// of a file that has no object.
fn assign_faces(pieces: &[Piece]) -> Result<(Surface, Vec<String>)> {
    let mut settings = pieces.iter().flat_map(|piece| &piece.settings);
    let has_objects = settings.any(|(_, setting)| matches!(setting, Setting::Object(_)));
    let mut surface = Surface::default();
    let (mut names, mut meshes) = (Vec::new(), HashMap::new());
    let (mut name, mut material, mut shading) = ("", "", Shading::ByAngle);
    let (mut before, mut start) = (0, 0);
    for piece in pieces {
        let settings = piece.settings.iter().map(|(faces, setting)| (*faces, Some(setting)));
        for (faces, setting) in settings.chain([(piece.polygons.sizes.len(), None)]) {
            let end = before + faces;
            if start < end {
                let mesh = *meshes.entry(name).or_insert_with(|| {
                    names.push(name.to_owned());
                    names.len() - 1
                });
                surface.assign(start..end, mesh, material, shading)?;
                start = end;
            }
            match setting {
                Some(Setting::Object(new)) => name = new,
                Some(Setting::Group(new)) if !has_objects => name = new,
                Some(Setting::Material(new)) => material = new,
                Some(Setting::Shading(new)) => shading = *new,
                Some(Setting::Group(_)) | None => {}
            }
        }
        before += piece.polygons.sizes.len();
    }
    Ok((surface, names))
}
