//! A temporal-difference method as stochastic approximation with θ-dependent Markov noise.

use super::backup::Properties;
use super::backup::equally_likely_values;
use super::next_state::NextState;
use super::rows::{Rows, coordinate, entries_of_coordinates};
use super::{Algorithm, Policy, Problem, ProblemError, Sampling};
use crate::mdp::Mdp;
use crate::sa::{Model, Outcomes, Scalar};

/// A method learning an MDP under a policy, as a [`Model`].
///
/// θ holds the method's tables, and the chain is the MDP's state. An outcome is an action, drawn
/// from the current table, together with one of its transitions and the table to update; that is how
/// the chain's kernel comes to depend on θ. Its increment is the TD error, placed at the entry played. On
/// entering a terminal state the bootstrap value is 0, and the chain moves to a start state within
/// the same step.
///
/// For SARSA the chain is the (state, action) pair, and an outcome includes the next action.
///
/// θ covers the entries of the recurrent states only, because any other entry stops being
/// updated and has no limit. For most MDPs that is every entry.
#[derive(Clone, Debug)]
pub struct TdModel {
    problem: Problem<'static>,
    entries: Vec<usize>,
}

impl TdModel {
    /// Needs an MDP with one recurrent class, and a method that follows a trajectory.
    pub fn new(mdp: &Mdp, algorithm: &Algorithm, policy: &Policy) -> Result<Self, ProblemError> {
        if algorithm.sampling() == Sampling::Sweep {
            return Err(ProblemError::Synchronous);
        }
        if algorithm.has_own_state() || algorithm.is_averaged_greedy() {
            return Err(ProblemError::OwnState(algorithm.to_string()));
        }
        let problem = Problem::new(mdp, algorithm, policy, None)?;
        let structure = problem.structure();
        Ok(Self::on(
            &problem,
            structure.only_class().ok_or(ProblemError::SeveralClasses(structure.classes.len()))?,
        ))
    }

    pub(crate) fn on_all_of(problem: &Problem<'_>) -> Self {
        Self::on(problem, &(0..problem.dynamics.states()).collect::<Vec<_>>())
    }

    fn on(problem: &Problem<'_>, class: &[usize]) -> Self {
        let (problem, positions) = problem.restricted_to(class);
        let entries = entries_of_coordinates(&problem.dynamics, problem.algorithm.tables())
            .map(|entry| positions[entry])
            .collect();
        Self { problem, entries }
    }

    /// For each coordinate of θ, its position in [`Mdp::entries`]. With several tables each
    /// position stands once for each, and the reported value is their mean.
    pub fn entries(&self) -> &[usize] {
        &self.entries
    }

    /// The method's fixed point as a θ, from the MDP's own solver.
    pub fn fixed_point(&self) -> Vec<f64> {
        let problem = &self.problem;
        entries_of_coordinates(&problem.dynamics, problem.algorithm.tables())
            .map(|entry| problem.fixed_point[entry])
            .collect()
    }

    fn rows<'a, T: Scalar>(&self, q: &'a [T], state: usize) -> Rows<'a, T> {
        Rows::within(q, self.problem.dynamics.row(state), self.problem.algorithm.tables())
    }

    /// The entries of a state, with the probabilities that they are played.
    fn actions<T: Scalar>(&self, q: &[T], state: usize) -> impl Iterator<Item = (usize, T)> {
        let rows = self.rows(q, state);
        let seen = |action| self.problem.algorithm.method.acting_value(rows.across(action));
        let row: Vec<T> = (0..rows.actions()).map(seen).collect();
        self.problem.dynamics.row(state).zip(self.problem.probabilities(state, &row))
    }

    /// The equally likely values that an update of `table` bootstraps from.
    fn bootstrap<T: Scalar>(&self, q: &[T], next: Option<usize>, table: usize) -> Vec<T> {
        let Some(next) = next else { return vec![T::from(0.0)] };
        let next = NextState::new(self.rows(q, next), table, &self.problem.policy);
        equally_likely_values(&self.problem.algorithm.method, next).collect()
    }

    /// δ = r + γ v(Q(s′, ·)) − Q(s, a), from the chain state s.
    fn state_outcomes<T: Scalar>(&self, q: &[T], state: usize, out: &mut Outcomes<T>) {
        let dynamics = &self.problem.dynamics;
        let tables = self.problem.algorithm.tables();
        let row = dynamics.row(state);
        for (entry, played) in self.actions(q, state) {
            for (outcome, table) in dynamics
                .outcomes(entry)
                .iter()
                .flat_map(|outcome| (0..tables).map(move |table| (outcome, table)))
            {
                let updated = coordinate(&row, tables, table, entry - row.start);
                let values = self.bootstrap(q, outcome.next, table);
                let probability = played * (outcome.probability / (tables * values.len()) as f64);
                for &value in &values {
                    let delta = value * dynamics.discount + outcome.reward - q[updated];
                    for (next, share) in dynamics.next_states(outcome) {
                        out.add(probability * share, next)
                            .mean(updated, delta)
                            .noise(outcome.noise, [(updated, 1.0)]);
                    }
                }
            }
        }
    }

    /// δ = r + γ Q(s′, a′) − Q(s, a), from the chain state (s, a). The first action after a restart
    /// is drawn before the update too.
    fn pair_outcomes<T: Scalar>(&self, q: &[T], entry: usize, out: &mut Outcomes<T>) {
        let dynamics = &self.problem.dynamics;
        for outcome in dynamics.outcomes(entry) {
            let discount = if outcome.next.is_some() { dynamics.discount } else { 0.0 };
            for (state, share) in dynamics.next_states(outcome) {
                for (next, played) in self.actions(q, state) {
                    let delta = q[next] * discount + outcome.reward - q[entry];
                    out.add(played * (outcome.probability * share), next)
                        .mean(entry, delta)
                        .noise(outcome.noise, [(entry, 1.0)]);
                }
            }
        }
    }

    fn follows_pairs(&self) -> bool {
        self.problem.algorithm.sampling() == Sampling::StateAction
    }
}

impl Model for TdModel {
    fn dimension(&self) -> usize {
        self.entries.len()
    }

    fn states(&self) -> usize {
        if self.follows_pairs() {
            self.problem.dynamics.entries()
        } else {
            self.problem.dynamics.states()
        }
    }

    fn outcomes<T: Scalar>(&self, q: &[T], state: usize, out: &mut Outcomes<T>) {
        if self.follows_pairs() {
            self.pair_outcomes(q, state, out)
        } else {
            self.state_outcomes(q, state, out)
        }
    }

    fn start(&self, q: &[f64]) -> Vec<(usize, f64)> {
        let start = &self.problem.dynamics.start;
        if !self.follows_pairs() {
            return start.clone();
        }
        start
            .iter()
            .flat_map(|&(state, p)| {
                self.actions(q, state).map(move |(entry, played)| (entry, p * played))
            })
            .collect()
    }
}
