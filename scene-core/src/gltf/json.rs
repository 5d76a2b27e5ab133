//! glTF's JSON text into a [`Document`].

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::schema::{Asset, Document};
use super::warnings::Warnings;
use super::{list_lengths, slips};
use crate::error::{Error, Result, Within, printable, quoted, without_position};

/// The document. The warnings get what had to be mended to read it.
pub(crate) fn parse(text: &str, warnings: &Warnings) -> Result<Document> {
    list_lengths::check(text)?;
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(Error::json)?;
    let asset = members.get("asset").and_then(|asset| serde_json::from_str(asset.get()).ok());
    check_version(&asset.ok_or_else(|| Error::invalid("it is JSON, but has no glTF version"))?)?;

    let fault = match serde_json::from_str(text) {
        Ok(document) => return Ok(mend_materials(document, warnings)),
        Err(fault) => fault.to_string(),
    };
    // Only a faulty file pays for plain JSON values, and for the path to its fault.
    let has_repeats = fault.starts_with("duplicate field");
    let mended = serde_json::from_str::<Value>(text).ok().and_then(|mut values| {
        if has_repeats {
            warnings.add("of members with one name, the last is read", printable(&fault));
        }
        (slips::mend(&mut values, warnings) || has_repeats).then(|| values.to_string())
    });
    // The mended values are read as text, since only then is a number past `f32` refused, as in a sound file.
    let json = &mut serde_json::Deserializer::from_str(mended.as_deref().unwrap_or(text));
    serde_path_to_error::deserialize(json).or_else(|error| {
        let cause = if mended.is_some() {
            without_position(error.inner())
        } else {
            error.inner().to_string()
        };
        Err(Error::invalid(cause)).within(|| error.path())
    })
}

/// The text as plain JSON values that agree with what [`parse`] returns.
pub(crate) fn parse_values(text: &str) -> Result<Value> {
    let mut values = serde_json::from_str(text).map_err(Error::invalid)?;
    if serde_json::from_str::<Document>(text).is_err() {
        slips::mend(&mut values, &Warnings::default());
    } else if let Some(Value::Array(materials)) = values.get_mut("materials") {
        for (index, material) in materials.iter_mut().enumerate() {
            slips::mend_material(material, index, &Warnings::default());
        }
    }
    Ok(values)
}

/// The document holds its materials as text, so a slip in one has not stopped the parse.
fn mend_materials(mut document: Document, warnings: &Warnings) -> Document {
    for (index, text) in document.materials.iter_mut().enumerate() {
        if let Ok(mut material) = serde_json::from_str(text.get())
            && slips::mend_material(&mut material, index, warnings)
            && let Ok(mended) = serde_json::value::to_raw_value(&material)
        {
            *text = mended;
        }
    }
    document
}

fn check_version(asset: &Asset) -> Result<()> {
    let needed = match &asset.min_version {
        Some(minimum) if minimum != "2.0" => minimum,
        _ if asset.version.split('.').next() != Some("2") => &asset.version,
        _ => return Ok(()),
    };
    Err(Error::unsupported(format_args!("glTF version {}", quoted(needed)), "export glTF 2.0"))
}
