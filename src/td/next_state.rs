//! What a rule for v may read, and how its ties are broken.

use std::cell::Cell;

use super::greedy::{Greedy, below, greedy_actions, maximum};
use super::policy::{Behaviour, Policy};
use super::rows::Rows;
use crate::sa::Scalar;

/// The theory tries at most so many ways to break the ties of `argmax`, and as many for `argmin`. All of 1 to 8 divide it.
const MAX_WAYS: usize = 840;

/// The next state s′, as a [`Backup`](crate::Backup) sees it. A *row* holds one table's values for the actions of s′.
#[derive(Clone, Copy)]
pub struct NextState<'a, T> {
    pub(crate) rows: Rows<'a, T>,
    /// The table that is being updated.
    pub(crate) table: usize,
    /// The behaviour policy.
    pub(crate) policy: &'a Policy,
    /// Random bits that choose among tied actions: for `argmax`, and for `argmin`.
    pub(super) tie_breaks: [u32; 2],
    /// What [`best_action`](Self::best_action) gives, if the engine has a quicker way to find it.
    pub(crate) known_best_action: Option<usize>,
    /// For the theory: a multiple of the number of tied actions in each call of those two so far.
    pub(super) ways: Option<&'a [Cell<usize>; 2]>,
}

impl<'a, T: Scalar> NextState<'a, T> {
    /// Q(s′, ·) in the table that is being updated.
    #[inline(always)]
    pub fn q(self) -> &'a [T] {
        self.rows.table(self.table)
    }

    /// Q(s′, ·) in each of the other tables.
    #[inline(always)]
    pub fn others(self) -> impl Iterator<Item = &'a [T]> + Clone {
        (self.table + 1..self.rows.tables())
            .chain(0..self.table)
            .map(move |table| self.rows.table(table))
    }

    /// The largest value in `row`. At a tie, its derivative is shared equally among the tied actions.
    #[inline(always)]
    pub fn max(self, row: &[T]) -> T {
        maximum(row)
    }

    /// An action with the largest value in `row`, drawn uniformly if several have it. Within one update, the same row gives
    /// the same action.
    #[inline(always)]
    pub fn argmax(self, row: &[T]) -> usize {
        let greedy = Greedy::of(row);
        if self.ways.is_some() && greedy.is_tied {
            self.note_tie(0, greedy_actions(row).count());
        }
        greedy.pick(row, self.tie_breaks[0])
    }

    /// [`argmax`](Self::argmax) in the table that is being updated.
    #[inline(always)]
    pub(crate) fn best_action(self) -> usize {
        match self.known_best_action {
            Some(action) => action,
            None => self.argmax(self.q()),
        }
    }

    /// Like [`argmax`](Self::argmax), for the least value.
    pub fn argmin(self, row: &[T]) -> usize {
        let least = row.iter().map(|q| q.re()).fold(f64::INFINITY, f64::min);
        let mut tied = (0..row.len()).filter(|&action| row[action].re() == least);
        let count = tied.clone().count();
        self.note_tie(1, count);
        tied.nth(below(count, self.tie_breaks[1])).unwrap_or_default()
    }

    /// The behaviour policy's probability of each action in s′.
    pub fn pi(self) -> Vec<T> {
        let mean = |action| self.rows.across(action).sum::<T>() / self.rows.tables() as f64;
        let row: Vec<T> = (0..self.rows.actions()).map(mean).collect();
        let mut probabilities = row.clone();
        self.policy.probabilities(self.rows.first_entry(), &row, &mut probabilities);
        probabilities
    }

    /// For a rule's mean, or its equally likely values, which try every way to break a tie.
    pub(crate) fn new(rows: Rows<'a, T>, table: usize, policy: &'a Policy) -> Self {
        Self::drawn(rows, table, policy, 0)
    }

    /// With random `bits` to break ties.
    #[inline(always)]
    pub(crate) fn drawn(rows: Rows<'a, T>, table: usize, policy: &'a Policy, bits: u32) -> Self {
        /// 2³² over the golden ratio. The leading bits of a product with it are as good as independent of the factor's.
        const MIXER: u32 = 0x9e37_79b9;
        let tie_breaks = [bits, bits.wrapping_mul(MIXER)];
        Self { rows, table, policy, tie_breaks, known_best_action: None, ways: None }
    }

    fn note_tie(self, which: usize, tied: usize) {
        if let Some(ways) = self.ways {
            let known = ways[which].get();
            let common_multiple =
                (known..=MAX_WAYS).step_by(known).find(|ways| ways.is_multiple_of(tied));
            ways[which].set(common_multiple.unwrap_or(MAX_WAYS));
        }
    }
}
