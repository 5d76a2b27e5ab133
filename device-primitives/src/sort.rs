//! A radix sort: a pass for each byte of a key, to and fro between the caller's buffers and spare ones.

use device_api::{Buffer, Device, Function, KernelSet, Queue, Result};
use kernel_std::abi::Span;
use kernel_std::bytemuck::{self, Pod};
use kernel_std::{Input, Output};

use crate::kernels::TILE;
use crate::kernels::sort::{COUNT_DIGITS, DigitsArg, RADIX, SCATTER};
use crate::number::{Capacity, require};
use crate::{Number, Op, PTX, Scan};

type ScatterArgs = (DigitsArg, Input<u32>, Input<u32>, Output<u32>, Output<u32>);

/// Sorts keys in place, the least first. Equal keys keep their order, and floats order as
/// [`f32::total_cmp`] has them.
#[derive(Debug)]
pub struct Sort<K> {
    capacity: Capacity,
    count: Function<(DigitsArg, Output<u32>)>,
    scatter: Function<ScatterArgs>,
    scan: Scan<u32>,
    counts: Buffer<u32>,
    spare_keys: Buffer<K>,
    spare_values: Buffer<u32>,
}

impl<K: Number> Sort<K> {
    /// For up to `capacity` keys, which is 2³⁰ at most. For each it allocates a key and 4.3 bytes.
    pub fn new(device: &dyn Device, capacity: u32) -> Result<Self> {
        let capacity = Capacity::new(capacity)?;
        let module = device.load(&KernelSet::new(PTX).with(&COUNT_DIGITS).with(&SCATTER))?;
        let counts = RADIX * capacity.0.div_ceil(TILE);
        Ok(Self {
            capacity,
            count: module.function(&COUNT_DIGITS)?,
            scatter: module.function(&SCATTER)?,
            scan: Scan::new(device, counts)?,
            counts: Buffer::zeroed(device, "counts of digits", counts as usize)?,
            spare_keys: Buffer::zeroed(device, "spare keys", capacity.0 as usize)?,
            spare_values: Buffer::zeroed(device, "spare values", capacity.0 as usize)?,
        })
    }

    /// Sorts keys alone.
    pub fn keys(&mut self, queue: &mut dyn Queue, keys: &Buffer<K>) -> Result<()> {
        self.run(queue, keys, words(&self.spare_values.slice(..0)?))
    }

    /// Sorts keys, and moves each one's value with it. A value is four bytes, such as the index of a record.
    pub fn pairs<V: Pod>(
        &mut self,
        queue: &mut dyn Queue,
        keys: &Buffer<K>,
        values: &Buffer<V>,
    ) -> Result<()> {
        const { assert!(size_of::<V>() == 4 && align_of::<V>() == 4, "a value is one word") };
        require(keys.len() == values.len(), || {
            format!("a sort of {} keys was given {} values", keys.len(), values.len())
        })?;
        let [a, b] =
            [keys.region(0, keys.len() as usize)?, values.region(0, values.len() as usize)?]
                .map(|region| region.addresses());
        require(a.start.max(b.start) >= a.end.min(b.end), || {
            "a sort's keys and values overlap".into()
        })?;
        self.run(queue, keys, words(values))
    }

    fn run(&mut self, queue: &mut dyn Queue, keys: &Buffer<K>, values: Span) -> Result<()> {
        let len = keys.len();
        self.capacity.check(len)?;
        let tiles = len.div_ceil(TILE);
        let counts = self.counts.slice(..RADIX * tiles)?;
        let mut from = [words(keys), values];
        let mut to =
            [words(&self.spare_keys.slice(..len)?), words(&self.spare_values.slice(..values.len)?)];
        let [flip_positive, flip_negative] = K::FLIPS;
        let width = size_of::<K>() as u32 / 4;
        // The number of passes is even, so the last writes to the caller's buffers.
        for byte in 0..4 * width {
            let words = from[0].into();
            let digits = DigitsArg { words, len, width, byte, tiles, flip_positive, flip_negative };
            self.count.launch(queue, tiles, (digits, counts.output()))?;
            self.scan.exclusive(queue, Op::Sum, &counts, &counts)?;
            let arguments = (digits, counts.input(), from[1].into(), to[0].into(), to[1].into());
            self.scatter.launch(queue, tiles, arguments)?;
            std::mem::swap(&mut from, &mut to);
        }
        Ok(())
    }
}

/// A buffer as a run of `u32`.
fn words<T: Pod>(buffer: &Buffer<T>) -> Span {
    let span: Span = bytemuck::cast(buffer.input());
    Span { len: span.len * (size_of::<T>() / 4) as u32, ..span }
}
