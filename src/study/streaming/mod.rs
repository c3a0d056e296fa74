//! Extrapolated Q-learning from one real trajectory, without a model.

mod batches;
mod estimate;

use std::ops::Range;

pub use estimate::StreamEstimate;

use super::Error;
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::MAX_MAGNITUDE;
use batches::Batches;

/// Step sizes × entries. The batches keep 32 numbers for each, so about 3 GB here.
const MAX_VALUES: u64 = 10_000_000;

/// The options of a [`StreamingEstimator`]. Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StreamOptions {
    /// The step sizes; 0.025, 0.05, 0.1 and 0.2 by default.
    pub alpha: Vec<f64>,
    /// The value that every entry starts from; 0 by default.
    pub init: f64,
    /// Which powers of α to remove.
    pub extrapolation: Extrapolation,
}

impl Default for StreamOptions {
    fn default() -> Self {
        Self { alpha: vec![0.025, 0.05, 0.1, 0.2], init: 0.0, extrapolation: Extrapolation::Auto }
    }
}

/// Q-learning at several step sizes on one trajectory, in constant memory.
///
/// If the actions do not depend on these tables, each table is exactly Q-learning at its own step size.
/// If they follow [`values`](Self::values), that still holds to first order where action gaps are wide, but
/// not at ties: there the policy adds a bias that extrapolation does not remove and intervals do not cover.
///
/// ```
/// use qbias::{StreamOptions, StreamingEstimator};
/// use rand::{RngExt, SeedableRng};
///
/// // One state. Each action pays 1 half of the time and 0 otherwise, so Q* = 0.5/(1 − γ) = 1.
/// let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut estimator = StreamingEstimator::new(1, 2, 0.5, &StreamOptions::default())?;
/// for _ in 0..2_000_000 {
///     let (action, reward) = (rng.random_range(0..2), f64::from(rng.random::<bool>()));
///     estimator.observe(0, action, reward, 0, false)?;
/// }
/// let estimate = estimator.estimate()?;
/// assert!(estimate.averages[0][0] - 1.0 > 0.02);
/// assert!((estimate.extrapolated.mean[0] - 1.0).abs() < 0.01);
/// # Ok::<(), qbias::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct StreamingEstimator {
    step_sizes: StepSizes,
    extrapolation: Extrapolation,
    discount: f64,
    /// Where each state's entries begin, and a last one for the end.
    first_entry: Vec<usize>,
    /// Each entry's action. Those of a state ascend.
    action_of: Vec<usize>,
    /// Each state's number of actions, those that a mask rules out included.
    widths: Vec<usize>,
    /// By entry, then level.
    values: Vec<f64>,
    /// By entry: the weight that the initial value still has at the smallest step size. It follows the same
    /// update without rewards, so it stays high in whatever bootstraps from an entry that was never learnt.
    memories: Vec<f64>,
    batches: Batches,
    steps: u64,
    terminations: u64,
}

impl StreamingEstimator {
    /// For states and actions that are numbered from 0, with the same actions in every state.
    pub fn new(
        states: usize,
        actions: usize,
        discount: f64,
        options: &StreamOptions,
    ) -> Result<Self, Error> {
        Error::check_count("states", Some(states as u64), 1, MAX_VALUES)?;
        Self::with_actions(&vec![actions; states], discount, options)
    }

    /// With each state's own number of actions. A terminal state may have none.
    pub fn with_actions(
        actions: &[usize],
        discount: f64,
        options: &StreamOptions,
    ) -> Result<Self, Error> {
        let entries = actions.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        Self::with_rows(actions.iter().map(|&count| (count, 0..count)), entries, discount, options)
    }

    /// With `mask[state][action]` true for the actions that each state has. A terminal state may have none.
    ///
    /// Without the mask, an action that is never played would keep its initial value, and the maximum might take it.
    pub fn with_action_mask(
        mask: &[impl AsRef<[bool]>],
        discount: f64,
        options: &StreamOptions,
    ) -> Result<Self, Error> {
        let rows = mask.iter().map(|row| {
            let row = row.as_ref();
            (row.len(), (0..row.len()).filter(|&action| row[action]))
        });
        let entries = rows.clone().map(|(_, actions)| actions.count()).sum();
        Self::with_rows(rows, entries, discount, options)
    }

