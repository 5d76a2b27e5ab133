//! The types of the values that flow along links.

use std::fmt;

/// The type of a value. Each widens to those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar,
    /// Three numbers: a point, a direction, or an opaque linear colour.
    Vector,
    /// Linear RGB, and alpha.
    Color,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "scalar",
            Self::Vector => "vector",
            Self::Color => "colour",
        })
    }
}
