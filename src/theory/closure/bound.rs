//! Checking a closure's answer against the largest value that an entry can hold.
//!
//! Where rewards are bounded, so is the table. The closures give each entry a distribution with normal tails, which
//! ignore that bound. Their error is small until the maximisation bias brings the values near it. That takes many nearly
//! tied actions and a discount near 1, and the closures then predict far too much.

use super::result::BiasByCause;
use crate::linalg::sup_norm;
use crate::sa::Noise;
use crate::td::{Problem, Properties};

/// An entry without noise can sit exactly on the bound. This share of the largest value allows for its rounding.
const ROUNDING: f64 = 1e-9;

/// If a predicted mean is above the bound, records the bound and makes each uncertainty at least as large as its bias.
/// The error spreads to every entry that bootstraps from such a mean, so entries below the bound are not spared.
pub(super) fn check_against_bound(problem: &Problem<'_>, found: &mut BiasByCause) {
    let Some(bound) = upper_bound(problem) else { return };
    let rounding = ROUNDING * sup_norm(problem.fixed_point.iter().copied());
    let mut means = problem.fixed_point.iter().zip(&found.bias).map(|(value, bias)| value + bias);
    if means.any(|mean| mean > bound + rounding) {
        found.exceeded_bound = Some(bound);
        for (uncertainty, bias) in found.uncertainty.iter_mut().zip(&found.bias) {
            *uncertainty = uncertainty.max(bias.abs());
        }
    }
}

/// A value U that no target exceeds while the table is at most U, so that the table stays below it:
///
/// ```text
/// U = max(largest reward that ends an episode, largest other reward / (1 − γ)).
/// ```
///
/// There is none for normal reward noise, or for a rule such as soft Q, whose v can exceed every entry of its row.
fn upper_bound(problem: &Problem<'_>) -> Option<f64> {
    if !problem.algorithm.method.is_maximum() {
        return None;
    }
    let dynamics = &problem.dynamics;
    let mut bound = f64::NEG_INFINITY;
    for entry in 0..dynamics.entries() {
        for outcome in dynamics.outcomes(entry) {
            let largest_noise = match outcome.noise {
                Noise::None => 0.0,
                Noise::Normal { sd } if sd > 0.0 => return None,
                Noise::Normal { .. } => 0.0,
                Noise::Uniform { half_width } => half_width,
                Noise::Coin { size } => size,
            };
            let reward = outcome.reward + largest_noise;
            if outcome.next.is_none() {
                bound = bound.max(reward);
            } else if dynamics.discount < 1.0 {
                bound = bound.max(reward / (1.0 - dynamics.discount));
            } else if reward > 0.0 {
                return None;
            }
        }
    }
    bound.is_finite().then_some(bound)
}
