//! What the theory says of a recorded model.

use faer::{Col, Mat};

use crate::estimate::StepSizes;
use crate::linalg::Lu;
use crate::sa::{
    Analysis, DAMAGED_RECORD, LinearModel, ModelError, Program, RecordedModel, Simulation,
    check_attraction, check_roaming, check_smooth, expand,
};
use crate::study::Approximation;

/// A [`RecordedModel`] at its root.
pub struct RecordedTheory<'a> {
    pub(super) model: &'a RecordedModel,
    /// Its derivatives mean nothing if there is a `kink`.
    pub analysis: Analysis,
    pub(super) kink: Option<ModelError>,
    /// For a linear model: its exact theory, or why there is none.
    linear: Option<Result<LinearModel, ModelError>>,
}

impl<'a> RecordedTheory<'a> {
    /// At the root to which the mean flow leads from `theta`. The model must be smooth there.
    pub fn new(model: &'a RecordedModel, theta: &[f64]) -> Result<Self, ModelError> {
        let theory = Self::with_any_kink(model, theta)?;
        theory.kink.clone().map_or(Ok(theory), Err)
    }

    pub(super) fn with_any_kink(
        model: &'a RecordedModel,
        theta: &[f64],
    ) -> Result<Self, ModelError> {
        model.check_at(theta)?;
        let analysis = expand(model, theta).map_err(|error| match error {
            ModelError::NoRoot | ModelError::NotHurwitz(0.0) if model.has_jumps() => ModelError::Invalid(
                "found no stable root at which the model is smooth; a comparison may give it a jump or a kink there",
            ),
            other => other,
        })?;
        if !model.is_linear() {
            check_attraction(model, &analysis, theta.to_vec())?;
        }
        let root = analysis.fixed_point.to_vec();
        let variances = analysis.stationary_covariance.diag().to_vec();
        let kink = match check_smooth(model, &root, &variances, &analysis.stationary_law.to_vec()) {
            Err(kink @ ModelError::Kink(_)) => Some(kink),
            other => other.map(|()| None)?,
        };
        let linear = model.is_linear().then(|| LinearModel::new(model, &analysis));
        Ok(Self { model, analysis, kink, linear })
    }

    /// How [`biases`](Self::biases) finds them.
    pub fn approximation(&self) -> Approximation {
        if matches!(self.linear, Some(Ok(_))) {
            Approximation::Exact
        } else {
            Approximation::FirstOrder
        }
    }

    /// For a linear model, the step size from which the iterates have no finite variance. For any other, that of the [`Analysis`].
    pub fn max_step_size(&self) -> Result<f64, ModelError> {
        match &self.linear {
            Some(linear) => linear.as_ref().map_err(Clone::clone)?.max_step_size(),
            None => Ok(self.analysis.max_step_size),
        }
    }

    /// As far as the theory can tell.
    pub(super) fn is_stable(&self, alpha: f64) -> bool {
        match &self.linear {
            Some(Ok(linear)) => linear.is_stable(alpha),
            _ => alpha < self.analysis.max_step_size,
        }
    }

    /// Checks that the learner is stable at these step sizes, and that the root attracts it wherever it roams.
    pub fn check(&self, step_sizes: &StepSizes) -> Result<(), ModelError> {
        if let Some(&alpha) = step_sizes.as_slice().iter().find(|&&alpha| !self.is_stable(alpha)) {
            let limit = self.max_step_size().unwrap_or(self.analysis.max_step_size);
            return Err(ModelError::StepTooLarge { alpha, limit });
        }
        if self.linear.is_some() {
            return Ok(());
        }
        let root = self.analysis.fixed_point.to_vec();
        check_roaming(self.model, &self.analysis, &root, &Simulation::new(step_sizes.clone(), 1))
    }

    /// The bias at each step size. They must have passed the [`check`](Self::check).
    pub fn biases(&self, step_sizes: &StepSizes) -> Result<Vec<Vec<f64>>, ModelError> {
        let bias = |&alpha: &f64| match &self.linear {
            Some(Ok(linear)) => linear.bias(alpha),
            _ => Ok((alpha * &self.analysis.coefficient).to_vec()),
        };
        step_sizes.as_slice().iter().map(bias).collect()
    }

    /// V_h for each value of a recorded test function.
    pub fn coefficients_of(&self, json: &str) -> Result<Vec<f64>, ModelError> {
        let program: Program = serde_json::from_str(json).map_err(|_| DAMAGED_RECORD)?;
        if !program.is_whole(self.model.dimension) {
            return Err(DAMAGED_RECORD);
        }
        let of_value = |i: usize| self.analysis.coefficient_of(|theta| program.evaluate(theta)[i]);
        (0..program.outputs.len()).map(of_value).collect()
    }

    pub(super) fn jacobian(&self) -> Mat<f64> {
        let jacobian = &self.analysis.jacobian;
        Mat::from_fn(jacobian.nrows(), jacobian.ncols(), |i, j| jacobian[[i, j]])
    }

    /// What is left of the start `theta` in the average at the smallest step size, were the mean field linear. With B = I + αH,
    /// b steps of burn-in and n averaged, that is (−αHn)⁻¹ (Bᵇ − Bᵇ⁺ⁿ) (θ − θ*).
    pub(super) fn leftover(
        &self,
        theta: &[f64],
        simulation: &Simulation,
    ) -> Result<Vec<f64>, ModelError> {
        let change = simulation.step_sizes.smallest() * self.jacobian();
        let after = |mut steps: u64| {
            let mut error = Col::from_fn(theta.len(), |i| theta[i] - self.analysis.fixed_point[i]);
            let mut power = Mat::<f64>::identity(theta.len(), theta.len()) + &change;
            while steps > 0 {
                if steps % 2 == 1 {
                    error = &power * error;
                }
                power = &power * &power;
                steps /= 2;
            }
            error
        };
        let Simulation { steps, burn_in, .. } = *simulation;
        let per_step = (after(burn_in + steps) - after(burn_in)) / steps as f64;
        Ok(Lu::new(change.as_ref()).solve_vector(&per_step.iter().copied().collect::<Vec<_>>())?)
    }
}
