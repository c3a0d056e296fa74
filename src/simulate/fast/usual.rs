//! The usual case: Q-learning under ε-greedy, on a model that fits the cache. Its step is so short that four learners take it
//! in one loop, with their states in registers.

use std::ops::Range;

use super::layout::{Alpha, Vectors};
use super::learner::{Learner, StateRow};
use super::team::{Team, four_times};
use crate::simulate::control::ControlVariate;
use crate::simulate::counter::TransitionCounter;
use crate::simulate::engine::Task;
use crate::simulate::episodes::is_truncated;
use crate::simulate::random::{BLOCK, RandomBuffer};
use crate::simulate::sampler::Observation;
use crate::simulate::vector::{Isa, run};
use crate::td::policy::{EpsilonGreedy, PolicyKind};

/// The options that the loop can be compiled without: noise, a scale of it for each outcome, the control variate, a time
/// limit, and learners of several replicas. Each costs up to a tenth of a step, even when it is off.
const NOISE: u8 = 1;
const SCALES: u8 = 2;
const CONTROL: u8 = 4;
const LIMIT: u8 = 8;
const ALL: u8 = NOISE | SCALES | CONTROL | LIMIT;
const REPLICAS: u8 = 16;

/// The policy, if this is the usual case. Nothing may decay, and episodes may have a time limit but are not counted.
pub(super) fn usual_policy(task: Task<'_>) -> Option<EpsilonGreedy> {
    let PolicyKind::EpsilonGreedy(policy) = task.problem.policy.0 else { return None };
    let is_usual = task.problem.algorithm.is_q_learning()
        && task.problem.epsilon_decay().is_none()
        && task.has_constant_rates()
        && !task.counts_episodes()
        && task.sampler.is_regular()
        && !task.sampler.is_large();
    is_usual.then_some(policy)
}

/// The learners that take their steps in one loop, if each replica has so many `levels`.
pub(super) fn group_size(levels: usize) -> usize {
    if levels == 3 { 3 } else { 4 }
}

/// What the loop needs of a learner, as plain values.
struct Running<'a, V: Vectors> {
    rows: &'a mut [StateRow<V>],
    state: usize,
    episode_length: u64,
    alpha: Alpha,
    transitions: &'a mut TransitionCounter,
    control_sums: &'a mut [f64],
}

pub(super) struct Steps<'a, I> {
    pub task: Task<'a>,
    pub isa: I,
    pub policy: EpsilonGreedy,
    /// Of the random numbers.
    pub indices: Range<usize>,
    /// The steps up to the next stop, with the first of these.
    pub remaining: f64,
}

impl<I: Isa> Steps<'_, I> {
    /// For each group of learners in turn.
    pub fn take(&self, team: &mut Team<'_, impl Vectors>) {
        let Self { task, isa, .. } = *self;
        let options = (NOISE * u8::from(task.sampler.needs.has_noise()))
            | (SCALES * u8::from(!task.sampler.is_plain()))
            | (CONTROL * u8::from(task.control.is_some()))
            | (LIMIT * u8::from(task.problem.time_limit.is_some()));
        let size = group_size(team.levels);
        for (number, group) in team.learners.chunks_mut(size).enumerate() {
            let from =
                [0, 1, 2, 3].map(|i| &team.buffers[(size * number + i % size) / team.levels]);
            match (team.levels, options & !NOISE) {
                (4, _) if options == 0 => run!(isa, self.run::<4, 0>(group, from)),
                (4, 0) => run!(isa, self.run::<4, NOISE>(group, from)),
                (4, SCALES) => run!(isa, self.run::<4, { NOISE | SCALES }>(group, from)),
                (4, CONTROL) => run!(isa, self.run::<4, { NOISE | CONTROL }>(group, from)),
                (4, LIMIT) => run!(isa, self.run::<4, { NOISE | LIMIT }>(group, from)),
                (4, _) if task.control.is_none() => {
                    run!(isa, self.run::<4, { ALL - CONTROL }>(group, from))
                }
                (4, _) => run!(isa, self.run::<4, ALL>(group, from)),
                (3, _) => run!(isa, self.run::<3, ALL>(group, from)),
                _ => run!(isa, self.run::<4, { ALL | REPLICAS }>(group, from)),
            }
        }
    }

    /// Runs `N` learners, each with its own of the `buffers`.
    #[inline(always)]
    fn run<const N: usize, const OPTIONS: u8>(
        &self,
        learners: &mut [Learner<impl Vectors>],
        buffers: [&RandomBuffer<'_>; 4],
    ) {
        let Self { task, isa, policy, ref indices, mut remaining } = *self;
        let learners = &mut learners.as_chunks_mut::<N>().0[0];
        let discount = task.problem.dynamics.discount;
        let sampler = task.sampler.view().assuming(OPTIONS & NOISE != 0, OPTIONS & SCALES != 0);
        let control = task.control.map(ControlVariate::view).unwrap_or_default();
        let is_one_replica = OPTIONS & REPLICAS == 0;
        let time_limit = learners[0].records.episodes.time_limit;
        let mut running = learners.each_mut().map(
            #[inline(always)]
            |learner| Running {
                rows: &mut learner.rows[..=sampler.terminal],
                state: learner.state,
                episode_length: learner.records.episodes.current.length,
                alpha: learner.alpha,
                transitions: &mut learner.records.transitions,
                control_sums: &mut learner.records.control_sums,
            },
        );

        for index in indices.start..indices.end.min(BLOCK) {
            let first = sampler.draw(buffers[0].draws(index));
            four_times(
                #[inline(always)]
                |place| {
                    let Some(learner) = running.get_mut(place) else { return };
                    let own = buffers[place].draws(index);
                    let outcome = if is_one_replica { first } else { sampler.draw(own) };

                    // Act and observe.
                    let row = &learner.rows[learner.state];
                    let bits = outcome.draws.action_bits;
                    let action = row.epsilon_greedy_action(policy.explores(bits), bits as u32);
                    let entry = row.first_entry as usize + action;
                    let observation = outcome.observe(entry);
                    let Observation { reward, next, .. } = observation;

                    // Learn: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)).
                    let target = reward + discount * learner.rows[next].top;
                    let row = &mut learner.rows[learner.state];
                    row.learn(isa, action, &learner.alpha, target, remaining);

                    // Count. Only a replica's first learner counts transitions.
                    if place == 0 || !is_one_replica {
                        learner.transitions.count(isa, observation);
                    }
                    if OPTIONS & CONTROL != 0 && entry < learner.control_sums.len() {
                        learner.control_sums[entry] += control.td_error(entry, reward, next);
                    }

                    // Move on.
                    learner.state = outcome.next_state(next);
                    let has_ended = next == sampler.terminal;
                    let length = &mut learner.episode_length;
                    if OPTIONS & LIMIT != 0 && is_truncated(length, time_limit, has_ended) {
                        learner.state = outcome.draws.restart;
                    }
                },
            );
            remaining -= 1.0;
        }

        let reached = running.map(|learner| (learner.state, learner.episode_length));
        for (learner, (state, episode_length)) in learners.iter_mut().zip(reached) {
            learner.state = state;
            learner.records.episodes.current.length = episode_length;
        }
    }
}
