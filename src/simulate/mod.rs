//! The fast simulation of a learner. A replica's step sizes run interleaved on shared draws;
//! nothing is allocated in the loop, and memory does not depend on the number of steps.
//!
//! `lane` is the plain path. `greedy_lanes` and `convoy` are faster ones for the common cases, `pocket` is the fastest
//! for the commonest, and all give the same numbers.

mod alias;
mod choice;
mod convoy;
mod diary;
mod draws;
mod greedy_lanes;
mod lane;
mod learners;
mod moves;
mod normal;
mod pocket;
mod replica;
mod sampler;
mod scaled;
mod site;
#[cfg(test)]
mod tests;
mod track;
mod vector;

use std::ops::ControlFlow;

pub(crate) use diary::{Episode, EpisodeLog};
pub(crate) use track::{History, Snapshot, Window};

use crate::td::{Problem, Rate};
use sampler::Sampler;

/// What one replica is to do.
pub(crate) struct Schedule<'a> {
    /// One learner runs for each.
    pub rates: &'a [Rate],
    /// The table to start from.
    pub table: &'a [f64],
    /// The step numbers at which averages begin or end, in any order. The largest ends the run.
    pub stops: &'a [u64],
    /// Positive step numbers, ascending, at which to take a [`Snapshot`]. Unlike stops, they change no sum's rounding.
    pub snapshots: &'a [u64],
    pub episode_log: EpisodeLog,
}

impl Schedule<'_> {
    /// The rates, with the last repeated up to L.
    fn padded_rates<const L: usize>(&self) -> [Rate; L] {
        std::array::from_fn(|lane| self.rates[lane.min(self.rates.len() - 1)])
    }

    /// The same as numbers, if none decays.
    fn constant_rates<const L: usize>(&self) -> Option<[f64; L]> {
        let alphas: Option<Vec<f64>> =
            self.padded_rates::<L>().into_iter().map(Rate::constant).collect();
        alphas?.try_into().ok()
    }
}

/// Is told of each batch of updates that a replica finishes, and may stop it.
pub(crate) type Tick<'a> = &'a dyn Fn(u64) -> ControlFlow<()>;

/// The fixed point, from which δ* = r + onward[s′] − table[entry].
struct Control {
    table: Vec<f64>,
    /// γ v*, with a final 0 for the terminal state.
    onward: Vec<f64>,
}

impl Control {
    #[inline(always)]
    fn error(&self, entry: usize, reward: f64, next: usize) -> f64 {
        reward + self.onward[next] - self.table[entry]
    }

    /// What SARSA adds to δ*, over γ: Q*(s′, a′) less its mean under the current policy. So δ* has mean zero
    /// wherever the table is.
    #[inline(always)]
    fn surprise(&self, first_entry: usize, played: &[f64], action: usize) -> f64 {
        let fixed = &self.table[first_entry..];
        fixed[action] - played.iter().zip(fixed).map(|(p, q)| p * q).sum::<f64>()
    }
}

/// Only the tests take another than the fastest, to hold them all equal.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(test), allow(dead_code))]
enum Path {
    Plain,
    Portable,
    Fastest,
}

pub(crate) struct Simulator<'a> {
    problem: &'a Problem<'a>,
    sampler: Sampler,
    control: Option<Control>,
    path: Path,
}

impl<'a> Simulator<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        Self {
            problem,
            sampler: Sampler::new(&problem.dynamics),
            control: None,
            path: Path::Fastest,
        }
    }

    /// Also sums δ*. That changes neither the draws nor the tables.
    pub fn with_control_variate(self) -> Self {
        let values = self.problem.values(&self.problem.fixed_point);
        let onward =
            values.iter().map(|v| self.problem.dynamics.discount * v).chain([0.0]).collect();
        Self { control: Some(Control { table: self.problem.fixed_point.clone(), onward }), ..self }
    }
}
