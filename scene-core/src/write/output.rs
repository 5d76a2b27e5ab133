//! The GLB under construction: its JSON, and one binary chunk that takes in every other file.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;

use serde_json::{Value, json};

use super::values::{entries, object, whole};
use crate::codec::Format;
use crate::error::{Error, Result, Within, element, label};
use crate::gltf::schema::Int;
use crate::gltf::source::Source;
use crate::{gltf, limits, memory};

const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub(super) struct Output {
    pub json: Value,
    binary: Vec<u8>,
}

impl Output {
    pub fn new(source: &Source, text: &str) -> Result<Self> {
        let mut output = Self { json: gltf::json::parse_values(text)?, binary: Vec::new() };
        for list in ["buffers", "bufferViews", "images", "materials", "meshes", "nodes"] {
            for (index, entry) in entries(&mut output.json, list).enumerate() {
                object(entry, &format!("entry {index} of {list}"))?;
                for primitive in entries(entry, "primitives").filter(|_| list == "meshes") {
                    object(primitive, &format!("a primitive of mesh {index}"))?;
                }
            }
        }
        output.merge_buffers(source)?;
        Ok(output)
    }

    /// Buffer 0 becomes the chunk. Only meshopt's fallback buffers, which have no bytes, stay apart.
    fn merge_buffers(&mut self, source: &Source) -> Result<()> {
        let mut buffers = vec![json!({})];
        let mut new_places = Vec::new();
        // Where the last view of each buffer ends, if it has any.
        let mut ends = vec![None; source.document.buffers.len()];
        for view in source.document.buffer_views.iter() {
            let (Int(buffer), Int(offset), Int(len)) = match &view.extensions.meshopt {
                Some(packed) => (packed.buffer, packed.byte_offset, packed.byte_length),
                None => (view.buffer, view.byte_offset, view.byte_length),
            };
            ends.get_mut(buffer)
                .into_iter()
                .for_each(|end| *end = Some(offset.saturating_add(len)).max(*end));
        }
        let stored: Vec<Value> = entries(&mut self.json, "buffers").map(Value::take).collect();
        for (index, mut buffer) in stored.into_iter().enumerate() {
            let is_tagged =
                MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true);
            // The tag is optional: it is enough that only compressed views lie in the buffer.
            let is_fallback = is_tagged || ends[index].is_none() && !source.is_binary_chunk(index);
            if is_fallback && buffer["uri"].is_null() {
                new_places.push((buffers.len(), 0));
                buffers.push(buffer);
                continue;
            }
            // The reader goes by the bytes that are there, even if fewer are declared.
            let len = source.document.buffers[index].byte_length.0.max(ends[index].unwrap_or(0));
            new_places.push((0, self.append(&source.slice(Int(index), Int(0), Int(len))?)?));
            if index == 0 {
                object(&mut buffer, "buffer 0")?.remove("uri");
                buffers[0] = buffer;
            }
        }
        self.json["buffers"] = buffers.into();

