//! Why the theory gives no answer.

use crate::linalg::{ChainError, IllConditioned};
use crate::td::{Backup, Problem, Sampling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TheoryError {
    TooManyStates {
        limit: usize,
    },
    TooManyEntries {
        limit: usize,
    },
    TooLargeForClosure,
    NotConverged,
    /// The policy never plays some action at the fixed point, or as good as never.
    NoExploration,
    TimeLimit,
    Synchronous,
    IllConditioned,
}

impl TheoryError {
    /// What every part of the theory needs.
    pub(super) fn check_setting(problem: &Problem<'_>) -> Result<(), Self> {
        if problem.algorithm.sampling() == Sampling::Sweep {
            Err(Self::Synchronous)
        } else if problem.time_limit.is_some() {
            Err(Self::TimeLimit)
        } else if problem.behaviour().contains(&0.0) {
            Err(Self::NoExploration)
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
