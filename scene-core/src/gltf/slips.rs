//! Mends the slips in exporters' JSON whose meaning is plain, and which other importers let pass.

use serde_json::Value;

use super::extensions::is_supported;
use super::warnings::Warnings;
use crate::error::printable;

/// Returns whether there were any.
pub(super) fn mend(document: &mut Value, warnings: &Warnings) -> bool {
    let mut mender = Mender { warnings, path: String::new(), has_mended: false };
    mender.visit(document, "");
    mender.has_mended
}

/// [`mend`] for one entry of the document's materials.
pub(super) fn mend_material(material: &mut Value, index: usize, warnings: &Warnings) -> bool {
    let mut mender = Mender { warnings, path: format!(".materials[{index}]"), has_mended: false };
    mender.visit(material, "materials");
    mender.has_mended
}

struct Mender<'a> {
    warnings: &'a Warnings,
    /// From the document to the current value, such as `.nodes[3].name`.
    path: String,
    has_mended: bool,
}

impl Mender<'_> {
    /// `owner` is the name of the innermost member that holds the value.
    fn visit(&mut self, value: &mut Value, owner: &str) {
        let length = self.path.len();
        match value {
            Value::Array(entries) => {
                for (index, entry) in entries.iter_mut().enumerate().filter(|it| it.1.is_object()) {
                    self.path += &format!("[{index}]");
                    self.visit(entry, owner);
                    self.path.truncate(length);
                }
            }
            Value::Object(members) => members.retain(|name, member| {
                self.path.extend([".", name]);
                let is_foreign = name == "extras" || owner == "extensions" && !is_supported(name);
                let is_kept = is_foreign || self.member(member, name, owner);
                self.path.truncate(length);
                is_kept
            }),
            _ => {}
        }
    }

    /// Returns whether the member stays.
    fn member(&mut self, value: &mut Value, name: &str, owner: &str) -> bool {
        match (&mut *value, vector_length(name, owner)) {
            (Value::Null, _) => {
                self.warn("members that are null are ignored");
                return false;
            }
            (Value::Array(numbers), Some(length)) if numbers.len() > length => {
                self.warn("numbers past the end of a colour or a vector are ignored");
                numbers.truncate(length);
            }
            (Value::Array(color), Some(4)) if color.len() == 3 && name.ends_with("Factor") => {
                self.warn("colours with no alpha are opaque");
                color.push(1.into());
            }
            (Value::String(mode), _) if name == "alphaMode" => {
                let upper = mode.to_ascii_uppercase();
                if upper != *mode && ["OPAQUE", "MASK", "BLEND"].contains(&upper.as_str()) {
                    self.warn("alpha modes are read in any letter case");
                    *mode = upper;
                }
            }
            (Value::Number(number), _) if name == "name" => {
                self.warn("names that are numbers are read as text");
                *value = number.to_string().into();
            }
            _ => self.visit(value, name),
        }
        true
    }

    fn warn(&mut self, what: &'static str) {
        self.warnings.add(what, printable(&self.path[1..]));
        self.has_mended = true;
    }
}

/// How many numbers glTF gives a member, if it is a colour or a vector.
fn vector_length(name: &str, owner: &str) -> Option<usize> {
    match (owner, name) {
        ("KHR_texture_transform", "offset" | "scale") => Some(2),
        ("nodes", "translation" | "scale") | ("lights", "color") => Some(3),
        (_, "baseColorFactor" | "diffuseFactor") | ("nodes", "rotation") => Some(4),
        (_, "emissiveFactor" | "specularFactor" | "attenuationColor") => Some(3),
        _ => name.ends_with("ColorFactor").then_some(3),
    }
}
