//! The loop for a policy that follows the iterates. Each step size has its own trajectory, and a vector holds the values of four
//! actions.

use std::collections::BTreeMap;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::mdp::{Dynamics, Features, MAX_FEATURES, Term};
use crate::sa::Stream;
use crate::simulate::driver::Learners;
use crate::simulate::engine::{MdpLearners, Records, Task};
use crate::simulate::history::Totals;
use crate::simulate::random::{BLOCK, RandomBuffer, StepDraws, by_replica};
use crate::simulate::trajectory::{Step, Trajectory};
use crate::simulate::vector::{F64x4, Isa, run};
use crate::td::greedy::{Greedy, below, weighted};
use crate::td::policy::{Behaviour, EpsilonGreedy};
use crate::td::rows::Rows;
use crate::td::{Backup, NextState, Policy, Problem, Properties, Sampling, StepSize};

/// Each weight, and its Σ Δₖ (N − k). There is room for the most features, so that a column needs no check of its bounds.
type Weights = [[f64; 2]; MAX_FEATURES];

/// One feature of four actions of a state.
struct Column {
    values: F64x4,
    feature: usize,
}

/// Up to four actions of a state, with the features that are nonzero for any of them.
struct Actions {
    /// 0 for each action, and −∞ in any places that are left.
    start: F64x4,
    columns: Vec<Column>,
    first_entry: usize,
    count: usize,
}

impl Actions {
    fn new(features: &Features, entries: Range<usize>) -> Self {
        let mut start = [f64::NEG_INFINITY; 4];
        let mut columns: BTreeMap<usize, F64x4> = BTreeMap::new();
        for (place, entry) in entries.clone().enumerate() {
            start[place] = 0.0;
            for term in features.row(entry) {
                columns.entry(term.column).or_default()[place] = term.value;
            }
        }
        let columns =
            columns.into_iter().map(|(feature, values)| Column { values, feature }).collect();
        Self { start, columns, first_entry: entries.start, count: entries.len() }
    }

    #[inline(always)]
    fn values(&self, isa: impl Isa, weights: &Weights) -> F64x4 {
        let term = |column: &Column| {
            isa.mul([weights[column.feature % MAX_FEATURES][0]; 4], column.values)
        };
        let (fours, rest) = self.columns.as_chunks::<4>();
        let mut sum = self.start;
        for [a, b, c, d] in fours {
            sum = isa.add(sum, isa.add(isa.add(term(a), term(b)), isa.add(term(c), term(d))));
        }
        for column in rest {
            sum = isa.add(sum, term(column));
        }
        sum
    }
}

/// Φ, state by state.
pub(in crate::simulate) struct Layout {
    /// By state, with a last one for the end.
    first_actions: Vec<usize>,
    actions: Vec<Actions>,
}

impl Layout {
    pub fn new(dynamics: &Dynamics, features: &Features) -> Self {
        let mut layout = Self { first_actions: vec![0], actions: Vec::new() };
        for row in dynamics.rows() {
            for first in row.clone().step_by(4) {
                layout.actions.push(Actions::new(features, first..row.end.min(first + 4)));
            }
            layout.first_actions.push(layout.actions.len());
        }
        layout
    }

    /// Q(state, ·), written into `room`.
    #[inline(always)]
    fn row<'r>(
        &self,
        isa: impl Isa,
        weights: &Weights,
        state: usize,
        room: &'r mut [F64x4],
    ) -> &'r [f64] {
        let mut count = 0;
        for (values, actions) in room
            .iter_mut()
            .zip(&self.actions[self.first_actions[state]..self.first_actions[state + 1]])
        {
            *values = actions.values(isa, weights);
            count += actions.count;
        }
        &room.as_flattened()[..count]
    }
}

struct Learner {
    trajectory: Trajectory,
    weights: Box<Weights>,
    step_size: StepSize,
    /// The step that is being learnt from, and the value of its entry.
    step: Step,
    value: f64,
}

