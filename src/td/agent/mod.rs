//! Learners with a state of their own.

mod one_step;
mod rng;
mod step_size;
mod tables;

pub(crate) use one_step::{OneStep, table_and_tie_break};
pub(crate) use rng::AgentRng;
pub(crate) use step_size::StepSize;
pub(crate) use tables::Tables;

use super::Sampling;

/// One transition of the environment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Experience {
    pub state: usize,
    pub action: usize,
    pub reward: f64,
    /// `None` if the episode has terminated.
    pub next: Option<usize>,
    /// The action that was drawn for the next step, if the agent samples by [`Sampling::StateAction`].
    pub next_action: Option<usize>,
    /// Whether the time limit ends the episode here. `next` is still to be bootstrapped from.
    #[cfg_attr(not(test), expect(dead_code, reason = "only agents with traces need it"))]
    pub is_truncated: bool,
}

/// Any tabular learner. The reference engine plays the behaviour policy on its acting values, hands it each transition,
/// and averages the mean of its tables.
pub(crate) trait Agent {
    /// What one learner keeps beside its tables, such as a target table, traces or a replay buffer.
    type State;

    fn tables(&self) -> usize;

    fn sampling(&self) -> Sampling;

    fn start(&self, tables: &Tables<'_>) -> Self::State;

    /// The value of an action that the policy acts on.
    fn acting_value(&self, tables: &Tables<'_>, state: usize, action: usize) -> f64;

    /// Learns from one transition. It may change any cells, through [`Tables::add`]. All its randomness must come from
    /// `bits`, so that every method sees the same draws of the environment.
    fn update(
        &self,
        own: &mut Self::State,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        bits: &mut AgentRng,
    );
}
