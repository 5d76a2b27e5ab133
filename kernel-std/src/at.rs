//! Indexing whose check is no branch on a GPU.

use crate::arch;

/// Indexing by a `u32`. A branch to a panic keeps a GPU from starting the loads that follow it, so there an index
/// that is out of bounds gives an element that faults when it is read, which ends the launch as a panic would.
pub trait At<T> {
    /// The element at an index.
    fn at(&self, index: u32) -> &T;
}

impl<T> At<T> for [T] {
    #[inline(always)]
    fn at(&self, index: u32) -> &T {
        if cfg!(not(target_arch = "nvptx64")) {
            return &self[index as usize];
        }
        let element = arch::checked(self.as_ptr().cast_mut(), index, self.len() as u32);
        // SAFETY: it is an element of the slice, or else no read of it ever gives a value.
        unsafe { &*element }
    }
}
