//! Predict, measure and remove the bias of constant-step Q-learning.
//!
//! With a constant step size α, the average of Q-learning's iterates settles beside Q*, not on
//! it. [`run()`] measures that bias and removes it by Richardson-Romberg extrapolation, and
//! [`predict()`] computes it from theory.
//!
//! ```
//! use qbias::{Mdp, RunOptions, run};
//!
//! let mdp = Mdp::load("machine")?;
//! let mut options = RunOptions::default();
//! options.policy = "epsilon-greedy:0.3".parse()?;
//! options.alpha = Some(vec![0.05, 0.1, 0.2]);
//! options.steps = Some(500_000);
//!
//! let result = run(&mdp, &options)?;
//! for warning in &result.warnings {
//!     eprintln!("{warning}");
//! }
//! let verdict = result.verdict.expect("some entries have converged");
//! assert!(verdict.extrapolated_error < verdict.plain_error);
//! # Ok::<(), qbias::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | get an environment | [`Mdp::load`], [`Mdp::builder`], [`Garnet`] |
//! | learn it with linear features | [`Mdp::with_features`], [`Mdp::with_feature_matrix`] |
//! | study a learner on it | [`run()`], [`predict()`], [`check()`] |
//! | bring your own method | a formula in an [`Algorithm`]; a [`Backup`]; an [`Agent`] |
//! | learn from a real trajectory, without a model | [`StreamingEstimator`]; from a log in a file, [`estimate()`] |
//! | save pictures and a report | [`RunResult::save`], [`RunResult::to_html`], [`redraw`] |
//! | compare methods | [`Experiment::load`], [`compare()`], [`merge`]; on other machines, [`Campaign`] |
//! | study any stochastic approximation | [`Model`] or [`Recursion`], [`analyse`], [`run_model`]; see the [`catalogue`] and [`TdModel`] |
//! | extrapolate your own averages | [`Samples`], [`extrapolate`], [`extrapolate_with_warnings`] |
//!
//! The library never prints or exits. Bad input gives a typed error, and doubtful results carry
//! [`Warning`]s.
//!
//! # Features
//!
//! All are on by default. A program that needs fewer builds faster with `default-features = false`.
//!
//! | feature | gives |
//! |---|---|
//! | `import` | environments from CSV and NumPy files, [`estimate()`], and the [`LoadOptions`] that change terminal and start states |
//! | `report` | `Display`, `to_json`, `to_html` and `save` of results, and [`redraw`]; results are `Serialize` without it |
//! | `pdf` | each picture of `save` as a PDF too |
//! | `cli` | the `qbias` command, with `import` and `report` |

// Some crate-private items serve only the reports or the importers.
#![cfg_attr(not(all(feature = "report", feature = "import")), allow(dead_code, unused_imports))]

pub mod catalogue;
// The binary and the Python package both run the command from here. It is no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod estimate;
mod linalg;
mod mdp;
mod message;
#[cfg(feature = "report")]
mod report;
mod sa;
mod simulate;
mod study;
mod td;
mod text_form;
mod theory;

pub use estimate::{
    EstimateError, Extrapolated, Extrapolation, Interval, RemainderSource, Samples, StepSizes,
    Summary, extrapolate,
};
pub use mdp::{
    Builtin, Garnet, GridMap, LoadOptions, Mdp, MdpBuilder, MdpError, MdpErrorKind, Transition,
    builtins,
};
pub use message::{Dialect, Message};
#[cfg(feature = "report")]
pub use report::redraw;
pub use sa::{
    Analysis, Draws, Dual, Increment, Model, ModelError, Noise, Outcomes, Recursion, Scalar,
    Simulation, analyse, check_assumptions, flow, recurrence,
};
pub use simulate::Engine;
pub use study::{
    Advice, Approximation, BiasEstimator, BiasParts, Check, Details, Error, ErrorCurve,
    Explanation, Init, Level, ModelRun, Observer, PlugIn, PredictOptions, PredictedLevel,
    Prediction, Progress, Regime, ReservedFolder, RunOptions, RunResult, RunSettings, Setting,
    Status, StreamEstimate, StreamOptions, StreamingEstimator, Target, Verdict, Warning,
    WarningKind, check, extrapolate_with_warnings, predict, predict_observed, run, run_model,
    run_observed,
};
pub use study::{
    BestStepSize, Campaign, CellReport, CellState, Checkpoint, Choice, CompareOptions, Comparison,
    ComparisonSettings, Difference, Edge, EpisodeCurve, EpisodeSettings, EpisodeWindow, Estimator,
    Experiment, ExperimentError, Learner, Metric, Metrics, Recommendation, Row, Shard, SweepPoint,
    compare, compare_observed, merge, parse_count, run_task,
};
#[cfg(feature = "import")]
pub use study::{EstimateOptions, estimate, estimate_observed};
pub use study::{EstimateResult, EstimateSettings, Estimates, Weights};
pub use study::{ModelSettings, Trajectory, hybrid, run_model_observed, simulate, trajectories};
pub use td::{
    Agent, AgentRng, Algorithm, Backup, Experience, NextState, Policy, ProblemError, SpecError,
    Spelling, StepSize, Tables, TdModel, spellings,
};
pub use {ndarray, num_dual};

/// What only the Python package needs. It is built with the same release, so these may change in any.
#[doc(hidden)]
pub mod bindings {
    #[cfg(feature = "import")]
    pub use crate::mdp::{
        Array, NamedArray, mdp_from_arrays, mdp_from_transitions, mdp_with_feature_array,
    };
    #[cfg(feature = "report")]
    pub use crate::report::Document;
    pub use crate::sa::RecordedModel;
    #[cfg(feature = "import")]
    pub use crate::study::estimate_from_arrays;
    pub use crate::study::{ExternalTask, RecordedTheory, extrapolate_with_drift, run_recorded};
}
