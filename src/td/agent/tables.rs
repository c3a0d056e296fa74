//! A learner's tables with their running averages.

use crate::mdp::Dynamics;
use crate::td::divergence::finite_or_marked;
use crate::td::rows::{Rows, coordinate};

/// An [`Agent`](super::Agent)'s Q tables. A *coordinate* is one entry of one table. Indices out of range panic, as they do for a slice.
#[derive(Clone)]
pub struct Tables<'a> {
    dynamics: &'a Dynamics,
    pub(crate) count: usize,
    /// By coordinate.
    pub(crate) values: Vec<f64>,
    /// Σ Δₖ (N − k) by coordinate, over the changes Δₖ since the last stop. The mean of θ₁ … θ_N is θ₀ plus this over N, so
    /// averaging costs O(1) a change.
    pub(crate) weighted_changes: Vec<f64>,
    /// N − k: the steps up to the next stop, with the present one. The engine sets it.
    pub(crate) remaining: f64,
}

impl<'a> Tables<'a> {
    /// From the `values` of all coordinates.
    pub(crate) fn new(dynamics: &'a Dynamics, values: Vec<f64>) -> Self {
        let count = values.len() / dynamics.entries();
        Self { dynamics, count, weighted_changes: vec![0.0; values.len()], values, remaining: 0.0 }
    }

    /// Q(state, ·) in each table.
    #[inline(always)]
    pub(crate) fn rows(&self, state: usize) -> Rows<'_, f64> {
        Rows::within(&self.values, self.dynamics.row(state), self.count)
    }

    /// The same in `values`, which are laid out as these tables' are.
    pub(crate) fn rows_in<'b>(&self, values: &'b [f64], state: usize) -> Rows<'b, f64> {
        Rows::within(values, self.dynamics.row(state), self.count)
    }

    /// γ.
    pub fn discount(&self) -> f64 {
        self.dynamics.discount
    }

    /// The number of states, without the terminal ones.
    pub fn states(&self) -> usize {
        self.dynamics.states()
    }

    /// The number of coordinates.
    pub fn coordinates(&self) -> usize {
        self.values.len()
    }

    /// Q(state, ·) in one table.
    pub fn row(&self, table: usize, state: usize) -> &[f64] {
        self.rows(state).table(table)
    }

    /// The coordinate of Q(state, action) in one table.
    pub fn coordinate(&self, table: usize, state: usize, action: usize) -> usize {
        assert!(
            table < self.count && action < self.dynamics.row(state).len(),
            "no such table or action"
        );
        coordinate(&self.dynamics.row(state), self.count, table, action)
    }

    /// A coordinate's value.
    #[inline(always)]
    pub fn get(&self, coordinate: usize) -> f64 {
        self.values[coordinate]
    }

    /// Changes a value and keeps its average. A step may change any number of coordinates, and any coordinate several times.
    /// If the value becomes NaN or infinite, the run ends with an error.
    pub fn add(&mut self, coordinate: usize, change: f64) {
        self.set(coordinate, finite_or_marked(self.values[coordinate] + change));
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, coordinate: usize, new: f64) {
        let old = self.values[coordinate];
        self.values[coordinate] = new;
        // New minus old, not the increment: increments that round away in Q would pile up as false bias.
        self.weighted_changes[coordinate] += (new - old) * self.remaining;
    }
}
