//! Whether a log shows the resets of a vector environment (Gymnasium's autoreset modes).
//!
//! In the mode next-step, the row after an episode's end leads from its last state to a start state, and pays 0. In the mode
//! same-step, the last row's `next` is a start state. Either way such a `next` does not depend on the row's state and action,
//! while that of a real step follows the other steps from there.

use std::collections::{HashMap, HashSet};

use super::log_episodes::Step;

/// A log-likelihood ratio of this size, which is 150 to 1, is clear evidence.
const CLEAR: f64 = 5.0;

/// How often one state, action and next state occurred in each kind of row.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// Within an episode, and those of them that paid 0.
    inner: f64,
    inner_without_reward: f64,
    terminated: f64,
    cut_off: f64,
    after_end: f64,
}

#[derive(Default)]
pub(super) struct ResetEvidence {
    counts: HashMap<(usize, usize, Option<usize>), Counts>,
    first_states: HashSet<usize>,
    /// Whether some row after an end pays, ends or begins elsewhere, and so is no reset.
    has_step_after_end: bool,
    /// Whether some row that was cut off is not followed by its next state.
    has_reset_after_cut: bool,
}

impl ResetEvidence {
    pub fn add(&mut self, step: &Step) {
        let row = &step.row;
        if step.is_first_of_environment {
            self.first_states.insert(row.state);
        }
        let leads_elsewhere =
            row.next.zip(step.following).is_some_and(|(next, state)| next != state);
        self.has_step_after_end |= row.is_marked_as_end() && leads_elsewhere;
        self.has_step_after_end |=
            step.follows_end && (row.reward != 0.0 || row.is_marked_as_end());
        self.has_reset_after_cut |= step.is_cut_off && leads_elsewhere;

        let counts = self.counts.entry((row.state, row.action, step.next)).or_default();
        if step.is_cut_off {
            counts.cut_off += 1.0;
        } else if step.is_last {
            counts.terminated += 1.0;
        } else if step.follows_end {
            counts.after_end += 1.0;
        } else {
            counts.inner += 1.0;
            counts.inner_without_reward += f64::from(row.reward == 0.0);
        }
    }

    /// The log-likelihood ratio of "their next states are drawn afresh" against "they are steps like the others", for the
    /// rows that `tested` counts. `alike` counts the other rows that are like them.
    fn log_ratio(&self, tested: fn(&Counts) -> f64, alike: fn(&Counts) -> f64) -> f64 {
        let mut by_next: HashMap<Option<usize>, f64> = HashMap::new();
        let mut by_entry: HashMap<(usize, usize), f64> = HashMap::new();
        for (&(state, action, next), counts) in &self.counts {
            *by_next.entry(next).or_default() += tested(counts);
            *by_entry.entry((state, action)).or_default() += counts.inner + counts.terminated;
        }
        let total: f64 = by_next.values().sum();
        let mut terms = Vec::new();
        for (&(state, action, next), counts) in
            self.counts.iter().filter(|(_, own)| tested(own) > 0.0)
        {
            let afresh = by_next[&next] / total;
            // One more row that is drawn afresh makes an entry without other rows count for neither.
            let as_step = (alike(counts) + afresh) / (by_entry[&(state, action)] + 1.0);
            terms.push(tested(counts) * (afresh / as_step).ln());
        }
        // In order, so that the sum does not depend on that of the map.
        terms.sort_by(f64::total_cmp);
        terms.iter().sum()
    }

    /// `Some` if the rows after the ends are to be taken as resets, with whether that is clear. In doubt they are: leaving out
    /// real steps costs only samples.
    fn reset_rows(&self) -> Option<bool> {
        let mut begins_where_they_begin = false;
        let mut begins_where_they_lead = false;
        let mut are_any = false;
        for (&(state, _, next), _) in self.counts.iter().filter(|(_, own)| own.after_end > 0.0) {
            are_any = true;
            begins_where_they_begin |= self.first_states.contains(&state);
            begins_where_they_lead |= next.is_some_and(|next| self.first_states.contains(&next));
        }
        if self.has_step_after_end || !are_any {
            return None;
        }
        let ratio = self.log_ratio(|own| own.after_end, |own| own.inner_without_reward);
        let are_first_steps = begins_where_they_begin && !begins_where_they_lead;
        if ratio < -CLEAR || ratio <= CLEAR && are_first_steps {
            return None;
        }
        Some(ratio > CLEAR || !begins_where_they_begin)
    }

    pub fn has_reset_rows(&self) -> bool {
        self.reset_rows().is_some()
    }

    /// Whether the rows that were cut off have the state after the reset as their next one, or may have.
    pub fn has_reset_as_next(&self) -> bool {
        let moves = |(&(state, _, next), counts): (&(usize, usize, Option<usize>), &Counts)| {
            counts.cut_off > 0.0 && next.is_some_and(|next| next != state)
        };
        !self.has_reset_after_cut
            && self.counts.iter().any(moves)
            && self.reset_rows() != Some(true)
            && self.log_ratio(|own| own.cut_off, |own| own.inner + own.terminated) > -CLEAR
    }

    /// Whether some row that was cut off made a transition that otherwise always terminates.
    pub fn has_cut_off_terminations(&self) -> bool {
        let always_ends = |own: &Counts| own.terminated > 0.0 && own.inner + own.after_end == 0.0;
        self.counts.values().any(|own| own.cut_off > 0.0 && always_ends(own))
    }
}
