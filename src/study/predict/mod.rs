//! The bias from theory.

mod check;
pub(super) mod explanation;
mod features;
pub(super) mod theory;

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::run::Pilot;
use super::subject::Subject;
use super::workers::WorkerPool;
use super::written::{count, numbers, parse_number};
use super::{Error, Explanation, Observer, Setting, Status, Target, Warning, Weights};
use crate::estimate::StepSizes;
use crate::linalg::l2_norm;
use crate::mdp::{GridMap, Mdp};
use crate::study::storage::version::{FORMAT, VERSION};
use crate::td::{Algorithm, Policy};
use crate::theory::{Closures, Linearised};
use theory::{Depth, Theory};

/// The options of [`predict`]. Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PredictOptions {
    /// The method, such as `sarsa`, `maxmin:2` or `formula:0.7*max(q)+0.3*mean(q)`; see `qbias algorithms`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "A", default_value_t))]
    pub algorithm: Algorithm,
    /// How actions are chosen: `epsilon-greedy:EPSILON`, `softmax:TEMPERATURE`, `uniform` or `table:FILE`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", default_value_t))]
    pub policy: Policy,
    /// Step sizes in (0, 1], such as 0.05,0.1,0.2; by default four that suit the model.
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(deserialize_with = "numbers")]
    pub alpha: Option<Vec<f64>>,
    /// Give only the first-order bias, α times the coefficient V, which holds for small step sizes.
    #[cfg_attr(feature = "cli", arg(long))]
    pub first_order: bool,
    /// Threads to use, which do not affect the result; by default one for each core.
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    #[serde(deserialize_with = "count")]
    pub threads: Option<usize>,
}

/// The theory's answers. It prints as text for people, without its warnings.
///
/// A vector is `None` as a whole where the theory does not apply, and a warning then says why.
/// Its elements are `None` for entries that are not recurrent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The version of the JSON layout.
    pub format: u32,
    /// The version of qbias.
    pub version: String,
    /// What was predicted.
    pub options: Setting,
    /// The (state, action) names, in the order of every vector here.
    pub entries: Vec<(String, String)>,
    /// The method's fixed point: Q* for Q-learning with a table. Empty if features leave none.
    pub fixed_point: Vec<f64>,
    /// How that stands to Q*.
    pub target: Target,
    /// What the structure of the chain says about each entry.
    pub status: Vec<Status>,
    /// V, with bias = αV + O(α²).
    pub coefficient: Option<Vec<Option<f64>>>,
    /// The diagonal of W. An entry's iterates have a variance of about α times this.
    pub stationary_variance: Option<Vec<Option<f64>>>,
    /// The diagonal of H⁻¹ΣH⁻ᵀ. An average over n steps has a variance of about this over n.
    pub asymptotic_variance: Option<Vec<Option<f64>>>,
    /// The step size, up to 1, below which every gap is clear of the noise and αV holds; `None` without V.
    pub first_order_limit: Option<f64>,
    /// For a linear learner with features: the largest step size at which its weights keep a finite variance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_step_size: Option<f64>,
    /// With features, the weights of the fixed point and of V.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<Weights>,
    /// The bias at each step size, in ascending order.
    pub levels: Vec<PredictedLevel>,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
    /// The map, if the environment is a grid.
    #[serde(default)]
    pub grid: Option<GridMap>,
    /// Whether the closure was skipped on request.
    #[serde(default)]
    pub first_order: bool,
}

/// The predicted bias at one step size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PredictedLevel {
    /// The step size.
    pub alpha: f64,
    /// The bias of each entry.
    pub bias: Option<Vec<Option<f64>>>,
    /// Its L2 norm.
    pub bias_norm: Option<f64>,
    /// Where it comes from.
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// Predicts the bias and the variance of the averaged learner. The values are theory alone. A short, seeded simulation gives
/// the bias its uncertainty, and withholds it if it is far off.
pub fn predict(mdp: &Mdp, options: &PredictOptions) -> Result<Prediction, Error> {
    predict_observed(mdp, options, &|_| ControlFlow::Continue(()))
}

/// As [`predict`], with an observer that sees the progress of the closure and may cancel.
pub fn predict_observed(
    mdp: &Mdp,
    options: &PredictOptions,
    observer: &dyn Observer,
) -> Result<Prediction, Error> {
    let workers = WorkerPool::new(options.threads, observer)?;
    let subject = Subject::new(mdp, &options.algorithm, &options.policy, None)?;
    let step_sizes = match &options.alpha {
        Some(alphas) => StepSizes::new(alphas.clone())?,
        None => {
            let linearised = Linearised::new(&subject.problem).ok();
            Pilot::new(&subject, linearised.as_ref(), u64::MAX).step_sizes(&subject.problem)?
        }
    };
    let alphas = if options.first_order { &[] } else { step_sizes.as_slice() };
    workers.expect((alphas.len() * Closures::MAX_ROUNDS) as u64);
    let theory = workers.install(|| {
        Theory::of(&subject, Depth::Variances, alphas, &|rounds| workers.advance(rounds))
    })?;
    let level = |&alpha: &f64| {
        let bias = theory.bias(alpha);
        PredictedLevel {
            alpha,
            bias_norm: bias.as_ref().map(|bias| l2_norm(bias.iter().flatten().copied())),
            bias,
            explanation: theory.explanation(&subject, alpha),
        }
    };
    let coefficient: Option<Vec<f64>> = theory.coefficient.iter().flatten().copied().collect();
    Ok(Prediction {
        format: FORMAT,
        version: VERSION.to_owned(),
        options: subject.setting(),
        entries: subject.entry_names(),
        levels: step_sizes.as_slice().iter().map(level).collect(),
        warnings: [subject.warnings(), theory.warnings(&subject, step_sizes.as_slice())].concat(),
        grid: subject.grid_map(),
        max_step_size: theory.max_step_size,
        weights: Weights::of_prediction(&subject, &coefficient.unwrap_or_default()),
        first_order: options.first_order,
        target: subject.target(),
        first_order_limit: theory.first_order_limit(),
        fixed_point: subject.fixed_point(),
        status: subject.status,
        coefficient: theory.coefficient,
        stationary_variance: theory.stationary_variance,
        asymptotic_variance: theory.asymptotic_variance,
    })
}
