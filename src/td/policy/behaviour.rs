//! What a behaviour policy must say about itself.

use crate::sa::Scalar;

/// How a policy's probabilities follow the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QDependence {
    /// Not at all, so all step sizes see the same trajectory.
    None,
    /// They jump where the greedy action changes, and are constant elsewhere.
    Jumps,
    Smooth,
}

/// A policy's definition. `row` holds one state's values, and `first_entry` says which state that is.
pub(crate) trait Behaviour {
    /// π(· | row).
    fn probabilities<T: Scalar>(&self, first_entry: usize, row: &[T], out: &mut [T]);

    /// Σₐ π(a | row) row(a).
    fn expectation<T: Scalar>(&self, first_entry: usize, row: &[T]) -> T;

    /// The derivative of that by each value. The default, π itself, suits probabilities that are locally constant.
    fn expectation_slopes(&self, first_entry: usize, row: &[f64]) -> Vec<f64> {
        let mut slopes = vec![0.0; row.len()];
        self.probabilities(first_entry, row, &mut slopes);
        slopes
    }

    fn q_dependence(&self) -> QDependence;

    /// The difference of values over which a smooth policy changes its odds by a factor of e.
    fn temperature(&self) -> Option<f64> {
        None
    }

    /// Draws an action from 64 random bits.
    fn sample(&self, first_entry: usize, row: &[f64], bits: u64) -> usize;
}
