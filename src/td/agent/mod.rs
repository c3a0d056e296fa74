//! Learners with a state of their own.

mod averaged_greedy;
mod modifiers;
mod one_step;
mod own_numbers;
mod replay;
mod rng;
mod step_size;
mod tables;
mod target_table;
mod traces;

use std::borrow::Borrow;

pub(crate) use averaged_greedy::{Average, AveragedTable};
pub(crate) use modifiers::Modifiers;
pub(crate) use one_step::{OneStep, table_and_tie_break};
pub use rng::AgentRng;
pub use step_size::StepSize;
pub use tables::Tables;

/// One transition of the environment. States are numbered as in [`Mdp::states`](crate::Mdp::states), and actions from 0
/// within their state.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Experience {
    /// s.
    pub state: usize,
    /// a.
    pub action: usize,
    /// r.
    pub reward: f64,
    /// s′, or `None` if the episode has terminated.
    pub next: Option<usize>,
    /// The action of the next step, if the agent [needs it](Agent::needs_next_action).
    pub next_action: Option<usize>,
    /// Whether the time limit ends the episode here. `next` is still to be bootstrapped from.
    pub is_truncated: bool,
    /// If ε decays: its value in s′ at the time of this step, for a v that depends on the policy.
    pub(crate) next_epsilon: Option<f64>,
}

/// Any tabular learner, with a state of its own.
///
/// qbias plays the behaviour policy on its acting values, hands it each transition, and averages the mean of its tables over
/// time. [`Algorithm::from_agent`](crate::Algorithm::from_agent) makes it a method, and `examples/own_agent.rs` is a whole
/// example.
pub trait Agent {
    /// What one learner keeps beside its tables, such as a target table, traces or a replay buffer.
    type State;

    /// The state of a new learner. There is one for each replica and step size.
    fn start(&self, tables: &Tables<'_>) -> Self::State;

    /// Learns from one transition. It may change any coordinates, through [`Tables::add`]. All its randomness must come from
    /// `rng`, so that a seed gives the same result every time.
    fn update(
        &self,
        own: &mut Self::State,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    );

    /// Its number of tables.
    fn tables(&self) -> usize {
        1
    }

    /// Whether the next action is to be drawn before the update, as for SARSA.
    fn needs_next_action(&self) -> bool {
        false
    }

    /// The value of an action that the policy acts on: by default, the mean of the tables.
    fn acting_value(&self, tables: &Tables<'_>, state: usize, action: usize) -> f64 {
        tables.rows(state).across(action).sum::<f64>() / self.tables() as f64
    }
}

/// An agent together with its state.
pub(crate) trait RunningAgent {
    /// Replaces `values` by the acting values of a state.
    fn acting_values(&mut self, tables: &Tables<'_>, state: usize, values: &mut Vec<f64>);

    fn update(
        &mut self,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    );
}

/// `H` is the agent, or a reference to it.
struct Running<A: Agent, H> {
    agent: H,
    own: A::State,
}

impl<A: Agent, H: Borrow<A>> RunningAgent for Running<A, H> {
    fn acting_values(&mut self, tables: &Tables<'_>, state: usize, values: &mut Vec<f64>) {
        values.clear();
        for action in 0..tables.rows(state).actions() {
            values.push(self.agent.borrow().acting_value(tables, state, action));
        }
    }

    fn update(
        &mut self,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    ) {
        self.agent.borrow().update(&mut self.own, tables, experience, step_size, rng);
    }
}

pub(super) fn started<'a, A: Agent + 'a>(
    agent: A,
    tables: &Tables<'_>,
) -> Box<dyn RunningAgent + 'a> {
    Box::new(Running::<A, A> { own: agent.start(tables), agent })
}

/// An [`Agent`] without the type of its state, so that it can be stored.
pub(super) trait AnyAgent: Send + Sync {
    fn tables(&self) -> usize;

    fn needs_next_action(&self) -> bool;

    fn start(&self, tables: &Tables<'_>) -> Box<dyn RunningAgent + '_>;
}

impl<A: Agent + Send + Sync> AnyAgent for A {
    fn tables(&self) -> usize {
        Agent::tables(self)
    }

    fn needs_next_action(&self) -> bool {
        Agent::needs_next_action(self)
    }

    fn start(&self, tables: &Tables<'_>) -> Box<dyn RunningAgent + '_> {
        Box::new(Running::<A, &A> { own: Agent::start(self, tables), agent: self })
    }
}
