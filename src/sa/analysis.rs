//! The expansion of the bias: lim E[θ̄ₙ] = θ* + αV + O(α²).

use faer::{Mat, Row};
use ndarray::{Array1, Array2};
use num_dual::Dual2_64;

use super::kink::check_smooth;
use super::mean_field::MeanField;
use super::model::check_start;
use super::model::for_each_outcome;
use super::root::find_stable_root;
use super::{Model, ModelError};
use crate::linalg::{Lu, euler_limit, solve_lyapunov, square_root_factors};

/// A [`Model`] at its fixed point. Sums over e run over all outcomes, with weight wₑ = π_{x(e)} pₑ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// θ*, the root of the mean field f̄.
    pub fixed_point: Array1<f64>,
    /// π, the stationary law of the chain at θ*.
    pub stationary_law: Array1<f64>,
    /// G, states × coordinates: the solution of G − KG = f − f̄ with πG = 0.
    pub poisson_solution: Array2<f64>,
    /// H = Df̄(θ*).
    pub jacobian: Array2<f64>,
    /// Σ = Σₑ wₑ [FₑFₑᵀ + Cₑ + G(x′) Fₑᵀ + Fₑ G(x′)ᵀ], the long-run covariance of the increments.
    pub noise_covariance: Array2<f64>,
    /// W, with HW + WHᵀ + Σ = 0. The stationary covariance of θₙ is about αW.
    pub stationary_covariance: Array2<f64>,
    /// H⁻¹ΣH⁻ᵀ, the limit of n Cov(θ̄ₙ) up to O(α).
    pub asymptotic_covariance: Array2<f64>,
    /// S = Σₑ wₑ DG(x′) Fₑ, the drift that the chain's memory causes.
    pub memory_drift: Array1<f64>,
    /// ½ H₂ : W, the drift that the curvature H₂ = D²f̄(θ*) causes.
    pub curvature_drift: Array1<f64>,
    /// −H⁻¹ S, the part of V that is due to memory.
    pub memory_term: Array1<f64>,
    /// −½ H⁻¹ (H₂ : W), the part that is due to curvature.
    pub curvature_term: Array1<f64>,
    /// The step size from which even the recursion without noise is unstable at θ*: the least −2 Re λ/|λ|²
    /// over the eigenvalues of H. Noise can make it so sooner.
    pub max_step_size: f64,
    /// V = −H⁻¹ (S + ½ H₂ : W). The average of the iterates settles at θ* + αV + O(α²).
    pub coefficient: Array1<f64>,
}

/// A number with two derivatives, on which [`Analysis::coefficient_of`] evaluates a test function.
pub type Dual = Dual2_64;

impl Analysis {
    /// V_h = Dh·V + ½ D²h : W, with which the time average of h(θₙ) settles at h(θ*) + αV_h + O(α²).
    ///
    /// ```
    /// use qbias::num_dual::DualNum;
    ///
    /// // The drift 1 − exp θ has mean zero at any step size, so exp θ has no bias though θ has.
    /// let analysis = qbias::analyse(&qbias::catalogue::Exponential, &[1.0])?;
    /// assert!(analysis.coefficient_of(|theta| theta[0].exp())?.abs() < 1e-12);
    /// # Ok::<(), qbias::ModelError>(())
    /// ```
    pub fn coefficient_of(&self, h: impl Fn(&[Dual]) -> Dual) -> Result<f64, ModelError> {
        let along = |direction: &[f64]| {
            h(&self
                .fixed_point
                .iter()
                .zip(direction)
                .map(|(&x, &l)| Dual::new(x, l, 0.0))
                .collect::<Vec<_>>())
        };
        let w = &self.stationary_covariance;
        let factors =
            square_root_factors(Mat::from_fn(w.nrows(), w.ncols(), |i, j| w[[i, j]]).as_ref())?;
        let coefficient = along(&self.coefficient.to_vec()).v1
            + factors.iter().map(|l| along(l).v2 / 2.0).sum::<f64>();
        if coefficient.is_finite() { Ok(coefficient) } else { Err(ModelError::IllConditioned) }
    }
}

/// Finds a stable root of the mean field from `guess`, and expands the bias there.
///
/// The chain needs one recurrent class; it may be periodic and have transient states. The model must be
/// smooth at the root. [`check_assumptions`](crate::check_assumptions) also looks further from it.
pub fn analyse(model: &impl Model, guess: &[f64]) -> Result<Analysis, ModelError> {
    let analysis = expand(model, guess)?;
    let root = analysis.fixed_point.to_vec();
    let variances = analysis.stationary_covariance.diag().to_vec();
    check_smooth(model, &root, &variances, &analysis.stationary_law.to_vec())?;
    Ok(analysis)
}

