//! The ends of intervals that a trajectory cannot know.
//!
//! An action that was barely tried may be the best one, and may lead to anything. So nothing bounds from above an entry from
//! which some policy reaches such an action, and nothing bounds from below one whose estimate rests on it.

use std::ops::Range;

use crate::linalg::{Graph, sup_norm};
use crate::mdp::{TransitionCounts, best_two};
use crate::study::PlugIn;
use crate::study::plug_in::MIN_VISITS;

/// The discounted chance of reaching such actions up to which an entry keeps its ends. The upper end then allows for their
/// being worth as much as any entry, and the lower one has an allowance for rare outcomes that covers more.
const MAX_WEIGHT_ABOVE: f64 = 1e-3;
const MAX_WEIGHT_BELOW: f64 = 0.05;
/// An action that the policy would have tried this often in a state is missed by chance once in a thousand.
const EXPECTED_TRIES: f64 = 7.0;
/// The transitions that finding the weights may visit: about a second. Weights only fall, so stopping early errs on the safe side.
const MAX_WORK: usize = 200_000_000;

pub(super) struct Exploration<'a> {
    pub counts: &'a TransitionCounts,
    /// The entries of each state.
    pub rows: &'a [Range<usize>],
    pub discount: f64,
    /// Whether a state's value rests on its best action alone.
    pub is_greedy: bool,
    /// All the actions, if a state may have some that it has no entry for.
    pub possible_actions: Option<usize>,
}

impl Exploration<'_> {
    pub fn is_barely_tried(&self, entry: usize) -> bool {
        self.counts.visits(entry) < MIN_VISITS
    }

    /// Takes those ends from the `plug_in`. Returns the entries that had an upper end, and have none now.
    pub fn withhold_ends(&self, plug_in: &mut PlugIn) -> Vec<usize> {
        let table: Vec<f64> =
            plug_in.mean.iter().map(|own| own.unwrap_or(f64::NEG_INFINITY)).collect();
        let largest_value = sup_norm(plug_in.mean.iter().flatten().copied());
        let is_open = self.states_with_unseen_actions();
        let above =
            self.weights(|state| if is_open[state] { 0..0 } else { self.rows[state].clone() });
        let below = self.weights(|state| {
            let row = self.rows[state].clone();
            if row.is_empty() || !self.is_greedy {
                row
            } else {
                let best = best_two(&table, row).0;
                best..best + 1
            }
        });
        let mut unbounded = Vec::new();
        for entry in 0..table.len() {
            let Some(upper) = plug_in.upper[entry] else { continue };
            if above[entry] > MAX_WEIGHT_ABOVE {
                plug_in.upper[entry] = None;
                unbounded.push(entry);
            } else {
                plug_in.upper[entry] = Some(upper + above[entry] * largest_value);
            }
            if below[entry] > MAX_WEIGHT_BELOW {
                plug_in.drop_interval(entry);
            }
        }
        unbounded
    }

    /// For each state, whether it lacks some action, and was visited too seldom to show that it does not have it.
    fn states_with_unseen_actions(&self) -> Vec<bool> {
        let visits_of =
            |row: &Range<usize>| row.clone().map(|entry| self.counts.visits(entry)).sum::<f64>();
        let visits: Vec<f64> = self.rows.iter().map(visits_of).collect();
        let mut least_share: f64 = 1.0;
        for (row, state_visits) in self.rows.iter().zip(&visits) {
            for entry in row.clone().filter(|&entry| !self.is_barely_tried(entry)) {
                least_share = least_share.min(self.counts.visits(entry) / state_visits);
            }
        }
        let is_open = |(row, visits): (&Range<usize>, &f64)| {
            self.possible_actions.is_some_and(|actions| row.len() < actions)
                && visits * least_share < EXPECTED_TRIES
        };
        self.rows.iter().zip(&visits).map(is_open).collect()
    }

    /// For each entry, the largest discounted chance of reaching a barely tried action, by playing the `choices` of each
    /// state. A state without choices counts as such an action.
    ///
    /// ```text
    /// w(s, a) = 1 if (s, a) was barely tried, and else γ Σ p(s′ | s, a) max over the choices a′ of w(s′, a′).
    /// ```
    fn weights(&self, choices: impl Fn(usize) -> Range<usize>) -> Vec<f64> {
        let choices: Vec<Range<usize>> = (0..self.rows.len()).map(choices).collect();
        let entries: usize = self.rows.iter().map(Range::len).sum();
        // Backwards: from a state to the entries that lead to it, and from a choice to its state.
        let mut edges = Vec::new();
        let mut sources: Vec<usize> =
            (0..entries).filter(|&entry| self.is_barely_tried(entry)).collect();
        for (state, own) in choices.iter().enumerate() {
            edges.extend(own.clone().map(|entry| (entry, entries + state)));
            sources.extend(own.is_empty().then_some(entries + state));
        }
        for entry in 0..entries {
            let nexts = self.counts.after(entry).iter().filter_map(|&(next, _)| next);
            edges.extend(nexts.map(|next| (entries + next, entry)));
        }
        let sweeps = MAX_WORK.div_ceil(edges.len() + 1);
        let can_reach = Graph::new(entries + choices.len(), edges).reachable_from(sources);

        let mut weights: Vec<f64> =
            can_reach[..entries].iter().map(|&own| f64::from(own)).collect();
        let open: Vec<usize> = (0..entries)
            .filter(|&entry| can_reach[entry] && !self.is_barely_tried(entry))
            .collect();
        for _ in 0..sweeps {
            let of_state = |own: &Range<usize>| {
                weights[own.clone()].iter().copied().reduce(f64::max).unwrap_or(1.0)
            };
            let by_state: Vec<f64> = choices.iter().map(of_state).collect();
            let mut change: f64 = 0.0;
            for &entry in &open {
                let mut sum = 0.0;
                for (next, rewards) in self.counts.after(entry) {
                    sum += rewards.count * next.map_or(0.0, |next| by_state[next]);
                }
                let weight = self.discount * sum / self.counts.visits(entry);
                change = change.max(weights[entry] - weight);
                weights[entry] = weight;
            }
            // What is still to fall is then far below the limits, unless the horizon exceeds 10⁵ steps.
            if change < 1e-9 {
                break;
            }
        }
        weights
    }
}
