//! What a learner leaves behind: averages between the stops of its schedule.

use std::ops::Range;

use super::diary::{Episode, Pen};
use super::{Schedule, Simulator};
use crate::td::Rate;
use crate::td::rows::entries_of_cells;

/// Sums over the updates of one cell since the last stop.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// Σ Δₖ (N − k). The mean of θ₁ … θ_N is θ₀ plus this over N, so averaging costs O(1) a step.
    pub weighted_change: f64,
    pub visits: u64,
}

impl Tally {
    /// The cell's new value, with `remaining` = N − k.
    #[inline(always)]
    pub fn update(&mut self, old: f64, alpha: f64, target: f64, remaining: f64) -> f64 {
        let new = old + alpha * (target - old);
        // New minus old, not αδ: increments that round away in Q would pile up as false bias.
        self.weighted_change += (new - old) * remaining;
        self.visits += 1;

        new
    }
}

/// A learner's tables and its books.
pub(super) struct Ledger {
    pub rate: Rate,
    pub cells: Vec<f64>,
    pub pen: Option<Pen>,
    /// Σ δ* by entry; empty without the control variate.
    pub controls: Vec<f64>,
    tallies: Vec<Tally>,
    at_last_stop: Vec<f64>,
}

impl Ledger {
    /// With each of the method's tables at `table`.
    pub fn starting(kernel: &Simulator<'_>, table: &[f64], rate: Rate) -> Self {
        let (dynamics, tables) = (&kernel.problem.dynamics, kernel.problem.algorithm.tables());
        let cells: Vec<f64> =
            entries_of_cells(dynamics, tables).map(|entry| table[entry]).collect();
        Self {
            rate,
            pen: None,
            controls: vec![0.0; if kernel.control.is_some() { table.len() } else { 0 }],
            tallies: vec![Tally::default(); cells.len()],
            at_last_stop: cells.clone(),
            cells,
        }
    }

    /// One for each of the schedule's rates, replica after replica.
    pub fn all_starting(
        kernel: &Simulator<'_>,
        schedule: &Schedule<'_>,
        replicas: usize,
    ) -> Vec<Self> {
        let rates = schedule.rates.repeat(replicas).into_iter();
        rates.map(|rate| Self::starting(kernel, schedule.table, rate)).collect()
    }

    #[inline(always)]
    pub fn update(&mut self, cell: usize, alpha: f64, target: f64, remaining: f64) {
        self.cells[cell] = self.tallies[cell].update(self.cells[cell], alpha, target, remaining);
    }

    /// Takes over a cell that was kept elsewhere.
    pub fn enter(&mut self, cell: usize, value: f64, tally: Tally) {
        (self.cells[cell], self.tallies[cell]) = (value, tally);
    }

    /// Adds visits that were counted elsewhere, and returns all since the last stop.
    pub fn count(&mut self, cell: usize, visits: u64) -> u64 {
        self.tallies[cell].visits += visits;
        self.tallies[cell].visits
    }

    /// What can be read off the open books, so many steps after the last stop and `left` before the next:
    /// θ₁ + … + θₜ = t θ₀ + Σ Δₖ (N − k) − (N − t)(θₜ − θ₀). The `earlier` stretches add their sums.
    pub fn glance(
        &self,
        (done, left): (u64, u64),
        earlier: &[Stretch],
        entry_of: &[usize],
        tables: usize,
    ) -> Snapshot {
        let (mut last, mut sum) =
            (vec![0.0; entry_of.len() / tables], vec![0.0; entry_of.len() / tables]);
        for (cell, &entry) in entry_of.iter().enumerate() {
            let (before, now) = (self.at_last_stop[cell], self.cells[cell]);
            last[entry] += now / tables as f64;
            sum[entry] += (done as f64 * before + self.tallies[cell].weighted_change
                - left as f64 * (now - before))
                / tables as f64;
        }
        for Stretch { steps, mean, .. } in earlier {
            sum.iter_mut()
                .zip(mean)
                .for_each(|(sum, mean)| *sum += (steps.end - steps.start) as f64 * mean);
        }
        Snapshot { last, sum }
    }

