//! What a comparison returns.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::metric::Metric;
use super::recommendation::Recommendation;
use super::settings::ComparisonSettings;
use crate::estimate::Interval;
use crate::study::Warning;

/// The result of a comparison. It prints as its recommendations and a table of methods by environments, without its warnings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of the JSON layout.
    pub format: u32,
    /// The version of qbias.
    pub version: String,
    /// What was compared. In a sweep, a name that varies is given as it was written, and a swept option has its first value.
    pub options: ComparisonSettings,
    /// The metric that orders the rows. A saved result without one was ordered by `rmse`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank_by: Option<Metric>,
    /// Every combination of the swept values; empty without a sweep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<SweepPoint>,
    /// The swept names that choose a setting of the learner. Any other changes the problem: an environment, the budget or the samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tuned: Vec<String>,
    /// One for each problem. It takes four replicas, and all cells to be in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recommendations: Vec<Recommendation>,
    /// Every combination of swept values × environment × policy × method, in that order, whether it has a result or not.
    pub cells: Vec<CellReport>,
    /// The estimates, by swept values and environment, and then from the best on.
    pub rows: Vec<Row>,
    /// Each row against the best of its environment and against the best that is no plug-in, and the methods against each other: all pairs of up to 12
    /// methods, and otherwise each against the best, the next better and the first that the experiment lists.
    pub differences: Vec<Difference>,
    /// The cells' warnings, each once and with the cells that it is about.
    pub warnings: Vec<Warning>,
    /// The path of the experiment's file, as it was given.
    #[serde(default)]
    pub source: Option<String>,
}

impl Comparison {
    /// The metric that orders the rows.
    pub(crate) fn ranked_metric(&self) -> Metric {
        self.rank_by.unwrap_or(Metric::Rmse)
    }

    /// The number of cells that are in this state.
    pub fn count(&self, state: CellState) -> usize {
        self.cells.iter().filter(|cell| cell.state == state).count()
    }
}

/// One combination of the swept values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SweepPoint {
    /// The value of each swept name: a number or a text.
    pub parameters: BTreeMap<String, Value>,
    /// The experiment with these values put in.
    pub options: ComparisonSettings,
}

/// One method under one policy on one environment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Learner {
    pub env: String,
    pub algorithm: String,
    pub policy: String,
    /// The value of each swept name.
    #[serde(default)]
    pub parameters: BTreeMap<String, Value>,
}

impl Learner {
    /// Whether the two are ranked against each other: on one environment, at the same swept values.
    pub(crate) fn competes_with(&self, other: &Self) -> bool {
        self.env == other.env && self.parameters == other.parameters
    }
}

/// How far a cell has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CellState {
    /// It has its rows.
    Done,
    /// It has an `error` instead.
    Failed,
    /// It belongs to a shard that has not delivered.
    Missing,
}

/// What there is to say about a cell beside its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CellReport {
    /// Which cell.
    #[serde(flatten)]
    pub learner: Learner,
    /// How far it has come.
    pub state: CellState,
    /// The release of qbias that ran it; `None` if it has not run, or a saved result does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
    /// The first episodes at each step size, if the experiment asked for them.
    pub episodes: Vec<EpisodeCurve>,
    /// Divided by √n, this is the RMSE that no estimator beats with n of this learner's samples, as n grows. `None` if
    /// there is no noise, or if some entry was never tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_floor: Option<f64>,
    /// Which step size and estimator suit this budget; `None` if only one step size was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best: Option<BestStepSize>,
}

/// A learner's best rows, by the metric that ranks them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BestStepSize {
    /// The position in `rows` of its best last iterate or average.
    pub plain_row: usize,
    /// Whether that row has the smallest or the largest of several constant step sizes, so that a better one may lie beyond.
    pub is_at_edge: bool,
    /// That of its best extrapolation; `None` if there was none, or if all kept the plain average.
    pub extrapolated_row: Option<usize>,
    /// The size of that extrapolation's error less the plain row's, paired by replica. Extrapolating paid if it is below 0.
    pub extrapolated_less_plain: Option<Interval>,
    /// The best extrapolation that clearly beats the plain rows of its own smallest step size, if any does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub improving_row: Option<usize>,
}

/// The learner's first episodes at one step size, as means over replicas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EpisodeCurve {
    /// The step size, or its decay.
    pub step_size: String,
    /// By episode: the sum of the rewards, without discount.
    pub reward: Vec<Interval>,
    /// The steps.
    pub length: Vec<Interval>,
    /// The share of replicas that played the chosen entry; empty if none was chosen.
    pub share: Vec<Interval>,
    /// The same over windows of episodes, which are wide enough to make a smooth curve.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub smoothed: Vec<EpisodeWindow>,
}

/// Means over consecutive episodes, with intervals across replicas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EpisodeWindow {
    /// The first episode, counted from 1.
    pub first: usize,
    /// The last one.
    pub last: usize,
    /// As in [`EpisodeCurve`].
    pub reward: Interval,
    /// As in [`EpisodeCurve`]; `None` if no entry was chosen.
    pub share: Option<Interval>,
}

/// What is taken from a trajectory as the estimate. It prints as its name in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Estimator {
    /// The last iterate.
    Last,
    /// The average of all iterates.
    Full,
    /// The average after the burn-in.
    Tail,
    /// The Richardson-Romberg combination of tail averages.
    Extrapolated,
    /// The method's fixed point in the MDP that the trajectory's transitions define. It is the model-based baseline, and
    /// uses no step size.
    PlugIn,
}

impl Estimator {
    /// Whether it is the last iterate or an average of one learner.
    pub(crate) fn is_plain(self) -> bool {
        matches!(self, Self::Last | Self::Full | Self::Tail)
    }
}

