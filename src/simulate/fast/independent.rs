//! The loop for independent trajectories: each step size of a replica follows its own table, on the same random numbers.
//!
//! A step is taken in phases, and each phase for all learners before the next. The processor then works on several
//! learners at once, they wait for memory together, and an option that is off costs one test for all of them.

use std::ops::Range;

use super::layout::Vectors;
use super::learner::{Learner, ONE_HOT, Transition, by_replica};
use super::updates::{BatchBackup, Step};
use crate::sa::Stream;
use crate::simulate::control::ControlVariate;
use crate::simulate::counter::TransitionCounter;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Task};
use crate::simulate::episodes::EpisodeRecorder;
use crate::simulate::history::Totals;
use crate::simulate::random::{BLOCK, RandomBuffer, StepDraws};
use crate::simulate::sampler::{Observation, SamplerView};
use crate::simulate::vector::{Isa, run};
use crate::td::method::with_method;
use crate::td::policy::{Behaviour, EpsilonGreedy, PolicyKind};
use crate::td::{Policy, Problem, Properties, Sampling};

/// How actions are drawn.
#[derive(Clone, Copy)]
enum Chooser<'a> {
    EpsilonGreedy(EpsilonGreedy),
    /// Each learner has its own ε.
    DecayingEpsilon,
    Softmax {
        inverse_temperature: f64,
    },
    /// By the policy's own definition.
    Other(&'a Policy),
}

impl<'a> Chooser<'a> {
    fn of(policy: &'a Policy) -> Self {
        match &policy.0 {
            _ if policy.epsilon_decay().is_some() => Self::DecayingEpsilon,
            PolicyKind::EpsilonGreedy(policy) => Self::EpsilonGreedy(*policy),
            PolicyKind::Uniform(_) => Self::EpsilonGreedy(EpsilonGreedy::new(1.0)),
            PolicyKind::Softmax(policy) => {
                Self::Softmax { inverse_temperature: policy.temperature.recip() }
            }
            _ => Self::Other(policy),
        }
    }

    #[inline(always)]
    fn action<V: Vectors>(
        self,
        isa: impl Isa,
        learner: &Learner<'_, V>,
        bits: u64,
        scratch: &mut V,
    ) -> usize {
        let row = &learner.rows[learner.state];
        match self {
            Self::EpsilonGreedy(policy) => {
                row.epsilon_greedy_action(policy.explores(bits), bits as u32)
            }
            Self::DecayingEpsilon => {
                let present = learner.exploration.policy_in(learner.state);
                let explores = matches!(present, Some(Policy(PolicyKind::EpsilonGreedy(policy))) if policy.explores(bits));
                row.epsilon_greedy_action(explores, bits as u32)
            }
            Self::Softmax { inverse_temperature } => {
                row.softmax_action(isa, inverse_temperature, bits, scratch)
            }
            Self::Other(policy) => policy.sample(row.entries().start, row.values(), bits),
        }
    }
}

pub(super) struct Independent<'a, V, I> {
    task: Task<'a>,
    isa: I,
    backup: &'a dyn BatchBackup<V, I>,
    chooser: Chooser<'a>,
    /// The learners of each replica.
    levels: usize,
    /// By replica.
    buffers: Vec<RandomBuffer<'a>>,
    learners: Vec<Learner<'a, V>>,
    /// Room for the widest row.
    scratch: V,
}

/// Whether this is Q-learning under ε-greedy with a constant ε and constant step sizes, on a model that fits the cache.
pub(super) fn is_usual_case(task: Task<'_>) -> bool {
    task.problem.algorithm.is_q_learning()
        && matches!(task.problem.policy.0, PolicyKind::EpsilonGreedy(_))
        && task.problem.epsilon_decay().is_none()
        && task.has_constant_rates()
        && !task.sampler.is_large()
}

impl<'a, V: Vectors, I: Isa> Independent<'a, V, I> {
    pub fn new(task: Task<'a>, isa: I, streams: &[Stream]) -> Self {
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let mut learners = Vec::new();
        for (buffer, stream) in buffers.iter().zip(streams) {
            let initial = task.initial_values(stream);
            for level in 0..task.schedule.rates.len() {
                learners.push(Learner::new(task, isa, level, &initial, buffer.first_state));
            }
        }
        Self {
            task,
            isa,
            backup: with_method!(task.problem.algorithm.method, method => method),
            chooser: Chooser::of(&task.problem.policy),
            levels: task.schedule.rates.len(),
            buffers,
            learners,
            scratch: V::filled(task.problem.dynamics.widest_row().div_ceil(4), 0.0),
        }
    }

