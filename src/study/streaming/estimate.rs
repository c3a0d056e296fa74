//! The estimate from a trajectory's batches, and whether they are long enough for it.

use serde::Serialize;

use super::StreamingEstimator;
use super::batches::{Batch, MAX_BATCHES};
use crate::estimate::{Extrapolated, Samples, Summary, extrapolate_judging};
use crate::mdp::best_two;
use crate::study::advice::MORE_STEPS;
use crate::study::convergence::MIN_RELAXATIONS;
use crate::study::fallback::not_extrapolated;
use crate::study::warning::{counted, rough};
use crate::study::{Error, Status, Warning, WarningKind};

/// One batch in this many is burn-in, so at least four.
const BURN_IN_SHARE: usize = 4;
/// Batches this many relaxation times long are correlated by about a tenth, and the burn-in leaves e⁻²⁰ of the start.
const RELAXATIONS_PER_BATCH: f64 = 5.0;

/// A run of 10⁸ steps resolves about this share of a value.
const MAX_MEMORY: f64 = 1e-4;

/// What a [`StreamingEstimator`] has learnt so far.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StreamEstimate {
    /// The (state, action) numbers, in the order of every vector here: state by state, without those that a mask rules
    /// out.
    pub entries: Vec<(usize, usize)>,
    /// Whether each entry's numbers can be trusted.
    pub status: Vec<Status>,
    /// The estimate of Q*, with errors across batches. An entry that was not visited has no interval.
    pub extrapolated: Extrapolated,
    /// The step sizes, in ascending order.
    pub alpha: Vec<f64>,
    /// The plain average at each of them.
    pub averages: Vec<Vec<f64>>,
    /// The updates of each entry within the averaged steps.
    pub visits: Vec<u64>,
    /// The steps that were averaged: the whole batches after the first quarter of them.
    pub averaged_steps: u64,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
}

impl StreamingEstimator {
    /// The estimate so far. It takes 16 steps at the least, and may be asked for at any time.
    pub fn estimate(&self) -> Result<StreamEstimate, Error> {
        Error::check_count("steps", Some(self.steps), MAX_BATCHES as u64 / 2, u64::MAX)?;
        let (levels, all) = (self.step_sizes.len(), &self.batches.closed);
        let batches = &all[all.len().div_ceil(BURN_IN_SHARE)..];
        let rows = self.first_entry.windows(2).enumerate();
        let entries: Vec<(usize, usize)> = rows
            .flat_map(|(state, ends)| {
                self.action_of[ends[0]..ends[1]].iter().map(move |&action| (state, action))
            })
            .collect();
        let by_level = |batch: &Batch| {
            (0..levels)
                .map(|level| batch.means.iter().skip(level).step_by(levels).copied().collect())
                .collect()
        };
        let samples =
            Samples::new(self.step_sizes.clone(), batches.iter().map(by_level).collect())?;
        let averages: Vec<Vec<f64>> =
            samples.levels().into_iter().map(|Summary { mean, .. }| mean).collect();

        let visits: Vec<u64> = (0..entries.len())
            .map(|entry| batches.iter().map(|batch| batch.visits[entry]).sum())
            .collect();
        let averaged_steps = self.batches.length * batches.len() as u64;
        // In units of the averaged steps.
        let wait =
            |entry: usize| (1.0 / (self.step_sizes.smallest() * visits[entry] as f64)).min(1.0);
        let inherited = self.inherited_relaxation(&averages[0], &visits, wait);
        let relaxation = |entry: usize| wait(entry) + inherited;
        let judge = |entry: usize| match visits[entry] {
            0 => Status::Unvisited,
            _ if wait(entry) * MIN_RELAXATIONS > 1.0 => Status::RarelyVisited,
            _ if self.memories[entry] > MAX_MEMORY => Status::Unconverged,
            // An entry that the burn-in never saw, or that a batch misses, is not yet in a steady state.
            _ if RELAXATIONS_PER_BATCH * relaxation(entry) * batches.len() as f64 > 1.0
                || all[all.len() - batches.len() - 1..]
                    .iter()
                    .any(|batch| batch.visits[entry] == 0) =>
            {
                Status::Unconverged
            }
            _ => Status::Ok,
        };
        let status: Vec<Status> = (0..entries.len()).map(judge).collect();

        let (mut extrapolated, fallback) =
            extrapolate_judging(&samples, &self.extrapolation, &Status::Ok.positions_in(&status))?;
        for entry in Status::Unvisited.positions_in(&status) {
            extrapolated.drop_interval(entry);
        }
        let slowest = Status::Unconverged
            .positions_in(&status)
            .into_iter()
            .map(relaxation)
            .fold(0.0, f64::max);
        let needed = (RELAXATIONS_PER_BATCH * slowest * MAX_BATCHES as f64 * averaged_steps as f64)
            .max(2.0 * self.steps as f64);
        let rare =
            Status::RarelyVisited.positions_in(&status).into_iter().map(wait).fold(0.0, f64::max);
        let needed_by_rare = MORE_STEPS * MIN_RELAXATIONS * rare * self.steps as f64;
        let untried = self.untried_best_actions(&visits);
        let mut warnings = warnings(&entries, &status, &untried, [needed_by_rare, needed]);
        warnings.extend(fallback.map(|fallback| not_extrapolated(fallback, |_| None)));
        Ok(StreamEstimate {
            entries,
            status,
            extrapolated,
            alpha: self.step_sizes.as_slice().to_vec(),
            averages,
            visits,
            averaged_steps,
            warnings,
        })
    }

