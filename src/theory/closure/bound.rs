//! The largest values that the table can hold.
//!
//! Where rewards are bounded, so is the table. The closures give each entry a distribution with normal tails, which
//! ignore that bound. With many nearly tied actions and a discount near 1, or with large rewards at a large step size,
//! the maximum over those tails can put the predicted means far above it.

use crate::linalg::sup_norm;
use crate::sa::Noise;
use crate::td::greedy::maximum;
use crate::td::{Problem, Properties};

/// Values count as equal within this share of the largest one. An entry without noise sits exactly on its bound.
const ROUNDING: f64 = 1e-9;
/// Limits the time at a discount near 1. Bounds that still rise then are extrapolated.
const MAX_SWEEPS: usize = 1000;

/// The largest v that each state can have: the return of its luckiest outcomes, which may be infinite. A table that is below
/// U stays below it.
///
/// ```text
/// U(s, a) = max over outcomes (r, s′) of r + γ maxₐ′ U(s′, a′).
/// ```
pub(super) fn largest_values(problem: &Problem<'_>) -> Vec<f64> {
    let dynamics = &problem.dynamics;
    let discount = dynamics.discount;
    // Other rules, such as soft Q's, can give a v above every entry of its row. At γ = 0, v has no effect.
    if !problem.algorithm.method.is_maximum() || discount == 0.0 {
        return vec![f64::INFINITY; dynamics.states()];
    }
    let by_state =
        |bounds: &[f64]| dynamics.rows().map(|row| maximum(&bounds[row])).collect::<Vec<f64>>();

    // Value iteration from the fixed point rises towards U.
    let mut bounds = problem.fixed_point.clone();
    let rounding = ROUNDING * sup_norm(bounds.iter().copied());
    let mut largest_rise = 0.0;
    for _ in 0..MAX_SWEEPS {
        let values = by_state(&bounds);
        largest_rise = 0.0;
        for (entry, bound) in bounds.iter_mut().enumerate() {
            let before = *bound;
            for outcome in dynamics.outcomes(entry) {
                let later = outcome.next.map_or(0.0, |next| discount * values[next]);
                *bound = bound.max(outcome.reward + largest_noise(outcome.noise) + later);
            }
            if *bound > before {
                largest_rise = f64::max(largest_rise, *bound - before);
            }
        }
        if largest_rise <= rounding {
            return by_state(&bounds);
        }
    }
    // Each further sweep would rise by at most γ times as much as the one before it.
    for bound in &mut bounds {
        *bound += largest_rise * discount / (1.0 - discount);
    }
    by_state(&bounds)
}

fn largest_noise(noise: Noise) -> f64 {
    match noise {
        Noise::Normal { sd } if sd > 0.0 => f64::INFINITY,
        bounded => bounded.scaled_shape().0,
    }
}
