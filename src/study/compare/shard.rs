//! One share of a comparison's cells.

use std::fmt;
use std::str::FromStr;

use crate::study::Error;

/// Every n-th cell. It parses from `i/n`, where i runs from 0 to n − 1 or from 1 to n, as the job
/// array at hand counts: 0 and n are the same shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn holds(self, cell: usize) -> bool {
        (cell + 1) % self.count == self.index % self.count
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

crate::text_form::as_text!(Shard);

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        parsed
            .filter(|shard| shard.count > 0 && shard.index <= shard.count)
            .ok_or_else(|| Error::Shard(text.to_owned()))
    }
}
