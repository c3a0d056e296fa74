//! The curvature term: a smooth policy makes the visit frequencies follow the table's noise, and a
//! smooth backup turns that noise into value.

use faer::Mat;
use num_dual::Dual2_64;

use super::{ClosedForm, TheoryError};
use crate::linalg::square_root_factors;
use crate::td::QDependence;
use crate::td::backup::seeded;

impl ClosedForm<'_> {
    /// (½ H₂ : W)/μ. Where neither the policy nor the backup is curved it is zero, and `w` may be
    /// missing.
    pub(super) fn curvature_drift(
        &self,
        w: &Result<Mat<f64>, TheoryError>,
    ) -> Result<Vec<f64>, TheoryError> {
        let problem = self.linearised.problem;
        let dynamics = self.linearised.dynamics();
        let w = || w.as_ref().map_err(|&error| error);
        let mut drift = if problem.q_dependence() == QDependence::Smooth {
            self.policy_drift(w()?)
        } else {
            vec![0.0; dynamics.entries()]
        };

        // ½ γ Σₜ P_{y,t} (D²v_t : W), with each state's block of W as a sum of squares.
        let bend = |t: usize, direction: &[f64]| {
            let row = problem.fixed_point[dynamics.row(t)].iter().zip(direction);
            problem.backup(t, &row.map(|(&q, &l)| Dual2_64::new(q, l, 0.0)).collect::<Vec<_>>()).v2
        };
        let mut lift = vec![0.0; dynamics.states()];
        for (t, row) in dynamics.rows().enumerate() {
            // A backup that is curved at all is curved along a direction that moves each action by another amount.
            let uneven: Vec<f64> =
                (0..row.len()).map(|action| (action as f64 + 2.0).sqrt()).collect();
            if problem.q_dependence() == QDependence::Smooth || bend(t, &uneven) != 0.0 {
                let block = w()?.submatrix(row.start, row.start, row.len(), row.len());
                lift[t] = square_root_factors(block)?.iter().map(|l| bend(t, l) / 2.0).sum();
            }
        }
        for (y, drift) in drift.iter_mut().enumerate() {
            *drift += dynamics.discounted(y, |t| lift[t]);
        }
        Ok(drift)
    }

    /// Σⱼ (∂μ_y/∂Qⱼ) (BW)_{y,j} / μ_y, where ∂μ_y/μ_y = ∂ν_s/ν_s + ∂π_y/π_y and ∂ν = ν (∂K) Z.
    fn policy_drift(&self, w: &Mat<f64>) -> Vec<f64> {
        let problem = self.linearised.problem;
        let dynamics = self.linearised.dynamics();
        let policy_along = |j: usize| {
            let row = dynamics.row(dynamics.state_of(j));
            row.clone().zip(problem.probabilities(
                dynamics.state_of(j),
                &seeded(&problem.fixed_point[row.clone()], j - row.start),
            ))
        };
        let bw = self.bellman_matrix() * w;
        let onward = self.chain.deviation_after_entries();

        let mut drift = vec![0.0; dynamics.entries()];
        for j in 0..dynamics.entries() {
            let policy: Vec<_> = policy_along(j).collect();
            for (s, row) in dynamics.rows().enumerate() {
                let flow: f64 = policy.iter().map(|&(x, p)| p.eps * onward[(x, s)]).sum();
                let relative_change =
                    self.chain.stationary[dynamics.state_of(j)] * flow / self.chain.stationary[s];
                for y in row {
                    drift[y] += relative_change * bw[(y, j)];
                }
            }
            for &(y, p) in policy.iter() {
                drift[y] += p.eps / p.re * bw[(y, j)];
            }
        }
        drift
    }
}
