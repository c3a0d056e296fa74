//! Whether a log shows a time limit, and whether its flag for the end of an episode includes that.

use std::collections::HashMap;

use super::columns::ColumnRole;
use super::log_episodes::Step;

/// The longest episodes were ended by a limit if their all ending there by chance has a logarithm below this: 1 in 1000.
const UNLIKELY: f64 = -7.0;

#[derive(Clone, Copy, Default)]
struct Visits {
    all: f64,
    done: f64,
}

#[derive(Default)]
pub(super) struct LimitEvidence {
    /// The largest number of a step within its episode.
    longest: u64,
    /// Whether an episode was cut off at that step, and whether one was at an earlier step.
    is_longest_cut_off: bool,
    is_shorter_cut_off: bool,
    /// By state and action: the rows that were done at that step, and all rows. Only for a doubtful flag.
    done_at_longest: HashMap<(usize, usize), f64>,
    visits: HashMap<(usize, usize), Visits>,
    /// Whether some row is truncated and not done, which shows that `done` means terminated.
    pub has_truncation_without_done: bool,
    /// Whether the rows have shown that a doubtful `terminated` does not include the time limit.
    is_terminated_cleared: bool,
}

impl LimitEvidence {
    /// `doubtful_flag` is the column that may be true at a time limit without a termination.
    pub fn add(&mut self, step: &Step, doubtful_flag: Option<ColumnRole>) {
        let row = &step.row;
        if step.number > self.longest {
            self.longest = step.number;
            self.is_shorter_cut_off |= std::mem::take(&mut self.is_longest_cut_off);
            self.done_at_longest = HashMap::new();
        }
        self.is_longest_cut_off |= step.is_cut_off && step.number == self.longest;
        self.is_shorter_cut_off |= step.is_cut_off && step.number < self.longest;
        self.has_truncation_without_done |= row.is_truncated && !row.is_done;
        let (is_done, may_be_limit) = match doubtful_flag {
            Some(ColumnRole::Done) => (row.is_done, row.is_done),
            Some(_) => {
                self.is_terminated_cleared |= row.is_truncated && !row.is_terminated;
                (row.is_terminated, row.is_truncated)
            }
            None => return,
        };
        if self.is_terminated_cleared {
            return;
        }
        let visits = self.visits.entry((row.state, row.action)).or_default();
        visits.all += 1.0;
        visits.done += f64::from(is_done);
        if may_be_limit && step.number == self.longest {
            *self.done_at_longest.entry((row.state, row.action)).or_default() += 1.0;
        }
    }

    /// The step at which episodes are marked as cut off.
    pub fn marked_limit(&self) -> Option<u64> {
        self.is_longest_cut_off.then_some(self.longest)
    }

    /// Whether episodes are cut off at several steps.
    pub fn is_irregular(&self) -> bool {
        self.is_shorter_cut_off
    }

    /// The step at which several episodes are done, though their entries seldom end one at other steps.
    pub fn hidden_limit(&self) -> Option<u64> {
        if self.is_terminated_cleared {
            return None;
        }
        let mut episodes = 0.0;
        let mut log_chance = 0.0;
        for (entry, count) in &self.done_at_longest {
            let Visits { all, done } = self.visits[entry];
            episodes += count;
            log_chance += count * ((done - count + 1.0) / (all - count + 1.0)).ln();
        }
        (episodes > 1.0 && log_chance < UNLIKELY).then_some(self.longest)
    }
}
