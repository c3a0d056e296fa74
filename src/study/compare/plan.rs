//! What each cell of a comparison does with its samples.

use std::ops::Range;

use super::result::{ComparisonSettings, Estimator};
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::Mdp;
use crate::simulate::Window;
use crate::study::Init;
use crate::study::run::MAX_REPLICAS;
use crate::td::{Algorithm, Decay, Policy, Rate};

/// In ratio 2, so three decades.
const CHECKPOINTS: u32 = 11;
/// The numbers that one cell may hold at a time: 4 GB.
const MAX_NUMBERS: f64 = 5e8;
/// Each stop keeps an average, a last iterate and the visits; an episode is as large.
const NUMBERS_PER_RECORD: f64 = 3.0;

/// One method under one policy on one environment, at all step sizes: the unit of work.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// The position of its combination of swept values.
    pub point: usize,
    /// The position of its environment among all that the experiment has loaded.
    pub env: usize,
    pub env_name: String,
    /// The method's label, or else its spelling.
    pub name: String,
    pub algorithm: Algorithm,
    pub policy: Policy,
    /// The entry whose share of the episodes is recorded.
    pub watched: Option<usize>,
}

/// What the cells of one combination of swept values have in common.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Plan {
    pub alpha: Vec<f64>,
    pub decay: Vec<Decay>,
    /// The transitions that every estimate may use.
    pub samples: u64,
    /// Those of them that a tail average leaves out.
    pub burn_in: u64,
    /// Whether those two, and every budget and stop here, count episodes instead.
    pub in_episodes: bool,
    /// Empty if all are wanted.
    pub estimators: Vec<Estimator>,
    pub replicas: usize,
    pub seed: u64,
    pub init: Init,
    pub extrapolation: Extrapolation,
    pub time_limit: Option<u64>,
    pub episodes: usize,
}

impl Plan {
    /// The plan that these settings were written from; `None` if there is no such.
    pub fn of(settings: &ComparisonSettings) -> Option<Self> {
        let &ComparisonSettings { samples, burn_in, replicas, seed, time_limit, .. } = settings;
        let is_ladder = settings.alpha.is_empty()
            || StepSizes::new(settings.alpha.clone())
                .is_ok_and(|sorted| sorted.as_slice() == settings.alpha);
        (is_ladder && burn_in < samples && (1..=MAX_REPLICAS).contains(&(replicas as u64)))
            .then_some(Self {
                alpha: settings.alpha.clone(),
                decay: settings
                    .decay
                    .iter()
                    .map(|text| text.parse().ok())
                    .collect::<Option<_>>()?,
                samples,
                burn_in,
                in_episodes: settings.in_episodes,
                estimators: settings.estimators.clone(),
                replicas,
                seed,
                init: settings.init.parse().ok()?,
                extrapolation: settings.extrapolation.parse().ok()?,
                time_limit,
                episodes: settings.episodes.as_ref().map_or(0, |episodes| episodes.count),
            })
    }

    /// The constant step sizes, then the decaying ones.
    pub fn rates(&self) -> Vec<Rate> {
        self.alpha
            .iter()
            .copied()
            .map(Rate::Constant)
            .chain(self.decay.iter().copied().map(Rate::Decaying))
            .collect()
    }

    pub fn wants(&self, estimator: Estimator) -> bool {
        self.estimators.is_empty() || self.estimators.contains(&estimator)
    }

    pub fn updates_per_cell(&self) -> u64 {
        self.samples.saturating_mul((self.replicas * self.rates().len()) as u64)
    }

    /// How many of the smallest step sizes the extrapolation looks at; 0 if there is none.
    pub fn extrapolated_levels(&self) -> usize {
        let levels = self.extrapolation.levels_needed(self.alpha.len());
        if self.wants(Estimator::Extrapolated) && (2..=self.alpha.len()).contains(&levels) {
            levels
        } else {
            0
        }
    }

    /// The budgets at which errors are recorded, in ascending order, for an estimate that shares each
    /// among so many trajectories.
    pub fn checkpoints(&self, trajectories: usize) -> Vec<u64> {
        (0..CHECKPOINTS)
            .rev()
            .map(|k| self.samples >> k)
            .filter(|&budget| budget >= trajectories as u64)
            .collect()
    }

    /// Those at which the plug-in is solved, for a model with so many `outcomes`. With fewer samples than that, solving
    /// would cost far more than simulating, so only the whole budget is kept.
    pub fn plug_in_checkpoints(&self, outcomes: usize) -> Vec<u64> {
        let mut budgets = self.checkpoints(1);
        budgets.retain(|&budget| budget >= outcomes as u64 || budget == self.samples);
        budgets
    }

    /// The tail of a trajectory of so many steps: always the same share of it, and never empty.
    pub fn tail(&self, steps: u64) -> Range<u64> {
        (u128::from(steps) * u128::from(self.burn_in) / u128::from(self.samples)) as u64..steps
    }

    /// Every step at which an average begins or ends.
    pub fn stops(&self, trajectories: usize) -> Vec<u64> {
        let tails = |m: usize| {
            self.checkpoints(m).into_iter().map(move |budget| self.tail(budget / m as u64))
        };
        let ends = tails(1).chain(tails(trajectories)).flat_map(|tail| [tail.start, tail.end]);
        let windows = [1, trajectories as u64]
            .map(|m| self.tail(self.samples / m))
            .map(|tail| Window::stops(tail.start, tail.end - tail.start));
        let mut stops: Vec<u64> = ends.chain(windows.concat()).collect();
        stops.sort_unstable();
        stops.dedup();
        stops
    }

    /// Whether it can be carried out on this environment.
    pub fn check(&self, mdp: &Mdp) -> Result<(), String> {
        let can_end = mdp.dynamics().all_outcomes().iter().any(|outcome| outcome.next.is_none());
        if self.in_episodes && !can_end && self.time_limit.is_none() {
            return Err("the budget is in episodes, and this environment never ends one; give a `time_limit`".to_owned());
        }
        let records = self.stops(self.extrapolated_levels().max(1)).len() * mdp.entries().len()
            + self.episodes;
        let numbers =
            NUMBERS_PER_RECORD * records as f64 * (self.replicas * self.rates().len()) as f64;
        let gigabytes = |numbers: f64| (numbers * size_of::<f64>() as f64 / 1e9).ceil();
        if numbers <= MAX_NUMBERS {
            return Ok(());
        }
        Err(format!(
            "a cell would take {} GB here, where the limit is {}; use fewer replicas or step sizes",
            gigabytes(numbers),
            gigabytes(MAX_NUMBERS)
        ))
    }
}
