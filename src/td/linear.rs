//! TD(0) and Q-learning with linear features, as models.

use std::path::Path;

use ndarray::{Array2, ArrayView1};

use super::greedy::maximum;
use super::policy::Behaviour;
use super::{Policy, ProblemError};
use crate::mdp::{Dynamics, Mdp, Outcome};
use crate::sa::{Model, Outcomes, Scalar};

/// Six printed decimals are within this of summing to 1.
const SUM_TOLERANCE: f64 = 1e-5;

fn dot<T: Scalar>(features: ArrayView1<'_, f64>, theta: &[T]) -> T {
    theta.iter().zip(features).map(|(&weight, &feature)| weight * feature).sum()
}

fn check_features(features: &Array2<f64>, rows: usize) -> Result<(), ProblemError> {
    let is_valid =
        features.nrows() == rows && features.ncols() > 0 && features.iter().all(|x| x.is_finite());
    if is_valid { Ok(()) } else { Err(ProblemError::Features { rows }) }
}

/// Adds the increment (δ + reward noise) · `scale` · φ, for each state where the learner may land.
fn add_update<T: Scalar>(
    out: &mut Outcomes<T>,
    (dynamics, outcome): (&Dynamics, &Outcome),
    played: T,
    delta: T,
    (scale, features): (f64, ArrayView1<'_, f64>),
) {
    let loadings = || {
        features
            .iter()
            .enumerate()
            .filter(|(_, feature)| **feature != 0.0)
            .map(|(i, feature)| (i, scale * feature))
    };
    for (next, share) in dynamics.next_states(outcome) {
        let increment =
            out.add(played * (outcome.probability * share), next).noise(outcome.noise, loadings());
        loadings().fold(increment, |increment, (i, loading)| increment.mean(i, delta * loading));
    }
}

/// TD(0) for V ≈ φᵀθ: θ += α ρ (r + γ φ(s′)ᵀθ − φ(s)ᵀθ) φ(s), where ρ is the target policy's probability of
/// the action over the behaviour policy's. The chain is the MDP's state.
#[derive(Clone, Debug)]
pub struct LinearTd {
    dynamics: Dynamics,
    features: Array2<f64>,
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
        check_features(&features, dynamics.states())?;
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
        self.features.ncols()
    }

    fn states(&self) -> usize {
        self.dynamics.states()
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], state: usize, out: &mut Outcomes<T>) {
        let dynamics = &self.dynamics;
        let value = |state: usize| dot(self.features.row(state), theta);
        for entry in dynamics.row(state).filter(|&entry| self.behaviour[entry] > 0.0) {
            for outcome in dynamics.outcomes(entry) {
                let delta = outcome.next.map_or(T::from(0.0), value) * dynamics.discount
                    + outcome.reward
                    - value(state);
                let ratio = self.target[entry] / self.behaviour[entry];
                add_update(
                    out,
                    (dynamics, outcome),
                    T::from(self.behaviour[entry]),
                    delta,
                    (ratio, self.features.row(state)),
                );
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
pub struct LinearQ {
    dynamics: Dynamics,
    features: Array2<f64>,
    policy: Policy,
}

impl LinearQ {
    /// `features` has a row for each of [`Mdp::entries`].
    pub fn new(mdp: &Mdp, features: Array2<f64>, policy: &Policy) -> Result<Self, ProblemError> {
        check_features(&features, mdp.entries().len())?;
        Ok(Self {
            dynamics: mdp.dynamics().clone(),
            features,
            policy: policy.bound_to(mdp, Path::new(""))?,
        })
    }
}

impl Model for LinearQ {
    fn dimension(&self) -> usize {
        self.features.ncols()
    }

    fn states(&self) -> usize {
        self.dynamics.states()
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], state: usize, out: &mut Outcomes<T>) {
        let dynamics = &self.dynamics;
        let values = |state: usize| {
            dynamics
                .row(state)
                .map(|entry| dot(self.features.row(entry), theta))
                .collect::<Vec<T>>()
        };
        let own = values(state);
        let mut played = values(state);
        self.policy.probabilities(dynamics.row(state).start, &own, &mut played);
        for (action, entry) in dynamics.row(state).enumerate() {
            for outcome in dynamics.outcomes(entry) {
                let delta = outcome.next.map_or(T::from(0.0), |next| maximum(&values(next)))
                    * dynamics.discount
                    + outcome.reward
                    - own[action];
                add_update(
                    out,
                    (dynamics, outcome),
                    played[action],
                    delta,
                    (1.0, self.features.row(entry)),
                );
            }
        }
    }

    fn start(&self, _: &[f64]) -> Vec<(usize, f64)> {
        self.dynamics.start.clone()
    }
}
