//! Why the theory gives no answer.

use crate::linalg::{ChainError, IllConditioned};
use crate::td::{Problem, QDependence, Sampling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TheoryError {
    TooManyStates {
        limit: usize,
    },
    TooManyEntries {
        limit: usize,
    },
    TooLargeForClosure,
    TooLargeForExact,
    TooLargeForSarsa,
    TooManyActions {
        limit: usize,
    },
    /// The policy sees something other than the mean of the tables.
    PolicyIgnoresMean,
    NotConverged,
    TooManyTables,
    /// The policy never plays some action at the fixed point, or as good as never.
    NoExploration,
    TimeLimit,
    DecayingEpsilon,
    Synchronous,
    /// The learner keeps more than its tables.
    OwnState,
    /// v depends on how a tie is broken, even at the fixed point.
    RandomValues,
    /// With features, nothing but V is known of a learner that is not linear.
    GapInsideNoise,
    /// With features and `averaged-greedy`, the bias itself changes a greedy action.
    GapInsideBias,
    /// The second moments of the weights grow without bound at this step size.
    Unstable,
    IllConditioned,
}

impl TheoryError {
    /// What every part of the theory of a table needs.
    pub(super) fn check_setting(problem: &Problem<'_>) -> Result<(), Self> {
        Self::check_dynamics(problem)?;
        if problem.behaviour().contains(&0.0) { Err(Self::NoExploration) } else { Ok(()) }
    }

    /// What that of features needs too.
    pub(super) fn check_dynamics(problem: &Problem<'_>) -> Result<(), Self> {
        if problem.algorithm.has_own_state() {
            Err(Self::OwnState)
        } else if problem.algorithm.sampling() == Sampling::Sweep {
            Err(Self::Synchronous)
        } else if problem.time_limit.is_some() {
            Err(Self::TimeLimit)
        } else if problem.epsilon_decay().is_some() {
            Err(Self::DecayingEpsilon)
        } else if problem.q_dependence() != QDependence::None && problem.behaviour().contains(&0.0)
        {
            Err(Self::NoExploration)
        } else if problem.has_random_values() {
            Err(Self::RandomValues)
        } else {
            Ok(())
        }
    }
}

impl From<IllConditioned> for TheoryError {
    fn from(_: IllConditioned) -> Self {
        Self::IllConditioned
    }
}

impl From<ChainError> for TheoryError {
    fn from(error: ChainError) -> Self {
        match error {
            ChainError::SeveralClasses(_) => Self::NoExploration,
            ChainError::IllConditioned => Self::IllConditioned,
        }
    }
}
