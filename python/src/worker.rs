//! Runs Kiln's work on a thread of its own. The caller's thread waits without the GIL, and takes it only for
//! signals, warnings and progress, so Ctrl-C is heard even while Kiln loads a file or builds a BVH.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use kiln::{Progress, Watch};
use pyo3::exceptions::PyRuntimeError;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(kiln._errors, DeviceError);
import_exception!(kiln._errors, InputError);
import_exception!(kiln._errors, KilnError);
import_exception!(kiln._errors, OutOfMemoryError);
import_exception!(kiln._errors, OutputError);
import_exception!(kiln._errors, SettingsError);

const POLL: Duration = Duration::from_millis(20);

/// Those of the pool's threads, which any call may pass on.
static STRAY_WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

thread_local! {
    /// That of the call which this thread works for.
    static STATE: OnceCell<Arc<State>> = const { OnceCell::new() };
}

/// The exception for an error. There is a type for each of the command's exit codes.
pub fn raise(error: impl Into<kiln::Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error.exit_code() {
        2 => SettingsError::new_err(message),
        3 => InputError::new_err(message),
        4 => DeviceError::new_err(message),
        5 => OutOfMemoryError::new_err(message),
        6 => OutputError::new_err(message),
        _ => KilnError::new_err(message),
    }
}

pub fn refuse(cause: impl Into<String>) -> PyErr {
    raise(kiln::Error::Settings(cause.into()))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line).trim().into();
        STATE.with(|own| lock(own.get().map_or(&STRAY_WARNINGS, |it| &it.warnings)).push(text));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Has the library's warnings become Python's.
pub fn collect_warnings() {
    let log = tracing_subscriber::fmt().with_writer(|| Log).with_max_level(tracing::Level::WARN);
    // A second import finds it set.
    let _ = log.with_level(false).with_target(false).without_time().try_init();
}

fn warn(py: Python, state: &State) -> PyResult<()> {
    let lines =
        [&state.warnings, &STRAY_WARNINGS].map(|it| std::mem::take(&mut *lock(it))).concat();
    lines
        .into_iter()
        .try_for_each(|line| py.import("kiln._errors")?.call_method1("warn", (line,)).map(drop))
}

enum Message<T> {
    /// The work waits until the sender is dropped.
    Progress(Progress, Sender<()>),
    Done(kiln::Result<T>),
}

#[derive(Default)]
struct State {
    is_cancelled: AtomicBool,
    /// Whether the work has begun to ask its watch, and so will soon stop if it is cancelled.
    is_watched: AtomicBool,
    warnings: Mutex<Vec<String>>,
}

struct Relay<T> {
    state: Arc<State>,
    progress: Option<Sender<Message<T>>>,
}

impl<T> Watch for Relay<T> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.state.is_watched.store(true, Ordering::Relaxed);
        let (reply, replied) = mpsc::channel();
        if self
            .progress
            .as_ref()
            .is_some_and(|it| it.send(Message::Progress(progress, reply)).is_ok())
        {
            let _ = replied.recv();
        }
        if self.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_cancelled(&mut self) -> bool {
        self.state.is_cancelled.load(Ordering::Relaxed)
    }
}

/// How an interrupted call treats work that does not yet ask its watch.
#[derive(Clone, Copy, PartialEq)]
pub enum Interrupt {
    /// It returns at once, and the work ends by itself. That must own all that it touches.
    Leaves,
    Waits,
}

/// Runs work that often asks its watch on the caller's thread. That saves about a millisecond over [`run`].
pub fn run_here<T: Send>(
    py: Python,
    work: impl FnOnce(&mut dyn Watch) -> kiln::Result<T> + Send,
) -> PyResult<T> {
    check_process()?;
    let mut raised = None;
    let result = py.detach(|| {
        work(&mut |_: Progress| {
            raised = raised.take().or_else(|| Python::attach(|py| py.check_signals().err()));
            if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    raised.map_or_else(|| result.map_err(raise), Err)
}

fn check_process() -> PyResult<()> {
    static PROCESS: OnceLock<u32> = OnceLock::new();
    let cause =
        "a forked process lacks Kiln's threads and devices; start it with the method \"spawn\"";
    let is_first = *PROCESS.get_or_init(std::process::id) == std::process::id();
    if is_first { Ok(()) } else { Err(DeviceError::new_err(cause)) }
}

/// The result of some work. An exception of a signal handler or of `progress` cancels it, and is raised.
pub fn run<T: Send + 'static>(
    py: Python,
    interrupt: Interrupt,
    progress: Option<Bound<PyAny>>,
    work: impl FnOnce(&mut dyn Watch) -> kiln::Result<T> + Send + 'static,
) -> PyResult<T> {
    check_process()?;
    let state = Arc::new(State::default());
    let (sender, mut receiver) = mpsc::channel();
    let mut relay =
        Relay { state: state.clone(), progress: progress.as_ref().map(|_| sender.clone()) };
    let thread = std::thread::Builder::new().name("kiln".into()).stack_size(8 << 20);
    thread.spawn(move || {
        STATE.with(|own| _ = own.set(relay.state.clone()));
        drop(sender.send(Message::Done(work(&mut relay))));
    })?;

    let mut raised = None;
    loop {
        let waiting = &mut receiver;
        let message = py.detach(move || waiting.recv_timeout(POLL));
        let mut heard = py.check_signals().and_then(|()| warn(py, &state));
        if let (Ok(()), None, Ok(Message::Progress(at, _reply)), Some(call)) =
            (&heard, &raised, &message, &progress)
        {
            heard = call.call1((at.done, at.total)).map(drop);
        }
        if let Err(error) = heard {
            state.is_cancelled.store(true, Ordering::Relaxed);
            raised.get_or_insert(error);
        }
        let may_leave = interrupt == Interrupt::Leaves && !state.is_watched.load(Ordering::Relaxed);
        match message {
            Ok(Message::Done(result)) => return raised.map_or_else(|| result.map_err(raise), Err),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err(
                    "Kiln has panicked, which is a fault of its own",
                ));
            }
            _ => raised.take_if(|_| may_leave).map_or(Ok(()), Err)?,
        }
    }
}
