//! The continuous Lyapunov equation.

use faer::{Mat, MatRef, Scale};

use super::{IllConditioned, Lu, RESIDUAL_TOLERANCE, sup_norm};

/// The scaled iteration takes about ten steps, and a few more when the spectrum is wide.
const MAX_ITERATIONS: usize = 60;
/// Convergence is quadratic, so one more step from this distance to −I reaches rounding level.
const LAST_STEP_DISTANCE: f64 = 1e-8;
/// One solve and up to two corrections, which recover the digits that a wide spectrum costs.
const MAX_SOLVES: usize = 3;

/// W with H W + W Hᵀ + Σ = 0, for a Hurwitz H and a symmetric Σ.
pub(crate) fn solve_lyapunov(
    h: MatRef<'_, f64>,
    sigma: MatRef<'_, f64>,
) -> Result<Mat<f64>, IllConditioned> {
    let n = h.nrows();
    let rates: Vec<f64> = h.row_iter().map(|row| sup_norm(row.iter().copied())).collect();
    let solver = Lyapunov::new(h)?;
    let mut w = Mat::<f64>::zeros(n, n);
    let mut residual = sigma.to_owned();
    for _ in 0..MAX_SOLVES {
        w += solver.solve(residual);
        let hw = h * &w;
        residual = &hw + hw.transpose() + sigma;
        // Each element is judged against its own rows of H, so slow coordinates are checked too.
        let scaled = (0..n)
            .flat_map(|j| (0..n).map(move |i| (i, j)))
            .map(|(i, j)| residual[(i, j)] / (rates[i] + rates[j]));
        if sup_norm(scaled) <= RESIDUAL_TOLERANCE * w.norm_max() {
            return Ok(w);
        }
    }
    Err(IllConditioned)
}

/// Newton's iteration for the matrix sign function, with norm scaling c:
/// A ← (cA + A⁻¹/c)/2 tends to −I, while Q ← (cQ + A⁻¹QA⁻ᵀ/c)/2 tends to 2W.
///
/// It needs no Schur form or eigenvectors, which fail on matrices of the form γP − I.
pub(crate) struct Lyapunov {
    /// The c and A⁻¹ of each iteration, which serve any Σ.
    iterations: Vec<(f64, Mat<f64>)>,
}

impl Lyapunov {
    pub fn new(h: MatRef<'_, f64>) -> Result<Self, IllConditioned> {
        let identity = Mat::<f64>::identity(h.nrows(), h.nrows());
        let mut a = h.to_owned();
        let mut iterations = Vec::new();
        for _ in 0..MAX_ITERATIONS {
            let is_last = (&a + &identity).norm_max() < LAST_STEP_DISTANCE;
            let inverse = Lu::new(a.as_ref()).inverse()?;
            let c = (inverse.norm_l2() / a.norm_l2()).sqrt();
            a = Scale(c / 2.0) * &a + Scale(0.5 / c) * &inverse;
            iterations.push((c, inverse));
            if is_last {
                return Ok(Self { iterations });
            }
        }
        Err(IllConditioned)
    }

    /// W, without a check of the residual.
    pub fn solve(&self, mut q: Mat<f64>) -> Mat<f64> {
        for (c, inverse) in &self.iterations {
            q = Scale(c / 2.0) * &q + Scale(0.5 / c) * (inverse * &q * inverse.transpose());
        }
        Scale(0.25) * (&q + q.transpose())
    }
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;

    #[test]
    fn a_jordan_block_is_solved() {
        // By hand: w₂₂ = ½, 2 w₁₂ = w₂₂, 2 w₁₁ = 2 w₁₂ + 1.
        let w =
            solve_lyapunov(mat![[-1.0, 1.0], [0.0, -1.0]].as_ref(), Mat::identity(2, 2).as_ref());
        assert!((w.unwrap() - mat![[0.75, 0.25], [0.25, 0.5]]).norm_max() < 1e-14);
    }

    #[test]
    fn rates_twelve_orders_apart_are_solved() {
        // The slow coordinate sees only the average of the fast one, so w₂₂ = ½ up to 10⁻¹².
        let h = mat![[-1.0, 0.0], [0.9e-12, -1e-12]];
        let w = solve_lyapunov(h.as_ref(), mat![[1.0, 0.0], [0.0, 1e-12]].as_ref()).unwrap();
        assert!((w[(0, 0)] - 0.5).abs() < 1e-10 && (w[(1, 1)] - 0.5).abs() < 1e-10, "{w:?}");
    }

    #[test]
    fn an_unstable_matrix_is_refused() {
        let h = mat![[1.0, 0.0], [0.0, -2.0]];
        assert!(solve_lyapunov(h.as_ref(), Mat::identity(2, 2).as_ref()).is_err());
    }
}
