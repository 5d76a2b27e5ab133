//! Kiln's device on the CUDA driver.
//!
//! It needs no toolkit to build and no driver to start: without one, [`list`] and
//! [`CudaDevice::new`] return [`Error::NoDriver`](device_api::Error::NoDriver).
//!
//! ```
//! match device_cuda::list() {
//!     Ok(devices) => devices.iter().flatten().for_each(|gpu| println!("{}: {}", gpu.id, gpu.name)),
//!     Err(error) => println!("{}", device_cuda::explain(&error)),
//! }
//! ```
//!
//! # Contexts
//!
//! A device retains its GPU's primary context, which other CUDA code in the process shares, and
//! never resets it. Every call binds that context to the calling thread, and leaves it bound.
//!
//! # Other CUDA code
//!
//! [`CudaDevice::context`] is that context, [`RawBuffer::address`] is a `CUdeviceptr` in it, and
//! [`CudaQueue::with_stream`] puts other work in order with Kiln's.
//! [`Buffer::from_foreign`](device_api::Buffer::from_foreign) takes other code's memory. The `cust`
//! feature adds the same in the types of that crate, starting from `CudaDevice::from_cust`.
//!
//! # Faults
//!
//! A kernel that panics or faults leaves CUDA unusable until the process ends. The call that
//! notices returns [`Error::KernelFault`](device_api::Error::KernelFault) with the kernel's name,
//! and so does every later one.
//!
//! # Safety
//!
//! All calls to the driver are in the `driver` module, whose types own what they name. The queue
//! gives those calls only addresses that the device's ledger has checked, and waits for other
//! queues whose work would race with its own.

mod claims;
mod driver;
mod explain;
mod load;
mod queue;
mod signal;
mod staging;
mod tracked;
#[cfg(feature = "cust")]
mod with_cust;
#[cfg(unix)]
mod with_vulkan;

use std::ffi::c_void;
use std::sync::Arc;

use device_api::backend::ForeignMemory;
use device_api::{
    Device, DeviceInfo, KernelSet, MemDesc, MemStats, Module, Queue, RawBuffer, Result,
};

pub use driver::has_driver;
use driver::{Context, DeviceMemory, Gpu, MappedMemory};
pub use explain::explain;
pub use queue::CudaQueue;
use queue::Shared;

/// The devices that the driver offers, in its order, which `CUDA_VISIBLE_DEVICES` sets. One that
/// cannot be queried or used is an error in its place. This makes no context.
pub fn list() -> Result<Vec<Result<DeviceInfo>>> {
    Ok((0..driver::count_gpus()?).map(|index| Ok(Gpu::query(index)?.info)).collect())
}

/// Does the part of loading some PTX that needs no device, so that it can be done while one opens.
#[doc(hidden)]
pub fn read_ahead(ptx: kernel_std::Ptx) {
    // A fault in it is for the load to tell.
    let _ = load::parsed(ptx);
}

/// A [`Device`] on a CUDA GPU.
#[derive(Debug)]
pub struct CudaDevice {
    gpu: Gpu,
    shared: Arc<Shared>,
}

impl CudaDevice {
    /// Opens the device at this index of [`list`].
    pub fn new(index: u32) -> Result<Self> {
        let _span = tracing::debug_span!("open", index).entered();
        let count = driver::count_gpus()?;
        if index >= count {
            return Err(device_api::Error::BadIndex { index, count });
        }
        let gpu = Gpu::query(index)?;
        let shared = Arc::new(Shared::new(Context::retain(&gpu)?));
        Ok(Self { gpu, shared })
    }

    /// Its `CUcontext`, which is the GPU's primary context. It is valid while this lives.
    pub fn context(&self) -> *mut c_void {
        self.shared.context.handle()
    }

    /// The GPU's UUID, which is the `deviceUUID` of its Vulkan physical device.
    pub fn uuid(&self) -> Result<[u8; 16]> {
        self.gpu.uuid()
    }

    /// Like [`Device::queue`], and the queue can lend its stream.
    pub fn cuda_queue(&self) -> Result<CudaQueue> {
        CudaQueue::new(&self.shared)
    }
}

impl Device for CudaDevice {
    fn info(&self) -> &DeviceInfo {
        &self.gpu.info
    }

    fn mem_stats(&self) -> MemStats {
        // Where the memory is the host's, the driver counts the system's file cache as taken.
        let free = (!self.gpu.is_integrated).then(|| self.shared.context.free_bytes().ok());
        self.shared.ledger.stats(free.flatten())
    }

    fn mem_alloc(&self, desc: &MemDesc) -> Result<RawBuffer> {
        if !desc.on_host && Some(desc.bytes) > self.gpu.info.memory_bytes {
            return Err(desc.out_of_memory());
        }
        let mut queue = self.cuda_queue()?;
        let Shared { context, ledger, .. } = &*self.shared;
        let buffer = match desc.on_host {
            true => ledger.register(desc, MappedMemory::new(context, desc)?),
            false => ledger.register(desc, DeviceMemory::new(context, desc)?),
        };
        queue.zero(buffer.region(0..desc.bytes)?)?;
        // Any queue may be the next to use it, and queues are not ordered.
        queue.fence()?;
        Ok(buffer)
    }

    /// An address is a `CUdeviceptr` that is valid in the GPU's primary context.
    fn mem_import(&self, memory: ForeignMemory) -> Result<RawBuffer> {
        driver::check_no_fault().map(|()| self.shared.ledger.import(memory))
    }

    fn load(&self, kernels: &KernelSet) -> Result<Module> {
        let functions = load::load(&self.shared.context, &self.gpu, kernels)?;
        Ok(self.shared.ledger.module(kernels.kernels().iter().copied().zip(functions)))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(self.cuda_queue()?))
    }
}
