//! Writes to a standard stream on a thread of its own, so that a reader who has stalled holds up
//! neither the job nor a signal.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

/// A write that takes longer than this has a stalled reader.
const PATIENCE: Duration = Duration::from_millis(500);

/// The writes that are kept for such a reader. Past that, the oldest are dropped.
const MOST_PENDING: usize = 4096;

pub static STDOUT: Outlet = Outlet::new();
pub static STDERR: Outlet = Outlet::new();

type Write = Box<dyn FnOnce() + Send>;

pub struct Outlet {
    state: Mutex<State>,
    changed: Condvar,
    has_thread: OnceLock<bool>,
}

struct State {
    pending: VecDeque<Write>,
    started: u64,
    finished: u64,
    /// The value of `started` when a write was last found to be stalled.
    stalled_at: Option<u64>,
}

impl Outlet {
    const fn new() -> Self {
        let state = State { pending: VecDeque::new(), started: 0, finished: 0, stalled_at: None };
        Self { state: Mutex::new(state), changed: Condvar::new(), has_thread: OnceLock::new() }
    }

    /// Queues a write, and returns at once.
    pub fn post(&'static self, write: impl FnOnce() + Send + 'static) {
        let start = || thread::Builder::new().spawn(|| self.serve()).is_ok();
        if !*self.has_thread.get_or_init(start) {
            return write();
        }
        let mut state = self.state();
        if state.pending.len() == MOST_PENDING {
            state.pending.pop_front();
        }
        state.pending.push_back(Box::new(write));
        self.changed.notify_all();
    }

    /// Waits for the queued writes, unless one is stalled.
    pub fn flush(&self) {
        let mut state = self.state();
        while (state.finished < state.started || !state.pending.is_empty())
            && !(state.finished < state.started && state.stalled_at == Some(state.started))
        {
            let before = (state.started, state.finished);
            let is_unchanged = |state: &mut State| (state.started, state.finished) == before;
            let waited = self.changed.wait_timeout_while(state, PATIENCE, is_unchanged);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            if is_unchanged(&mut state) && state.finished < state.started {
                state.stalled_at = Some(state.started);
            }
        }
    }

    fn serve(&self) {
        loop {
            let waited = self.changed.wait_while(self.state(), |state| state.pending.is_empty());
            let mut state = waited.unwrap_or_else(PoisonError::into_inner);
            let write = state.pending.pop_front().expect("it waited for one");
            state.started += 1;
            drop(state);
            write();
            self.state().finished += 1;
            self.changed.notify_all();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
