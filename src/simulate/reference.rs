//! The reference engine: the textbook loop, for any agent. It defines what the fast engine must compute.

use super::driver::Learners;
use super::engine::{MdpLearners, Records, Task};
use super::exploration::Exploration;
use super::history::Totals;
use super::random::{RandomBuffer, StepDraws};
use super::sampler::Observation;
use super::vector::Portable;
use crate::sa::Stream;
use crate::td::agent::{AveragedTable, Experience, RunningAgent, StepSize, Tables};
use crate::td::policy::Behaviour;
use crate::td::{Policy, Problem, Sampling};

pub(super) struct Reference<'a> {
    task: Task<'a>,
    /// By replica.
    buffers: Vec<RandomBuffer<'a>>,
    /// By replica, with `averaged-greedy`. Otherwise empty.
    averaged_tables: Vec<AveragedTable>,
    learners: Vec<Learner<'a>>,
}

struct Learner<'a> {
    agent: Box<dyn RunningAgent + 'a>,
    tables: Tables<'a>,
    step_size: StepSize,
    exploration: Exploration,
    state: usize,
    /// Those of the state in which an action was last chosen.
    acting_values: Vec<f64>,
    /// The action to play there, if it is settled already: SARSA has drawn it, or a sweep has come to it.
    planned_action: Option<usize>,
    records: Records,
    /// By entry, since the last stop.
    visits: Vec<f64>,
}

impl<'a> Reference<'a> {
    pub fn new(task: Task<'a>, streams: &[Stream]) -> Self {
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let Problem { algorithm, policy, dynamics, .. } = task.problem;
        let mut averaged_tables = Vec::new();
        let mut learners = Vec::new();
        for (buffer, stream) in buffers.iter().zip(streams) {
            let initial = task.initial_values(stream);
            if algorithm.is_averaged_greedy() {
                averaged_tables.push(AveragedTable::new(dynamics, policy, &initial));
            }
            for level in 0..task.schedule.rates.len() {
                learners.push(Learner::new(task, level, &initial, buffer.first_state));
            }
        }
        Self { task, buffers, averaged_tables, learners }
    }
}

impl<'a> Learner<'a> {
    fn new(task: Task<'a>, level: usize, initial: &[f64], first_state: usize) -> Self {
        let Problem { algorithm, policy, dynamics, .. } = task.problem;
        let tables = Tables::new(dynamics, initial.to_vec());
        let is_sweep = algorithm.sampling() == Sampling::Sweep;
        Self {
            agent: algorithm.start(policy, &tables),
            acting_values: Vec::new(),
            step_size: task.step_size(level),
            exploration: Exploration::new(task.problem),
            tables,
            state: if is_sweep { 0 } else { first_state },
            planned_action: is_sweep.then_some(0),
            records: task.records(level),
            visits: vec![0.0; task.schedule.table.len()],
        }
    }

    fn choose(
        &mut self,
        task: Task<'_>,
        averaged: Option<&AveragedTable>,
        state: usize,
        bits: u64,
    ) -> usize {
        let policy = self.exploration.policy_in(state).unwrap_or(&task.problem.policy);
        if let Some(averaged) = averaged {
            averaged.row(state).clone_into(&mut self.acting_values);
            return averaged.action(policy, state, bits);
        }
        self.agent.acting_values(&self.tables, state, &mut self.acting_values);
        policy.sample(task.problem.dynamics.row(state).start, &self.acting_values, bits)
    }

