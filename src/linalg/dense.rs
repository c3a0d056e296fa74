//! Dense solves and eigenvalues.

use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::{Mat, MatRef, Side};

use super::{IllConditioned, RESIDUAL_TOLERANCE, sup_norm};

/// An LU factorisation whose solves are checked, because faer answers a singular system with ±∞.
pub(crate) struct Lu {
    /// The matrix with each row divided by its largest element. Rows of a mean-field Jacobian
    /// carry visit frequencies that span many orders of magnitude, which would mislead pivoting.
    balanced: Mat<f64>,
    row_scales: Vec<f64>,
    factors: PartialPivLu<f64>,
}

impl Lu {
    pub fn new(a: MatRef<'_, f64>) -> Self {
        let row_scales: Vec<f64> = a.row_iter().map(|row| sup_norm(row.iter().copied())).collect();
        let balanced = Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] / row_scales[i]);
        let factors = balanced.partial_piv_lu();
        Self { balanced, row_scales, factors }
    }

    /// A⁻¹ B.
    pub fn solve(&self, b: MatRef<'_, f64>) -> Result<Mat<f64>, IllConditioned> {
        let b = Mat::from_fn(b.nrows(), b.ncols(), |i, j| b[(i, j)] / self.row_scales[i]);
        let x = self.factors.solve(&b);
        let residual = (&self.balanced * &x - &b).norm_max();
        if x.is_all_finite() && residual <= RESIDUAL_TOLERANCE * (x.norm_max() + b.norm_max()) {
            Ok(x)
        } else {
            Err(IllConditioned)
        }
    }

    /// A⁻¹ b.
    pub fn solve_vector(&self, b: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        let x = self.solve(MatRef::from_column_major_slice(b, b.len(), 1))?;
        Ok(x.col_as_slice(0).to_vec())
    }

    /// A⁻¹.
    pub fn inverse(&self) -> Result<Mat<f64>, IllConditioned> {
        let n = self.row_scales.len();
        self.solve(Mat::identity(n, n).as_ref())
    }
}

/// The largest real part of an eigenvalue; negative exactly when the matrix is Hurwitz.
pub(crate) fn spectral_abscissa(a: MatRef<'_, f64>) -> Result<f64, IllConditioned> {
    if !a.is_all_finite() {
        return Err(IllConditioned);
    }
    let eigenvalues = a.eigenvalues().map_err(|_| IllConditioned)?;
    Ok(eigenvalues.iter().map(|z| z.re).fold(f64::NEG_INFINITY, f64::max))
}

/// The step below which x ← x + step · A x contracts, for a Hurwitz A: |1 + step · λ| < 1 for every λ.
pub(crate) fn euler_limit(a: MatRef<'_, f64>) -> Result<f64, IllConditioned> {
    let eigenvalues = a.eigenvalues().map_err(|_| IllConditioned)?;
    Ok(eigenvalues.iter().map(|z| -2.0 * z.re / z.norm_sqr()).fold(f64::INFINITY, f64::min))
}

/// The orthogonal projector on the null space of a Gram matrix ΦᵀΦ; `None` if the columns of Φ are independent.
pub(crate) fn null_projector(gram: MatRef<'_, f64>) -> Result<Option<Mat<f64>>, IllConditioned> {
    /// With the columns scaled to length 1. Those that depend on each other but for the rounding of six printed digits are
    /// below this.
    const DEPENDENT: f64 = 1e-11;
    let n = gram.nrows();
    let scales: Vec<f64> = (0..n)
        .map(|i| if gram[(i, i)] > 0.0 { gram[(i, i)].sqrt().recip() } else { 1.0 })
        .collect();
    let scaled = Mat::from_fn(n, n, |i, j| gram[(i, j)] * scales[i] * scales[j]);
    let eigen = scaled.self_adjoint_eigen(Side::Lower).map_err(|_| IllConditioned)?;
    // The eigenvalues ascend.
    let count = eigen.S().column_vector().iter().filter(|&&value| value < DEPENDENT).count();
    if count == 0 {
        return Ok(None);
    }
    let basis = Mat::from_fn(n, count, |i, k| eigen.U()[(i, k)] * scales[i]);
    let coordinates = Lu::new((basis.transpose() * &basis).as_ref()).solve(basis.transpose())?;
    Ok(Some(basis * coordinates))
}

/// Vectors lₖ with W = Σ lₖ lₖᵀ. A covariance may be singular, which rules out Cholesky, and its
/// zero eigenvalues may come out slightly negative, so those are dropped.
pub(crate) fn square_root_factors(w: MatRef<'_, f64>) -> Result<Vec<Vec<f64>>, IllConditioned> {
    let eigen = w.self_adjoint_eigen(Side::Lower).map_err(|_| IllConditioned)?;
    let pairs = eigen.S().column_vector().iter().zip(eigen.U().col_iter());
    Ok(pairs
        .filter(|(value, _)| **value > 0.0)
        .map(|(value, vector)| vector.iter().map(|u| u * value.sqrt()).collect())
        .collect())
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;

    #[test]
    fn a_singular_system_is_an_error() {
        let lu = Lu::new(mat![[1.0, 2.0], [2.0, 4.0]].as_ref());
        assert_eq!(lu.solve_vector(&[1.0, 0.0]), Err(IllConditioned));
    }

    #[test]
    fn rows_of_very_different_size_keep_their_accuracy() {
        // Unbalanced, the first row would be the pivot and x₀ would be lost.
        let lu = Lu::new(mat![[2.0, 2e20], [1.0, 1.0]].as_ref());
        assert_eq!(lu.solve_vector(&[2e20, 2.0]).unwrap(), [1.0, 1.0]);
    }

    #[test]
    fn a_singular_covariance_is_factored() {
        let w = mat![[1.0, 2.0], [2.0, 4.0]];
        let factors = square_root_factors(w.as_ref()).unwrap();
        let rebuilt = Mat::from_fn(2, 2, |i, j| factors.iter().map(|l| l[i] * l[j]).sum::<f64>());
        assert!((rebuilt - w).norm_max() < 1e-14);
    }
}
