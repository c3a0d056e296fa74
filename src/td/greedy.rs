//! Choosing from a row: its maximum, with exact ties shared equally, and random draws.

// The compiler unrolls a loop over indices if it knows that the row is short, but not one over an iterator.
#![allow(clippy::needless_range_loop)]

use std::hint::select_unpredictable;

use crate::sa::Scalar;
pub(crate) use crate::sa::{maximum, maximum_of};

/// The largest plain value. Rows are never empty and never hold NaN.
#[inline(always)]
pub(crate) fn top<T: Scalar>(row: &[T]) -> f64 {
    let mut top = row[0].re();
    for action in 1..row.len() {
        let q = row[action].re();
        top = if q > top { q } else { top };
    }
    top
}

/// The derivative of the maximum by each value: an equal share for each greedy action, and 0 for the others.
pub(crate) fn greedy_shares(row: &[f64]) -> Vec<f64> {
    let top = top(row);
    let tied = row.iter().filter(|&&q| q == top).count() as f64;
    row.iter().map(|&q| f64::from(q == top) / tied).collect()
}

/// The actions with the largest value.
pub(crate) fn greedy_actions<T: Scalar>(row: &[T]) -> impl Iterator<Item = usize> + Clone {
    let top = top(row);
    (0..row.len()).filter(move |&action| row[action].re() == top)
}

/// What it takes to draw a greedy action without reading the row again, unless several tie.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Greedy {
    /// One of the greedy actions.
    pub action: u32,
    pub is_tied: bool,
}

impl Greedy {
    #[inline(always)]
    pub fn of<T: Scalar>(row: &[T]) -> Self {
        let mut best = 0;
        let mut top = row[0].re();
        let mut second = f64::NEG_INFINITY;
        for action in 1..row.len() {
            let q = row[action].re();
            let lesser = if q < top { q } else { top };
            second = if lesser > second { lesser } else { second };
            best = select_unpredictable(q > top, action as u32, best);
            top = if q > top { q } else { top };
        }
        Self { action: best, is_tied: second >= top }
    }

    /// One of the greedy actions, uniformly.
    #[inline(always)]
    pub fn pick<T: Scalar>(self, row: &[T], bits: u32) -> usize {
        if self.is_tied { break_tie(row, bits) } else { self.action as usize }
    }
}

#[cold]
fn break_tie<T: Scalar>(row: &[T], bits: u32) -> usize {
    let mut tied = greedy_actions(row);
    let choice = below(tied.clone().count(), bits);
    tied.nth(choice).unwrap_or_default()
}

/// Uniform on 0 … n − 1, each to within 2⁻³².
#[inline(always)]
pub(crate) fn below(n: usize, bits: u32) -> usize {
    ((u64::from(bits) * n as u64) >> 32) as usize
}

/// Uniform on [0, 1).
#[inline(always)]
pub(crate) fn uniform(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// The index at which the running sum of `weights` passes a uniform share of their `total`.
#[inline(always)]
pub(crate) fn weighted(weights: &[f64], total: f64, bits: u64) -> usize {
    let target = uniform(bits) * total;
    let mut cumulative = 0.0;
    let passed = weights[..weights.len() - 1].iter().filter(|&weight| {
        cumulative += weight;
        cumulative <= target
    });
    passed.count()
}
