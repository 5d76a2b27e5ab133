//! The two containers, JSON text and GLB, told apart by content. A file of another format is
//! converted here, so that the reader and the writer see only glTF.

use std::path::Path;

use super::warnings::Warnings;
use crate::convert::Format;
use crate::error::{Error, Result, ensure};
use crate::files::{FileRange, Resource};

/// A scene's file as glTF.
pub(crate) struct Container {
    /// The JSON.
    pub text: String,
    /// Where a GLB's binary chunk lies, or the geometry of a converted file.
    pub binary_chunk: Option<Resource>,
    /// What the conversion left out.
    pub warnings: Warnings,
}

impl Container {
    pub fn read(path: &Path) -> Result<Self> {
        let file = FileRange::whole(path)?;
        let warnings = Warnings::default();
        let (text, binary_chunk) = if file.slice(0, 4).read()? == b"glTF" {
            let (json, binary) = split_glb(&file)?;
            (read_json(&json)?, binary.map(Resource::Stored))
        } else if let Some(format) = Format::of(&file)? {
            let (text, binary) = format.convert(&file, &warnings)?;
            (text, Some(Resource::Embedded(binary)))
        } else {
            (read_json(&file)?, None)
        };
        Ok(Self { text, binary_chunk, warnings })
    }
}

fn read_json(json: &FileRange) -> Result<String> {
    // Old exporters write names in a local code page, start with a byte order mark, or pad with NUL.
    let head = json.slice(0, 4096).read()?;
    let body = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    let is_object = body.trim_ascii_start().first().is_none_or(|&first| first == b'{');
    ensure!(is_object, "it is not GLB, glTF's JSON in UTF-8, OBJ, PLY, STL or FBX");
    let mut bytes = json.slice(head.len() - body.len(), json.len).read()?;
    bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Ok(text)
}

/// The JSON chunk comes first, and the binary one second. Any others are for extensions.
fn split_glb(file: &FileRange) -> Result<(FileRange, Option<FileRange>)> {
    let (version, length) = two_words(&file.slice(4, 8))?;
    if version != 2 {
        return Err(Error::unsupported(format_args!("GLB version {version}"), "export glTF 2.0"));
    }
    let size = file.len;
    let length = length as usize;
    ensure!(length <= size, "the GLB is cut short: it has {size} of {length} bytes");

    let mut rest = file.slice(12, length.saturating_sub(12));
    let mut chunk = |wanted: &[u8; 4]| {
        if rest.len < 8 {
            return Ok(None);
        }
        let (size, kind) = two_words(&rest)?;
        let size = size as usize;
        let body = rest.slice(8, size);
        ensure!(body.len == size, "a GLB chunk is cut short: it has {} of {size} bytes", body.len);
        rest = rest.slice(8 + size, rest.len);
        Ok((kind.to_le_bytes() == *wanted).then_some(body))
    };
    let json = chunk(b"JSON")?.ok_or_else(|| Error::invalid("the GLB has no JSON chunk"))?;
    Ok((json, chunk(b"BIN\0")?))
}

fn two_words(header: &FileRange) -> Result<(u32, u32)> {
    match *header.slice(0, 8).read()?.as_chunks().0 {
        [first, second] => Ok((u32::from_le_bytes(first), u32::from_le_bytes(second))),
        _ => Err(Error::invalid("the GLB is cut short in a header")),
    }
}
