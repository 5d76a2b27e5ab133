//! The values of a PLY's body, as text or binary. `ply-rs-bw` would read them on one thread.

use std::str::SplitAsciiWhitespace;

use ply_rs_bw::ply::{PropertyType, ScalarType};

use crate::convert::text::{self, Lines};
use crate::error::{Error, Result, ensure};

/// A place in the body. A copy reads on by itself.
pub(super) trait Records: Clone + Send {
    /// Passes over some records of these properties.
    fn skip(&mut self, count: usize, properties: &[&PropertyType]) -> Result<()>;

    /// Has `read` take the values of the next record.
    fn record(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()>;

    fn value(&mut self, kind: &ScalarType) -> Result<f64>;

    /// Whether only blanks are left.
    fn is_at_end(&self) -> bool;

    /// The length of a list.
    fn length(&mut self, kind: &ScalarType) -> Result<usize> {
        let length = self.value(kind)?;
        ensure!(f64::from(length as u32) == length, "{length} is not the length of a list");
        Ok(length as usize)
    }
}

fn cut_short() -> Error {
    Error::invalid("the PLY is cut short of what its header declares")
}

/// A record on each line.
#[derive(Clone)]
pub(super) struct Text<'a> {
    whole: &'a str,
    lines: Lines<'a>,
    words: SplitAsciiWhitespace<'a>,
}

impl<'a> Text<'a> {
    pub fn new(whole: &'a str, lines: Lines<'a>) -> Self {
        Self { whole, lines, words: "".split_ascii_whitespace() }
    }
}

impl Records for Text<'_> {
    fn skip(&mut self, count: usize, _: &[&PropertyType]) -> Result<()> {
        self.lines.nth(count - 1).map(drop).ok_or_else(cut_short)
    }

    fn record(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let line = self.lines.next().ok_or_else(cut_short)?;
        self.words = line.split_ascii_whitespace();
        let read = read(self).and_then(|()| {
            ensure!(self.words.next().is_none(), "it has more values than the header declares");
            Ok(())
        });
        text::on_line(read, self.whole, line)
    }

    fn value(&mut self, _: &ScalarType) -> Result<f64> {
        let word = self.words.next();
        text::number(
            word.ok_or_else(|| Error::invalid("it has fewer values than the header declares"))?,
        )
    }

    fn is_at_end(&self) -> bool {
        self.lines.clone().next().is_none()
    }
}

#[derive(Clone)]
pub(super) struct Binary<'a> {
    pub rest: &'a [u8],
    pub is_big_endian: bool,
}

impl Binary<'_> {
    /// The next bytes, least significant first.
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn pass(&mut self, count: usize, kind: &ScalarType) -> Result<()> {
        let size = match kind {
            ScalarType::Char | ScalarType::UChar => 1,
            ScalarType::Short | ScalarType::UShort => 2,
            ScalarType::Int | ScalarType::UInt | ScalarType::Float => 4,
            ScalarType::Double => 8,
        };
        self.rest = self.rest.get(count.saturating_mul(size)..).ok_or_else(cut_short)?;
        Ok(())
    }
}

impl Records for Binary<'_> {
    fn skip(&mut self, count: usize, properties: &[&PropertyType]) -> Result<()> {
        let has_lists = properties.iter().any(|it| matches!(it, PropertyType::List(..)));
        let (rounds, each) = if has_lists { (count, 1) } else { (1, count) };
        for _ in 0..rounds {
            for property in properties {
                match property {
                    PropertyType::Scalar(kind) => self.pass(each, kind)?,
                    PropertyType::List(length, kind) => {
                        let length = self.length(length)?;
                        self.pass(length, kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn record(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        read(self)
    }

    #[inline]
    fn value(&mut self, kind: &ScalarType) -> Result<f64> {
        Ok(match kind {
            ScalarType::Char => i8::from_le_bytes(self.take()?).into(),
            ScalarType::UChar => u8::from_le_bytes(self.take()?).into(),
            ScalarType::Short => i16::from_le_bytes(self.take()?).into(),
            ScalarType::UShort => u16::from_le_bytes(self.take()?).into(),
            ScalarType::Int => i32::from_le_bytes(self.take()?).into(),
            ScalarType::UInt => u32::from_le_bytes(self.take()?).into(),
            ScalarType::Float => f32::from_le_bytes(self.take()?).into(),
            ScalarType::Double => f64::from_le_bytes(self.take()?),
        })
    }

    fn is_at_end(&self) -> bool {
        self.rest.iter().all(|&byte| byte <= b' ')
    }
}
