//! The best entry of a state that has many actions, without a pass over them all.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

/// Up to this many actions, a pass over the row is the faster.
pub(super) const WIDE: usize = 64;

/// An entry with its value. Among equal values the one with the least memory of the initial table is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ranked {
    value: Number,
    memory: Reverse<Number>,
    pub entry: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Number(f64);

impl Eq for Number {}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ranked {
    pub fn new(value: f64, memory: f64, entry: usize) -> Self {
        // Adding zero turns −0 into 0.
        Self { value: Number(value + 0.0), memory: Reverse(Number(memory)), entry }
    }
}

/// By state and then level: the entries in the order of their values. A state has none until it is wide and is reached.
#[derive(Clone, Debug, Default)]
pub(super) struct RankedRows(pub Vec<Vec<BTreeSet<Ranked>>>);

/// They follow from the values, and so make no difference between two estimators.
impl PartialEq for RankedRows {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
