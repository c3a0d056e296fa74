//! A learner's tables with their running averages, and its step size.

use super::vector::Isa;
use crate::mdp::Dynamics;
use crate::td::Rate;
use crate::td::rows::{Rows, cell, entries_of_cells};

/// One or several Q tables. A *cell* is one entry of one table.
#[derive(Clone)]
pub(super) struct Tables<'a> {
    dynamics: &'a Dynamics,
    count: usize,
    /// By cell.
    pub(super) values: Vec<f64>,
    /// Σ Δₖ (N − k) by cell, over the changes Δₖ since the last stop. The mean of θ₁ … θ_N is θ₀ plus this over N, so
    /// averaging costs O(1) a change.
    pub(super) weighted_changes: Vec<f64>,
    /// N − k: the steps up to the next stop, with the present one. The engine sets it.
    pub(super) remaining: f64,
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

    /// Begins to fetch the first values and sums of the state with this first entry.
    #[inline(always)]
    pub(super) fn prefetch_rows(&self, isa: impl Isa, first_entry: usize) {
        if self.count > 0 {
            for numbers in [&self.values, &self.weighted_changes] {
                let first = numbers.as_ptr().wrapping_add(self.count * first_entry);
                isa.prefetch(first.cast::<[f64; 16]>());
            }
        }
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

/// A learner's step size, with the counts that it decays by.
pub(super) struct StepSize {
    rate: Rate,
    /// The updates so far: of each cell, or of all together.
    counts: Vec<u64>,
}

impl StepSize {
    pub fn new(rate: Rate, cells: usize) -> Self {
        let counts = match rate {
            Rate::Decaying(decay) if decay.counts_visits => cells,
            Rate::Decaying(_) | Rate::Constant(_) => 1,
        };
        Self { rate, counts: vec![0; counts] }
    }

    /// α for an update of this cell, which is counted.
    #[inline(always)]
    pub fn for_update_of(&mut self, cell: usize) -> f64 {
        match self.rate {
            Rate::Constant(alpha) => alpha,
            Rate::Decaying(decay) => {
                let count = &mut self.counts[if decay.counts_visits { cell } else { 0 }];
                *count += 1;
                decay.after(*count - 1)
            }
        }
    }
}
