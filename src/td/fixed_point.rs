//! A method's own fixed points: the solutions of Q = r + γ P v(Q).

use std::borrow::Cow;
use std::path::Path;

use rand::RngExt;

use super::Problem;
use super::backup::{Properties, Target};
use super::divergence::has_diverged;
use super::{Algorithm, Policy, ProblemError, Sampling};
use crate::linalg::{sup_distance, sup_norm};
use crate::mdp::equalise_ties;
use crate::mdp::{Dynamics, Mdp, solve};
use crate::sa::replica_streams;

/// For a convex backup Newton's method is policy iteration, which takes a few dozen rounds at most.
const NEWTON_STEPS: usize = 100;
/// Convergence is quadratic, so the step after one of this relative size would be rounding.
const LAST_STEP: f64 = 1e-10;
/// The random tables that the search starts from, beside the extreme ones.
const RANDOM_STARTS: usize = 24;
/// Outcomes that the iteration may visit from one start: some 50 ms.
const WORK: usize = 10_000_000;
/// Enough for the largest models to leave their start behind.
const MIN_SWEEPS: usize = 50;
/// Ten relaxation times of half steps at γ = 0.999.
const MAX_SWEEPS: usize = 20_000;
/// A sweep that changes less than this share has chosen its basin; Newton's method does the rest.
const SETTLED: f64 = 1e-7;
/// Fixed points closer than this share of their size are the same.
const SAME: f64 = 1e-6;
/// A fixed point this near to Q*, as a share of its size, differs from it by rounding alone.
const ROUNDING: f64 = 1e-11;
/// Starts times outcomes, for a rule of which nothing is known: some seconds at most.
const SEARCH_WORK: usize = 500_000;

impl<'a> Problem<'a> {
    pub fn new(
        mdp: &'a Mdp,
        algorithm: &Algorithm,
        policy: &Policy,
        time_limit: Option<u64>,
    ) -> Result<Self, ProblemError> {
        if !algorithm.has_rule() {
            return Err(ProblemError::NotDefined(algorithm.to_string()));
        }
        let mut problem = Self {
            algorithm: algorithm.clone(),
            policy: policy.bound_to(mdp, Path::new(""))?,
            time_limit: time_limit.filter(|_| algorithm.sampling() != Sampling::Sweep),
            ..Self::q_learning(mdp)
        };
        if let Some(features) = &mdp.features {
            // With one action a state, all policies are the same, and this one lets the step sizes share a trajectory.
            if problem.dynamics.widest_row() == 1 {
                problem.policy = Policy::uniform();
            }
            problem.features = Some(features.clone());
            problem.search_with(features)?;
            return Ok(problem);
        }
        let mut found = fixed_points(&problem, mdp.q_star(), usize::MAX);
        if found.len() != 1 && algorithm.method.target(policy) == Target::Unknown {
            let cause = why_no_fixed_point(&problem, &found);
            return Err(ProblemError::NoSingleFixedPoint {
                algorithm: algorithm.to_string(),
                cause,
            });
        }
        if found.is_empty() {
            return Err(ProblemError::NoFixedPoint(algorithm.to_string()));
        }
        problem.fixed_point = found.remove(0);
        problem.other_fixed_points = found;
        Ok(problem)
    }

    /// The problem on the `dynamics` that samples define, with one fixed point. `None` if it has none.
    pub fn empirical(
        dynamics: &'a Dynamics,
        algorithm: &Algorithm,
        policy: Policy,
    ) -> Option<Self> {
        let q_star = solve(dynamics).ok()?;
        let mut problem = Self {
            algorithm: algorithm.clone(),
            policy,
            ..Self::q_learning_on(Cow::Borrowed(dynamics), q_star.clone())
        };
        problem.fixed_point = fixed_points(&problem, &q_star, 1).pop()?;
        Some(problem)
    }
}

