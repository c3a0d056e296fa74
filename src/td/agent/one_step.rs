//! How a rule for v becomes an agent.

use super::{Agent, AgentRng, Experience, StepSize, Tables};
use crate::td::greedy::below;
use crate::td::{Backup, NextState, Policy, Sampling};

/// The learner that does Q(s, a) += α (r + γ v − Q(s, a)) on one of its tables.
pub(crate) struct OneStep<'a, B> {
    pub backup: &'a B,
    pub policy: &'a Policy,
    pub discount: f64,
    pub states: usize,
}

/// The table to update and the bits that break its ties, from a step's first extra bits.
#[inline(always)]
pub(crate) fn table_and_tie_break(tables: usize, bits: u64) -> (usize, u32) {
    (below(tables, (bits >> 32) as u32), bits as u32)
}

impl<B: Backup> Agent for OneStep<'_, B> {
    /// In a sweep, v of every state as it was when the sweep began.
    type State = Vec<f64>;

    fn tables(&self) -> usize {
        self.backup.tables()
    }

    fn sampling(&self) -> Sampling {
        self.backup.sampling()
    }

    fn start(&self, _: &Tables<'_>) -> Vec<f64> {
        Vec::new()
    }

    fn acting_value(&self, tables: &Tables<'_>, state: usize, action: usize) -> f64 {
        self.backup.acting_value(tables.rows(state).across(action))
    }

    fn update(
        &self,
        swept_values: &mut Vec<f64>,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        bits: &mut AgentRng,
    ) {
        let Experience { state, action, reward, next, next_action, .. } = experience;
        let (table, tie_break) = table_and_tie_break(self.tables(), bits.draw());
        let value_of = |state: usize| {
            let rows = tables.rows(state);
            self.backup.value(NextState { rows, table, policy: self.policy, tie_break })
        };
        let is_sweep = self.sampling() == Sampling::Sweep;
        if is_sweep && state == 0 && action == 0 {
            *swept_values = (0..self.states).map(value_of).collect();
        }
        let value = match (next, next_action) {
            (None, _) => 0.0,
            (Some(next), Some(next_action)) => tables.get(tables.cell(table, next, next_action)),
            (Some(next), None) if is_sweep => swept_values[next],
            (Some(next), None) => value_of(next),
        };

        let cell = tables.cell(table, state, action);
        let alpha = step_size.for_update_of(cell);
        tables.add(cell, alpha * (reward + self.discount * value - tables.get(cell)));
    }
}
