//! Pinned memory for copies that do not wait. It is slow to allocate, and freeing it waits for the
//! whole GPU, so it is kept for the next copy.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use device_api::Result;

use crate::driver::{Context, PinnedMemory};

/// The most that is kept while no copy uses it.
const KEPT_BYTES: usize = 512 << 20;
const SMALLEST_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct StagingPool(Mutex<Vec<PinnedMemory>>);

impl StagingPool {
    /// Room for `bytes` bytes.
    pub(crate) fn take(self: &Arc<Self>, context: &Arc<Context>, bytes: usize) -> Result<Staging> {
        // Eight sizes to an octave waste little, and still serve copies that vary.
        let bytes = bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(SMALLEST_BYTES));
        let bytes = bytes.max(SMALLEST_BYTES);
        let kept = self.idle().extract_if(.., |memory| memory.bytes() == bytes).next();
        let memory = kept.map_or_else(|| PinnedMemory::new(context, bytes), Ok)?;
        Ok(Staging { memory: Some(memory), pool: self.clone() })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<PinnedMemory>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Pinned memory that goes back to its pool when dropped.
#[derive(Debug)]
pub(crate) struct Staging {
    /// `None` only while this is being dropped.
    memory: Option<PinnedMemory>,
    pool: Arc<StagingPool>,
}

impl Staging {
    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.memory.as_ref().expect("it has its memory until it is dropped").as_ptr()
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let mut idle = self.pool.idle();
        idle.extend(self.memory.take());
        while idle.iter().map(PinnedMemory::bytes).sum::<usize>() > KEPT_BYTES {
            idle.remove(0);
        }
    }
}
