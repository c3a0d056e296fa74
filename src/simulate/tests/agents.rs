//! An agent with a state of its own, which changes many entries in a step, in the reference engine.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::{are_close, histories};
use crate::mdp::Mdp;
use crate::sa::replica_streams;
use crate::simulate::reference::Reference;
use crate::simulate::simulator::follow;
use crate::simulate::{EpisodeLog, History, Schedule, Simulator};
use crate::td::agent::AgentRng;
use crate::td::agent::{Agent, Experience};
use crate::td::agent::{StepSize, Tables};
use crate::td::{Problem, Rate, Sampling};

const STEPS: u64 = 3000;

/// SARSA(λ) with accumulating traces. It also adds up every iterate in full, which the engine must not need to.
struct SarsaLambda<'a> {
    discount: f64,
    lambda: f64,
    sum_of_iterates: &'a RefCell<Vec<f64>>,
}

impl Agent for SarsaLambda<'_> {
    /// The trace of each cell.
    type State = Vec<f64>;

    fn tables(&self) -> usize {
        1
    }

    fn sampling(&self) -> Sampling {
        Sampling::StateAction
    }

    fn start(&self, tables: &Tables<'_>) -> Vec<f64> {
        vec![0.0; tables.values.len()]
    }

    fn acting_value(&self, tables: &Tables<'_>, state: usize, action: usize) -> f64 {
        tables.get(tables.cell(0, state, action))
    }

    fn update(
        &self,
        traces: &mut Vec<f64>,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        _: &mut AgentRng,
    ) {
        let played = tables.cell(0, experience.state, experience.action);
        let value = match experience.next.zip(experience.next_action) {
            Some((next, next_action)) => self.acting_value(tables, next, next_action),
            None => 0.0,
        };
        let td_error = experience.reward + self.discount * value - tables.get(played);
        let alpha = step_size.for_update_of(played);
        let has_ended = experience.next.is_none() || experience.is_truncated;
        traces[played] += 1.0;
        for (cell, trace) in traces.iter_mut().enumerate() {
            tables.add(cell, alpha * td_error * *trace);
            *trace *= if has_ended { 0.0 } else { self.discount * self.lambda };
            self.sum_of_iterates.borrow_mut()[cell] += tables.get(cell);
        }
    }
}

/// The histories of SARSA(λ) and of SARSA, and the mean of the first one's iterates as it summed them itself.
fn with_and_without_traces(lambda: f64, time_limit: u64) -> (History, History, Vec<f64>) {
    let mdp = Mdp::load("van-hasselt-3x3").unwrap();
    let sarsa = "sarsa".parse().unwrap();
    let problem = Problem::new(&mdp, &sarsa, &Default::default(), Some(time_limit)).unwrap();
    let table = vec![0.0; mdp.q_star().len()];
    let schedule = Schedule {
        rates: &[Rate::Constant(0.1)],
        table: &table,
        stops: &[700, STEPS],
        snapshots: &[],
        counted_stops: &[],
        episode_log: EpisodeLog::default(),
    };
    let simulator = Simulator::new(&problem);
    let task = simulator.task(schedule);
    let sum_of_iterates = &RefCell::new(table.clone());
    let agent = SarsaLambda { discount: problem.dynamics.discount, lambda, sum_of_iterates };
    let mut engine = Reference::new(task, agent, &replica_streams(1, 1));
    let traced = follow(&mut engine, task, 1, 1, &|_| ControlFlow::Continue(())).unwrap().remove(0);
    let mean = sum_of_iterates.borrow().iter().map(|sum| sum / STEPS as f64).collect();
    (traced, histories(&simulator, &schedule, 1).remove(0), mean)
}

#[test]
fn the_average_follows_every_change_of_a_step() {
    let (traced, plain, mean) = with_and_without_traces(0.8, 20);
    assert!(are_close(&traced.mean(0..STEPS), &mean));
    assert!(!are_close(&plain.mean(0..STEPS), &mean));
}

#[test]
fn traces_that_vanish_after_every_step_give_sarsa() {
    for (lambda, time_limit) in [(0.0, 20), (0.8, 1)] {
        let (traced, plain, _) = with_and_without_traces(lambda, time_limit);
        assert!(traced == plain, "λ = {lambda}, time limit {time_limit}");
    }
}
