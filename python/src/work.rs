//! Long work without the interpreter's lock, and its errors.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use qbias::{Dialect, Error, Observer, Progress};

/// Too short to notice after Ctrl-C.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// That of a program's main thread, on which the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// What the working threads and the waiting one tell each other.
#[derive(Default)]
struct Shared {
    is_stopped: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.message().render(Dialect::Python);
    match error {
        _ if error.is_bad_input() => PyValueError::new_err(message),
        Error::Io { .. } => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Does `work` on a thread of its own, and looks for signals meanwhile. After one, a simulation stops within milliseconds. A
/// solve cannot be stopped, so it is left to finish unseen.
pub fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&dyn Observer) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    with_progress(py, None, work)
}

/// As [`interruptibly`]. While it waits, and at the end, it calls `progress` with the updates that are done and those in all.
pub fn with_progress<T: Send + 'static>(
    py: Python<'_>,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(&dyn Observer) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = channel();
    let shared = Arc::new(Shared::default());
    let seen = shared.clone();
    let receiver = Mutex::new(receiver);
    let observer = move |progress: Progress| {
        seen.done.fetch_max(progress.done, Relaxed);
        seen.total.store(progress.total, Relaxed);
        if seen.is_stopped.load(Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let report = || match (&progress, shared.total.load(Relaxed)) {
        (Some(progress), total @ 1..) => {
            progress.call1(py, (shared.done.load(Relaxed), total)).map(drop)
        }
        _ => Ok(()),
    };
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || drop(sender.send(work(&observer))))?;
    loop {
        match py.detach(|| {
            receiver.lock().map_or(Err(RecvTimeoutError::Disconnected), |receiver| {
                receiver.recv_timeout(SIGNAL_CHECK_INTERVAL)
            })
        }) {
            Ok(done) => return report().and(done.map_err(raise)),
            Err(RecvTimeoutError::Timeout) => {
                let went_on = py.check_signals().and_then(|()| report());
                went_on.inspect_err(|_| shared.is_stopped.store(true, Relaxed))?
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("qbias panicked, which is a bug"));
            }
        }
    }
}
