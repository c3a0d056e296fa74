//! Whether a learner is linear.

use rand::RngExt;

use crate::linalg::sup_norm;
use crate::sa::replica_streams;
use crate::td::backup::Target;
use crate::td::{Backup, Problem, Properties, QDependence, Sampling};
use crate::theory::Linearised;

/// v is tried this far from the fixed point, in units of the largest value or noise. A kink beyond the last is out of reach.
const DISTANCES: [f64; 3] = [1e-3, 1.0, 1e3];
/// The pairs of random rows at each distance. A maximum of two actions passes for affine with at most half of them.
const PAIRS: usize = 16;
/// Of the size of the values.
const ROUNDING: f64 = 1e-12;

/// Whether its mean table follows a linear recursion, and it is stable at any step size up to 1.
pub(crate) fn is_linear(linearised: &Linearised<'_>) -> bool {
    let problem = linearised.problem;
    let Problem { algorithm, dynamics, .. } = problem;
    if algorithm.is_averaged_greedy() {
        return true;
    }
    let has_fixed_policy =
        problem.q_dependence() == QDependence::None || dynamics.widest_row() == 1;
    if !has_fixed_policy || algorithm.has_own_state() || algorithm.sampling() == Sampling::Sweep {
        return false;
    }
    // An update never widens the largest difference between two tables, if v does not. The built-in methods promise that.
    let gain =
        sup_norm(dynamics.rows().map(|row| row.map(|entry| linearised.slopes[entry].abs()).sum()));
    let is_stable = algorithm.method.target(&problem.policy) != Target::Unknown
        || algorithm.tables() == 1 && dynamics.discount * gain <= 1.0 + ROUNDING;
    let noise = sup_norm(linearised.variances.iter().copied()).sqrt();
    let size =
        noise.max(sup_norm(problem.fixed_point.iter().copied())).max(f64::MIN_POSITIVE.sqrt());
    is_stable && is_affine_everywhere(problem, size)
}

/// Whether v is an affine function of the values, whose `size` is given.
pub(in crate::theory) fn is_affine_everywhere(problem: &Problem<'_>, size: f64) -> bool {
    DISTANCES.iter().all(|distance| is_affine(problem, size, distance * size))
}

/// Whether v halfway between two random rows is the mean of their values, in every state. The rows are up to this `distance`
/// from a fixed point of this `size`.
fn is_affine(problem: &Problem<'_>, size: f64, distance: f64) -> bool {
    let mut stream = replica_streams(0, 1).remove(0);
    for (state, row) in problem.dynamics.rows().enumerate() {
        let centre = problem.fixed_point[row].repeat(problem.algorithm.method.tables());
        let mut random_rows = || -> Vec<f64> {
            centre.iter().map(|q| q + distance * stream.random_range(-1.0..1.0)).collect()
        };
        for _ in 0..PAIRS {
            let first = random_rows();
            let second = random_rows();
            let halfway: Vec<f64> = first.iter().zip(&second).map(|(a, b)| (a + b) / 2.0).collect();
            let value = |rows: &[f64]| problem.bootstrap(state, rows, 0);
            let bend = value(&first) + value(&second) - 2.0 * value(&halfway);
            if bend.is_nan() || bend.abs() > ROUNDING * (size + distance) {
                return false;
            }
        }
    }
    true
}
