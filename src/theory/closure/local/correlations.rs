//! The correlations between the values v of different states, each state keeping only its largest.
//!
//! Neighbours in a grid bootstrap from the same later states, so their noise is largely the same, and cancels in the
//! gap between two actions that lead to them. Each vₛ is taken to move towards Σₙ W_sn vₙ at a rate rₛ, where
//! W = γ E[Dv] P. The covariances V between different states then satisfy the Lyapunov equation
//!
//! ```text
//! (rₛ + rₜ) V_st = rₛ Σₙ W_sn V_nt + rₜ Σₙ W_tn V_ns.
//! ```

use rayon::prelude::*;

use super::iterate::Partners;
use super::links::sums_by_index;
use super::{Iterate, LocalClosure};

/// In a grid, so many states lie within three steps.
const MAX_PARTNERS: usize = 24;
/// Smaller correlations change a gap's standard deviation by under 1%.
const LEAST_CORRELATION: f64 = 0.02;

impl LocalClosure<'_> {
    /// One pass over the equation, with the `iterate`'s correlations on its right side. By state.
    pub(super) fn correlations(&self, iterate: &Iterate) -> Vec<Partners> {
        let states = self.problem.dynamics.states();
        let rates: Vec<f64> = (0..states).map(|state| self.row_rate(iterate, state)).collect();
        let deviations: Vec<f64> =
            iterate.values.iter().map(|value| value.variance.sqrt()).collect();
        let first_term = |state: usize| {
            let mut terms = Partners::new();
            for link in &self.links[state] {
                let slopes = &iterate.rows[state].slopes;
                let slope: f64 = link.actions.iter().map(|&(action, p)| slopes[action] * p).sum();
                let weight = self.problem.dynamics.discount * slope * deviations[link.next]
                    / deviations[state];
                if !weight.is_finite() || weight.abs() < LEAST_CORRELATION / 2.0 {
                    continue;
                }
                for (other, correlation) in iterate.correlations_with(link.next) {
                    let share = rates[state] / (rates[state] + rates[other]);
                    if other != state {
                        terms.push((other, share * weight * correlation));
                    }
                }
            }
            largest_sums(terms, LEAST_CORRELATION / 2.0)
        };
        let first_terms: Vec<Partners> = (0..states).into_par_iter().map(first_term).collect();

        // The second term of one state is the first term of the other.
        let mut both = first_terms.clone();
        for (state, terms) in first_terms.into_iter().enumerate() {
            for (other, term) in terms {
                both[other].push((state, term));
            }
        }
        both.into_par_iter().map(|terms| largest_sums(terms, LEAST_CORRELATION)).collect()
    }
}

impl Iterate {
    /// The state's partners, and the state itself.
    pub(super) fn correlations_with(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        self.correlations[state]
            .iter()
            .map(|&(other, correlation)| (other, correlation.clamp(-1.0, 1.0)))
            .chain([(state, 1.0)])
    }
}

/// Adds up the terms of each state, and keeps the largest sums that exceed `least`.
fn largest_sums(terms: Partners, least: f64) -> Partners {
    let mut sums = sums_by_index(terms);
    sums.retain(|(_, sum)| sum.abs() > least);
    if sums.len() > MAX_PARTNERS {
        sums.select_nth_unstable_by(MAX_PARTNERS, |a, b| b.1.abs().total_cmp(&a.1.abs()));
        sums.truncate(MAX_PARTNERS);
    }
    sums
}
