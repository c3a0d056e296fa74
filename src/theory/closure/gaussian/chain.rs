//! A method's steps, grouped by the few rows of the table that each depends on.

use std::collections::BTreeMap;

use crate::td::rows::coordinate;
use crate::td::{Problem, Sampling};

/// What an update bootstraps from.
#[derive(Clone, Copy)]
pub(super) enum Onward {
    Nothing,
    /// The method's v of this state, for this table.
    Value {
        state: usize,
        table: usize,
    },
    /// One coordinate of the deciding state's row, as in SARSA.
    Cell(usize),
}

/// One way for a step to go, once an action has been drawn.
pub(super) struct Event {
    /// That action, within the deciding state's row.
    pub action: usize,
    pub probability: f64,
    /// The next chain state, where one past the last stands for a restart.
    pub to: usize,
    /// The coordinate that is updated.
    pub coordinate: usize,
    pub reward: f64,
    pub noise_variance: f64,
    pub onward: Onward,
}

/// The steps from chain state `from` whose action is drawn from the row of `state`.
pub(super) struct Decision {
    pub from: usize,
    pub state: usize,
    /// By the one other state whose row they read, if any.
    pub events: BTreeMap<Option<usize>, Vec<Event>>,
}

pub(super) struct Chain {
    pub states: usize,
    pub decisions: Vec<Decision>,
}

impl Chain {
    /// The number of chain states and of events, without building them.
    pub fn size(problem: &Problem<'_>) -> (usize, usize) {
        let dynamics = &problem.dynamics;
        if problem.algorithm.sampling() != Sampling::StateAction {
            return (dynamics.states(), dynamics.all_outcomes().len() * problem.algorithm.tables());
        }
        let restart: usize =
            dynamics.start.iter().map(|&(state, _)| dynamics.row(state).len()).sum();
        let events = dynamics
            .all_outcomes()
            .iter()
            .map(|outcome| outcome.next.map_or(restart, |next| dynamics.row(next).len()));
        (dynamics.entries(), events.sum())
    }

    pub fn of(problem: &Problem<'_>) -> Self {
        let states = Self::size(problem).0;
        let decisions = match problem.algorithm.sampling() {
            Sampling::StateAction => {
                (0..states).flat_map(|entry| from_pair(problem, entry)).collect()
            }
            Sampling::State | Sampling::Sweep => {
                (0..states).map(|state| from_state(problem, state)).collect()
            }
        };
        Self { states, decisions }
    }
}

fn from_state(problem: &Problem<'_>, state: usize) -> Decision {
    let dynamics = &problem.dynamics;
    let tables = problem.algorithm.tables();
    let row = dynamics.row(state);
    let mut events = BTreeMap::<_, Vec<_>>::new();
    for (action, entry) in row.clone().enumerate() {
        for outcome in dynamics.outcomes(entry) {
            events.entry(outcome.next.filter(|&next| next != state)).or_default().extend(
                (0..tables).map(|table| Event {
                    action,
                    probability: outcome.probability / tables as f64,
                    to: outcome.next.unwrap_or(dynamics.states()),
                    coordinate: coordinate(&row, tables, table, action),
                    reward: outcome.reward,
                    noise_variance: outcome.noise.variance(),
                    onward: outcome
                        .next
                        .map_or(Onward::Nothing, |state| Onward::Value { state, table }),
                }),
            );
        }
    }
    Decision { from: state, state, events }
}

fn from_pair(problem: &Problem<'_>, entry: usize) -> impl Iterator<Item = Decision> {
    let dynamics = &problem.dynamics;
    let mut by_landing = BTreeMap::<usize, Vec<Event>>::new();
    for outcome in dynamics.outcomes(entry) {
        for (state, share) in dynamics.next_states(outcome) {
            by_landing.entry(state).or_default().extend(dynamics.row(state).enumerate().map(
                |(action, next)| Event {
                    action,
                    probability: outcome.probability * share,
                    to: next,
                    coordinate: entry,
                    reward: outcome.reward,
                    noise_variance: outcome.noise.variance(),
                    onward: if outcome.next.is_some() {
                        Onward::Cell(next)
                    } else {
                        Onward::Nothing
                    },
                },
            ));
        }
    }
    let own = dynamics.state_of(entry);
    by_landing.into_iter().map(move |(state, events)| Decision {
        from: entry,
        state,
        events: [((own != state).then_some(own), events)].into(),
    })
}
