//! What each cell of a comparison does with its samples.

use std::ops::Range;

use super::result::Estimator;
use super::settings::ComparisonSettings;
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::Mdp;
use crate::simulate::Window;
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

/// With `averaged-greedy`, an extrapolation's larger step sizes learn from the trajectory of its smallest one. This is such a
/// table. Both fields are positions in `alpha`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Follower {
    pub leader: usize,
    pub level: usize,
}

/// Every budget and stop here counts episodes if the `samples` do.
impl ComparisonSettings {
    /// Whether settings that were read from a task can be those of an experiment.
    pub(super) fn is_whole(&self) -> bool {
        let is_ladder = self.alpha.is_empty()
            || StepSizes::new(self.alpha.clone())
                .is_ok_and(|sorted| sorted.as_slice() == self.alpha);
        is_ladder
            && self.burn_in < self.samples
            && (1..=MAX_REPLICAS).contains(&(self.replicas as u64))
            && self.rates().len() == self.alpha.len() + self.decay.len()
    }

    /// The constant step sizes, then the decaying ones.
    pub(super) fn rates(&self) -> Vec<Rate> {
        let decaying = self.decay.iter().filter_map(|text| text.parse::<Decay>().ok());
        self.alpha.iter().copied().map(Rate::Constant).chain(decaying.map(Rate::Decaying)).collect()
    }

    pub(super) fn recorded_episodes(&self) -> usize {
        self.episodes.as_ref().map_or(0, |episodes| episodes.count)
    }

    pub(super) fn wants(&self, estimator: Estimator) -> bool {
        self.estimators.is_empty() || self.estimators.contains(&estimator)
    }

    pub(super) fn updates_per_cell(&self) -> u64 {
        self.samples.saturating_mul((self.replicas * self.rates().len()) as u64)
    }

    /// The positions in `alpha` of each set of step sizes that an extrapolation is tried on.
    ///
    /// From each step size on, these are the next larger ones, and those nearest to twice the one before. `auto` is tried on two,
    /// three and four of them, since fewer leave more samples for each. So adding step sizes to a grid takes no set away.
    pub(super) fn extrapolated_sets(&self) -> Vec<Vec<usize>> {
        let most = self.extrapolation.levels_needed(self.alpha.len());
        if !self.wants(Estimator::Extrapolated) || most < 2 {
            return Vec::new();
        }
        let fewest = if self.extrapolation == Extrapolation::Auto { 2 } else { most };
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for first in 0..self.alpha.len() {
            for levels in [(first..self.alpha.len()).collect(), self.doubling_from(first)] {
                for count in fewest..=most.min(levels.len()) {
                    let set = levels[..count].to_vec();
                    let has_weights = StepSizes::new(self.step_sizes(&set))
                        .is_ok_and(|alphas| self.extrapolation.fixed_exponents(&alphas).is_ok());
                    if has_weights && !sets.contains(&set) {
                        sets.push(set);
                    }
                }
            }
        }
        sets
    }

    /// The tables that the extrapolations of this `algorithm` need beside one for each rate. Those others stay learners of their
    /// own, so that a row does not depend on which other step sizes were tried.
    pub(super) fn followers(&self, algorithm: &Algorithm) -> Vec<Follower> {
        let mut followers = Vec::new();
        if algorithm.is_averaged_greedy() {
            for set in self.extrapolated_sets() {
                for &level in &set[1..] {
                    let follower = Follower { leader: set[0], level };
                    if !followers.contains(&follower) {
                        followers.push(follower);
                    }
                }
            }
        }
        followers
    }

    /// `first`, and then again and again the position of the larger step size that is nearest to twice the last.
    fn doubling_from(&self, first: usize) -> Vec<usize> {
        let mut levels = vec![first];
        loop {
            let last = levels[levels.len() - 1];
            let distance =
                |level: &usize| (self.alpha[*level] / (2.0 * self.alpha[last])).ln().abs();
            match (last + 1..self.alpha.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                Some(next) => levels.push(next),
                None => return levels,
            }
        }
    }

    pub(super) fn step_sizes(&self, levels: &[usize]) -> Vec<f64> {
        levels.iter().map(|&level| self.alpha[level]).collect()
    }

    /// Each number of trajectories that some estimate shares its budget among, in ascending order. `is_shared` says whether
    /// one trajectory feeds all step sizes.
    pub(super) fn trajectory_counts(&self, is_shared: bool) -> Vec<usize> {
        let mut counts = vec![1];
        if !is_shared {
            counts.extend(self.extrapolated_sets().iter().map(Vec::len));
        }
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    /// The budgets at which errors are recorded, in ascending order, for an estimate that shares each
    /// among so many trajectories.
    pub(super) fn checkpoints(&self, trajectories: usize) -> Vec<u64> {
        (0..CHECKPOINTS)
            .rev()
            .map(|k| self.samples >> k)
            .filter(|&budget| budget >= trajectories as u64)
            .collect()
    }

    /// Those at which the plug-in is solved, for a model with so many `outcomes`. With fewer samples than that, solving
    /// would cost far more than simulating, so only the whole budget is kept.
    pub(super) fn plug_in_checkpoints(&self, outcomes: usize) -> Vec<u64> {
        let mut budgets = self.checkpoints(1);
        budgets.retain(|&budget| budget >= outcomes as u64 || budget == self.samples);
        budgets
    }

    /// The tail of a trajectory of so many steps: always the same share of it, and never empty.
    pub(super) fn tail(&self, steps: u64) -> Range<u64> {
        (u128::from(steps) * u128::from(self.burn_in) / u128::from(self.samples)) as u64..steps
    }

    /// The other burn-ins that a tail average is tried with for a recommendation: a sixteenth of the budget, an eighth, a quarter
    /// and a half, and the middle of the experiment's own tail. All are [stops](Self::stops) anyway.
    pub(super) fn other_burn_ins(&self) -> Vec<u64> {
        let mut burn_ins: Vec<u64> = (1..=4).map(|halvings| self.samples >> halvings).collect();
        burn_ins.push(Window::stops(self.burn_in, self.samples - self.burn_in)[1]);
        burn_ins.retain(|&burn_in| {
            burn_in > 0 && burn_in != self.burn_in && self.wants(Estimator::Tail)
        });
        burn_ins.sort_unstable();
        burn_ins.dedup();
        burn_ins
    }

    /// Every step at which an average begins or ends.
    pub(super) fn stops(&self, is_shared: bool) -> Vec<u64> {
        let mut stops = Vec::new();
        for trajectories in self.trajectory_counts(is_shared) {
            for budget in self.checkpoints(trajectories) {
                let tail = self.tail(budget / trajectories as u64);
                stops.extend([tail.start, tail.end]);
            }
            let tail = self.tail(self.samples / trajectories as u64);
            stops.extend(Window::stops(tail.start, tail.end - tail.start));
        }
        stops.sort_unstable();
        stops.dedup();
        stops
    }

    /// Whether it can be carried out on this environment.
    pub(super) fn check(&self, mdp: &Mdp) -> Result<(), String> {
        let can_end = mdp.dynamics().all_outcomes().iter().any(|outcome| outcome.next.is_none());
        if self.in_episodes && !can_end && self.time_limit.is_none() {
            return Err("the budget is in episodes, and this environment never ends one; give a `time_limit`".to_owned());
        }
        let records = self.stops(false).len() * mdp.entries().len() + self.recorded_episodes();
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
