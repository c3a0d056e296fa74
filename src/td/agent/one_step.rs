//! How a rule for v, with its modifiers, becomes an agent.

use super::own_numbers::OwnNumbers;
use super::replay::ReplayBuffer;
use super::target_table::TargetTable;
use super::traces::{Lambda, Traces};
use super::{AgentRng, Experience, Modifiers, RunningAgent, StepSize, Tables};
use crate::td::divergence::finite_or_marked;
use crate::td::greedy::{below, maximum};
use crate::td::method::{Method, OwnFormulas};
use crate::td::{Backup, NextState, Policy, Properties, Sampling};

/// The learner that does Q(s, a) += α (r + γ v − Q(s, a)) on one of its tables. What follows its `policy` is empty unless the
/// method or a modifier needs it.
pub(crate) struct OneStep<'a> {
    method: &'a Method,
    modifiers: Modifiers,
    policy: &'a Policy,
    /// In a sweep, v of every state as it was when the sweep began.
    swept_values: Vec<f64>,
    target: Option<TargetTable>,
    buffer: ReplayBuffer,
    traces: Traces,
    own: Option<OwnNumbers<'a>>,
}

/// The table to update and the bits that break its ties, from one draw of the agent's random numbers.
#[inline(always)]
pub(crate) fn table_and_tie_break(tables: usize, bits: u64) -> (usize, u32) {
    (below(tables, (bits >> 32) as u32), bits as u32)
}

impl RunningAgent for OneStep<'_> {
    fn acting_values(&mut self, tables: &Tables<'_>, state: usize, values: &mut Vec<f64>) {
        let rows = tables.rows(state);
        values.clear();
        values.extend(
            (0..rows.actions()).map(|action| self.method.acting_value(rows.across(action))),
        );
        if let Some(own) = &mut self.own {
            own.act(tables, state, self.policy, values);
        }
    }

    fn update(
        &mut self,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    ) {
        if let Some(replay) = self.modifiers.replay {
            self.buffer.push(replay, experience);
            for _ in 0..replay.batch {
                let replayed = self.buffer.draw(rng);
                self.learn(tables, replayed, step_size, rng);
            }
        } else {
            self.learn(tables, experience, step_size, rng);
        }
        if let Some(target) = &mut self.target {
            target.end_step(tables);
        }
    }
}

impl<'a> OneStep<'a> {
    pub fn new(
        method: &'a Method,
        modifiers: Modifiers,
        formulas: Option<&'a OwnFormulas>,
        policy: &'a Policy,
        tables: &Tables<'_>,
    ) -> Self {
        Self {
            method,
            modifiers,
            policy,
            swept_values: Vec::new(),
            target: modifiers.target.map(|period| TargetTable::new(period, tables)),
            buffer: ReplayBuffer::default(),
            traces: Traces::default(),
            own: formulas.map(|formulas| OwnNumbers::new(formulas, tables)),
        }
    }

    /// One update.
    fn learn(
        &mut self,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    ) {
        let Experience { state, action, reward, .. } = experience;
        let (table, tie_break) = table_and_tie_break(self.method.tables(), rng.draw());
        let value = self.next_value(tables, experience, table, tie_break);
        let coordinate = tables.coordinate(table, state, action);
        let td_error = reward + tables.discount() * value - tables.get(coordinate);
        let alpha = step_size.for_update_of(coordinate);
        let change = match &mut self.own {
            Some(own) => own.update(tables, table, state, action, [td_error, reward, alpha]),
            None => alpha * td_error,
        };

        let mut add = |tables: &mut Tables<'_>, coordinate: usize, change: f64| {
            tables.add(coordinate, change);
            if let Some(target) = &mut self.target {
                target.note_change(coordinate);
            }
        };
        let Some(Lambda(lambda)) = self.modifiers.trace else {
            add(tables, coordinate, change);
            return;
        };
        // Watkins' Q(λ) follows the greedy policy, so what happens after another action says nothing about earlier entries.
        if self.method.is_maximum() && tables.get(coordinate) < maximum(tables.row(table, state)) {
            self.traces.decay(0.0);
        }
        self.traces.visit(coordinate);
        for &(coordinate, trace) in &self.traces.0 {
            add(tables, coordinate, change * trace);
        }
        let has_ended = experience.next.is_none() || experience.is_truncated;
        self.traces.decay(if has_ended { 0.0 } else { tables.discount() * lambda });
    }

    /// v, for an update of this `table`.
    fn next_value(
        &mut self,
        tables: &Tables<'_>,
        experience: Experience,
        table: usize,
        tie_break: u32,
    ) -> f64 {
        let mut acting = Vec::new();
        if let Some(next) = experience.next
            && self.own.as_ref().is_some_and(|own| own.formulas.value_reads_acting())
        {
            self.acting_values(tables, next, &mut acting);
        }
        let values = self.target.as_ref().map_or(&tables.values, |target| &target.values);
        let decayed = experience.next_epsilon.map(Policy::epsilon_greedy);
        let policy = decayed.as_ref().unwrap_or(self.policy);
        let value_of = |state: usize| {
            let next = NextState::drawn(tables.rows_in(values, state), table, policy, tie_break);
            finite_or_marked(match &self.own {
                Some(own) => {
                    own.formulas.value(next, &[own.rows(tables, table, state), &acting].concat())
                }
                None => self.method.value(next),
            })
        };
        let is_sweep = self.method.sampling() == Sampling::Sweep;
        if is_sweep && experience.state == 0 && experience.action == 0 {
            self.swept_values = (0..tables.states()).map(value_of).collect();
        }
        match (experience.next, experience.next_action) {
            (None, _) => 0.0,
            (Some(next), Some(next_action)) => values[tables.coordinate(table, next, next_action)],
            (Some(next), None) if is_sweep => self.swept_values[next],
            (Some(next), None) => value_of(next),
        }
    }
}
