//! The two traits that a backend implements.

use crate::backend::ForeignMemory;
use crate::{
    Error, Event, KernelSet, Launch, MemDesc, Module, Outcome, RawBuffer, Readback, Region, Result,
    ShaderEval, Task, Watch,
};

/// Something that holds buffers and runs kernels.
pub trait Device: Send + Sync {
    /// Its id, name and capacities, which never change.
    fn info(&self) -> &DeviceInfo;

    /// Statistics of the memory allocated through [`mem_alloc`](Device::mem_alloc).
    fn mem_stats(&self) -> MemStats;

    /// Allocates zeroed memory, aligned to [`MemDesc::ALIGNMENT`] and freed on drop.
    /// [`Buffer`](crate::Buffer) is the typed way to call this.
    fn mem_alloc(&self, desc: &MemDesc) -> Result<RawBuffer>;

    /// Takes in memory that other code has allocated. [`Buffer::from_foreign`](crate::Buffer::from_foreign)
    /// is the way to call this. By default it is [`Error::Unsupported`].
    fn mem_import(&self, _memory: ForeignMemory) -> Result<RawBuffer> {
        let DeviceInfo { id, name, .. } = self.info();
        let cause = "it takes no foreign memory".into();
        Err(Error::Unsupported { device: format!("{id} ({name})"), cause })
    }

    /// Makes kernels ready to launch.
    fn load(&self, kernels: &KernelSet) -> Result<Module>;

    /// A new queue. This is cheap.
    fn queue(&self) -> Result<Box<dyn Queue>>;

    /// Renders a tile, or converts one to pixels, and waits for it. Work on other queues that the
    /// task depends on must have been fenced.
    fn task(&self, task: Task<'_>, watch: &mut dyn Watch) -> Result<Outcome> {
        task.run(self.info(), &mut *self.queue()?, watch)
    }

    /// Evaluates a shader on a range of records, in chunks, and waits for it. As for a
    /// [`task`](Device::task), work on other queues that it depends on must have been fenced.
    fn shader_eval(&self, job: ShaderEval<'_>, watch: &mut dyn Watch) -> Result<Outcome> {
        job.run(self.info(), &mut *self.queue()?, watch)
    }
}

/// Work that a device does in the order given. Different queues are not ordered, but two never use
/// the same bytes at the same time if one of them writes there.
///
/// A call may return before its work is done, so it may report the failure of an earlier one. A
/// queue keeps what it works on alive, and dropping it waits for the work.
///
/// The default methods are right for any backend, and wait where a backend's own need not.
pub trait Queue: Send {
    /// Copies bytes to a region of the same size. The caller may reuse them once this returns.
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()>;

    /// Waits for the queue, and copies a region to bytes of the same size.
    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()>;

    /// Fills a region with zeros.
    fn zero(&mut self, region: Region<'_>) -> Result<()>;

    /// Runs a kernel. [`Function::launch`](crate::Function::launch) is the way to call this.
    fn launch(&mut self, launch: &Launch<'_>) -> Result<()>;

    /// Waits for everything in the queue.
    fn fence(&mut self) -> Result<()>;

    /// Copies a region to another of the same size, which does not overlap it.
    fn copy(&mut self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        from.check_copy_to(to)?;
        let mut bytes = vec![0; from.bytes() as usize];
        self.read(from, &mut bytes)?;
        self.write(to, &bytes)
    }

    /// Like [`write`](Queue::write), and does not wait for the queue: it keeps a copy of the bytes.
    fn start_write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        self.write(to, bytes)
    }

    /// Reads what a region holds at this place in the queue, and does not wait for it.
    fn start_read(&mut self, from: Region<'_>) -> Result<Readback> {
        let mut bytes = vec![0; from.bytes() as usize];
        self.read(from, &mut bytes)?;
        Ok(Readback::new(self.record()?, bytes.len(), move |to| to.copy_from_slice(&bytes)))
    }

    /// An event that is done once the queue's work so far is.
    fn record(&mut self) -> Result<Event> {
        self.fence().map(|()| Event::now())
    }

    /// Makes the queue's later work wait for an event. The host waits instead if that is another device's.
    fn wait_for(&mut self, event: &Event) -> Result<()> {
        event.wait()
    }
}

/// How a device runs its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A few independent threads.
    Cpu,
    /// Thousands of threads, which run in warps.
    Gpu,
}

/// The properties of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The word by which a user selects the device, such as `cpu` or `cuda:0`.
    pub id: String,
    /// The product's name, such as `NVIDIA H100`.
    pub name: String,
    /// Whether it is a CPU or a GPU, which decides the size of pools and the default mode.
    pub kind: DeviceKind,
    /// The number of threads that can be resident at once.
    pub threads: u32,
    /// Its total memory, used or not, if that is known.
    pub memory_bytes: Option<u64>,
    /// The size of its last-level cache, if that is known.
    pub cache_bytes: Option<u64>,
    /// Whether the system ends launches that run too long, as it does on a GPU with a display.
    pub has_watchdog: bool,
}

impl DeviceInfo {
    /// Properties with no watchdog, and with the sizes of memory and cache unknown.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        kind: DeviceKind,
        threads: u32,
    ) -> Self {
        let id = id.into();
        let name = name.into();
        Self { id, name, kind, threads, memory_bytes: None, cache_bytes: None, has_watchdog: false }
    }
}

/// The use of a device's memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemStats {
    /// The bytes of all live buffers that are not [on the host](MemDesc::on_host).
    pub bytes: u64,
    /// The most that `bytes` has been.
    pub peak_bytes: u64,
    /// The device's free memory, which other processes may also take, if that is known. It is not
    /// where the device shares the host's memory, since the system frees its caches on demand.
    pub free_bytes: Option<u64>,
    /// The live buffers, the largest first.
    pub buffers: Vec<MemDesc>,
}
