//! The loop for a shared trajectory: Q-learning under a fixed policy, or in sweeps. The samples do not depend on the table,
//! so up to four step sizes learn from each transition in one vector.

use std::ops::Range;

use super::layout::{Row, Vectors};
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
use crate::td::greedy::{below, weighted};
use crate::td::{Rate, Sampling};

#[repr(align(64))]
pub(super) struct AlignedRow<V>(pub Row<V>);

pub(super) struct Replica<'a, V> {
    pub buffer: RandomBuffer<'a>,
    /// By state, with a last one of value 0 for the terminal state.
    pub rows: Vec<AlignedRow<V>>,
    /// In a sweep, max Q of every state as it was when the sweep began. Otherwise empty.
    swept_maxima: Vec<F64x4>,
    /// Where the next step begins.
    pub state: usize,
    /// In a sweep, the next action.
    swept_action: usize,
    /// The step sizes, with 0 in any places that are left.
    pub alphas: F64x4,
    /// Those that decay, with their places.
    pub decaying: Vec<(usize, StepSize)>,
    pub episodes: EpisodeRecorder,
    pub transitions: TransitionCounter,
    /// By entry, since the last stop.
    pub visits: Vec<u64>,
    pub control_sums: Vec<f64>,
}

pub(super) struct Shared<'a, V, I> {
    pub task: Task<'a>,
    pub isa: I,
    is_sweep: bool,
    /// Each state's first entry and number of actions. They are apart from the rows, so that they stay in the cache.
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
            rows.push(AlignedRow(row));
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
            buffer,
            alphas,
            decaying,
            episodes: task.episode_recorder(),
            transitions: task.transition_counter(0),
            visits: vec![0; table.len()],
            control_sums: task.control_sums(),
        }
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
        let rows = task.problem.dynamics.rows();
        let states = rows.map(|row| [row.start as u32, row.len() as u32]).collect();
        Self { task, isa, is_sweep, states, replicas }
    }

    /// The indices of the next steps in every replica's random numbers: at least one, and at most `wanted`.
    pub fn take_draws(&mut self, wanted: u64) -> Range<usize> {
        let mut indices = 0..0;
        for replica in &mut self.replicas {
            indices = replica.buffer.take(self.isa, wanted);
        }
        indices
    }

    /// The steps at these indices of the random numbers. The replicas take them in turn, so that the processor works on all
    /// of them at once.
    ///
    /// `PLAIN` says that the policy is uniform, the sampler is regular, the step sizes are constant, and episodes need not
    /// be followed.
    #[inline(always)]
    fn take_steps<const PLAIN: bool>(&mut self, indices: Range<usize>, mut remaining: f64) {
        let Self { task, isa, .. } = *self;
        let discount = task.problem.dynamics.discount;
        let sampler = task.sampler.view::<PLAIN>();
        let probabilities = if PLAIN { &[] } else { task.problem.policy.given_probabilities() };
        let follows_episodes = !PLAIN && task.follows_episodes();
        let is_sweep = !PLAIN && self.is_sweep;
        let states = &self.states[..];
        for index in indices.start..indices.end.min(BLOCK) {
            for replica in &mut self.replicas {
                // Act and observe.
                let draws = replica.buffer.draws(index);
                let rows = &mut replica.rows[..];
                let state = replica.state;
                let first_entry = states[state][0] as usize;
                let actions = states[state][1] as usize;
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

                // Learn: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)).
                if !PLAIN {
                    for (place, step_size) in &mut replica.decaying {
                        replica.alphas[*place] = step_size.for_update_of(entry);
                    }
                }
                if is_sweep && entry == 0 {
                    for (maxima, row) in replica.swept_maxima.iter_mut().zip(&*rows) {
                        *maxima = row.0.maxima(isa);
                    }
                }
                let maxima =
                    if is_sweep { replica.swept_maxima[next] } else { rows[next].0.maxima(isa) };
                let target = isa.add([reward; 4], isa.mul([discount; 4], maxima));
                rows[state].0.learn(isa, action, replica.alphas, target, remaining);

                // Count.
                replica.visits[entry] += 1;
                replica.transitions.count(isa, observation);
                if let Some(control) = task.control {
                    replica.control_sums[entry] += control.td_error(entry, reward, next);
                }

                // Move on.
                if is_sweep {
                    replica.swept_action += 1;
                    if replica.swept_action == actions {
                        replica.swept_action = 0;
                        replica.state = (state + 1) % states.len();
                    }
                } else if follows_episodes
                    && replica.episodes.record(entry, reward, next == sampler.terminal)
                {
                    replica.state = draws.restart;
                } else {
                    replica.state = outcome.next_state(next);
                }
                if follows_episodes {
                    for (_, step_size) in &mut replica.decaying {
                        step_size.end_step(replica.episodes.has_just_ended());
                    }
                }
            }
            remaining -= 1.0;
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Shared<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) {
        let Self { task, isa, .. } = *self;
        let is_uniform = !self.is_sweep && task.problem.policy.given_probabilities().is_empty();
        let is_plain = is_uniform
            && task.sampler.is_regular()
            && task.has_constant_rates()
            && !task.follows_episodes();
        let mut done = 0;
        while done < steps {
            let indices = self.take_draws(steps - done);
            let remaining = remaining - done as f64;
            done += indices.len() as u64;
            if is_plain {
                run!(isa, self.take_steps::<true>(indices, remaining));
            } else {
                run!(isa, self.take_steps::<false>(indices, remaining));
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
            visits: replica.visits.iter().map(|&visits| visits as f64).collect(),
            control_sums: replica.control_sums.clone(),
            greedy_actions: Vec::new(),
        };
        for (AlignedRow(row), &[_, actions]) in replica.rows.iter().zip(&self.states) {
            for action in 0..actions as usize {
                totals.values.push(row.values.as_ref()[action][level]);
                totals.weighted_changes.push(row.weighted_changes.as_ref()[action][level]);
            }
        }
        totals
    }

    fn reset_sums(&mut self) {
        for replica in &mut self.replicas {
            replica.visits.fill(0);
            replica.control_sums.fill(0.0);
            for AlignedRow(row) in &mut replica.rows {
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
