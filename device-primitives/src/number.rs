//! The types of element, and the limits that all primitives share.

use device_api::{Error, Result};
use kernel_std::{Input, Kernel, Output};

use crate::kernels::op::Operand;
use crate::kernels::scan::*;

/// An element of a reduction or a scan, or a key of a sort: `u32`, `i32`, `f32` or `u64`.
pub trait Number: Kernels {}

pub type ReduceArgs<T> = (u32, Input<T>, Output<T>);
pub type ScanArgs<T> = (u32, u32, Input<T>, Input<T>, Output<T>);

/// Not exported, so that no other type is a [`Number`].
pub trait Kernels: Operand {
    const REDUCE: &Kernel<ReduceArgs<Self>>;
    const SCAN: &Kernel<ScanArgs<Self>>;
    /// The bits to flip in a word whose top bit is clear, or set, so that keys order as unsigned integers.
    const FLIPS: [u32; 2];
}

macro_rules! numbers {
    ($($type:ty: $reduce:ident, $scan:ident, $flips:expr;)*) => {$(
        impl Number for $type {}

        impl Kernels for $type {
            const REDUCE: &Kernel<ReduceArgs<Self>> = &$reduce;
            const SCAN: &Kernel<ScanArgs<Self>> = &$scan;
            const FLIPS: [u32; 2] = $flips;
        }
    )*};
}

numbers! {
    u32: REDUCE_U32, SCAN_U32, [0; 2];
    i32: REDUCE_I32, SCAN_I32, [1 << 31; 2];
    f32: REDUCE_F32, SCAN_F32, [1 << 31, u32::MAX];
    u64: REDUCE_U64, SCAN_U64, [0; 2];
}

/// The most elements that a primitive can be made for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity(pub(crate) u32);

impl Capacity {
    /// The words of that many keys, and a tile more, still have `u32` indices.
    const MAX: u32 = 1 << 30;

    pub(crate) fn new(elements: u32) -> Result<Self> {
        let limit = Self::MAX;
        require(elements <= limit, || {
            format!("{elements} elements were asked for; the limit is {limit}")
        })?;
        Ok(Self(elements))
    }

    pub(crate) fn check(self, len: u32) -> Result<()> {
        require(len <= self.0, || {
            format!("a primitive made for {} elements was given {len}", self.0)
        })
    }
}

pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(message())) }
}
