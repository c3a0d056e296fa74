//! Checking a closure's answer against the largest value that each entry can hold.
//!
//! Where rewards are bounded, so is the table. The closures give each entry a distribution with normal tails, which
//! ignore that bound. Their error is small until the maximisation bias brings the values near it. That takes many nearly
//! tied actions and a discount near 1, and the closures then predict far too much.

use super::result::BiasByCause;
use crate::linalg::{l2_norm, sup_norm};
use crate::sa::Noise;
use crate::td::{Problem, Properties};

/// The predicted means may exceed their bounds by this share of the bias, in L2 norm. The closures' integration errs as much.
const ALLOWED_EXCESS: f64 = 0.01;
/// Values count as equal within this share of the largest one. An entry without noise sits exactly on its bound.
const ROUNDING: f64 = 1e-9;
/// Bounds that still rise after so many sweeps may be infinite, and so say nothing.
const MAX_SWEEPS: usize = 1000;

/// If the predicted means are above their bounds, records that and makes each uncertainty at least as large as its bias.
/// The error spreads to every entry that bootstraps from such a mean, so this holds for the entries below their bounds too.
pub(super) fn check_against_bounds(problem: &Problem<'_>, found: &mut BiasByCause) {
    found.exceeds_bounds = exceeds_bounds(problem, &found.bias);
    if found.exceeds_bounds {
        for (uncertainty, bias) in found.uncertainty.iter_mut().zip(&found.bias) {
            *uncertainty = uncertainty.max(bias.abs());
        }
    }
}

/// A table that is below the return of the luckiest outcomes stays below it. That return solves
///
/// ```text
/// U(s, a) = max over outcomes (r, s′) of r + γ maxₐ′ U(s′, a′).
/// ```
///
/// Value iteration from the fixed point rises towards U, so it can stop as soon as it has passed the predicted means.
fn exceeds_bounds(problem: &Problem<'_>, bias: &[f64]) -> bool {
    // Other rules, such as soft Q's, can give a v above every entry of its row.
    if !problem.algorithm.method.is_maximum() {
        return false;
    }
    let dynamics = &problem.dynamics;
    let rounding = ROUNDING * sup_norm(problem.fixed_point.iter().copied());
    let allowed = ALLOWED_EXCESS * l2_norm(bias.iter().copied()) + rounding;
    let mut bounds = problem.fixed_point.clone();
    for _ in 0..MAX_SWEEPS {
        let values = problem.values(&bounds);
        let mut has_risen = false;
        let mut excesses = Vec::new();
        for (entry, bound) in bounds.iter_mut().enumerate() {
            for outcome in dynamics.outcomes(entry) {
                let later = outcome.next.map_or(0.0, |next| dynamics.discount * values[next]);
                let target = outcome.reward + largest_value(outcome.noise) + later;
                has_risen |= target > *bound + rounding;
                *bound = bound.max(target);
            }
            let mean = problem.fixed_point[entry] + bias[entry];
            excesses.push((mean - *bound).max(0.0));
        }
        if l2_norm(excesses) <= allowed {
            return false;
        }
        if !has_risen {
            return true;
        }
    }
    false
}

fn largest_value(noise: Noise) -> f64 {
    match noise {
        Noise::Normal { sd } if sd > 0.0 => f64::INFINITY,
        bounded => bounded.scaled_shape().0,
    }
}
