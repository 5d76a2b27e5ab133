//! The reference device: the same kernels, through the same schedulers, on the host's threads.
//!
//! ```
//! use device_api::{Buffer, Device};
//!
//! let device = device_cpu::CpuDevice::new(Some(2))?;
//! let counts = Buffer::<u32>::zeroed(&device, "counts", 1000)?;
//! assert_eq!(device.mem_stats().bytes, 4000);
//! assert_eq!(counts.to_vec(&mut *device.queue()?)?, [0; 1000]);
//! # Ok::<(), device_api::Error>(())
//! ```

mod memory;
mod queue;

use std::io;
use std::num::NonZero;
use std::sync::{Arc, Mutex};

use device_api::backend::{ForeignMemory, Ledger};
use device_api::{
    Device, DeviceInfo, DeviceKind, Error, KernelSet, MemDesc, MemStats, Module, Queue, RawBuffer,
    Result,
};

use memory::HostMemory;
use queue::{CpuQueue, Shared};

/// A [`Device`] on a pool of threads of its own.
#[derive(Debug)]
pub struct CpuDevice {
    info: DeviceInfo,
    shared: Arc<Shared>,
}

impl CpuDevice {
    /// The most threads that a device may have.
    pub const MAX_THREADS: usize = 4096;

    /// A device with this many threads, or with one for each core that the process may use.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        Self::open(threads, false)
    }

    /// Like [`new`](CpuDevice::new), but uses only the instructions that every processor of this
    /// architecture has. It is slower, and serves to test that the bits do not depend on those.
    pub fn baseline(threads: Option<usize>) -> Result<Self> {
        Self::open(threads, true)
    }

    fn open(threads: Option<usize>, baseline: bool) -> Result<Self> {
        let cores =
            || std::thread::available_parallelism().map_or(1, NonZero::get).min(Self::MAX_THREADS);
        let threads = threads.unwrap_or_else(cores);
        if !(1..=Self::MAX_THREADS).contains(&threads) {
            let limit = Self::MAX_THREADS;
            return Err(Error::Invalid(format!(
                "a CPU device has 1 to {limit} threads, not {threads}"
            )));
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|i| format!("kiln-cpu-{i}"))
            .spawn_handler(start_thread)
            .build()
            .map_err(|error| Error::Driver {
                call: "starting threads",
                code: 0,
                cause: format!("{error}; ask for fewer than {threads}"),
            })?;
        let name = format!(
            "{} CPU, {threads} thread{}",
            std::env::consts::ARCH,
            if threads == 1 { "" } else { "s" }
        );
        Ok(Self {
            info: DeviceInfo::new("cpu", name, DeviceKind::Cpu, threads as u32),
            shared: Arc::new(Shared {
                ledger: Ledger::default(),
                pool: Mutex::new(pool),
                baseline,
            }),
        })
    }
}

/// A thread that has begun and then finds no address space aborts the process. So none is started
/// without room for those before it to settle.
#[doc(hidden)]
pub fn start_thread(thread: rayon::ThreadBuilder) -> io::Result<()> {
    const HEADROOM_BYTES: u64 = 32 << 20;
    std::hint::black_box(HostMemory::zeroed(HEADROOM_BYTES)).ok_or(io::ErrorKind::OutOfMemory)?;
    let name = thread.name().unwrap_or("kiln").into();
    std::thread::Builder::new().name(name).spawn(|| thread.run()).map(drop)
}

impl Device for CpuDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn mem_stats(&self) -> MemStats {
        self.shared.ledger.stats(None)
    }

    fn mem_alloc(&self, desc: &MemDesc) -> Result<RawBuffer> {
        let memory = HostMemory::zeroed(desc.bytes).ok_or_else(|| desc.out_of_memory())?;
        Ok(self.shared.ledger.register(desc, memory))
    }

    /// An address is that of a pointer whose provenance has been exposed.
    fn mem_import(&self, memory: ForeignMemory) -> Result<RawBuffer> {
        Ok(self.shared.ledger.import(memory))
    }

    fn load(&self, kernels: &KernelSet) -> Result<Module> {
        Ok(self.shared.ledger.module(kernels.kernels().iter().map(|&kernel| (kernel, ()))))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CpuQueue(self.shared.clone())))
    }
}
