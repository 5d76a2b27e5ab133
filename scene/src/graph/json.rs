//! Graphs as JSON.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{Graph, Link, Node, limits, lower};
use crate::error::{Error, Result, ensure, quoted};
use crate::limits::check;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(deserialize_with = "whole")]
    version: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(default)]
    nodes: Nodes,
    output: Link,
}

impl Graph {
    /// Reads a graph and checks its nodes. It opens no file: see [`Graph::set_image`].
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            #[serde(deserialize_with = "whole")]
            version: u64,
        }

        check(text.len() as u64, limits::JSON_BYTES, "bytes")?;
        let text = text.trim_start_matches('\u{feff}');
        // The version comes first, since a newer file may differ in any other way.
        let Object(Outline { version }) = serde_json::from_str(text).map_err(Error::json)?;
        ensure!(version > 0, "there is no graph version 0; write {VERSION}");
        if version > VERSION {
            let feature = format!("graph version {version}");
            return Err(Error::unsupported(
                feature,
                "this Kiln reads version 1, so use a newer one",
            ));
        }
        let Document { description, nodes: Nodes(nodes), output, .. } =
            serde_json::from_str(text).map_err(Error::json)?;
        let graph = Self { description, nodes, output: Some(output), ..Self::default() };
        lower::lower(&graph, true)?;
        Ok(graph)
    }

    /// The graph as JSON, if its nodes pass their checks. Images appear by their file names.
    pub fn to_json(&self) -> Result<String> {
        lower::lower(self, true)?;
        let document = Document {
            version: VERSION,
            description: self.description.clone(),
            nodes: Nodes(self.nodes.clone()),
            output: self.output()?.clone(),
        };
        serde_json::to_string_pretty(&document).map_err(Error::invalid)
    }

    pub(super) fn output(&self) -> Result<&Link> {
        self.output.as_ref().ok_or_else(|| Error::invalid("the graph has no output; set one"))
    }
}

/// Reads a value in which `5.0` stands for 5, as many programs write it.
fn whole<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let integer = value.as_f64().filter(|&number| number == f64::from(number as u32));
    T::deserialize(integer.map_or(value, |number| (number as u32).into()))
        .map_err(de::Error::custom)
}

/// Reads an optional input. `null` is refused, since it is what JavaScript writes for a NaN.
pub(super) fn input<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Link>, D::Error> {
    Link::deserialize(deserializer).map(Some)
}

/// Reads an optional setting, likewise.
pub(super) fn setting<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    whole(deserializer).map(Some)
}

/// A `T` that must be written as an object. Serde alone would also take a list of its fields.
struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ObjectVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(ObjectVisitor(PhantomData)).map(Self)
    }
}

/// An object that keeps its order, and also a name that comes twice so that it can be refused.
#[derive(Default)]
struct Nodes(Vec<(String, Node)>);

impl Serialize for Nodes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, node)| (name, &node.0)))
    }
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Nodes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of nodes by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            let named = |cause: &dyn fmt::Display| {
                de::Error::custom(format_args!("node {}: {cause}", quoted(&name)))
            };
            check(self.0.len() as u64 + 1, limits::NODES, "nodes").map_err(|e| named(&e))?;
            let Object(kind) = map.next_value().map_err(|e| named(&e))?;
            self.0.push((name, Node(kind)));
        }
        Ok(self)
    }
}
