//! The loop for a shared trajectory: Q-learning or a formula under a fixed policy, or sweeps. The samples do not depend on the table,
//! so up to four step sizes learn from each transition in one vector.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::layout::{Row, Vectors};
use super::learner::select;
use crate::sa::Stream;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Records, SharedStepSizes, Task};
use crate::simulate::history::Totals;
use crate::simulate::random::{BLOCK, RandomBuffer};
use crate::simulate::sampler::Observation;
use crate::simulate::vector::{F64x4, Isa, run};
use crate::td::Sampling;
use crate::td::divergence::finite_or_marked;
use crate::td::greedy::{below, weighted};
use crate::td::method::{Formula, NextStates, Room};

/// A step that is still to be learnt from.
#[derive(Clone, Copy, Default)]
pub(super) struct Played {
    pub state: usize,
    pub action: usize,
    pub entry: usize,
    pub observation: Observation,
    /// Whether it ended an episode. It is only set where episodes are followed.
    pub is_last: bool,
}

#[repr(align(64))]
pub(super) struct SharedRow<V: Vectors> {
    pub row: Row<V>,
    /// By action, since the last stop.
    pub visits: V::Each<u64>,
}

pub(super) struct Replica<'a, V: Vectors> {
    pub buffer: RandomBuffer<'a>,
    /// By state, with a last one of value 0 for the terminal state.
    pub rows: Vec<SharedRow<V>>,
    /// In a sweep, max Q of every state as it was when the sweep began. Otherwise empty.
    swept_maxima: Vec<F64x4>,
    /// Where the next step begins.
    pub state: usize,
    /// In a sweep, the next action.
    swept_action: usize,
    /// By the index of the random numbers.
    played: [Played; BLOCK],
    step_sizes: SharedStepSizes,
    pub records: Records,
}

pub(super) struct Shared<'a, V: Vectors, I> {
    pub task: Task<'a>,
    pub isa: I,
    is_sweep: bool,
    /// Whether [`play`](Self::play) and [`learn`](Self::learn) can do without their options.
    plays_plainly: bool,
    learns_plainly: bool,
    /// The rule for v, unless that is the maximum.
    formula: Option<&'a Formula>,
    room: Room,
    /// The first entry and the number of actions of each state, and last of the terminal one. They are apart from the rows, so
    /// that they stay in the cache.
    pub states: Vec<[u32; 2]>,
    pub replicas: Vec<Replica<'a, V>>,
}

impl<'a, V: Vectors> Replica<'a, V> {
    fn new(task: Task<'a>, is_sweep: bool, table: &[f64], buffer: RandomBuffer<'a>) -> Self {
        let mut rows = Vec::with_capacity(task.sampler.terminal + 1);
        for values in task.problem.dynamics.rows().map(|row| &table[row]).chain([&[0.0][..]]) {
            let mut row = Row::<V>::new(values.len());
            for (vector, &value) in row.values.as_mut().iter_mut().zip(values) {
                *vector = [value; 4];
            }
            rows.push(SharedRow { row, visits: V::each(values.len(), 0) });
        }
        Self {
            swept_maxima: vec![[0.0; 4]; if is_sweep { rows.len() } else { 0 }],
            rows,
            state: if is_sweep { 0 } else { buffer.first_state },
            swept_action: 0,
            played: [Played::default(); BLOCK],
            buffer,
            step_sizes: task.shared_step_sizes(0..task.schedule.rates.len()),
            records: task.records(0),
        }
    }

    /// Q(s, a) += α (r + γ v − Q(s, a)), where `onward` is γ v. `PLAIN` says that no step size decays.
    #[inline(always)]
    pub fn learn<const PLAIN: bool>(
        &mut self,
        isa: impl Isa,
        played: Played,
        onward: F64x4,
        remaining: f64,
    ) {
        let Played { state, action, entry, observation, is_last } = played;
        if !PLAIN {
            self.step_sizes.decay(entry, is_last);
        }
        let SharedRow { row, visits } = &mut self.rows[state];
        let target = isa.add([observation.reward; 4], onward);
        row.learn(isa, action, self.step_sizes.alphas, target, remaining);
        visits.as_mut()[V::index(action)] += 1;
    }
}

