//! What can be wrong with a model.

use crate::estimate::EstimateError;
use crate::linalg::{ChainError, IllConditioned};

/// Why a [`Model`](super::Model) could not be analysed or simulated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The model has no coordinates or no chain states.
    #[error("a model needs at least one coordinate and one chain state")]
    Empty,
    /// The starting θ has the wrong length, or is not finite.
    #[error("the starting θ must be {dimension} finite number(s)")]
    BadStart {
        /// The model's dimension.
        dimension: usize,
    },
    /// The probabilities of a state's outcomes are negative or do not sum to 1.
    #[error(
        "the probabilities of the outcomes of chain state {state} must be non-negative and sum to 1; their sum is {sum}"
    )]
    NotADistribution {
        /// The chain state.
        state: usize,
        /// The sum of the probabilities.
        sum: f64,
    },
    /// An outcome names a chain state or a coordinate that the model does not have.
    #[error(
        "an outcome of chain state {state} names a next state or a coordinate that the model does not have"
    )]
    OutOfRange {
        /// The chain state.
        state: usize,
    },
    /// The mean increment of this transition is not a finite number at the starting θ.
    #[error("the drift from chain state {state} to {next} is NaN or infinite at the starting θ")]
    #[non_exhaustive]
    NotFinite {
        /// The chain state.
        state: usize,
        /// The next one.
        next: usize,
    },
    /// A linear model has too many second moments to solve for.
    #[error(
        "the model is too large for its exact theory: states × d (d + 1) / 2 is {unknowns}, where the limit is {limit}"
    )]
    #[non_exhaustive]
    TooLargeForExact {
        /// Their number.
        unknowns: usize,
        /// Its limit.
        limit: usize,
    },
    /// The chain has several recurrent classes, so the mean field is not defined.
    #[error("the chain has {0} recurrent classes, and the theory needs exactly one")]
    SeveralClasses(usize),
    /// No root of the mean field was found from the guess.
    #[error("found no root of the mean field; try another guess")]
    NoRoot,
    /// The root is unstable: the Jacobian has an eigenvalue with this non-negative real part.
    #[error(
        "the root is not stable: the mean field's Jacobian has an eigenvalue with real part {0}"
    )]
    NotHurwitz(f64),
    /// The probabilities or the increments of this chain state have a kink or a jump at the root.
    #[error(
        "chain state {0} has a kink or a jump at the root, so the bias is not αV, and usually grows like √α; simulate and extrapolate instead"
    )]
    Kink(usize),
    /// The mean flow from this start does not lead to the root.
    #[error("the mean flow from {start:?} {}, so the root does not attract every start", reached.as_ref().map_or("comes to no rest".to_owned(), |root| format!("leads to another root, {root:?}")))]
    #[non_exhaustive]
    NotAttracted {
        /// The start.
        start: Vec<f64>,
        /// The root that it leads to, if any.
        reached: Option<Vec<f64>>,
    },
    /// The recursion is unstable at this step size.
    #[error("the step size {alpha} is too large: the root is stable only below {limit}")]
    #[non_exhaustive]
    StepTooLarge {
        /// The step size.
        alpha: f64,
        /// See [`Analysis::max_step_size`](super::Analysis::max_step_size).
        limit: f64,
    },
    /// The root is on or outside the boundary of the box.
    #[error("the root is not inside the box, so the projection decides where the iterates settle")]
    RootOutsideBox,
    /// The mean flow runs away, or is too stiff to follow, at this time.
    #[error(
        "the mean flow cannot be followed beyond time {0}: it runs away, jumps or is very stiff"
    )]
    FlowFailed(f64),
    /// An argument is not as the message says that it must be.
    #[error("{0}")]
    Invalid(&'static str),
    /// A value is not finite, or a linear system is singular in double precision.
    #[error(
        "the model gives values that are not finite, or equations that double precision cannot solve"
    )]
    IllConditioned,
    /// The iterate passed 10¹⁰⁰ or became NaN at this step size.
    #[error("the run diverged or gave NaN at step size {0}; try a smaller one")]
    Diverged(f64),
    /// A simulation has no steps or no replicas.
    #[error("a simulation needs at least one step, and between one and ten million replicas")]
    NothingToSimulate,
    /// The threads could not be started.
    #[error("{0}")]
    Threads(String),
    /// The [`Observer`](crate::Observer) stopped the work.
    #[error("cancelled")]
    Cancelled,
    /// The samples could not be put together.
    #[error(transparent)]
    Estimate(#[from] EstimateError),
}

impl From<IllConditioned> for ModelError {
    fn from(_: IllConditioned) -> Self {
        Self::IllConditioned
    }
}

impl From<ChainError> for ModelError {
    fn from(error: ChainError) -> Self {
        match error {
            ChainError::SeveralClasses(count) => Self::SeveralClasses(count),
            ChainError::IllConditioned => Self::IllConditioned,
        }
    }
}