    /// The entries that were not played, but whose initial value is the maximum of a state that was visited. No number of
    /// steps corrects what bootstraps from them.
    fn untried_best_actions(&self, visits: &[u64]) -> Vec<usize> {
        let value = |entry: usize| self.values[entry * self.step_sizes.len()];
        let mut untried = Vec::new();
        for ends in self.first_entry.windows(2) {
            let row = ends[0]..ends[1];
            let Some(best_tried) =
                row.clone().filter(|&entry| visits[entry] > 0).map(value).reduce(f64::max)
            else {
                continue;
            };
            untried.extend(row.filter(|&entry| visits[entry] == 0 && value(entry) > best_tried));
        }
        untried
    }

    /// How long an entry waits for those that it bootstraps from: the horizon, times the mean wait of the
    /// greedy entry in the states where the learner is.
    fn inherited_relaxation(
        &self,
        table: &[f64],
        visits: &[u64],
        wait: impl Fn(usize) -> f64,
    ) -> f64 {
        let rows =
            self.first_entry.windows(2).map(|ends| ends[0]..ends[1]).filter(|row| !row.is_empty());
        let weighted: f64 = rows
            .map(|row| {
                visits[row.clone()].iter().sum::<u64>() as f64 * wait(best_two(table, row).0)
            })
            .sum();
        let onward = self.discount * (1.0 - self.terminations as f64 / self.steps as f64);
        onward / (1.0 - onward).max(f64::EPSILON) * weighted / visits.iter().sum::<u64>() as f64
    }
}

/// `needed_steps` are those that the rarely visited and the unconverged entries need.
fn warnings(
    entries: &[(usize, usize)],
    status: &[Status],
    untried: &[usize],
    needed_steps: [f64; 2],
) -> Vec<Warning> {
    let list = |found: &[usize]| {
        let names = found.iter().map(|&entry| format!("{}/{}", entries[entry].0, entries[entry].1));
        counted("entry", "entries", names)
    };
    let [for_rare, for_unconverged] =
        needed_steps.map(|steps| format!("Feed about {} steps in all", rough(steps)));
    let unconverged = if untried.is_empty() {
        format!(
            "the batches are too short to forget each other, or the value rests on one that was never learnt. {for_unconverged}"
        )
    } else {
        format!(
            "the value may rest on an action that was not played: the maximum takes the initial value of {}. If the states \
             lack those actions, give the estimator an action mask; otherwise play them",
            list(untried)
        )
    };
    let advice = [
        (
            Status::Unvisited,
            WarningKind::Unvisited,
            "nothing was observed while averaging. That is right for a terminal state. For an action that a state lacks, give the estimator an action mask; otherwise explore more".to_owned(),
        ),
        (Status::RarelyVisited, WarningKind::RarelyVisited, format!("there were too few updates to forget the initial value. {for_rare}")),
        (Status::Unconverged, WarningKind::Unconverged, unconverged),
    ];
    let mut warnings = Vec::new();
    for (wanted, kind, advice) in advice {
        let found = wanted.positions_in(status);
        if !found.is_empty() {
            warnings.push(kind.saying(format!("In {}, {advice}.", list(&found))));
        }
    }
    warnings
}
