//! A device's record of its memory: the statistics, and the checks that make launches safe.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use kernel_std::RawKernel;
use kernel_std::abi::SpanUse;

use crate::launch::Extent;
use crate::module::Code;
use crate::{Error, Launch, MemDesc, MemStats, Module, RawBuffer, Region, Result};

/// Memory that a backend has allocated, and frees on drop.
pub trait Memory: Send + Sync {
    /// The device address of the first byte. It is never 0.
    fn address(&self) -> u64;
}

pub(crate) struct Allocation {
    pub(crate) desc: MemDesc,
    pub(crate) address: u64,
    pub(crate) number: u32,
    ledger: Ledger,
    _memory: Box<dyn Memory>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut accounts = self.ledger.lock();
        accounts.live.remove(&self.number);
        accounts.bytes -= self.desc.bytes;
    }
}

#[derive(Debug, Default)]
struct Accounts {
    live: BTreeMap<u32, Weak<Allocation>>,
    bytes: u64,
    peak_bytes: u64,
}

/// What one device has allocated and loaded. Clones share the record.
///
/// A backend that keeps its ledger to itself may trust whatever passes these checks.
#[derive(Clone, Debug, Default)]
pub struct Ledger(Arc<Mutex<Accounts>>);

/// A launch that has passed a ledger's checks. While it lives, so do its buffers and its code.
#[derive(Debug)]
pub struct Checked {
    code: Arc<Code>,
    count: u32,
    counter_address: Option<u64>,
    buffers: Vec<(RawBuffer, bool)>,
}

impl Checked {
    /// The kernel to run.
    pub fn kernel(&self) -> &'static RawKernel {
        self.code.kernel
    }

    /// What the backend gave [`Ledger::module`] for this kernel.
    pub fn handle(&self) -> &(dyn Any + Send + Sync) {
        &*self.code.handle
    }

    /// The number of indices; with a counter, the most that there may be.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// The device address of the aligned `u32` that gives the number of indices, if one does.
    pub fn counter_address(&self) -> Option<u64> {
        self.counter_address
    }

    /// The buffers that it uses, each with whether it may write there.
    pub fn buffers(&self) -> impl Iterator<Item = (&RawBuffer, bool)> {
        self.buffers.iter().map(|(buffer, written)| (buffer, *written))
    }
}

impl Ledger {
    /// Records an allocation of `desc.bytes` bytes.
    pub fn register(&self, desc: &MemDesc, memory: impl Memory + 'static) -> RawBuffer {
        // Shared by all devices, so that one's argument never names another's buffer.
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(1);
        let mut accounts = self.lock();
        let number = std::iter::repeat_with(|| NEXT_NUMBER.fetch_add(1, Ordering::Relaxed))
            .find(|number| *number != 0 && !accounts.live.contains_key(number))
            .expect("the search has no end");
        let allocation = Arc::new(Allocation {
            desc: desc.clone(),
            address: memory.address(),
            number,
            ledger: self.clone(),
            _memory: Box::new(memory),
        });
        accounts.live.insert(number, Arc::downgrade(&allocation));
        accounts.bytes += desc.bytes;
        accounts.peak_bytes = accounts.peak_bytes.max(accounts.bytes);
        RawBuffer(allocation)
    }

    /// Records loaded kernels, each with whatever the backend needs to launch it.
    pub fn module<H: Any + Send + Sync>(
        &self,
        kernels: impl IntoIterator<Item = (&'static RawKernel, H)>,
    ) -> Module {
        let code = |(kernel, handle)| {
            Arc::new(Code { kernel, handle: Box::new(handle), ledger: self.clone() })
        };
        Module(kernels.into_iter().map(code).collect())
    }

    /// The memory statistics. Only the backend knows `free_bytes`, so it passes that in.
    pub fn stats(&self, free_bytes: Option<u64>) -> MemStats {
        let accounts = self.lock();
        let bytes = accounts.bytes;
        let peak_bytes = accounts.peak_bytes;
        let live: Vec<_> = accounts.live.values().cloned().collect();
        // Dropping the last owner of an allocation takes this lock.
        drop(accounts);
        let mut buffers: Vec<_> =
            live.iter().filter_map(|a| Some(a.upgrade()?.desc.clone())).collect();
        buffers.sort_by_key(|desc| std::cmp::Reverse(desc.bytes));
        MemStats { bytes, peak_bytes, free_bytes, buffers }
    }

    /// The device address of a region, if it is this device's and holds exactly `bytes` bytes.
    pub fn address(&self, region: Region<'_>, bytes: u64) -> Result<u64> {
        let name = &region.buffer.desc().name;
        if !Arc::ptr_eq(&region.buffer.0.ledger.0, &self.0) {
            return Err(Error::Foreign { what: format!("buffer `{name}`") });
        }
        if bytes != region.bytes() {
            let message =
                format!("a copy of {bytes} bytes was given {} of buffer `{name}`", region.bytes());
            return Err(Error::Invalid(message));
        }
        Ok(region.buffer.address() + region.start)
    }

    /// Checks that the launch's code and buffers are this device's, and that each span is in range,
    /// aligned, and not both read and written. To meet the terms of [`Arg::view`](kernel_std::Arg::view),
    /// the backend must also keep other work from racing with it on its [buffers](Checked::buffers).
    pub fn check(&self, launch: &Launch<'_>) -> Result<Checked> {
        let kernel = launch.kernel().name();
        if !Arc::ptr_eq(&launch.code.ledger.0, &self.0) {
            return Err(Error::Foreign { what: format!("kernel {kernel}") });
        }
        let mut used: Vec<(RawBuffer, bool)> = Vec::new();
        for span in launch.spans() {
            let Some(buffer) = self.owner(kernel, span)? else { continue };
            match used.iter().find(|(other, _)| other.0.number == buffer.0.number) {
                None => used.push((buffer, span.written)),
                Some((_, written)) if *written == span.written => {}
                Some(_) => return Err(Error::Aliased { kernel, name: buffer.desc().name.clone() }),
            }
        }
        let (count, counter_address) = match launch.size.0 {
            Extent::Fixed(count) => (count, None),
            Extent::Counter { counters, index, at_most } => {
                used.push((counters.raw().clone(), false));
                (at_most, Some(self.address(counters.region(index, 1)?, 4)?))
            }
        };
        if count > Launch::MAX_INDICES {
            let limit = Launch::MAX_INDICES;
            return Err(Error::Invalid(format!(
                "kernel {kernel} was given {count} indices; the limit is {limit}"
            )));
        }
        Ok(Checked { code: launch.code.clone(), count, counter_address, buffers: used })
    }

    /// The buffer that holds a span. An empty span needs none.
    fn owner(&self, kernel: &str, used: &SpanUse) -> Result<Option<RawBuffer>> {
        let span = used.span;
        let aligned = span.address != 0 && span.address.is_multiple_of(used.alignment as u64);
        if span.len == 0 && aligned {
            return Ok(None);
        }
        let allocation = self.lock().live.get(&span.allocation).and_then(Weak::upgrade);
        let buffer = RawBuffer(allocation.ok_or_else(|| Error::Foreign {
            what: format!("a buffer given to kernel {kernel}"),
        })?);
        let start = span.address.wrapping_sub(buffer.address());
        let bytes = start
            ..start.saturating_add(u64::from(span.len).saturating_mul(used.element_bytes as u64));
        if !aligned {
            return Err(buffer.out_of_range(bytes));
        }
        buffer.region(bytes)?;
        Ok(Some(buffer))
    }

    fn lock(&self) -> MutexGuard<'_, Accounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
