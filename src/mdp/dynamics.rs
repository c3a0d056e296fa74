//! An MDP as numbers: states, entries and outcomes in flat arrays.

use std::ops::Range;

use crate::linalg::{IllConditioned, Resolvent};
use crate::sa::Noise;

/// One thing that can happen after an action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outcome {
    /// Always positive: impossible outcomes are not stored.
    pub probability: f64,
    /// The mean of the reward.
    pub reward: f64,
    pub noise: Noise,
    /// The next state, or `None` when the episode ends.
    pub next: Option<usize>,
}

/// States are the non-terminal ones. An *entry* is a (state, action) pair; those of one state are
/// consecutive, and a table is a vector over entries.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dynamics {
    pub discount: f64,
    /// The law of the first state of an episode, as (state, positive probability).
    pub start: Vec<(usize, f64)>,
    first_entry: Vec<usize>,
    state_of: Vec<usize>,
    first_outcome: Vec<usize>,
    outcomes: Vec<Outcome>,
}

impl Dynamics {
    pub(super) fn new(discount: f64, start: Vec<(usize, f64)>) -> Self {
        Self {
            discount,
            start,
            first_entry: vec![0],
            state_of: Vec::new(),
            first_outcome: vec![0],
            outcomes: Vec::new(),
        }
    }

    /// Adds an action to the state being built.
    pub(super) fn push_entry(&mut self, outcomes: impl IntoIterator<Item = Outcome>) {
        self.outcomes.extend(outcomes.into_iter().filter(|outcome| outcome.probability > 0.0));
        self.first_outcome.push(self.outcomes.len());
        self.state_of.push(self.states());
    }

    pub(super) fn end_state(&mut self) {
        self.first_entry.push(self.entries());
    }

    pub fn states(&self) -> usize {
        self.first_entry.len() - 1
    }

    pub fn entries(&self) -> usize {
        self.state_of.len()
    }

    /// The entries of a state.
    #[inline]
    pub fn row(&self, state: usize) -> Range<usize> {
        self.first_entry[state]..self.first_entry[state + 1]
    }

    /// The entries of each state in turn.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.first_entry.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The most actions that a state has.
    pub fn widest_row(&self) -> usize {
        self.rows().map(|row| row.len()).max().unwrap_or(0)
    }

    pub fn state_of(&self, entry: usize) -> usize {
        self.state_of[entry]
    }

    pub fn outcomes(&self, entry: usize) -> &[Outcome] {
        &self.outcomes[self.outcome_range(entry)]
    }

    /// Where an entry's outcomes are among all.
    pub(super) fn outcome_range(&self, entry: usize) -> Range<usize> {
        self.first_outcome[entry]..self.first_outcome[entry + 1]
    }

    pub fn all_outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// A row of P, as (state, probability): terminal outcomes are left out, and states may repeat.
    pub fn successors(&self, entry: usize) -> impl Iterator<Item = (usize, f64)> {
        self.outcomes(entry).iter().filter_map(|outcome| Some((outcome.next?, outcome.probability)))
    }

    pub fn can_end(&self, entry: usize) -> bool {
        self.outcomes(entry).iter().any(|outcome| outcome.next.is_none())
    }

    /// Where the learner is after an outcome, as (state, probability): the end of an episode and
    /// the restart take one step together.
    pub fn next_states(&self, outcome: &Outcome) -> impl Iterator<Item = (usize, f64)> {
        let restart = if outcome.next.is_none() { self.start.as_slice() } else { &[] };
        outcome.next.map(|state| (state, 1.0)).into_iter().chain(restart.iter().copied())
    }

    /// xᵀP for a vector x over the entries: what arrives in each state, and last what ends an episode.
    pub fn arrivals(&self, masses: &[f64]) -> Vec<f64> {
        let mut arrivals = vec![0.0; self.states() + 1];
        for (entry, mass) in masses.iter().enumerate() {
            for outcome in self.outcomes(entry) {
                arrivals[outcome.next.unwrap_or(self.states())] += mass * outcome.probability;
            }
        }
        arrivals
    }

    pub fn mean_reward(&self, entry: usize) -> f64 {
        self.outcomes(entry).iter().map(|outcome| outcome.probability * outcome.reward).sum()
    }

    /// γ (P v) at one entry, for a function v of the state.
    pub fn discounted(&self, entry: usize, value: impl Fn(usize) -> f64) -> f64 {
        self.discount * self.successors(entry).map(|(state, p)| p * value(state)).sum::<f64>()
    }

    /// r + γ P v at one entry.
    pub fn lookahead(&self, entry: usize, values: &[f64]) -> f64 {
        self.mean_reward(entry) + self.discounted(entry, |state| values[state])
    }

    /// (I − γ D P)⁻¹ over states, where D weights each state's entries by `weights`.
    pub fn resolvent(&self, weights: &[f64]) -> Result<Resolvent, IllConditioned> {
        let elements =
            (0..self.entries()).filter(|&entry| weights[entry] != 0.0).flat_map(|entry| {
                self.successors(entry).map(move |(next, p)| {
                    (self.state_of(entry), next, self.discount * weights[entry] * p)
                })
            });
        Resolvent::new(self.states(), elements)
    }

    /// (I − γ P D)⁻¹ b = b + γ P (I − γ D P)⁻¹ D b over entries, given the `resolvent` of the same
    /// `weights`. Only a system over states is solved.
    pub fn response(
        &self,
        resolvent: &Resolvent,
        weights: &[f64],
        b: &[f64],
    ) -> Result<Vec<f64>, IllConditioned> {
        self.response_by(|by_state| resolvent.solve(by_state), weights, b)
    }

    /// The same with any way to `solve` that system.
    pub fn response_by(
        &self,
        solve: impl FnOnce(&[f64]) -> Result<Vec<f64>, IllConditioned>,
        weights: &[f64],
        b: &[f64],
    ) -> Result<Vec<f64>, IllConditioned> {
        let by_state: Vec<f64> =
            self.rows().map(|row| row.map(|entry| weights[entry] * b[entry]).sum()).collect();
        let moved = solve(&by_state)?;
        Ok(b.iter()
            .enumerate()
            .map(|(entry, b)| b + self.discounted(entry, |state| moved[state]))
            .collect())
    }

    /// The same MDP on a closed class of states, renumbered in the order given.
    pub fn restricted_to(&self, class: &[usize]) -> Self {
        let mut position = vec![None; self.states()];
        for (new, &old) in class.iter().enumerate() {
            position[old] = Some(new);
        }
        // Start states lie outside a closed class only if its episodes never end. Any state will
        // then do to begin in.
        let start: Option<Vec<_>> =
            self.start.iter().map(|&(state, p)| Some((position[state]?, p))).collect();
        let mut restricted = Self::new(self.discount, start.unwrap_or_else(|| vec![(0, 1.0)]));
        for &state in class {
            for entry in self.row(state) {
                let renumber = |outcome: &Outcome| Outcome {
                    next: outcome.next.and_then(|next| position[next]),
                    ..*outcome
                };
                restricted.push_entry(self.outcomes(entry).iter().map(renumber));
            }
            restricted.end_state();
        }
        restricted
    }
}
