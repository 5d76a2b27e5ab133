//! The command's threads. One that cannot be started is an error, or its work is done in turn.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use kiln::Result;

/// Threads that look for work slow each other down, so the pool passes the cores only up to this many.
const MOST_OVERSUBSCRIBED: usize = 32;

/// The cores that Slurm gave this task. A cluster need not bind a task to them.
pub fn allotted_cores() -> Option<usize> {
    let count = |name| std::env::var(name).ok()?.parse::<NonZero<usize>>().ok();
    let allotted = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"].into_iter().find_map(count)?;
    Some(allotted.min(thread::available_parallelism().ok()?).get())
}

/// Starts the threads that load, prepare and finish. Left to its first use, a failure would panic. A second
/// call does nothing.
pub fn start_pool(threads: Option<usize>) -> Result<()> {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    if IS_STARTED.swap(true, Relaxed) {
        return Ok(());
    }
    if scene::host::Account::read()?.limits_addresses {
        share_one_arena();
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = threads.map(|threads| threads.min(cores.max(MOST_OVERSUBSCRIBED)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
    let started = pool.spawn_handler(device_cpu::start_thread).build_global();
    started.map_err(|error| {
        let cause = format!("{error}; ask for fewer with --threads");
        kiln::device_api::Error::Driver { call: "starting threads", code: 0, cause }.into()
    })
}

/// glibc maps 64 MiB for each thread that allocates, which would spend a limit of addresses on nothing.
fn share_one_arena() {
    // SAFETY: it only sets a parameter of the allocator, and this is still the only thread that allocates.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Opens a device on a thread of its own while this one loads the input.
pub fn beside<A: Send, B>(open: impl Fn() -> A + Sync, load: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let opening = thread::Builder::new().spawn_scoped(scope, &open);
        let loaded = load();
        let opened = opening.map(|thread| thread.join().expect("opening a device does not panic"));
        (opened.unwrap_or_else(|_| open()), loaded)
    })
}

/// Closes the devices on a thread of their own while this one writes the output.
pub fn closing<T>(devices: impl Send, write: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        // A thread that fails to start drops them at once.
        let _ = thread::Builder::new().spawn_scoped(scope, move || drop(devices));
        write()
    })
}