/// [`analyse`], for a caller who knows that any kink at the root is harmless.
pub(crate) fn expand(model: &impl Model, guess: &[f64]) -> Result<Analysis, ModelError> {
    check_start(model, guess)?;
    let (field, h) = find_stable_root(model, guess)?;
    let (sigma, arrivals) = noise_moments(&field)?;
    let w = solve_lyapunov(h.as_ref(), sigma.as_ref())?;
    let memory = memory_drift(&field, &arrivals)?;
    let curvature = curvature_drift(&field, &w)?;
    let inverse = Lu::new(h.as_ref()).inverse()?;
    let terms = [&memory, &curvature].map(|drift| -(drift * inverse.transpose()));
    let coefficient = &terms[0] + &terms[1];
    if !coefficient.is_all_finite() {
        return Err(ModelError::IllConditioned);
    }

    let matrix = |m: &Mat<f64>| Array2::from_shape_fn(m.shape(), |index| m[index]);
    let vector = |row: &Row<f64>| row.iter().copied().collect();
    Ok(Analysis {
        stationary_law: vector(&field.stationary),
        poisson_solution: matrix(&field.poisson),
        fixed_point: Array1::from(field.theta),
        jacobian: matrix(&h),
        noise_covariance: matrix(&sigma),
        stationary_covariance: matrix(&w),
        asymptotic_covariance: matrix(&(&inverse * &sigma * inverse.transpose())),
        memory_drift: vector(&memory),
        curvature_drift: vector(&curvature),
        memory_term: vector(&terms[0]),
        curvature_term: vector(&terms[1]),
        max_step_size: euler_limit(h.as_ref())?,
        coefficient: vector(&coefficient),
    })
}

/// Σ, and U with U[x′, ·] = Σ wₑ Fₑ over the outcomes that arrive in x′.
fn noise_moments(field: &MeanField<'_, impl Model>) -> Result<(Mat<f64>, Mat<f64>), ModelError> {
    let (states, dimension) = field.poisson.shape();
    let mut sigma = Mat::<f64>::zeros(dimension, dimension);
    let mut arrivals = Mat::<f64>::zeros(states, dimension);
    let mut add_square = |weight: f64, vector: &[(usize, f64)]| {
        for &(i, a) in vector {
            for &(j, b) in vector.iter() {
                sigma[(i, j)] += weight * a * b;
            }
        }
    };
    for_each_outcome(field.model, &field.theta, |x, outcome| {
        let weight = field.stationary[x] * outcome.probability;
        add_square(weight, outcome.mean);
        for (noise, loadings) in outcome.noises() {
            add_square(weight * noise.variance(), loadings);
        }
        for &(i, value) in outcome.mean.iter() {
            arrivals[(outcome.next, i)] += weight * value;
        }
    })?;
    let cross = field.poisson.transpose() * &arrivals;
    Ok((sigma + &cross + cross.transpose(), arrivals))
}

/// S = Σⱼ U[·, j]ᵀ ∂G/∂θⱼ, with ∂G/∂θⱼ = Z Rⱼ. The constant left open in ∂G drops out, because
/// the columns of U sum to f̄(θ*) = 0.
fn memory_drift(
    field: &MeanField<'_, impl Model>,
    arrivals: &Mat<f64>,
) -> Result<Row<f64>, ModelError> {
    let spread = arrivals.transpose() * &field.deviation;
    (0..field.theta.len()).try_fold(Row::zeros(field.theta.len()), |sum, j| {
        Ok(sum + spread.row(j) * field.along_axis(j)?.source)
    })
}

/// ½ H₂ : W = ½ Σₖ H₂[lₖ, lₖ] for W = Σₖ lₖ lₖᵀ, which needs no tensor of d³ elements.
fn curvature_drift(
    field: &MeanField<'_, impl Model>,
    w: &Mat<f64>,
) -> Result<Row<f64>, ModelError> {
    let factors = square_root_factors(w.as_ref())?;
    factors
        .iter()
        .try_fold(Row::zeros(w.nrows()), |sum, l| Ok(sum + 0.5 * field.second_derivative(l)?))
}
