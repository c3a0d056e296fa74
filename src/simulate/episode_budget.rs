//! Running learners for a number of episodes. Each reaches a stop at a step of its own.

use super::driver::{Report, sorted};
use super::engine::{MdpLearners, Records, Task};
use super::history::{Cumulative, History, Totals};
use crate::td::rows::entries_of_coordinates;

/// Without a time limit, an episode of this many steps is taken never to end. It takes under a second to find out.
const ENDLESS: u64 = 10_000_000;

/// Runs learners to the last stop, and gives the history of each. A learner that is through goes on with the others, but
/// nothing more is kept of it.
pub(super) fn follow_episodes(
    learners: &mut dyn MdpLearners,
    task: Task<'_>,
    replicas: usize,
    report: Report<'_>,
) -> Option<Vec<History>> {
    let Task { problem, sampler, schedule, .. } = task;
    let stops = sorted(schedule.stops);
    let levels = schedule.rates.len();
    let entry_of: Vec<usize> =
        entries_of_coordinates(&problem.dynamics, problem.algorithm.tables()).collect();
    let mut reached: Vec<Vec<Cumulative>> = vec![Vec::new(); replicas * levels];
    let mut transitions = vec![Vec::new(); replicas * levels];
    let mut steps = 0;
    let mut steps_reported = 0;
    let mut episodes_reported = 0;
    loop {
        // A step ends at most one episode, so no learner passes a stop within this many.
        let mut safe_steps = u64::MAX;
        let mut episodes_done = 0;
        for (learner, own) in reached.iter_mut().enumerate() {
            let Records { episodes, transitions: counter, .. } = learners.records(learner);
            if stops.get(own.len()) == Some(&episodes.ended) {
                own.push(cumulative(learners.totals(learner), &entry_of, episodes.ended, steps));
                if learner % levels == 0 && schedule.counted_stops.contains(&episodes.ended) {
                    transitions[learner].push(counter.counts(sampler));
                }
            }
            let Some(next_stop) = stops.get(own.len()) else {
                episodes_done += stops.last().unwrap_or(&0);
                continue;
            };
            if episodes.current.length >= ENDLESS && problem.time_limit.is_none() {
                return Some(vec![History::of_endless_episode(); replicas * levels]);
            }
            episodes_done += episodes.ended;
            safe_steps = safe_steps.min(next_stop - episodes.ended);
        }
        let is_over = safe_steps == u64::MAX;
        if is_over || steps - steps_reported >= task.batch() {
            report(episodes_done - episodes_reported).continue_value()?;
            episodes_reported = episodes_done;
            steps_reported = steps;
        }
        if is_over {
            break;
        }
        steps += learners.advance(safe_steps.min(task.batch()), -(steps as f64));
    }

    let mut histories = Vec::new();
    for (learner, (own, transitions)) in reached.into_iter().zip(transitions).enumerate() {
        let mut history = History::of_cumulative(own);
        history.transitions = transitions;
        history.episodes = learners.records(learner).episodes.finished.clone();
        histories.push(history);
    }
    Some(histories)
}

/// The change Δₖ of step k was weighted by −k, and θ₁ + … + θₜ = t θₜ − Σ k Δₖ.
fn cumulative(totals: Totals, entry_of: &[usize], stop: u64, steps: u64) -> Cumulative {
    let entries = totals.visits.len();
    let tables = (totals.values.len() / entries) as f64;
    let mut last = vec![0.0; entries];
    let mut sum = vec![0.0; entries];
    for (coordinate, &entry) in entry_of.iter().enumerate() {
        last[entry] += totals.values[coordinate] / tables;
        sum[entry] += (steps as f64 * totals.values[coordinate]
            + totals.weighted_changes[coordinate])
            / tables;
    }
    Cumulative {
        stop,
        steps,
        last,
        sum,
        visits: totals.visits,
        greedy_actions: totals.greedy_actions,
    }
}
