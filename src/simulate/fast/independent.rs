//! The loop for independent trajectories: each step size of a replica follows its own table, on the same random numbers.
//!
//! A step is taken in phases, and each phase for all learners before the next. The processor then works on several
//! learners at once, they wait for memory together, and an option that is off costs one test for all of them.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use super::layout::{Alpha, Vectors};
use super::learner::{Learner, Transition};
use super::team::{Team, for_each};
use super::updates::{BatchBackup, Step};
use super::usual::{Steps, group_size, usual_policy};
use crate::sa::Stream;
use crate::simulate::control::ControlVariate;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Records, Task};
use crate::simulate::history::Totals;
use crate::simulate::random::{RandomBuffer, by_replica};
use crate::simulate::sampler::SamplerView;
use crate::simulate::vector::{Isa, run};
use crate::td::method::with_method;
use crate::td::policy::{EpsilonGreedy, PolicyKind};
use crate::td::{Policy, Properties, Sampling};

/// How actions are drawn.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Chooser {
    EpsilonGreedy(EpsilonGreedy),
    /// Each learner has its own ε.
    DecayingEpsilon,
    /// With log₂ e/T.
    Softmax(f64),
    /// By the policy's own definition.
    Other,
}

impl Chooser {
    fn of(policy: &Policy) -> Self {
        match &policy.0 {
            _ if policy.epsilon_decay().is_some() => Self::DecayingEpsilon,
            PolicyKind::EpsilonGreedy(policy) => Self::EpsilonGreedy(*policy),
            PolicyKind::Uniform(_) => Self::EpsilonGreedy(EpsilonGreedy::new(1.0)),
            PolicyKind::Softmax(policy) => Self::Softmax(LOG2_E / policy.temperature),
            _ => Self::Other,
        }
    }

    #[inline(always)]
    fn action<V: Vectors>(
        self,
        isa: impl Isa,
        policy: &Policy,
        learner: &Learner<V>,
        bits: u64,
        scratch: &mut V,
    ) -> usize {
        let row = learner.row();
        match self {
            Self::EpsilonGreedy(policy) => {
                row.epsilon_greedy_action(policy.explores(bits), bits as u32)
            }
            Self::DecayingEpsilon => {
                let present = learner.exploration.policy_in(learner.state).map(|policy| &policy.0);
                let explores =
                    matches!(present, Some(PolicyKind::EpsilonGreedy(p)) if p.explores(bits));
                row.epsilon_greedy_action(explores, bits as u32)
            }
            Self::Softmax(scale) => match row.softmax_action(isa, scale, bits, scratch) {
                Some(action) => action,
                None => learner.sample_action(policy, bits),
            },
            Self::Other => learner.sample_action(policy, bits),
        }
    }
}

pub(super) struct Independent<'a, V: Vectors, I> {
    task: Task<'a>,
    isa: I,
    backup: &'a dyn BatchBackup<V, I>,
    chooser: Chooser,
    team: Team<'a, V>,
    /// Room for the widest row.
    scratch: V,
}

impl<'a, V: Vectors, I: Isa> Independent<'a, V, I> {
    pub fn new(task: Task<'a>, isa: I, streams: &[Stream]) -> Self {
        Self {
            task,
            isa,
            backup: with_method!(task.problem.algorithm.method, method => method),
            chooser: Chooser::of(&task.problem.policy),
            team: Team::new(task, isa, streams),
            scratch: V::filled(task.problem.dynamics.widest_row().div_ceil(4), 0.0),
        }
    }

    /// Draws the action of each learner's present state, and plans it.
    #[inline(always)]
    fn plan(&mut self, index: usize) {
        let Self { task, chooser, isa, ref mut team, ref mut scratch, .. } = *self;
        let policy = &task.problem.policy;
        for (learners, draws) in by_replica(&mut team.learners, team.levels, &team.buffers, index) {
            for learner in learners {
                let action = chooser.action(isa, policy, learner, draws.action_bits, scratch);
                learner.planned_action = Some(action);
            }
        }
    }

    /// Each learner takes an ε-greedy action, sees its outcome, and moves on. This serves models that fit the cache.
    #[inline(always)]
    fn act_and_observe(&mut self, sampler: SamplerView<'_>, index: usize, policy: EpsilonGreedy) {
        let isa = self.isa;
        for_each!(self.team, index, |learner, draws, level| {
            let bits = draws.action_bits;
            learner.take(learner.row().epsilon_greedy_action(policy.explores(bits), bits as u32));
            let observation = learner.observe(sampler.draw(draws));
            if level == 0 {
                learner.records.transitions.count(isa, observation);
            }
        });
    }

    /// Each learner takes an action, and begins to fetch what the rest of the step needs. With no `chooser` it is the planned one.
    #[inline(always)]
    fn act(&mut self, sampler: SamplerView<'_>, index: usize, chooser: Option<Chooser>) {
        let Self { task, isa, .. } = *self;
        let policy = &task.problem.policy;
        let scratch = &mut self.scratch;
        for_each!(self.team, index, |learner, draws, _| {
            let action = match (chooser, learner.planned_action) {
                (Some(chooser), _) => {
                    chooser.action(isa, policy, learner, draws.action_bits, scratch)
                }
                (None, Some(action)) => action,
                // Only SARSA can be without one, at its first step or after the time limit.
                (None, None) => learner.sample_action(policy, draws.extra_bits().draw()),
            };
            learner.row().prefetch(isa, action);
            learner.take(action);
            sampler.draw(draws).prefetch(isa, learner.last.entry);
        });
    }

