//! The tensors of a `.tza` file, in which Open Image Denoise keeps a network.
//!
//! It is little-endian: the number 0x41D7, the version 2, a minor version, and the offset of a table. That has
//! a count, and for each tensor its name, its sizes, a letter for each of them, its type and its offset.

use kernel_std::math::from_half;

/// Why some bytes are not the weights of a network.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadWeights(pub(super) String);

/// A tensor's sizes and values.
pub(super) struct Tensor {
    pub(super) sizes: Vec<u32>,
    pub(super) values: Vec<f32>,
}

/// Reads the tensor of this name, whose sizes must have these letters.
pub(super) fn tensor(archive: &[u8], name: &str, letters: &str) -> Result<Tensor, BadWeights> {
    let mut head = Cursor(archive);
    if head.take(3)? != [0xd7, 0x41, 2] {
        return Err(BadWeights("it is not a tensor archive of version 2".into()));
    }
    head.take(1)?;
    let mut table = Cursor::at(archive, head.number::<8>()?)?;
    for _ in 0..table.number::<4>()? {
        let name_bytes = table.number::<2>()?;
        let is_wanted = table.take(name_bytes)? == name.as_bytes();
        let rank = table.number::<1>()?;
        let sizes = (0..rank).map(|_| table.number::<4>().map(|size| size as u32));
        let sizes = sizes.collect::<Result<Vec<_>, _>>()?;
        let own_letters = table.take(rank)?;
        let kind = table.take(1)?;
        let offset = table.number::<8>()?;
        if !is_wanted {
            continue;
        }
        let len = sizes.iter().fold(1u64, |len, &size| len.saturating_mul(size.into()));
        let mut data = Cursor::at(archive, offset)?;
        let values: Vec<f32> = match kind {
            b"h" => {
                let halves = data.take(len.saturating_mul(2))?.as_chunks().0;
                halves.iter().map(|&half| from_half(u16::from_le_bytes(half))).collect()
            }
            b"f" => {
                let floats = data.take(len.saturating_mul(4))?.as_chunks().0;
                floats.iter().copied().map(f32::from_le_bytes).collect()
            }
            _ => return Err(BadWeights(format!("{name} has an unknown type"))),
        };
        if own_letters != letters.as_bytes() || !values.iter().all(|value| value.is_finite()) {
            return Err(BadWeights(format!("{name} has another layout, or is not finite")));
        }
        return Ok(Tensor { sizes, values });
    }
    Err(BadWeights(format!("it lacks {name}")))
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn at(bytes: &'a [u8], offset: u64) -> Result<Self, BadWeights> {
        let mut cursor = Self(bytes);
        cursor.take(offset).map(|_| cursor)
    }

    fn take(&mut self, len: u64) -> Result<&'a [u8], BadWeights> {
        let taken = usize::try_from(len).ok().and_then(|len| self.0.split_off(..len));
        taken.ok_or_else(|| BadWeights("it is cut short".into()))
    }

    fn number<const BYTES: u64>(&mut self) -> Result<u64, BadWeights> {
        Ok(self.take(BYTES)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}
