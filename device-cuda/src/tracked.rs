//! A stream that tracks its work in flight, and keeps alive what that uses. A device pools these, so a
//! new queue costs no driver call.

use std::ffi::c_void;
use std::sync::Arc;

use device_api::backend::{Checked, Memory};
use device_api::{Launch, MemDesc, RawBuffer, Result};
use kernel_std::abi::LaunchHeader;
use tracing::Span;

use crate::driver::{self, Breadcrumb, Context, DeviceMemory, Function, Stopwatch, Stream};

/// The launches between two zeroings of the ring of cursors.
const CURSORS: usize = 1024;
const CURSOR_BYTES: usize = size_of::<u32>();

#[derive(Debug)]
pub(crate) struct TrackedStream {
    context: Arc<Context>,
    stream: Arc<Stream>,
    cursors: DeviceMemory,
    next_cursor: usize,
    breadcrumb: Arc<Breadcrumb>,
    spare_stopwatches: Vec<Stopwatch>,
    // The rest is the work since the last wait.
    launches: Vec<Checked>,
    buffers: Vec<RawBuffer>,
    timed: Vec<(Span, Stopwatch)>,
    was_lent: bool,
}

impl TrackedStream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        let cursors = MemDesc::new("launch cursors", (CURSORS * CURSOR_BYTES) as u64);
        Ok(Self {
            context: context.clone(),
            stream: Arc::new(Stream::new(context)?),
            cursors: DeviceMemory::new(context, &cursors)?,
            next_cursor: CURSORS,
            breadcrumb: Breadcrumb::new(context)?,
            spare_stopwatches: Vec::new(),
            launches: Vec::new(),
            buffers: Vec::new(),
            timed: Vec::new(),
            was_lent: false,
        })
    }

    pub(crate) fn raw(&self) -> &Arc<Stream> {
        &self.stream
    }

    /// The raw handle, for work that is not tracked here.
    pub(crate) fn lend(&mut self) -> Result<*mut c_void> {
        self.was_lent = true;
        Ok(self.stream.bound_handle()?.cast())
    }

    /// Keeps a buffer alive until the next wait.
    pub(crate) fn hold(&mut self, buffer: &RawBuffer) {
        self.buffers.push(buffer.clone());
    }

    /// # Safety
    ///
    /// `checked` must be what the ledger of this stream's device made of `launch`, and no other
    /// stream's work may race with it.
    pub(crate) unsafe fn launch(&mut self, launch: &Launch<'_>, checked: Checked) -> Result<()> {
        let span = launch.trace_span();
        if checked.count() == 0 {
            span.record("seconds", 0.0);
            return driver::check_no_fault();
        }
        let cursor = self.take_cursor()?;
        let stopwatch = if span.is_disabled() { None } else { Some(self.start_stopwatch()?) };

        self.launches.push(checked);
        let checked = &self.launches[self.launches.len() - 1];
        let function: &Function = checked.handle().downcast_ref().expect("`load` made the handle");
        let header = LaunchHeader {
            count: checked.count(),
            tag: function.tag(),
            counter: checked.counter_address().unwrap_or(0),
            cursor,
            breadcrumb: self.breadcrumb.address(),
        };
        self.breadcrumb.expect(header.tag);
        // SAFETY: `load` has compared the layout of the arguments, and the ledger has checked their
        // spans. `self` owns the cursor and the breadcrumb, and holds the rest until it has waited.
        unsafe { self.stream.launch(function, &header, launch.arguments()) }?;

        if let Some(stopwatch) = stopwatch {
            stopwatch.stop(&self.stream)?;
            self.timed.push((span, stopwatch));
        }
        Ok(())
    }

    /// Waits for the stream, records the times of its launches, and lets go of what they used.
    pub(crate) fn wait(&mut self) -> Result<()> {
        if self.launches.is_empty() && self.buffers.is_empty() && !self.was_lent {
            return driver::check_no_fault();
        }
        self.stream.wait()?;
        self.breadcrumb.clear();
        self.launches.clear();
        self.buffers.clear();
        self.was_lent = false;
        for (span, stopwatch) in self.timed.drain(..) {
            span.record("seconds", stopwatch.seconds()?);
            self.spare_stopwatches.push(stopwatch);
        }
        Ok(())
    }

    /// The address of a word that is zero when the stream's next launch starts.
    fn take_cursor(&mut self) -> Result<u64> {
        if self.next_cursor == CURSORS {
            // SAFETY: these are its own bytes, and the stream has done with them by then.
            unsafe { self.stream.zero(self.cursors.address(), CURSORS * CURSOR_BYTES) }?;
            self.next_cursor = 0;
        }
        self.next_cursor += 1;
        Ok(self.cursors.address() + ((self.next_cursor - 1) * CURSOR_BYTES) as u64)
    }

    fn start_stopwatch(&mut self) -> Result<Stopwatch> {
        let spare = self.spare_stopwatches.pop();
        let stopwatch = spare.map_or_else(|| Stopwatch::new(&self.context), Ok)?;
        stopwatch.start(&self.stream)?;
        Ok(stopwatch)
    }
}
