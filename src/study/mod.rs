//! Runs and predictions: options in, plain serialisable results and typed warnings out.

mod advice;
mod assess;
mod check;
mod compare;
mod convergence;
mod error;
mod explanation;
mod files;
mod lock;
mod observer;
mod option_warnings;
mod plug_in;
mod precision;
mod predict;
mod prediction_check;
mod recursion;
mod result;
mod run;
mod status;
mod streaming;
mod subject;
mod subject_warnings;
mod theory;
mod theory_warnings;
mod version;
mod warning;
mod workers;
mod written;

pub use advice::Advice;
pub use assess::Verdict;
pub use check::{Check, check};
pub use compare::{
    BestStepSize, Campaign, CellReport, CellState, Checkpoint, CompareOptions, Comparison,
    ComparisonSettings, Difference, EpisodeCurve, EpisodeSettings, EpisodeWindow, Estimator,
    Experiment, ExperimentError, ExternalTask, Learner, Metric, Metrics, Row, Shard, SweepPoint,
    compare, compare_observed, merge, run_task,
};
pub(crate) use compare::{Parameters, RESULT_FILES, describe};
pub use error::Error;
pub use explanation::{Approximation, BiasParts, Explanation, Regime};
pub(crate) use files::{hex, make_folder, sha256, write_atomically};
pub(crate) use lock::Lock;
pub use lock::ReservedFolder;
pub use observer::{Observer, Progress};
pub use plug_in::PlugIn;
pub use predict::{PredictOptions, PredictedLevel, Prediction, predict, predict_observed};
pub use recursion::{
    ModelRun, ModelSettings, Trajectory, extrapolate_with_drift, extrapolate_with_warnings, hybrid,
    run_model, run_model_observed, simulate, trajectories,
};
pub use result::{BiasEstimator, Estimates, Level};
pub use run::{Details, ErrorCurve, Init, RunOptions, RunResult, RunSettings, run, run_observed};
pub use status::Status;
#[cfg(feature = "import")]
pub use streaming::{EstimateOptions, estimate, estimate_from_arrays, estimate_observed};
pub use streaming::{
    EstimateResult, EstimateSettings, StreamEstimate, StreamOptions, StreamingEstimator,
};
pub use subject::{Setting, Target};
pub use warning::{Warning, WarningKind};
pub(crate) use warning::{counted, one_for_each_cause};
pub use written::parse_count;
pub(crate) use written::value_text;
