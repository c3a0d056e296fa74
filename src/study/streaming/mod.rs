//! Extrapolated Q-learning from one real trajectory, without a model.

mod batches;
mod bootstrap;
mod convergence;
mod entries;
mod estimate;
#[cfg(feature = "import")]
mod log;
mod ranked_rows;
mod saved;
mod unexplored;

pub use estimate::{EstimateResult, EstimateSettings, StreamEstimate};
#[cfg(feature = "import")]
pub use log::{EstimateOptions, estimate, estimate_from_arrays, estimate_observed};

use serde::{Deserialize, Serialize};

use super::Error;
use super::written::{number, numbers, word};
use crate::estimate::{Extrapolation, MAX_LEVELS, Moments, StepSizes};
use crate::mdp::{MAX_MAGNITUDE, TransitionCounts};
use crate::td::divergence::has_diverged;
use crate::td::{Algorithm, Policy};
use batches::Batches;
use bootstrap::{RunningAverage, check_method};
use entries::{Growth, StateRow};
use ranked_rows::{Ranked, RankedRows, WIDE};

/// Step sizes × entries. The batches keep 32 numbers for each, so about 3 GB here.
const MAX_VALUES: u64 = 10_000_000;

/// The options of a [`StreamingEstimator`]. Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StreamOptions {
    /// The method: any with one table that needs no next action, also `with averaged-greedy`. Q-learning by default.
    pub algorithm: Algorithm,
    /// The policy whose values a method such as `expected-sarsa` learns. It need not be the one that acts.
    pub policy: Policy,
    /// The step sizes; 0.025, 0.05, 0.1 and 0.2 by default.
    #[serde(deserialize_with = "numbers")]
    pub alpha: Vec<f64>,
    /// The value that every entry starts from; 0 by default.
    #[serde(deserialize_with = "number")]
    pub init: f64,
    /// Which powers of α to remove.
    #[serde(deserialize_with = "word")]
    pub extrapolation: Extrapolation,
}

impl Default for StreamOptions {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::default(),
            policy: Policy::default(),
            alpha: vec![0.025, 0.05, 0.1, 0.2],
            init: 0.0,
            extrapolation: Extrapolation::Auto,
        }
    }
}

