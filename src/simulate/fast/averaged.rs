//! The loop for `with averaged-greedy`. The actions follow the running average of the first step size's table, so up to four
//! step sizes share a trajectory, in the layout of [`Shared`].

use std::ops::Range;

use super::layout::Vectors;
use super::learner::select;
use super::shared::{Played, Replica, Shared};
use crate::sa::Stream;
use crate::simulate::control::ControlVariate;
use crate::simulate::counter::TransitionCounter;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Task};
use crate::simulate::episodes::EpisodeRecorder;
use crate::simulate::exploration::Exploration;
use crate::simulate::history::Totals;
use crate::simulate::random::BLOCK;
use crate::simulate::sampler::{Observation, SamplerView};
use crate::simulate::vector::{Isa, run};
use crate::td::agent::AveragedTable;
use crate::td::{Problem, Properties, Sampling};

/// What one replica chooses its actions by.
struct Actor {
    averaged: AveragedTable,
    exploration: Exploration,
    /// SARSA's next action, once it is drawn.
    planned_action: Option<usize>,
    /// Room for the widest row.
    scratch: Vec<f64>,
}

pub(super) struct Averaged<'a, V: Vectors, I> {
    shared: Shared<'a, V, I>,
    /// By replica.
    actors: Vec<Actor>,
}

/// What all steps have in common, as plain values that a loop can keep at hand.
///
/// `PLAIN` says that this is Q-learning, the sampler is regular, nothing decays, and episodes need not be followed.
#[derive(Clone, Copy)]
struct Rules<'a, I, const PLAIN: bool> {
    isa: I,
    problem: &'a Problem<'a>,
    sampler: SamplerView<'a>,
    control: Option<&'a ControlVariate>,
    discount: f64,
    is_sarsa: bool,
    is_expected_sarsa: bool,
    follows_episodes: bool,
}

impl<'a, I: Isa, const PLAIN: bool> Rules<'a, I, PLAIN> {
    #[inline(always)]
    fn new(task: Task<'a>, isa: I) -> Self {
        let Task { problem, sampler, control, .. } = task;
        Self {
            isa,
            problem,
            sampler: if PLAIN { sampler.view().regular() } else { sampler.view() },
            control,
            discount: problem.dynamics.discount,
            is_sarsa: !PLAIN && problem.algorithm.sampling() == Sampling::StateAction,
            is_expected_sarsa: !PLAIN && problem.algorithm.is_expected_sarsa(),
            follows_episodes: !PLAIN && task.follows_episodes(),
        }
    }

    /// A replica acts, observes and moves on, at the step with this `index` of the random numbers.
    #[inline(always)]
    fn play(
        self,
        replica: &mut Replica<'_, impl Vectors>,
        actor: &mut Actor,
        index: usize,
    ) -> Played {
        let policy = &self.problem.policy;
        let Actor { averaged, exploration, planned_action, .. } = actor;

        // SARSA spends a step's action bits on the next action, so a first action takes the extra ones.
        let draws = replica.buffer.draws(index);
        let state = replica.state;
        let present = if PLAIN { policy } else { exploration.policy_in(state).unwrap_or(policy) };
        let action = match *planned_action {
            _ if !self.is_sarsa => averaged.action(present, state, draws.action_bits),
            Some(action) => action,
            None => averaged.action(present, state, draws.extra_bits().draw()),
        };
        let entry = averaged.entries(state).start + action;
        if !PLAIN {
            exploration.count_step_from(state);
        }
        let outcome = self.sampler.draw(draws);
        let observation = outcome.observe(entry);
        replica.state = outcome.next_state(observation.next);
        Played { state, action, entry, observation, is_last: false }
    }

