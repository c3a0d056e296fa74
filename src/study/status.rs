//! Whether an entry's numbers can be trusted.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `Ok`, or why an entry's numbers are not to be trusted. It prints as its name in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// Nothing speaks against the numbers.
    Ok,
    /// No path leads to the state from the start, or none within the time limit.
    Unreachable,
    /// The chain leaves the state for good, so the entry stops being updated.
    Transient,
    /// The state is in one of several recurrent classes, and a replica learns only one of them.
    SeveralClasses,
    /// The method has other fixed points that the learner may settle on.
    NotUnique,
    /// With features: the method has no fixed point that attracts the learner, or the learner goes elsewhere.
    NoFixedPoint,
    /// The entry was never updated while averaging, at some step size.
    Unvisited,
    /// Some replica updated the entry too seldom to average it.
    RarelyVisited,
    /// The entry owes more than its standard error to outcomes that were hardly drawn.
    RareOutcome,
    /// The entry still drifts, remembers the initial table, or bootstraps from one that is wrong.
    Unconverged,
    /// The learner underrates and avoids this optimal entry, or one that it takes its value from.
    Stuck,
}

impl Status {
    /// Whether the entry's distance from the fixed point is that of a learner at all.
    pub(super) fn has_bias(self) -> bool {
        !matches!(
            self,
            Self::Unreachable
                | Self::Transient
                | Self::SeveralClasses
                | Self::Unvisited
                | Self::NoFixedPoint
        )
    }

    /// The positions of the entries that have this status.
    pub(crate) fn positions_in(self, statuses: &[Self]) -> Vec<usize> {
        (0..statuses.len()).filter(|&entry| statuses[entry] == self).collect()
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
