//! A queue: checked work on a stream from the device's pool.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use device_api::backend::Ledger;
use device_api::{Event, Launch, Queue, RawBuffer, Readback, Region, Result};

use crate::claims::{Claims, Use};
use crate::driver::Context;
use crate::signal::CudaSignal;
use crate::staging::{Staging, StagingPool};
use crate::tracked::TrackedStream;

/// What a device and its queues share.
#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) context: Arc<Context>,
    pub(crate) ledger: Ledger,
    pub(crate) claims: Claims,
    staging: Arc<StagingPool>,
    idle: Mutex<Vec<TrackedStream>>,
}

impl Shared {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            ledger: Ledger::default(),
            claims: Claims::default(),
            staging: Arc::default(),
            idle: Mutex::default(),
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<TrackedStream>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A [`Queue`] on a CUDA stream.
#[derive(Debug)]
pub struct CudaQueue {
    pub(crate) shared: Arc<Shared>,
    /// `None` only while the queue is being dropped.
    stream: Option<TrackedStream>,
}

impl CudaQueue {
    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        crate::driver::check_no_fault()?;
        let idle = shared.idle().pop();
        let stream = idle.map_or_else(|| TrackedStream::new(&shared.context), Ok)?;
        Ok(Self { shared: shared.clone(), stream: Some(stream) })
    }

    /// Calls `enqueue` with the queue's `CUstream`, and with its context bound to this thread.
    ///
    /// What it puts on the stream comes after the queue's earlier work and before its later work,
    /// and a [`fence`](Queue::fence) waits for it. Until then the queue keeps `buffers` alive. Other
    /// queues do not wait for it. The stream must not be destroyed, or used after the call.
    ///
    /// ```no_run
    /// use device_api::Buffer;
    /// # unsafe fn cuMemsetD8Async(_: u64, _: u8, _: usize, _: *mut std::ffi::c_void) -> u32 { 0 }
    ///
    /// let device = device_cuda::CudaDevice::new(0)?;
    /// let mut queue = device.cuda_queue()?;
    /// let bytes = Buffer::<u8>::zeroed(&device, "bytes", 4)?;
    /// // SAFETY: the buffer has four bytes, and the queue keeps it alive.
    /// let status = queue.with_stream(&[bytes.raw()], |stream| unsafe {
    ///     cuMemsetD8Async(bytes.raw().address(), 7, 4, stream) // from any binding
    /// })?;
    /// assert_eq!((status, bytes.to_vec(&mut queue)?), (0, vec![7; 4]));
    /// # Ok::<(), device_api::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a buffer is another device's, or a kernel has faulted.
    pub fn with_stream<R>(
        &mut self,
        buffers: &[&RawBuffer],
        enqueue: impl FnOnce(*mut c_void) -> R,
    ) -> Result<R> {
        for buffer in buffers {
            self.hold(buffer.region(0..0)?, 0)?;
        }
        self.stream().lend().map(enqueue)
    }

    fn stream(&mut self) -> &mut TrackedStream {
        self.stream.as_mut().expect("a queue has its stream until it is dropped")
    }

    /// The address of a region of `bytes` bytes, which stays alive until the queue has waited.
    fn hold(&mut self, region: Region<'_>, bytes: u64) -> Result<u64> {
        let address = self.shared.ledger.address(region, bytes)?;
        self.stream().hold(region.buffer());
        Ok(address)
    }

    /// Pinned memory that stays alive until the work that comes next is done.
    fn stage(&mut self, bytes: usize) -> Result<Arc<Staging>> {
        self.retire()?;
        let staging = Arc::new(self.shared.staging.take(&self.shared.context, bytes)?);
        self.stream().hold_staging(&staging);
        Ok(staging)
    }

    fn retire(&mut self) -> Result<()> {
        if let Some(done) = self.stream().retire()? {
            self.shared.claims.release(done);
        }
        Ok(())
    }

    /// Calls `enqueue` once no other queue's work would race with these uses.
    fn in_turn(
        &mut self,
        uses: &[Use],
        enqueue: impl FnOnce(&mut TrackedStream) -> Result<()>,
    ) -> Result<()> {
        let stream = self.stream.as_mut().expect("a queue has its stream until it is dropped");
        let _turn = self.shared.claims.take_turn(stream.raw(), stream.position(), uses)?;
        enqueue(stream)
    }
}