/// The fixed points that were found, up to so many as are `wanted`. The first is the one that the mean update reaches from a zero
/// table. Where there may be several, finding just one is no proof that it is alone.
fn fixed_points(problem: &Problem<'_>, q_star: &[f64], wanted: usize) -> Vec<Vec<f64>> {
    match problem.algorithm.method.target(&problem.policy) {
        Target::QStar => vec![q_star.to_vec()],
        Target::Own => newton(problem, q_star.to_vec()).into_iter().collect(),
        Target::Several => {
            let found = starts(problem, q_star)
                .filter_map(|start| newton(problem, iterate(problem, start)));
            distinct(found, wanted)
        }
        Target::Unknown => distinct(attracting_points(problem, q_star, wanted), wanted),
    }
}

fn distinct(points: impl Iterator<Item = Vec<f64>>, wanted: usize) -> Vec<Vec<f64>> {
    let mut found: Vec<Vec<f64>> = Vec::new();
    for point in points {
        let tolerance = SAME * sup_norm(point.iter().copied());
        if found.iter().all(|known| sup_distance(known, &point) > tolerance) {
            found.push(point);
        }
        if found.len() == wanted {
            break;
        }
    }
    found
}

/// For a rule of which nothing is known. Each start is also mirrored at Q*, since a fixed point may lie above that.
fn attracting_points(
    problem: &Problem<'_>,
    q_star: &[f64],
    wanted: usize,
) -> impl Iterator<Item = Vec<f64>> {
    /// Zeros, Q* and the table far below.
    const EXTREME_STARTS: usize = 3;
    let affordable =
        if wanted > 1 { SEARCH_WORK / 2 / problem.dynamics.all_outcomes().len() } else { 0 };
    let with_mirrored =
        starts(problem, q_star).take(EXTREME_STARTS + affordable).flat_map(|start| {
            let mirrored = q_star.iter().zip(&start).map(|(q, start)| 2.0 * q - start).collect();
            [start, mirrored]
        });
    with_mirrored.filter_map(|start| {
        // Where v falls steeply, half steps diverge though small steps would not.
        let iterated = iterate(problem, start.clone());
        let point = newton(problem, if has_diverged(&iterated) { start } else { iterated })?;
        let is_q_star = sup_distance(&point, q_star) <= ROUNDING * sup_norm(q_star.iter().copied());
        attracts(problem, &point).then(|| if is_q_star { q_star.to_vec() } else { point })
    })
}

/// Whether the mean update, linearised at this fixed point, leads a nearby table back to it.
fn attracts(problem: &Problem<'_>, point: &[f64]) -> bool {
    let dynamics = &problem.dynamics;
    let slopes = problem.slopes(point);
    let gain = dynamics.discount
        * sup_norm(dynamics.rows().map(|row| row.map(|entry| slopes[entry].abs()).sum()));
    if gain <= 1.0 + ROUNDING {
        return true;
    }
    let mut stream = replica_streams(0, 1).remove(0);
    let mut offset: Vec<f64> = point.iter().map(|_| 1.0 + stream.random::<f64>()).collect();
    let mut size_halfway = f64::INFINITY;
    for sweep in 0..sweeps(problem) {
        let values: Vec<f64> = dynamics
            .rows()
            .map(|row| row.map(|entry| slopes[entry] * offset[entry]).sum())
            .collect();
        for (entry, offset) in offset.iter_mut().enumerate() {
            *offset += (dynamics.discounted(entry, |state| values[state]) - *offset) / (1.0 + gain);
        }
        let size = sup_norm(offset.iter().copied());
        if size < SETTLED || has_diverged(&offset) {
            return size < SETTLED;
        }
        if sweep == sweeps(problem) / 2 {
            size_halfway = size;
        }
    }
    sup_norm(offset) < size_halfway
}