impl<'a, V: Vectors, I: Isa> Shared<'a, V, I> {
    pub fn new(task: Task<'a>, isa: I, streams: &[Stream]) -> Self {
        let is_sweep = task.problem.algorithm.sampling() == Sampling::Sweep;
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let mut replicas = Vec::new();
        for (buffer, stream) in buffers.into_iter().zip(streams) {
            replicas.push(Replica::new(task, is_sweep, &task.initial_values(stream), buffer));
        }
        let rows = task.problem.dynamics.rows().chain([Range::default()]);
        let states = rows.map(|row| [row.start as u32, row.len() as u32]).collect();
        let formula = task.problem.algorithm.method.one_table_formula();
        let widest = task.problem.dynamics.widest_row();
        let room = formula.map_or_else(Room::default, |formula| formula.room(widest));
        let plays_plainly = !is_sweep
            && task.problem.policy.given_probabilities().is_empty()
            && task.sampler.is_regular()
            && !task.follows_episodes();
        let learns_plainly = !is_sweep && formula.is_none() && task.has_constant_rates();
        Self { task, isa, is_sweep, plays_plainly, learns_plainly, formula, room, states, replicas }
    }

    /// The indices of the next steps in every replica's random numbers: at least one, and at most `wanted`.
    pub fn take_draws(&mut self, wanted: u64) -> Range<usize> {
        let mut indices = 0..0;
        for replica in &mut self.replicas {
            indices = replica.buffer.take(self.isa, wanted);
        }
        indices
    }

    /// The steps at these indices of the random numbers, in the usual case: Q-learning at constant step sizes under the uniform
    /// policy, with a plain sampler that fits the cache, and no episodes to follow.
    #[inline(always)]
    fn usual_steps<const NOISE: bool, const CONTROL: bool>(
        &mut self,
        steps: Range<usize>,
        first: f64,
    ) {
        let Self { task, isa, .. } = *self;
        let discounts = [task.problem.dynamics.discount; 4];
        let sampler = task.sampler.view().assuming(NOISE, false);
        let states = &self.states[..];
        for Replica { buffer, rows, state: reached, step_sizes, records, .. } in &mut self.replicas
        {
            let rows = &mut rows[..states.len()];
            let alphas = step_sizes.alphas;
            let mut state = *reached;
            let mut remaining = first;
            for index in steps.start..steps.end.min(BLOCK) {
                // Act and observe.
                let draws = buffer.draws(index);
                let action = below(states[state][1] as usize, draws.action_bits as u32);
                let entry = states[state][0] as usize + action;
                let outcome = sampler.draw(draws);
                let observation = outcome.observe(entry);
                let Observation { reward, next, .. } = observation;

                // Learn: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)).
                let target = isa.add([reward; 4], isa.mul(discounts, rows[next].row.maxima(isa)));
                rows[state].row.learn(isa, action, alphas, target, remaining);

                // Count, and move on.
                rows[state].visits.as_mut()[V::index(action)] += 1;
                records.transitions.count(isa, observation);
                if let (true, Some(control)) = (CONTROL, task.control) {
                    records.control_sums[entry] += control.td_error(entry, reward, next);
                }
                state = outcome.next_state(next);
                remaining -= 1.0;
            }
            *reached = state;
        }
    }

    /// Plays the steps at these indices. The replicas take them in turn, so that the processor works on all of them at once.
    ///
    /// `PLAIN` says that the policy is uniform, the sampler is regular, and episodes need not be followed.
    #[inline(always)]
    fn play<const PLAIN: bool>(&mut self, indices: Range<usize>) {
        let task = self.task;
        let sampler = if PLAIN { task.sampler.view().regular() } else { task.sampler.view() };
        let probabilities = if PLAIN { &[] } else { task.problem.policy.given_probabilities() };
        let follows_episodes = !PLAIN && task.follows_episodes();
        let is_sweep = !PLAIN && self.is_sweep;
        let states = &self.states[..];
        for index in indices.start..indices.end.min(BLOCK) {
            for replica in &mut self.replicas {
                let draws = replica.buffer.draws(index);
                let state = replica.state;
                let [first_entry, actions] = states[state].map(|number| number as usize);
                let action = if is_sweep {
                    replica.swept_action
                } else if probabilities.is_empty() {
                    below(actions, draws.action_bits as u32)
                } else {
                    weighted(&probabilities[first_entry..][..actions], 1.0, draws.action_bits)
                };
                let entry = first_entry + action;
                let outcome = sampler.draw(draws);
                let observation = outcome.observe(entry);
                let Observation { reward, next, .. } = observation;

                if is_sweep {
                    replica.swept_action += 1;
                    if replica.swept_action == actions {
                        replica.swept_action = 0;
                        replica.state = (state + 1) % sampler.terminal;
                    }
                } else if follows_episodes
                    && replica.records.episodes.record(entry, reward, next == sampler.terminal)
                {
                    replica.state = draws.restart;
                } else {
                    replica.state = outcome.next_state(next);
                }
                let is_last = follows_episodes && replica.records.episodes.has_just_ended();
                replica.played[index] = Played { state, action, entry, observation, is_last };
            }
        }
    }

