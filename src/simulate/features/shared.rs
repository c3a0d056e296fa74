//! The loop for a policy that is fixed, or reads a running average. Up to four step sizes learn from each transition in one vector.
//!
//! With `averaged-greedy`, G is Φ times a running average over time of the first step size's weights.

use std::ops::Range;

use crate::mdp::{Features, Term};
use crate::sa::Stream;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Records, SharedStepSizes, Task};
use crate::simulate::history::Totals;
use crate::simulate::random::{BLOCK, RandomBuffer, StepDraws};
use crate::simulate::trajectory::{Step, Trajectory};
use crate::simulate::vector::{F64x4, Isa, run};
use crate::td::agent::{Average, AveragedTable};
use crate::td::rows::Rows;
use crate::td::{Backup, NextState, Problem, Properties, Sampling};

/// The running average takes in the weights once in at least so many steps. They hardly move in fewer.
const MIN_STRIDE: usize = 16;

/// One weight at four step sizes, with its Σ Δₖ (N − k).
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Weight {
    value: F64x4,
    weighted_change: F64x4,
}

/// A step that is still to be learnt from.
#[derive(Clone, Copy, Default)]
struct Played {
    step: Step,
    /// The action whose value is v, for the rules that have one.
    next_action: usize,
}

/// The step sizes that share a trajectory.
struct Learner {
    replica: usize,
    trajectory: Trajectory,
    /// By the index of the random numbers.
    played: [Played; BLOCK],
    weights: Vec<Weight>,
    step_sizes: SharedStepSizes,
    /// What the actions are chosen by. A fixed policy never renews it.
    acting: AveragedTable,
    /// By weight.
    averages: Vec<Average>,
    next_renewal: u64,
}

impl Learner {
    #[inline(always)]
    fn value(&self, isa: impl Isa, features: &Features, entry: usize) -> F64x4 {
        let weights = &self.weights[..];
        let product = |term: &Term| isa.mul([term.value; 4], weights[term.column].value);
        let (fours, rest) = features.row(entry).as_chunks::<4>();
        let mut sum = [0.0; 4];
        for [a, b, c, d] in fours {
            let four = isa.add(isa.add(product(a), product(b)), isa.add(product(c), product(d)));
            sum = isa.add(sum, four);
        }
        for term in rest {
            sum = isa.add(sum, product(term));
        }
        sum
    }

    /// θ += α δ φ.
    #[inline(always)]
    fn learn(
        &mut self,
        isa: impl Isa,
        features: &Features,
        step: Step,
        next_value: F64x4,
        remaining: f64,
    ) {
        let target = isa.add([step.reward; 4], isa.mul([step.discount; 4], next_value));
        let td_error = isa.sub(target, self.value(isa, features, step.entry));
        let change = isa.mul(self.step_sizes.alphas, td_error);
        let weighted_change = isa.mul(change, [remaining; 4]);
        let weights = &mut self.weights[..];
        for term in features.row(step.entry) {
            let weight = &mut weights[term.column];
            weight.value = isa.add(weight.value, isa.mul([term.value; 4], change));
            weight.weighted_change =
                isa.add(weight.weighted_change, isa.mul([term.value; 4], weighted_change));
        }
    }

    /// Takes the weights into their running average, after so many `steps`.
    #[inline(never)]
    fn follow(&mut self, problem: &Problem<'_>, features: &Features, steps: u64) {
        for (average, weight) in self.averages.iter_mut().zip(&self.weights) {
            average.follow(weight.value[0]);
        }
        if steps >= self.next_renewal {
            self.next_renewal = Average::next_renewal(steps);
            let weights: Vec<f64> = self.averages.iter().map(|average| average.value).collect();
            self.acting =
                AveragedTable::new(&problem.dynamics, &problem.policy, &features.table(&weights));
        }
    }
}

/// How v is found.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Maximum,
    AveragedGreedy,
    Sarsa,
    Expectation,
    Other,
}

pub(super) struct Shared<'a, I> {
    task: Task<'a>,
    features: &'a Features,
    isa: I,
    rule: Rule,
    /// By replica.
    buffers: Vec<RandomBuffer<'a>>,
    learners: Vec<Learner>,
    /// The step sizes of each learner.
    width: usize,
    steps: u64,
    /// The steps between the updates of the running average, which then cost no more than those of the weights.
    stride: u64,
    /// For the widest row, at each step size.
    rows: [Vec<f64>; 4],
}

