//! How the fields of a graph's JSON are read.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::link::Link;

/// Reads a value in which `5.0` stands for 5, as many programs write it.
pub(super) fn whole<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let integer = value.as_f64().filter(|&number| number == f64::from(number as u32));
    T::deserialize(integer.map_or(value, |number| (number as u32).into()))
        .map_err(de::Error::custom)
}

/// Reads an optional input. `null` is refused, since it is what JavaScript writes for a NaN.
pub(super) fn input<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Link>, D::Error> {
    Link::deserialize(deserializer).map(Some)
}

/// Reads an optional setting, and refuses `null` too.
pub(super) fn setting<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    whole(deserializer).map(Some)
}
