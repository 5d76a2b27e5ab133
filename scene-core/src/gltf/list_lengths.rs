//! Applies the limit on a list's entries to the JSON text, before any of them is parsed.

use crate::error::{Result, Within};
use crate::limits;

/// The lists that Kiln reads below the top level of a document.
const NESTED_LISTS: [&str; 10] = [
    "channels",
    "children",
    "joints",
    "lights",
    "mappings",
    "nodes",
    "primitives",
    "samplers",
    "targets",
    "weights",
];

/// None of those lies deeper.
const DEPTH: usize = 8;

/// An array or an object that the scan is inside.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    is_array: bool,
    /// In an object, the name of the current member.
    member: &'a str,
    commas: u64,
}

/// Only counts brackets and commas. Bad syntax is left to the parser.
pub(super) fn check(text: &str) -> Result<()> {
    if (text.len() as u64) < 2 * limits::ELEMENTS {
        return Ok(());
    }
    let bytes = text.as_bytes();
    // The last level stands for all deeper ones.
    let mut levels = [Level::default(); DEPTH + 2];
    let mut depth = 0_usize;
    let mut last_string = "";
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => {
                let start = at;
                while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
                    at += if byte == b'\\' { 2 } else { 1 };
                }
                last_string = text.get(start..at).unwrap_or_default();
                at += 1;
            }
            b':' => levels[depth.min(DEPTH + 1)].member = last_string,
            b',' => levels[depth.min(DEPTH + 1)].commas += 1,
            b'[' | b'{' => {
                depth += 1;
                levels[depth.min(DEPTH + 1)] = Level { is_array: byte == b'[', ..Level::default() };
            }
            b']' | b'}' => {
                if (2..=DEPTH).contains(&depth) && levels[depth].commas >= limits::ELEMENTS {
                    check_list(&levels[1..depth], levels[depth])?;
                }
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_list(parents: &[Level], list: Level) -> Result<()> {
    let is_nested_list = parents.iter().all(|parent| parent.member != "extras")
        && NESTED_LISTS.contains(&parents[parents.len() - 1].member);
    if !list.is_array || parents.len() > 1 && !is_nested_list {
        return Ok(());
    }
    let step = |parent: &Level| match parent.is_array {
        true => format!("[{}]", parent.commas),
        false => format!(".{}", parent.member),
    };
    let path: String = parents.iter().map(step).collect();
    limits::check(list.commas + 1, limits::ELEMENTS, "entries").within(|| &path[1..])
}
