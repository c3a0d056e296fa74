//! What a learner with formulas keeps beside Q: each coordinate's n and states.

use super::Tables;
use crate::td::method::OwnFormulas;
use crate::td::rows::Rows;
use crate::td::{NextState, Policy};

pub(super) struct OwnNumbers<'a> {
    pub formulas: &'a OwnFormulas,
    /// By row of a table, then n or state, then action.
    numbers: Vec<f64>,
    /// Whether an acting value was NaN. The next update then makes Q so, which ends the run.
    has_failed: bool,
    inputs: Vec<[f64; 1]>,
    room: Vec<[f64; 1]>,
}

impl<'a> OwnNumbers<'a> {
    pub fn new(formulas: &'a OwnFormulas, tables: &Tables<'_>) -> Self {
        Self {
            formulas,
            numbers: vec![0.0; tables.coordinates() * (formulas.kept() - 1)],
            has_failed: false,
            inputs: vec![[0.0]; formulas.inputs()],
            room: vec![[0.0]; formulas.room()],
        }
    }

    /// Where the rows of a state in one table are.
    fn range(&self, tables: &Tables<'_>, table: usize, state: usize) -> std::ops::Range<usize> {
        let count = self.formulas.kept() - 1;
        let first = count * tables.coordinate(table, state, 0);
        first..first + count * tables.rows(state).actions()
    }

    pub fn rows(&self, tables: &Tables<'_>, table: usize, state: usize) -> &[f64] {
        &self.numbers[self.range(tables, table, state)]
    }

    /// Turns the method's acting values into the formula's. Of several tables, that reads the mean of n and of each state.
    pub fn act(&mut self, tables: &Tables<'_>, state: usize, policy: &Policy, values: &mut [f64]) {
        if !self.formulas.has_acting() {
            return;
        }
        let mut own = vec![0.0; self.range(tables, 0, state).len()];
        for table in 0..tables.count {
            for (mean, number) in own.iter_mut().zip(self.rows(tables, table, state)) {
                *mean += number / tables.count as f64;
            }
        }
        let q = values.to_vec();
        self.formulas.acting_row(
            NextState::new(Rows::new(&q, 0..q.len(), 1), 0, policy),
            &own,
            values,
        );
        if values.iter().any(|value| value.is_nan()) {
            self.has_failed = true;
            values.fill(0.0);
        }
    }

    /// The change of Q in an update of one table. `of_update` is δ, the reward and α.
    pub fn update(
        &mut self,
        tables: &Tables<'_>,
        table: usize,
        state: usize,
        action: usize,
        of_update: [f64; 3],
    ) -> f64 {
        let row = tables.row(table, state);
        let places = self.range(tables, table, state).skip(action).step_by(row.len());
        let kept = places.clone().map(|place| self.numbers[place]);
        for (input, number) in
            self.inputs.iter_mut().zip([row[action]].into_iter().chain(kept).chain(of_update))
        {
            *input = [number];
        }
        let [change] = self.formulas.update(&mut self.inputs, &mut self.room);
        for (place, &[number]) in places.zip(&self.inputs[1..]) {
            self.numbers[place] = number;
        }
        if self.has_failed { f64::NAN } else { change }
    }
}