impl<'a, I: Isa> Shared<'a, I> {
    pub fn new(task: Task<'a>, features: &'a Features, isa: I, streams: &[Stream]) -> Self {
        let Problem { algorithm, dynamics, policy, .. } = task.problem;
        let rates = task.schedule.rates;
        let width = if task.problem.has_shared_trajectory() { rates.len() } else { 1 };
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let mut learners = Vec::new();
        for (replica, stream) in streams.iter().enumerate() {
            let initial = task.initial_weights(features, stream);
            for first in (0..rates.len()).step_by(width) {
                learners.push(Learner {
                    replica,
                    trajectory: Trajectory::new(task, first, buffers[replica].first_state),
                    played: [Played::default(); BLOCK],
                    weights: initial
                        .iter()
                        .map(|&value| Weight { value: [value; 4], weighted_change: [0.0; 4] })
                        .collect(),
                    step_sizes: task.shared_step_sizes(first..first + width),
                    acting: AveragedTable::new(dynamics, policy, &features.table(&initial)),
                    averages: initial
                        .iter()
                        .map(|&value| Average { value, updates: 0.0 })
                        .collect(),
                    next_renewal: 0,
                });
            }
        }
        let rule = match algorithm.sampling() {
            Sampling::StateAction => Rule::Sarsa,
            _ if algorithm.method.is_expectation() => Rule::Expectation,
            _ if algorithm.is_averaged_greedy() => Rule::AveragedGreedy,
            _ if algorithm.method.is_maximum() => Rule::Maximum,
            _ => Rule::Other,
        };
        let stride = (4 * features.dimension() * features.entries() / features.nonzeros())
            .max(MIN_STRIDE) as u64;
        let rows = [(); 4].map(|()| Vec::with_capacity(dynamics.widest_row()));
        Self { task, features, isa, rule, buffers, learners, width, steps: 0, stride, rows }
    }

    /// Plays the steps at these indices of the random numbers. The actions do not depend on the weights, so that comes first.
    /// `PLAIN` says that nothing decays, and episodes need not be followed. Otherwise there must be just one index.
    #[inline(always)]
    fn play<const PLAIN: bool>(&mut self, indices: Range<usize>) {
        let Self { task, isa, rule, .. } = *self;
        let Problem { policy, dynamics, .. } = task.problem;
        let sampler = task.sampler.view();
        for index in indices.start..indices.end.min(BLOCK) {
            for learner in &mut self.learners {
                // SARSA spends a step's action bits on the next action, so a first action takes the extra ones.
                let draws: StepDraws<'_> = self.buffers[learner.replica].draws(index);
                let trajectory = &mut learner.trajectory;
                let state = trajectory.state;
                let present = if PLAIN {
                    policy
                } else {
                    trajectory.exploration.policy_in(state).unwrap_or(policy)
                };
                let action = match trajectory.planned_action {
                    _ if rule != Rule::Sarsa => {
                        learner.acting.action(present, state, draws.action_bits)
                    }
                    Some(action) => action,
                    None => learner.acting.action(present, state, draws.extra_bits().draw()),
                };
                let entry = dynamics.row(state).start + action;
                let step = trajectory.play::<PLAIN>(isa, sampler, draws, entry, dynamics.discount);
                let mut next_action = 0;
                if rule == Rule::Sarsa {
                    let present = trajectory.exploration.policy_in(step.next).unwrap_or(policy);
                    next_action = learner.acting.action(present, step.next, draws.action_bits);
                    trajectory.planned_action = (!step.is_truncated).then_some(next_action);
                } else if rule == Rule::AveragedGreedy {
                    let tie_break = draws.extra_bits().draw() as u32;
                    next_action = learner.acting.greedy_action(step.next, tie_break);
                }
                learner.played[index] = Played { step, next_action };
            }
        }
    }

