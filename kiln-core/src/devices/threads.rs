//! Host threads that keep devices and cores busy at the same time.

use std::sync::{Mutex, PoisonError};
use std::thread::Builder;

/// Runs `first` on a thread of its own and `second` on this one, so that the driver compiles kernels
/// while the cores build the BVH. If no thread can be started, they run in that order.
pub(crate) fn overlap<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    // A thread that fails to start drops its closure, so that only borrows the work.
    let first = Mutex::new(Some(first));
    let run_first = || {
        let first = first.lock().unwrap_or_else(PoisonError::into_inner).take();
        first.expect("it runs once")()
    };
    std::thread::scope(|scope| {
        let Ok(thread) = Builder::new().spawn_scoped(scope, run_first) else {
            return (run_first(), second());
        };
        let second = second();
        (thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)), second)
    })
}

/// Calls `work` on all the items at once: on the first here, and on each other on a thread.
pub(crate) fn at_once<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    fn each<T: Send, R: Send>(mut items: Vec<T>, work: &(dyn Fn(T) -> R + Sync)) -> Vec<R> {
        let Some(last) = items.pop() else { return Vec::new() };
        if items.is_empty() {
            return vec![work(last)];
        }
        let (last, mut results) = overlap(|| work(last), || each(items, work));
        results.push(last);
        results
    }
    each(items.into_iter().collect(), &work)
}