impl Learner {
    /// θ += α δ φ, where the next state has this `next_value`.
    #[inline(always)]
    fn learn(&mut self, features: &Features, next_value: f64, remaining: f64) {
        let Step { entry, reward, discount, .. } = self.step;
        let change =
            self.step_size.for_update_of(entry) * (reward + discount * next_value - self.value);
        let changes = [change, change * remaining];
        for term in features.row(entry) {
            let weight = &mut self.weights[term.column % MAX_FEATURES];
            *weight = [weight[0] + changes[0] * term.value, weight[1] + changes[1] * term.value];
        }
    }
}

pub(super) struct Independent<'a, I> {
    task: Task<'a>,
    features: &'a Features,
    layout: &'a Layout,
    isa: I,
    /// By replica.
    buffers: Vec<RandomBuffer<'a>>,
    learners: Vec<Learner>,
    /// For the values and the probabilities of the widest row.
    room: Vec<F64x4>,
    probabilities: Vec<f64>,
}

impl<'a, I: Isa> Independent<'a, I> {
    pub fn new(task: Task<'a>, features: &'a Features, isa: I, streams: &[Stream]) -> Self {
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let mut learners = Vec::new();
        for (buffer, stream) in buffers.iter().zip(streams) {
            let mut weights = Box::new([[0.0; 2]; MAX_FEATURES]);
            for (weight, initial) in weights.iter_mut().zip(task.initial_weights(features, stream))
            {
                weight[0] = initial;
            }
            for level in 0..task.schedule.rates.len() {
                learners.push(Learner {
                    trajectory: Trajectory::new(task, level, buffer.first_state),
                    weights: weights.clone(),
                    step_size: task.step_size(level),
                    step: Step::default(),
                    value: 0.0,
                });
            }
        }
        let dynamics = &task.problem.dynamics;
        let layout = task.feature_layout.get_or_init(|| Layout::new(dynamics, features));
        let widest = dynamics.widest_row();
        Self {
            task,
            features,
            layout,
            isa,
            buffers,
            learners,
            room: vec![[0.0; 4]; widest.div_ceil(4)],
            probabilities: vec![0.0; widest],
        }
    }

    /// Q-learning under a constant ε, with up to four actions and no episodes to follow. All learners choose, all play, and then all learn,
    /// so that the processor works on them at once.
    #[inline(always)]
    fn take_usual_steps(
        &mut self,
        policy: EpsilonGreedy,
        indices: Range<usize>,
        mut remaining: f64,
    ) {
        let Self { task, features, isa, .. } = *self;
        let states = &self.layout.actions[..];
        let levels = task.schedule.rates.len();
        let sampler = task.sampler.view();
        let discount = task.problem.dynamics.discount;
        for index in indices.start..indices.end.min(BLOCK) {
            for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
                let bits = draws.action_bits as u32;
                for learner in learners {
                    let actions = &states[learner.trajectory.state];
                    let row = actions.values(isa, &learner.weights);
                    let greedy_actions = isa.reaches(row, isa.top(row));
                    let greedy = if greedy_actions.is_power_of_two() {
                        greedy_actions.trailing_zeros() as usize
                    } else {
                        Greedy::of(&row[..actions.count]).pick(&row[..actions.count], bits)
                    };
                    let action = select_unpredictable(
                        policy.explores(draws.action_bits),
                        below(actions.count, bits),
                        greedy,
                    );
                    // Only a row that has diverged makes a place beyond its actions greedy.
                    let action = action.min(actions.count - 1);
                    learner.value = row[action % 4];
                    learner.step.entry = actions.first_entry + action;
                    sampler.draw(draws).prefetch(isa, learner.step.entry);
                    isa.prefetch(features.row(learner.step.entry).as_ptr().cast::<[Term; 8]>());
                }
            }
            for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
                for learner in learners {
                    let entry = learner.step.entry;
                    learner.step =
                        learner.trajectory.play::<true>(isa, sampler, draws, entry, discount);
                    isa.prefetch(states[learner.step.next].columns.as_ptr().cast::<[Column; 8]>());
                }
            }
            for learner in &mut self.learners {
                let next_value =
                    isa.top(states[learner.step.next].values(isa, &learner.weights))[0];
                learner.learn(features, next_value, remaining);
            }
            remaining -= 1.0;
        }
    }

    /// One step of any learner.
    #[inline(always)]
    fn take_step(&mut self, learner: usize, index: usize, remaining: f64) {
        let Self { task, features, layout, isa, .. } = *self;
        let Problem { algorithm, policy, dynamics, .. } = task.problem;
        let is_sarsa = algorithm.sampling() == Sampling::StateAction;
        let draws: StepDraws<'_> = self.buffers[learner / task.schedule.rates.len()].draws(index);
        let learner = &mut self.learners[learner];
        let trajectory = &mut learner.trajectory;

        // Act. SARSA spends a step's action bits on the next action, so a first action takes the extra ones.
        let state = trajectory.state;
        let first_entry = dynamics.row(state).start;
        let row = layout.row(isa, &learner.weights, state, &mut self.room);
        let present = trajectory.exploration.policy_in(state).unwrap_or(policy);
        let bits = if is_sarsa { draws.extra_bits().draw() } else { draws.action_bits };
        let action = trajectory
            .planned_action
            .unwrap_or_else(|| choose(present, row, bits, &mut self.probabilities));
        learner.value = row[action];
        let step = trajectory.play::<false>(
            isa,
            task.sampler.view(),
            draws,
            first_entry + action,
            dynamics.discount,
        );
        learner.step = step;

        // Find v.
        let row = layout.row(isa, &learner.weights, step.next, &mut self.room);
        let present = trajectory.exploration.policy_in(step.next).unwrap_or(policy);
        let next_value = if is_sarsa {
            let next_action = choose(present, row, draws.action_bits, &mut self.probabilities);
            trajectory.planned_action = (!step.is_truncated).then_some(next_action);
            row[next_action]
        } else if step.discount == 0.0 {
            0.0
        } else {
            let rows = Rows::new(row, dynamics.row(step.next), 1);
            algorithm.method.value(NextState::drawn(
                rows,
                0,
                present,
                draws.extra_bits().draw() as u32,
            ))
        };
        let has_ended = trajectory.records.episodes.has_just_ended();
        learner.learn(features, next_value, remaining);
        learner.step_size.end_step(has_ended);
    }
}

