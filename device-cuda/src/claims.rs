//! Keeps two streams from working on the same bytes at once, where either of them writes there.
//!
//! A kernel sees its inputs as `&[T]`, which must not change under it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use device_api::Result;

use crate::driver::Stream;

/// Device addresses, and whether they are written.
pub(crate) type Use = (Range<u64>, bool);

/// A place in a stream. Each of its events ends an epoch, and those are counted from 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    /// No two streams of a process have the same.
    pub(crate) stream: u64,
    pub(crate) epoch: u64,
}

/// Where a stream stands.
#[derive(Clone, Debug)]
pub(crate) struct Position {
    pub(crate) place: Place,
    /// For each stream whose events it has waited for, the last epoch that its own work comes after.
    pub(crate) after: HashMap<u64, u64>,
}

/// The work of a stream that is not known to be done.
#[derive(Debug)]
struct Claim {
    stream: Arc<Stream>,
    last_epochs: HashMap<Use, u64>,
}

/// What the streams of one device may be working on.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    by_stream: Mutex<HashMap<u64, Claim>>,
    /// Held for reading from a claim until its work is enqueued, and for writing while waiting for
    /// another stream. So a wait never releases a claim whose work it has not seen.
    gate: RwLock<()>,
}

/// The right to enqueue some work.
pub(crate) type Turn<'a> = std::sync::RwLockReadGuard<'a, ()>;

impl Claims {
    /// Waits for any other stream whose work conflicts with `uses`, unless an event has ordered the two.
    pub(crate) fn take_turn(
        &self,
        stream: &Arc<Stream>,
        position: &Position,
        uses: &[Use],
    ) -> Result<Turn<'_>> {
        loop {
            let turn = self.gate.read().unwrap_or_else(PoisonError::into_inner);
            let Err((id, rival)) = self.claim(stream, position, uses) else { return Ok(turn) };
            drop(turn);
            let _alone = self.gate.write().unwrap_or_else(PoisonError::into_inner);
            rival.wait()?;
            self.claims().remove(&id);
        }
    }

    /// Forgets a stream's work up to the end of an epoch, which is known to be done.
    pub(crate) fn release(&self, done: Place) {
        let mut claims = self.claims();
        if let Some(claim) = claims.get_mut(&done.stream) {
            claim.last_epochs.retain(|_, epoch| *epoch > done.epoch);
            if claim.last_epochs.is_empty() {
                claims.remove(&done.stream);
            }
        }
    }

    /// Records the uses, or returns a stream whose work conflicts with them.
    fn claim(
        &self,
        stream: &Arc<Stream>,
        Position { place, after }: &Position,
        uses: &[Use],
    ) -> Result<(), (u64, Arc<Stream>)> {
        let mut claims = self.claims();
        for (&id, claim) in claims.iter().filter(|&(&id, _)| id != place.stream) {
            let ordered = after.get(&id);
            let mut unordered =
                claim.last_epochs.iter().filter(|&(_, epoch)| Some(epoch) > ordered);
            if unordered.any(|(theirs, _)| uses.iter().any(|ours| conflict(ours, theirs))) {
                return Err((id, claim.stream.clone()));
            }
        }
        let new = || Claim { stream: stream.clone(), last_epochs: HashMap::new() };
        let own = claims.entry(place.stream).or_insert_with(new);
        own.last_epochs.extend(uses.iter().map(|used| (used.clone(), place.epoch)));
        Ok(())
    }

    fn claims(&self) -> MutexGuard<'_, HashMap<u64, Claim>> {
        self.by_stream.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn conflict((a, a_is_written): &Use, (b, b_is_written): &Use) -> bool {
    (*a_is_written || *b_is_written) && a.start.max(b.start) < a.end.min(b.end)
}
