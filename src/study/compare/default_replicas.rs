//! How many replicas a comparison runs when its experiment does not say.

use super::ComparisonSettings;
use crate::mdp::{Dynamics, Mdp, greedy_policy, visit_frequencies};
use crate::sa::Simulation;

/// The updates that a cell may take for the sake of more replicas: under a second.
const UPDATES_PER_CELL: f64 = 6.4e7;
/// An experiment with more cells than this shares out the updates of this many.
const MAX_CELLS: f64 = 32.0;
/// Averaging and scoring one entry of one learner take about as long as this many updates.
const UPDATES_PER_ENTRY: f64 = 2000.0;
/// An outcome with a chance of 1% then shows some 20 times. Each replica adds to the saved cell, so there are no more.
const MAX_DEFAULT_REPLICAS: usize = 2048;
/// Enough to find the length of an episode within a factor of two.
const PILOT_STEPS: u64 = 100_000;

/// The largest power of two that the `plan` can afford on each of the `envs`, in an experiment of this many `cells`.
pub(super) fn default_replicas(plan: &ComparisonSettings, envs: &[&Mdp], cells: usize) -> usize {
    let mut updates_per_learner: f64 = 0.0;
    for mdp in envs {
        let mut steps = plan.samples as f64;
        if plan.in_episodes {
            steps *= episode_length(mdp, plan.time_limit);
        }
        let scoring = UPDATES_PER_ENTRY * mdp.entries().len() as f64;
        updates_per_learner = updates_per_learner.max(steps + scoring);
    }
    let updates = UPDATES_PER_CELL * (MAX_CELLS / cells as f64).min(1.0);
    let affordable = (updates / (updates_per_learner * plan.rates().len() as f64)) as usize;
    1 << affordable.clamp(Simulation::DEFAULT_REPLICAS, MAX_DEFAULT_REPLICAS).ilog2()
}

/// The mean steps of an episode, under the uniform or an optimal policy, whichever takes more.
fn episode_length(mdp: &Mdp, time_limit: Option<u64>) -> f64 {
    let dynamics = mdp.dynamics();
    // In a table of zeros all actions are greedy.
    let uniform = greedy_policy(dynamics, &vec![0.0; dynamics.entries()]);
    let optimal = greedy_policy(dynamics, mdp.q_star());
    let least_rate = ending_rate(dynamics, &uniform).min(ending_rate(dynamics, &optimal));
    (1.0 / least_rate).min(time_limit.map_or(f64::INFINITY, |limit| limit as f64))
}

/// The share of the steps that end an episode.
fn ending_rate(dynamics: &Dynamics, policy: &[f64]) -> f64 {
    let frequencies = visit_frequencies(dynamics, policy, None, PILOT_STEPS);
    let mut rate = 0.0;
    for (entry, frequency) in frequencies.iter().enumerate() {
        for outcome in dynamics.outcomes(entry) {
            if outcome.next.is_none() {
                rate += frequency * outcome.probability;
            }
        }
    }
    rate
}
