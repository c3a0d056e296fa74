//! What an estimate from a user's own transitions returns.

use serde::{Deserialize, Serialize};

use crate::estimate::{Extrapolated, Extrapolation};
use crate::study::{PlugIn, Status, Warning};

/// The estimates from one trajectory. It is a [`RunResult`](crate::RunResult) less what needs a model, and prints as text
/// for people, without its warnings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EstimateResult {
    /// The version of the JSON layout.
    pub format: u32,
    /// The version of qbias.
    pub version: String,
    /// What was estimated, and how.
    pub options: EstimateSettings,
    /// The (state, action) names, in the order of every vector here.
    pub entries: Vec<(String, String)>,
    /// Whether each entry's averages can be trusted. The plug-in's interval can be wherever it is given.
    pub status: Vec<Status>,
    /// The averages at each step size, in ascending order.
    pub levels: Vec<EstimatedLevel>,
    /// The Richardson-Romberg estimate of Q*, with standard errors across batches.
    pub extrapolated: Extrapolated,
    /// The plug-in estimate of Q*, from all transitions. `None` if the warning `no-plug-in` says why.
    pub plug_in: Option<PlugIn>,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
}

/// Everything that an [`EstimateResult`] depends on, beside the transitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EstimateSettings {
    /// The log's path, and the flags that it was read with; empty if the transitions came from no file.
    pub source: Vec<String>,
    /// γ.
    pub discount: f64,
    /// The step sizes, in ascending order.
    pub alpha: Vec<f64>,
    /// The value that every entry started from.
    pub init: f64,
    /// Which powers of α were to be removed.
    pub extrapolation: Extrapolation,
    /// All the transitions.
    pub transitions: u64,
    /// Those before averaging began.
    pub burn_in: u64,
    /// Those that were averaged: the whole batches after the burn-in.
    pub steps: u64,
    /// The number of those batches.
    pub batches: usize,
}

/// Q-learning at one step size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EstimatedLevel {
    /// The step size.
    pub alpha: f64,
    /// The averaged table.
    pub mean: Vec<f64>,
    /// Its standard error across batches.
    pub stderr: Vec<f64>,
    /// The updates of each entry while averaging.
    pub visits: Vec<u64>,
    /// The averaged table less the plug-in estimate; `None` where either says nothing.
    pub bias: Vec<Option<f64>>,
    /// Its standard error, as if the two were independent. They share their samples, so this errs on the large side.
    pub bias_stderr: Vec<Option<f64>>,
    /// The L2 norm of `bias` over the entries that are ok; `None` if there are none.
    pub bias_norm: Option<f64>,
    /// The same norm of `bias_stderr`.
    pub bias_stderr_norm: Option<f64>,
}
