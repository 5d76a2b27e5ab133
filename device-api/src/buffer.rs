//! Device memory, raw and typed.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;
use kernel_std::abi::Span;
use kernel_std::{Input, Output};

use crate::ledger::Allocation;
use crate::{Device, Error, Queue, Readback, Result};

/// A request for memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemDesc {
    /// The name under which statistics and errors list the buffer.
    pub name: String,
    /// The size, which may be 0.
    pub bytes: u64,
    /// Whether it lies in the host's memory, which a GPU reads slowly across its bus. The device's
    /// statistics then leave it out of their bytes.
    pub on_host: bool,
}

impl MemDesc {
    /// The alignment of every allocation.
    pub const ALIGNMENT: usize = 256;

    /// A request for `bytes` bytes.
    pub fn new(name: impl Into<String>, bytes: u64) -> Self {
        Self { name: name.into(), bytes, on_host: false }
    }

    /// The error for a request that did not fit.
    pub fn out_of_memory(&self) -> Error {
        Error::OutOfMemory { name: self.name.clone(), bytes: self.bytes }
    }
}

/// Untyped memory on a device. Clones share it, and the last one dropped frees it.
#[derive(Clone)]
pub struct RawBuffer(pub(crate) Arc<Allocation>);

impl RawBuffer {
    /// Its name and size.
    pub fn desc(&self) -> &MemDesc {
        &self.0.desc
    }

    /// The device address of its first byte.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// A range of its bytes. One that reaches past the end is an error.
    pub fn region(&self, bytes: Range<u64>) -> Result<Region<'_>> {
        if bytes.start > bytes.end || bytes.end > self.desc().bytes {
            return Err(self.out_of_range(bytes));
        }
        let buffer = self.0.whole.as_ref().unwrap_or(self);
        let start = self.address() - buffer.address() + bytes.start;
        Ok(Region { buffer, start, len: bytes.end - bytes.start })
    }

    pub(crate) fn out_of_range(&self, Range { start, end }: Range<u64>) -> Error {
        Error::OutOfRange { name: self.desc().name.clone(), start, end, len: self.desc().bytes }
    }
}

impl fmt::Debug for RawBuffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("RawBuffer").field(self.desc()).finish()
    }
}

/// Bytes that are known to lie inside a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    pub(crate) buffer: &'a RawBuffer,
    start: u64,
    len: u64,
}

impl<'a> Region<'a> {
    /// The buffer that the region lies in. For a region of a slice, that is the whole buffer.
    pub fn buffer(&self) -> &'a RawBuffer {
        self.buffer
    }

    /// The length of the region in bytes.
    pub fn bytes(&self) -> u64 {
        self.len
    }

    /// The device addresses of its bytes.
    pub fn addresses(&self) -> Range<u64> {
        let first = self.buffer.address() + self.start;
        first..first + self.len
    }

    /// For a backend: an error unless another region is equally long and apart from this one.
    pub fn check_copy_to(&self, to: Region<'_>) -> Result<()> {
        let fault = if self.len != to.len {
            format!("has {} bytes for {}", self.len, to.len)
        } else if self.buffer.0.is_beside(&to.buffer.0)
            && overlap(&self.addresses(), &to.addresses())
        {
            "overlaps itself".into()
        } else {
            return Ok(());
        };
        let [from, to] = [self, &to].map(|region| &region.buffer.desc().name);
        Err(Error::Invalid(format!("a copy from buffer `{from}` to `{to}` {fault}")))
    }
}

