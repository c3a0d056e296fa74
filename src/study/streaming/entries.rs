//! Which states and actions a streaming estimator has, and where their values are kept.

use serde::{Deserialize, Serialize};

/// What a transition may add to the table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Growth {
    Nothing,
    /// New states, each with so many actions.
    States {
        actions: usize,
    },
    /// New states, and each state's actions as they are first tried.
    StatesAndActions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StateRow {
    /// (action, entry), in ascending order of the action. Entries are numbered in the order in which they were added.
    pub entries: Vec<(usize, usize)>,
    /// The number of actions, those that a mask rules out or that were not tried included.
    pub width: usize,
}

impl StateRow {
    pub fn entry_of(&self, action: usize) -> Option<usize> {
        let place = self.entries.binary_search_by_key(&action, |&(action, _)| action).ok()?;
        Some(self.entries[place].1)
    }

    pub fn add(&mut self, action: usize, entry: usize) {
        let place = self.entries.partition_point(|&(other, _)| other < action);
        self.entries.insert(place, (action, entry));
        self.width = self.width.max(action + 1);
    }
}