/// Why a rule of which nothing is known has not just one fixed point, given those that were `found`.
fn why_no_fixed_point(problem: &Problem<'_>, found: &[Vec<f64>]) -> String {
    if let [first, others @ ..] = found {
        let apart = sup_norm(others.iter().map(|other| sup_distance(first, other)));
        return format!(
            "it has at least {} fixed points, up to {apart:.1e} apart. The learner may settle at any of them, or hop between them",
            found.len()
        );
    }
    let zeros = vec![0.0; problem.fixed_point.len()];
    let is_infinite_at_zeros = problem.values(&zeros).iter().any(|value| value.is_infinite());
    let table = iterate(problem, zeros);
    let cause = if is_infinite_at_zeros {
        "its v is infinite for a table of zeros, as from 1/0 or the logarithm of 0"
    } else if table.iter().any(|value| value.is_nan()) {
        "its v is NaN on the way from a table of zeros, as from 0/0, or from the logarithm or root of a negative number"
    } else if has_diverged(&table) {
        "it diverges: its mean update takes a table of zeros to infinity. It would not if raising every value by 1 raised v by less than 1/γ"
    } else {
        "no isolated fixed point was found that attracts the table. The rule may diverge slowly, cycle at a jump, or rest anywhere on a line, as is possible with γ = 1"
    };
    cause.to_owned()
}

fn sweeps(problem: &Problem<'_>) -> usize {
    (WORK / problem.dynamics.all_outcomes().len()).clamp(MIN_SWEEPS, MAX_SWEEPS)
}

/// Zeros, Q*, a table far below, and random tables in between. A backup that averages Q has no fixed
/// point above Q*.
fn starts<'a>(problem: &Problem<'_>, q_star: &'a [f64]) -> impl Iterator<Item = Vec<f64>> + 'a {
    let rewards = (0..q_star.len()).map(|entry| problem.dynamics.mean_reward(entry));
    let depth = 2.0 * sup_norm(q_star.iter().copied().chain(rewards));
    let mut stream = replica_streams(0, 1).remove(0);
    let random = (1..=RANDOM_STARTS).map(move |k| {
        // From near Q* to far below, because what tells basins apart is the order within each row.
        let reach = depth * (k as f64 / RANDOM_STARTS as f64).powi(2);
        q_star.iter().map(|q| q - reach * stream.random::<f64>()).collect()
    });
    [vec![0.0; q_star.len()], q_star.to_vec(), vec![-depth; q_star.len()]].into_iter().chain(random)
}

/// r + γ P v − Q.
fn residual(problem: &Problem<'_>, table: &[f64]) -> Vec<f64> {
    let values = problem.values(table);
    table
        .iter()
        .enumerate()
        .map(|(entry, q)| problem.dynamics.lookahead(entry, &values) - q)
        .collect()
}

/// Follows the mean update in half steps, because v may fall as Q rises and whole steps would swing.
fn iterate(problem: &Problem<'_>, mut table: Vec<f64>) -> Vec<f64> {
    for _ in 0..sweeps(problem) {
        let residual = residual(problem, &table);
        for (q, r) in table.iter_mut().zip(&residual) {
            *q += r / 2.0;
        }
        if sup_norm(residual) <= SETTLED * sup_norm(table.iter().copied()) || has_diverged(&table) {
            break;
        }
    }
    table
}

/// Q += −B⁻¹ (r + γ P v − Q), until it rests.
fn newton(problem: &Problem<'_>, mut table: Vec<f64>) -> Option<Vec<f64>> {
    let dynamics = &problem.dynamics;
    let rewards = sup_norm((0..table.len()).map(|entry| dynamics.mean_reward(entry)));
    for _ in 0..NEWTON_STEPS {
        let slopes = problem.slopes(&table);
        if has_diverged(&table) || has_diverged(&slopes) {
            return None;
        }
        let resolvent = dynamics.resolvent(&slopes).ok()?;
        let step = dynamics.response(&resolvent, &slopes, &residual(problem, &table)).ok()?;
        for (q, step) in table.iter_mut().zip(&step) {
            *q += step;
        }
        if sup_norm(step) <= LAST_STEP * sup_norm(table.iter().copied()) + f64::EPSILON * rewards {
            let values = problem.values(&table);
            let left: Vec<f64> = residual(problem, &table).into_iter().map(f64::abs).collect();
            let errors: Vec<f64> = dynamics
                .response(&resolvent, &slopes, &left)
                .ok()?
                .into_iter()
                .map(f64::abs)
                .collect();
            return Some(equalise_ties(dynamics, table, &values, &errors));
        }
    }
    None
}
