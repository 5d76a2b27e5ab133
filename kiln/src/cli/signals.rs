//! What SIGINT, SIGTERM and SIGHUP do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use kiln::Error;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// While there is nothing to keep, a signal ends the process at once.
pub struct Signals {
    are_fatal: Arc<AtomicBool>,
    has_come: Arc<AtomicBool>,
}

impl Signals {
    pub fn take_over() -> Self {
        let signals = Self { are_fatal: Arc::new(true.into()), has_come: Arc::default() };
        let code = Error::Cancelled.exit_code().into();
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            flag::register_conditional_shutdown(signal, code, signals.are_fatal.clone())
                .and_then(|_| flag::register(signal, signals.has_come.clone()))
                .expect("these signals can be caught");
        }
        // A write past the limit on a file's size then fails as on a full disk, and ends no process.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Arc::default())
            .expect("this signal can be caught");
        signals
    }

    /// From now on a signal is only noted. Returns whether that is new.
    pub fn defer(&self) -> bool {
        self.are_fatal.swap(false, SeqCst)
    }

    pub fn has_come(&self) -> bool {
        self.has_come.load(SeqCst)
    }
}

/// SIGHUP, unless the process was started to ignore it, as by `nohup`.
#[cfg(unix)]
fn hangup() -> Option<std::ffi::c_int> {
    let mut action = std::mem::MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action, the call only writes the current one to `action`. That is a C
    // struct, for which zeros are valid too.
    let action = unsafe {
        libc::sigaction(libc::SIGHUP, std::ptr::null(), action.as_mut_ptr());
        action.assume_init()
    };
    (action.sa_sigaction != libc::SIG_IGN).then_some(libc::SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<std::ffi::c_int> {
    None
}
