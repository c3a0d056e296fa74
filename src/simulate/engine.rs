//! What an engine is given, and what it must do.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::control::ControlVariate;
use super::counter::TransitionCounter;
use super::driver::Learners;
use super::episodes::{EpisodeLog, EpisodeRecorder};
use super::features::Layout;
use super::initial::{initial_values, initial_weights};
use super::sampler::Sampler;
use crate::mdp::Features;
use crate::sa::Stream;
use crate::td::{Decay, Problem, Rate, StepSize};

/// Steps between reports of progress: a few milliseconds, so that reports cost nothing and stopping is prompt.
const BATCH: u64 = 1 << 17;
/// The same for a learner with a state of its own, whose step may be a thousand updates.
const SLOW_BATCH: u64 = 1 << 11;

/// The loop that simulated the learners. Those for tables all give the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Engine {
    /// The textbook loop, with one learner at a time.
    Reference,
    /// The fast engine, with a trajectory for each step size.
    FastIndependent,
    /// The fast engine, with one trajectory for all step sizes.
    FastShared,
    /// The engine for linear features.
    Features,
    /// The engine for the usual learners `with state`, `step` or `acting`.
    Formulas,
}

/// What each replica is to do.
#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    /// One learner runs for each.
    pub rates: &'a [Rate],
    /// With `averaged-greedy`: for each rate, the position of the rate whose running average chooses its actions. If it is
    /// empty, that is the first.
    pub leaders: &'a [usize],
    /// The table to start from.
    pub table: &'a [f64],
    /// The standard deviation of the normal noise that is added to it, for each replica and table.
    pub table_sd: f64,
    /// Whether the stops count episodes, and not steps. There are no snapshots then.
    pub in_episodes: bool,
    /// The step numbers at which averages begin or end, in any order. The largest ends the run.
    pub stops: &'a [u64],
    /// Positive step numbers, ascending, at which to take a snapshot. Unlike stops, they change no sum's rounding.
    pub snapshots: &'a [u64],
    /// The stops at which to keep the counts of all transitions so far. Only the first rate's learner counts: the others
    /// use the same random numbers, so their transitions would be no independent samples.
    pub counted_stops: &'a [u64],
    pub episode_log: EpisodeLog,
}

/// Everything that an engine reads. With `averaged-greedy`, the first rate leads all others.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub problem: &'a Problem<'a>,
    pub sampler: &'a Sampler,
    pub control: Option<&'a ControlVariate>,
    /// The first task that needs it makes it.
    pub feature_layout: &'a OnceLock<Layout>,
    pub schedule: Schedule<'a>,
}

impl Task<'_> {
    pub fn follows_episodes(&self) -> bool {
        self.problem.time_limit.is_some() || self.counts_episodes()
    }

    /// Whether more than the time limit depends on them.
    pub fn counts_episodes(&self) -> bool {
        let is_linear = |rate: &Rate| matches!(rate, Rate::Decaying(Decay::Linear { .. }));
        self.schedule.episode_log.episodes > 0
            || self.schedule.in_episodes
            || self.schedule.rates.iter().any(is_linear)
    }

    /// The steps between reports of progress.
    pub fn batch(&self) -> u64 {
        if self.problem.algorithm.has_own_state() { SLOW_BATCH } else { BATCH }
    }

    /// By coordinate.
    pub fn initial_values(&self, replica: &Stream) -> Vec<f64> {
        let Schedule { table, table_sd, .. } = self.schedule;
        initial_values(
            &self.problem.dynamics,
            self.problem.algorithm.tables(),
            table,
            table_sd,
            replica,
        )
    }

    pub fn initial_weights(&self, features: &Features, replica: &Stream) -> Vec<f64> {
        initial_weights(features, self.schedule.table, self.schedule.table_sd, replica)
    }

    /// For the learner of the rate with this number.
    pub fn step_size(&self, level: usize) -> StepSize {
        let Schedule { rates, table, stops, in_episodes, .. } = self.schedule;
        let budget = stops.iter().copied().max().unwrap_or_default();
        StepSize::new(
            rates[level],
            self.problem.algorithm.tables() * table.len(),
            budget,
            in_episodes,
        )
    }

    pub fn has_constant_rates(&self) -> bool {
        self.schedule.rates.iter().all(|rate| rate.constant().is_some())
    }

    /// For the learner of the rate with this number.
    pub fn records(&self, level: usize) -> Records {
        let is_counting = level == 0 && !self.schedule.counted_stops.is_empty();
        Records {
            episodes: EpisodeRecorder::new(self.schedule.episode_log, self.problem.time_limit),
            transitions: TransitionCounter::new(self.sampler, is_counting),
            control_sums: vec![0.0; self.control.map_or(0, |_| self.schedule.table.len())],
        }
    }

    /// For the learners of these rates, which share a trajectory.
    pub fn shared_step_sizes(&self, levels: Range<usize>) -> SharedStepSizes {
        let mut shared = SharedStepSizes::default();
        for (place, level) in levels.enumerate() {
            match self.schedule.rates[level] {
                Rate::Constant(alpha) => shared.alphas[place] = alpha,
                Rate::Decaying(_) => shared.decaying.push((place, self.step_size(level))),
            }
        }
        shared
    }
}

/// What is recorded along a trajectory.
pub(super) struct Records {
    pub episodes: EpisodeRecorder,
    pub transitions: TransitionCounter,
    /// Σ δ* by entry, since the last stop; empty without the control variate.
    pub control_sums: Vec<f64>,
}

#[derive(Default)]
pub(super) struct SharedStepSizes {
    /// With 0 in any places that are left.
    pub alphas: [f64; 4],
    /// Those that decay, with their places.
    decaying: Vec<(usize, StepSize)>,
}

impl SharedStepSizes {
    /// Sets those for a step that updates this entry, and `is_last` in its episode or not.
    #[inline(always)]
    pub fn decay(&mut self, entry: usize, is_last: bool) {
        for (place, step_size) in &mut self.decaying {
            self.alphas[*place] = step_size.for_update_of(entry);
            step_size.end_step(is_last);
        }
    }
}

/// A running engine on an MDP. It has a learner for each replica and rate, numbered through one replica's rates and then the next's.
pub(super) trait MdpLearners: Learners {
    fn records(&self, learner: usize) -> &Records;
}