        let rebase = |slice: &mut Value| {
            let Some(buffer) = whole(&slice["buffer"]) else { return Ok(()) };
            let &(new_index, start) = element(&new_places, buffer, "buffer")?;
            slice["buffer"] = new_index.into();
            if start > 0 {
                let offset = slice.get("byteOffset").and_then(whole).unwrap_or(0);
                slice["byteOffset"] = start.saturating_add(offset).into();
            }
            Ok(())
        };
        for (index, view) in entries(&mut self.json, "bufferViews").enumerate() {
            let mut rebased = Ok(());
            for_each_slice(view, |slice| rebased = rebased.clone().and(rebase(slice)));
            rebased.within(|| label("buffer view", index, ""))?;
        }
        Ok(())
    }

    /// Takes the bytes of removed buffer views out of the chunk, but for those that another view has.
    pub fn cut_out(&mut self, mut removed: Vec<Value>) {
        let [unused, used] =
            [ranges(removed.iter_mut()), ranges(entries(&mut self.json, "bufferViews"))];
        // Each cut starts and ends on a multiple of 4, so that what follows stays aligned.
        let mut cuts: Vec<Range<usize>> = Vec::new();
        let mut add = |start: usize, end: usize| {
            let start = start.next_multiple_of(4).max(cuts.last().map_or(0, |cut| cut.end));
            let end = end.min(self.binary.len()) / 4 * 4;
            cuts.extend((start < end).then_some(start..end));
        };
        for Range { mut start, end } in unused {
            let end = end.next_multiple_of(4);
            let later = &used[used.partition_point(|range| range.end <= start)..];
            for range in later.iter().take_while(|range| range.start < end) {
                add(start, range.start);
                start = range.end;
            }
            add(start, end);
        }

        // For each cut, the bytes that it and those before it remove.
        let mut shifts = vec![0];
        for (index, cut) in cuts.iter().enumerate() {
            let end = cuts.get(index + 1).map_or(self.binary.len(), |next| next.start);
            self.binary.copy_within(cut.end..end, cut.start - shifts[index]);
            shifts.push(shifts[index] + cut.len());
        }
        self.binary.truncate(self.binary.len() - shifts[cuts.len()]);
        for view in entries(&mut self.json, "bufferViews") {
            for_each_slice(view, |slice| {
                if let Some(Range { start, .. }) = range_in_chunk(slice)
                    && let before @ 1.. = cuts.partition_point(|cut| cut.end <= start)
                {
                    slice["byteOffset"] = (start - shifts[before]).into();
                }
            });
        }
    }

    /// Moves every image that has a URI into the chunk. Images of one URI share their bytes.
    pub fn embed_images(&mut self, source: &Source) -> Result<()> {
        let mut embedded = HashMap::new();
        for index in 0..entries(&mut self.json, "images").count() {
            let image = &self.json["images"][index];
            let Some(uri) = image["uri"].as_str().filter(|_| image["bufferView"].is_null()) else {
                continue;
            };
            let uri = uri.to_owned();
            let name = || {
                let stored = &source.document.images;
                let index = stored.iter().position(|it| it.uri.as_ref() == Some(&uri)).unwrap_or(0);
                label("image", index, &stored[index].name)
            };
            if !embedded.contains_key(&uri) {
                let bytes = source.fetch(&uri).within(name)?;
                embedded.insert(uri.clone(), (self.view(&bytes, json!({}))?, Format::of(&bytes)));
            }
            let (view, format) = embedded[&uri];
            let image = object(&mut self.json["images"][index], "an image")?;
            image.remove("uri");
            image.insert("bufferView".into(), view.into());
            if let Some(format) = format {
                image.insert("mimeType".into(), format.mime_type().into());
            } else if !image.contains_key("mimeType") {
                let unknown = Error::invalid("its format is unknown, so it cannot be embedded");
                return Err(unknown).within(name);
            }
        }
        Ok(())
    }

    /// Returns where the bytes start.
    fn append(&mut self, bytes: &[u8]) -> Result<usize> {
        let start = self.binary.len();
        let end = (start + bytes.len()).next_multiple_of(4);
        limits::check(end as u64, u32::MAX.into(), "bytes of GLB")?;
        memory::reserve(&mut self.binary, end - start)?;
        self.binary.extend_from_slice(bytes);
        self.binary.resize(end, 0);
        Ok(start)
    }

    /// Adds a buffer view of these bytes, with the other members of `view`, and returns its index.
    pub fn view(&mut self, bytes: &[u8], mut view: Value) -> Result<usize> {
        view["buffer"] = 0.into();
        view["byteOffset"] = self.append(bytes)?.into();
        view["byteLength"] = bytes.len().into();
        Ok(self.push("bufferViews", view))
    }

    /// Appends to one of the document's lists, and returns the new index.
    pub fn push(&mut self, list: &str, entry: Value) -> usize {
        match &mut self.json[list] {
            Value::Array(entries) => {
                entries.push(entry);
                entries.len() - 1
            }
            absent => {
                *absent = vec![entry].into();
                0
            }
        }
    }

    /// Lists an extension as used.
    pub fn declare(&mut self, extension: &str) {
        if !entries(&mut self.json, "extensionsUsed").any(|name| name == extension) {
            self.push("extensionsUsed", extension.into());
        }
    }

    /// Lists it as neither used nor required.
    pub fn undeclare(&mut self, extension: &str) {
        for list in ["extensionsUsed", "extensionsRequired"] {
            let Value::Object(document) = &mut self.json else { return };
            if let Some(Value::Array(names)) = document.get_mut(list) {
                names.retain(|name| name != extension);
                if names.is_empty() {
                    document.remove(list);
                }
            }
        }
    }

    pub fn into_glb(mut self) -> Result<Vec<u8>> {
        if self.binary.is_empty() {
            object(&mut self.json, "the document")?.remove("buffers");
        } else {
            self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        }
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunks = [(b"JSON", text), (b"BIN\0", self.binary)];
        let chunks = || chunks.iter().filter(|(_, bytes)| !bytes.is_empty());
        let length = 12 + chunks().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>();
        limits::check(length as u64, u32::MAX.into(), "bytes of GLB")?;

        let word = |n: usize| (n as u32).to_le_bytes();
        let mut glb = memory::allocate(length)?;
        let mut rest = &mut glb[..];
        let mut put = |bytes: &[u8]| rest.write_all(bytes).expect("the length counts every byte");
        put([*b"glTF", word(2), word(length)].as_flattened());
        for (kind, bytes) in chunks() {
            put([word(bytes.len()), **kind].as_flattened());
            put(bytes);
        }
        Ok(glb)
    }
}

/// Visits what names a range of a buffer: a buffer view itself, and its meshopt extension.
fn for_each_slice(view: &mut Value, mut visit: impl FnMut(&mut Value)) {
    visit(view);
    for name in MESHOPT {
        let packed = view.get_mut("extensions").and_then(|all| all.get_mut(name));
        packed.filter(|packed| packed.is_object()).into_iter().for_each(&mut visit);
    }
}

fn range_in_chunk(slice: &Value) -> Option<Range<usize>> {
    let [start, len] = ["byteOffset", "byteLength"]
        .map(|name| whole(&slice[name]).unwrap_or(0).min(limits::FILE_BYTES as usize));
    (whole(&slice["buffer"])? == 0).then_some(start..start + len)
}

/// The bytes of the chunk that some buffer views cover, as sorted ranges that do not touch.
fn ranges<'a>(views: impl Iterator<Item = &'a mut Value>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    views.for_each(|view| for_each_slice(view, |slice| ranges.extend(range_in_chunk(slice))));
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}
