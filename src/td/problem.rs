//! A method learning an MDP under a policy.

use std::borrow::Cow;
use std::sync::Arc;

use super::backup::{Backup, Properties, equally_likely_values, mean_value};
use super::features::Settling;
use super::next_state::NextState;
use super::policy::{Behaviour, EpsilonDecay};
use super::rows::Rows;
use super::{Algorithm, Policy, QDependence, Sampling};
use crate::linalg::IllConditioned;
use crate::mdp::{Dynamics, Features, Mdp, MdpError, Structure};
use crate::sa::Scalar;

/// Why a method and a policy cannot be set to work on an MDP.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ProblemError {
    /// The policy's file is faulty, or does not fit the MDP.
    #[error(transparent)]
    Policy(#[from] MdpError),
    /// No table was found at which this method's mean update vanishes.
    #[error(
        "found no finite fixed point of {0} here; use a smaller discount or another temperature"
    )]
    NoFixedPoint(String),
    /// A [`TdModel`](super::TdModel) needs one recurrent class, and the MDP has this many.
    #[error("the chain has {0} recurrent classes, and the theory needs exactly one")]
    SeveralClasses(usize),
    /// The features are not a finite matrix with so many rows.
    #[error("the features must be finite, with {rows} rows and at least one column")]
    #[non_exhaustive]
    Features {
        /// The rows that are needed.
        rows: usize,
    },
    /// The probabilities of a behaviour and a target policy are faulty.
    #[error(
        "each policy needs a probability for every entry, summing to 1 in each state, and the behaviour must play whatever the target does"
    )]
    Probabilities,
    /// A synchronous method follows no chain, so it has no [`TdModel`](super::TdModel).
    #[error("a synchronous method follows no Markov chain")]
    Synchronous,
    /// A learner with a state of its own has no [`TdModel`](super::TdModel).
    #[error("{0} keeps more than its tables, so they are not the whole state of its recursion")]
    OwnState(String),
    /// A formula or a user's rule has no single fixed point that attracts the learner, so it has no bias.
    #[error("{algorithm} has no bias to measure here, because {cause}")]
    #[non_exhaustive]
    NoSingleFixedPoint {
        /// The method.
        algorithm: String,
        /// What was found instead.
        cause: String,
    },
    /// The method was read from text, which holds only its name.
    #[error("{0} is defined in a Rust or Python program, and only that program can run it")]
    NotDefined(String),
    /// The method cannot learn with linear features.
    #[error(
        "{0} cannot learn with features. They serve the rules that have one table, follow a trajectory and keep nothing else, with no modifier but `averaged-greedy`"
    )]
    NeedsTable(String),
    /// With features, the weights grow without bound at any step size.
    #[error(
        "{algorithm} diverges with these features under {policy}: its mean update takes the weights from zero to infinity, at any step size, and no fixed point was found that attracts them. So there are no averages"
    )]
    #[non_exhaustive]
    Diverges {
        /// The method.
        algorithm: String,
        /// The behaviour policy.
        policy: String,
    },
    /// With features, this is the longest time limit for the model.
    #[error("with features, a time limit may be at most {0} steps on a model of this size")]
    TimeLimitTooLong(u64),
    /// With features, the mean update could not be computed.
    #[error(
        "the mean update with these features cannot be computed: the rule gives NaN, some features nearly depend on each other, or the policy hardly explores"
    )]
    IllConditioned,
}

impl From<IllConditioned> for ProblemError {
    fn from(_: IllConditioned) -> Self {
        Self::IllConditioned
    }
}

/// Everything that the theory and the simulator need, without names.
#[derive(Clone, Debug)]
pub(crate) struct Problem<'a> {
    pub dynamics: Cow<'a, Dynamics>,
    pub algorithm: Algorithm,
    pub policy: Policy,
    /// After so many steps an episode restarts, though its last update still bootstraps.
    pub time_limit: Option<u64>,
    /// The table at which the method's mean update vanishes.
    pub fixed_point: Vec<f64>,
    /// Any others that were found.
    pub other_fixed_points: Vec<Vec<f64>>,
    /// `None` for a learner with a table.
    pub features: Option<Arc<Features>>,
    /// With features, once the fixed points have been searched for.
    pub settling: Option<Settling>,
}

impl<'a> Problem<'a> {
    /// With a table, under the default policy.
    pub fn q_learning(mdp: &'a Mdp) -> Self {
        Self::q_learning_on(Cow::Borrowed(mdp.dynamics()), mdp.q_star().to_vec())
    }

    pub fn q_learning_on(dynamics: Cow<'a, Dynamics>, q_star: Vec<f64>) -> Self {
        Self {
            dynamics,
            algorithm: Algorithm::default(),
            policy: Policy::default(),
            time_limit: None,
            fixed_point: q_star,
            other_fixed_points: Vec::new(),
            features: None,
            settling: None,
        }
    }

    /// Which states the learner keeps coming back to.
    pub fn structure(&self) -> Structure {
        match self.algorithm.sampling() {
            Sampling::Sweep => Structure::of_sweeps(&self.dynamics),
            Sampling::State | Sampling::StateAction => {
                Structure::of(&self.dynamics, self.time_limit.is_some())
            }
        }
    }

