//! Numbers in, estimates out: step sizes, extrapolation and intervals. Knows no model.

mod auto;
mod compact;
mod error;
mod extrapolate;
mod jackknife;
mod moments;
mod remainder;
mod samples;
mod scale;
mod step_sizes;
mod summary;
mod weights;

pub(crate) use auto::Fallback;
pub(crate) use compact::{Counts, Rounded};
pub use error::EstimateError;
pub(crate) use error::MAX_LEVELS;
pub(crate) use extrapolate::{Doubts, extrapolate_judging};
pub use extrapolate::{Extrapolated, Extrapolation, RemainderSource, extrapolate};
pub use jackknife::Interval;
pub(crate) use jackknife::{Link, Statistic};
pub(crate) use moments::Moments;
pub(crate) use remainder::NoInterval;
pub use samples::Samples;
pub(crate) use scale::scales;
pub use step_sizes::StepSizes;
pub use summary::Summary;
pub(crate) use summary::{TAIL, student_quantile};
