//! The policy at each point.

use faer::Mat;

use super::GaussianClosure;
use super::law::SampledRow;
use crate::mdp::best_two;
use crate::td::QDependence;

/// A jump is blurred over this share of the gap's standard deviation. That adds 0.3% to its variance, and
/// makes the sums over points smooth, without which the iteration would jitter.
const SMOOTHING: f64 = 0.03;
/// A weight of e⁻¹⁵ is not worth its exponential.
const CUTOFF: f64 = -15.0;

impl GaussianClosure<'_> {
    /// Points × actions.
    pub(super) fn policy_at(&self, state: usize, row: &SampledRow) -> Mat<f64> {
        let problem = self.problem;
        let count = self.points[0].nrows();
        let actions = problem.dynamics.row(state).len();
        let mut seen = vec![0.0; count * actions];
        for (coordinates, seen) in row.iter().zip(seen.chunks_exact_mut(actions)) {
            problem.acting_values(state, coordinates, seen);
        }
        let blur = if problem.q_dependence() == QDependence::Jumps {
            SMOOTHING * gap_deviation(&seen, actions)
        } else {
            0.0
        };
        let mut policy = Mat::zeros(count, actions);
        if blur == 0.0 {
            let mut played = vec![0.0; actions];
            for (point, seen) in seen.chunks_exact(actions).enumerate() {
                problem.play(state, seen, &mut played);
                for (action, &p) in played.iter().enumerate() {
                    policy[(point, action)] = p;
                }
            }
            return policy;
        }
        // Such a policy depends on the greedy action alone, which is here drawn from a sharp softmax.
        for (point, seen) in seen.chunks_exact_mut(actions).enumerate() {
            let top = seen[best_two(seen, 0..actions).0];
            let weight = |lead: f64| {
                if lead == 0.0 {
                    1.0
                } else if lead > CUTOFF * blur {
                    (lead / blur).exp()
                } else {
                    0.0
                }
            };
            for q in seen.iter_mut() {
                *q = weight(*q - top);
            }
            let total: f64 = seen.iter().sum();
            for (action, weight) in seen.iter().enumerate() {
                policy[(point, action)] = weight / total;
            }
        }
        let given = |greedy: usize| {
            problem.probabilities(
                state,
                &(0..actions).map(|a| f64::from(a == greedy)).collect::<Vec<_>>(),
            )
        };
        let by_greedy: Vec<Vec<f64>> = (0..actions).map(given).collect();
        policy * Mat::from_fn(actions, actions, |greedy, action| by_greedy[greedy][action])
    }
}

/// The standard deviation over points of the lead of the best action over the second best, at each point.
fn gap_deviation(seen: &[f64], actions: usize) -> f64 {
    let lead = |row: &[f64]| {
        let (best, second) = best_two(row, 0..actions);
        second.map_or(0.0, |second| row[best] - row[second])
    };
    let first = lead(seen);
    let count = (seen.len() / actions) as f64;
    let (sum, squares) = seen
        .chunks_exact(actions)
        .map(|row| lead(row) - first)
        .fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    (squares / count - (sum / count).powi(2)).max(0.0).sqrt()
}
