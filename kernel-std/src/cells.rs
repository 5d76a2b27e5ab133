//! Memory that the threads of a launch share and write.

use core::marker::PhantomData;
use core::sync::atomic::AtomicU32;

use bytemuck::Pod;

use crate::arch;

/// A slice that every thread may read and write, an element at a time.
///
/// A launch sees the writes of earlier launches. Threads of one launch that touch the same element,
/// other than through atomics such as [`fetch_add`](Cells::fetch_add), get some mixture of the words
/// written, and nothing worse. Elements are whole 32-bit words. `SHARED` is true in a block's memory.
#[derive(Clone, Copy, Debug)]
pub struct Cells<'a, T, const SHARED: bool = false> {
    first: *mut T,
    len: u32,
    memory: PhantomData<&'a [AtomicU32]>,
}

impl<'a, T: Pod> Cells<'a, T> {
    /// Cells over host memory, for calling kernel code directly.
    ///
    /// # Panics
    ///
    /// If there are 2³² elements or more.
    pub fn from_mut(elements: &'a mut [T]) -> Self {
        let len = u32::try_from(elements.len()).expect("cells are indexed by u32");
        // SAFETY: the slice is borrowed exclusively for `'a`.
        unsafe { Self::from_raw_parts(elements.as_mut_ptr(), len) }
    }
}

impl<'a, T: Pod, const SHARED: bool> Cells<'a, T, SHARED> {
    /// # Safety
    ///
    /// The elements must be aligned and live for `'a`, and be reached only through `Cells`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw_parts(first: *mut T, len: u32) -> Self {
        const { assert!(align_of::<T>() >= 4, "cells hold whole, aligned 32-bit words") };
        Self { first, len, memory: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(crate) fn at(self, index: u32) -> *mut T {
        if !SHARED {
            return arch::checked(self.first, index, self.len);
        }
        assert!(index < self.len, "index {index} is past the {} elements of a buffer", self.len);
        // A GPU's shared memory starts at address 0, where `add` is not defined.
        self.first.wrapping_add(index as usize)
    }

    /// Reads an element. Panics if the index is out of bounds.
    #[inline(always)]
    pub fn get(self, index: u32) -> T {
        // SAFETY: `at` gives a live, aligned element that only cells reach.
        unsafe { arch::load::<T, SHARED>(self.at(index)) }
    }

    /// Writes an element. Panics if the index is out of bounds.
    #[inline(always)]
    pub fn set(self, index: u32, value: T) {
        // SAFETY: `at` gives a live, aligned element that only cells reach.
        unsafe { arch::store::<T, SHARED>(self.at(index), value) }
    }

    /// `len` elements of another type that start `byte_offset` bytes in. Panics if they do not fit.
    #[inline(always)]
    pub(crate) fn carve<U: Pod>(self, byte_offset: u64, len: u32) -> Cells<'a, U, SHARED> {
        let end = byte_offset.saturating_add(u64::from(len).saturating_mul(size_of::<U>() as u64));
        assert!(end <= u64::from(self.len) * size_of::<T>() as u64, "a column is past its buffer");
        let first = self.first.wrapping_byte_add(byte_offset as usize).cast::<U>();
        assert!(first.is_aligned(), "a column is not aligned");
        // SAFETY: the elements are aligned and inside these cells.
        unsafe { Cells::from_raw_parts(first, len) }
    }
}
