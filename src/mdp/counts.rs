//! Counts of observed transitions, and the empirical MDP that they define.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Dynamics, Outcome};
use crate::estimate::Moments;
use crate::sa::Noise;

/// For each entry and each next state that was observed after it: how often, and with what rewards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TransitionCounts {
    /// By entry, in ascending order of the next state. That is `None` where the episode ended.
    observed: Vec<Vec<(Option<usize>, Moments)>>,
    /// By state: the episodes that began there. Only a learner with features counts them, since a table's values do not
    /// depend on where episodes start.
    #[serde(skip)]
    pub starts: Vec<f64>,
}

/// The MDP in which each transition has its observed frequency and its mean observed reward.
pub(crate) struct EmpiricalMdp {
    /// It has the actions that were tried, and the states that have such an action.
    pub dynamics: Dynamics,
    /// The number that each of its entries has in the counts.
    pub entries: Vec<usize>,
    /// By entry: the share of its transitions that led to a state in which no action was tried. Nothing is known of such
    /// a state's value, and `dynamics` takes it to be terminal.
    pub unknown_shares: Vec<f64>,
    /// The rewards of each outcome of `dynamics`.
    rewards: Vec<Moments>,
}

impl TransitionCounts {
    /// Counts one or more transitions from `entry` to `next`, which had these `rewards`.
    pub fn add(&mut self, entry: usize, next: Option<usize>, rewards: Moments) {
        if entry >= self.observed.len() {
            self.observed.resize(entry + 1, Vec::new());
        }
        let observed = &mut self.observed[entry];
        match observed.binary_search_by_key(&next, |&(next, _)| next) {
            Ok(place) => observed[place].1.pool(rewards),
            Err(place) => {
                // Most entries have few next states, and doubling would leave half of the room empty.
                if observed.len() == observed.capacity() {
                    observed.reserve_exact(1 + observed.len() / 4);
                }
                observed.insert(place, (next, rewards));
            }
        }
    }

    pub fn pool(&mut self, other: &Self) {
        self.starts.resize(self.starts.len().max(other.starts.len()), 0.0);
        for (own, other) in self.starts.iter_mut().zip(&other.starts) {
            *own += other;
        }
        for (entry, observed) in other.observed.iter().enumerate() {
            for &(next, rewards) in observed {
                self.add(entry, next, rewards);
            }
        }
    }

    /// The next states that were observed after an entry, with their rewards.
    pub fn after(&self, entry: usize) -> &[(Option<usize>, Moments)] {
        self.observed.get(entry).map_or(&[], Vec::as_slice)
    }

    pub fn visits(&self, entry: usize) -> f64 {
        self.after(entry).iter().fold(0.0, |sum, (_, rewards)| sum + rewards.count)
    }

    /// The same counts with the `entries` renumbered from 0, in that order.
    pub fn of_entries(&self, entries: impl Iterator<Item = usize>) -> Self {
        Self {
            observed: entries.map(|entry| self.after(entry).to_vec()).collect(),
            starts: Vec::new(),
        }
    }

    /// Whether these could be the counts of an MDP with so many `states`.
    pub fn fit(&self, states: usize) -> bool {
        let mut all = self.observed.iter().flatten();
        all.all(|(next, rewards)| next.is_none_or(|next| next < states) && rewards.count >= 1.0)
    }

    /// The empirical MDP with all entries, of which each state has these `rows`, and with the observed starts. An entry that was
    /// never tried ends the episode.
    pub fn with_all_entries(&self, rows: &[Range<usize>], discount: f64) -> Dynamics {
        let episodes: f64 = self.starts.iter().sum();
        let starts = self.starts.iter().map(|count| count / episodes).enumerate();
        let mut dynamics = Dynamics::new(discount, starts.filter(|&(_, p)| p > 0.0).collect());
        let end = Outcome { probability: 1.0, reward: 0.0, noise: Noise::None, next: None };
        for row in rows {
            for entry in row.clone() {
                let visits = self.visits(entry);
                let observed = self.after(entry).iter().map(|&(next, rewards)| Outcome {
                    probability: rewards.count / visits,
                    reward: rewards.mean,
                    next,
                    ..end
                });
                dynamics.push_entry(observed.chain((visits == 0.0).then_some(end)));
            }
            dynamics.end_state();
        }
        dynamics
    }

    /// `rows` are the entries of each state. `None` if nothing was observed.
    pub fn empirical_mdp(&self, rows: &[Range<usize>], discount: f64) -> Option<EmpiricalMdp> {
        let tried = |row: &Range<usize>| row.clone().filter(|&entry| !self.after(entry).is_empty());
        let mut new_numbers = vec![None; rows.len()];
        let mut kept_rows = Vec::new();
        for (state, row) in rows.iter().enumerate() {
            if tried(row).next().is_some() {
                new_numbers[state] = Some(kept_rows.len());
                kept_rows.push(row);
            }
        }

        // Values do not depend on where episodes start, so any state will do.
        let mut dynamics = Dynamics::new(discount, vec![(0, 1.0)]);
        let mut entries = Vec::new();
        let mut unknown_shares = Vec::new();
        let mut all_rewards = Vec::new();
        for row in kept_rows {
            for entry in tried(row) {
                let visits = self.visits(entry);
                let mut unknown_share = 0.0;
                let mut outcomes = Vec::new();
                for &(observed_next, rewards) in self.after(entry) {
                    let probability = rewards.count / visits;
                    let next = observed_next.and_then(|state| new_numbers[state]);
                    if observed_next.is_some() && next.is_none() {
                        unknown_share += probability;
                    }
                    outcomes.push(Outcome {
                        probability,
                        reward: rewards.mean,
                        noise: Noise::None,
                        next,
                    });
                    all_rewards.push(rewards);
                }
                dynamics.push_entry(outcomes);
                entries.push(entry);
                unknown_shares.push(unknown_share);
            }
            dynamics.end_state();
        }
        let has_entries = !entries.is_empty();
        has_entries.then_some(EmpiricalMdp {
            dynamics,
            entries,
            unknown_shares,
            rewards: all_rewards,
        })
    }
}

impl EmpiricalMdp {
    /// The moments of the observed targets r + γ v(s′) of one of its entries, for these `values` of its states.
    pub fn targets(&self, entry: usize, values: &[f64]) -> Moments {
        let rewards = &self.rewards[self.dynamics.outcome_range(entry)];
        let mut targets = Moments::default();
        for (outcome, rewards) in self.dynamics.outcomes(entry).iter().zip(rewards) {
            let onward = outcome.next.map_or(0.0, |next| self.dynamics.discount * values[next]);
            targets.pool(rewards.shifted(onward));
        }
        targets
    }
}