impl fmt::Display for Estimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One value for each measure of error. They are taken over the recurrent entries, against the method's
/// own fixed point unless they name Q* or V*. `None` stands where one does not exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics<T = Interval> {
    /// The root mean square over entries of the bias, freed of the replicas' noise. It takes three replicas.
    pub bias: Option<T>,
    /// The same of the standard deviation across replicas.
    pub sd: Option<T>,
    /// The root mean squared error, with rmse² = bias² + sd².
    pub rmse: T,
    /// The mean of the largest error of any entry.
    pub sup_error: T,
    /// The mean signed error over all entries.
    pub mean_error: T,
    /// E maxₐ Q̂(s₀, a) − V*(s₀) over the start states s₀, with its sign. It is against V* for every method, and is `None` only
    /// in results that were saved before qbias had this metric.
    pub overestimation: Option<T>,
    /// The root mean squared error against Q*.
    pub rmse_to_q_star: T,
    /// V* less the value of the estimate's greedy policy, at the start. It does not exist if γ = 1 and
    /// some replica's policy may never end the episode.
    pub value_lost: Option<T>,
    /// `bias` against Q*, with rmse_to_q_star² = bias_to_q_star² + sd². A saved result may lack it and the next two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bias_to_q_star: Option<T>,
    /// `sup_error` against Q*.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sup_error_to_q_star: Option<T>,
    /// `mean_error` against Q*.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_error_to_q_star: Option<T>,
}

impl<T> Metrics<T> {
    /// `f` of each metric and the same one of `other`.
    pub(super) fn zip<U>(&self, other: &Self, f: impl Fn(&T, &T) -> U) -> Metrics<U> {
        let both = |a: &Option<T>, b: &Option<T>| Some(f(a.as_ref()?, b.as_ref()?));
        Metrics {
            bias: both(&self.bias, &other.bias),
            sd: both(&self.sd, &other.sd),
            rmse: f(&self.rmse, &other.rmse),
            sup_error: f(&self.sup_error, &other.sup_error),
            mean_error: f(&self.mean_error, &other.mean_error),
            overestimation: both(&self.overestimation, &other.overestimation),
            rmse_to_q_star: f(&self.rmse_to_q_star, &other.rmse_to_q_star),
            value_lost: both(&self.value_lost, &other.value_lost),
            bias_to_q_star: both(&self.bias_to_q_star, &other.bias_to_q_star),
            sup_error_to_q_star: both(&self.sup_error_to_q_star, &other.sup_error_to_q_star),
            mean_error_to_q_star: both(&self.mean_error_to_q_star, &other.mean_error_to_q_star),
        }
    }

    /// One of them, if it exists.
    pub fn get(&self, metric: Metric) -> Option<&T> {
        match metric {
            Metric::Bias => self.bias.as_ref(),
            Metric::Sd => self.sd.as_ref(),
            Metric::Rmse => Some(&self.rmse),
            Metric::SupError => Some(&self.sup_error),
            Metric::MeanError => Some(&self.mean_error),
            Metric::Overestimation => self.overestimation.as_ref(),
            Metric::RmseToQStar => Some(&self.rmse_to_q_star),
            Metric::ValueLost => self.value_lost.as_ref(),
            Metric::BiasToQStar => self.bias_to_q_star.as_ref(),
            Metric::SupErrorToQStar => self.sup_error_to_q_star.as_ref(),
            Metric::MeanErrorToQStar => self.mean_error_to_q_star.as_ref(),
        }
    }

    /// Those that exist.
    pub(crate) fn named(&self) -> impl Iterator<Item = (Metric, &T)> {
        Metric::ALL.into_iter().filter_map(|metric| Some((metric, self.get(metric)?)))
    }
}

/// One way to estimate Q, and its errors at the whole budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// Its cell.
    #[serde(flatten)]
    pub learner: Learner,
    /// The step size, the smallest one of an extrapolation, or the decay. For the plug-in, that of the learner whose
    /// transitions it counts.
    pub step_size: String,
    /// What is taken from the trajectory.
    pub estimator: Estimator,
    /// The powers of α that an extrapolation removed.
    pub exponents: Vec<f64>,
    /// The step sizes that an extrapolation looked at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alphas: Vec<f64>,
    /// The separate trajectories that share the budget.
    pub trajectories: usize,
    /// Its place by the comparison's `rank_by` within its environment and swept values, from 1.
    pub rank: usize,
    /// The root mean square distance of the method's fixed point from Q*.
    pub distance_to_q_star: f64,
    /// Whether a warning says that its error is not all stationary bias and noise.
    pub is_flagged: bool,
    /// The errors.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The errors at smaller budgets too, in ascending order.
    pub curve: Vec<Checkpoint>,
}

impl Row {
    /// Whether it combines several step sizes. An extrapolation may also have kept the plain average.
    pub(crate) fn is_extrapolated(&self) -> bool {
        self.estimator == Estimator::Extrapolated && !self.exponents.is_empty()
    }
}

/// The errors at one budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The transitions used, over all trajectories.
    pub samples: u64,
    /// As in [`Metrics`].
    pub rmse: Interval,
    /// As in [`Metrics`].
    pub sup_error: Interval,
    /// As in [`Metrics`].
    pub overestimation: Option<Interval>,
    /// As in [`Metrics`]; a saved cell may lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rmse_to_q_star: Option<Interval>,
}

/// The errors of one row less those of another, with intervals paired by replica.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The position in `rows` of the one.
    pub row: usize,
    /// That of the other, which ranks better.
    pub baseline: usize,
    /// Whether the two drew different random numbers, as a Python function does. The intervals hold, but are wider.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unpaired: bool,
    /// The differences.
    #[serde(flatten)]
    pub metrics: Metrics,
}
