//! Has the learner converged? Leftover transient looks exactly like bias, and extrapolation
//! amplifies it.
//!
//! No test here compares a noisy entry's own error with its interval, so "ok" does not vouch for
//! coverage by looking at the answer.

mod decay;
mod diagnosis;
mod features;
mod greedy;
mod noise;
mod progress;
mod stuck;
mod suggestions;
mod visits;
mod warnings;

pub(super) use decay::diagnose_decay;
pub(super) use diagnosis::Diagnosis;
pub(super) use features::FeatureDiagnosis;
pub(super) use noise::noiseless_entries;
pub(super) use progress::diagnose_progress;
pub(super) use visits::MIN_RELAXATIONS;

/// Visits this far below what was to be expected are no accident.
const STARVATION: f64 = 100.0;
