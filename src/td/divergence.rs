//! How the simulator notices that a method has diverged.
//!
//! A value that is NaN or too large is replaced by one huge number. The tables then stay finite, as the engines need them to,
//! and the average that holds that number shows afterwards what happened.

/// Its square is still finite.
const MARK: f64 = 1e150;
/// Far above any value of a model, whose rewards are at most 10¹⁰⁰, and far below what the mark leaves in an average of 10¹⁵
/// steps.
const THRESHOLD: f64 = 1e125;

#[inline(always)]
pub(crate) fn finite_or_marked(value: f64) -> f64 {
    if value.abs() <= MARK { value } else { MARK }
}

pub(crate) fn has_diverged(table: &[f64]) -> bool {
    table.iter().any(|value| value.is_nan() || value.abs() > THRESHOLD)
}
