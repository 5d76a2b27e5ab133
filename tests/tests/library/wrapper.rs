//! A device that wraps another: it counts what is written, and can tamper after a launch.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use device_api::{
    Device, DeviceInfo, KernelSet, Launch, MemDesc, MemStats, Module, Queue, RawBuffer, Region,
    Result,
};

/// Given a launch that has run, it may change the words of a buffer.
pub type Tamper = Box<dyn Fn(&Launch, &mut [u32]) + Send + Sync>;

pub struct Wrapper<'d> {
    device: &'d dyn Device,
    pub shared: Arc<Shared>,
}

#[derive(Default)]
pub struct Shared {
    pub written_bytes: AtomicU64,
    pub is_full: AtomicBool,
    /// The names of a kernel and of a buffer, and what happens to that after each such launch.
    tamper: Option<(&'static str, &'static str, Tamper)>,
    /// The latest buffer of each name that is tampered with.
    buffers: Mutex<HashMap<String, RawBuffer>>,
}

impl<'d> Wrapper<'d> {
    pub fn new(device: &'d dyn Device) -> Self {
        Self { device, shared: Arc::default() }
    }

    pub fn tampering(
        device: &'d dyn Device,
        kernel: &'static str,
        buffer: &'static str,
        tamper: Tamper,
    ) -> Self {
        let shared = Shared { tamper: Some((kernel, buffer, tamper)), ..Shared::default() };
        Self { device, shared: shared.into() }
    }
}

impl Device for Wrapper<'_> {
    fn info(&self) -> &DeviceInfo {
        self.device.info()
    }

    /// It owns to little memory, which keeps a GPU's pool small enough to read back often.
    fn mem_stats(&self) -> MemStats {
        let mut stats = self.device.mem_stats();
        stats.free_bytes = Some(24 << 20);
        stats
    }

    fn mem_alloc(&self, desc: &MemDesc) -> Result<RawBuffer> {
        if self.shared.is_full.load(Relaxed) {
            return Err(desc.out_of_memory());
        }
        let buffer = self.device.mem_alloc(desc)?;
        if self.shared.tamper.as_ref().is_some_and(|tamper| tamper.1 == desc.name) {
            self.shared.buffers.lock().unwrap().insert(desc.name.clone(), buffer.clone());
        }
        Ok(buffer)
    }

    fn load(&self, kernels: &KernelSet) -> Result<Module> {
        self.device.load(kernels)
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(WrapperQueue(self.device.queue()?, self.shared.clone())))
    }
}

struct WrapperQueue(Box<dyn Queue>, Arc<Shared>);

impl Queue for WrapperQueue {
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        self.1.written_bytes.fetch_add(bytes.len() as u64, Relaxed);
        self.0.write(to, bytes)
    }

    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()> {
        self.0.read(from, bytes)
    }

    fn zero(&mut self, region: Region<'_>) -> Result<()> {
        self.0.zero(region)
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        self.0.launch(launch)?;
        let tamper = self.1.tamper.as_ref().filter(|tamper| tamper.0 == launch.kernel().name());
        let Some((_, name, tamper)) = tamper else { return Ok(()) };
        let buffer = self.1.buffers.lock().unwrap()[*name].clone();
        let region = buffer.region(0..buffer.desc().bytes)?;
        let mut words = vec![0; region.bytes() as usize / 4];
        self.0.read(region, bytemuck::cast_slice_mut(&mut words))?;
        tamper(launch, &mut words);
        self.0.write(region, bytemuck::cast_slice(&words))
    }

    fn fence(&mut self) -> Result<()> {
        self.0.fence()
    }
}
