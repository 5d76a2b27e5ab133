//! A stream that tracks its work in flight, and keeps alive what that uses. A device pools these, so a
//! new queue costs no driver call.

use std::collections::{HashMap, VecDeque};
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use device_api::backend::{Checked, Memory};
use device_api::{Launch, MemDesc, RawBuffer, Result};
use kernel_std::abi::LaunchHeader;
use tracing::Span;

use crate::claims::{Place, Position};
use crate::driver::{self, Breadcrumb, Context, DeviceMemory, Event, Function, Stream};
use crate::staging::Staging;

/// The launches between two zeroings of the ring of cursors.
const CURSORS: usize = 1024;
const CURSOR_BYTES: usize = size_of::<u32>();

/// What the work of one epoch uses.
#[derive(Debug, Default)]
struct Held {
    launches: Vec<Checked>,
    buffers: Vec<RawBuffer>,
    staging: Vec<Arc<Staging>>,
    /// The span of each timed launch, with the events before and after it.
    timed: Vec<(Span, [Event; 2])>,
}

#[derive(Debug)]
pub(crate) struct TrackedStream {
    context: Arc<Context>,
    stream: Arc<Stream>,
    cursors: DeviceMemory,
    next_cursor: usize,
    breadcrumb: Arc<Breadcrumb>,
    spare_events: Vec<Event>,
    position: Position,
    /// Whether it has had work since the last wait.
    is_busy: bool,
    /// The epochs that have ended and are not known to be done, each with its event.
    ended: VecDeque<(Place, Arc<Event>, Held)>,
    held: Held,
}

impl TrackedStream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let place = Place { stream: NEXT_ID.fetch_add(1, Ordering::Relaxed), epoch: 0 };
        let cursors = MemDesc::new("launch cursors", (CURSORS * CURSOR_BYTES) as u64);
        Ok(Self {
            context: context.clone(),
            stream: Arc::new(Stream::new(context)?),
            cursors: DeviceMemory::new(context, &cursors)?,
            next_cursor: CURSORS,
            breadcrumb: Breadcrumb::new(context)?,
            spare_events: Vec::new(),
            position: Position { place, after: HashMap::new() },
            is_busy: false,
            ended: VecDeque::new(),
            held: Held::default(),
        })
    }

    pub(crate) fn raw(&self) -> &Arc<Stream> {
        &self.stream
    }

    pub(crate) fn position(&self) -> &Position {
        &self.position
    }

    /// The raw handle, for work that is not tracked here.
    pub(crate) fn lend(&mut self) -> Result<*mut c_void> {
        self.is_busy = true;
        self.stream.bound_handle()
    }

    /// Keeps a buffer alive until the work that comes next is done.
    pub(crate) fn hold(&mut self, buffer: &RawBuffer) {
        self.is_busy = true;
        self.held.buffers.push(buffer.clone());
    }

    /// Likewise.
    pub(crate) fn hold_staging(&mut self, staging: &Arc<Staging>) {
        self.is_busy = true;
        self.held.staging.push(staging.clone());
    }

    /// Ends the epoch with an event.
    pub(crate) fn record(&mut self) -> Result<(Place, Arc<Event>)> {
        let event = Arc::new(Event::new(&self.context)?);
        self.is_busy = true;
        self.stream.record(&event)?;
        let place = self.position.place;
        self.position.place.epoch += 1;
        self.ended.push_back((place, event.clone(), std::mem::take(&mut self.held)));
        Ok((place, event))
    }

    /// Makes later work wait for the event that ends another stream's epoch.
    pub(crate) fn wait_for(&mut self, place: Place, event: &Event) -> Result<()> {
        self.is_busy = true;
        self.stream.wait_for(event)?;
        let epoch = self.position.after.entry(place.stream).or_default();
        *epoch = place.epoch.max(*epoch);
        Ok(())
    }

    /// Lets go of the epochs that are done, so that a queue that is never fenced does not grow. It
    /// returns the last of them.
    pub(crate) fn retire(&mut self) -> Result<Option<Place>> {
        let mut last = None;
        while let Some((_, event, _)) = self.ended.front()
            && event.is_done()?
            && let Some((place, _, held)) = self.ended.pop_front()
        {
            self.let_go(held)?;
            last = Some(place);
        }
        Ok(last)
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
        self.is_busy = true;
        let cursor = self.take_cursor()?;
        let start = if span.is_disabled() { None } else { Some(self.mark_time()?) };

        let checked = self.held.launches.push_mut(checked);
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

        if let Some(start) = start {
            let end = self.mark_time()?;
            self.held.timed.push((span, [start, end]));
        }
        Ok(())
    }

    /// Waits for the stream, and lets go of what its work used.
    pub(crate) fn wait(&mut self) -> Result<()> {
        if !self.is_busy {
            return driver::check_no_fault();
        }
        self.stream.wait()?;
        self.breadcrumb.clear();
        self.is_busy = false;
        let last = std::mem::take(&mut self.held);
        let ended = std::mem::take(&mut self.ended).into_iter().map(|(_, _, held)| held);
        ended.chain([last]).try_for_each(|held| self.let_go(held))
    }

    /// Records the times of some launches that are done.
    fn let_go(&mut self, held: Held) -> Result<()> {
        for (span, [start, end]) in held.timed {
            span.record("seconds", end.seconds_since(&start)?);
            self.spare_events.extend([start, end]);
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

    fn mark_time(&mut self) -> Result<Event> {
        let event = self.spare_events.pop().map_or_else(|| Event::new(&self.context), Ok)?;
        self.stream.record(&event).map(|()| event)
    }
}
