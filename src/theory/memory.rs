//! Markov memory: a TD error is correlated with where the chain goes next, so the table is off its mean on arrival.
//!
//! Let ρₑ be the mean TD error of a transition e, which has the probability pₑ after its entry j and lands in t(e). Given that
//! the chain is in s, a stationary learner's Qⱼ exceeds its mean by α times
//!
//! ```text
//! c(s, j) = μⱼ Σ pₑ ρₑ Z[t(e), s] / ν(s),    summed over the transitions of j.
//! ```
//!
//! SARSA's chain is the state with its action, and its transitions include the next action.

use faer::Mat;

use super::TheoryError;
use super::state_chain::StateChain;
use crate::mdp::Outcome;

/// SARSA needs a matrix of entries × states, and has a transition for each outcome and next action. Either takes up to
/// 400 MB here.
const MAX_SARSA_NUMBERS: usize = 10_000_000;

pub(super) struct Transition<'a> {
    pub entry: usize,
    pub outcome: &'a Outcome,
    /// Given the entry.
    pub probability: f64,
    /// For SARSA, the entry that is played next, unless the episode ends.
    pub next_entry: Option<usize>,
}

/// For a learner whose v is linear: Σ weight · Q over the next state's entries, or SARSA's.
pub(super) struct Memory<'a> {
    chain: &'a StateChain<'a>,
    weights: &'a [f64],
    /// In the order of the entries.
    pub transitions: Vec<Transition<'a>>,
    /// For each entry, and one past the last.
    first_transition: Vec<usize>,
    /// For SARSA only.
    deviation_after_entries: Option<Mat<f64>>,
}

/// What the memory does, divided by α.
pub(super) struct Offsets {
    /// By transition: how much it raises the mean TD error.
    pub of_td_errors: Vec<f64>,
    /// By entry: how far it is above its mean when it is played.
    pub at_updates: Vec<f64>,
}

impl<'a> Memory<'a> {
    pub fn new(
        chain: &'a StateChain<'a>,
        weights: &'a [f64],
        is_sarsa: bool,
    ) -> Result<Self, TheoryError> {
        let dynamics = chain.dynamics;
        let next_actions = dynamics.all_outcomes().len() * dynamics.widest_row();
        if is_sarsa && next_actions.max(dynamics.entries() * dynamics.states()) > MAX_SARSA_NUMBERS
        {
            return Err(TheoryError::TooLargeForSarsa);
        }
        let mut transitions = Vec::new();
        let mut first_transition = vec![0];
        for entry in 0..dynamics.entries() {
            for outcome in dynamics.outcomes(entry) {
                let probability = outcome.probability;
                let Some(next) = outcome.next.filter(|_| is_sarsa) else {
                    transitions.push(Transition { entry, outcome, probability, next_entry: None });
                    continue;
                };
                for next_entry in dynamics.row(next) {
                    let probability = probability * chain.played[next_entry];
                    transitions.push(Transition {
                        entry,
                        outcome,
                        probability,
                        next_entry: Some(next_entry),
                    });
                }
            }
            first_transition.push(transitions.len());
        }
        let deviation_after_entries = is_sarsa.then(|| chain.deviation_after_entries());
        Ok(Self { chain, weights, transitions, first_transition, deviation_after_entries })
    }

    /// For each entry, the mean of a number that each transition has.
    pub fn mean_by_entry(&self, by_transition: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.weights.len()];
        for (transition, number) in self.transitions.iter().zip(by_transition) {
            means[transition.entry] += transition.probability * number;
        }
        means
    }

    /// From ρ, the mean `td_errors` of the transitions.
    pub fn offsets(&self, td_errors: &[f64]) -> Offsets {
        let dynamics = self.chain.dynamics;
        let at_updates: Vec<f64> =
            (0..dynamics.entries()).map(|entry| self.offset(td_errors, entry, entry)).collect();
        // The offset of each next state's v, with the state that it was last found from. Its entries share it.
        let mut known: Vec<Option<(usize, f64)>> = vec![None; dynamics.states()];
        let mut of_td_errors = Vec::with_capacity(td_errors.len());
        for &Transition { entry, outcome, next_entry, .. } in &self.transitions {
            let state = dynamics.state_of(entry);
            let mut of_value = 0.0;
            if let Some(next_entry) = next_entry {
                of_value = self.offset(td_errors, entry, next_entry);
            } else if let Some(next) = outcome.next {
                match known[next] {
                    Some((from, offset)) if from == state => of_value = offset,
                    _ => {
                        for read in dynamics.row(next).filter(|&read| self.weights[read] != 0.0) {
                            of_value += self.weights[read] * self.offset(td_errors, entry, read);
                        }
                        known[next] = Some((state, of_value));
                    }
                }
            }
            of_td_errors.push(dynamics.discount * of_value - at_updates[entry]);
        }
        Offsets { of_td_errors, at_updates }
    }

    /// c for the entry that is `read`, when another is `played`.
    fn offset(&self, td_errors: &[f64], played: usize, read: usize) -> f64 {
        let chain = self.chain;
        let state = chain.dynamics.state_of(played);
        let own = self.first_transition[read]..self.first_transition[read + 1];
        let mut sum = 0.0;
        for (transition, td_error) in self.transitions[own.clone()].iter().zip(&td_errors[own]) {
            let deviation = match transition.next_entry.zip(self.deviation_after_entries.as_ref()) {
                Some((next, after)) => {
                    let at_once = f64::from(next == played) / chain.played[played];
                    at_once - chain.stationary[state] + after[(next, state)]
                }
                None => chain.deviation_after(transition.outcome, state),
            };
            sum += transition.probability * td_error * deviation;
        }
        chain.frequencies[read] * sum / chain.stationary[state]
    }
}
