//! Why a run or a prediction gave no result.

use std::path::{Path, PathBuf};

use super::ExperimentError;
use crate::estimate::EstimateError;
use crate::mdp::MdpError;
use crate::message::Message;
use crate::sa::ModelError;
use crate::td::{ProblemError, SpecError};

/// Anything that can go wrong between an environment and a result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The environment is faulty.
    #[error(transparent)]
    Mdp(#[from] MdpError),
    /// A method or a policy is faulty.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// The method or the policy does not suit the environment.
    #[error(transparent)]
    Problem(#[from] ProblemError),
    /// A stochastic approximation could not be analysed or simulated.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Step sizes or exponents are faulty.
    #[error(transparent)]
    Estimate(#[from] EstimateError),
    /// The experiment file is faulty.
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    /// The text is no count.
    #[error("{0:?} is not a whole number from 0 to 1e19, such as 1000000 or 1e6")]
    NotACount(String),
    /// The text names no shard.
    #[error("{0:?} is not of the form i/n, with i from 0 to n − 1 or from 1 to n")]
    Shard(String),
    /// The text is not the JSON of such a result.
    #[error("not a result of this kind: {0}")]
    Json(String),
    /// A folder holds something else than it should. Nothing in it was changed.
    #[error("cannot use the folder {path:?}: {reason}")]
    #[non_exhaustive]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What it holds.
        reason: String,
    },
    /// A file of results could not be read or written. What had been finished is kept.
    #[error("cannot read or write {path:?}: {reason}")]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        reason: String,
    },
    /// A count is out of range.
    #[error("`{option}` is {value}, but must be {}", range(*min, *max))]
    #[non_exhaustive]
    Count {
        /// The option's name.
        option: &'static str,
        /// What was given.
        value: u64,
        /// The least that is allowed.
        min: u64,
        /// The most that is allowed.
        max: u64,
    },
    /// A number is out of range.
    #[error("{what} is {value}, but must be {expected}")]
    #[non_exhaustive]
    Number {
        /// What it stands for.
        what: &'static str,
        /// What was given.
        value: f64,
        /// What is allowed.
        expected: &'static str,
    },
    /// A tolerance was asked of a run that gives no intervals.
    #[error("a tolerance is about intervals, which take at least two replicas and two step sizes")]
    NoIntervals,
    /// The initial table is faulty.
    #[error(
        "the initial table {0:?} is not `zeros`, `fixed-point`, a finite number of at most 1e100 in size, or `normal:SD` with such a standard deviation"
    )]
    Init(String),
    /// The replicas' tables would not fit in memory.
    #[error(
        "replicas × step sizes × entries is {cells}, where the limit is {limit}; use fewer replicas or step sizes"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The product.
        cells: u64,
        /// Its limit.
        limit: u64,
    },
    /// A learner's table became NaN or grew without bound.
    #[error(
        "{algorithm} gave NaN or grew without bound at the step size {step_size}, so there is no result. Try a smaller \
         step size, or an initial table nearer to the fixed point"
    )]
    #[non_exhaustive]
    Diverged {
        /// The method.
        algorithm: String,
        /// A step size at which it happened.
        step_size: String,
    },
    /// A budget in episodes cannot be spent.
    #[error("a budget in episodes cannot be spent, because {0}")]
    EpisodeBudget(&'static str),
    /// The operating system refused the threads.
    #[error("cannot start the threads: {0}")]
    Threads(String),
    /// The [`Observer`](super::Observer) stopped the work.
    #[error("cancelled")]
    Cancelled,
}

fn range(min: u64, max: u64) -> String {
    if max == u64::MAX { format!("at least {min}") } else { format!("between {min} and {max}") }
}

impl Error {
    /// Whether the caller's input is at fault, as opposed to the machine or a cancellation.
    pub fn is_bad_input(&self) -> bool {
        !matches!(
            self,
            Self::Threads(_)
                | Self::Cancelled
                | Self::Io { .. }
                | Self::Model(ModelError::Threads(_) | ModelError::Cancelled)
        )
    }

    /// What it prints, with the options that it names as data.
    pub fn message(&self) -> Message {
        match self {
            Self::Mdp(error) | Self::Problem(ProblemError::Policy(error)) => error.message(),
            other => other.to_string().into(),
        }
    }

    pub(crate) fn io(path: &Path, error: &std::io::Error) -> Self {
        Self::Io { path: path.to_owned(), reason: error.to_string() }
    }

    pub(crate) fn refusal(folder: &Path, reason: String) -> Self {
        Self::Folder { path: folder.to_owned(), reason }
    }

    pub(super) fn check_count(
        option: &'static str,
        value: Option<u64>,
        min: u64,
        max: u64,
    ) -> Result<(), Self> {
        match value {
            Some(value) if !(min..=max).contains(&value) => {
                Err(Self::Count { option, value, min, max })
            }
            _ => Ok(()),
        }
    }
}