    /// Each learner sees the outcome of its action, moves on, and begins to fetch its next state's maximum.
    #[inline(always)]
    fn observe(&mut self, sampler: SamplerView<'_>, index: usize) {
        let isa = self.isa;
        for_each!(self.team, index, |learner, draws, level| {
            let observation = learner.observe(sampler.draw(draws));
            isa.prefetch(learner.rows.as_ptr().wrapping_add(learner.state).cast::<f64>());
            if level == 0 {
                learner.records.transitions.count_late(isa, observation);
            }
        });
    }

    #[inline(always)]
    fn sum_td_errors(&mut self, control: &ControlVariate, is_sarsa: bool) {
        for learner in &mut self.team.learners {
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
            learner.records.control_sums[entry] += td_error;
        }
    }

    /// Updates the one table of each learner, with v = `value(learner)`.
    #[inline(always)]
    fn learn(&mut self, remaining: f64, value: impl Fn(&Learner<V>) -> f64) {
        let discount = self.task.problem.dynamics.discount;
        for learner in &mut self.team.learners {
            let Transition { state, action, reward, .. } = learner.last;
            let target = reward + discount * value(learner);
            learner.rows[state].learn(self.isa, action, &learner.alpha, target, remaining);
        }
    }

    /// The steps at these indices of the random numbers, for any method and policy.
    #[inline(always)]
    fn steps_in_phases(&mut self, indices: Range<usize>, mut remaining: f64) {
        use Chooser::{DecayingEpsilon, EpsilonGreedy, Softmax};
        let Self { task, isa, backup, chooser, .. } = *self;
        let algorithm = &task.problem.algorithm;
        let sampler = task.sampler.view();
        let is_sarsa = algorithm.sampling() == Sampling::StateAction;
        let is_maximum = algorithm.method.is_maximum();
        let has_several_tables = algorithm.tables() > 1;
        let prefetches_tables = has_several_tables && task.sampler.is_large();
        let has_decay = !task.has_constant_rates();
        let counts_episodes = task.counts_episodes();
        let is_regular = task.sampler.is_regular();
        let is_small = is_regular && !task.sampler.is_large();
        for index in indices {
            if let (EpsilonGreedy(policy), false, true) = (chooser, is_sarsa, is_small) {
                self.act_and_observe(sampler.regular(), index, policy);
            } else {
                // A call that names its chooser is compiled for that alone.
                match chooser {
                    _ if is_sarsa => self.act(sampler, index, None),
                    EpsilonGreedy(policy) => self.act(sampler, index, Some(EpsilonGreedy(policy))),
                    Softmax(scale) => self.act(sampler, index, Some(Softmax(scale))),
                    _ => {
                        self.plan(index);
                        self.act(sampler, index, None);
                    }
                }
                if is_regular {
                    self.observe(sampler.regular(), index);
                } else {
                    self.observe(sampler, index);
                }
            }
            if matches!(chooser, DecayingEpsilon) {
                for learner in &mut self.team.learners {
                    learner.exploration.count_step_from(learner.last.state);
                }
            }
            if prefetches_tables {
                for learner in &self.team.learners {
                    learner.tables.prefetch::<V>(isa, learner.state);
                }
            }
            // SARSA draws its next action after playing, and before it learns.
            if is_sarsa {
                self.plan(index);
            }
            if let Some(control) = task.control {
                self.sum_td_errors(control, is_sarsa);
            }

            if has_decay && !has_several_tables {
                for learner in &mut self.team.learners {
                    learner.alpha = Alpha::new(learner.step_size.for_update_of(learner.last.entry));
                }
            }
            let step = Step { task: &task, team: &mut self.team, index, remaining, has_decay };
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

            if counts_episodes || task.problem.time_limit.is_some() {
                for_each!(self.team, index, |learner, draws, _| {
                    learner.follow_episode(sampler.terminal, draws.restart, counts_episodes)
                });
            }
            remaining -= 1.0;
        }
    }
}

impl<V: Vectors, I: Isa> Learners for Independent<'_, V, I> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let Self { task, isa, .. } = *self;
        let size = group_size(self.team.levels);
        let usual = usual_policy(task).filter(|_| self.team.learners.len().is_multiple_of(size));
        let indices = RandomBuffer::take_from_each(&mut self.team.buffers, isa, steps);
        let taken = indices.len() as u64;
        match usual {
            Some(policy) => Steps { task, isa, policy, indices, remaining }.take(&mut self.team),
            None => run!(isa, self.steps_in_phases(indices, remaining)),
        }
        taken
    }

    fn totals(&self, learner: usize) -> Totals {
        self.team.learners[learner].totals()
    }

    fn reset_sums(&mut self) {
        for learner in &mut self.team.learners {
            learner.reset_sums();
        }
    }
}

impl<V: Vectors, I: Isa> MdpLearners for Independent<'_, V, I> {
    fn records(&self, learner: usize) -> &Records {
        &self.team.learners[learner].records
    }
}
