//! Typed, random access to the elements of an accessor.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::schema::{self, Int};
use super::source::Source;
use crate::error::{Error, Result, Within, element, ensure, label, quoted};
use crate::memory::{BLOCK, par_collect};

/// The type of an accessor's components. The discriminants are glTF's codes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    fn from_code(Int(code): Int) -> Result<Self> {
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::U32, Self::F32];
        let found = all.into_iter().find(|&component| component as usize == code);
        found.ok_or_else(|| Error::invalid(format_args!("{code} is not a component type")))
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    fn bits(self, bytes: &[u8]) -> u32 {
        match self.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.bits(bytes);
        let (value, greatest) = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => (f32::from(bits as i8), 127.0),
            Self::U8 => (bits as f32, 255.0),
            Self::I16 => (f32::from(bits as i16), 32767.0),
            Self::U16 => (bits as f32, 65535.0),
            Self::U32 => (bits as f32, u32::MAX as f32),
        };
        if normalized { (value / greatest).max(-1.0) } else { value }
    }
}

/// An accessor whose every element lies within its bytes.
pub(crate) struct Accessor<'a> {
    pub count: usize,
    /// Components in an element.
    pub width: usize,
    pub component: Component,
    pub normalized: bool,
    bytes: Cow<'a, [u8]>,
    stride: usize,
    /// The elements that replace those in `bytes`, sorted by index.
    sparse: Vec<(usize, &'a [u8])>,
}

impl<'a> Accessor<'a> {
    pub fn open(source: &'a Source, Int(index): Int) -> Result<Self> {
        let json = element(&source.document.accessors, index, "accessor")?;
        Self::new(source, json).within(|| label("accessor", index, ""))
    }

    /// An accessor of elements that lie one after another in `bytes`.
    pub fn packed(bytes: Vec<u8>, component: Component, width: usize, normalized: bool) -> Self {
        let stride = width * component.size();
        let count = bytes.len() / stride;
        Self {
            count,
            width,
            component,
            normalized,
            bytes: bytes.into(),
            stride,
            sparse: Vec::new(),
        }
    }

    fn new(source: &'a Source, json: &schema::Accessor) -> Result<Self> {
        let component = Component::from_code(json.component_type)?;
        let width = match json.kind.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            kind => {
                return Err(Error::invalid(format_args!("type {} has no use here", quoted(kind))));
            }
        };
        let count = json.count.0;
        let size = width * component.size();
        let (bytes, stride) = match json.buffer_view {
            None => (&[0; 64][..], 0),
            Some(view) => {
                let declared = element(&source.document.buffer_views, view.0, "buffer view")?;
                let stride =
                    if declared.byte_stride.0 == 0 { size } else { declared.byte_stride.0 };
                ensure!(stride >= size, "its elements of {size} bytes are only {stride} apart");
                (span(source, view, json.byte_offset, count, stride, size)?, stride)
            }
        };
        let sparse = match &json.sparse {
            None => Vec::new(),
            Some(sparse) => read_sparse(source, sparse, count, size).within(|| "sparse")?,
        };
        let normalized = json.normalized;
        Ok(Self { count, width, component, normalized, bytes: bytes.into(), stride, sparse })
    }

    /// Checks the count of elements, and of components in each.
    pub fn shaped(self, count: usize, widths: RangeInclusive<usize>) -> Result<Self> {
        let width = self.width;
        let expected = widths.end();
        ensure!(widths.contains(&width), "its elements have {width} components, not {expected}");
        ensure!(self.count == count, "it has {} elements, not {count}", self.count);
        Ok(self)
    }

    /// Checks that its components are unsigned integers, as indices must be.
    pub fn unsigned(self) -> Result<Self> {
        ensure!(self.component.is_unsigned(), "its components are not unsigned integers");
        Ok(self)
    }

    /// The bytes from the start of an element below `count`.
    pub fn element(&self, index: usize) -> &[u8] {
        match self.sparse.binary_search_by_key(&index, |&(replaced, _)| replaced) {
            Ok(found) => self.sparse[found].1,
            Err(_) => &self.bytes[index * self.stride..],
        }
    }

    /// An element below `count`, with `fill` for the components that it lacks.
    pub fn floats<const N: usize>(&self, index: usize, fill: f32) -> [f32; N] {
        let bytes = self.element(index);
        let size = self.component.size();
        std::array::from_fn(|i| match i < self.width {
            true => self.component.float(&bytes[i * size..], self.normalized),
            false => fill,
        })
    }

    /// A component of an element below `count`.
    pub fn integer(&self, index: usize, component: usize) -> u32 {
        self.component.bits(&self.element(index)[component * self.component.size()..])
    }

    /// The elements at the given indices, which are below `count`.
    pub fn gather<const N: usize>(&self, indices: &[u32], fill: f32) -> Result<Vec<[f32; N]>> {
        let indices = indices.par_iter().with_min_len(BLOCK);
        par_collect(indices.map(|&index| self.floats(index as usize, fill)))
    }
}

/// The bytes that hold `count` elements of `size` bytes.
fn span<'a>(
    source: &'a Source,
    view: Int,
    Int(offset): Int,
    count: usize,
    stride: usize,
    size: usize,
) -> Result<&'a [u8]> {
    let bytes = source.view(view)?;
    let length = count.checked_sub(1).map_or(0, |n| n.saturating_mul(stride).saturating_add(size));
    let end = offset.saturating_add(length);
    let available = bytes.len();
    ensure!(
        end <= available,
        "it ends at byte {end}, past the {available} bytes of buffer view {}",
        view.0
    );
    Ok(&bytes[offset..end])
}

fn read_sparse<'a>(
    source: &'a Source,
    sparse: &schema::Sparse,
    count: usize,
    size: usize,
) -> Result<Vec<(usize, &'a [u8])>> {
    let index_type = Component::from_code(sparse.indices.component_type)?;
    ensure!(index_type.is_unsigned(), "its indices are not unsigned integers");
    source.budget.charge(sparse.count.0, size_of::<(usize, &[u8])>())?;
    let array = |array: &schema::SparseArray, size| {
        span(source, array.buffer_view, array.byte_offset, sparse.count.0, size, size)
            .map(|bytes| bytes.chunks_exact(size))
    };
    let indices = array(&sparse.indices, index_type.size())?.map(|i| index_type.bits(i) as usize);
    let mut entries: Vec<_> = indices.zip(array(&sparse.values, size)?).collect();
    entries.sort_by_key(|&(index, _)| index);
    entries.dedup_by_key(|&mut (index, _)| index);
    if let Some(&(last, _)) = entries.last() {
        ensure!(last < count, "it replaces element {last}, but there are only {count}");
    }
    Ok(entries)
}
