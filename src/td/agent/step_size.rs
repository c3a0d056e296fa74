//! An agent's step size.

use crate::td::Rate;

/// A learner's step size, with the counts that it decays by.
pub struct StepSize {
    rate: Rate,
    /// The updates so far: of each cell, or of all together.
    counts: Vec<u64>,
}

impl StepSize {
    pub(crate) fn new(rate: Rate, cells: usize) -> Self {
        let counts = match rate {
            Rate::Decaying(decay) if decay.counts_visits => cells,
            Rate::Decaying(_) | Rate::Constant(_) => 1,
        };
        Self { rate, counts: vec![0; counts] }
    }

    /// α for an update of this cell. Call it once for each update, because a decaying step size counts the calls.
    #[inline(always)]
    pub fn for_update_of(&mut self, cell: usize) -> f64 {
        match self.rate {
            Rate::Constant(alpha) => alpha,
            Rate::Decaying(decay) => {
                let count = &mut self.counts[if decay.counts_visits { cell } else { 0 }];
                *count += 1;
                decay.after(*count - 1)
            }
        }
    }
}
