//! Averages over batches of a trajectory whose length is not known beforehand.

use serde::{Deserialize, Serialize};

/// When there are this many, neighbours merge. So memory is constant, and there are at least half as many.
pub(super) const MAX_BATCHES: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Batch {
    /// The mean of each value over the batch's steps.
    pub means: Vec<f64>,
    /// By entry.
    pub visits: Vec<u64>,
}

/// The values are `levels` consecutive ones for each entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Batches {
    pub closed: Vec<Batch>,
    /// The steps of each.
    pub length: u64,
    levels: usize,
    /// The steps of the open batch.
    filled: u64,
    /// Its means if no value changes again.
    open: Batch,
}

impl Batches {
    pub fn new(values: &[f64], levels: usize) -> Self {
        let open = Batch { means: values.to_vec(), visits: vec![0; values.len() / levels] };
        Self { closed: Vec::new(), length: 1, levels, filled: 0, open }
    }

    /// Adds an entry that has had the value `init` all along.
    pub fn add_entry(&mut self, init: f64) {
        for batch in self.closed.iter_mut().chain([&mut self.open]) {
            batch.means.extend(std::iter::repeat_n(init, self.levels));
            batch.visits.push(0);
        }
    }

    /// Whether these are the batches of so many `entries`, `levels` and `steps`.
    pub fn fit(&self, entries: usize, levels: usize, steps: u64) -> bool {
        let fits =
            |batch: &Batch| batch.visits.len() == entries && batch.means.len() == entries * levels;
        let visits =
            |batch: &Batch| batch.visits.iter().map(|&count| u128::from(count)).sum::<u128>();
        self.levels == levels
            && self.filled < self.length
            && self.closed.len() < MAX_BATCHES
            && (self.length == 1 || self.closed.len() >= MAX_BATCHES / 2)
            && self
                .closed
                .iter()
                .all(|batch| fits(batch) && visits(batch) == u128::from(self.length))
            && fits(&self.open)
            && u128::from(self.length) * self.closed.len() as u128 + u128::from(self.filled)
                == u128::from(steps)
    }

    /// Notes that a value changed in the current step. The change lasts for the rest of the batch.
    pub fn change(&mut self, index: usize, by: f64) {
        self.open.means[index] += by * ((self.length - self.filled) as f64 / self.length as f64);
    }

    /// Ends a step that updated `entry`, and left these `values`.
    pub fn end_step(&mut self, entry: usize, values: &[f64]) {
        self.open.visits[entry] += 1;
        self.filled += 1;
        if self.filled < self.length {
            return;
        }
        self.closed.push(std::mem::replace(&mut self.open, Self::new(values, self.levels).open));
        self.filled = 0;
        if self.closed.len() == MAX_BATCHES {
            let merged = |[a, b]: &[Batch; 2]| Batch {
                means: a.means.iter().zip(&b.means).map(|(a, b)| (a + b) / 2.0).collect(),
                visits: a.visits.iter().zip(&b.visits).map(|(a, b)| a + b).collect(),
            };
            self.closed = self.closed.as_chunks().0.iter().map(merged).collect();
            self.length *= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_batches_hold_the_plain_means() {
        // The value after step n is n².
        let mut batches = Batches::new(&[0.0], 1);
        for n in 1..=150 {
            batches.change(0, f64::from(2 * n - 1));
            batches.end_step(0, &[f64::from(n * n)]);
        }
        assert_eq!((batches.length, batches.closed.len()), (8, 18));
        for (batch, k) in batches.closed.iter().zip(0..) {
            let plain = (8 * k + 1..=8 * k + 8).map(|n| f64::from(n * n)).sum::<f64>() / 8.0;
            assert_eq!((&batch.means[..], &batch.visits[..]), (&[plain][..], &[8][..]));
        }
    }
}
