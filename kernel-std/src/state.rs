//! Path state as a structure of arrays.

use bytemuck::Pod;

use crate::Cells;
use crate::math::Vec4;

/// Cuts the one buffer of path state into arrays, each with an element for every path.
///
/// A renderer writes one function that takes its columns in order. Its kernels call that on
/// [`Wave::columns`](crate::Wave::columns), and its host code measures it with
/// [`bytes_per_path`](Columns::bytes_per_path), so the two cannot disagree.
///
/// ```
/// use kernel_std::{Cells, Columns, math::Vec4};
///
/// fn state<'a>(columns: &mut Columns<'a>) -> (Cells<'a, Vec4>, Cells<'a, u32>) {
///     (columns.column(), columns.column())
/// }
/// assert_eq!(Columns::bytes_per_path(state), 20);
/// ```
#[derive(Debug)]
pub struct Columns<'a> {
    buffer: Cells<'a, Vec4>,
    paths: u32,
    bytes_per_path: u32,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub(crate) fn new(buffer: Cells<'a, Vec4>, paths: u32) -> Self {
        Self { buffer, paths, bytes_per_path: 0 }
    }

    /// Columns over a copy on the host of the state of `paths` paths.
    pub fn from_mut(state: &'a mut [Vec4], paths: u32) -> Self {
        Self::new(Cells::from_mut(state), paths)
    }

    /// The next array. Its elements may be aligned to 16 bytes at most.
    #[inline(always)]
    pub fn column<T: Pod>(&mut self) -> Cells<'a, T> {
        self.columns(1)
    }

    /// The next `count` arrays as one, in which they follow each other.
    #[inline(always)]
    pub fn columns<T: Pod>(&mut self, count: u32) -> Cells<'a, T> {
        const { assert!(align_of::<T>() <= align_of::<Vec4>()) };
        let byte_offset = u64::from(self.bytes_per_path) * u64::from(self.paths);
        self.bytes_per_path += count * size_of::<T>() as u32;
        self.buffer.carve(byte_offset, self.paths.saturating_mul(count))
    }

    /// The bytes that `layout` takes for each path.
    pub fn bytes_per_path<S>(layout: impl FnOnce(&mut Self) -> S) -> u32 {
        let mut columns = Self::new(Cells::from_mut(&mut []), 0);
        layout(&mut columns);
        columns.bytes_per_path
    }
}
