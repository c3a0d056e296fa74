//! A learner's tables with their running averages.

use crate::mdp::Dynamics;
use crate::td::rows::{Rows, cell, entries_of_cells};

/// One or several Q tables. A *cell* is one entry of one table.
#[derive(Clone)]
pub(crate) struct Tables<'a> {
    dynamics: &'a Dynamics,
    pub(crate) count: usize,
    /// By cell.
    pub(crate) values: Vec<f64>,
    /// Σ Δₖ (N − k) by cell, over the changes Δₖ since the last stop. The mean of θ₁ … θ_N is θ₀ plus this over N, so
    /// averaging costs O(1) a change.
    pub(crate) weighted_changes: Vec<f64>,
    /// N − k: the steps up to the next stop, with the present one. The engine sets it.
    pub(crate) remaining: f64,
}

impl<'a> Tables<'a> {
    /// So many copies of a table.
    pub fn new(dynamics: &'a Dynamics, count: usize, table: &[f64]) -> Self {
        let values: Vec<f64> =
            entries_of_cells(dynamics, count).map(|entry| table[entry]).collect();
        Self { dynamics, count, weighted_changes: vec![0.0; values.len()], values, remaining: 0.0 }
    }

    /// Q(state, ·) in each table.
    #[inline(always)]
    pub fn rows(&self, state: usize) -> Rows<'_, f64> {
        Rows::within(&self.values, self.dynamics.row(state), self.count)
    }

    #[inline(always)]
    pub fn cell(&self, table: usize, state: usize, action: usize) -> usize {
        cell(&self.dynamics.row(state), self.count, table, action)
    }

    #[inline(always)]
    pub fn get(&self, cell: usize) -> f64 {
        self.values[cell]
    }

    /// Changes a value and keeps its average. A step may change any number of cells, and any cell several times.
    #[inline(always)]
    pub fn add(&mut self, cell: usize, change: f64) {
        let old = self.values[cell];
        let new = old + change;
        self.values[cell] = new;
        // New minus old, not `change`: increments that round away in Q would pile up as false bias.
        self.weighted_changes[cell] += (new - old) * self.remaining;
    }
}
