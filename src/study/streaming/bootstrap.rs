//! v, the value of the next state, in a streaming estimator's tables.

use num_dual::Dual64;
use serde::{Deserialize, Serialize};

use super::StreamingEstimator;
use super::entries::StateRow;
use crate::td::agent::Average;
use crate::td::backup::mean_value;
use crate::td::greedy::greedy_shares;
use crate::td::policy::{Behaviour, PolicyKind};
use crate::td::rows::Rows;
use crate::td::{Algorithm, NextState, Policy, Sampling, SpecError};

/// With `averaged-greedy`: G, which follows the smallest step size, as an `AveragedTable` has it for a known MDP.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RunningAverage {
    /// By entry.
    averages: Vec<Average>,
    /// By entry: the copy of G that chooses the actions.
    pub copy: Vec<f64>,
    /// By state: the visits so far, and those at which the copy is next renewed.
    visits: Vec<(u64, u64)>,
}

impl RunningAverage {
    pub fn add_entry(&mut self, init: f64) {
        self.averages.push(Average { value: init, updates: 0.0 });
        self.copy.push(init);
    }

    pub fn fits(&self, entries: usize) -> bool {
        self.averages.len() == entries && self.copy.len() == entries
    }

    /// Takes in `q`, the value of an `entry` in this `state`'s `row` just after its update.
    pub fn follow(&mut self, state: usize, row: &StateRow, entry: usize, q: f64) {
        self.averages[entry].follow(q);
        self.visits.resize(self.visits.len().max(state + 1), (0, 0));
        let (visits, next_renewal) = &mut self.visits[state];
        *visits += 1;
        if visits >= next_renewal {
            *next_renewal = Average::next_renewal(*visits);
            for &(_, entry) in &row.entries {
                self.copy[entry] = self.averages[entry].value;
            }
        }
    }
}

/// Refuses what cannot learn from one transition at a time, in states that are not known beforehand.
pub(super) fn check_method(algorithm: &Algorithm, policy: &Policy) -> Result<(), SpecError> {
    let reason = if algorithm.tables() > 1 || algorithm.has_own_state() {
        "from observed transitions, a method has one table and no other state; `averaged-greedy` is the only modifier"
    } else if algorithm.sampling() != Sampling::State {
        "an observed transition has no next action and is no sweep; use `expected-sarsa` or `q-learning`"
    } else if !algorithm.has_rule() {
        "the code of this method is not at hand"
    } else if policy.epsilon_decay().is_some() || matches!(policy.0, PolicyKind::TablePolicy(_)) {
        "from observed transitions, the policy is `uniform`, `softmax` or `epsilon-greedy` with a fixed ε"
    } else {
        return Ok(());
    };
    Err(SpecError::Combination { found: format!("{algorithm} under {policy}"), reason })
}

impl StreamingEstimator {
    /// v at one step size, with its derivative by the initial value as far as the `memories` tell. Ties are averaged over.
    pub(super) fn bootstrap(&self, next: usize, level: usize) -> Dual64 {
        let entries = &self.rows[next].entries;
        let value_of = |entry: usize| {
            Dual64::new(self.values[entry * self.options.alpha.len() + level], self.memories[entry])
        };
        // A state without entries has the initial value, and so all of its memory.
        if entries.is_empty() || self.options.algorithm.is_q_learning() {
            return self
                .best_entry(next, level)
                .map_or(Dual64::new(self.options.init, 1.0), value_of);
        }
        let row: Vec<Dual64> = entries.iter().map(|&(_, entry)| value_of(entry)).collect();
        let Some(running) = &self.running_average else {
            let rows = Rows::new(&row, 0..row.len(), 1);
            return mean_value(
                &self.options.algorithm.method,
                NextState::new(rows, 0, &self.options.policy),
            );
        };
        let averages: Vec<f64> = entries.iter().map(|&(_, entry)| running.copy[entry]).collect();
        let mut weights = greedy_shares(&averages);
        if self.options.algorithm.is_expected_sarsa() {
            self.options.policy.probabilities(0, &averages, &mut weights);
        }
        row.into_iter().zip(weights).map(|(q, weight)| q * weight).sum()
    }
}