    /// It learns from that step.
    #[inline(always)]
    fn learn<V: Vectors>(
        self,
        replica: &mut Replica<'_, V>,
        actor: &mut Actor,
        mut played: Played,
        index: usize,
        remaining: f64,
    ) {
        let Self { isa, problem, .. } = self;
        let policy = &problem.policy;
        let Actor { averaged, exploration, planned_action, scratch } = actor;
        let Played { state, entry, observation, .. } = played;
        let Observation { reward, next, .. } = observation;
        let has_ended = next == self.sampler.terminal;
        let draws = replica.buffer.draws(index);

        // Find v. After an episode's end this is that of a start state, and is not used.
        let next_state = replica.state;
        let next_values = replica.rows[next_state].row.values.as_ref();
        let present = exploration.policy_in(next_state).unwrap_or(policy);
        let mut value = [0.0; 4];
        if self.is_expected_sarsa {
            for (p, &q) in averaged.probabilities(present, next_state).zip(next_values) {
                value = isa.add(value, isa.mul([p; 4], q));
            }
        } else if self.is_sarsa {
            let next_action = averaged.action(present, next_state, draws.action_bits);
            value = next_values[V::index(next_action)];
            *planned_action = Some(next_action);
        } else {
            let greedy = averaged.greedy_action(next_state, draws.extra_bits().draw() as u32);
            value = next_values[V::index(greedy)];
        }

        if let Some(control) = self.control {
            let mut td_error = control.td_error(entry, reward, next);
            if let (true, Some(next_action), false) = (self.is_sarsa, *planned_action, has_ended) {
                td_error += control.next_action_term(
                    problem,
                    (next, next_action),
                    averaged.row(next),
                    scratch,
                );
            }
            replica.control_sums[entry] += td_error;
        }
        if self.follows_episodes {
            if replica.episodes.record(entry, reward, has_ended) {
                replica.state = draws.restart;
                *planned_action = None;
            }
            played.is_last = replica.episodes.has_just_ended();
        }
        let onward = isa.mul([select(has_ended, 0.0, self.discount); 4], value);
        let [leader, ..] = replica.learn::<PLAIN>(isa, played, onward, remaining);
        averaged.follow(policy, state, entry, leader);
    }
}

impl<'a, V: Vectors, I: Isa> Averaged<'a, V, I> {
    pub fn new(task: Task<'a>, isa: I, streams: &[Stream]) -> Self {
        let Problem { dynamics, policy, .. } = task.problem;
        let actor = |stream: &Stream| Actor {
            averaged: AveragedTable::new(dynamics, policy, &task.initial_values(stream)),
            exploration: Exploration::new(task.problem),
            planned_action: None,
            scratch: vec![0.0; dynamics.widest_row()],
        };
        Self {
            shared: Shared::new(task, isa, streams),
            actors: streams.iter().map(actor).collect(),
        }
    }

    /// The steps at these indices of the random numbers, for one replica after the other.
    #[inline(always)]
    fn steps_in_turn<const PLAIN: bool>(&mut self, indices: Range<usize>, first_remaining: f64) {
        let rules = Rules::<I, PLAIN>::new(self.shared.task, self.shared.isa);
        for (replica, actor) in self.shared.replicas.iter_mut().zip(&mut self.actors) {
            let mut remaining = first_remaining;
            for index in indices.start..indices.end.min(BLOCK) {
                let played = rules.play(replica, actor, index);
                rules.learn(replica, actor, played, index, remaining);
                remaining -= 1.0;
            }
        }
    }

    /// The same on a large model. All replicas play a step and then all learn from it, so that they wait for memory together.
    #[inline(always)]
    fn steps_together(&mut self, indices: Range<usize>, mut remaining: f64) {
        let Shared { task, isa, .. } = self.shared;
        let rules = Rules::<I, false>::new(task, isa);
        for index in indices.start..indices.end.min(BLOCK) {
            for (replica, actor) in self.shared.replicas.iter_mut().zip(&mut self.actors) {
                let played = rules.play(replica, actor, index);
                replica.played[0] = played;
                replica.prefetch(isa, played);
                isa.prefetch(actor.averaged.address_of_state(replica.state));
                isa.prefetch(actor.averaged.address_of_entry(played.entry));
            }
            for (replica, actor) in self.shared.replicas.iter_mut().zip(&mut self.actors) {
                rules.learn(replica, actor, replica.played[0], index, remaining);
                // The next step's column. At the end of a block, these draws are a wrong guess.
                let draws = replica.buffer.draws((index + 1) % BLOCK);
                let action =
                    actor.averaged.action(&task.problem.policy, replica.state, draws.action_bits);
                rules
                    .sampler
                    .draw(draws)
                    .prefetch(isa, actor.averaged.entries(replica.state).start + action);
            }
            remaining -= 1.0;
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Averaged<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) {
        let Shared { task, isa, .. } = self.shared;
        let is_plain = task.problem.algorithm.method.is_maximum()
            && task.sampler.is_regular()
            && task.has_constant_rates()
            && task.problem.epsilon_decay().is_none()
            && !task.follows_episodes();
        let mut done = 0;
        while done < steps {
            let indices = self.shared.take_draws(steps - done);
            let remaining = remaining - done as f64;
            done += indices.len() as u64;
            if task.sampler.is_large() {
                run!(isa, self.steps_together(indices, remaining));
            } else if is_plain {
                run!(isa, self.steps_in_turn::<true>(indices, remaining));
            } else {
                run!(isa, self.steps_in_turn::<false>(indices, remaining));
            }
        }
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
    fn transition_counter(&self, replica: usize) -> &TransitionCounter {
        self.shared.transition_counter(replica)
    }

    fn episodes(&self, learner: usize) -> &EpisodeRecorder {
        self.shared.episodes(learner)
    }
}
