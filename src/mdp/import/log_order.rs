//! Whether the rows of a log are a trajectory, and what its breaks show.

use std::collections::HashSet;

use super::columns::key;
use super::log_columns::LogColumns;
use super::log_episodes::Step;
use super::log_rows::Row;

/// Interleaved environments are looked for among this many rows, which gives each of the most that are found 20.
const SAMPLED_ROWS: usize = 20 * MAX_INTERLEAVED;
const MAX_INTERLEAVED: usize = 256;
/// Rows are no trajectory if more than this share of them breaks it. Fewer breaks hardly change the bias.
const MAX_BROKEN_SHARE: f64 = 0.05;
/// A name with one of these in it may say that a time limit, or that anything, ended an episode.
const LIMIT_WORDS: [&str; 3] = ["trunc", "timeout", "timelimit"];
const END_WORDS: [&str; 11] = [
    "term", "done", "end", "over", "finish", "final", "absorb", "mask", "continu", "alive",
    "discount",
];

/// Of the rows within episodes that are followed by another.
#[derive(Clone, Copy, Default)]
struct Links {
    all: f64,
    /// Those whose next state is not the following row's state.
    broken: f64,
}

#[derive(Default)]
pub(super) struct OrderEvidence {
    first_rows: Vec<Row>,
    /// By next state.
    links: Vec<Links>,
    /// By state: whether a step begins there, and whether one that was not truncated leads there.
    is_left: Vec<bool>,
    is_reached: Vec<bool>,
    /// By unknown column: the links at which it is true.
    flagged: Vec<Links>,
}

impl OrderEvidence {
    /// Takes the rows in the order of the log.
    pub fn sample(&mut self, row: Row) {
        if self.first_rows.len() < SAMPLED_ROWS {
            self.first_rows.push(row);
        }
    }

    pub fn add(&mut self, step: &Step) {
        let states = 1 + step.row.state.max(step.next.unwrap_or(0));
        if states > self.links.len() {
            self.links.resize(states, Links::default());
            self.is_left.resize(states, false);
            self.is_reached.resize(states, false);
        }
        self.is_left[step.row.state] = true;
        let Some(next) = step.next else { return };
        self.is_reached[next] |= !step.row.is_marked_as_end();
        let Some(following) = step.following.filter(|_| !step.row.is_marked_as_end()) else {
            return;
        };
        let is_broken = following != next || step.is_last;
        let count = |links: &mut Links| {
            links.all += 1.0;
            links.broken += f64::from(is_broken);
        };
        if !step.is_last {
            count(&mut self.links[next]);
        }
        let mut flags = step.row.unknown_flags;
        while flags != 0 {
            self.flagged.resize(u64::BITS as usize, Links::default());
            count(&mut self.flagged[flags.trailing_zeros() as usize]);
            flags &= flags - 1;
        }
    }

    pub fn never_left(&self) -> HashSet<usize> {
        (0..self.links.len())
            .filter(|&state| self.is_reached[state] && !self.is_left[state])
            .collect()
    }

    fn sum(&self, counts: impl Fn(usize) -> bool) -> Links {
        let mut sum = Links::default();
        for (_, links) in self.links.iter().enumerate().filter(|&(state, _)| counts(state)) {
            sum.all += links.all;
            sum.broken += links.broken;
        }
        sum
    }

    /// The share of broken links, if the rows are no trajectory. A state that is never left just ends an episode.
    pub fn broken_share(&self) -> Option<f64> {
        let Links { all, broken } = self.sum(|state| self.is_left[state]);
        Some(broken / all).filter(|&share| share > MAX_BROKEN_SHARE)
    }

    /// The least k for which every k-th row makes a trajectory, if the rows themselves make none.
    pub fn interleaved(&self) -> Option<usize> {
        /// Fewer links may fit by chance.
        const LEAST_LINKS: usize = 30;
        self.broken_share()?;
        let fits = |&count: &usize| {
            let pairs = self.first_rows.iter().zip(self.first_rows.iter().skip(count));
            let mut links = pairs.filter(|(row, _)| !row.is_marked_as_end());
            links.clone().count() >= LEAST_LINKS
                && links.all(|(row, later)| row.next == Some(later.state))
        };
        (1..=MAX_INTERLEAVED).find(fits).filter(|&count| count > 1)
    }

    /// An unknown column of flags that seems to mark ends which the known columns lack: by its name, or because the
    /// trajectory breaks where it is true. Bit i of `non_flags` rules out the i-th.
    pub fn unread_end_column<'a>(
        &self,
        columns: &'a LogColumns,
        non_flags: u64,
    ) -> Option<&'a str> {
        let overall = self.sum(|_| true);
        for (bit, (&column, flagged)) in columns.unknown.iter().zip(&self.flagged).enumerate() {
            if non_flags >> bit & 1 == 1 || flagged.all == 0.0 || flagged.all >= overall.all {
                continue;
            }
            let name = key(&columns.names[column]);
            let has_word = |words: &[&str]| words.iter().any(|word| name.contains(word));
            let is_named =
                has_word(&LIMIT_WORDS) || has_word(&END_WORDS) && !columns.has_terminations();
            let other_breaks = (overall.broken - flagged.broken) / (overall.all - flagged.all);
            let marks_breaks =
                2.0 * flagged.broken > flagged.all && other_breaks <= MAX_BROKEN_SHARE;
            if is_named || marks_breaks {
                return Some(&columns.names[column]);
            }
        }
        None
    }
}
