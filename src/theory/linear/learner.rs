//! The stationary means of a learner whose policy is fixed, and whose v is affine.
//!
//! Its first moments given the chain's state are closed under a step (Hu and Syed, "Characterizing the exact behaviors of
//! temporal difference learning algorithms using Markov jump linear system theory", 2019). They have states × entries unknowns.
//! Here they are solved for ρ, the mean TD error of each transition. With the learner's mean at its own fixed point plus α m,
//! and with the offsets c(ρ) of [`memory`](crate::theory::memory),
//!
//! ```text
//! ρ = δ* + α (γ v(m + c) − (m + c)ⱼ),    and m is such that every entry's ρ has the mean 0.
//! ```
//!
//! As α → 0, ρ is δ* and m is V.

use super::GoOn;
use crate::linalg::{Anderson, Resolvent, sup_norm};
use crate::td::Sampling;
use crate::theory::memory::{Memory, Transition};
use crate::theory::state_chain::StateChain;
use crate::theory::{Linearised, TheoryError};

/// The iteration ends when it changes no ρ by more than this share of the largest δ*.
const TOLERANCE: f64 = 1e-11;
/// A chain that mixes fast takes about ten rounds, and a random walk along 1000 states some hundreds.
const MAX_ROUNDS: usize = 2000;
/// The rounds that the acceleration remembers. Each takes 16 bytes for each transition.
const DEPTH: usize = 30;

pub(super) struct LinearLearner<'a> {
    linearised: &'a Linearised<'a>,
    chain: StateChain<'a>,
    /// The derivative of its state's v by each entry.
    weights: Vec<f64>,
    resolvent: Resolvent,
    /// By state: this learner's v less the method's, at the method's fixed point.
    value_shift: Vec<f64>,
    /// This learner's own fixed point less the method's.
    shift: Vec<f64>,
}

/// By entry.
#[derive(Clone)]
pub(super) struct Means {
    /// The learner's own fixed point less the method's.
    pub policy: Vec<f64>,
    /// The mean over time less the learner's own fixed point.
    pub memory: Vec<f64>,
    /// The mean over the entry's own updates, less the method's fixed point.
    pub at_updates: Vec<f64>,
}

impl<'a> LinearLearner<'a> {
    /// Of a method that is linear as it stands.
    pub fn plain(linearised: &'a Linearised<'a>) -> Result<Self, TheoryError> {
        let value_shift = vec![0.0; linearised.values.len()];
        Self::new(
            linearised,
            linearised.problem.behaviour(),
            linearised.slopes.clone(),
            value_shift,
        )
    }

    /// One that has these probabilities of being `played`, and v = Σ weight · Q.
    pub fn with_weights(
        linearised: &'a Linearised<'a>,
        played: Vec<f64>,
        weights: Vec<f64>,
    ) -> Result<Self, TheoryError> {
        let mut value_shift = Vec::new();
        for (row, value) in linearised.dynamics().rows().zip(&linearised.values) {
            let terms =
                row.map(|entry| weights[entry] * (linearised.problem.fixed_point[entry] - value));
            value_shift.push(terms.sum());
        }
        Self::new(linearised, played, weights, value_shift)
    }

    fn new(
        linearised: &'a Linearised<'a>,
        played: Vec<f64>,
        weights: Vec<f64>,
        value_shift: Vec<f64>,
    ) -> Result<Self, TheoryError> {
        let dynamics = linearised.dynamics();
        let chain = StateChain::new(dynamics, played)?;
        let resolvent = dynamics.resolvent(&weights)?;
        let push: Vec<f64> = (0..weights.len())
            .map(|entry| dynamics.discounted(entry, |state| value_shift[state]))
            .collect();
        let shift = dynamics.response(&resolvent, &weights, &push)?;
        Ok(Self { linearised, chain, weights, resolvent, value_shift, shift })
    }

