//! Values that a GPU's compiler cannot see through.

use core::mem::MaybeUninit;

use bytemuck::{Pod, cast};

use crate::arch;

/// The same value. On a GPU the compiler knows nothing of it, and does not use it ahead of this call.
#[inline(always)]
pub fn opaque<T: Pod>(value: T) -> T {
    // SAFETY: the word has been written.
    cast(unsafe { arch::freeze(MaybeUninit::new(cast(value))).assume_init() })
}

/// An array whose elements are any bits until they are set. A GPU would spend longer zeroing a traversal's stack
/// than a small launch spends tracing.
#[derive(Clone, Copy, Debug)]
pub struct Scratch<T: Pod, const N: usize>([MaybeUninit<T>; N]);

impl<T: Pod, const N: usize> Default for Scratch<T, N> {
    #[inline(always)]
    fn default() -> Self {
        const { assert!(align_of::<T>() >= 4, "an element is whole, aligned 32-bit words") };
        if cfg!(target_arch = "nvptx64") {
            Self([const { MaybeUninit::uninit() }; N])
        } else {
            Self([MaybeUninit::zeroed(); N])
        }
    }
}

impl<T: Pod, const N: usize> Scratch<T, N> {
    /// Reads an element. Panics if the index is out of bounds.
    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        let mut element = self.0[index as usize];
        for i in 0..size_of::<T>() / 4 {
            // SAFETY: the word is inside the element, and aligned.
            let word = unsafe { &mut *element.as_mut_ptr().cast::<MaybeUninit<u32>>().add(i) };
            *word = arch::freeze(*word);
        }
        // SAFETY: on a CPU it was zeroed, a GPU has frozen every word, and any bits are a valid `T`.
        unsafe { element.assume_init() }
    }

    /// Writes an element. Panics if the index is out of bounds.
    #[inline(always)]
    pub fn set(&mut self, index: u32, value: T) {
        self.0[index as usize].write(value);
    }
}
