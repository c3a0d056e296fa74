//! The bias of a linear learner, at any step size.
//!
//! A learner is linear if its policy does not depend on Q and its v is an affine function of Q. One `with averaged-greedy` is
//! so once its running average has settled.

mod learner;
mod recognise;
mod settling;

use std::ops::ControlFlow;

pub(super) use recognise::is_affine_everywhere;
pub(crate) use recognise::is_linear;

use super::{Linearised, TheoryError};
use crate::linalg::sup_norm;
use crate::td::Sampling;
use learner::LinearLearner;

/// Each policy that is tried takes a dense inverse over the states: at this size, under a second.
const MAX_STATES: usize = 1000;
/// Outcomes, times the next actions for SARSA, times the choices among tied actions: a few seconds at most.
const MAX_TRANSITIONS: usize = 300_000;

/// Biases that differ by less than this share of the largest one are the same but for the solver's error.
const SAME: f64 = 1e-8;

/// Is asked now and then whether to go on.
type GoOn<'a> = &'a dyn Fn() -> ControlFlow<()>;

/// By entry. If the learner can settle on several policies, the first two are their mean.
pub(crate) struct ExactBias {
    /// From Markov memory.
    pub memory: Vec<f64>,
    /// From a policy that settles beside that of the fixed point.
    pub policy: Vec<f64>,
    /// The furthest that the bias under any of those policies is from their mean.
    pub spread: Vec<f64>,
}

/// V, for a [linear](is_linear) learner on one recurrent class, without noisy ties.
pub(crate) fn linear_coefficient(linearised: &Linearised<'_>) -> Result<Vec<f64>, TheoryError> {
    TheoryError::check_setting(linearised.problem)?;
    if !linearised.problem.algorithm.is_averaged_greedy() {
        return LinearLearner::plain(linearised)?.coefficient();
    }
    settling::at_fixed_point(linearised)?.coefficient()
}

/// The bias of such a learner, ties or not, at each of the ascending `alphas`. `averaged-greedy` follows the first.
pub(crate) fn exact_biases(
    linearised: &Linearised<'_>,
    alphas: &[f64],
    go_on: GoOn<'_>,
) -> Result<Vec<ExactBias>, TheoryError> {
    let problem = linearised.problem;
    let dynamics = linearised.dynamics();
    TheoryError::check_setting(problem)?;
    if !linearised.movable_entries().contains(&true) {
        let zeros = || vec![0.0; dynamics.entries()];
        return Ok(alphas
            .iter()
            .map(|_| ExactBias { memory: zeros(), policy: zeros(), spread: zeros() })
            .collect());
    }
    let is_sarsa = problem.algorithm.sampling() == Sampling::StateAction;
    let next_actions = if is_sarsa { dynamics.widest_row() } else { 1 };
    let choices = settling::choices(linearised);
    if dynamics.states() > MAX_STATES
        || dynamics.all_outcomes().len() * next_actions * choices > MAX_TRANSITIONS
    {
        return Err(TheoryError::TooLargeForExact);
    }

    // By step size, and then by policy.
    let mut all = vec![Vec::new(); alphas.len()];
    for choice in 0..choices {
        let learners = if problem.algorithm.is_averaged_greedy() {
            settling::settled(linearised, choice, alphas[0], go_on)?
        } else {
            vec![LinearLearner::plain(linearised)?]
        };
        for learner in learners {
            for (own, &alpha) in all.iter_mut().zip(alphas) {
                own.push(learner.means(alpha, go_on)?);
            }
        }
    }

    let mut biases = Vec::new();
    for by_policy in all {
        let mut bias = ExactBias { memory: Vec::new(), policy: Vec::new(), spread: Vec::new() };
        let count = by_policy.len() as f64;
        let rounding = SAME * sup_norm(by_policy[0].memory.iter().copied());
        for entry in 0..dynamics.entries() {
            let memory = by_policy.iter().map(|own| own.memory[entry]).sum::<f64>() / count;
            let policy = by_policy.iter().map(|own| own.policy[entry]).sum::<f64>() / count;
            let distances = by_policy
                .iter()
                .map(|own| (own.memory[entry] - memory) + (own.policy[entry] - policy));
            bias.memory.push(memory);
            bias.policy.push(policy);
            let spread = sup_norm(distances);
            bias.spread.push(if spread > rounding { spread } else { 0.0 });
        }
        biases.push(bias);
    }
    Ok(biases)
}
