//! The spread of the iterates and of their average. The noise is Σ = diag(μ E[δ²]).

use faer::Mat;

use super::{ClosedForm, MAX_COVARIANCE_ENTRIES, TheoryError};
use crate::linalg::solve_lyapunov;

impl ClosedForm<'_> {
    /// B = γ P Dv − I, dense.
    pub(super) fn bellman_matrix(&self) -> Mat<f64> {
        let dynamics = self.linearised.dynamics();
        let mut b = -Mat::<f64>::identity(dynamics.entries(), dynamics.entries());
        for y in 0..dynamics.entries() {
            for (t, p) in dynamics.successors(y) {
                for x in dynamics.row(t) {
                    b[(y, x)] += dynamics.discount * p * self.linearised.slopes[x];
                }
            }
        }
        b
    }

    /// W, with HW + WHᵀ + Σ = 0.
    pub fn stationary_covariance(&self) -> Result<Mat<f64>, TheoryError> {
        let mu = &self.chain.frequencies;
        let n = self.chain.frequencies.len();
        if n > MAX_COVARIANCE_ENTRIES {
            return Err(TheoryError::TooManyEntries { limit: MAX_COVARIANCE_ENTRIES });
        }
        let b = self.bellman_matrix();
        let h = Mat::from_fn(n, n, |y, x| mu[y] * b[(y, x)]);
        let sigma =
            Mat::from_fn(
                n,
                n,
                |y, x| if x == y { mu[y] * self.linearised.variances[y] } else { 0.0 },
            );
        Ok(solve_lyapunov(h.as_ref(), sigma.as_ref())?)
    }

    /// The diagonal of H⁻¹ΣH⁻ᵀ = B⁻¹ diag(σ) B⁻ᵀ, with σ = E[δ²]/μ.
    ///
    /// Row y of −B⁻¹ is e_y + u Dv, where u = γ P_y (I − γ Dv P)⁻¹ is a vector over states.
    pub fn asymptotic_variance(&self) -> Result<Vec<f64>, TheoryError> {
        let dynamics = self.linearised.dynamics();
        let slopes = &self.linearised.slopes;
        let sigma: Vec<f64> = self
            .linearised
            .variances
            .iter()
            .zip(&self.chain.frequencies)
            .map(|(v, mu)| v / mu)
            .collect();
        let by_state: Vec<f64> =
            dynamics.rows().map(|row| row.map(|x| slopes[x].powi(2) * sigma[x]).sum()).collect();
        let resolvent_rows = self.linearised.resolvent.to_dense()?.transpose().to_owned();
        let variance = |y: usize| {
            let mut u = vec![0.0; dynamics.states()];
            for (t, p) in dynamics.successors(y) {
                for (u, r) in u.iter_mut().zip(resolvent_rows.col_as_slice(t)) {
                    *u += dynamics.discount * p * r;
                }
            }
            let inherited: f64 = u.iter().zip(&by_state).map(|(u, v)| u * u * v).sum();
            inherited + sigma[y] * (1.0 + 2.0 * u[dynamics.state_of(y)] * slopes[y])
        };
        let variances: Vec<f64> = (0..dynamics.entries()).map(variance).collect();
        if variances.iter().all(|v| v.is_finite()) {
            Ok(variances)
        } else {
            Err(TheoryError::IllConditioned)
        }
    }
}
