//! Runs and predictions: options in, plain serialisable results and typed warnings out.

mod assess;
mod check;
mod compare;
mod convergence;
mod error;
mod observer;
mod plug_in;
mod predict;
mod recursion;
mod result;
mod run;
mod status;
mod storage;
mod streaming;
mod subject;
mod warnings;
mod weights;
mod workers;
mod written;

pub use assess::Verdict;
pub use check::{Check, check};
pub use compare::{
    BestStepSize, Campaign, CellReport, CellState, Checkpoint, Choice, CompareOptions, Comparison,
    ComparisonSettings, Difference, Edge, EpisodeCurve, EpisodeSettings, EpisodeWindow, Estimator,
    Experiment, ExperimentError, ExternalTask, Learner, Metric, Metrics, Recommendation, Row,
    Shard, SweepPoint, compare, compare_observed, merge, run_task,
};
pub(crate) use compare::{Parameters, RESULT_FILES, describe, without};
pub use error::Error;
pub use observer::{Observer, Progress};
pub use plug_in::PlugIn;
pub use predict::explanation::{Approximation, BiasParts, Explanation, Regime};
pub use predict::{PredictOptions, PredictedLevel, Prediction, predict, predict_observed};
pub use recursion::{
    ModelRun, ModelSettings, RecordedTheory, Trajectory, extrapolate_with_drift,
    extrapolate_with_warnings, hybrid, run_model, run_model_observed, run_recorded, simulate,
    trajectories,
};
pub use result::{BiasEstimator, Estimates, Level};
pub use run::{Details, ErrorCurve, Init, RunOptions, RunResult, RunSettings, run, run_observed};
pub use status::Status;
pub(crate) use storage::files::{hex, make_folder, sha256, write_atomically};
pub(crate) use storage::lock::Lock;
pub use storage::lock::ReservedFolder;
#[cfg(feature = "import")]
pub use streaming::{EstimateOptions, estimate, estimate_from_arrays, estimate_observed};
pub use streaming::{
    EstimateResult, EstimateSettings, StreamEstimate, StreamOptions, StreamingEstimator,
};
pub use subject::{Setting, Target};
pub use warnings::advice::Advice;
pub use warnings::{Warning, WarningKind};
pub(crate) use warnings::{counted, one_for_each_cause};
pub use weights::Weights;
pub use written::parse_count;
pub(crate) use written::value_text;
