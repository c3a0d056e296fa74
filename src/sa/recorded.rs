//! A model whose kernel and drift were recorded as arithmetic, as the Python package does with a user's functions.

use serde::Deserialize;

use super::model::check_start;
use super::{Model, ModelError, Noise, Outcomes, Program, Scalar};

/// See docs/models.md.
#[derive(Clone, Debug, Deserialize)]
pub struct RecordedModel {
    pub(crate) dimension: usize,
    /// By chain state.
    pub(crate) rows: Vec<KernelRow>,
    /// The mean increments. Transitions with the same one share it.
    pub(crate) drifts: Vec<Program>,
    /// By coordinate: the standard deviation of its normal noise.
    pub(crate) noise: Vec<f64>,
}

/// The transitions out of one chain state, without those that can never happen.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct KernelRow {
    pub probabilities: Probabilities,
    pub transitions: Vec<RecordedTransition>,
}

/// By transition.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Probabilities {
    Constant(Vec<f64>),
    OfTheta(Program),
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct RecordedTransition {
    pub next: usize,
    /// Its place among the model's `drifts`.
    pub drift: usize,
}

pub(crate) const DAMAGED_RECORD: ModelError =
    ModelError::Invalid("the model's record is damaged; make the model again");

impl RecordedModel {
    /// Reads a record, and checks that it can be evaluated.
    pub fn from_json(json: &str) -> Result<Self, ModelError> {
        let model: Self = serde_json::from_str(json).map_err(|_| DAMAGED_RECORD)?;
        let gives = |program: &Program, values: usize| {
            program.is_whole(model.dimension) && program.outputs.len() == values
        };
        let is_whole = |row: &KernelRow| {
            let count = row.transitions.len();
            let is_known = |own: &RecordedTransition| {
                own.next < model.rows.len() && own.drift < model.drifts.len()
            };
            row.transitions.iter().all(is_known)
                && match &row.probabilities {
                    Probabilities::Constant(constants) => constants.len() == count,
                    Probabilities::OfTheta(program) => gives(program, count),
                }
        };
        if model.noise.len() == model.dimension
            && model.rows.iter().all(is_whole)
            && model.drifts.iter().all(|drift| gives(drift, model.dimension))
        {
            return Ok(model);
        }
        Err(DAMAGED_RECORD)
    }

    /// Whether the kernel is constant, and every drift is affine in θ.
    pub(crate) fn is_linear(&self) -> bool {
        self.rows.iter().all(|row| matches!(row.probabilities, Probabilities::Constant(_)))
            && self.drifts.iter().all(Program::is_affine)
    }

    /// Whether it compares anything.
    pub(crate) fn has_jumps(&self) -> bool {
        self.drifts.iter().chain(self.kernels()).any(Program::has_jumps)
    }

    fn kernels(&self) -> impl Iterator<Item = &Program> {
        self.rows.iter().filter_map(|row| match &row.probabilities {
            Probabilities::Constant(_) => None,
            Probabilities::OfTheta(program) => Some(program),
        })
    }

    /// That of its dearest step, in the units of [`Program::cost`].
    pub(crate) fn cost(&self) -> usize {
        let kernel = self.kernels().map(Program::cost).max().unwrap_or(0);
        kernel + self.drifts.iter().map(Program::cost).max().unwrap_or(0) + self.dimension
    }

    /// Checks that every chain state has a law and finite drifts at the starting `theta`.
    pub(crate) fn check_at(&self, theta: &[f64]) -> Result<(), ModelError> {
        check_start(self, theta)?;
        let mut outcomes = Outcomes::new();
        for state in 0..self.rows.len() {
            outcomes.fill(self, theta, state)?;
            for outcome in (0..outcomes.len()).map(|index| outcomes.get(index)) {
                if outcome.mean.iter().any(|(_, value)| !value.is_finite()) {
                    return Err(ModelError::NotFinite { state, next: outcome.next });
                }
            }
        }
        Ok(())
    }
}

impl Model for RecordedModel {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn states(&self) -> usize {
        self.rows.len()
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], state: usize, out: &mut Outcomes<T>) {
        let row = &self.rows[state];
        let probabilities = match &row.probabilities {
            Probabilities::Constant(constants) => constants.iter().map(|&p| T::from(p)).collect(),
            Probabilities::OfTheta(program) => program.evaluate(theta),
        };
        let mut last_drift = None;
        let mut means = Vec::new();
        for (transition, probability) in row.transitions.iter().zip(probabilities) {
            if last_drift != Some(transition.drift) {
                last_drift = Some(transition.drift);
                means = self.drifts[transition.drift].evaluate(theta);
            }
            let mut increment = out.add(probability, transition.next);
            for (i, (&mean, &sd)) in means.iter().zip(&self.noise).enumerate() {
                increment = increment.mean(i, mean);
                if sd > 0.0 {
                    increment = increment.noise(Noise::Normal { sd }, [(i, 1.0)]);
                }
            }
        }
    }
}