    /// The problem on a recurrent class, and where each of its entries is in the whole table.
    ///
    /// The theory holds there alone: any other entry is updated only finitely often.
    pub fn restricted_to(&self, class: &[usize]) -> (Problem<'static>, Vec<usize>) {
        let entries: Vec<usize> =
            class.iter().flat_map(|&state| self.dynamics.row(state)).collect();
        let fixed_point = entries.iter().map(|&entry| self.fixed_point[entry]).collect();
        let restricted = Problem {
            algorithm: self.algorithm.clone(),
            policy: self.policy.restricted_to(&entries),
            time_limit: self.time_limit,
            ..Problem::q_learning_on(Cow::Owned(self.dynamics.restricted_to(class)), fixed_point)
        };
        (restricted, entries)
    }

    /// How the samples follow the table. A sweep ignores the policy.
    pub fn q_dependence(&self) -> QDependence {
        if self.algorithm.sampling() == Sampling::Sweep {
            QDependence::None
        } else {
            self.policy.q_dependence()
        }
    }

    /// Whether one trajectory can feed all step sizes. With features the fixed point follows a softmax, so one that read the
    /// smallest step size's average would pass that bias on to the others, where no extrapolation removes it.
    pub fn has_shared_trajectory(&self) -> bool {
        match self.q_dependence() {
            QDependence::None => true,
            QDependence::Jumps => self.algorithm.is_averaged_greedy(),
            QDependence::Smooth => self.algorithm.is_averaged_greedy() && self.features.is_none(),
        }
    }

    /// Whether `averaged-greedy` is given and makes a difference. To the SARSAs under a fixed policy it makes none.
    pub fn reads_averaged_table(&self) -> bool {
        self.algorithm.is_averaged_greedy()
            && (self.algorithm.method.is_maximum() || self.q_dependence() != QDependence::None)
    }

    /// Whether this is SARSA or Expected SARSA `with averaged-greedy` under a softmax. The weights in its v then follow G smoothly.
    pub fn has_softmax_in_value(&self) -> bool {
        self.algorithm.is_averaged_greedy()
            && !self.algorithm.method.is_maximum()
            && self.q_dependence() == QDependence::Smooth
    }

    /// How ε decays, unless the method ignores the policy.
    pub fn epsilon_decay(&self) -> Option<EpsilonDecay> {
        self.policy.epsilon_decay().filter(|_| self.algorithm.sampling() != Sampling::Sweep)
    }

    /// π(· | row) in a state.
    pub(crate) fn probabilities<T: Scalar>(&self, state: usize, row: &[T]) -> Vec<T> {
        let mut out = row.to_vec();
        self.play(state, row, &mut out);
        out
    }

    pub(crate) fn play<T: Scalar>(&self, state: usize, row: &[T], probabilities: &mut [T]) {
        self.policy.probabilities(self.dynamics.row(state).start, row, probabilities);
    }

    /// The mean of v in a state, when every table has this row.
    pub(crate) fn backup<T: Scalar>(&self, state: usize, row: &[T]) -> T {
        let tables = self.algorithm.method.tables();
        let coordinates =
            if tables == 1 { Cow::Borrowed(row) } else { Cow::Owned(row.repeat(tables)) };
        self.bootstrap(state, &coordinates, 0)
    }

    /// The mean of v for an update of `table`, from a state's `coordinates` in all tables.
    pub(crate) fn bootstrap<T: Scalar>(&self, state: usize, coordinates: &[T], table: usize) -> T {
        let rows = Rows::new(coordinates, self.dynamics.row(state), self.algorithm.method.tables());
        mean_value(&self.algorithm.method, NextState::new(rows, table, &self.policy))
    }

    /// Whether v at the fixed point depends on how some tie is broken, as that of `q[argmax(pi)]` may.
    pub(crate) fn has_random_values(&self) -> bool {
        /// Of the size of v.
        const ROUNDING: f64 = 1e-9;
        let method = &self.algorithm.method;
        self.dynamics.rows().any(|row| {
            let coordinates = self.fixed_point[row.clone()].repeat(method.tables());
            let next =
                NextState::new(Rows::new(&coordinates, row, method.tables()), 0, &self.policy);
            let values: Vec<f64> = equally_likely_values(method, next).collect();
            values.iter().any(|value| (value - values[0]).abs() > ROUNDING * value.abs())
        })
    }

    /// Writes the values that the policy sees in such `coordinates`.
    pub(crate) fn acting_values(&self, state: usize, coordinates: &[f64], seen: &mut [f64]) {
        let rows = Rows::new(coordinates, self.dynamics.row(state), self.algorithm.method.tables());
        for (action, seen) in seen.iter_mut().enumerate() {
            *seen = self.algorithm.method.acting_value(rows.across(action));
        }
    }

    /// v for every state of a table.
    pub fn values(&self, table: &[f64]) -> Vec<f64> {
        self.dynamics
            .rows()
            .enumerate()
            .map(|(state, row)| self.backup(state, &table[row]))
            .collect()
    }

    /// Dv: the derivative of its state's v by each entry of a table.
    pub(crate) fn slopes(&self, table: &[f64]) -> Vec<f64> {
        let rows = self.dynamics.rows();
        rows.flat_map(|row| self.algorithm.method.slopes(row.start, &table[row], &self.policy))
            .collect()
    }

    /// The probability of each entry in its state, at the fixed point.
    pub fn behaviour(&self) -> Vec<f64> {
        self.behaviour_at(&self.fixed_point)
    }

    pub fn behaviour_at(&self, table: &[f64]) -> Vec<f64> {
        self.dynamics
            .rows()
            .enumerate()
            .flat_map(|(state, row)| self.probabilities(state, &table[row]))
            .collect()
    }
}
