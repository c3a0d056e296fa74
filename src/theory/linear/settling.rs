//! Where the policy of `averaged-greedy` settles. G tends to each entry's mean over its own updates, which depends on the
//! policy in turn. It is off the fixed point by order α, so a softmax follows it, and at a very close gap so does the greedy
//! action.

use super::GoOn;
use super::learner::LinearLearner;
use crate::linalg::{Anderson, sup_norm};
use crate::td::greedy::greedy_actions;
use crate::td::policy::Behaviour;
use crate::td::{Problem, Properties, QDependence};
use crate::theory::{Linearised, TheoryError};

/// Policy iteration from the optimal policy changes only the states with the closest gaps, and ends within a few rounds.
const MAX_POLICIES: usize = 12;
/// G has settled under a softmax when a round changes it by less than this share of the temperature.
const TOLERANCE: f64 = 1e-9;
/// That usually takes under ten rounds.
const MAX_ROUNDS: usize = 60;
/// The rounds that the acceleration remembers.
const DEPTH: usize = 8;

/// Whether the learner reads anything of G but its probabilities under a softmax.
fn reads_greedy_action(problem: &Problem<'_>) -> bool {
    problem.algorithm.method.is_maximum() || problem.q_dependence() == QDependence::Jumps
}

/// The most optimal actions that a state has, if the learner must settle on one of them. Otherwise 1.
pub(super) fn choices(linearised: &Linearised<'_>) -> usize {
    let problem = linearised.problem;
    if !problem.algorithm.is_averaged_greedy() || !reads_greedy_action(problem) {
        return 1;
    }
    let tied = problem.dynamics.rows().map(|row| greedy_actions(&problem.fixed_point[row]).count());
    tied.max().unwrap_or(1)
}

/// In each state, the optimal entry with the number `choice`, counting round and round.
fn optimal_entries(problem: &Problem<'_>, choice: usize) -> Vec<usize> {
    let mut entries = Vec::new();
    for row in problem.dynamics.rows() {
        let tied: Vec<usize> = greedy_actions(&problem.fixed_point[row.clone()]).collect();
        entries.push(row.start + tied[choice % tied.len()]);
    }
    entries
}

/// The learner whose G is the fixed point.
pub(super) fn at_fixed_point<'a>(
    linearised: &'a Linearised<'a>,
) -> Result<LinearLearner<'a>, TheoryError> {
    learner(linearised, &optimal_entries(linearised.problem, 0), &linearised.problem.fixed_point)
}

/// The learner that has these `greedy` entries, and whose softmax reads the table `averaged`.
fn learner<'a>(
    linearised: &'a Linearised<'a>,
    greedy: &[usize],
    averaged: &[f64],
) -> Result<LinearLearner<'a>, TheoryError> {
    let problem = linearised.problem;
    let mut is_greedy = vec![0.0; averaged.len()];
    for &entry in greedy {
        is_greedy[entry] = 1.0;
    }
    let is_softmax = problem.q_dependence() == QDependence::Smooth;
    let played = problem.behaviour_at(if is_softmax { averaged } else { &is_greedy });
    let weights = if problem.algorithm.method.is_maximum() { is_greedy } else { played.clone() };
    LinearLearner::with_weights(linearised, played, weights)
}

/// The learner that G settles on at the step size `alpha`, if it begins with this `choice` among tied actions. There are several
/// if each makes another look better, so that it takes turns among them.
pub(super) fn settled<'a>(
    linearised: &'a Linearised<'a>,
    choice: usize,
    alpha: f64,
    go_on: GoOn<'_>,
) -> Result<Vec<LinearLearner<'a>>, TheoryError> {
    let problem = linearised.problem;
    let fixed_point = &problem.fixed_point;
    let mut greedy = optimal_entries(problem, choice);
    let mut averaged = fixed_point.clone();
    let mut tried = Vec::new();
    let mut learners = Vec::new();
    while tried.len() < MAX_POLICIES {
        learners.push(with_settled_softmax(linearised, &greedy, &mut averaged, alpha, go_on)?);
        tried.push(greedy.clone());
        if reads_greedy_action(problem) {
            for (best, row) in greedy.iter_mut().zip(problem.dynamics.rows()) {
                for entry in row {
                    // A tie stays with its choice, since the caller tries the others.
                    if averaged[entry] > averaged[*best] && fixed_point[entry] != fixed_point[*best]
                    {
                        *best = entry;
                    }
                }
            }
        }
        if let Some(first) = tried.iter().position(|earlier| *earlier == greedy) {
            return Ok(learners.split_off(first));
        }
    }
    Ok(learners)
}

/// Moves `averaged` to the limit of G for these `greedy` entries.
fn with_settled_softmax<'a>(
    linearised: &'a Linearised<'a>,
    greedy: &[usize],
    averaged: &mut [f64],
    alpha: f64,
    go_on: GoOn<'_>,
) -> Result<LinearLearner<'a>, TheoryError> {
    let problem = linearised.problem;
    let rounding = f64::EPSILON * sup_norm(averaged.iter().copied());
    let tolerance =
        problem.policy.temperature().map_or(f64::INFINITY, |t| TOLERANCE * t + rounding);
    let mut anderson = Anderson::new(DEPTH, 1.0);
    for _ in 0..MAX_ROUNDS {
        let learner = learner(linearised, greedy, averaged)?;
        let mut correction = learner.means(alpha, go_on)?.at_updates;
        for (entry, correction) in correction.iter_mut().enumerate() {
            *correction += problem.fixed_point[entry] - averaged[entry];
        }
        let has_settled = sup_norm(correction.iter().copied()) <= tolerance;
        for (value, change) in averaged.iter_mut().zip(anderson.step(correction)) {
            *value += change;
        }
        if has_settled {
            return Ok(learner);
        }
    }
    Err(TheoryError::NotConverged)
}
