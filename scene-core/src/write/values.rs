//! Access to JSON that has not been checked against the schema.

use serde_json::Value;

use crate::error::{Error, Result};

/// An index or a size, which glTF may write as `3.0`.
pub(super) fn whole(value: &Value) -> Option<usize> {
    value.as_f64().map(|number| number as usize)
}

/// Serde reads a struct from an array too, but only an object can be edited by name.
pub(super) fn object<'a>(
    value: &'a mut Value,
    what: &str,
) -> Result<&'a mut serde_json::Map<String, Value>> {
    value.as_object_mut().ok_or_else(|| Error::invalid(format_args!("{what} is not an object")))
}

/// The entries of an object's list, if it has that list.
pub(super) fn entries<'a>(
    json: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    json.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}
