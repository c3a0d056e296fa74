//! Has the learner converged? Leftover transient looks exactly like bias, and extrapolation
//! amplifies it.
//!
//! No test here compares an entry's own error with its interval, so "ok" does not vouch for
//! coverage by looking at the answer.

mod decay;
mod diagnosis;
mod stuck;
mod suggestions;
mod visits;
mod warnings;

pub(super) use decay::diagnose_decay;
pub(super) use diagnosis::Diagnosis;
pub(super) use visits::MIN_RELAXATIONS;

/// Visits this far below what was to be expected are no accident.
const STARVATION: f64 = 100.0;
