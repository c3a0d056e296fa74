//! Numbers in, estimates out: step sizes, extrapolation and intervals. Knows no model.

mod auto;
mod extrapolate;
mod jackknife;
mod moments;
mod remainder;
mod samples;
mod scale;
mod step_sizes;
mod summary;
mod weights;

pub use extrapolate::{Extrapolated, Extrapolation, RemainderSource, extrapolate};
pub(crate) use extrapolate::{Fallback, extrapolate_judging};
pub use jackknife::Interval;
pub(crate) use jackknife::{Link, Statistic};
pub(crate) use moments::Moments;
pub use samples::Samples;
pub(crate) use scale::scales;
pub use step_sizes::StepSizes;
pub use summary::Summary;
pub(crate) use summary::{TAIL, student_quantile};

/// Why step sizes, exponents or samples cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EstimateError {
    /// A step size is not in (0, 1].
    #[error("the step size {0} is outside (0, 1]")]
    StepSizeRange(f64),
    /// A step size stands twice.
    #[error("the step size {0} is repeated; each may be given once")]
    RepeatedStepSize(f64),
    /// There are no step sizes, or too many.
    #[error("{0} step sizes were given; give between 1 and {max}", max = StepSizes::MAX_LEVELS)]
    StepSizeCount(usize),
    /// An exponent is not a positive number.
    #[error("the exponent {0} is not a positive number")]
    ExponentRange(f64),
    /// An exponent stands twice.
    #[error("the exponent {0} is repeated; each may be given once")]
    RepeatedExponent(f64),
    /// The text names no way to extrapolate.
    #[error("{0:?} is not `auto`, `none` or a list of exponents such as `1,2` or `0.5,1`")]
    UnknownExtrapolation(String),
    /// Removing k terms takes k + 1 step sizes.
    #[error("extrapolating with {exponents} exponent(s) takes at least {} step sizes, but there are {levels}", exponents + 1)]
    TooFewStepSizes {
        /// The number of exponents.
        exponents: usize,
        /// The number of step sizes.
        levels: usize,
    },
    /// The weights would be so large that nothing but noise and rounding is left.
    #[error(
        "the step sizes or the exponents are too close together to extrapolate; space the step sizes in ratio 2"
    )]
    IllConditioned,
    /// The samples are not a full array of finite numbers.
    #[error(
        "samples need one or more replicas, each with a finite vector of the same length for every step size"
    )]
    MalformedSamples,
}
