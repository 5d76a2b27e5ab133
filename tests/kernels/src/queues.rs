//! Kernels that append to queues and read them. An item is the index that appends it.

use kernel_std::{Entry, Input, Output, QueueId, QueuesArg, kernel};

/// In a list of targets, no queue; in a list of items, none.
pub const NONE: u32 = u32::MAX;

#[inline(always)]
fn entry(target: u32, item: u32) -> Option<Entry> {
    (target != NONE).then_some(QueueId(target).entry(item))
}

kernel! {
    /// Appends each index to its target, with an atomic of its own.
    pub static PUSH = |grid, queues: QueuesArg, targets: Input<u32>| {
        grid.for_each(|i| {
            if targets[i as usize] != NONE {
                queues.push(QueueId(targets[i as usize]), i);
            }
        });
    };

    /// Appends the indices whose target is one queue.
    pub static GATHER = |grid, queues: QueuesArg, targets: Input<u32>, queue: u32| {
        grid.for_each_gathered(queues, QueueId(queue), |i| {
            (targets[i as usize] == queue).then_some(i)
        });
    };

    /// Appends each index to its target, in one pass.
    pub static ROUTE = |grid, queues: QueuesArg, targets: Input<u32>| {
        grid.for_each_routed(queues, |i| [entry(targets[i as usize], i)]);
    };

    /// Like [`ROUTE`], with an index for every two targets.
    pub static ROUTE_PAIRS = |grid, queues: QueuesArg, targets: Input<u32>| {
        grid.for_each_routed(queues, |i| {
            let entry = |item: u32| entry(*targets.get(item as usize)?, item);
            [entry(2 * i), entry(2 * i + 1)]
        });
    };

    /// Like [`ROUTE`], and stores each item a second time at its position, in `copies`, which is laid
    /// out as the queues are.
    pub static PLACE = |grid, queues: QueuesArg, targets: Input<u32>, copies: Output<u32>| {
        grid.for_each_placed(
            queues,
            |i| ([entry(targets[i as usize], i)], i),
            |i, [position]| {
                if let Some(position) = position {
                    copies.set(targets[i as usize] * queues.capacity + position, i);
                }
            },
        );
    };

    /// Writes out the item at each position of a queue.
    pub static READ = |grid, queues: QueuesArg, queue: u32, items: Output<u32>| {
        grid.for_each(|i| items.set(i, queues.read(QueueId(queue), i).unwrap_or(NONE)));
    };

    /// Like [`READ`], and empties the slots.
    pub static TAKE = |grid, queues: QueuesArg, queue: u32, items: Output<u32>| {
        grid.for_each(|i| items.set(i, queues.take(QueueId(queue), i).unwrap_or(NONE)));
    };
}