/// Q-learning, or another method, at several step sizes on one trajectory, and the plug-in estimate from its transitions. Memory grows with
/// the number of distinct transitions, and not with the number of steps.
///
/// If the actions do not depend on these tables, each table is exactly Q-learning at its own step size.
/// If they follow [`values`](Self::values), that still holds to first order where action gaps are wide, but
/// not at ties: there the policy adds a bias that extrapolation does not remove. The intervals allow for it.
///
/// ```
/// use qbias::{StreamOptions, StreamingEstimator};
/// use rand::{RngExt, SeedableRng};
///
/// // One state. Each action pays 1 half of the time and 0 otherwise, so Q* = 0.5/(1 − γ) = 1.
/// let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut estimator = StreamingEstimator::new(1, 2, 0.5, &StreamOptions::default())?;
/// for _ in 0..2_000_000 {
///     let action = rng.random_range(0..2);
///     let reward = f64::from(rng.random::<bool>());
///     estimator.observe(0, action, reward, 0, false)?;
/// }
/// let estimate = estimator.estimate()?;
/// assert!(estimate.averages[0][0] - 1.0 > 0.02);
/// assert!((estimate.extrapolated.mean[0] - 1.0).abs() < 0.01);
/// assert!((estimate.plug_in.unwrap().mean[0].unwrap() - 1.0).abs() < 0.003);
/// # Ok::<(), qbias::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct StreamingEstimator {
    /// With the step sizes in ascending order.
    options: StreamOptions,
    running_average: Option<RunningAverage>,
    discount: f64,
    growth: Growth,
    /// By state.
    rows: Vec<StateRow>,
    /// By entry, then level.
    values: Vec<f64>,
    /// By entry: the weight that the initial value still has at the smallest step size. It follows the same
    /// update without rewards, so it stays high in whatever bootstraps from an entry that was never learnt.
    memories: Vec<f64>,
    batches: Batches,
    transitions: TransitionCounts,
    steps: u64,
    terminations: u64,
    ranked_rows: RankedRows,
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

    /// For an environment whose states are not known beforehand. Number them from 0 as they appear.
    ///
    /// Every state has so many `actions`. With `None`, a state has the actions that were tried in it so far.
    pub fn growing(
        actions: Option<usize>,
        discount: f64,
        options: &StreamOptions,
    ) -> Result<Self, Error> {
        let growth = actions.map_or(Growth::StatesAndActions, |actions| Growth::States { actions });
        let estimator = Self::empty(growth, discount, options)?;
        estimator.check_entries(actions.unwrap_or(1))?;
        Ok(estimator)
    }

    fn empty(growth: Growth, discount: f64, options: &StreamOptions) -> Result<Self, Error> {
        let step_sizes = StepSizes::new(options.alpha.clone())?;
        options.extrapolation.fixed_exponents(&step_sizes)?;
        require((0.0..=1.0).contains(&discount), "the discount", discount, "between 0 and 1")?;
        require(options.init.abs() <= MAX_MAGNITUDE, "the initial value", options.init, FINITE)?;
        check_method(&options.algorithm, &options.policy)?;
        Ok(Self {
            options: StreamOptions { alpha: step_sizes.as_slice().to_vec(), ..options.clone() },
            running_average: options.algorithm.is_averaged_greedy().then(RunningAverage::default),
            discount,
            growth,
            rows: Vec::new(),
            values: Vec::new(),
            memories: Vec::new(),
            batches: Batches::new(&[], step_sizes.len()),
            transitions: TransitionCounts::default(),
            steps: 0,
            terminations: 0,
            ranked_rows: RankedRows::default(),
        })
    }

    /// Each row is a state's width and its actions. There are so many `entries` in all.
    fn with_rows(
        rows: impl Iterator<Item = (usize, impl Iterator<Item = usize>)>,
        entries: usize,
        discount: f64,
        options: &StreamOptions,
    ) -> Result<Self, Error> {
        let mut estimator = Self::empty(Growth::Nothing, discount, options)?;
        estimator.check_entries(entries)?;
        for (state, (width, actions)) in rows.enumerate() {
            estimator.rows.push(StateRow { entries: Vec::new(), width });
            for action in actions {
                estimator.add_entry(state, action);
            }
        }
        Ok(estimator)
    }

    fn check_entries(&self, entries: usize) -> Result<(), Error> {
        Error::check_count(
            "entries",
            Some(entries as u64),
            1,
            MAX_VALUES / self.options.alpha.len() as u64,
        )
    }

    fn add_entry(&mut self, state: usize, action: usize) -> usize {
        let entry = self.memories.len();
        self.rows[state].add(action, entry);
        self.values.extend(std::iter::repeat_n(self.options.init, self.options.alpha.len()));
        self.memories.push(1.0);
        self.batches.add_entry(self.options.init);
        if let Some(running) = &mut self.running_average {
            running.add_entry(self.options.init);
        }
        self.rank(state, entry, true);
        entry
    }

    /// Updates every table. After an error nothing has been learnt.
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
        let next = (!terminated).then_some(next_state);
        self.check(state, action, reward, next)?;
        let entry = self.grow_to(state, action, next);
        self.update(state, entry, reward, next)?;
        self.transitions.add(entry, next, Moments::of(reward));
        self.steps += 1;
        self.terminations += u64::from(terminated);
        Ok(())
    }

    /// The error that [`observe`](Self::observe) would give, so that a batch can be checked before any of it is learnt.
    /// `next` is `None` if the episode terminated.
    pub fn check(
        &self,
        state: usize,
        action: usize,
        reward: f64,
        next: Option<usize>,
    ) -> Result<(), Error> {
        self.check_state("state", state)?;
        let width = match self.growth {
            Growth::Nothing => self.rows[state].width as u64,
            Growth::States { actions } => actions as u64,
            Growth::StatesAndActions => MAX_VALUES,
        };
        Error::check_count("action", Some(action as u64), 0, width - 1)?;
        require(reward.abs() <= MAX_MAGNITUDE, "the reward", reward, FINITE)?;
        if let Some(next) = next {
            self.check_state("next_state", next)?;
        }
        let is_known = self.rows.get(state).is_some_and(|row| row.entry_of(action).is_some());
        match self.growth {
            Growth::Nothing => require(
                is_known,
                "the action",
                action as f64,
                "one that the mask allows in this state",
            ),
            Growth::States { actions } => {
                self.check_entries(actions.saturating_mul(1 + state.max(next.unwrap_or(0))))
            }
            Growth::StatesAndActions => {
                self.check_entries(self.memories.len() + usize::from(!is_known))
            }
        }
    }

    fn check_state(&self, what: &'static str, state: usize) -> Result<(), Error> {
        if self.growth != Growth::Nothing {
            return Error::check_count(what, Some(state as u64), 0, MAX_VALUES - 1);
        }
        Error::check_count(what, Some(state as u64), 0, self.rows.len() as u64 - 1)?;
        require(
            !self.rows[state].entries.is_empty(),
            what,
            state as f64,
            "a state that has actions",
        )
    }

    /// Adds what is new in a transition that has been checked, and returns its entry.
    fn grow_to(&mut self, state: usize, action: usize, next: Option<usize>) -> usize {
        for new_state in self.rows.len()..=state.max(next.unwrap_or(0)) {
            self.rows.push(StateRow::default());
            if let Growth::States { actions } = self.growth {
                for action in 0..actions {
                    self.add_entry(new_state, action);
                }
            }
        }
        self.rows[state].entry_of(action).unwrap_or_else(|| self.add_entry(state, action))
    }

    /// Q(s, a) += α (r + γ v − Q(s, a)) at each step size.
    fn update(
        &mut self,
        state: usize,
        entry: usize,
        reward: f64,
        next: Option<usize>,
    ) -> Result<(), Error> {
        let levels = self.options.alpha.len();
        let mut targets = [reward; MAX_LEVELS];
        let mut inherited = 0.0;
        if let Some(next) = next {
            self.rank_if_wide(next);
            for level in (0..levels).rev() {
                let onward = self.bootstrap(next, level);
                targets[level] += self.discount * onward.re;
                inherited = onward.eps.abs().min(1.0);
                if has_diverged(&[onward.re]) {
                    let step_size = self.options.alpha[level].to_string();
                    return Err(Error::Diverged {
                        algorithm: self.options.algorithm.to_string(),
                        step_size,
                    });
                }
            }
        }

        self.rank(state, entry, false);
        let memory = &mut self.memories[entry];
        // Kept off the subnormal numbers, which are slow.
        *memory = (*memory + self.options.alpha[0] * (self.discount * inherited - *memory))
            .max(f64::EPSILON);
        for (level, alpha) in self.options.alpha.iter().enumerate() {
            let index = entry * levels + level;
            let old = self.values[index];
            self.values[index] += alpha * (targets[level] - old);
            self.batches.change(index, self.values[index] - old);
        }
        self.rank(state, entry, true);
        self.batches.end_step(entry, &self.values);
        if let Some(running) = &mut self.running_average {
            running.follow(state, &self.rows[state], entry, self.values[entry * levels]);
        }
        Ok(())
    }

    fn ranked(&self, entry: usize, level: usize) -> Ranked {
        Ranked::new(
            self.values[entry * self.options.alpha.len() + level],
            self.memories[entry],
            entry,
        )
    }

    /// Among equal values the best known counts, so that an action which is never tried does not.
    fn best_entry(&self, state: usize, level: usize) -> Option<usize> {
        let best = match self.ranked_rows.0.get(state).and_then(|by_level| by_level.get(level)) {
            Some(ranked) => ranked.last().copied(),
            None => {
                self.rows[state].entries.iter().map(|&(_, entry)| self.ranked(entry, level)).max()
            }
        };
        best.map(|best| best.entry)
    }

    fn rank_if_wide(&mut self, state: usize) {
        let entries = &self.rows[state].entries;
        if entries.len() <= WIDE || self.ranked_rows.0.get(state).is_some_and(|own| !own.is_empty())
        {
            return;
        }
        let of_level =
            |level| entries.iter().map(|&(_, entry)| self.ranked(entry, level)).collect();
        let by_level = (0..self.options.alpha.len()).map(of_level).collect();
        self.ranked_rows.0.resize(self.rows.len(), Vec::new());
        self.ranked_rows.0[state] = by_level;
    }

    /// Puts an entry into its state's rankings, or takes it out, if the state has such.
    fn rank(&mut self, state: usize, entry: usize, is_in: bool) {
        for level in 0..self.ranked_rows.0.get(state).map_or(0, Vec::len) {
            let ranked = self.ranked(entry, level);
            let ranking = &mut self.ranked_rows.0[state][level];
            if is_in {
                ranking.insert(ranked);
            } else {
                ranking.remove(&ranked);
            }
        }
    }

    /// A state's current values at the smallest step size, for a policy to act on; with `averaged-greedy`, their running
    /// average. An action that the state does not have has −∞.
    pub fn values(&self, state: usize) -> Result<Vec<f64>, Error> {
        self.check_state("state", state)?;
        let Some(row) = self.rows.get(state) else {
            return Ok(match self.growth {
                Growth::States { actions } => vec![self.options.init; actions],
                Growth::Nothing | Growth::StatesAndActions => Vec::new(),
            });
        };
        let mut values = vec![f64::NEG_INFINITY; row.width];
        for &(action, entry) in &row.entries {
            values[action] = match &self.running_average {
                Some(running) => running.copy[entry],
                None => self.values[entry * self.options.alpha.len()],
            };
        }
        Ok(values)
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
