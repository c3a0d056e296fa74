//! Watching and stopping long work.

use std::ops::ControlFlow;

/// How far the work has come: in updates of a table, or for a prediction in rounds of its iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The updates so far, over all replicas and step sizes.
    pub done: u64,
    /// The updates in all.
    pub total: u64,
}

/// Is called from the working threads every few milliseconds. Any closure from [`Progress`] to
/// [`ControlFlow`] is one.
pub trait Observer: Sync {
    /// Returning `Break` ends the work with [`Error::Cancelled`](super::Error::Cancelled).
    fn progress(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()> + Sync> Observer for F {
    fn progress(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}
