//! Places in a queue, and reads that do not wait.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use bytemuck::Pod;

use crate::{Error, Result};

/// A backend's side of an [`Event`].
pub trait Signal: Any + Send + Sync + fmt::Debug {
    /// See [`Event::is_done`].
    fn is_done(&self) -> Result<bool>;

    /// See [`Event::wait`].
    fn wait(&self) -> Result<()>;

    /// The time since another event, both being done; or `None` if that is not of this device.
    fn seconds_since(&self, earlier: &Event) -> Result<Option<f64>>;
}

/// A place in a queue, from [`Queue::record`](crate::Queue::record). It is done once all the work before
/// it is, and may outlive its queue.
///
/// ```
/// use device_api::{Buffer, Device};
///
/// let device = device_cpu::CpuDevice::new(None)?;
/// let values = Buffer::<u32>::zeroed(&device, "values", 3)?;
/// let [mut uploads, mut work] = [device.queue()?, device.queue()?];
///
/// let start = uploads.record()?;
/// values.start_write(&mut *uploads, 0, &[1, 2, 3])?;
/// let uploaded = uploads.record()?;
///
/// work.wait_for(&uploaded)?;
/// let last_two = values.slice(1..)?.start_read(&mut *work)?;
/// // The host is free until it asks.
/// assert_eq!(last_two.wait()?, [2, 3]);
/// assert!(uploaded.is_done()? && uploaded.seconds_since(&start)? >= 0.0);
/// # Ok::<(), device_api::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Event(Arc<dyn Signal>);

impl Event {
    /// For a backend: the event that a signal stands for.
    pub fn new(signal: impl Signal) -> Self {
        Self(Arc::new(signal))
    }

    /// For a backend: its signal, if that is an `S`.
    pub fn signal<S: Signal>(&self) -> Option<&S> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// An event that is done already, at this time of the host's clock.
    pub(crate) fn now() -> Self {
        Self::new(Passed(Instant::now()))
    }

    /// Whether it is done. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.0.is_done()
    }

    /// Waits until it is done, and not for the queue's later work.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Waits for both events, and gives the device's time from another to this one. That is negative if
    /// this one came first.
    pub fn seconds_since(&self, earlier: &Self) -> Result<f64> {
        earlier.wait()?;
        self.wait()?;
        self.0.seconds_since(earlier)?.ok_or_else(|| Error::Foreign { what: "an event".into() })
    }
}

#[derive(Debug)]
struct Passed(Instant);

impl Signal for Passed {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn seconds_since(&self, earlier: &Event) -> Result<Option<f64>> {
        let from_to = |from: Instant, to: Instant| to.duration_since(from).as_secs_f64();
        Ok(earlier.signal().map(|&Self(other)| from_to(other, self.0) - from_to(self.0, other)))
    }
}

type Fill = Box<dyn FnOnce(&mut [u8]) + Send>;

/// Elements on their way to the host, from [`Buffer::start_read`](crate::Buffer::start_read).
pub struct Readback<T = u8> {
    event: Event,
    len: usize,
    fill: Fill,
    element: PhantomData<T>,
}

impl Readback {
    /// For a backend: a read of `len` bytes. `fill` hands them over, and is called only once `event` is done.
    pub fn new(event: Event, len: usize, fill: impl FnOnce(&mut [u8]) + Send + 'static) -> Self {
        Self { event, len, fill: Box::new(fill), element: PhantomData }
    }

    /// The same bytes, which are those of `len` elements.
    pub(crate) fn cast<T>(self, len: usize) -> Readback<T> {
        debug_assert_eq!(self.len, len * size_of::<T>());
        Readback { event: self.event, len, fill: self.fill, element: PhantomData }
    }
}

impl<T: Pod> Readback<T> {
    /// The event that is done when the elements have arrived.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits for the elements, and not for the queue's later work.
    pub fn wait(self) -> Result<Vec<T>> {
        self.event.wait()?;
        let mut elements = bytemuck::zeroed_vec(self.len);
        (self.fill)(bytemuck::cast_slice_mut(&mut elements));
        Ok(elements)
    }
}

impl<T> fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Readback").field("len", &self.len).finish_non_exhaustive()
    }
}
