//! The two containers, JSON text and GLB, told apart by content.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::schema::{Asset, Document};
use crate::error::{Error, Result, Within, ensure, quoted};
use crate::import::files::Extent;
use crate::limits;

/// The JSON, and where a GLB's binary chunk lies.
pub(super) fn read(path: &Path) -> Result<(String, Option<Extent>)> {
    let file = Extent::whole(path)?;
    let is_glb = file.part(0, 4).read()? == b"glTF";
    let (json, binary) = if is_glb { split_glb(&file)? } else { (file, None) };

    // Old exporters write names in a local code page, start with a byte order mark, or pad with NUL.
    let head = json.part(0, 4096).read()?;
    let body = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    let is_object = body.trim_ascii_start().first().is_none_or(|&first| first == b'{');
    ensure!(is_object, "it is neither GLB nor glTF's JSON in UTF-8");
    let mut bytes = json.part(head.len() - body.len(), json.len).read()?;
    bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Ok((text, binary))
}

pub(super) fn parse(text: &str) -> Result<Document> {
    check_outline(text)?;
    serde_json::from_str(text).or_else(|_| explain(text))
}

/// Checks the syntax, the version and the lengths of the lists, without building any element.
fn check_outline(text: &str) -> Result<()> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(Error::json)?;
    let asset = members.get("asset").and_then(|asset| serde_json::from_str(asset.get()).ok());
    check_version(&asset.ok_or_else(|| Error::invalid("it is JSON, but has no glTF version"))?)?;
    for (name, value) in members.iter().filter(|(_, v)| v.get().len() as u64 > limits::ELEMENTS) {
        if let Ok(entries) = serde_json::from_str::<Vec<IgnoredAny>>(value.get()) {
            limits::check(entries.len() as u64, limits::ELEMENTS, "entries").within(|| name)?;
        }
    }
    Ok(())
}

/// Parses again, more slowly, to name the element at fault.
fn explain(text: &str) -> Result<Document> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
        .or_else(|error| Err(Error::invalid(error.inner())).within(|| error.path()))
}

fn check_version(asset: &Asset) -> Result<()> {
    let needed = match &asset.min_version {
        Some(minimum) if minimum != "2.0" => minimum,
        _ if asset.version.split('.').next() != Some("2") => &asset.version,
        _ => return Ok(()),
    };
    Err(Error::unsupported(format_args!("glTF version {}", quoted(needed)), "export glTF 2.0"))
}

/// The JSON chunk comes first, and the binary one second. Any others are for extensions.
fn split_glb(file: &Extent) -> Result<(Extent, Option<Extent>)> {
    let (version, length) = two_words(&file.part(4, 8))?;
    if version != 2 {
        return Err(Error::unsupported(format_args!("GLB version {version}"), "export glTF 2.0"));
    }
    let (size, length) = (file.len, length as usize);
    ensure!(length <= size, "the GLB is cut short: it has {size} of {length} bytes");

    let mut rest = file.part(12, length.saturating_sub(12));
    let mut chunk = |wanted: &[u8; 4]| {
        if rest.len < 8 {
            return Ok(None);
        }
        let (size, kind) = two_words(&rest)?;
        let (size, body) = (size as usize, rest.part(8, size as usize));
        ensure!(body.len == size, "a GLB chunk is cut short: it has {} of {size} bytes", body.len);
        rest = rest.part(8 + size, rest.len);
        Ok((kind.to_le_bytes() == *wanted).then_some(body))
    };
    let json = chunk(b"JSON")?.ok_or_else(|| Error::invalid("the GLB has no JSON chunk"))?;
    Ok((json, chunk(b"BIN\0")?))
}

fn two_words(header: &Extent) -> Result<(u32, u32)> {
    match *header.part(0, 8).read()?.as_chunks().0 {
        [first, second] => Ok((u32::from_le_bytes(first), u32::from_le_bytes(second))),
        _ => Err(Error::invalid("the GLB is cut short in a header")),
    }
}
