//! The GLB under construction: its JSON, and one binary chunk that takes in every other file.

use std::io::Write;

use serde_json::{Value, json};

use super::super::Source;
use super::super::schema::Int;
use super::{object, whole};
use crate::error::{Error, Result, Within, element, label};
use crate::limits;

const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub(super) struct Output {
    pub json: Value,
    binary: Vec<u8>,
}

impl Output {
    pub fn new(source: &Source, text: &str) -> Result<Self> {
        let mut output =
            Self { json: serde_json::from_str(text).map_err(Error::invalid)?, binary: Vec::new() };
        for list in ["buffers", "bufferViews", "images", "materials", "meshes", "nodes"] {
            for (index, entry) in entries(&mut output.json, list).enumerate() {
                object(entry, &format!("entry {index} of {list}"))?;
                for primitive in entries(entry, "primitives").filter(|_| list == "meshes") {
                    object(primitive, &format!("a primitive of mesh {index}"))?;
                }
            }
        }
        output.merge_buffers(source)?;
        for (index, image) in source.document.images.iter().enumerate() {
            if let (Some(uri), None) = (&image.uri, image.buffer_view) {
                output
                    .embed_image(source, index, uri)
                    .within(|| label("image", index, &image.name))?;
            }
        }
        Ok(output)
    }

    /// Buffer 0 becomes the chunk. Only meshopt's stand-ins, which have no bytes, stay apart.
    fn merge_buffers(&mut self, source: &Source) -> Result<()> {
        let (mut buffers, mut homes) = (vec![json!({})], Vec::new());
        let stored: Vec<Value> = entries(&mut self.json, "buffers").map(Value::take).collect();
        for (index, mut buffer) in stored.into_iter().enumerate() {
            if MESHOPT.iter().any(|name| buffer["extensions"][name]["fallback"] == true)
                && buffer["uri"].is_null()
            {
                homes.push((buffers.len(), 0));
                buffers.push(buffer);
                continue;
            }
            let declared = source.document.buffers[index].byte_length;
            homes.push((0, self.append(&source.slice(Int(index), Int(0), declared)?)?));
            if index == 0 {
                object(&mut buffer, "buffer 0")?.remove("uri");
                buffers[0] = buffer;
            }
        }
        self.json["buffers"] = buffers.into();

        let rebase = |slice: &mut Value| {
            let Some(buffer) = whole(&slice["buffer"]) else { return Ok(()) };
            let &(home, start) = element(&homes, buffer, "buffer")?;
            slice["buffer"] = home.into();
            if start > 0 {
                let offset = slice.get("byteOffset").and_then(whole).unwrap_or(0);
                slice["byteOffset"] = start.saturating_add(offset).into();
            }
            Ok(())
        };
        for (index, view) in entries(&mut self.json, "bufferViews").enumerate() {
            let mut rebased = rebase(view);
            for name in MESHOPT {
                let packed = view.get_mut("extensions").and_then(|all| all.get_mut(name));
                rebased = rebased.and(packed.filter(|p| p.is_object()).map_or(Ok(()), rebase));
            }
            rebased.within(|| label("buffer view", index, ""))?;
        }
        Ok(())
    }

    fn embed_image(&mut self, source: &Source, index: usize, uri: &str) -> Result<()> {
        let bytes = source.fetch(uri)?;
        let view = self.view(&bytes, json!({}))?;
        let sniffed = match bytes.starts_with(b"\xabKTX 20") {
            true => Some("image/ktx2"),
            false => image::guess_format(&bytes).ok().map(|format| format.to_mime_type()),
        };
        let image = object(&mut self.json["images"][index], "it")?;
        image.remove("uri");
        image.insert("bufferView".into(), view.into());
        match sniffed {
            Some(kind) => _ = image.insert("mimeType".into(), kind.into()),
            None if image.contains_key("mimeType") => {}
            None => return Err(Error::invalid("its format is unknown, so it cannot be embedded")),
        }
        Ok(())
    }

    /// Returns where the bytes start.
    fn append(&mut self, bytes: &[u8]) -> Result<usize> {
        let start = self.binary.len();
        let end = (start + bytes.len()).next_multiple_of(4);
        limits::check(end as u64, u32::MAX.into(), "bytes of GLB")?;
        self.binary.try_reserve(end - start).map_err(|_| limits::no_room::<u8>(end))?;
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
        let mut glb = limits::allocate(length)?;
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

/// The entries of an object's list, if it has that list.
pub(super) fn entries<'a>(
    json: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    json.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}