    #[inline(always)]
    fn learn<const PLAIN: bool>(&mut self, indices: Range<usize>, mut remaining: f64) {
        let Self { task, features, isa, rule, .. } = *self;
        let Problem { algorithm, policy, dynamics, .. } = task.problem;
        for index in indices.start..indices.end.min(BLOCK) {
            for learner in &mut self.learners {
                let Played { step, next_action } = learner.played[index];
                // At the end of the indices, this is a wrong guess.
                let following = dynamics.row(learner.played[(index + 1) % BLOCK].step.next);
                isa.prefetch(features.row(following.start).as_ptr().cast::<[Term; 32]>());

                // Find v.
                let row = dynamics.row(step.next);
                let present = if PLAIN {
                    policy
                } else {
                    learner.trajectory.exploration.policy_in(step.next).unwrap_or(policy)
                };
                let mut next_value = [0.0; 4];
                match rule {
                    Rule::Maximum => {
                        next_value = [f64::NEG_INFINITY; 4];
                        for entry in row {
                            next_value = isa.max(next_value, learner.value(isa, features, entry));
                        }
                    }
                    Rule::AveragedGreedy | Rule::Sarsa => {
                        next_value = learner.value(isa, features, row.start + next_action);
                    }
                    Rule::Expectation => {
                        for (entry, p) in row.zip(learner.acting.probabilities(present, step.next))
                        {
                            next_value = isa.add(
                                next_value,
                                isa.mul([p; 4], learner.value(isa, features, entry)),
                            );
                        }
                    }
                    Rule::Other if step.discount > 0.0 => {
                        self.rows.iter_mut().for_each(Vec::clear);
                        for entry in row.clone() {
                            for (values, value) in
                                self.rows.iter_mut().zip(learner.value(isa, features, entry))
                            {
                                values.push(value);
                            }
                        }
                        let draws = self.buffers[learner.replica].draws(index);
                        let tie_break = draws.extra_bits().draw() as u32;
                        for (value, values) in
                            next_value.iter_mut().zip(&self.rows).take(self.width)
                        {
                            *value = algorithm.method.value(NextState::drawn(
                                Rows::new(values, row.clone(), 1),
                                0,
                                present,
                                tie_break,
                            ));
                        }
                    }
                    Rule::Other => {}
                }

                // Learn.
                if !PLAIN {
                    let is_last = learner.trajectory.records.episodes.has_just_ended();
                    learner.step_sizes.decay(step.entry, is_last);
                }
                learner.learn(isa, features, step, next_value, remaining);
            }
            remaining -= 1.0;
        }
    }
}

impl<I: Isa> Learners for Shared<'_, I> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let Self { task, features, isa, .. } = *self;
        let is_averaged = task.problem.reads_averaged_table();
        let is_plain = task.has_constant_rates()
            && task.problem.epsilon_decay().is_none()
            && !task.follows_episodes();
        let until_averaging =
            if is_averaged { self.stride - self.steps % self.stride } else { u64::MAX };
        let wanted = until_averaging.min(steps);
        let indices = RandomBuffer::take_from_each(&mut self.buffers, isa, wanted);
        let taken = indices.len() as u64;
        if is_plain {
            run!(isa, self.play::<true>(indices.clone()));
            run!(isa, self.learn::<true>(indices, remaining));
        } else {
            run!(isa, {
                for (taken, index) in indices.enumerate() {
                    self.play::<false>(index..index + 1);
                    self.learn::<false>(index..index + 1, remaining - taken as f64);
                }
            });
        }
        self.steps += taken;
        if taken == until_averaging {
            for learner in &mut self.learners {
                learner.follow(task.problem, features, self.steps);
            }
        }
        taken
    }

    fn totals(&self, learner: usize) -> Totals {
        let place = learner % self.width;
        let Learner { weights, trajectory, .. } = &self.learners[learner / self.width];
        let table = |part: fn(&Weight) -> F64x4| {
            self.features
                .table(&weights.iter().map(|weight| part(weight)[place]).collect::<Vec<_>>())
        };
        Totals {
            values: table(|weight| weight.value),
            weighted_changes: table(|weight| weight.weighted_change),
            visits: trajectory.visits.clone(),
            ..Totals::default()
        }
    }

    fn reset_sums(&mut self) {
        for learner in &mut self.learners {
            learner.trajectory.visits.fill(0.0);
            for weight in &mut learner.weights {
                weight.weighted_change = [0.0; 4];
            }
        }
    }
}

impl<I: Isa> MdpLearners for Shared<'_, I> {
    fn records(&self, learner: usize) -> &Records {
        &self.learners[learner / self.width].trajectory.records
    }
}
