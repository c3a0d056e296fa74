//! What a run returns.

use serde::{Deserialize, Serialize};

use super::{Details, RunSettings};
use crate::estimate::Extrapolated;
use crate::mdp::GridMap;
use crate::simulate::Engine;
use crate::study::{Explanation, PlugIn, Status, Target, Verdict, Warning};

/// The result of a run. It prints as text for people, without its warnings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunResult {
    /// The version of the JSON layout.
    pub format: u32,
    /// The version of qbias.
    pub version: String,
    /// What was run.
    pub options: RunSettings,
    /// The (state, action) names, in the order of every vector here.
    pub entries: Vec<(String, String)>,
    /// The method's fixed point: Q* for Q-learning.
    pub fixed_point: Vec<f64>,
    /// How that stands to Q*.
    pub target: Target,
    /// Whether each entry's numbers can be trusted.
    pub status: Vec<Status>,
    /// The measurements at each step size, in ascending order.
    pub levels: Vec<Level>,
    /// The Richardson-Romberg estimate of the fixed point, from the samples alone. Entries that have no bias have no
    /// interval either.
    pub extrapolated: Extrapolated,
    /// The plug-in estimate, from the transitions of all replicas at the smallest step size, burn-in included. `None` if
    /// the warning `no-plug-in` says why, and in results of release 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plug_in: Option<PlugIn>,
    /// How the estimates compare with the fixed point; `None` if no entry is ok.
    pub verdict: Option<Verdict>,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
    /// The map, if the environment is a grid.
    #[serde(default)]
    pub grid: Option<GridMap>,
    /// `None` unless they were asked for.
    #[serde(default)]
    pub details: Option<Details>,
    /// The loop that simulated the learners; `None` in results of release 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<Engine>,
}

/// The measurements at one step size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// The step size.
    pub alpha: f64,
    /// The averaged table, from the samples alone.
    pub mean: Vec<f64>,
    /// Its standard error, never below what rounding can cause; `None` for a single replica.
    pub stderr: Option<Vec<f64>>,
    /// The updates of each entry while averaging, over all replicas.
    pub visits: Vec<u64>,
    /// The measured bias; `None` for an entry that the learner does not keep updating.
    pub bias: Vec<Option<f64>>,
    /// Its standard error.
    pub bias_stderr: Vec<Option<f64>>,
    /// How the bias was measured.
    pub bias_estimator: BiasEstimator,
    /// The bias from theory, as in [`Prediction`](crate::Prediction).
    pub predicted_bias: Option<Vec<Option<f64>>>,
    /// The L2 norm of `bias` over the entries that are ok; `None` if there are none.
    pub bias_norm: Option<f64>,
    /// The same norm of `bias_stderr`.
    pub bias_stderr_norm: Option<f64>,
    /// The same norm of `predicted_bias`.
    pub predicted_bias_norm: Option<f64>,
    /// Where the predicted bias comes from.
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// How a bias was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BiasEstimator {
    /// The averaged table less the fixed point.
    Plain,
    /// That, plus a term of mean zero that uses the model to cancel most of the noise.
    ControlVariate,
}
