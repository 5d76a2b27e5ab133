//! Why a scene was refused, as one line that is safe to print.

use std::fmt::{self, Display, Write};
use std::io;
use std::sync::Arc;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input. The message is one line that names the file, the element and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing or unreadable.
    #[error("{place}cannot be read: {cause}")]
    Read {
        /// The file, and what refers to it.
        place: Place,
        /// The operating system's error.
        cause: Arc<io::Error>,
    },
    /// The input is cut short, malformed or at odds with itself.
    #[error("{place}{cause}")]
    Invalid {
        /// The element at fault.
        place: Place,
        /// The rule that it breaks, as part of a sentence.
        cause: String,
    },
    /// The input may be sound, but needs something that Kiln lacks.
    #[error("{place}{feature} is not supported; {remedy}")]
    Unsupported {
        /// The element that needs it.
        place: Place,
        /// The format, version or extension that Kiln lacks.
        feature: String,
        /// What the user can do instead.
        remedy: &'static str,
    },
    /// The input is past one of the [`limits`](crate::limits).
    #[error("{place}{found} {unit} are more than the limit of {limit}")]
    Limit {
        /// The element at which the limit was passed.
        place: Place,
        /// The plural of what was counted, such as "triangles".
        unit: &'static str,
        /// The count when Kiln stopped counting. The whole input may have more.
        found: u64,
        /// The largest count that is accepted.
        limit: u64,
    },
    /// The input is within the limits, but too large for this host.
    #[error("{place}the host has no room for {bytes} more bytes")]
    OutOfMemory {
        /// The element that was being read.
        place: Place,
        /// The size of the allocation that failed.
        bytes: u64,
    },
    /// A scene refers to a URL. Kiln reads only local files and data URIs.
    #[error("{place}is an address, and those are never fetched; use a file beside the scene")]
    Address {
        /// The address, and what refers to it.
        place: Place,
    },
    /// A scene refers to a file that [`ImportOptions`](crate::ImportOptions) does not allow.
    #[error("{place}is outside the scene's folder; move it there, or allow outside files")]
    OutsideFolder {
        /// The file, and what refers to it.
        place: Place,
    },
    /// The caller asked for something that the scene lacks.
    #[error("{place}there is no {kind} {}; {}", quoted(.wanted), choices(.available))]
    NotFound {
        /// The file, if known.
        place: Place,
        /// What was looked for, such as "camera", "material", "object", "scene" or "variant".
        kind: &'static str,
        /// The name or index that was asked for.
        wanted: String,
        /// The names that would have been found.
        available: Vec<String>,
    },
}

/// The path to a fault, from the file down to the element. Each step prints with a colon after it.
#[derive(Clone, Debug, Default)]
pub struct Place(Vec<String>);

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|step| write!(f, "{step}: "))
    }
}

impl Error {
    /// The same error, with a step such as a file's name in front of its place.
    #[must_use]
    #[doc(hidden)]
    pub fn within(mut self, step: impl Display) -> Self {
        let (Self::Read { place, .. }
        | Self::Invalid { place, .. }
        | Self::Unsupported { place, .. }
        | Self::Limit { place, .. }
        | Self::OutOfMemory { place, .. }
        | Self::Address { place }
        | Self::OutsideFolder { place }
        | Self::NotFound { place, .. }) = &mut self;
        place.0.insert(0, printable(&step.to_string()));
        self
    }

    pub(crate) fn invalid(cause: impl Display) -> Self {
        Self::Invalid { place: Place::default(), cause: printable(cause.to_string().trim()) }
    }

    pub(crate) fn json(cause: serde_json::Error) -> Self {
        if cause.is_eof() {
            Self::invalid(format_args!("the JSON is cut short at line {}", cause.line()))
        } else if cause.is_syntax() {
            Self::invalid(format_args!("the JSON is malformed: {cause}"))
        } else {
            Self::invalid(cause)
        }
    }

    pub(crate) fn unsupported(feature: impl Display, remedy: &'static str) -> Self {
        let feature = printable(&feature.to_string());
        Self::Unsupported { place: Place::default(), feature, remedy }
    }

    pub(crate) fn read(cause: io::Error) -> Self {
        Self::Read { place: Place::default(), cause: Arc::new(cause) }
    }

    pub(crate) fn not_found(kind: &'static str, wanted: &str, available: Vec<String>) -> Self {
        Self::NotFound { place: Place::default(), kind, wanted: wanted.into(), available }
    }
}

/// Adds a step in front of an error's [`Place`] as the error is returned.
pub(crate) trait Within {
    fn within<D: Display>(self, step: impl FnOnce() -> D) -> Self;
}

impl<T> Within for Result<T> {
    fn within<D: Display>(self, step: impl FnOnce() -> D) -> Self {
        self.map_err(|error| error.within(step()))
    }
}

/// Returns [`Error::Invalid`] with the given message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::invalid(format_args!($($message)+)));
        }
    }};
}
pub(crate) use ensure;

/// The given result if a codec's Cargo feature is on, and otherwise an error that names the feature.
macro_rules! with_codec {
    ($feature:literal, $format:literal, $result:expr) => {{
        #[cfg(feature = $feature)]
        let result = $result;
        #[cfg(not(feature = $feature))]
        let result = Err($crate::Error::unsupported(
            concat!($format, " in this build"),
            concat!("turn on the Cargo feature `", $feature, "`"),
        ));
        result
    }};
}
pub(crate) use with_codec;

/// The element that an index from the input refers to.
pub(crate) fn element<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| {
        Error::invalid(format_args!("{kind} {index} does not exist (there are {})", list.len()))
    })
}

/// The index of the first element of this name or, failing that, the index that the text spells.
pub(crate) fn find_named(kind: &'static str, wanted: &str, names: Vec<String>) -> Result<usize> {
    let by_index = || wanted.parse().ok().filter(|&index| index < names.len());
    names
        .iter()
        .position(|name| name == wanted)
        .or_else(by_index)
        .ok_or_else(|| Error::not_found(kind, wanted, names))
}

/// Text from a file, made fit for one line of a terminal.
///
/// Control characters, line breaks and the marks that reorder text become escapes, and the middle
/// of a very long text is left out.
///
/// ```
/// assert_eq!(scene_core::printable("Würfel\n\x1b[2J"), r"Würfel\n\u{1b}[2J");
/// ```
#[doc(hidden)]
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    for c in shortened(text, 400).chars() {
        let breaks_or_reorders = matches!(
            c,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        );
        if c.is_control() || breaks_or_reorders {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let head = text.floor_char_boundary(bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - bytes / 2);
    format!("{}…{}", &text[..head], &text[tail..])
}

/// A name from a file, as it appears in messages.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", printable(&shortened(name, 120)))
}

/// An element as it appears in messages: `mesh 2 "Lid"`.
pub(crate) fn label(kind: &str, index: usize, name: &str) -> String {
    match name {
        "" => format!("{kind} {index}"),
        _ => format!("{kind} {index} {}", quoted(name)),
    }
}

fn choices(names: &[String]) -> String {
    const SHOWN: usize = 12;
    if names.is_empty() {
        return "there are none".into();
    }
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quoted(name)).collect();
    let mut text = format!("choose from {}", shown.join(", "));
    if names.len() > SHOWN {
        let _ = write!(text, " and {} more", names.len() - SHOWN);
    }
    text
}

/// The cause alone, for JSON whose lines and columns are not those of the file.
pub(crate) fn without_position(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column {}", error.line(), error.column()), "")
}
