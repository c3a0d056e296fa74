//! What a run, a log and a recursion all return: averages at several step sizes, and their limit.

use serde::{Deserialize, Serialize};

use super::assess::{Assessment, Averages};
use super::storage::version::{FORMAT, VERSION};
use super::{Details, Explanation, PlugIn, Status, Target, Verdict, Warning, Weights};
use crate::estimate::Extrapolated;
use crate::linalg::l2_norm;
use crate::mdp::GridMap;
use crate::simulate::Engine;

/// A [`RunResult`](crate::RunResult), an [`EstimateResult`](crate::EstimateResult) or a [`ModelRun`](crate::ModelRun). They
/// differ in their `options`, and in which of the optional parts they have. Each prints as text for people, without its warnings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimates<Settings: ?Sized> {
    /// The version of the JSON layout.
    pub format: u32,
    /// The version of qbias.
    pub version: String,
    /// The (state, action) names, in the order of every vector here. A recursion has ("θ", the coordinate's number).
    pub entries: Vec<(String, String)>,
    /// The method's fixed point: Q* for Q-learning with a table. Empty without a model, or if features leave none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed_point: Vec<f64>,
    /// How that stands to Q*. Empty without a model.
    #[serde(default, skip_serializing_if = "Target::is_empty")]
    pub target: Target,
    /// Whether each entry's averages can be trusted. The plug-in's interval can be wherever it is given.
    pub status: Vec<Status>,
    /// The measurements at each step size, in ascending order.
    pub levels: Vec<Level>,
    /// The Richardson-Romberg estimate of the fixed point, from the samples alone. Entries that have no bias have no
    /// interval either.
    pub extrapolated: Extrapolated,
    /// The plug-in estimate, from all transitions at the smallest step size, burn-in included. `None` for a recursion, or if
    /// the warning `no-plug-in` says why.
    #[serde(default)]
    pub plug_in: Option<PlugIn>,
    /// How the estimates compare with the fixed point; `None` without one, or if no entry is ok.
    pub verdict: Option<Verdict>,
    /// With linear features, the weights behind the tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<Weights>,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
    /// The map, if the environment is a grid.
    pub grid: Option<GridMap>,
    /// `None` unless they were asked for.
    pub details: Option<Details>,
    /// The loop that simulated the learners of a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<Engine>,
    /// Every option that the numbers depend on, with the defaults filled in.
    pub options: Settings,
}

impl<Settings> Estimates<Settings> {
    /// Without the facts of a model. The `warnings` come before those of the `assessment`.
    pub(super) fn new(
        options: Settings,
        entries: Vec<(String, String)>,
        levels: Vec<Level>,
        assessment: Assessment,
        warnings: Vec<Warning>,
    ) -> Self {
        Self {
            format: FORMAT,
            version: VERSION.to_owned(),
            entries,
            fixed_point: Vec::new(),
            target: Target::default(),
            status: assessment.status,
            levels,
            extrapolated: assessment.extrapolated,
            plug_in: assessment.plug_in,
            verdict: assessment.verdict,
            warnings: [warnings, assessment.status_warnings, assessment.estimate_warnings].concat(),
            weights: None,
            grid: None,
            details: None,
            engine: None,
            options,
        }
    }
}

/// The measurements at one step size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// The step size.
    pub alpha: f64,
    /// The averaged table, from the samples alone.
    pub mean: Vec<f64>,
    /// Its standard error, across replicas or a log's batches; `None` for a single replica.
    pub stderr: Option<Vec<f64>>,
    /// The updates of each entry while averaging, over all replicas. Empty for a recursion.
    pub visits: Vec<u64>,
    /// The measured bias; `None` for an entry that the learner does not keep updating.
    pub bias: Vec<Option<f64>>,
    /// Its standard error.
    pub bias_stderr: Vec<Option<f64>>,
    /// How the bias was measured.
    #[serde(default)]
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

impl Level {
    /// The averages at the step size with this position, and no bias yet.
    pub(super) fn of(averages: &Averages, level: usize) -> Self {
        let summary = averages.means[level].clone();
        Self {
            alpha: averages.samples.step_sizes().as_slice()[level],
            bias: vec![None; summary.mean.len()],
            bias_stderr: vec![None; summary.mean.len()],
            mean: summary.mean,
            stderr: summary.stderr,
            ..Self::default()
        }
    }

    pub(super) fn with_norms(self, status: &[Status]) -> Self {
        let ok = Status::Ok.positions_in(status);
        let norm = |values: &[Option<f64>]| {
            let values: Option<Vec<f64>> = ok.iter().map(|&entry| values[entry]).collect();
            values.filter(|values| !values.is_empty()).map(l2_norm)
        };
        Self {
            bias_norm: norm(&self.bias),
            bias_stderr_norm: norm(&self.bias_stderr),
            predicted_bias_norm: self.predicted_bias.as_deref().and_then(norm),
            ..self
        }
    }
}

/// How a bias was measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BiasEstimator {
    /// The averaged table less the fixed point.
    Plain,
    /// That, plus a term of mean zero that uses the model to cancel most of the noise.
    ControlVariate,
    /// The averaged table less the plug-in estimate. The two share their samples, so the standard error errs on the large side.
    #[default]
    PlugIn,
    /// The average less the extrapolated estimate.
    Extrapolated,
}
