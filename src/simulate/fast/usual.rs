//! The usual case: Q-learning under ε-greedy, on a model that fits the cache. Its step is so short that four learners take it
//! in one loop, with their states in registers.

use std::ops::Range;

use super::layout::{Alpha, Vectors};
use super::learner::{Learner, StateRow};
use super::team::four_times;
use crate::simulate::counter::TransitionCounter;
use crate::simulate::engine::Task;
use crate::simulate::episodes::is_truncated;
use crate::simulate::random::{BLOCK, RandomBuffer};
use crate::simulate::sampler::Observation;
use crate::simulate::vector::Isa;
use crate::td::policy::{EpsilonGreedy, PolicyKind};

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

/// Some steps of four learners.
pub(super) struct Steps<'a> {
    pub task: Task<'a>,
    pub policy: EpsilonGreedy,
    /// Each learner's random numbers, and the steps' indices in them.
    pub buffers: [&'a RandomBuffer<'a>; 4],
    pub indices: Range<usize>,
    /// The steps up to the next stop, with the first of these.
    pub remaining: f64,
}

impl Steps<'_> {
    /// `ONE_REPLICA` says that the `N` learners have the same buffer. `PLAIN` says that the sampler is so, and that there is no
    /// control variate. Without `LIMITED` there is no time limit.
    #[inline(always)]
    pub fn take<const N: usize, const ONE_REPLICA: bool, const PLAIN: bool, const LIMITED: bool>(
        self,
        isa: impl Isa,
        learners: &mut [Learner<impl Vectors>],
    ) {
        let Self { task, policy, buffers, indices, mut remaining } = self;
        let Ok(learners) = <&mut [_; N]>::try_from(learners) else {
            unreachable!("there are N learners")
        };
        let discount = task.problem.dynamics.discount;
        let sampler = task.sampler.view().regular().plain_if(PLAIN);
        let control = task.control.filter(|_| !PLAIN);
        let time_limit = learners[0].episodes.time_limit;
        let mut running = learners.each_mut().map(
            #[inline(always)]
            |learner| Running {
                rows: &mut learner.rows[..=sampler.terminal],
                state: learner.state,
                episode_length: learner.episodes.current.length,
                alpha: learner.alpha,
                transitions: &mut learner.transitions,
                control_sums: &mut learner.control_sums,
            },
        );

        for index in indices.start..indices.end.min(BLOCK) {
            let first_draws = buffers[0].draws(index);
            let first_outcome = sampler.draw(first_draws);
            four_times(
                #[inline(always)]
                |place| {
                    let Some(learner) = running.get_mut(place) else { return };
                    let draws = if ONE_REPLICA { first_draws } else { buffers[place].draws(index) };
                    let outcome = if ONE_REPLICA { first_outcome } else { sampler.draw(draws) };

                    // Act and observe.
                    let row = &learner.rows[learner.state];
                    let bits = draws.action_bits;
                    let action = row.epsilon_greedy_action(policy.explores(bits), bits as u32);
                    let entry = row.first_entry as usize + action;
                    let observation = outcome.observe(entry);
                    let Observation { reward, next, .. } = observation;

                    // Learn: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)).
                    let target = reward + discount * learner.rows[next].top;
                    learner.rows[learner.state].learn(
                        isa,
                        action,
                        &learner.alpha,
                        target,
                        remaining,
                    );

                    // Count. Only a replica's first learner counts transitions.
                    if place == 0 || !ONE_REPLICA {
                        learner.transitions.count(isa, observation);
                    }
                    if let Some(control) = control {
                        learner.control_sums[entry] += control.td_error(entry, reward, next);
                    }

                    // Move on.
                    learner.state = outcome.next_state(next);
                    let has_ended = next == sampler.terminal;
                    if LIMITED && is_truncated(&mut learner.episode_length, time_limit, has_ended) {
                        learner.state = draws.restart;
                    }
                },
            );
            remaining -= 1.0;
        }

        let reached = running.map(|learner| (learner.state, learner.episode_length));
        for (learner, (state, episode_length)) in learners.iter_mut().zip(reached) {
            learner.state = state;
            learner.episodes.current.length = episode_length;
        }
    }
}
