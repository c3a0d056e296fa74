//! Q* by policy iteration.

use std::ops::Range;

use super::Dynamics;
use super::best_actions::{DeterministicPolicy, best_two};
use super::endless::{first_trapped, proper_policy};
use crate::linalg::IllConditioned;

/// Policy iteration takes a few dozen rounds at most in practice.
const MAX_ROUNDS: usize = 1000;
/// Values this close, relative to the terms that make them up and beyond their errors, are tied.
/// That is thousands of ulps, and far below any gap that a learner could resolve.
const TIE_TOLERANCE: f64 = 1e-12;
/// A few ulps: what one evaluation of r + γ P v can be off by.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// Gains between those two may be rounding, and could then alternate for ever.
const MAX_DOUBTFUL_ROUNDS: usize = 8;
/// Value-iteration sweeps in each direction between two solves, which cost about as much.
const SWEEPS: usize = 30;

pub(crate) enum SolveError {
    /// γ = 1, and no policy ends the episode from this state.
    NeverEnds(usize),
    /// γ = 1, and a policy collects reward for ever from this state.
    Unbounded(usize),
    IllConditioned,
}

impl From<IllConditioned> for SolveError {
    fn from(_: IllConditioned) -> Self {
        Self::IllConditioned
    }
}

/// Q*, with tied optimal entries made exactly equal.
///
/// For γ = 1 the iteration starts from a policy that ends. A strict improvement can then give
/// one that does not end only by closing a cycle of positive mean reward.
pub(crate) fn solve(dynamics: &Dynamics) -> Result<Vec<f64>, SolveError> {
    let is_discounted = dynamics.discount < 1.0;
    let mut policy = if is_discounted {
        sweep(
            dynamics,
            vec![None; dynamics.states()],
            vec![0.0; dynamics.states()],
            &vec![0.0; dynamics.entries()],
        )
    } else {
        proper_policy(dynamics).map_err(SolveError::NeverEnds)?
    };
    let trapped = |policy: &DeterministicPolicy| {
        if is_discounted { None } else { first_trapped(dynamics, policy) }
    };
    let mut doubtful_rounds = 0;
    for _ in 0..MAX_ROUNDS {
        let (values, errors) = evaluate(dynamics, &policy)?;
        let entries = || 0..dynamics.entries();
        let q: Vec<f64> = entries().map(|entry| dynamics.lookahead(entry, &values)).collect();
        let errors: Vec<f64> =
            entries().map(|entry| dynamics.discounted(entry, |state| errors[state])).collect();
        let error_bounds = error_bounds(dynamics, &values, &errors);
        let rounding = || {
            entries()
                .map(|entry| ROUNDING * magnitude(dynamics, entry, &values))
                .collect::<Vec<_>>()
        };
        if let Some(better) = improve(dynamics, &policy, &q, &error_bounds) {
            if let Some(state) = trapped(&better) {
                return Err(SolveError::Unbounded(state));
            }
            let further = sweep(dynamics, better.clone(), values.clone(), &error_bounds);
            policy = if trapped(&further).is_none() { further } else { better };
        } else if doubtful_rounds < MAX_DOUBTFUL_ROUNDS
            && let Some(better) = improve(dynamics, &policy, &q, &rounding())
            && trapped(&better).is_none()
        {
            doubtful_rounds += 1;
            policy = better;
        } else {
            return Ok(equalise_ties(dynamics, q, &values, &errors));
        }
    }
    Err(SolveError::IllConditioned)
}

/// Gauss-Seidel value iteration, back and forth, until no action gains more than its `error_bounds` on the
/// policy. It carries news across a large grid, which policy iteration would do at one cell a solve.
fn sweep(
    dynamics: &Dynamics,
    mut policy: DeterministicPolicy,
    mut values: Vec<f64>,
    error_bounds: &[f64],
) -> DeterministicPolicy {
    let states = dynamics.states();
    let rewards: Vec<f64> =
        (0..dynamics.entries()).map(|entry| dynamics.mean_reward(entry)).collect();
    let mut q = rewards.clone();
    for _ in 0..SWEEPS {
        let mut has_changed = false;
        for state in (0..states).chain((0..states).rev()) {
            for entry in dynamics.row(state) {
                q[entry] = rewards[entry] + dynamics.discounted(entry, |next| values[next]);
            }
            let best = best_two(&q, dynamics.row(state)).0;
            let idling = if dynamics.discount < 1.0 { f64::NEG_INFINITY } else { 0.0 };
            let current = policy[state].map_or(idling, |entry| q[entry]);
            let margin =
                error_bounds[best] + policy[state].map_or(0.0, |entry| error_bounds[entry]);
            if q[best] > current + margin + TIE_TOLERANCE * q[best].abs() {
                policy[state] = Some(best);
                has_changed = true;
            }
            values[state] = q[best].max(current);
        }
        if !has_changed {
            break;
        }
    }
    policy
}

