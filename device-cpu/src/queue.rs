//! A queue that does its work before it returns.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use device_api::backend::Ledger;
use device_api::{Error, Launch, Queue, Region, Result};
use kernel_std::abi::CpuBlock;
use rayon::ThreadPool;

/// The most indices that a thread takes at once. It takes fewer towards the end, so that all end together.
const BLOCK: u32 = 2048;
/// Those are no fewer than this, unless the launch is small.
const LAST_BLOCK: u32 = 128;

#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) ledger: Ledger,
    /// Whoever holds this lock has all of the device's memory, so two queues cannot race.
    pub(crate) pool: Mutex<ThreadPool>,
    pub(crate) baseline: bool,
}

pub(crate) struct CpuQueue(pub(crate) Arc<Shared>);

impl CpuQueue {
    fn lock(&self) -> MutexGuard<'_, ThreadPool> {
        self.0.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends the bytes of a region, which must be `len` many.
    fn with_bytes(&self, region: Region<'_>, len: u64, work: impl FnOnce(&mut [u8])) -> Result<()> {
        let first = ptr::with_exposed_provenance_mut(self.0.ledger.address(region, len)? as usize);
        let _lock = self.lock();
        // SAFETY: the ledger has found the region inside a live allocation of this device, and the
        // lock keeps every other access out.
        work(unsafe { std::slice::from_raw_parts_mut(first, len as usize) });
        Ok(())
    }
}

impl Queue for CpuQueue {
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        self.with_bytes(to, bytes.len() as u64, |memory| memory.copy_from_slice(bytes))
    }

    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()> {
        self.with_bytes(from, bytes.len() as u64, |memory| bytes.copy_from_slice(memory))
    }

    fn zero(&mut self, region: Region<'_>) -> Result<()> {
        self.with_bytes(region, region.bytes(), |memory| memory.fill(0))
    }

    fn copy(&mut self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        from.check_copy_to(to)?;
        let source =
            ptr::with_exposed_provenance(self.0.ledger.address(from, from.bytes())? as usize);
        self.with_bytes(to, to.bytes(), |memory| {
            // SAFETY: the source is as live and as long, it is apart, and the lock is held.
            memory.copy_from_slice(unsafe { std::slice::from_raw_parts(source, memory.len()) });
        })
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let checked = self.0.ledger.check(launch)?;
        let arguments: Vec<_> = launch.arguments().collect();
        let span = launch.trace_span().entered();
        let pool = self.lock();
        let start = Instant::now();
        let count = checked.counter_address().map_or(checked.count(), |address| {
            // SAFETY: the ledger has checked the counter, and the lock keeps writers out.
            checked
                .count()
                .min(unsafe { ptr::with_exposed_provenance::<u32>(address as usize).read() })
        });

        let shares = 8 * pool.current_num_threads() as u32;
        let least = (count / shares).clamp(1, LAST_BLOCK);
        let end = |first: u32| {
            let left = count - first;
            first + (left / shares).clamp(least, BLOCK).min(left)
        };
        let cursor = AtomicU32::new(0);
        let baseline = self.0.baseline;
        let work = || {
            let next = |first| (first < count).then(|| end(first));
            while let Ok(first) = cursor.try_update(Ordering::Relaxed, Ordering::Relaxed, next) {
                let mut block = CpuBlock::new(first..end(first), &arguments);
                block.baseline = baseline;
                // SAFETY: a launch has its kernel's arguments, the ledger has checked their spans,
                // `checked` keeps those alive, and the lock keeps other launches and copies out.
                unsafe { checked.kernel().run_on_cpu(block) };
            }
        };
        // A panic can leave only a buffer half written, and any bytes are valid there.
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            if count > 0 {
                on_every_thread(&pool, &work);
            }
        }));
        span.record("seconds", start.elapsed().as_secs_f64());
        result.map_err(|payload| Error::KernelFault {
            kernel: checked.kernel().name(),
            cause: message(&*payload),
        })
    }

    fn fence(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Runs `work` on each thread of the pool. The thread that waits must not be one of rayon's: those
/// steal other jobs while they wait, and such a job could ask for the lock that the caller holds.
fn on_every_thread(pool: &ThreadPool, work: &(dyn Fn() + Sync)) {
    let broadcast = || drop(pool.broadcast(|_| work()));
    if rayon::current_thread_index().is_none() {
        return broadcast();
    }
    std::thread::scope(|scope| match std::thread::Builder::new().spawn_scoped(scope, broadcast) {
        Ok(waiter) => waiter.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        // With no thread to wait in its place, this one does the work alone.
        Err(_) => work(),
    });
}

fn message(payload: &(dyn Any + Send)) -> String {
    let text =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    text.unwrap_or("it panicked").into()
}
