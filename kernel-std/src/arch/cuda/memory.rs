//! Accesses to memory that threads share.
//!
//! To LLVM a race on a plain access is undefined: it may load twice what the source loads once, and so
//! check one index and use another. PTX promises that such a load gives some word that was written. So
//! these are PTX's plain accesses, out of LLVM's sight. Its atomic ones would bypass the first cache.

use core::arch::asm;

use bytemuck::{Pod, cast};

use crate::atomic::{Integer, Update};

/// One instruction on shared memory or on a generic address, which `kernel-builder` then marks as global.
macro_rules! access {
    ($shared:ident, $operation:literal, $rest:expr, $($operands:tt)*) => {
        if $shared {
            asm!(concat!($operation, ".shared", $rest), $($operands)*)
        } else {
            asm!(concat!($operation, $rest), $($operands)*)
        }
    };
}

/// The address of an element in global memory. Out of bounds it is one at which every access faults.
#[inline(always)]
pub fn checked<T>(first: *mut T, index: u32, len: u32) -> *mut T {
    /// No process has memory this near to address 0.
    const UNMAPPED_BYTES: usize = 4096;
    assert!(size_of::<T>() <= UNMAPPED_BYTES || index < len);
    let nowhere;
    // SAFETY: it touches no memory. LLVM must not see a null pointer, or it would drop the check.
    unsafe { asm!("mov.b64 {}, 0;", out(reg64) nowhere, options(pure, nomem, nostack)) };
    if index < len { first.wrapping_add(index as usize) } else { nowhere }
}

/// The words that one instruction can move of a `T`.
const fn vector_words<T>() -> usize {
    if align_of::<T>() >= 16 { 4 } else { align_of::<T>() / 4 }
}

/// # Safety
///
/// The element must be live and aligned, in the block's shared memory or else at a generic address.
#[inline(always)]
pub unsafe fn load<T: Pod, const SHARED: bool>(element: *mut T) -> T {
    let mut value = T::zeroed();
    let width = vector_words::<T>();
    for i in 0..size_of::<T>() / 4 / width {
        let from = element.cast::<u32>().wrapping_add(i * width);
        // SAFETY: the words are inside the element and inside `value`, and any bytes are a valid `T`.
        unsafe {
            let to = (&raw mut value).cast::<u32>().add(i * width);
            match width {
                4 => access!(
                    SHARED, "ld", ".v4.b32 {{{}, {}, {}, {}}}, [{}];",
                    out(reg32) *to, out(reg32) *to.add(1), out(reg32) *to.add(2), out(reg32) *to.add(3),
                    in(reg64) from, options(readonly, nostack)
                ),
                2 => access!(
                    SHARED, "ld", ".v2.b32 {{{}, {}}}, [{}];",
                    out(reg32) *to, out(reg32) *to.add(1), in(reg64) from, options(readonly, nostack)
                ),
                _ => access!(
                    SHARED, "ld", ".b32 {}, [{}];",
                    out(reg32) *to, in(reg64) from, options(readonly, nostack)
                ),
            }
        }
    }
    value
}

/// # Safety
///
/// As for [`load`].
#[inline(always)]
pub unsafe fn store<T: Pod, const SHARED: bool>(element: *mut T, value: T) {
    let width = vector_words::<T>();
    for i in 0..size_of::<T>() / 4 / width {
        let to = element.cast::<u32>().wrapping_add(i * width);
        // SAFETY: the words are inside the element and inside `value`.
        unsafe {
            let from = (&raw const value).cast::<u32>().add(i * width);
            match width {
                4 => access!(
                    SHARED, "st", ".v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) to,
                    in(reg32) *from, in(reg32) *from.add(1), in(reg32) *from.add(2), in(reg32) *from.add(3),
                    options(nostack)
                ),
                2 => access!(
                    SHARED, "st", ".v2.b32 [{}], {{{}, {}}};",
                    in(reg64) to, in(reg32) *from, in(reg32) *from.add(1), options(nostack)
                ),
                _ => access!(
                    SHARED, "st", ".b32 [{}], {};", in(reg64) to, in(reg32) *from, options(nostack)
                ),
            }
        }
    }
}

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
    macro_rules! of_width {
        ($bits:literal, $word:ty, $register:ident) => {{
            let operand: $word = cast(operand);
            let before: $word;
            macro_rules! atom {
                ($operation:literal) => {
                    access!(
                        SHARED, "atom", concat!($operation, $bits, " {}, [{}], {};"),
                        out($register) before, in(reg64) element, in($register) operand, options(nostack)
                    )
                };
            }
            match (update, T::IS_SIGNED) {
                (Update::Add, _) => atom!(".add.u"),
                (Update::Min, false) => atom!(".min.u"),
                (Update::Min, true) => atom!(".min.s"),
                (Update::Max, false) => atom!(".max.u"),
                (Update::Max, true) => atom!(".max.s"),
                (Update::ReplaceIf(current), _) => access!(
                    SHARED, "atom", concat!(".cas.b", $bits, " {}, [{}], {}, {};"),
                    out($register) before, in(reg64) element, in($register) cast::<T, $word>(current),
                    in($register) operand, options(nostack)
                ),
            }
            cast(before)
        }};
    }
    // SAFETY: the caller vouches for the element, and the instruction is as wide as it is.
    unsafe {
        if size_of::<T>() == 4 { of_width!(32, u32, reg32) } else { of_width!(64, u64, reg64) }
    }
}

/// Hints that an element will be read soon. It changes no result, and the index may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(elements: &[T], index: usize) {
    // The last element stands for any beyond it, since a branch would keep loads from moving past this.
    let element = elements.as_ptr().wrapping_add(index.min(elements.len().saturating_sub(1)));
    // SAFETY: it reads and writes nothing, and no address makes it fault.
    unsafe { asm!("prefetch.L1 [{}];", in(reg64) element, options(readonly, nostack)) };
}
