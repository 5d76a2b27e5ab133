//! The lines, words and numbers of the text formats.

use std::borrow::Cow;

use crate::error::{Error, Result, Within, quoted};

/// UTF-8, or what a byte-order mark names.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines of a text that are not blank, trimmed. LF, CR and CR LF all end one.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    pub rest: &'a str,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        // Control characters count as blank, since some tools pad a file with NUL or end it with SUB.
        let is_blank = |c: char| c <= ' ';
        let text = self.rest.trim_start_matches(is_blank);
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = text.split_at(end);
        self.rest = rest;
        (!line.is_empty()).then(|| line.trim_end_matches(is_blank))
    }
}

/// Cuts a text between lines, into pieces that are worth a thread each. A line that ends in a
/// backslash stays with the next.
pub(super) fn pieces(mut text: &str) -> Vec<&str> {
    const BYTES: usize = 1 << 20;
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let mut lines = Lines { rest: &text[text.ceil_char_boundary(BYTES)..] };
        lines.find(|line| !line.ends_with('\\'));
        let (piece, rest) = text.split_at(text.len() - lines.rest.len());
        pieces.push(piece);
        text = rest;
    }
    pieces
}

/// Adds the number of a line, which is a slice of `text`, to an error.
pub(super) fn on_line<T>(result: Result<T>, text: &str, line: &str) -> Result<T> {
    result.within(|| {
        let before = &text.as_bytes()[..line.as_ptr().addr() - text.as_ptr().addr()];
        let ends = memchr::memchr2_iter(b'\n', b'\r', before);
        format!("line {}", 1 + ends.filter(|&at| !before[at..].starts_with(b"\r\n")).count())
    })
}

/// The first word of a line, and the rest of it.
pub(super) fn split_keyword(line: &str) -> (&str, &str) {
    let end = line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len());
    (&line[..end], line[end..].trim_ascii_start())
}

pub(super) fn number(word: &str) -> Result<f64> {
    word.parse().or_else(|_| {
        // These are how Microsoft's C library prints what is not finite.
        if ["nan(", ".#IND", ".#INF", ".#QNAN"].iter().any(|it| word.contains(it)) {
            return Ok(f64::NAN);
        }
        let remedy =
            if word.contains(',') { "; export with decimal points and no commas" } else { "" };
        Err(Error::invalid(format_args!("{} is not a number{remedy}", quoted(word))))
    })
}