    /// Learns from the steps that were played. Their addresses are known beforehand, so they wait for memory together.
    ///
    /// `PLAIN` says that this is Q-learning on a trajectory, at constant step sizes.
    #[inline(always)]
    fn learn<const PLAIN: bool>(&mut self, indices: Range<usize>, first_remaining: f64) {
        let Self { task, isa, .. } = *self;
        let discount = task.problem.dynamics.discount;
        let is_sweep = !PLAIN && self.is_sweep;
        let formula = self.formula.filter(|_| !PLAIN);
        for replica in &mut self.replicas {
            let mut remaining = first_remaining;
            for index in indices.start..indices.end.min(BLOCK) {
                let played = replica.played[index];
                let Observation { reward, next, .. } = played.observation;
                let onward = if is_sweep {
                    if played.entry == 0 {
                        for (maxima, row) in replica.swept_maxima.iter_mut().zip(&replica.rows) {
                            *maxima = row.row.maxima(isa);
                        }
                    }
                    isa.mul([discount; 4], replica.swept_maxima[next])
                } else if let Some(formula) = formula {
                    // After an episode's end any state will do, since its v is not used.
                    let has_ended = next == task.sampler.terminal;
                    let seen = select_unpredictable(has_ended, played.state, next);
                    let next_states = NextStates {
                        padded_q: replica.rows[seen].row.values.as_ref(),
                        actions: self.states[seen][1] as usize,
                        first_entry: self.states[seen][0] as usize,
                        policy: &task.problem.policy,
                        seed: replica.buffer.draws(index).extra_bits().0,
                    };
                    let values = formula.values_side_by_side(next_states, &mut self.room);
                    isa.mul([select(has_ended, 0.0, discount); 4], values.map(finite_or_marked))
                } else {
                    isa.mul([discount; 4], replica.rows[next].row.maxima(isa))
                };
                replica.learn::<PLAIN>(isa, played, onward, remaining);
                replica.records.transitions.count(isa, played.observation);
                if let Some(control) = task.control {
                    replica.records.control_sums[played.entry] +=
                        control.td_error(played.entry, reward, next);
                }
                remaining -= 1.0;
            }
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Shared<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let Self { task, isa, plays_plainly, learns_plainly, .. } = *self;
        let indices = self.take_draws(steps);
        let taken = indices.len() as u64;
        if plays_plainly && learns_plainly && task.sampler.is_plain() && !task.sampler.is_large() {
            match (task.sampler.needs.has_noise(), task.control) {
                (false, None) => run!(isa, self.usual_steps::<false, false>(indices, remaining)),
                (true, None) => run!(isa, self.usual_steps::<true, false>(indices, remaining)),
                (_, Some(_)) => run!(isa, self.usual_steps::<true, true>(indices, remaining)),
            }
            return taken;
        }
        if plays_plainly {
            run!(isa, self.play::<true>(indices.clone()));
        } else {
            run!(isa, self.play::<false>(indices.clone()));
        }
        if learns_plainly {
            run!(isa, self.learn::<true>(indices, remaining));
        } else {
            run!(isa, self.learn::<false>(indices, remaining));
        }
        taken
    }

    fn totals(&self, learner: usize) -> Totals {
        let levels = self.task.schedule.rates.len();
        let replica = &self.replicas[learner / levels];
        let level = learner % levels;
        let control_sums = replica.records.control_sums.clone();
        let mut totals = Totals { control_sums, ..Totals::default() };
        for (SharedRow { row, visits }, &[_, actions]) in replica.rows.iter().zip(&self.states) {
            for action in 0..actions as usize {
                totals.visits.push(visits.as_ref()[action] as f64);
                totals.values.push(row.values.as_ref()[action][level]);
                totals.weighted_changes.push(row.weighted_changes.as_ref()[action][level]);
            }
        }
        totals
    }

    fn reset_sums(&mut self) {
        for replica in &mut self.replicas {
            replica.records.control_sums.fill(0.0);
            for SharedRow { row, visits } in &mut replica.rows {
                visits.as_mut().fill(0);
                row.reset_sums();
            }
        }
    }
}

impl<V: Vectors, I: Isa> MdpLearners for Shared<'_, V, I> {
    fn records(&self, learner: usize) -> &Records {
        &self.replicas[learner / self.task.schedule.rates.len()].records
    }
}
