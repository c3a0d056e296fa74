//! The tables of a method that has several. Each state has a block of vectors: its padded row in each table, and then the
//! Σ Δₖ (N − k) of each of those rows.

use std::ops::Range;

use super::layout::{PADDING, Vectors};
use crate::mdp::Dynamics;
use crate::simulate::vector::{F64x4, Isa};
use crate::td::rows::Rows;

/// It is empty for a method with one table.
pub(super) struct SeveralTables {
    pub count: usize,
    vectors: Box<[F64x4]>,
    /// By state, with a last one for the end: the vectors that one table has before the state's row.
    earlier: Vec<usize>,
}

/// One state's part of the tables.
pub(super) struct StateTables<'a> {
    pub values: &'a mut [F64x4],
    pub weighted_changes: &'a mut [F64x4],
    /// The vectors of each row.
    pub width: usize,
    tables: usize,
}

impl StateTables<'_> {
    /// The state has these `entries`.
    #[inline(always)]
    pub fn rows(&self, entries: Range<usize>) -> Rows<'_, f64> {
        Rows::new(self.values.as_flattened(), entries, self.tables).padded_to(4 * self.width)
    }
}

impl SeveralTables {
    /// `initial` has the value of each coordinate.
    pub fn new<V: Vectors>(dynamics: &Dynamics, count: usize, initial: &[f64]) -> Self {
        let mut vectors = Vec::new();
        let mut earlier = vec![0];
        for entries in dynamics.rows().take_while(|_| count > 1) {
            let rows = Rows::within(initial, entries, count);
            let mut row = V::filled(rows.actions().div_ceil(4), PADDING);
            for table in 0..count {
                row.as_mut().as_flattened_mut()[..rows.actions()]
                    .copy_from_slice(rows.table(table));
                vectors.extend_from_slice(row.as_ref());
            }
            vectors.resize(vectors.len() + count * row.as_ref().len(), [0.0; 4]);
            earlier.push(vectors.len() / (2 * count));
        }
        Self { count, vectors: vectors.into(), earlier }
    }

    /// The vectors that one table has before a state's row, and in it.
    #[inline(always)]
    fn place<V: Vectors>(&self, state: usize) -> [usize; 2] {
        if V::WIDTH > 0 {
            return [state * V::WIDTH, V::WIDTH];
        }
        [self.earlier[state], self.earlier[state + 1] - self.earlier[state]]
    }

    /// The number of `tables` is given again, because most methods know it when they are compiled.
    #[inline(always)]
    pub fn block<V: Vectors>(&mut self, state: usize, tables: usize) -> StateTables<'_> {
        let [earlier, width] = self.place::<V>(state);
        let first = 2 * tables * earlier;
        let vectors = &mut self.vectors[first..first + 2 * tables * width];
        let (values, weighted_changes) = vectors.split_at_mut(tables * width);
        StateTables { values, weighted_changes, width, tables }
    }

    /// Begins to fetch the start of a state's block.
    #[inline(always)]
    pub fn prefetch<V: Vectors>(&self, isa: impl Isa, state: usize) {
        let first = 2 * self.count * self.place::<V>(state)[0];
        isa.prefetch(self.vectors.as_ptr().wrapping_add(first).cast::<[F64x4; 8]>());
    }

    /// The values and their Σ Δₖ (N − k) by coordinate, if the states have so many `actions`.
    pub fn by_coordinate(&self, actions: impl Iterator<Item = usize>) -> [Vec<f64>; 2] {
        let mut parts = [Vec::new(), Vec::new()];
        for (ends, actions) in self.earlier.windows(2).zip(actions) {
            let block = &self.vectors[2 * self.count * ends[0]..2 * self.count * ends[1]];
            for (index, row) in block.chunks(ends[1] - ends[0]).enumerate() {
                parts[index / self.count].extend_from_slice(&row.as_flattened()[..actions]);
            }
        }
        parts
    }

    pub fn reset_sums(&mut self) {
        for ends in self.earlier.windows(2) {
            self.vectors[self.count * (ends[0] + ends[1])..2 * self.count * ends[1]].fill([0.0; 4]);
        }
    }
}
