//! The part of a step that depends on the method. It is compiled for each [`Backup`](crate::Backup), and the rest of the loop only once.

use super::layout::{Alpha, Vectors, learn};
use super::learner::{Learner, Transition, greedy_action, select};
use super::team::Team;
use crate::simulate::engine::Task;
use crate::simulate::random::by_replica;
use crate::simulate::vector::{Isa, run};
use crate::td::agent::table_and_tie_break;
use crate::td::divergence::finite_or_marked;
use crate::td::rows::{Rows, coordinate};
use crate::td::{NextState, Properties};

/// One step of all learners, which have played their actions.
pub(super) struct Step<'a, 'b, V: Vectors> {
    pub task: &'b Task<'a>,
    pub team: &'b mut Team<'a, V>,
    /// Of the step's random numbers.
    pub index: usize,
    /// The steps up to the next stop, with this one.
    pub remaining: f64,
    /// Whether the step sizes decay.
    pub has_decay: bool,
}

/// A [`Backup`](crate::Backup) at work on many learners, so that one dynamic call serves them all.
pub(super) trait BatchBackup<V: Vectors, I> {
    /// With one table: sets each learner's `value` to v.
    fn set_values(&self, isa: I, step: Step<'_, '_, V>);

    /// With several tables: updates one of each learner's, and its acting value.
    fn update_tables(&self, isa: I, step: Step<'_, '_, V>);
}

impl<B: Properties, V: Vectors, I: Isa> BatchBackup<V, I> for B {
    fn set_values(&self, isa: I, step: Step<'_, '_, V>) {
        // For most methods this is a constant, and what follows is not compiled.
        if self.tables() == 1 && !self.is_maximum() {
            run!(isa, set_values(self, step));
        }
    }

    fn update_tables(&self, isa: I, step: Step<'_, '_, V>) {
        if self.tables() > 1 {
            run!(isa, update_tables(self, isa, step));
        }
    }
}

#[inline(always)]
fn set_values<V: Vectors>(backup: &impl Properties, step: Step<'_, '_, V>) {
    let Step { task, team, index, .. } = step;
    let policy = &task.problem.policy;
    for (learners, draws) in by_replica(&mut team.learners, team.levels, &team.buffers, index) {
        let (table, tie_break) = table_and_tie_break(1, draws.extra_bits().draw());
        for learner in learners {
            // After an episode's end this is a start state, and its v is not used.
            let next = &learner.rows[learner.state];
            let rows = Rows::new(next.values(), next.entries(), 1);
            let policy = learner.exploration.policy_in(learner.state).unwrap_or(policy);
            let value = checked_value(backup, NextState::drawn(rows, table, policy, tie_break));
            learner.value = select(learner.last.next == task.sampler.terminal, 0.0, value);
        }
    }
}

#[inline(always)]
fn update_tables<V: Vectors>(backup: &impl Properties, isa: impl Isa, step: Step<'_, '_, V>) {
    let Step { task, team, index, remaining, has_decay } = step;
    let policy = &task.problem.policy;
    let discount = task.problem.dynamics.discount;
    let terminal = task.sampler.terminal;
    let count = backup.tables();
    for (learners, draws) in by_replica(&mut team.learners, team.levels, &team.buffers, index) {
        let (table, tie_break) = table_and_tie_break(count, draws.extra_bits().draw());
        for learner in learners {
            let Transition { state, action, reward, next, .. } = learner.last;
            let Learner { rows, tables, exploration, state: next_state, .. } = learner;
            let action = 4 * V::index(action / 4) + action % 4;
            let value = if backup.is_maximum() {
                rows[next].top
            } else {
                // After an episode's end this is a start state, and its v is not used.
                let block = tables.block::<V>(*next_state, count);
                let next_rows = block.rows(rows[*next_state].entries());
                let policy = exploration.policy_in(*next_state).unwrap_or(policy);
                let mut seen = NextState::drawn(next_rows, table, policy, tie_break);
                let row = &block.values[table * block.width..][..block.width];
                seen.known_best_action = greedy_action::<V>(isa, row, tie_break);
                select(next == terminal, 0.0, checked_value(backup, seen))
            };
            let row = &mut rows[state];
            if has_decay {
                let coordinate = coordinate(&row.entries(), count, table, action);
                learner.alpha = Alpha::new(learner.step_size.for_update_of(coordinate));
            }
            let block = tables.block::<V>(state, count);
            let target = reward + discount * value;
            let vector = table * block.width + action / 4;
            let (values, sums) = (&mut block.values[vector], &mut block.weighted_changes[vector]);
            learn(isa, values, sums, learner.alpha.at(action), [target; 4], remaining);
            let updated = block.rows(row.entries());
            row.set_value(isa, action, backup.acting_value(updated.across(action)));
        }
    }
}

#[inline(always)]
fn checked_value(backup: &impl Properties, next: NextState<'_, f64>) -> f64 {
    let value = backup.value(next);
    if backup.may_diverge(next.policy) { finite_or_marked(value) } else { value }
}
