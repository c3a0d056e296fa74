//! The stationary mean of a linear learner with features.
//!
//! E[θ − θ*; X = x] is closed under a step (Hu and Syed, 2019). Write it as πₓ m + cₓ, with the offsets c summing to 0. A transition
//! from x with probability p then has the mean TD error, times its share of the steps,
//!
//! ```text
//! ρ = p (πₓ δ* + gᵀ(πₓ m + cₓ)).
//! ```
//!
//! The bias m makes Σ ρ φ vanish, and c = α U Z, where U has Σ ρ φ over the transitions into each node.

use std::ops::ControlFlow;

use faer::{Mat, MatRef};

use super::LinearisedLearner;
use crate::linalg::{Anderson, Lu, SparseChain, sup_norm};
use crate::theory::TheoryError;

/// Z is dense, and each round multiplies by it: at most some hundredths of a second.
const MAX_NODES: usize = 1500;
const MAX_PRODUCT: usize = 200_000_000;
/// The iteration ends when it changes no offset by more than this share of the largest.
const TOLERANCE: f64 = 1e-10;
/// A chain that mixes fast takes about ten rounds.
const MAX_ROUNDS: usize = 1000;
/// The rounds that the acceleration remembers.
const DEPTH: usize = 40;

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

impl LinearisedLearner<'_> {
    /// Φm at each of the `alphas`. The learner must be stable there.
    pub fn exact_biases(
        &self,
        alphas: &[f64],
        go_on: &dyn Fn() -> ControlFlow<()>,
    ) -> Result<Vec<Option<Vec<f64>>>, TheoryError> {
        if self.nodes > MAX_NODES || self.nodes.pow(2) * self.features.dimension() > MAX_PRODUCT {
            return Err(TheoryError::TooLargeForExact);
        }
        let moves =
            self.transitions.iter().map(|own| own.step).chain(self.restarts.iter().copied());
        let chain = SparseChain::new(self.nodes, moves.collect())?;
        let deviation = chain.excess_visits_matrix()?;
        let system = Lu::new((-&self.jacobian).as_ref());
        let bias_at = |&alpha: &f64| {
            let mut offsets = vec![0.0; self.features.dimension() * self.nodes];
            let mut anderson = Anderson::new(DEPTH, 1.0);
            for _ in 0..MAX_ROUNDS {
                let (mean, arrivals) =
                    self.mean_and_arrivals(&chain.stationary, &system, &offsets)?;
                let next = alpha * arrivals * deviation.transpose();
                let next = next.col_iter().flat_map(|column| column.iter());
                let correction: Vec<f64> =
                    next.zip(&offsets).map(|(next, last)| next - last).collect();
                if sup_norm(correction.iter().copied())
                    <= TOLERANCE * sup_norm(offsets.iter().copied())
                {
                    return Some(self.features.table(&mean));
                }
                go_on().continue_value()?;
                for (offset, change) in offsets.iter_mut().zip(anderson.step(correction)) {
                    *offset += change;
                }
            }
            None
        };
        Ok(alphas.iter().map(bias_at).collect())
    }

    /// m and U, for these `offsets` by node and then feature. The `system` is −H.
    fn mean_and_arrivals(
        &self,
        stationary: &[f64],
        system: &Lu,
        offsets: &[f64],
    ) -> Option<(Vec<f64>, Mat<f64>)> {
        let dimension = self.features.dimension();
        let offsets = MatRef::from_column_major_slice(offsets, dimension, self.nodes);
        let mut td_errors = Vec::new();
        let mut by_entry = vec![0.0; self.features.entries()];
        for own in &self.transitions {
            let of_offset: f64 = own
                .gradient
                .iter()
                .zip(offsets.col(own.step.from).iter())
                .map(|(g, c)| g * c)
                .sum();
            let td_error =
                own.step.probability * (stationary[own.step.from] * own.td_error + of_offset);
            by_entry[own.entry] += td_error;
            td_errors.push(td_error);
        }
        let mean = system.solve_vector(&self.features.combine(&by_entry)).ok()?;
        let mut arrivals = Mat::zeros(dimension, self.nodes);
        for (own, td_error) in self.transitions.iter().zip(td_errors) {
            let of_mean =
                own.step.probability * stationary[own.step.from] * dot(&own.gradient, &mean);
            self.features.add_row(
                own.entry,
                td_error + of_mean,
                arrivals.col_as_slice_mut(own.step.to),
            );
        }
        Some((mean, arrivals))
    }
}
