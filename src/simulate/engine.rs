//! What an engine is given, and what it must do.

use serde::{Deserialize, Serialize};

use super::control::ControlVariate;
use super::counter::TransitionCounter;
use super::episodes::{Episode, EpisodeLog, EpisodeRecorder};
use super::history::Totals;
use super::sampler::Sampler;
use crate::td::{Problem, Rate};

/// The loop that simulated the learners. All give the same numbers.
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
}

/// What each replica is to do.
#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    /// One learner runs for each.
    pub rates: &'a [Rate],
    /// The table to start from.
    pub table: &'a [f64],
    /// The step numbers at which averages begin or end, in any order. The largest ends the run.
    pub stops: &'a [u64],
    /// Positive step numbers, ascending, at which to take a snapshot. Unlike stops, they change no sum's rounding.
    pub snapshots: &'a [u64],
    /// The stops at which to keep the counts of all transitions so far. Only the first rate's learner counts: the others
    /// use the same random numbers, so their transitions would be no independent samples.
    pub counted_stops: &'a [u64],
    pub episode_log: EpisodeLog,
}

/// Everything that an engine reads.
#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub problem: &'a Problem<'a>,
    pub sampler: &'a Sampler,
    pub control: Option<&'a ControlVariate>,
    pub schedule: Schedule<'a>,
}

impl Task<'_> {
    pub fn follows_episodes(&self) -> bool {
        self.schedule.episode_log.episodes > 0 || self.problem.time_limit.is_some()
    }

    pub fn has_constant_rates(&self) -> bool {
        self.schedule.rates.iter().all(|rate| rate.constant().is_some())
    }

    pub fn episode_recorder(&self) -> EpisodeRecorder {
        EpisodeRecorder::new(self.schedule.episode_log, self.problem.time_limit)
    }

    /// For the learner of the rate with this number.
    pub fn transition_counter(&self, level: usize) -> TransitionCounter {
        TransitionCounter::new(self.sampler, level == 0 && !self.schedule.counted_stops.is_empty())
    }

    /// Room for Σ δ* by entry; none without the control variate.
    pub fn control_sums(&self) -> Vec<f64> {
        vec![0.0; if self.control.is_some() { self.schedule.table.len() } else { 0 }]
    }
}

/// A running engine. It has a learner for each replica and rate, numbered through one replica's rates and then the next's.
pub(super) trait Learners {
    /// Takes so many `steps`, of the `remaining` ones up to the next stop.
    fn advance(&mut self, steps: u64, remaining: u64);

    fn totals(&self, learner: usize) -> Totals;

    /// Sets the sums of all learners to 0, as at a stop.
    fn reset_sums(&mut self);

    fn transition_counter(&self, replica: usize) -> &TransitionCounter;

    /// The recorded episodes that a learner has finished.
    fn episodes(&self, learner: usize) -> &[Episode];
}
