//! What a node's input is connected to.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

/// A literal, a geometry input or a node.
///
/// It converts from a number (a scalar), from two or three (a vector), from four (a colour), and
/// from a name as JSON has it: `"grain"`, `"@uv"` or `"photo.a"`.
#[derive(Clone, Debug, PartialEq)]
pub struct Link(pub(super) LinkTarget);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum LinkTarget {
    Number(f32),
    /// A vector of two or three numbers, or a colour of four.
    Numbers(Vec<f32>),
    Name(Cow<'static, str>),
}

impl Link {
    /// The position in world space.
    pub const POSITION: Self = Self::input("@position");
    /// The position in the space of the mesh.
    pub const OBJECT_POSITION: Self = Self::input("@object_position");
    /// The shading normal, in world space.
    pub const NORMAL: Self = Self::input("@normal");
    /// The tangent, in world space.
    pub const TANGENT: Self = Self::input("@tangent");
    /// The first UV set.
    pub const UV: Self = Self::input("@uv");
    /// The second UV set.
    pub const UV1: Self = Self::input("@uv1");
    /// The vertex colour.
    pub const COLOR: Self = Self::input("@color");
    /// The direction in which the ray travels.
    pub const DIRECTION: Self = Self::input("@direction");

    const fn input(name: &'static str) -> Self {
        Self(LinkTarget::Name(Cow::Borrowed(name)))
    }

    /// The name of the node that this leads to, if it leads to one.
    pub(super) fn node(&self) -> Option<&str> {
        match &self.0 {
            LinkTarget::Name(text) if !text.starts_with('@') => Some(split_part(text).0),
            _ => None,
        }
    }
}

/// The name and the part in `"photo.a"`.
pub(super) fn split_part(text: &str) -> (&str, Option<&str>) {
    text.split_once('.').map_or((text, None), |(name, part)| (name, Some(part)))
}

impl From<f32> for Link {
    fn from(number: f32) -> Self {
        Self(LinkTarget::Number(number))
    }
}

macro_rules! from_arrays {
    ($($len:literal),+) => {$(
        impl From<[f32; $len]> for Link {
            fn from(numbers: [f32; $len]) -> Self {
                Self(LinkTarget::Numbers(numbers.into()))
            }
        }
    )+};
}
from_arrays!(2, 3, 4);

impl From<&str> for Link {
    fn from(name: &str) -> Self {
        Self(LinkTarget::Name(name.to_owned().into()))
    }
}

impl From<&Link> for Link {
    fn from(link: &Link) -> Self {
        link.clone()
    }
}

impl Serialize for Link {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Link {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LinkVisitor)
    }
}

struct LinkVisitor;

impl<'de> Visitor<'de> for LinkVisitor {
    type Value = Link;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, a number, or a list of 2 to 4 numbers")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Link, E> {
        Ok(name.into())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Link, E> {
        Ok((number as f32).into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Link, E> {
        Ok((number as f32).into())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Link, E> {
        Ok((number as f32).into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Link, A::Error> {
        let numbers = Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?;
        match numbers.len() {
            2..=4 => Ok(Link(LinkTarget::Numbers(numbers))),
            len => Err(de::Error::invalid_length(len, &self)),
        }
    }
}
