//! Keeps two streams from working on one buffer at once, where either of them writes it.
//!
//! A kernel sees its inputs as `&[T]`, which must not change under it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use device_api::Result;

use crate::driver::Stream;

/// A buffer's address, and whether it is written.
pub(crate) type Use = (u64, bool);

/// The buffers of a stream's work since it was last waited for.
#[derive(Debug)]
struct Claim {
    stream: Arc<Stream>,
    written: HashMap<u64, bool>,
}

/// What the streams of one device may be working on.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    claims: Mutex<Vec<Claim>>,
    /// Held for reading from a claim until its work is enqueued, and for writing while waiting for
    /// another stream. So a wait never releases a claim whose work it has not seen.
    gate: RwLock<()>,
}

impl Claims {
    /// Waits for any other stream whose work conflicts with `uses`, then calls `enqueue`.
    pub(crate) fn order(
        &self,
        stream: &Arc<Stream>,
        uses: &[Use],
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        loop {
            let shared = self.gate.read().unwrap_or_else(PoisonError::into_inner);
            let Err(rival) = self.claim(stream, uses) else { return enqueue() };
            drop(shared);
            let _alone = self.gate.write().unwrap_or_else(PoisonError::into_inner);
            rival.wait()?;
            self.release(&rival);
        }
    }

    /// Forgets the work of a stream that has been waited for.
    pub(crate) fn release(&self, stream: &Arc<Stream>) {
        self.claims().retain(|claim| !Arc::ptr_eq(&claim.stream, stream));
    }

    /// Records the uses, or returns a stream whose work conflicts with them.
    fn claim(&self, stream: &Arc<Stream>, uses: &[Use]) -> Result<(), Arc<Stream>> {
        let mut claims = self.claims();
        let mut own = None;
        for (index, claim) in claims.iter().enumerate() {
            let clashes = |&(address, writes): &Use| {
                claim.written.get(&address).is_some_and(|&written| written || writes)
            };
            if Arc::ptr_eq(&claim.stream, stream) {
                own = Some(index);
            } else if uses.iter().any(clashes) {
                return Err(claim.stream.clone());
            }
        }
        let own = match own {
            Some(index) => &mut claims[index],
            None => claims.push_mut(Claim { stream: stream.clone(), written: HashMap::new() }),
        };
        for &(address, writes) in uses {
            *own.written.entry(address).or_default() |= writes;
        }
        Ok(())
    }

    fn claims(&self) -> MutexGuard<'_, Vec<Claim>> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
