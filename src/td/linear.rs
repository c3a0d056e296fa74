//! TD(0) and Q-learning with linear features, as models.

use std::path::Path;

use ndarray::Array2;

use crate::mdp::{Dynamics, Features, Mdp, terms_of};
use crate::sa::{Model, Outcomes, Scalar};
use crate::td::mapping::along_features;
use crate::td::{Policy, Problem, ProblemError, TdModel};

/// Six printed decimals are within this of summing to 1.
const SUM_TOLERANCE: f64 = 1e-5;

fn features_of(matrix: &Array2<f64>, rows: usize) -> Result<Features, ProblemError> {
    if matrix.nrows() != rows || matrix.ncols() == 0 || !matrix.iter().all(|x| x.is_finite()) {
        return Err(ProblemError::Features { rows });
    }
    let mut features = Features::new(matrix.ncols());
    for row in matrix.rows() {
        features.push_row(terms_of(row.iter().copied()));
    }
    Ok(features)
}

/// TD(0) for V ≈ φᵀθ: θ += α ρ (r + γ φ(s′)ᵀθ − φ(s)ᵀθ) φ(s), where ρ is the target policy's probability of
/// the action over the behaviour policy's. The chain is the MDP's state.
#[derive(Clone, Debug)]
pub struct LinearTd {
    dynamics: Dynamics,
    /// By state.
    features: Features,
    behaviour: Vec<f64>,
    target: Vec<f64>,
}

impl LinearTd {
    /// `features` has a row for each of [`Mdp::states`]. Each policy has a probability for each of
    /// [`Mdp::entries`]; on policy, they are the same.
    pub fn new(
        mdp: &Mdp,
        features: Array2<f64>,
        behaviour: &[f64],
        target: &[f64],
    ) -> Result<Self, ProblemError> {
        let dynamics = mdp.dynamics().clone();
        let features = features_of(&features, dynamics.states())?;
        let normalised = |policy: &[f64]| {
            let sum =
                |entry: usize| policy[dynamics.row(dynamics.state_of(entry))].iter().sum::<f64>();
            let is_law = policy.len() == dynamics.entries()
                && (0..policy.len())
                    .all(|entry| policy[entry] >= 0.0 && (sum(entry) - 1.0).abs() <= SUM_TOLERANCE);
            is_law.then(|| {
                (0..policy.len()).map(|entry| policy[entry] / sum(entry)).collect::<Vec<_>>()
            })
        };
        let is_covered = |(behaviour, target): &(Vec<f64>, Vec<f64>)| {
            behaviour.iter().zip(target).all(|(&b, &t)| b > 0.0 || t == 0.0)
        };
        let (behaviour, target) = normalised(behaviour)
            .zip(normalised(target))
            .filter(is_covered)
            .ok_or(ProblemError::Probabilities)?;
        Ok(Self { dynamics, features, behaviour, target })
    }
}

impl Model for LinearTd {
    fn dimension(&self) -> usize {
        self.features.dimension()
    }

    fn states(&self) -> usize {
        self.dynamics.states()
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], state: usize, out: &mut Outcomes<T>) {
        let dynamics = &self.dynamics;
        let value = |state: usize| self.features.value(state, theta);
        for entry in dynamics.row(state).filter(|&entry| self.behaviour[entry] > 0.0) {
            for outcome in dynamics.outcomes(entry) {
                let delta = outcome.next.map_or(T::from(0.0), value) * dynamics.discount
                    + outcome.reward
                    - value(state);
                let ratio = self.target[entry] / self.behaviour[entry];
                for (next, share) in dynamics.next_states(outcome) {
                    let increment = out
                        .add(T::from(self.behaviour[entry] * (outcome.probability * share)), next);
                    along_features(
                        increment,
                        self.features.row(state),
                        ratio,
                        delta,
                        outcome.noise,
                    );
                }
            }
        }
    }

    fn start(&self, _: &[f64]) -> Vec<(usize, f64)> {
        self.dynamics.start.clone()
    }
}

/// Q-learning for Q ≈ φᵀθ: θ += α (r + γ maxₐ φ(s′, a)ᵀθ − φ(s, a)ᵀθ) φ(s, a), with the action drawn from the
/// current values. The chain is the MDP's state.
#[derive(Clone, Debug)]
pub struct LinearQ(TdModel);

impl LinearQ {
    /// `features` has a row for each of [`Mdp::entries`].
    pub fn new(mdp: &Mdp, features: Array2<f64>, policy: &Policy) -> Result<Self, ProblemError> {
        Ok(Self(TdModel::with_features(Problem {
            features: Some(features_of(&features, mdp.entries().len())?.into()),
            policy: policy.bound_to(mdp, Path::new(""))?,
            ..Problem::q_learning(mdp)
        })))
    }
}

impl Model for LinearQ {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn states(&self) -> usize {
        self.0.states()
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], state: usize, out: &mut Outcomes<T>) {
        self.0.outcomes(theta, state, out);
    }

    fn start(&self, theta: &[f64]) -> Vec<(usize, f64)> {
        self.0.start(theta)
    }
}