    /// Each row is a state's width and its actions. There are so many `entries` in all.
    fn with_rows(
        rows: impl Iterator<Item = (usize, impl Iterator<Item = usize>)>,
        entries: usize,
        discount: f64,
        options: &StreamOptions,
    ) -> Result<Self, Error> {
        let step_sizes = StepSizes::new(options.alpha.clone())?;
        options.extrapolation.fixed_exponents(&step_sizes)?;
        require((0.0..=1.0).contains(&discount), "the discount", discount, "between 0 and 1")?;
        require(options.init.abs() <= MAX_MAGNITUDE, "the initial value", options.init, FINITE)?;
        Error::check_count(
            "entries",
            Some(entries as u64),
            1,
            MAX_VALUES / step_sizes.len() as u64,
        )?;

        let mut first_entry = vec![0];
        let mut action_of = Vec::with_capacity(entries);
        let mut widths = Vec::new();
        for (width, actions) in rows {
            action_of.extend(actions);
            first_entry.push(action_of.len());
            widths.push(width);
        }
        let values = vec![options.init; entries * step_sizes.len()];
        Ok(Self {
            batches: Batches::new(&values, step_sizes.len()),
            first_entry,
            action_of,
            widths,
            extrapolation: options.extrapolation.clone(),
            step_sizes,
            discount,
            values,
            memories: vec![1.0; entries],
            steps: 0,
            terminations: 0,
        })
    }

    /// Updates every table. After an error nothing has changed.
    ///
    /// `terminated` means that no value lies beyond this step, and `next_state` is then ignored. An episode
    /// that a time limit cuts off has not terminated: pass `false` and the state that it reached.
    pub fn observe(
        &mut self,
        state: usize,
        action: usize,
        reward: f64,
        next_state: usize,
        terminated: bool,
    ) -> Result<(), Error> {
        let row = self.row("state", state)?;
        Error::check_count("action", Some(action as u64), 0, self.widths[state] as u64 - 1)?;
        let place =
            self.action_of[row.clone()].binary_search(&action).map_err(|_| Error::Number {
                what: "the action",
                value: action as f64,
                expected: "one that the mask allows in this state",
            })?;
        require(reward.abs() <= MAX_MAGNITUDE, "the reward", reward, FINITE)?;
        let next = if terminated { 0..0 } else { self.row("next_state", next_state)? };

        let (entry, levels) = (row.start + place, self.step_sizes.len());
        // Among equal values the best known counts, so that an action which is never tried does not.
        let rank = |entry: &usize| (self.values[entry * levels], -self.memories[*entry]);
        let greedy = next
            .clone()
            .reduce(|best, other| if rank(&other) > rank(&best) { other } else { best });
        let inherited = greedy.map_or(0.0, |greedy| self.discount * self.memories[greedy]);
        // Kept off the subnormal numbers, which are slow.
        self.memories[entry] = (self.memories[entry]
            + self.step_sizes.smallest() * (inherited - self.memories[entry]))
            .max(f64::EPSILON);
        for (level, alpha) in self.step_sizes.as_slice().iter().enumerate() {
            let onward = next
                .clone()
                .map(|entry| self.values[entry * levels + level])
                .reduce(f64::max)
                .unwrap_or(0.0);
            let (index, old) = (entry * levels + level, self.values[entry * levels + level]);
            self.values[index] += alpha * (reward + self.discount * onward - old);
            self.batches.change(index, self.values[index] - old);
        }
        self.batches.end_step(entry, &self.values);
        self.steps += 1;
        self.terminations += u64::from(terminated);
        Ok(())
    }

    /// A state's current values at the smallest step size, for a policy to act on. An action that the mask rules out
    /// has −∞.
    pub fn values(&self, state: usize) -> Result<Vec<f64>, Error> {
        let row = self.row("state", state)?;
        let mut values = vec![f64::NEG_INFINITY; self.widths[state]];
        for entry in row {
            values[self.action_of[entry]] = self.values[entry * self.step_sizes.len()];
        }
        Ok(values)
    }

    fn row(&self, what: &'static str, state: usize) -> Result<Range<usize>, Error> {
        Error::check_count(what, Some(state as u64), 0, self.first_entry.len() as u64 - 2)?;
        let row = self.first_entry[state]..self.first_entry[state + 1];
        require(!row.is_empty(), what, state as f64, "a state that has actions")?;
        Ok(row)
    }
}

const FINITE: &str = "a finite number, at most 1e100 in size";

fn require(
    holds: bool,
    what: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Number { what, value, expected }) }
}
