//! Long work without the interpreter's lock, and its errors.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use qbias::{Dialect, Error, Observer};

/// Too short to notice after Ctrl-C.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// That of a program's main thread, on which the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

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
    let (sender, receiver) = channel();
    let is_stopped = Arc::new(AtomicBool::new(false));
    let seen = is_stopped.clone();
    let receiver = Mutex::new(receiver);
    let observer = move |_| {
        if seen.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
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
            Ok(done) => return done.map_err(raise),
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| is_stopped.store(true, Relaxed))?
            }
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("qbias panicked, which is a bug"));
            }
        }
    }
}
