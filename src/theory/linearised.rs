//! The mean update near the fixed point: B = γ P Dv − I, and the noise of the TD error.

use crate::linalg::{Graph, IllConditioned, Resolvent};
use crate::mdp::{Dynamics, Outcome};
use crate::td::{Problem, Sampling};

/// TD errors this small beside their terms are rounding, not noise.
const ROUNDING: f64 = 1e-11;

/// A problem at its fixed point. The mean field's Jacobian is H = diag(μ) B, with μ the visit
/// frequencies of the entries. With several tables this describes their mean, which each update
/// moves by α over their number.
pub(crate) struct Linearised<'a> {
    pub problem: &'a Problem<'a>,
    /// v at the fixed point, by state.
    pub values: Vec<f64>,
    /// Dv: the derivative of its state's v by each entry.
    pub slopes: Vec<f64>,
    /// E[δ² | entry].
    pub variances: Vec<f64>,
    /// (I − γ Dv P)⁻¹, over states.
    pub(super) resolvent: Resolvent,
}

impl<'a> Linearised<'a> {
    /// Everything that is built on this takes each entry to have a value of its own, so a problem with features has none.
    pub fn new(problem: &'a Problem<'a>) -> Result<Self, IllConditioned> {
        if problem.features.is_some() {
            return Err(IllConditioned);
        }
        let slopes = problem.slopes(&problem.fixed_point);
        let resolvent = problem.dynamics.resolvent(&slopes)?;
        let mut linearised = Self {
            problem,
            values: problem.values(&problem.fixed_point),
            slopes,
            variances: Vec::new(),
            resolvent,
        };
        linearised.variances =
            (0..problem.dynamics.entries()).map(|entry| linearised.variance(entry)).collect();
        if problem.algorithm.sampling() == Sampling::StateAction {
            linearised.add_next_action_noise();
        }
        Ok(linearised)
    }

    pub(super) fn dynamics(&self) -> &'a Dynamics {
        &self.problem.dynamics
    }

    /// The mean of δ* = r + γ v*(s′) − Q*(s, a) for one outcome.
    pub fn td_error(&self, entry: usize, outcome: &Outcome) -> f64 {
        let onward = outcome.next.map_or(0.0, |next| self.dynamics().discount * self.values[next]);
        let delta = outcome.reward + onward - self.problem.fixed_point[entry];
        if delta.abs() <= ROUNDING * (outcome.reward.abs() + onward.abs()) { 0.0 } else { delta }
    }

    /// Var(r + γ v*(s′) | entry), which leaves out the noise of drawing the next action.
    pub fn variance(&self, entry: usize) -> f64 {
        let outcomes = self.dynamics().outcomes(entry);
        // δ* has mean zero, so one that is the same for every outcome is what the solver left.
        let mean: f64 = outcomes.iter().map(|o| o.probability * self.td_error(entry, o)).sum();
        outcomes
            .iter()
            .map(|o| {
                o.probability * ((self.td_error(entry, o) - mean).powi(2) + o.noise.variance())
            })
            .sum()
    }

    /// The excess kurtosis of an entry's δ*, with the rewards' own noise taken as normal. It is 0 without noise.
    pub(super) fn excess_kurtosis(&self, entry: usize) -> f64 {
        let variance = self.variance(entry);
        if variance == 0.0 {
            return 0.0;
        }
        let mut kurtosis = 0.0;
        for outcome in self.dynamics().outcomes(entry) {
            let square = self.td_error(entry, outcome).powi(2) / variance;
            let noise = outcome.noise.variance() / variance;
            kurtosis += outcome.probability
                * (square * square + 6.0 * square * noise + 3.0 * noise * noise);
        }
        kurtosis - 3.0
    }

    /// Bootstrapping from a drawn action adds γ² Var Q(s′, a′) to the variance of δ.
    fn add_next_action_noise(&mut self) {
        let dynamics = self.dynamics();
        let q = &self.problem.fixed_point;
        let behaviour = self.problem.behaviour();
        let deviation = |x: usize| {
            let difference = q[x] - self.values[dynamics.state_of(x)];
            if difference.abs() > ROUNDING * q[x].abs() { difference } else { 0.0 }
        };
        let spread: Vec<f64> = dynamics
            .rows()
            .map(|row| row.map(|x| behaviour[x] * deviation(x).powi(2)).sum())
            .collect();
        for (entry, variance) in self.variances.iter_mut().enumerate() {
            *variance += dynamics.discount * dynamics.discounted(entry, |state| spread[state]);
        }
    }

    /// −B⁻¹ b: how far the table moves when each entry's mean TD error is pushed by b.
    pub fn response(&self, b: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        self.dynamics().response(&self.resolvent, &self.slopes, b)
    }

    /// The same for a b that is off by up to 10⁻⁸ of its largest element, which is quicker on a large model.
    pub fn rough_response(&self, b: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        self.dynamics().response_by(|b| self.resolvent.solve_roughly(b), &self.slopes, b)
    }

    /// For each entry, whether it fluctuates: its own TD error is noisy, or that of an entry
    /// which it bootstraps from.
    pub fn noisy_entries(&self) -> Vec<bool> {
        self.reached_by_noise(|entry| self.slopes[entry] != 0.0)
    }

    /// For each entry, whether noise can reach it through any action. Any other entry has no bias.
    pub fn movable_entries(&self) -> Vec<bool> {
        self.reached_by_noise(|_| true)
    }

    /// Those that noise reaches, if the entries that `count` are those that move their state's value.
    fn reached_by_noise(&self, counts: impl Fn(usize) -> bool) -> Vec<bool> {
        let dynamics = self.dynamics();
        // Noise flows from an entry to its state's value, and from there to the entries before it.
        let value_node = |state: usize| dynamics.entries() + state;
        let entries = || 0..dynamics.entries();
        let into_values = entries()
            .filter(|&entry| counts(entry))
            .map(|entry| (entry, value_node(dynamics.state_of(entry))));
        let into_entries = entries().flat_map(|entry| {
            dynamics.successors(entry).map(move |(next, _)| (value_node(next), entry))
        });
        let graph = Graph::new(
            value_node(dynamics.states()),
            into_values.chain(into_entries.filter(|_| dynamics.discount > 0.0)),
        );
        let mut noisy =
            graph.reachable_from(entries().filter(|&entry| self.variances[entry] > 0.0));
        noisy.truncate(dynamics.entries());
        noisy
    }
}
