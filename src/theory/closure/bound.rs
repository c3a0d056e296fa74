//! The largest values that the table can hold.
//!
//! Where rewards are bounded, so is the table. The closures give each entry a distribution with normal tails, which
//! ignore that bound. With many nearly tied actions and a discount near 1, or with large rewards at a large step size,
//! the maximum over those tails can put the predicted means far above it.

use crate::linalg::{l2_norm, sup_norm};
use crate::sa::Noise;
use crate::td::greedy::maximum;
use crate::td::{Problem, Properties};

/// Predicted means may exceed their bounds by this share of the bias, in L2 norm. The closures' integration errs as much.
const ALLOWED_EXCESS: f64 = 0.01;
/// Values count as equal within this share of the largest one. An entry without noise sits exactly on its bound.
const ROUNDING: f64 = 1e-9;
/// Limits the time at a discount near 1. Bounds that still rise then are extrapolated.
const MAX_SWEEPS: usize = 1000;

/// The return of the luckiest outcomes, which may be infinite. A table that is below it stays below it.
///
/// ```text
/// U(s, a) = max over outcomes (r, s′) of r + γ maxₐ′ U(s′, a′).
/// ```
pub(super) struct UpperBounds<'a> {
    problem: &'a Problem<'a>,
    by_entry: Vec<f64>,
}

impl<'a> UpperBounds<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let dynamics = &problem.dynamics;
        let discount = dynamics.discount;
        // Other rules, such as soft Q's, can give a v above every entry of its row. At γ = 0, v has no effect.
        if !problem.algorithm.method.is_maximum() || discount == 0.0 {
            return Self { problem, by_entry: vec![f64::INFINITY; dynamics.entries()] };
        }

        // Value iteration from the fixed point rises towards U.
        let mut bounds = Self { problem, by_entry: problem.fixed_point.clone() };
        let rounding = bounds.rounding();
        let mut largest_rise = 0.0;
        for _ in 0..MAX_SWEEPS {
            let values = bounds.by_state();
            largest_rise = 0.0;
            for (entry, bound) in bounds.by_entry.iter_mut().enumerate() {
                let before = *bound;
                for outcome in dynamics.outcomes(entry) {
                    let later = outcome.next.map_or(0.0, |next| discount * values[next]);
                    *bound = bound.max(outcome.reward + largest_value(outcome.noise) + later);
                }
                if *bound > before {
                    largest_rise = f64::max(largest_rise, *bound - before);
                }
            }
            if largest_rise <= rounding {
                return bounds;
            }
        }
        // Each further sweep would rise by at most γ times as much as the one before it.
        for bound in &mut bounds.by_entry {
            *bound += largest_rise * discount / (1.0 - discount);
        }
        bounds
    }

    /// The largest v that each state can have.
    pub fn by_state(&self) -> Vec<f64> {
        self.problem.dynamics.rows().map(|row| maximum(&self.by_entry[row])).collect()
    }

    /// Whether the means that this `bias` predicts are above the bounds.
    pub fn are_exceeded_by(&self, bias: &[f64]) -> bool {
        let mut excesses = Vec::new();
        for (entry, bound) in self.by_entry.iter().enumerate() {
            let mean = self.problem.fixed_point[entry] + bias[entry];
            excesses.push((mean - bound).max(0.0));
        }
        l2_norm(excesses) > ALLOWED_EXCESS * l2_norm(bias.iter().copied()) + self.rounding()
    }

    fn rounding(&self) -> f64 {
        ROUNDING * sup_norm(self.problem.fixed_point.iter().copied())
    }
}

fn largest_value(noise: Noise) -> f64 {
    match noise {
        Noise::Normal { sd } if sd > 0.0 => f64::INFINITY,
        bounded => bounded.scaled_shape().0,
    }
}
