//! Accesses to memory that threads share. All are atomic and of 32 bits, since Rust leaves a race
//! between atomics of two sizes undefined, and one buffer may be seen as elements of two types.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, cast};

use crate::atomic::{Integer, Update};

/// # Safety
///
/// The element must be live and aligned to a word, and other threads may reach it only through this module.
#[inline(always)]
pub unsafe fn load<T: Pod, const SHARED: bool>(element: *mut T) -> T {
    let mut value = T::zeroed();
    let words: &mut [u32] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut value));
    for (i, word) in words.iter_mut().enumerate() {
        // SAFETY: the word is inside the element.
        *word = unsafe { AtomicU32::from_ptr(element.cast::<u32>().add(i)) }.load(Relaxed);
    }
    value
}

/// # Safety
///
/// As for [`load`].
#[inline(always)]
pub unsafe fn store<T: Pod, const SHARED: bool>(element: *mut T, value: T) {
    for (i, &word) in bytemuck::cast_slice(core::slice::from_ref(&value)).iter().enumerate() {
        // SAFETY: the word is inside the element.
        unsafe { AtomicU32::from_ptr(element.cast::<u32>().add(i)) }.store(word, Relaxed);
    }
}

/// An update of 64 bits holds the one of these that its address picks.
static LOCKS: [Lock; 251] = [const { Lock(Mutex::new(())) }; _];

/// A cache line of its own.
#[repr(align(64))]
struct Lock(Mutex<()>);

/// Changes an element atomically, and returns what it held.
///
/// # Safety
///
/// As for [`load`].
#[inline(always)]
pub unsafe fn update<T: Integer, const SHARED: bool>(
    element: *mut T,
    update: Update<T>,
    operand: T,
) -> T {
    let apply = |before: T| match update {
        Update::Add => before.wrapping_add(operand),
        Update::Min => before.min(operand),
        Update::Max => before.max(operand),
        Update::ReplaceIf(current) if before == current => operand,
        Update::ReplaceIf(_) => before,
    };
    // One host thread runs all the threads of a block, so nothing races on its shared memory.
    if size_of::<T>() == 4 && !SHARED {
        // SAFETY: the caller vouches for the word.
        let word = unsafe { AtomicU32::from_ptr(element.cast()) };
        return cast(match update {
            Update::Add => word.fetch_add(cast(operand), Relaxed),
            _ => word.update(Relaxed, Relaxed, |before| cast(apply(cast(before)))),
        });
    }
    let lock = &LOCKS[element.addr() / 8 % LOCKS.len()].0;
    let _guard = (!SHARED).then(|| lock.lock().unwrap_or_else(PoisonError::into_inner));
    // SAFETY: the caller vouches for the element.
    unsafe {
        let before = load::<T, SHARED>(element);
        store::<T, SHARED>(element, apply(before));
        before
    }
}

/// Hints to a GPU that an element will be read soon. It changes no result, and the index may be out of
/// bounds. A CPU reads ahead by itself.
#[inline(always)]
pub fn prefetch<T>(_elements: &[T], _index: usize) {}

/// The address of an element. Panics if the index is out of bounds.
#[inline(always)]
pub fn checked<T>(first: *mut T, index: u32, len: u32) -> *mut T {
    assert!(index < len, "index {index} is past the {len} elements of a buffer");
    first.wrapping_add(index as usize)
}