/// Draws an action of a policy that follows Q. `room` is at least as long as the `row`.
#[inline(always)]
fn choose(policy: &Policy, row: &[f64], bits: u64, room: &mut [f64]) -> usize {
    if policy.epsilon().is_some() {
        return policy.sample(0, row, bits);
    }
    let probabilities = &mut room[..row.len()];
    policy.probabilities(0, row, probabilities);
    weighted(probabilities, 1.0, bits)
}

impl<I: Isa> Learners for Independent<'_, I> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let Self { task, isa, .. } = *self;
        let is_usual = task.problem.algorithm.method.is_maximum()
            && self.room.len() == 1
            && task.problem.epsilon_decay().is_none()
            && !task.follows_episodes();
        let usual_policy =
            task.problem.policy.epsilon().filter(|_| is_usual).map(EpsilonGreedy::new);
        let indices = RandomBuffer::take_from_each(&mut self.buffers, isa, steps);
        let taken = indices.len() as u64;
        match usual_policy {
            Some(policy) => run!(isa, self.take_usual_steps(policy, indices, remaining)),
            None => run!(isa, {
                for (taken, index) in indices.enumerate() {
                    for learner in 0..self.learners.len() {
                        self.take_step(learner, index, remaining - taken as f64);
                    }
                }
            }),
        }
        taken
    }

    fn totals(&self, learner: usize) -> Totals {
        let Learner { weights, trajectory, .. } = &self.learners[learner];
        Totals {
            values: self.features.table(&weights.map(|weight| weight[0])),
            weighted_changes: self.features.table(&weights.map(|weight| weight[1])),
            visits: trajectory.visits.clone(),
            ..Totals::default()
        }
    }

    fn reset_sums(&mut self) {
        for learner in &mut self.learners {
            learner.trajectory.visits.fill(0.0);
            for weight in &mut learner.weights[..self.features.dimension()] {
                weight[1] = 0.0;
            }
        }
    }
}

impl<I: Isa> MdpLearners for Independent<'_, I> {
    fn records(&self, learner: usize) -> &Records {
        &self.learners[learner].trajectory.records
    }
}
