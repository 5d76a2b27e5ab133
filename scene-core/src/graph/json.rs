//! Graphs as JSON.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::definition::Graph;
use super::fields::whole;
use super::link::Link;
use super::node::Node;
use super::{limits, lower};
use crate::error::{Error, Result, ensure, quoted};
use crate::limits::check;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphFile {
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
        struct VersionOnly {
            #[serde(deserialize_with = "whole")]
            version: u64,
        }

        check(text.len() as u64, limits::JSON_BYTES, "bytes")?;
        let text = text.trim_start_matches('\u{feff}');
        // The version comes first, since a newer file may differ in any other way.
        let ObjectOnly(VersionOnly { version }) =
            serde_json::from_str(text).map_err(Error::json)?;
        ensure!(version > 0, "there is no graph version 0; write {VERSION}");
        if version > VERSION {
            let feature = format!("graph version {version}");
            return Err(Error::unsupported(
                feature,
                "this Kiln reads version 1, so use a newer one",
            ));
        }
        let GraphFile { description, nodes: Nodes(nodes), output, .. } =
            serde_json::from_str(text).map_err(Error::json)?;
        let graph = Self { description, nodes, output: Some(output), ..Self::default() };
        lower::lower(&graph, true)?;
        Ok(graph)
    }

    /// The graph as JSON, if its nodes pass their checks. Images appear by their file names.
    pub fn to_json(&self) -> Result<String> {
        lower::lower(self, true)?;
        let document = GraphFile {
            version: VERSION,
            description: self.description.clone(),
            nodes: Nodes(self.nodes.clone()),
            output: self.output()?.clone(),
        };
        serde_json::to_string_pretty(&document).map_err(Error::invalid)
    }
}

/// A `T` that must be written as an object. Serde alone would also take a list of its fields.
struct ObjectOnly<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ObjectOnly<T> {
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

/// The object of nodes, in the order of the file. A repeated name is kept, so that it can be refused.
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
            let ObjectOnly(kind) = map.next_value().map_err(|e| named(&e))?;
            self.0.push((name, Node(kind)));
        }
        Ok(self)
    }
}
