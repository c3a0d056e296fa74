//! A temporal-difference method as stochastic approximation with θ-dependent Markov noise.

use std::borrow::Cow;

use super::backup::Properties;
use super::backup::equally_likely_values;
use super::next_state::NextState;
use super::rows::{Rows, coordinate, entries_of_coordinates};
use super::{Algorithm, Policy, Problem, ProblemError, Sampling};
use crate::mdp::{Mdp, Term};
use crate::sa::{Increment, Model, Noise, Outcomes, Scalar};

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
/// updated and has no limit. For most MDPs that is every entry. If the MDP has features, θ holds their weights, and an increment is δ φ(s, a).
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
        if problem.features.is_some() {
            return Ok(Self::with_features(problem));
        }
        let structure = problem.structure();
        Ok(Self::on(
            &problem,
            structure.only_class().ok_or(ProblemError::SeveralClasses(structure.classes.len()))?,
        ))
    }

    pub(super) fn with_features(problem: Problem<'_>) -> Self {
        let Problem { dynamics, algorithm, policy, fixed_point, features, settling, .. } = problem;
        let tabular = Problem::q_learning_on(Cow::Owned(dynamics.into_owned()), fixed_point);
        Self {
            problem: Problem { algorithm, policy, features, settling, ..tabular },
            entries: Vec::new(),
        }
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
    /// position stands once for each, and the reported value is their mean. Empty with features.
    pub fn entries(&self) -> &[usize] {
        &self.entries
    }

    /// The method's fixed point as a θ, from the MDP's own solver. Empty if features leave it none.
    pub fn fixed_point(&self) -> Vec<f64> {
        let problem = &self.problem;
        if let Some(settling) = &problem.settling {
            return settling.root.as_ref().map_or_else(Vec::new, |root| root.weights.clone());
        }
        entries_of_coordinates(&problem.dynamics, problem.algorithm.tables())
            .map(|entry| problem.fixed_point[entry])
            .collect()
    }

    /// A state's values, table by table.
    fn values<'a, T: Scalar>(&self, q: &'a [T], state: usize) -> Cow<'a, [T]> {
        let row = self.problem.dynamics.row(state);
        let tables = self.problem.algorithm.tables();
        match &self.problem.features {
            Some(features) => row.map(|entry| features.value(entry, q)).collect(),
            None => Cow::Borrowed(&q[row.start * tables..row.end * tables]),
        }
    }

    fn rows<'a, T: Scalar>(&self, values: &'a [T], state: usize) -> Rows<'a, T> {
        Rows::new(values, self.problem.dynamics.row(state), self.problem.algorithm.tables())
    }

    /// That of a coordinate of the tables.
    fn value<T: Scalar>(&self, q: &[T], coordinate: usize) -> T {
        self.problem
            .features
            .as_ref()
            .map_or_else(|| q[coordinate], |features| features.value(coordinate, q))
    }

    /// Makes the `increment` that of an update of this coordinate of the tables.
    fn update<T: Scalar>(
        &self,
        increment: Increment<'_, T>,
        coordinate: usize,
        delta: T,
        noise: Noise,
    ) {
        match &self.problem.features {
            Some(features) => {
                along_features(increment, features.row(coordinate), 1.0, delta, noise)
            }
            None => {
                increment.mean(coordinate, delta).noise(noise, [(coordinate, 1.0)]);
            }
        }
    }

    /// The entries of a state, with the probabilities that they are played.
    fn actions<T: Scalar>(&self, q: &[T], state: usize) -> impl Iterator<Item = (usize, T)> {
        let values = self.values(q, state);
        let rows = self.rows(&values, state);
        let seen = |action| self.problem.algorithm.method.acting_value(rows.across(action));
        let row: Vec<T> = (0..rows.actions()).map(seen).collect();
        self.problem.dynamics.row(state).zip(self.problem.probabilities(state, &row))
    }

    /// The equally likely values that an update of `table` bootstraps from.
    fn bootstrap<T: Scalar>(&self, q: &[T], next: Option<usize>, table: usize) -> Vec<T> {
        let Some(next) = next else { return vec![T::from(0.0)] };
        let values = self.values(q, next);
        let next = NextState::new(self.rows(&values, next), table, &self.problem.policy);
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
                    let delta = value * dynamics.discount + outcome.reward - self.value(q, updated);
                    for (next, share) in dynamics.next_states(outcome) {
                        self.update(
                            out.add(probability * share, next),
                            updated,
                            delta,
                            outcome.noise,
                        );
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
                    let delta =
                        self.value(q, next) * discount + outcome.reward - self.value(q, entry);
                    let increment = out.add(played * (outcome.probability * share), next);
                    self.update(increment, entry, delta, outcome.noise);
                }
            }
        }
    }

    fn follows_pairs(&self) -> bool {
        self.problem.algorithm.sampling() == Sampling::StateAction
    }
}

/// Makes the `increment` (δ + `noise`) · `ratio` · φ.
pub(super) fn along_features<T: Scalar>(
    increment: Increment<'_, T>,
    features: &[Term],
    ratio: f64,
    delta: T,
    noise: Noise,
) {
    let mut increment =
        increment.noise(noise, features.iter().map(|term| (term.column, ratio * term.value)));
    for term in features {
        increment = increment.mean(term.column, delta * (ratio * term.value));
    }
}

impl Model for TdModel {
    fn dimension(&self) -> usize {
        self.problem.features.as_ref().map_or(self.entries.len(), |features| features.dimension())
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
