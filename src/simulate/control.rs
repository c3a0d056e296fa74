//! δ*, the TD error at the fixed point, whose sums make the control variate. Summing it changes neither the draws nor the
//! tables.

use crate::td::Problem;
use crate::td::policy::Behaviour;

#[derive(Clone, Copy, Default)]
pub(super) struct ControlVariate<Numbers = Vec<f64>> {
    fixed_point: Numbers,
    /// γ v at the fixed point, by state, with a final 0 for the terminal state.
    discounted_values: Numbers,
}

impl ControlVariate {
    pub fn new(problem: &Problem<'_>) -> Self {
        let values = problem.values(&problem.fixed_point);
        let discounted = values.iter().map(|value| problem.dynamics.discount * value);
        Self {
            fixed_point: problem.fixed_point.clone(),
            discounted_values: discounted.chain([0.0]).collect(),
        }
    }

    /// As slices, which a loop can keep at hand.
    #[inline(always)]
    pub fn view(&self) -> ControlVariate<&[f64]> {
        let Self { fixed_point, discounted_values } = self;
        ControlVariate { fixed_point, discounted_values }
    }
}

impl<Numbers: std::ops::Deref<Target = [f64]>> ControlVariate<Numbers> {
    /// δ* = r + γ v*(s′) − Q*(s, a).
    #[inline(always)]
    pub fn td_error(&self, entry: usize, reward: f64, next: usize) -> f64 {
        reward + self.discounted_values[next] - self.fixed_point[entry]
    }

    /// What SARSA's draw of a′ adds to δ*: γ (Q*(s′, a′) − Σₐ π(a | row) Q*(s′, a)), where `row` is the learner's Q(s′, ·).
    /// That has mean zero wherever the table is. `scratch` must be at least as long as the row.
    pub fn next_action_term(
        &self,
        problem: &Problem<'_>,
        (next, next_action): (usize, usize),
        row: &[f64],
        scratch: &mut [f64],
    ) -> f64 {
        let entries = problem.dynamics.row(next);
        let probabilities = &mut scratch[..row.len()];
        problem.policy.probabilities(entries.start, row, probabilities);
        let fixed = &self.fixed_point[entries];
        let mean: f64 = probabilities.iter().zip(fixed).map(|(p, q)| p * q).sum();
        problem.dynamics.discount * (fixed[next_action] - mean)
    }
}
