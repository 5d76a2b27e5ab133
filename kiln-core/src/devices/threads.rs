//! Host threads that keep devices and cores busy at the same time.

use std::thread::ScopedJoinHandle;

/// Runs `first` on a thread of its own and `second` on this one, so that the driver compiles kernels
/// while the cores build the BVH.
pub(crate) fn overlap<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (joined(first), second)
    })
}

/// Calls `work` on all the items at once: on the first here, and on each other on a thread.
pub(crate) fn at_once<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let mut items = items.into_iter();
    let first = items.next();
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.map(|item| scope.spawn(|| work(item))).collect();
        first.map(&work).into_iter().chain(threads.into_iter().map(joined)).collect()
    })
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}
