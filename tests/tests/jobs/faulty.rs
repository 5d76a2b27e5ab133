//! The CPU device, with a call that fails or with memory that another process has taken.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use device_api::{
    Device, DeviceInfo, Error, KernelSet, Launch, MemDesc, MemStats, Module, Queue, RawBuffer,
    Region, Result,
};

use crate::sample::cpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    /// The allocation of this number, from 1, finds no memory.
    Allocation(u32),
    /// The call of this number fails, whatever it is.
    Call(u32),
    /// Only this many bytes can be had, though the device does not say so.
    Crowded(u64),
}

pub struct Faulty {
    device: Box<dyn Device>,
    info: DeviceInfo,
    pub counts: Arc<Counts>,
}

pub struct Counts {
    fault: Fault,
    pub calls: AtomicU32,
    pub allocations: AtomicU32,
}

impl Counts {
    fn call(&self) -> Result<()> {
        if self.fault == Fault::Call(self.calls.fetch_add(1, Relaxed) + 1) {
            return Err(Error::Driver { call: "a call", code: 1, cause: "it was told to".into() });
        }
        Ok(())
    }
}

impl Faulty {
    pub fn new(fault: Fault) -> Self {
        let device = cpu();
        let mut info = device.info().clone();
        info.id = "faulty".into();
        let counts = Arc::new(Counts { fault, calls: 0.into(), allocations: 0.into() });
        Self { device, info, counts }
    }
}

impl Device for Faulty {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn mem_stats(&self) -> MemStats {
        self.device.mem_stats()
    }

    fn mem_alloc(&self, desc: &MemDesc) -> Result<RawBuffer> {
        self.counts.call()?;
        let number = self.counts.allocations.fetch_add(1, Relaxed) + 1;
        match self.counts.fault {
            Fault::Allocation(failing) if failing == number => Err(desc.out_of_memory()),
            Fault::Crowded(most) if self.mem_stats().bytes + desc.bytes > most => {
                Err(desc.out_of_memory())
            }
            _ => self.device.mem_alloc(desc),
        }
    }

    fn load(&self, kernels: &KernelSet) -> Result<Module> {
        self.counts.call().and_then(|()| self.device.load(kernels))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        self.counts.call()?;
        Ok(Box::new(FaultyQueue(self.device.queue()?, self.counts.clone())))
    }
}

struct FaultyQueue(Box<dyn Queue>, Arc<Counts>);

impl Queue for FaultyQueue {
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        self.1.call().and_then(|()| self.0.write(to, bytes))
    }

    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()> {
        // A copy that fails may leave anything behind.
        self.1.call().inspect_err(|_| bytes.fill(0x42)).and_then(|()| self.0.read(from, bytes))
    }

    fn zero(&mut self, region: Region<'_>) -> Result<()> {
        self.1.call().and_then(|()| self.0.zero(region))
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        self.1.call().and_then(|()| self.0.launch(launch))
    }

    fn fence(&mut self) -> Result<()> {
        self.1.call().and_then(|()| self.0.fence())
    }
}
