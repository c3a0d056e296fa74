//! Why there is no estimate.

/// Far more than extrapolation can use, and enough for a fine sweep over α.
pub(crate) const MAX_LEVELS: usize = 64;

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
    #[error("{0} step sizes were given; give between 1 and {max}", max = MAX_LEVELS)]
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
