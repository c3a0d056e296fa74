//! The MDP as users see it: dynamics, names and Q*.

use std::sync::Arc;

use super::best_actions::best_two;
use super::error::MdpError;
use super::limits::{check_fraction, check_scale};
use super::origin::{GridMap, Origin, unused_end};
use super::solve::{SolveError, solve};
use super::{Dynamics, Features, MdpErrorKind};
use crate::message::Message;

/// A validated tabular MDP with a finite Q*.
///
/// An *entry* is a (state, action) pair of a non-terminal state. Every table in this crate is a
/// vector in the order of [`Mdp::entries`].
#[derive(Clone, Debug)]
pub struct Mdp {
    name: String,
    states: Vec<String>,
    /// The action of each entry.
    actions: Vec<String>,
    dynamics: Dynamics,
    q_star: Vec<f64>,
    /// `None` if it is learnt with a table.
    pub(crate) features: Option<Arc<Features>>,
    pub(super) origin: Origin,
}

/// Whichever files they came from.
impl PartialEq for Mdp {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.states, &self.actions, &self.dynamics)
            == (&other.name, &other.states, &other.actions, &other.dynamics)
            && self.features == other.features
    }
}

impl Mdp {
    pub(super) fn new(
        name: String,
        states: Vec<String>,
        actions: Vec<String>,
        dynamics: Dynamics,
    ) -> Result<Self, MdpError> {
        check_fraction(dynamics.discount, || "the discount".into())
            .map_err(|kind| kind.in_field("discount"))?;
        check_scale(&dynamics)?;
        let q_star = solve(&dynamics).map_err(|error| {
            match error {
                SolveError::NeverEnds(state) => MdpErrorKind::NeverEnds(states[state].clone()),
                SolveError::Unbounded(state) => {
                    MdpErrorKind::UnboundedReward(states[state].clone())
                }
                SolveError::IllConditioned => MdpErrorKind::IllConditioned,
            }
            .in_field("discount")
        })?;
        Ok(Self {
            name,
            states,
            actions,
            dynamics,
            q_star,
            features: None,
            origin: Origin::default(),
        })
    }

    /// The name that the environment gives itself.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// γ.
    pub fn discount(&self) -> f64 {
        self.dynamics.discount
    }

    /// The names of the non-terminal states.
    pub fn states(&self) -> &[String] {
        &self.states
    }

    /// The (state, action) names of the entries. Those of one state are consecutive.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        (0..self.actions.len()).map(|entry| self.entry(entry))
    }

    /// Q*, to near machine precision. Tied optimal actions have exactly equal values.
    pub fn q_star(&self) -> &[f64] {
        &self.q_star
    }

    /// V* = max Q*, averaged over the start distribution.
    pub fn start_value(&self) -> f64 {
        self.start_value_of(&self.q_star)
    }

    /// E[maxₐ Q(s₀, a)] over the start states, for any table.
    pub(crate) fn start_value_of(&self, table: &[f64]) -> f64 {
        let value = |state: usize| table[best_two(table, self.dynamics.row(state)).0];
        self.dynamics.start.iter().map(|&(state, p)| p * value(state)).sum()
    }

    /// For each of [`Mdp::states`], by how much the best action beats the second best: exactly 0
    /// at a tie, and `None` where there is only one action.
    pub fn action_gaps(&self) -> Vec<Option<f64>> {
        let gap =
            |(best, second): (usize, Option<usize>)| Some(self.q_star[best] - self.q_star[second?]);
        self.dynamics.rows().map(|row| gap(best_two(&self.q_star, row))).collect()
    }

    /// What was assumed in importing it, in sentences. Results repeat them as warnings.
    pub fn assumptions(&self) -> Vec<String> {
        self.assumed().iter().map(Message::to_string).collect()
    }

    /// The same, with the options that they name as data.
    pub fn assumed(&self) -> &[Message] {
        &self.origin.assumptions
    }

    /// The names of the terminal states, where its file gave them any.
    pub fn terminal_states(&self) -> &[String] {
        &self.origin.terminal
    }

    pub(crate) fn arguments(&self) -> &[String] {
        &self.origin.arguments
    }

    pub(crate) fn grid_map(&self) -> Option<GridMap> {
        self.origin.grid.as_ref().map(|grid| grid.map.clone())
    }

    /// Names for the terminal states, and the one that each ending outcome enters, in order. Where those run out, the first.
    pub(super) fn ends(&self) -> (Vec<String>, impl Iterator<Item = usize>) {
        let Origin { terminal, ends, .. } = &self.origin;
        let needs_one =
            terminal.is_empty() && self.dynamics().all_outcomes().iter().any(|o| o.next.is_none());
        let names = if needs_one {
            vec![unused_end(|name| self.states().iter().any(|state| state == name))]
        } else {
            terminal.clone()
        };
        (names, ends.iter().map(|&end| end as usize))
    }

    pub(crate) fn entry(&self, entry: usize) -> (&str, &str) {
        (&self.states[self.dynamics.state_of(entry)], &self.actions[entry])
    }

    pub(crate) fn dynamics(&self) -> &Dynamics {
        &self.dynamics
    }
}