    /// Closes the books on the `steps` that have passed. `entry_of` gives each cell's entry.
    pub fn stop(&mut self, steps: Range<u64>, entry_of: &[usize], tables: usize) -> Stretch {
        let by_entry = |value: &dyn Fn(f64, f64, Tally) -> f64| {
            let mut sums = vec![0.0; entry_of.len() / tables];
            for (cell, &entry) in entry_of.iter().enumerate() {
                sums[entry] += value(self.at_last_stop[cell], self.cells[cell], self.tallies[cell]);
            }
            sums
        };
        let length = (steps.end - steps.start) as f64;
        let stretch = Stretch {
            steps,
            mean: by_entry(&|before, _, tally| {
                (before + tally.weighted_change / length) / tables as f64
            }),
            last: by_entry(&|_, now, _| now / tables as f64),
            visits: by_entry(&|_, _, tally| tally.visits as f64),
            innovation: self.rate.constant().map_or_else(Vec::new, |alpha| {
                self.controls
                    .iter()
                    .zip(by_entry(&|before, now, _| (now - before) / alpha))
                    .map(|(sum, moved)| sum - moved)
                    .collect()
            }),
        };
        self.tallies.fill(Tally::default());
        self.controls.fill(0.0);
        self.at_last_stop.copy_from_slice(&self.cells);
        stretch
    }
}

/// One learner between two stops. Vectors are by entry, and values are the mean of the tables.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    steps: Range<u64>,
    mean: Vec<f64>,
    last: Vec<f64>,
    visits: Vec<f64>,
    innovation: Vec<f64>,
}

/// One learner after some number of steps, by entry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Snapshot {
    pub last: Vec<f64>,
    /// Of all iterates so far.
    pub sum: Vec<f64>,
}

/// One learner's whole run. Every step number that is asked of it must be 0 or a stop.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub snapshots: Vec<Snapshot>,
    pub(super) stretches: Vec<Stretch>,
    pub episodes: Vec<Episode>,
}

/// What one replica saw at one step size while it averaged, entry by entry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Window {
    /// θ̄.
    pub mean: Vec<f64>,
    /// The average over the second half of the window, less that over the first.
    pub drift: Vec<f64>,
    pub visits: Vec<f64>,
    /// The visits before the window began.
    pub burn_in_visits: Vec<f64>,
    /// Σ δ* − (θ_N − θ₀)/α, for the control variate; empty without it.
    pub innovation: Vec<f64>,
}

impl Window {
    /// The stops that [`History::window`] needs.
    pub fn stops(burn_in: u64, steps: u64) -> [u64; 3] {
        [burn_in, burn_in + steps / 2, burn_in + steps]
    }
}

impl History {
    /// Σ weight · vector over the stretches within `steps`.
    fn sum(&self, steps: Range<u64>, term: impl Fn(&Stretch) -> (f64, &[f64])) -> Vec<f64> {
        let mut sum = vec![0.0; self.stretches.first().map_or(0, |first| term(first).1.len())];
        for stretch in self
            .stretches
            .iter()
            .filter(|s| steps.start <= s.steps.start && s.steps.end <= steps.end)
        {
            let (weight, vector) = term(stretch);
            sum.iter_mut().zip(vector).for_each(|(sum, x)| *sum += weight * x);
        }
        sum
    }

    /// The mean of the iterates after `steps.start` and up to `steps.end`.
    pub fn mean(&self, steps: Range<u64>) -> Vec<f64> {
        let length = (steps.end - steps.start) as f64;
        self.sum(steps, |stretch| {
            ((stretch.steps.end - stretch.steps.start) as f64 / length, &stretch.mean)
        })
    }

    /// The iterate after so many steps.
    pub fn last(&self, steps: u64) -> Vec<f64> {
        self.sum(0..steps, |stretch| (f64::from(stretch.steps.end == steps), &stretch.last))
    }

    pub fn window(&self, burn_in: u64, steps: u64) -> Window {
        let [start, middle, end] = Window::stops(burn_in, steps);
        let (early, late) = (
            self.mean(if middle > start { start..middle } else { start..end }),
            self.mean(middle..end),
        );
        Window {
            mean: self.mean(start..end),
            drift: late.iter().zip(early).map(|(late, early)| late - early).collect(),
            visits: self.sum(start..end, |stretch| (1.0, &stretch.visits)),
            burn_in_visits: self.sum(0..start, |stretch| (1.0, &stretch.visits)),
            innovation: self.sum(start..end, |stretch| (1.0, &stretch.innovation)),
        }
    }
}
