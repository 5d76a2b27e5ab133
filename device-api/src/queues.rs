//! The host's side of a kernel's ray queues.

use kernel_std::{QueueId, Queues, QueuesArg};

use crate::{Buffer, Device, Error, Queue, Result, Size};

/// The device memory behind a kernel's [`Queues`], which join the stages of a wavefront path tracer.
#[derive(Debug)]
pub struct RayQueues {
    slots: Buffer<u32>,
    counters: Buffer<u32>,
    count: u32,
    capacity: u32,
}

impl RayQueues {
    /// Allocates `count` empty queues that hold `capacity` items each.
    pub fn new(device: &dyn Device, count: u32, capacity: u32) -> Result<Self> {
        if count > Queues::MAX {
            return Err(Error::Invalid(format!(
                "{count} queues were asked for; the limit is {}",
                Queues::MAX
            )));
        }
        let slots = Buffer::zeroed(device, "ray queues", count as usize * capacity as usize)?;
        let counters = Buffer::zeroed(device, "ray queue counters", 2 * count as usize)?;
        Ok(Self { slots, counters, count, capacity })
    }

    /// The bytes that [`new`](RayQueues::new) allocates.
    pub fn bytes(count: u32, capacity: u32) -> u64 {
        size_of::<u32>() as u64 * u64::from(count) * (u64::from(capacity) + 2)
    }

    /// The queues as a kernel's argument.
    pub fn arg(&self) -> QueuesArg {
        let Self { count, capacity, .. } = *self;
        QueuesArg { slots: self.slots.output(), counters: self.counters.output(), count, capacity }
    }

    /// A launch size with an index for each item in a queue, capped at `at_most`. The device reads the
    /// queue's length, so the host does not wait for it.
    pub fn size(&self, id: QueueId, at_most: u32) -> Result<Size<'_>> {
        Ok(Size::counter(&self.counters, self.checked(id)?, at_most.min(self.capacity)))
    }

    /// Waits for the device, and gives the number of items in each queue. It is an error if one has
    /// overflowed since the last [`reset`](RayQueues::reset).
    pub fn lengths(&self, queue: &mut dyn Queue) -> Result<Vec<u32>> {
        let mut lengths = self.counters.to_vec(queue)?;
        match lengths.split_off(self.count as usize).iter().position(|&overflowed| overflowed != 0)
        {
            Some(id) => Err(Error::QueueOverflow { queue: id as u32, capacity: self.capacity }),
            None => Ok(lengths),
        }
    }

    /// Empties one queue.
    pub fn clear(&self, queue: &mut dyn Queue, id: QueueId) -> Result<()> {
        queue.zero(self.counters.region(self.checked(id)?, 1)?)
    }

    /// Empties all the queues, and forgets any overflow.
    pub fn reset(&self, queue: &mut dyn Queue) -> Result<()> {
        self.counters.zero(queue)
    }

    fn checked(&self, QueueId(id): QueueId) -> Result<u32> {
        if id >= self.count {
            return Err(Error::Invalid(format!(
                "there is no queue {id}: there are {}, from 0",
                self.count
            )));
        }
        Ok(id)
    }
}
