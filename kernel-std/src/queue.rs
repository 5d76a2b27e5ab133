//! Queues of indices, all in one buffer.

use crate::{Output, arguments};

/// One of the [`Queues`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueueId(pub u32);

impl QueueId {
    /// An item bound for this queue.
    #[inline(always)]
    pub const fn entry(self, item: u32) -> Entry {
        Entry { queue: self, item }
    }
}

/// An item, and the queue that it is bound for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(crate) queue: QueueId,
    pub(crate) item: u32,
}

arguments! {
    /// Up to [`Queues::MAX`] queues of equal capacity. An item is any `u32` but the largest.
    ///
    /// The order of a queue's items is not defined. A launch may append to a queue or read it, but
    /// not both. An item that finds its queue full is lost and raises a flag, which the host
    /// reports as an error.
    pub struct QueuesArg => Queues {
        /// The queues, one after another. A slot holds its item plus one, so zero is empty.
        pub slots: Output<u32>,
        /// A counter for each queue, then a flag for each that is set once it has overflowed.
        pub counters: Output<u32>,
        /// The number of queues.
        pub count: u32,
        /// The items that each can hold.
        pub capacity: u32,
    }
}

impl Queues<'_> {
    /// The most queues in one buffer.
    pub const MAX: u32 = 32;

    /// Appends an item with an atomic of its own. [`Grid::for_each_gathered`] and
    /// [`Grid::for_each_routed`] are several times faster where many threads append.
    ///
    /// [`Grid::for_each_gathered`]: crate::Grid::for_each_gathered
    /// [`Grid::for_each_routed`]: crate::Grid::for_each_routed
    #[inline(always)]
    pub fn push(self, queue: QueueId, item: u32) {
        self.place(queue.entry(item), self.reserve(queue, 1));
    }

    /// The item at a position, or `None` if there is none.
    #[inline(always)]
    pub fn read(self, queue: QueueId, position: u32) -> Option<u32> {
        if position >= self.counters.get(self.checked(queue)).min(self.capacity) {
            return None;
        }
        self.slots.get(queue.0 * self.capacity + position).checked_sub(1)
    }

    /// Like [`read`](Queues::read), and leaves the slot empty.
    #[inline(always)]
    pub fn take(self, queue: QueueId, position: u32) -> Option<u32> {
        let item = self.read(queue, position)?;
        self.slots.set(queue.0 * self.capacity + position, 0);
        Some(item)
    }

    #[inline(always)]
    pub(crate) fn checked(self, queue: QueueId) -> u32 {
        assert!(queue.0 < self.count.min(Self::MAX), "there is no queue {}", queue.0);
        queue.0
    }

    /// Takes room for some items, and returns the position of the first.
    #[inline(always)]
    pub(crate) fn reserve(self, queue: QueueId, items: u32) -> u32 {
        let first = self.counters.fetch_add(self.checked(queue), items);
        if items > self.capacity.saturating_sub(first) {
            self.counters.set(self.count + queue.0, 1);
        }
        first
    }

    /// Returns the position, unless it is past the end.
    #[inline(always)]
    pub(crate) fn place(self, entry: Entry, position: u32) -> Option<u32> {
        assert!(entry.item != u32::MAX, "a queue cannot hold u32::MAX");
        if position >= self.capacity {
            return None;
        }
        self.slots.set(entry.queue.0 * self.capacity + position, entry.item + 1);
        Some(position)
    }
}
