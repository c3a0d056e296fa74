//! The bias of a learner with linear features, at a fixed point that attracts it.

mod exact;
mod expansion;
mod linear_learner;
mod stability;

pub(crate) use expansion::FeatureExpansion;
pub(crate) use linear_learner::LinearisedLearner;

use super::linear::is_affine_everywhere;
use crate::mdp::Outcome;
use crate::td::features::{Frozen, MeanField};
use crate::td::{Problem, QDependence, Sampling};

/// The learner at its fixed point.
pub(crate) struct AtRoot<'a> {
    field: &'a MeanField<'a>,
    problem: &'a Problem<'a>,
    /// With `averaged-greedy`, the slopes are the weights that v gives to the iterates, which G holds fixed.
    frozen: Frozen,
    /// v, by state.
    values: Vec<f64>,
}

impl<'a> AtRoot<'a> {
    pub fn new(field: &'a MeanField<'a>) -> Result<Self, crate::linalg::IllConditioned> {
        let problem = field.problem;
        let mut frozen = field.frozen_at(&problem.fixed_point)?;
        if problem.has_softmax_in_value() {
            frozen.slopes = problem.behaviour();
        }
        Ok(Self { field, problem, frozen, values: problem.values(&problem.fixed_point) })
    }

    /// δ* of one outcome, as a mean over the reward's noise and the next action.
    pub fn td_error(&self, entry: usize, outcome: &Outcome) -> f64 {
        let onward =
            outcome.next.map_or(0.0, |next| self.problem.dynamics.discount * self.values[next]);
        outcome.reward + onward - self.problem.fixed_point[entry]
    }

    fn is_sarsa(&self) -> bool {
        self.problem.algorithm.sampling() == Sampling::StateAction
    }

    /// By entry: E[δ*²], or 0 if that is rounding.
    pub fn squared_td_errors(&self) -> Vec<f64> {
        /// Of the size of the values.
        const ROUNDING: f64 = 1e-10;
        let Problem { dynamics, fixed_point, .. } = self.problem;
        let mut of_next_action = vec![0.0; dynamics.states()];
        if self.is_sarsa() {
            for (entry, played) in self.problem.behaviour().iter().enumerate() {
                let state = dynamics.state_of(entry);
                of_next_action[state] += played * (fixed_point[entry] - self.values[state]).powi(2);
            }
        }
        let least = (ROUNDING * self.field.size(fixed_point)).powi(2);
        let mut squares = Vec::new();
        for entry in 0..dynamics.entries() {
            let mut square =
                dynamics.discount * dynamics.discounted(entry, |state| of_next_action[state]);
            for outcome in dynamics.outcomes(entry) {
                square += outcome.probability
                    * (self.td_error(entry, outcome).powi(2) + outcome.noise.variance());
            }
            squares.push(if self.field.is_updated[entry] && square > least { square } else { 0.0 });
        }
        squares
    }

    /// Whether its updates are affine in θ and its chain does not follow θ, at least once G has settled.
    pub fn is_linear(&self) -> bool {
        let problem = self.problem;
        if problem.algorithm.is_averaged_greedy() {
            return problem.q_dependence() != QDependence::Smooth;
        }
        problem.q_dependence() == QDependence::None
            && is_affine_everywhere(problem, self.field.size(&problem.fixed_point))
    }
}
