//! Choosing from a row: its maximum, with exact ties shared equally, and random draws.

use std::hint::select_unpredictable;

use crate::sa::Scalar;

/// The largest plain value. Rows are never empty and never hold NaN.
#[inline(always)]
pub(crate) fn top<T: Scalar>(row: &[T]) -> f64 {
    maximum_of(row.iter().map(|q| q.re()))
}

/// max Q. At a tie its derivatives are the mean of those of the tied actions.
#[inline(always)]
pub(crate) fn maximum<T: Scalar>(row: &[T]) -> T {
    maximum_of(row.iter().copied())
}

#[inline(always)]
pub(crate) fn maximum_of<T: Scalar>(values: impl Iterator<Item = T> + Clone) -> T {
    let top = values
        .clone()
        .map(|q| q.re())
        .reduce(|top, q| if q > top { q } else { top })
        .unwrap_or_default();
    if T::NDERIV == 0 {
        return T::from(top);
    }
    let tied = values.filter(|q| q.re() == top);
    tied.clone().map(|q| q - top).sum::<T>() / tied.count() as f64 + top
}

/// The derivative of the maximum by each value: an equal share for each greedy action, and 0 for the others.
pub(crate) fn greedy_shares(row: &[f64]) -> Vec<f64> {
    let top = top(row);
    let tied = row.iter().filter(|&&q| q == top).count() as f64;
    row.iter().map(|&q| f64::from(q == top) / tied).collect()
}

/// The greedy actions of a row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Greedy {
    first: u32,
    is_tied: bool,
}

impl Greedy {
    #[inline(always)]
    pub fn of(row: &[f64]) -> Self {
        let (mut first, mut top, mut second) = (0, row[0], f64::NEG_INFINITY);
        for (action, &q) in row.iter().enumerate().skip(1) {
            let lesser = if q < top { q } else { top };
            second = if lesser > second { lesser } else { second };
            first = select_unpredictable(q > top, action as u32, first);
            top = if q > top { q } else { top };
        }
        Self { first, is_tied: second >= top }
    }

    /// One of the greedy actions, uniformly.
    #[inline(always)]
    pub fn pick(self, row: &[f64], bits: u32) -> usize {
        if self.is_tied { break_tie(row, self.first as usize, bits) } else { self.first as usize }
    }
}

#[cold]
fn break_tie(row: &[f64], first: usize, bits: u32) -> usize {
    let tied = || (first..row.len()).filter(|&action| row[action] == row[first]);
    tied().nth(below(tied().count(), bits)).unwrap_or(first)
}

/// Uniform on 0 … n − 1, each to within 2⁻³².
#[inline(always)]
pub(crate) fn below(n: usize, bits: u32) -> usize {
    ((u64::from(bits) * n as u64) >> 32) as usize
}

/// The index at which the running sum of `weights` passes a uniform share of their `total`.
#[inline(always)]
pub(crate) fn weighted(weights: &[f64], total: f64, bits: u64) -> usize {
    let target = (bits >> 11) as f64 / (1u64 << 53) as f64 * total;
    let mut cumulative = 0.0;
    let passed = weights[..weights.len() - 1].iter().filter(|&weight| {
        cumulative += weight;
        cumulative <= target
    });
    passed.count()
}
