//! The two containers, JSON text and GLB, told apart by content.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::schema::{Asset, Document};
use crate::error::{Error, Result, Within, ensure, quoted};
use crate::limits;

/// The document, and a GLB's binary chunk.
pub(super) fn parse(file: &[u8]) -> Result<(Document, Option<&[u8]>)> {
    let (text, binary) = text(file)?;
    ensure!(text.trim_start().starts_with('{'), "it is neither GLB nor glTF's JSON in UTF-8");
    check_outline(&text)?;
    Ok((serde_json::from_str(&text).or_else(|_| explain(&text))?, binary))
}

/// The JSON, and a GLB's binary chunk.
pub(super) fn text(file: &[u8]) -> Result<(Cow<'_, str>, Option<&[u8]>)> {
    let (json, binary) = if file.starts_with(b"glTF") { split_glb(file)? } else { (file, None) };
    // Old exporters write names in a local code page, start with a byte order mark, or pad with NUL.
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((String::from_utf8_lossy(&json[..end]), binary))
}

/// Checks the syntax, the version and the lengths of the lists, without building any element.
fn check_outline(text: &str) -> Result<()> {
    let members: BTreeMap<String, &RawValue> =
        serde_json::from_str(text).map_err(|cause| match cause.is_eof() {
            true => Error::invalid(format_args!("the JSON is cut short at line {}", cause.line())),
            false => Error::invalid(format_args!("the JSON is malformed: {cause}")),
        })?;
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

fn split_glb(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let word = |bytes: &[u8], index: usize| {
        let word = bytes.as_chunks().0.get(index).map(|word| u32::from_le_bytes(*word) as usize);
        word.ok_or_else(|| Error::invalid("the GLB is cut short in a header"))
    };
    let (version, length) = (word(file, 1)?, word(file, 2)?);
    if version != 2 {
        return Err(Error::unsupported(format_args!("GLB version {version}"), "export glTF 2.0"));
    }
    ensure!(length <= file.len(), "the GLB is cut short: it has {} of {length} bytes", file.len());

    let (mut json, mut binary) = (None, None);
    let mut rest = file.get(12..length).unwrap_or_default();
    while let Some((header, body)) = rest.split_first_chunk::<8>() {
        let size = word(header, 0)?;
        ensure!(
            size <= body.len(),
            "a GLB chunk is cut short: it has {} of {size} bytes",
            body.len()
        );
        match &header[4..] {
            b"JSON" => json = json.or(Some(&body[..size])),
            b"BIN\0" => binary = binary.or(Some(&body[..size])),
            _ => {}
        }
        rest = &body[size..];
    }
    Ok((json.ok_or_else(|| Error::invalid("the GLB has no JSON chunk"))?, binary))
}
