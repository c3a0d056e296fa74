//! The loop for `with averaged-greedy`. The actions follow the running average of the first step size's table, so up to four
//! step sizes share a trajectory, in the layout of [`Shared`].

use std::ops::Range;

use super::layout::Vectors;
use super::learner::select;
use super::shared::{Played, Shared};
use crate::sa::Stream;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Records, Task};
use crate::simulate::exploration::Exploration;
use crate::simulate::history::Totals;
use crate::simulate::random::BLOCK;
use crate::simulate::sampler::Observation;
use crate::simulate::vector::{Isa, run};
use crate::td::agent::AveragedTable;
use crate::td::{Problem, Properties, Sampling};

/// What one replica chooses its actions by.
struct Actor {
    averaged: AveragedTable,
    exploration: Exploration,
    /// SARSA's next action, once it is drawn.
    planned_action: Option<usize>,
}

pub(super) struct Averaged<'a, V: Vectors, I> {
    shared: Shared<'a, V, I>,
    /// By replica.
    actors: Vec<Actor>,
    /// Room for the widest row.
    scratch: Vec<f64>,
}

impl<'a, V: Vectors, I: Isa> Averaged<'a, V, I> {
    pub fn new(task: Task<'a>, isa: I, streams: &[Stream]) -> Self {
        let Problem { dynamics, policy, .. } = task.problem;
        let actor = |stream: &Stream| Actor {
            averaged: AveragedTable::new(dynamics, policy, &task.initial_values(stream)),
            exploration: Exploration::new(task.problem),
            planned_action: None,
        };
        Self {
            shared: Shared::new(task, isa, streams),
            actors: streams.iter().map(actor).collect(),
            scratch: vec![0.0; dynamics.widest_row()],
        }
    }

    /// The steps at these indices of the random numbers.
    ///
    /// `PLAIN` says that this is one replica of Q-learning, the sampler is regular and small, nothing decays, and episodes need not be followed.
    #[inline(always)]
    fn take_steps<const PLAIN: bool>(&mut self, indices: Range<usize>, mut remaining: f64) {
        let Shared { task, isa, .. } = self.shared;
        let Problem { algorithm, policy, .. } = task.problem;
        let discount = task.problem.dynamics.discount;
        let sampler = if PLAIN { task.sampler.view().regular() } else { task.sampler.view() };
        let is_large = !PLAIN && task.sampler.is_large();
        let is_sarsa = !PLAIN && algorithm.sampling() == Sampling::StateAction;
        let is_expected_sarsa = !PLAIN && algorithm.is_expected_sarsa();
        let follows_episodes = !PLAIN && task.follows_episodes();
        let states = &self.shared.states[..];
        let count = if PLAIN { 1 } else { self.actors.len() };
        let (replicas, actors) = (&mut self.shared.replicas[..count], &mut self.actors[..count]);
        for index in indices.start..indices.end.min(BLOCK) {
            for (replica, actor) in replicas.iter_mut().zip(&mut *actors) {
                let Actor { averaged, exploration, planned_action } = actor;

                // Act. SARSA spends a step's action bits on the next action, so a first action takes the extra ones.
                let draws = replica.buffer.draws(index);
                let state = replica.state;
                let present =
                    if PLAIN { policy } else { exploration.policy_in(state).unwrap_or(policy) };
                let action = match *planned_action {
                    _ if !is_sarsa => averaged.action(present, state, draws.action_bits),
                    Some(action) => action,
                    None => averaged.action(present, state, draws.extra_bits().draw()),
                };
                let entry = states[state][0] as usize + action;
                if !PLAIN {
                    exploration.count_step_from(state);
                }

                // Observe.
                let outcome = sampler.draw(draws);
                let observation = outcome.observe(entry);
                let Observation { reward, next, .. } = observation;
                let has_ended = next == sampler.terminal;
                let next_state = outcome.next_state(next);
                let mut fixed_td_error =
                    task.control.map(|control| control.td_error(entry, reward, next));

                // Find v. After an episode's end this is that of a start state, and is not used.
                let next_values = replica.rows[next_state].row.values.as_ref();
                let present = exploration.policy_in(next_state).unwrap_or(policy);
                let mut value = [0.0; 4];
                if is_expected_sarsa {
                    for (p, &q) in averaged.probabilities(present, next_state).zip(next_values) {
                        value = isa.add(value, isa.mul([p; 4], q));
                    }
                } else if is_sarsa {
                    let next_action = averaged.action(present, next_state, draws.action_bits);
                    value = next_values[V::index(next_action)];
                    *planned_action = Some(next_action);
                    if let (Some(control), Some(td_error), false) =
                        (task.control, &mut fixed_td_error, has_ended)
                    {
                        let row = averaged.row(next);
                        *td_error += control.next_action_term(
                            task.problem,
                            (next, next_action),
                            row,
                            &mut self.scratch,
                        );
                    }
                } else {
                    let greedy =
                        averaged.greedy_action(next_state, draws.extra_bits().draw() as u32);
                    value = next_values[V::index(greedy)];
                }
                if let Some(td_error) = fixed_td_error {
                    replica.records.control_sums[entry] += td_error;
                }

                // Move on, and learn.
                replica.state = next_state;
                if follows_episodes && replica.records.episodes.record(entry, reward, has_ended) {
                    replica.state = draws.restart;
                    *planned_action = None;
                }
                let is_last = replica.records.episodes.has_just_ended();
                let played = Played { state, action, entry, observation, is_last };
                let onward = isa.mul([select(has_ended, 0.0, discount); 4], value);
                replica.learn::<PLAIN>(isa, played, onward, remaining);
                let [leader, ..] = replica.rows[state].row.values.as_ref()[V::index(action)];
                averaged.follow(policy, state, entry, leader);

                // Count. On a large model, also begin to fetch what the next step needs. At the end of a block, these draws are a wrong guess.
                if !is_large {
                    replica.records.transitions.count(isa, observation);
                } else {
                    replica.records.transitions.count_late(isa, observation);
                    let draws = replica.buffer.draws((index + 1) % BLOCK);
                    let action = averaged.action(present, next_state, draws.action_bits);
                    let entry = states[next_state][0] as usize + action;
                    sampler.draw(draws).prefetch(isa, entry);
                    isa.prefetch(averaged.address_of(entry));
                    replica.rows[next_state].row.prefetch(isa, action);
                    isa.prefetch(&replica.rows[next_state].visits);
                }
            }
            remaining -= 1.0;
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Averaged<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let Shared { task, isa, .. } = self.shared;
        let is_plain = task.problem.algorithm.method.is_maximum()
            && task.sampler.is_regular()
            && !task.sampler.is_large()
            && self.actors.len() == 1
            && task.has_constant_rates()
            && task.problem.epsilon_decay().is_none()
            && !task.follows_episodes();
        let indices = self.shared.take_draws(steps);
        let taken = indices.len() as u64;
        if is_plain {
            run!(isa, self.take_steps::<true>(indices, remaining));
        } else {
            run!(isa, self.take_steps::<false>(indices, remaining));
        }
        taken
    }

    fn totals(&self, learner: usize) -> Totals {
        let actor = &self.actors[learner / self.shared.task.schedule.rates.len()];
        Totals { greedy_actions: actor.averaged.greedy_actions(), ..self.shared.totals(learner) }
    }

    fn reset_sums(&mut self) {
        self.shared.reset_sums();
    }
}

impl<V: Vectors, I: Isa> MdpLearners for Averaged<'_, V, I> {
    fn records(&self, learner: usize) -> &Records {
        self.shared.records(learner)
    }
}
