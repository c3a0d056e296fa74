//! How a rule for v, with its modifiers, becomes an agent.

use super::replay::ReplayBuffer;
use super::target_table::TargetTable;
use super::traces::{Lambda, Traces};
use super::{Agent, AgentRng, Experience, Modifiers, StepSize, Tables};
use crate::td::divergence::finite_or_marked;
use crate::td::greedy::{below, maximum};
use crate::td::method::Method;
use crate::td::{Backup, NextState, Policy, Properties, Sampling};

/// The learner that does Q(s, a) += α (r + γ v − Q(s, a)) on one of its tables.
pub(crate) struct OneStep<'a> {
    pub method: &'a Method,
    pub modifiers: Modifiers,
    pub policy: &'a Policy,
}

/// Each part is empty unless the method or a modifier needs it.
#[derive(Default)]
pub(crate) struct OneStepState {
    /// In a sweep, v of every state as it was when the sweep began.
    swept_values: Vec<f64>,
    target: Option<TargetTable>,
    buffer: ReplayBuffer,
    traces: Traces,
}

/// The table to update and the bits that break its ties, from one draw of the agent's random numbers.
#[inline(always)]
pub(crate) fn table_and_tie_break(tables: usize, bits: u64) -> (usize, u32) {
    (below(tables, (bits >> 32) as u32), bits as u32)
}

impl Agent for OneStep<'_> {
    type State = OneStepState;

    fn tables(&self) -> usize {
        self.method.tables()
    }

    fn start(&self, tables: &Tables<'_>) -> OneStepState {
        let target = self.modifiers.target.map(|period| TargetTable::new(period, tables));
        OneStepState { target, ..OneStepState::default() }
    }

    fn acting_value(&self, tables: &Tables<'_>, state: usize, action: usize) -> f64 {
        self.method.acting_value(tables.rows(state).across(action))
    }

    fn update(
        &self,
        own: &mut OneStepState,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    ) {
        if let Some(replay) = self.modifiers.replay {
            own.buffer.push(replay, experience);
            for _ in 0..replay.batch {
                let replayed = own.buffer.draw(rng);
                self.learn(own, tables, replayed, step_size, rng);
            }
        } else {
            self.learn(own, tables, experience, step_size, rng);
        }
        if let Some(target) = &mut own.target {
            target.end_step(tables);
        }
    }
}

impl OneStep<'_> {
    /// One update.
    fn learn(
        &self,
        own: &mut OneStepState,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    ) {
        let (table, tie_break) = table_and_tie_break(self.tables(), rng.draw());
        let value = self.next_value(own, tables, experience, table, tie_break);
        let coordinate = tables.coordinate(table, experience.state, experience.action);
        let td_error = experience.reward + tables.discount() * value - tables.get(coordinate);
        let change = step_size.for_update_of(coordinate) * td_error;

        let mut add = |tables: &mut Tables<'_>, coordinate: usize, change: f64| {
            tables.add(coordinate, change);
            if let Some(target) = &mut own.target {
                target.note_change(coordinate);
            }
        };
        let Some(Lambda(lambda)) = self.modifiers.trace else {
            add(tables, coordinate, change);
            return;
        };
        // Watkins' Q(λ) follows the greedy policy, so what happens after another action says nothing about earlier entries.
        if self.method.is_maximum()
            && tables.get(coordinate) < maximum(tables.row(table, experience.state))
        {
            own.traces.decay(0.0);
        }
        own.traces.visit(coordinate);
        for &(coordinate, trace) in &own.traces.0 {
            add(tables, coordinate, change * trace);
        }
        let has_ended = experience.next.is_none() || experience.is_truncated;
        own.traces.decay(if has_ended { 0.0 } else { tables.discount() * lambda });
    }

    /// v, for an update of this `table`.
    fn next_value(
        &self,
        own: &mut OneStepState,
        tables: &Tables<'_>,
        experience: Experience,
        table: usize,
        tie_break: u32,
    ) -> f64 {
        let values = own.target.as_ref().map_or(&tables.values, |target| &target.values);
        let decayed = experience.next_epsilon.map(Policy::epsilon_greedy);
        let policy = decayed.as_ref().unwrap_or(self.policy);
        let value_of = |state: usize| {
            let next = NextState::drawn(tables.rows_in(values, state), table, policy, tie_break);
            finite_or_marked(self.method.value(next))
        };
        let is_sweep = self.method.sampling() == Sampling::Sweep;
        if is_sweep && experience.state == 0 && experience.action == 0 {
            own.swept_values = (0..tables.states()).map(value_of).collect();
        }
        match (experience.next, experience.next_action) {
            (None, _) => 0.0,
            (Some(next), Some(next_action)) => values[tables.coordinate(table, next, next_action)],
            (Some(next), None) if is_sweep => own.swept_values[next],
            (Some(next), None) => value_of(next),
        }
    }
}
