//! The copy of a packed scene on a device. Of what has changed, it sends the pages whose hashes have.

use std::collections::BTreeSet;
use std::ops::Range;

use bytemuck::Pod;
use device_api::{Buffer, Device, MemDesc, Queue, RawBuffer, Result};
use kernel_std::Input;
use kernel_std::abi::Span;
use rayon::prelude::*;
use tracer::SceneArg;
use xxhash_rust::xxh3::xxh3_128;

use crate::pack::{Packed, Store};

const PAGE_BYTES: usize = 4096;

/// The arrays that are on the device, by their numbers.
#[derive(Debug, Default)]
pub(super) struct Mirror(Vec<Option<DeviceArray>>);

/// One array on the device, and the hash of each of its pages.
#[derive(Debug)]
struct DeviceArray {
    buffer: RawBuffer,
    span: Span,
    pages: Vec<u128>,
}

impl Mirror {
    /// Gives the scene as a kernel's argument, and the bytes that were sent. A failure frees all.
    pub(super) fn sync(
        &mut self,
        device: &dyn Device,
        packed: &mut Packed,
        spilled: usize,
    ) -> Result<(SceneArg, u64)> {
        let mut arrays = std::mem::take(&mut self.0);
        let wanted = packed.needs().scene;
        arrays.resize_with(wanted.len(), || None);
        // All that goes is freed first, so that the device never holds more than a plan has counted.
        for (index, (array, wanted)) in arrays.iter_mut().zip(wanted).enumerate() {
            array.take_if(|it| {
                (it.buffer.desc().bytes, it.buffer.desc().on_host)
                    != (wanted.bytes, index < spilled)
            });
        }
        let stale = packed.take_stale();
        let mut sender = Sender { device, queue: device.queue()?, arrays, stale, bytes: 0 };
        let arg = packed.store(spilled, &mut sender)?;
        sender.queue.fence()?;
        self.0 = sender.arrays;
        Ok((arg, sender.bytes))
    }
}

struct Sender<'d> {
    device: &'d dyn Device,
    queue: Box<dyn Queue>,
    arrays: Vec<Option<DeviceArray>>,
    /// The bytes of each array that may have changed.
    stale: Vec<Vec<Range<usize>>>,
    bytes: u64,
}

impl Store for Sender<'_> {
    fn put<T: Pod>(
        &mut self,
        (number, desc): (usize, MemDesc),
        elements: &[T],
    ) -> Result<Input<T>> {
        if desc.bytes == 0 {
            return Ok(Input::default());
        }
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        let array = match &mut self.arrays[number] {
            Some(array) => array,
            absent => {
                let new = Buffer::<T>::allocate(self.device, &desc)?;
                let span = bytemuck::cast(new.input());
                self.stale[number].push(0..bytes.len());
                absent.insert(DeviceArray { buffer: new.raw().clone(), span, pages: Vec::new() })
            }
        };

        let count = bytes.len().div_ceil(PAGE_BYTES);
        array.pages.resize(count, 0);
        let pages =
            |it: &Range<usize>| it.start / PAGE_BYTES..it.end.div_ceil(PAGE_BYTES).min(count);
        let suspects =
            Vec::from_iter(BTreeSet::from_iter(self.stale[number].iter().flat_map(pages)));
        let span_of = |page: usize| page * PAGE_BYTES..bytes.len().min((page + 1) * PAGE_BYTES);
        let hashed = suspects
            .par_iter()
            .with_min_len(64)
            .map(|&page| (page, xxh3_128(&bytes[span_of(page)])));
        let changed: Vec<_> = hashed.filter(|&(page, hash)| array.pages[page] != hash).collect();
        for run in changed.chunk_by(|page, next| page.0 + 1 == next.0) {
            let Range { start, .. } = span_of(run[0].0);
            let Range { end, .. } = span_of(run[run.len() - 1].0);
            self.queue.write(array.buffer.region(start as u64..end as u64)?, &bytes[start..end])?;
            self.bytes += (end - start) as u64;
        }
        changed.into_iter().for_each(|(page, hash)| array.pages[page] = hash);
        Ok(Span { len: elements.len() as u32, ..array.span }.into())
    }
}
