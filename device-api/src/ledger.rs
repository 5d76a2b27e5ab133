//! A device's record of its memory: the statistics, and the checks that make launches safe.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use kernel_std::RawKernel;
use kernel_std::abi::SpanUse;

use crate::buffer::overlap;
use crate::foreign::ForeignMemory;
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
    /// For a slice, the buffer that it is a part of, and whose number it has.
    pub(crate) whole: Option<RawBuffer>,
    /// Whether the statistics count it.
    is_counted: bool,
    ledger: Ledger,
    _memory: Option<Box<dyn Memory>>,
}

impl Allocation {
    pub(crate) fn part(region: Region<'_>) -> RawBuffer {
        let whole = region.buffer;
        RawBuffer(Arc::new(Self {
            desc: MemDesc::new(&*whole.desc().name, region.bytes()),
            address: region.addresses().start,
            number: whole.0.number,
            whole: Some(whole.clone()),
            is_counted: false,
            ledger: whole.0.ledger.clone(),
            _memory: None,
        }))
    }

    /// Whether another is of the same device, so that their addresses can be compared.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ledger.0, &other.ledger.0)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.whole.is_none() {
            let mut accounts = self.ledger.lock();
            accounts.live.remove(&self.number);
            accounts.bytes -= if self.is_counted { self.desc.bytes } else { 0 };
        }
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
    uses: Vec<Use>,
}

#[derive(Debug)]
struct Use {
    buffer: RawBuffer,
    addresses: Range<u64>,
    written: bool,
}

impl Use {
    fn new(region: Region<'_>, written: bool) -> Self {
        Self { buffer: region.buffer.clone(), addresses: region.addresses(), written }
    }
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

    /// The buffers that it uses, each with whether it may write there. One may come several times.
    pub fn buffers(&self) -> impl Iterator<Item = (&RawBuffer, bool)> {
        self.uses.iter().map(|used| (&used.buffer, used.written))
    }

    /// The same, as the device addresses of the very bytes.
    pub fn addresses(&self) -> impl Iterator<Item = (Range<u64>, bool)> {
        self.uses.iter().map(|used| (used.addresses.clone(), used.written))
    }
}

impl Ledger {
    /// Records an allocation of `desc.bytes` bytes.
    pub fn register(&self, desc: &MemDesc, memory: impl Memory + 'static) -> RawBuffer {
        self.enter(desc.clone(), Box::new(memory), !desc.on_host)
    }

    /// Records foreign memory. It may overlap other buffers, so a backend that takes any must keep
    /// queues from racing by [addresses](Checked::addresses), and not by buffers.
    pub fn import(&self, memory: ForeignMemory) -> RawBuffer {
        self.enter(memory.desc.clone(), Box::new(memory), false)
    }

    fn enter(&self, desc: MemDesc, memory: Box<dyn Memory>, is_counted: bool) -> RawBuffer {
        // Shared by all devices, so that one's argument never names another's buffer.
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(1);
        let mut accounts = self.lock();
        let number = std::iter::repeat_with(|| NEXT_NUMBER.fetch_add(1, Ordering::Relaxed))
            .find(|number| *number != 0 && !accounts.live.contains_key(number))
            .expect("the search has no end");
        accounts.bytes += if is_counted { desc.bytes } else { 0 };
        let allocation = Arc::new(Allocation {
            desc,
            address: memory.address(),
            number,
            whole: None,
            is_counted,
            ledger: self.clone(),
            _memory: Some(memory),
        });
        accounts.live.insert(number, Arc::downgrade(&allocation));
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
        let counted = live.iter().filter_map(Weak::upgrade).filter(|it| it.is_counted);
        let mut buffers: Vec<_> = counted.map(|it| it.desc.clone()).collect();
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
        Ok(region.addresses().start)
    }

    /// Checks that the launch's code and buffers are this device's, and that each span is in range,
    /// aligned, and written only where none is read. To meet the terms of [`Arg::view`](kernel_std::Arg::view),
    /// the backend must also keep other work from racing with it on its [buffers](Checked::buffers).
    pub fn check(&self, launch: &Launch<'_>) -> Result<Checked> {
        let kernel = launch.kernel().name();
        if !Arc::ptr_eq(&launch.code.ledger.0, &self.0) {
            return Err(Error::Foreign { what: format!("kernel {kernel}") });
        }
        let mut uses: Vec<Use> = Vec::new();
        for span in launch.spans() {
            let Some(new) = self.find(kernel, span)? else { continue };
            let clashes =
                |old: &Use| old.written != new.written && overlap(&old.addresses, &new.addresses);
            if uses.iter().any(clashes) {
                return Err(Error::Aliased { kernel, name: new.buffer.desc().name.clone() });
            }
            uses.push(new);
        }
        let (count, counter_address) = match launch.size.0 {
            Extent::Fixed(count) => (count, None),
            Extent::Counter { counters, index, at_most } => {
                let counter = counters.region(index, 1)?;
                uses.push(Use::new(counter, false));
                (at_most, Some(self.address(counter, 4)?))
            }
        };
        if count > Launch::MAX_INDICES {
            let limit = Launch::MAX_INDICES;
            return Err(Error::Invalid(format!(
                "kernel {kernel} was given {count} indices; the limit is {limit}"
            )));
        }
        Ok(Checked { code: launch.code.clone(), count, counter_address, uses })
    }

    /// Where a span lies. An empty one needs no buffer.
    fn find(&self, kernel: &str, used: &SpanUse) -> Result<Option<Use>> {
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
        Ok(Some(Use::new(buffer.region(bytes)?, used.written)))
    }

    fn lock(&self) -> MutexGuard<'_, Accounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