pub(crate) fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// An array of fewer than 2³² elements on a device. Clones share it, and the last one dropped frees it.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    raw: RawBuffer,
    len: u32,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Allocates elements whose bytes are all zero.
    pub fn zeroed(device: &dyn Device, name: &str, len: usize) -> Result<Self> {
        let len = Self::checked_len(name, len)?;
        Self::with_len(device, &MemDesc::new(name, Self::bytes_of(len)), len)
    }

    /// Like [`zeroed`](Buffer::zeroed), with as many elements as a request has room for.
    pub fn allocate(device: &dyn Device, desc: &MemDesc) -> Result<Self> {
        let len = desc.bytes.checked_div(Self::bytes_of(1)).unwrap_or(0);
        let len = Self::checked_len(&desc.name, len.try_into().unwrap_or(usize::MAX))?;
        Self::with_len(device, desc, len)
    }

    fn with_len(device: &dyn Device, desc: &MemDesc, len: u32) -> Result<Self> {
        const { assert!(align_of::<T>() <= MemDesc::ALIGNMENT) };
        Ok(Self::from_raw(device.mem_alloc(desc)?, len))
    }

    /// Allocates a copy of some elements, and waits until any queue can use it.
    pub fn upload(device: &dyn Device, name: &str, elements: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(device, name, elements.len())?;
        let mut queue = device.queue()?;
        buffer.write(&mut *queue, 0, elements)?;
        queue.fence()?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> u32 {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same memory without its type.
    pub fn raw(&self) -> &RawBuffer {
        &self.raw
    }

    /// Some of its elements as a buffer, which shares their memory and keeps it alive. One launch may
    /// read a slice and write another, and two queues may work on slices at once, if they are apart.
    pub fn slice(&self, range: impl RangeBounds<u32>) -> Result<Self> {
        let index = |bound: Bound<&u32>, if_included, otherwise| match bound {
            Bound::Included(&index) => u64::from(index) + if_included,
            Bound::Excluded(&index) => u64::from(index) + 1 - if_included,
            Bound::Unbounded => otherwise,
        };
        let start = index(range.start_bound(), 0, 0);
        let end = index(range.end_bound(), 1, self.len.into());
        let bytes = start.saturating_mul(Self::bytes_of(1))..end.saturating_mul(Self::bytes_of(1));
        if start > end || end > self.len.into() {
            return Err(self.raw.out_of_range(bytes));
        }
        Ok(Self::from_raw(Allocation::part(self.raw.region(bytes)?), (end - start) as u32))
    }

    /// The buffer as an argument that a kernel reads. It does not keep the buffer alive.
    pub fn input(&self) -> Input<T> {
        self.span().into()
    }

    /// The buffer as an argument that a kernel writes. It does not keep the buffer alive.
    pub fn output(&self) -> Output<T> {
        self.span().into()
    }

    /// Overwrites the elements from `first` on.
    pub fn write(&self, queue: &mut dyn Queue, first: u32, elements: &[T]) -> Result<()> {
        queue.write(self.region(first, elements.len())?, bytemuck::cast_slice(elements))
    }

    /// Waits for the queue, and reads the elements from `first` on.
    pub fn read(&self, queue: &mut dyn Queue, first: u32, elements: &mut [T]) -> Result<()> {
        queue.read(self.region(first, elements.len())?, bytemuck::cast_slice_mut(elements))
    }

    /// Waits for the queue, and reads all the elements.
    pub fn to_vec(&self, queue: &mut dyn Queue) -> Result<Vec<T>> {
        let mut elements = bytemuck::zeroed_vec(self.len as usize);
        self.read(queue, 0, &mut elements)?;
        Ok(elements)
    }

    /// Like [`write`](Buffer::write), and does not wait for the queue.
    pub fn start_write(&self, queue: &mut dyn Queue, first: u32, elements: &[T]) -> Result<()> {
        queue.start_write(self.region(first, elements.len())?, bytemuck::cast_slice(elements))
    }

    /// Reads all the elements as they are at this place in the queue, and does not wait for them.
    pub fn start_read(&self, queue: &mut dyn Queue) -> Result<Readback<T>> {
        let len = self.len as usize;
        Ok(queue.start_read(self.region(0, len)?)?.cast(len))
    }

    /// Copies the elements to an equally long buffer of the same device, which does not overlap this one.
    pub fn copy_to(&self, queue: &mut dyn Queue, to: &Self) -> Result<()> {
        queue.copy(self.region(0, self.len as usize)?, to.region(0, to.len as usize)?)
    }

    /// Sets every byte to zero.
    pub fn zero(&self, queue: &mut dyn Queue) -> Result<()> {
        queue.zero(self.region(0, self.len as usize)?)
    }

    /// The bytes of `len` elements from `first` on.
    pub fn region(&self, first: u32, len: usize) -> Result<Region<'_>> {
        let start = Self::bytes_of(first);
        self.raw.region(start..start.saturating_add((len as u64).saturating_mul(Self::bytes_of(1))))
    }

    pub(crate) fn from_raw(raw: RawBuffer, len: u32) -> Self {
        Self { raw, len, element: PhantomData }
    }

    pub(crate) fn checked_len(name: &str, len: usize) -> Result<u32> {
        u32::try_from(len).map_err(|_| {
            let limit = u32::MAX;
            Error::Invalid(format!(
                "buffer `{name}` would have {len} elements; the limit is {limit}"
            ))
        })
    }

    pub(crate) fn bytes_of(elements: u32) -> u64 {
        u64::from(elements).saturating_mul(size_of::<T>() as u64)
    }

    fn span(&self) -> Span {
        Span { address: self.raw.address(), len: self.len, allocation: self.raw.0.number }
    }
}