    /// Returns the entry that was played.
    fn step(
        &mut self,
        task: Task<'_>,
        averaged: Option<&AveragedTable>,
        draws: StepDraws<'_>,
    ) -> usize {
        let dynamics = &task.problem.dynamics;
        let is_sweep = task.problem.algorithm.sampling() == Sampling::Sweep;
        let draws_next_action = task.problem.algorithm.sampling() == Sampling::StateAction;

        // Act. SARSA spends a step's action bits on the next action, so a first action takes the extra ones.
        let state = self.state;
        let bits = if draws_next_action { draws.extra_bits().draw() } else { draws.action_bits };
        let action =
            self.planned_action.unwrap_or_else(|| self.choose(task, averaged, state, bits));
        let entry = dynamics.row(state).start + action;
        self.exploration.count_step_from(state);

        // Observe.
        let observation = task.sampler.view().draw(draws).observe(entry);
        let Observation { reward, next: reached, .. } = observation;
        let next = (reached != task.sampler.terminal).then_some(reached);
        let is_truncated = !is_sweep && self.records.episodes.record(entry, reward, next.is_none());
        let next_state = next.unwrap_or(draws.restart);
        let next_action =
            draws_next_action.then(|| self.choose(task, averaged, next_state, draws.action_bits));

        // Count.
        self.visits[entry] += 1.0;
        self.records.transitions.count(Portable, observation);
        if let Some(control) = task.control {
            let mut td_error = control.td_error(entry, reward, reached);
            if let Some(pair) = next.zip(next_action) {
                let row = &self.acting_values;
                td_error += control.next_action_term(task.problem, pair, row, &mut row.clone());
            }
            self.records.control_sums[entry] += td_error;
        }

        // Learn.
        let decayed = self.exploration.policy_in(next_state);
        let next_epsilon = decayed.and_then(Policy::epsilon);
        let experience =
            Experience { state, action, reward, next, next_action, is_truncated, next_epsilon };
        let rng = &mut draws.extra_bits();
        if let Some(averaged) = averaged {
            let policy = decayed.unwrap_or(&task.problem.policy);
            let expected_under = task.problem.algorithm.is_expected_sarsa().then_some(policy);
            averaged.update(expected_under, &mut self.tables, experience, &mut self.step_size, rng);
        } else {
            self.agent.update(&mut self.tables, experience, &mut self.step_size, rng);
        }

        // Move on.
        self.step_size.end_step(next.is_none() || is_truncated);
        if is_sweep {
            let following = (entry + 1) % dynamics.entries();
            self.state = dynamics.state_of(following);
            self.planned_action = Some(following - dynamics.row(self.state).start);
        } else if is_truncated {
            self.state = draws.restart;
            self.planned_action = None;
        } else {
            self.state = next_state;
            self.planned_action = next_action;
        }
        entry
    }
}

impl Learners for Reference<'_> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let replicas = self.learners.chunks_mut(self.task.schedule.rates.len());
        let Problem { policy, dynamics, .. } = self.task.problem;
        for (replica, (learners, buffer)) in replicas.zip(&mut self.buffers).enumerate() {
            for step in 0..steps {
                let index = buffer.take(Portable, 1).start;
                let averaged = self.averaged_tables.get(replica);
                let mut entry = 0;
                for learner in learners.iter_mut() {
                    learner.tables.remaining = remaining - step as f64;
                    entry = learner.step(self.task, averaged, buffer.draws(index));
                }
                // All learners have played that entry, because they read the same table and the same random numbers.
                if let Some(averaged) = self.averaged_tables.get_mut(replica) {
                    averaged.follow(
                        policy,
                        dynamics.state_of(entry),
                        entry,
                        learners[0].tables.get(entry),
                    );
                }
            }
        }
        steps
    }

    fn totals(&self, learner: usize) -> Totals {
        let averaged = self.averaged_tables.get(learner / self.task.schedule.rates.len());
        let learner = &self.learners[learner];
        Totals {
            values: learner.tables.values.clone(),
            weighted_changes: learner.tables.weighted_changes.clone(),
            visits: learner.visits.clone(),
            control_sums: learner.records.control_sums.clone(),
            greedy_actions: averaged.map_or_else(Vec::new, AveragedTable::greedy_actions),
        }
    }

    fn reset_sums(&mut self) {
        for learner in &mut self.learners {
            learner.tables.weighted_changes.fill(0.0);
            learner.visits.fill(0.0);
            learner.records.control_sums.fill(0.0);
        }
    }
}

impl MdpLearners for Reference<'_> {
    fn records(&self, learner: usize) -> &Records {
        &self.learners[learner].records
    }
}