/// v = (I − γP)⁻¹ r along the policy, and a bound on each value's error: the same operator on the
/// residuals. So a huge value casts doubt only on the states that lead to it.
fn evaluate(
    dynamics: &Dynamics,
    policy: &DeterministicPolicy,
) -> Result<(Vec<f64>, Vec<f64>), IllConditioned> {
    let mut weights = vec![0.0; dynamics.entries()];
    for &entry in policy.iter().flatten() {
        weights[entry] = 1.0;
    }
    let rewards: Vec<f64> = policy
        .iter()
        .map(|choice| choice.map_or(0.0, |entry| dynamics.mean_reward(entry)))
        .collect();
    let resolvent = dynamics.resolvent(&weights)?;
    let values = resolvent.solve(&rewards)?;
    let residual = |(choice, value): (&Option<usize>, &f64)| {
        choice.map_or(value.abs(), |entry| {
            (dynamics.lookahead(entry, &values) - value).abs()
                + ROUNDING * magnitude(dynamics, entry, &values)
        })
    };
    let errors = resolvent.solve(&policy.iter().zip(&values).map(residual).collect::<Vec<_>>())?;
    Ok((values, errors.into_iter().map(f64::abs).collect()))
}

/// The policy with every switch that gains more than the `error_bounds` of both entries, if there is any.
fn improve(
    dynamics: &Dynamics,
    policy: &DeterministicPolicy,
    q: &[f64],
    error_bounds: &[f64],
) -> Option<DeterministicPolicy> {
    let switch = |(row, &current): (Range<usize>, &Option<usize>)| {
        let best = best_two(q, row).0;
        let is_better = q[best] - error_bounds[best]
            > current.map_or(0.0, |entry| q[entry] + error_bounds[entry]);
        if is_better { Some(best) } else { current }
    };
    let better: DeterministicPolicy = dynamics.rows().zip(policy).map(switch).collect();
    if better == *policy { None } else { Some(better) }
}

/// How far each entry's value may be from one that it ties with. Errors count twice, because they
/// are themselves computed.
fn error_bounds(dynamics: &Dynamics, values: &[f64], errors: &[f64]) -> Vec<f64> {
    let doubt = |(entry, error): (usize, &f64)| {
        TIE_TOLERANCE / 2.0 * magnitude(dynamics, entry, values) + 2.0 * error.abs()
    };
    errors.iter().enumerate().map(doubt).collect()
}

/// Σ p (|r| + γ |v|): the size of the terms of an entry's value, which sets its rounding error.
fn magnitude(dynamics: &Dynamics, entry: usize, values: &[f64]) -> f64 {
    let rewards: f64 =
        dynamics.outcomes(entry).iter().map(|o| o.probability * o.reward.abs()).sum();
    rewards + dynamics.discounted(entry, |state| values[state].abs())
}

/// Gives the entries that tie for the best of their state, within their `errors`, exactly equal values.
pub(crate) fn equalise_ties(
    dynamics: &Dynamics,
    mut q: Vec<f64>,
    values: &[f64],
    errors: &[f64],
) -> Vec<f64> {
    let error_bounds = error_bounds(dynamics, values, errors);
    for row in dynamics.rows() {
        let best = best_two(&q, row.clone()).0;
        let top = q[best];
        for entry in row {
            let is_tied = top - q[entry] <= error_bounds[best] + error_bounds[entry];
            // Adding zero turns −0 into 0.
            q[entry] = if is_tied { top } else { q[entry] } + 0.0;
        }
    }
    q
}