    /// V. Under a softmax, the policy of `averaged-greedy` follows G, which is off by order α too. That moves a SARSA's v by
    /// (Dv − weights) (V + c), with Dv the method's whole derivative.
    pub fn coefficient(&self) -> Result<Vec<f64>, TheoryError> {
        let Self { linearised, weights, .. } = self;
        let dynamics = self.chain.dynamics;
        let memory = self.memory()?;
        let offsets = memory.offsets(&self.fixed_td_errors(&memory));
        let mut drift = memory.mean_by_entry(&offsets.of_td_errors);
        if linearised.problem.has_softmax_in_value() {
            let of_policy = |entry: usize| {
                (linearised.slopes[entry] - weights[entry]) * offsets.at_updates[entry]
            };
            let by_state: Vec<f64> = dynamics.rows().map(|row| row.map(of_policy).sum()).collect();
            for (entry, drift) in drift.iter_mut().enumerate() {
                *drift += dynamics.discounted(entry, |state| by_state[state]);
            }
        }
        Ok(linearised.response(&drift)?.iter().map(|v| v * self.pace(1.0)).collect())
    }

    pub fn means(&self, alpha: f64, go_on: GoOn<'_>) -> Result<Means, TheoryError> {
        let pace = self.pace(alpha);
        let memory = self.memory()?;
        let fixed = self.fixed_td_errors(&memory);
        let tolerance = TOLERANCE * sup_norm(fixed.iter().copied());
        let mut td_errors = fixed.clone();
        let mut anderson = Anderson::new(DEPTH, 1.0);
        for _ in 0..MAX_ROUNDS {
            let offsets = memory.offsets(&td_errors);
            let drift = memory.mean_by_entry(&offsets.of_td_errors);
            let mean = self.chain.dynamics.response(&self.resolvent, &self.weights, &drift)?;
            let mut correction = self.changes_of_td_errors(&memory, &mean);
            for (i, correction) in correction.iter_mut().enumerate() {
                *correction =
                    fixed[i] + pace * (*correction + offsets.of_td_errors[i]) - td_errors[i];
            }
            if sup_norm(correction.iter().copied()) <= tolerance {
                let at_updates = |entry: usize| {
                    self.shift[entry] + pace * (mean[entry] + offsets.at_updates[entry])
                };
                return Ok(Means {
                    policy: self.shift.clone(),
                    memory: mean.iter().map(|m| pace * m).collect(),
                    at_updates: (0..mean.len()).map(at_updates).collect(),
                });
            }
            if go_on().is_break() {
                break;
            }
            for (td_error, change) in td_errors.iter_mut().zip(anderson.step(correction)) {
                *td_error += change;
            }
        }
        Err(TheoryError::NotConverged)
    }

    /// With several tables, each has the same mean, and gets only its share of the updates.
    fn pace(&self, alpha: f64) -> f64 {
        alpha / self.linearised.problem.algorithm.tables() as f64
    }

    fn memory(&self) -> Result<Memory<'_>, TheoryError> {
        let is_sarsa = self.linearised.problem.algorithm.sampling() == Sampling::StateAction;
        Memory::new(&self.chain, &self.weights, is_sarsa)
    }

    /// δ* of each transition, at this learner's own fixed point.
    fn fixed_td_errors(&self, memory: &Memory<'_>) -> Vec<f64> {
        let linearised = self.linearised;
        let mut td_errors = self.changes_of_td_errors(memory, &self.shift);
        for (td_error, transition) in td_errors.iter_mut().zip(&memory.transitions) {
            let of_value = match (transition.outcome.next, transition.next_entry) {
                (None, _) => 0.0,
                (Some(next), None) => self.value_shift[next],
                (Some(next), Some(read)) => {
                    linearised.problem.fixed_point[read] - linearised.values[next]
                }
            };
            *td_error += linearised.td_error(transition.entry, transition.outcome)
                + self.chain.dynamics.discount * of_value;
        }
        td_errors
    }

    /// What a `change` of the table adds to the TD error of each transition.
    fn changes_of_td_errors(&self, memory: &Memory<'_>, change: &[f64]) -> Vec<f64> {
        let dynamics = self.chain.dynamics;
        let of_values: Vec<f64> = dynamics
            .rows()
            .map(|row| row.map(|entry| self.weights[entry] * change[entry]).sum())
            .collect();
        let of_td_error = |transition: &Transition<'_>| {
            let of_value = match transition.next_entry {
                Some(read) => change[read],
                None => transition.outcome.next.map_or(0.0, |next| of_values[next]),
            };
            dynamics.discount * of_value - change[transition.entry]
        };
        memory.transitions.iter().map(of_td_error).collect()
    }
}
