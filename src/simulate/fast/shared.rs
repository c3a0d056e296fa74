//! The loop for a shared trajectory: Q-learning or a formula under a fixed policy, or sweeps. The samples do not depend on the table,
//! so up to four step sizes learn from each transition in one vector.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::layout::{Row, Vectors};
use super::learner::select;
use crate::sa::Stream;
use crate::simulate::counter::TransitionCounter;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Task};
use crate::simulate::episodes::EpisodeRecorder;
use crate::simulate::history::Totals;
use crate::simulate::random::{BLOCK, RandomBuffer};
use crate::simulate::sampler::Observation;
use crate::simulate::vector::{F64x4, Isa, run};
use crate::td::agent::StepSize;
use crate::td::divergence::finite_or_marked;
use crate::td::greedy::{below, weighted};
use crate::td::method::{Formula, NextStates, Room};
use crate::td::{Rate, Sampling};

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

/// Where a state's entries are.
#[derive(Clone, Copy)]
pub(super) struct Entries {
    pub first: u32,
    pub count: u32,
}

#[repr(align(64))]
pub(super) struct SharedRow<V: Vectors> {
    pub row: Row<V>,
    /// By action, since the last stop.
    visits: V::Each<u64>,
}

impl<V: Vectors> SharedRow<V> {
    /// Q(a) += α (target − Q(a)) at each step size.
    #[inline(always)]
    fn learn(
        &mut self,
        isa: impl Isa,
        action: usize,
        alphas: F64x4,
        target: F64x4,
        remaining: f64,
    ) {
        self.row.learn(isa, action, alphas, target, remaining);
        self.visits.as_mut()[V::index(action)] += 1;
    }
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
    pub played: [Played; BLOCK],
    /// The step sizes, with 0 in any places that are left.
    pub alphas: F64x4,
    /// Those that decay, with their places.
    pub decaying: Vec<(usize, StepSize)>,
    pub episodes: EpisodeRecorder,
    pub transitions: TransitionCounter,
    pub control_sums: Vec<f64>,
}

pub(super) struct Shared<'a, V: Vectors, I> {
    pub task: Task<'a>,
    pub isa: I,
    is_sweep: bool,
    /// The rule for v, unless that is the maximum.
    formula: Option<&'a Formula>,
    room: Room,
    /// By state, with a last one for the terminal state. They are apart from the rows, so that they stay in the cache.
    pub states: Vec<Entries>,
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
        let mut alphas = [0.0; 4];
        let mut decaying = Vec::new();
        for (place, &rate) in task.schedule.rates.iter().enumerate() {
            match rate {
                Rate::Constant(alpha) => alphas[place] = alpha,
                Rate::Decaying(_) => decaying.push((place, task.step_size(place))),
            }
        }
        Self {
            swept_maxima: vec![[0.0; 4]; if is_sweep { rows.len() } else { 0 }],
            rows,
            state: if is_sweep { 0 } else { buffer.first_state },
            swept_action: 0,
            played: [Played::default(); BLOCK],
            buffer,
            alphas,
            decaying,
            episodes: task.episode_recorder(),
            transitions: task.transition_counter(0),
            control_sums: task.control_sums(),
        }
    }

    /// Begins to fetch what learning from a step will need.
    #[inline(always)]
    pub fn prefetch(&self, isa: impl Isa, played: Played) {
        isa.prefetch(self.rows.as_ptr().wrapping_add(self.state).cast::<V>());
        let SharedRow { row, visits } = &self.rows[played.state];
        isa.prefetch(row.weighted_changes.as_ref().as_ptr().wrapping_add(played.action));
        isa.prefetch(visits.as_ref().as_ptr().wrapping_add(played.action));
        self.transitions.prefetch(isa, played.observation.slot);
    }

    /// Q(s, a) += α (r + γ v − Q(s, a)), where `onward` is γ v. Returns the new values. `PLAIN` says that no step size decays.
    #[inline(always)]
    pub fn learn<const PLAIN: bool>(
        &mut self,
        isa: impl Isa,
        played: Played,
        onward: F64x4,
        remaining: f64,
    ) -> F64x4 {
        let Played { state, action, entry, observation, is_last } = played;
        if !PLAIN {
            for (place, step_size) in &mut self.decaying {
                self.alphas[*place] = step_size.for_update_of(entry);
                step_size.end_step(is_last);
            }
        }
        let target = isa.add([observation.reward; 4], onward);
        let row = &mut self.rows[state];
        row.learn(isa, action, self.alphas, target, remaining);
        let learnt = row.row.values.as_ref()[V::index(action)];
        self.transitions.count(isa, observation);
        learnt
    }
}

impl<'a, V: Vectors, I: Isa> Shared<'a, V, I> {
    pub fn new(task: Task<'a>, isa: I, streams: &[Stream]) -> Self {
        let is_sweep = task.problem.algorithm.sampling() == Sampling::Sweep;
        let mut replicas = Vec::new();
        for (buffer, stream) in
            RandomBuffer::for_each(&task.sampler.needs, streams).into_iter().zip(streams)
        {
            replicas.push(Replica::new(task, is_sweep, &task.initial_values(stream), buffer));
        }
        let rows = task.problem.dynamics.rows().chain([Range::default()]);
        let states =
            rows.map(|row| Entries { first: row.start as u32, count: row.len() as u32 }).collect();
        let formula = task.problem.algorithm.method.one_table_formula();
        let widest = task.problem.dynamics.widest_row();
        let room = formula.map_or_else(Room::default, |formula| formula.room(widest));
        Self { task, isa, is_sweep, formula, room, states, replicas }
    }