impl Queue for CudaQueue {
    fn write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        let address = self.hold(to, bytes.len() as u64)?;
        // SAFETY: the region is as long as the bytes, is held, and has its turn.
        let copy = |stream: &mut TrackedStream| unsafe { stream.raw().write(address, bytes) };
        self.in_turn(&[(to.addresses(), true)], copy)?;
        self.fence()
    }

    fn read(&mut self, from: Region<'_>, bytes: &mut [u8]) -> Result<()> {
        let address = self.hold(from, bytes.len() as u64)?;
        // SAFETY: the region is as long as the bytes, is held, and has its turn.
        let copy = |stream: &mut TrackedStream| unsafe { stream.raw().read(address, bytes) };
        self.in_turn(&[(from.addresses(), false)], copy)?;
        self.fence()
    }

    fn zero(&mut self, region: Region<'_>) -> Result<()> {
        let address = self.hold(region, region.bytes())?;
        // SAFETY: the region is held.
        let zero = |stream: &mut TrackedStream| unsafe {
            stream.raw().zero(address, region.bytes() as usize)
        };
        self.in_turn(&[(region.addresses(), true)], zero)
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let checked = self.shared.ledger.check(launch)?;
        let uses: Vec<Use> = checked.addresses().collect();
        // SAFETY: the ledger is that of the stream's device, and the launch has its turn.
        self.in_turn(&uses, |stream| unsafe { stream.launch(launch, checked) })
    }

    fn fence(&mut self) -> Result<()> {
        self.stream().wait()?;
        let done = self.stream().position().place;
        self.shared.claims.release(done);
        Ok(())
    }

    fn copy(&mut self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        from.check_copy_to(to)?;
        let source = self.hold(from, from.bytes())?;
        let target = self.hold(to, from.bytes())?;
        // SAFETY: the regions are equally long, apart and held.
        let copy = |stream: &mut TrackedStream| unsafe {
            stream.raw().copy(source, target, from.bytes() as usize)
        };
        self.in_turn(&[(from.addresses(), false), (to.addresses(), true)], copy)
    }

    fn start_write(&mut self, to: Region<'_>, bytes: &[u8]) -> Result<()> {
        let address = self.hold(to, bytes.len() as u64)?;
        let staging = self.stage(bytes.len())?;
        // SAFETY: the staging has room and no other user. It and the region are held.
        let copy = |stream: &mut TrackedStream| unsafe {
            stream.raw().start_write(address, staging.as_ptr(), bytes.len())
        };
        // SAFETY: as above.
        unsafe { staging.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.in_turn(&[(to.addresses(), true)], copy)?;
        // The event tells when the staging is free again.
        self.stream().record().map(drop)
    }

    fn start_read(&mut self, from: Region<'_>) -> Result<Readback> {
        let address = self.hold(from, from.bytes())?;
        let bytes = from.bytes() as usize;
        let staging = self.stage(bytes)?;
        // SAFETY: the staging has room and no other user. It and the region are held.
        let copy = |stream: &mut TrackedStream| unsafe {
            stream.raw().start_read(address, staging.as_ptr(), bytes)
        };
        self.in_turn(&[(from.addresses(), false)], copy)?;
        Ok(Readback::new(self.record()?, bytes, move |to| {
            // SAFETY: the event is done, so the copy has filled these bytes.
            to.copy_from_slice(unsafe { std::slice::from_raw_parts(staging.as_ptr(), bytes) });
        }))
    }

    fn record(&mut self) -> Result<Event> {
        self.retire()?;
        let (place, event) = self.stream().record()?;
        Ok(Event::new(CudaSignal { shared: self.shared.clone(), event, place }))
    }

    fn wait_for(&mut self, event: &Event) -> Result<()> {
        match CudaSignal::of(event, &self.shared) {
            Some(signal) => self.stream().wait_for(signal.place, &signal.event),
            None => event.wait(),
        }
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        match self.fence() {
            Ok(()) => self.shared.idle().extend(self.stream.take()),
            Err(error) => tracing::debug!(%error, "a dropped queue had failed"),
        }
    }
}
