//! A method's own fixed points: the solutions of Q = r + γ P v(Q).

use rand::RngExt;

use super::Problem;
use super::backup::{Backup, Target};
use crate::linalg::sup_norm;
use crate::mdp::equalise_ties;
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

/// The fixed points that were found, up to so many as are `wanted`. The first is the one that the mean update reaches from a zero
/// table. Where there may be several, finding just one is no proof that it is alone.
pub(super) fn fixed_points(problem: &Problem<'_>, q_star: &[f64], wanted: usize) -> Vec<Vec<f64>> {
    match problem.algorithm.target(&problem.policy) {
        Target::QStar => vec![q_star.to_vec()],
        Target::Own => newton(problem, q_star.to_vec()).into_iter().collect(),
        Target::Several => {
            let mut found: Vec<Vec<f64>> = Vec::new();
            for point in
                starts(problem, q_star).filter_map(|start| newton(problem, iterate(problem, start)))
            {
                let tolerance = SAME * sup_norm(point.iter().copied());
                if found
                    .iter()
                    .all(|known| sup_norm(known.iter().zip(&point).map(|(a, b)| a - b)) > tolerance)
                {
                    found.push(point);
                }
                if found.len() == wanted {
                    break;
                }
            }
            found
        }
    }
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
    for _ in 0..(WORK / problem.dynamics.all_outcomes().len()).clamp(MIN_SWEEPS, MAX_SWEEPS) {
        let residual = residual(problem, &table);
        table.iter_mut().zip(&residual).for_each(|(q, r)| *q += r / 2.0);
        if sup_norm(residual) <= SETTLED * sup_norm(table.iter().copied()) {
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
        let resolvent = dynamics.resolvent(&slopes).ok()?;
        let step = dynamics.response(&resolvent, &slopes, &residual(problem, &table)).ok()?;
        table.iter_mut().zip(&step).for_each(|(q, step)| *q += step);
        if sup_norm(step) <= LAST_STEP * sup_norm(table.iter().copied()) + f64::EPSILON * rewards {
            let values = problem.values(&table);
            let left: Vec<f64> = residual(problem, &table).into_iter().map(f64::abs).collect();
            let errors = dynamics.response(&resolvent, &slopes, &left).ok()?;
            return Some(equalise_ties(dynamics, table, &values, &errors));
        }
    }
    None
}