    /// The indices of the next steps in every replica's random numbers: at least one, and at most `wanted`.
    pub fn take_draws(&mut self, wanted: u64) -> Range<usize> {
        let mut indices = 0..0;
        for replica in &mut self.replicas {
            indices = replica.buffer.take(self.isa, wanted);
        }
        indices
    }

    /// One replica's steps at these indices of the random numbers, in the usual case: Q-learning at constant step sizes under
    /// the uniform policy, with a plain sampler that fits the cache, and no episodes to follow.
    #[inline(always)]
    fn take_usual_steps<const CONTROLLED: bool>(
        &mut self,
        replica: usize,
        indices: Range<usize>,
        mut remaining: f64,
    ) {
        let Self { task, isa, .. } = *self;
        let discounts = [task.problem.dynamics.discount; 4];
        let sampler = task.sampler.view().plain_if(true);
        let control = task.control.filter(|_| CONTROLLED);
        let replica = &mut self.replicas[replica];
        let states = &self.states[..];
        let rows = &mut replica.rows[..states.len()];
        let alphas = replica.alphas;
        let mut state = replica.state;
        for index in indices.start..indices.end.min(BLOCK) {
            // Act and observe.
            let draws = replica.buffer.draws(index);
            let action = below(states[state].count as usize, draws.action_bits as u32);
            let entry = states[state].first as usize + action;
            let outcome = sampler.draw(draws);
            let observation = outcome.observe(entry);
            let Observation { reward, next, .. } = observation;

            // Learn: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)).
            let target = isa.add([reward; 4], isa.mul(discounts, rows[next].row.maxima(isa)));
            rows[state].learn(isa, action, alphas, target, remaining);

            // Count, and move on.
            replica.transitions.count(isa, observation);
            if let Some(control) = control {
                replica.control_sums[entry] += control.td_error(entry, reward, next);
            }
            state = outcome.next_state(next);
            remaining -= 1.0;
        }
        replica.state = state;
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
                let first_entry = states[state].first as usize;
                let actions = states[state].count as usize;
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
                    && replica.episodes.record(entry, reward, next == sampler.terminal)
                {
                    replica.state = draws.restart;
                } else {
                    replica.state = outcome.next_state(next);
                }
                let is_last = follows_episodes && replica.episodes.has_just_ended();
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
                        actions: self.states[seen].count as usize,
                        first_entry: self.states[seen].first as usize,
                        policy: &task.problem.policy,
                        seed: replica.buffer.draws(index).extra_bits().0,
                    };
                    let values = formula.values_side_by_side(next_states, &mut self.room);
                    isa.mul([select(has_ended, 0.0, discount); 4], values.map(finite_or_marked))
                } else {
                    isa.mul([discount; 4], replica.rows[next].row.maxima(isa))
                };
                replica.learn::<PLAIN>(isa, played, onward, remaining);
                if let Some(control) = task.control {
                    replica.control_sums[played.entry] +=
                        control.td_error(played.entry, reward, next);
                }
                remaining -= 1.0;
            }
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Shared<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) {
        let Self { task, isa, is_sweep, .. } = *self;
        let plays_plainly = !is_sweep
            && task.problem.policy.given_probabilities().is_empty()
            && task.sampler.is_regular()
            && !task.follows_episodes();
        let learns_plainly =
            !is_sweep && task.problem.algorithm.is_q_learning() && task.has_constant_rates();
        let is_usual =
            plays_plainly && learns_plainly && task.sampler.is_plain() && !task.sampler.is_large();
        let mut done = 0;
        while done < steps {
            let indices = self.take_draws(steps - done);
            let remaining = remaining - done as f64;
            done += indices.len() as u64;
            if is_usual {
                for replica in 0..self.replicas.len() {
                    match task.control {
                        Some(_) => run!(
                            isa,
                            self.take_usual_steps::<true>(replica, indices.clone(), remaining)
                        ),
                        None => run!(
                            isa,
                            self.take_usual_steps::<false>(replica, indices.clone(), remaining)
                        ),
                    }
                }
                continue;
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
        }
    }

    fn totals(&self, learner: usize) -> Totals {
        let levels = self.task.schedule.rates.len();
        let replica = &self.replicas[learner / levels];
        let level = learner % levels;
        let mut totals = Totals {
            values: Vec::new(),
            weighted_changes: Vec::new(),
            visits: Vec::new(),
            control_sums: replica.control_sums.clone(),
            greedy_actions: Vec::new(),
        };
        for (SharedRow { row, visits }, entries) in replica.rows.iter().zip(&self.states) {
            for action in 0..entries.count as usize {
                totals.visits.push(visits.as_ref()[action] as f64);
                totals.values.push(row.values.as_ref()[action][level]);
                totals.weighted_changes.push(row.weighted_changes.as_ref()[action][level]);
            }
        }
        totals
    }

    fn reset_sums(&mut self) {
        for replica in &mut self.replicas {
            replica.control_sums.fill(0.0);
            for SharedRow { row, visits } in &mut replica.rows {
                visits.as_mut().fill(0);
                row.reset_sums();
            }
        }
    }
}

impl<V: Vectors, I: Isa> MdpLearners for Shared<'_, V, I> {
    fn transition_counter(&self, replica: usize) -> &TransitionCounter {
        &self.replicas[replica].transitions
    }

    fn episodes(&self, learner: usize) -> &EpisodeRecorder {
        &self.replicas[learner / self.task.schedule.rates.len()].episodes
    }
}