    /// The steps at these indices of the random numbers, in the [usual case](is_usual_case). Its step is so short that the
    /// phases are best taken in one go.
    ///
    /// `PLAIN` says that the sampler is regular, and that episodes need not be followed.
    #[inline(always)]
    fn q_learning_steps<const PLAIN: bool>(
        &mut self,
        policy: EpsilonGreedy,
        indices: Range<usize>,
        mut remaining: f64,
    ) {
        let Self { task, isa, levels, .. } = *self;
        let discount = task.problem.dynamics.discount;
        let sampler = task.sampler.view::<PLAIN>();
        let follows_episodes = !PLAIN && task.follows_episodes();
        for index in indices.start..indices.end.min(BLOCK) {
            for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
                let explores = policy.explores(draws.action_bits);
                let outcome = sampler.draw(draws);
                for learner in learners {
                    let rows = &mut learner.rows[..];
                    let state = learner.state;
                    let action =
                        rows[state].epsilon_greedy_action(explores, draws.action_bits as u32);
                    let entry = rows[state].first_entry as usize + action;
                    let observation = outcome.observe(entry);
                    let Observation { reward, next, .. } = observation;
                    let target = reward + discount * rows[next].top;
                    rows[state].learn(isa, action, learner.alphas[action % 4], target, remaining);
                    learner.state = outcome.next_state(next);
                    learner.transitions.count(isa, observation);
                    if let Some(control) = task.control {
                        learner.control_sums[entry] += control.td_error(entry, reward, next);
                    }
                    if follows_episodes
                        && learner.episodes.record(entry, reward, next == sampler.terminal)
                    {
                        learner.state = draws.restart;
                    }
                }
            }
            remaining -= 1.0;
        }
    }

    /// Draws the action of each learner's present state, and plans it.
    #[inline(always)]
    fn choose(&mut self, index: usize) {
        let Self { chooser, isa, levels, .. } = *self;
        for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
            for learner in learners {
                learner.planned_action =
                    Some(chooser.action(isa, learner, draws.action_bits, &mut self.scratch));
            }
        }
    }

    /// Each learner plays its `action`, and moves on.
    #[inline(always)]
    fn play(
        &mut self,
        sampler: SamplerView<'_>,
        index: usize,
        action: impl Fn(&Learner<'_, V>, StepDraws<'_>) -> usize,
    ) {
        let Self { isa, levels, .. } = *self;
        for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
            let outcome = sampler.draw(draws);
            for learner in learners {
                let state = learner.state;
                let action = action(learner, draws);
                let entry = learner.rows[state].first_entry as usize + action;
                let observation = outcome.observe(entry);
                let Observation { reward, next, .. } = observation;
                learner.last = Transition { state, action, entry, reward, next };
                learner.state = outcome.next_state(next);
                learner.transitions.count(isa, observation);
            }
        }
    }

    /// Begins to fetch all that the learners' present states will need, so that a step waits for memory only once.
    #[inline(always)]
    fn prefetch(&mut self, sampler: SamplerView<'_>, index: usize) {
        let Self { task, isa, levels, .. } = *self;
        // At the end of a block, these draws are a wrong guess.
        let following = (index + 1) % BLOCK;
        for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, following) {
            let outcome = sampler.draw(draws);
            for learner in learners {
                isa.prefetch(&learner.rows[learner.state]);
                let first_entry = task.problem.dynamics.row(learner.state).start;
                outcome.prefetch_row(isa, first_entry, 4 * V::WIDTH);
                learner.prefetch_tables(isa, first_entry);
            }
        }
    }

    #[inline(always)]
    fn sum_td_errors(&mut self, control: &ControlVariate, is_sarsa: bool) {
        for learner in &mut self.learners {
            let Transition { entry, reward, next, .. } = learner.last;
            let mut td_error = control.td_error(entry, reward, next);
            if is_sarsa
                && next != self.task.sampler.terminal
                && let Some(next_action) = learner.planned_action
            {
                let scratch = self.scratch.as_mut().as_flattened_mut();
                let row = learner.rows[next].values();
                td_error +=
                    control.next_action_term(self.task.problem, (next, next_action), row, scratch);
            }
            learner.control_sums[entry] += td_error;
        }
    }

    /// Updates the one table of each learner, with v = `value(learner)`.
    #[inline(always)]
    fn learn(&mut self, remaining: f64, value: impl Fn(&Learner<'_, V>) -> f64) {
        let discount = self.task.problem.dynamics.discount;
        for learner in &mut self.learners {
            let Transition { state, action, entry, reward, .. } = learner.last;
            let target = reward + discount * value(learner);
            let alpha = learner.step_size.for_update_of(entry);
            let alphas = self.isa.mul(ONE_HOT[action % 4], [alpha; 4]);
            learner.rows[state].learn(self.isa, action, alphas, target, remaining);
        }
    }

    /// The steps at these indices of the random numbers, for any method and policy.
    #[inline(always)]
    fn steps_in_phases(&mut self, indices: Range<usize>, mut remaining: f64) {
        let Self { task, isa, backup, chooser, .. } = *self;
        let Problem { algorithm, policy, .. } = task.problem;
        let sampler = task.sampler.view::<false>();
        let is_sarsa = algorithm.sampling() == Sampling::StateAction;
        let is_maximum = algorithm.method.is_maximum();
        let has_several_tables = algorithm.tables() > 1;
        let is_large = task.sampler.is_large();
        let follows_episodes = task.follows_episodes();
        for index in indices.start..indices.end.min(BLOCK) {
            if let (Chooser::EpsilonGreedy(policy), false) = (chooser, is_sarsa) {
                self.play(sampler, index, |learner, draws| {
                    let bits = draws.action_bits;
                    learner.rows[learner.state]
                        .epsilon_greedy_action(policy.explores(bits), bits as u32)
                });
            } else {
                if !is_sarsa {
                    self.choose(index);
                }
                self.play(sampler, index, |learner, draws| learner.action_to_play(policy, draws));
                if matches!(chooser, Chooser::DecayingEpsilon) {
                    for learner in &mut self.learners {
                        learner.exploration.count_step_from(learner.last.state);
                    }
                }
            }
            if is_large {
                self.prefetch(sampler, index);
            }
            // SARSA draws its next action after playing, and before it learns.
            if is_sarsa {
                self.choose(index);
            }
            if let Some(control) = task.control {
                self.sum_td_errors(control, is_sarsa);
            }

            let step = Step {
                task: &task,
                learners: &mut self.learners,
                buffers: &self.buffers,
                index,
                remaining,
            };
            if has_several_tables {
                backup.update_tables(isa, step);
            } else if is_maximum {
                self.learn(remaining, |learner| learner.rows[learner.last.next].top);
            } else if is_sarsa {
                self.learn(remaining, |learner| learner.planned_value(sampler.terminal));
            } else {
                backup.set_values(isa, step);
                self.learn(remaining, |learner| learner.value);
            }

            if follows_episodes {
                for (learners, draws) in
                    by_replica(&mut self.learners, self.levels, &self.buffers, index)
                {
                    for learner in learners {
                        learner.follow_episode(sampler.terminal, draws.restart);
                    }
                }
            }
            remaining -= 1.0;
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Independent<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) {
        let Self { task, isa, .. } = *self;
        let is_usual = is_usual_case(task);
        let is_plain = task.sampler.is_regular() && !task.follows_episodes();
        let mut done = 0;
        while done < steps {
            let indices = RandomBuffer::take_from_each(&mut self.buffers, isa, steps - done);
            let remaining = remaining - done as f64;
            done += indices.len() as u64;
            match self.chooser {
                Chooser::EpsilonGreedy(policy) if is_usual && is_plain => {
                    run!(isa, self.q_learning_steps::<true>(policy, indices, remaining));
                }
                Chooser::EpsilonGreedy(policy) if is_usual => {
                    run!(isa, self.q_learning_steps::<false>(policy, indices, remaining));
                }
                _ => run!(isa, self.steps_in_phases(indices, remaining)),
            }
        }
    }

    fn totals(&self, learner: usize) -> Totals {
        self.learners[learner].totals()
    }

    fn reset_sums(&mut self) {
        for learner in &mut self.learners {
            learner.reset_sums();
        }
    }
}

impl<V: Vectors, I: Isa> MdpLearners for Independent<'_, V, I> {
    fn transition_counter(&self, replica: usize) -> &TransitionCounter {
        &self.learners[replica * self.task.schedule.rates.len()].transitions
    }

    fn episodes(&self, learner: usize) -> &EpisodeRecorder {
        &self.learners[learner].episodes
    }
}
