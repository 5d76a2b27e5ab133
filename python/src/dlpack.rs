//! Borrows the memory of a tensor on a GPU, through DLPack.

use std::ffi::c_void;

use bytemuck::Pod;
use kiln::device_api::Buffer;
use kiln::{Device, Strided};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};

use crate::worker::{raise, refuse};

const CUDA: i32 = 2;
const FLOAT: u8 = 2;

/// `DLTensor`, with which a `DLManagedTensor` begins.
#[repr(C)]
struct Raw {
    data: *mut c_void,
    device: [i32; 2],
    dimensions: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// A matrix of `f32`. Its memory lasts as long as its capsule, which is never consumed and so frees it.
pub struct Tensor<'py> {
    _capsule: Bound<'py, PyCapsule>,
    address: u64,
    pub shape: [i64; 2],
    steps: [i64; 2],
}

impl<'py> Tensor<'py> {
    /// Has `stream` wait for the work that its library has queued on it so far.
    pub fn new(tensor: &Bound<'py, PyAny>, gpu: u32, stream: isize) -> PyResult<Self> {
        let keywords = [("stream", stream)].into_py_dict(tensor.py())?;
        let capsule =
            tensor.call_method("__dlpack__", (), Some(&keywords))?.cast_into::<PyCapsule>()?;
        // SAFETY: a capsule of this name points to a `DLManagedTensor`, which lives as long as it does.
        let raw = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast::<Raw>().as_ref() };
        if raw.device != [CUDA, gpu as i32] {
            return Err(refuse(format!(
                "a tensor is not in the memory of cuda:{gpu}, where the scene is"
            )));
        }
        if (raw.dimensions, raw.code, raw.bits, raw.lanes) != (2, FLOAT, 32, 1) {
            return Err(refuse("a tensor must be a matrix of float32"));
        }
        // SAFETY: the shape has an entry for each of the two dimensions, and so have any strides.
        let (shape, steps) = unsafe {
            (raw.shape.cast::<[i64; 2]>().read(), raw.strides.cast::<[i64; 2]>().as_ref())
        };
        let steps = steps.copied().unwrap_or([shape[1], 1]);
        Ok(Self {
            address: raw.data.addr() as u64 + raw.byte_offset,
            shape,
            steps,
            _capsule: capsule,
        })
    }

    /// Its rows, which must be some, to be read.
    ///
    /// # Safety
    ///
    /// The result must be dropped before this is, and nothing may write to the tensor meanwhile.
    pub unsafe fn strided(&self, device: &dyn Device) -> PyResult<Strided> {
        // A buffer refuses a span that is as large as this.
        let reach = [0, 1].map(|axis| {
            (self.shape[axis] - 1).saturating_mul(self.steps[axis]).clamp(-1 << 32, 1 << 32)
        });
        let before: i64 = reach.iter().map(|&it| -it.min(0)).sum();
        let len = 1 + reach.iter().map(|it| it.unsigned_abs() as usize).sum::<usize>();
        // SAFETY: this is the span from its lowest element to its highest, and the caller vouches for its use.
        let values = unsafe {
            Buffer::from_foreign(
                device,
                "a tensor",
                self.address.wrapping_sub(4 * before as u64),
                len,
                (),
            )
        };
        Ok(Strided::new(values.map_err(raise)?, before as u32, self.steps))
    }

    /// Its rows as records, to be written.
    ///
    /// # Safety
    ///
    /// The result must be dropped before this is, and nothing else may use the tensor meanwhile.
    pub unsafe fn records<T: Pod>(&self, device: &dyn Device) -> PyResult<Buffer<T>> {
        let [rows, columns] = self.shape;
        if 4 * columns != size_of::<T>() as i64
            || columns > 1 && self.steps[1] != 1
            || rows > 1 && self.steps[0] != columns
        {
            return Err(refuse(
                "a tensor for results must be contiguous, with a record in each row",
            ));
        }
        // SAFETY: these are its elements, and the caller vouches for their use.
        unsafe { Buffer::from_foreign(device, "a tensor", self.address, rows as usize, ()) }
            .map_err(raise)
    }
}
