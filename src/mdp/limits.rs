//! Limits on size, well above real use, and the checks on single numbers.

use super::{Dynamics, MdpErrorKind};
use crate::linalg::sup_norm;
use crate::sa::Noise;

/// Some three million table rows, which take about a gigabyte to parse.
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;
/// A dense array for 4000 states and 16 actions. Two are held at once.
pub(super) const MAX_ARRAY_BYTES: u64 = 2 << 30;
/// The format itself nests five brackets deep.
pub(super) const MAX_NESTING: usize = 32;
/// Ten times the largest models that the solvers are meant for.
pub(super) const MAX_STATES: u64 = 1_000_000;
/// Eight actions in each of the most states.
pub(super) const MAX_ENTRIES: u64 = 8_000_000;
/// A model and its sampler take about 130 bytes an outcome, so some 4 GB here.
pub(super) const MAX_OUTCOMES: u64 = 30_000_000;
/// The square of a reward, times any horizon and any number of steps, must stay finite.
pub(crate) const MAX_MAGNITUDE: f64 = 1e100;
/// Six printed decimals, as in 3 × 0.333333, are within this of summing to 1.
pub(super) const SUM_TOLERANCE: f64 = 1e-5;

pub(super) fn check_count(what: &'static str, count: u64, limit: u64) -> Result<(), MdpErrorKind> {
    if count <= limit { Ok(()) } else { Err(MdpErrorKind::TooLarge { what, count, limit }) }
}

pub(super) fn check_sizes(states: u64, entries: u64, outcomes: u64) -> Result<(), MdpErrorKind> {
    check_count("states", states, MAX_STATES)?;
    check_count("state-action pairs", entries, MAX_ENTRIES)?;
    check_count("transitions", outcomes, MAX_OUTCOMES)
}

/// The error for a number that is not what it must be. `what` is built only when it is needed.
pub(super) fn require(
    holds: bool,
    what: impl FnOnce() -> String,
    value: f64,
    expected: &'static str,
) -> Result<(), MdpErrorKind> {
    if holds { Ok(()) } else { Err(MdpErrorKind::BadNumber { what: what(), value, expected }) }
}

pub(crate) fn check_fraction(
    value: f64,
    what: impl FnOnce() -> String,
) -> Result<(), MdpErrorKind> {
    require((0.0..=1.0).contains(&value), what, value, "between 0 and 1")
}

/// Whether a probability is 0, or below 0 by rounding alone, as 1 − 0.9 − 0.1 is.
pub(super) fn is_impossible(probability: f64) -> bool {
    /// A few units in the last place of a single-precision 1.
    const ROUNDING: f64 = 1e-6;
    (-ROUNDING..=0.0).contains(&probability)
}

/// The probability, with rounding below 0 removed. It may pass 1 by as much as a sum may.
pub(super) fn check_probability(
    value: f64,
    what: impl FnOnce() -> String,
) -> Result<f64, MdpErrorKind> {
    if is_impossible(value) {
        return Ok(0.0);
    }
    require((0.0..=1.0 + SUM_TOLERANCE).contains(&value), what, value, "between 0 and 1")?;
    Ok(value)
}

pub(super) fn check_reward(value: f64, what: impl FnOnce() -> String) -> Result<(), MdpErrorKind> {
    require(value.abs() <= MAX_MAGNITUDE, what, value, "a finite number, at most 1e100 in size")
}

pub(super) fn check_noise(noise: Noise, what: impl FnOnce() -> String) -> Result<(), MdpErrorKind> {
    let (scale, _) = noise.scaled_shape();
    require((0.0..=MAX_MAGNITUDE).contains(&scale), what, scale, "a finite number from 0 to 1e100")
}

/// The squares of still smaller rewards would underflow, and all variances with them.
pub(super) fn check_scale(dynamics: &Dynamics) -> Result<(), MdpErrorKind> {
    let largest =
        sup_norm(dynamics.all_outcomes().iter().flat_map(|o| [o.reward, o.noise.scaled_shape().0]));
    let is_safe = largest == 0.0 || largest >= 1.0 / MAX_MAGNITUDE;
    require(
        is_safe,
        || "the largest reward or noise".into(),
        largest,
        "0 or at least 1e-100 in size",
    )
}

/// Checks that probabilities sum to nearly 1, so that dividing by the sum is harmless.
pub(super) fn check_sum(sum: f64, what: impl FnOnce() -> String) -> Result<(), MdpErrorKind> {
    // The slack admits a sum that is off by the tolerance itself, such as 3 × 0.33333.
    if (sum - 1.0).abs() <= SUM_TOLERANCE * (1.0 + 1e-6) {
        Ok(())
    } else {
        Err(MdpErrorKind::BadSum { what: what(), sum })
    }
}
