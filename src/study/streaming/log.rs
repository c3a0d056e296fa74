//! The estimates from a log of transitions.

use std::ops::ControlFlow;
use std::path::Path;

use serde::Deserialize;

use super::{EstimateResult, StreamOptions, StreamingEstimator};
use crate::estimate::Extrapolation;
use crate::mdp::{LoadOptions, Log, LogOptions, NamedArray};
use crate::study::written::{count, number, numbers, parse_count, parse_number, word};
use crate::study::{Error, Observer, Progress, WarningKind};
use crate::td::{Algorithm, Policy};

/// The options of [`estimate()`]. Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EstimateOptions {
    /// The method: any with one table that needs no next action, also `with averaged-greedy`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "A", default_value_t))]
    pub algorithm: Algorithm,
    /// The policy whose values a method such as `expected-sarsa` learns. It need not be the one that acted.
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", default_value_t))]
    pub policy: Policy,
    /// Step sizes in (0, 1].
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_number, default_value = "0.025,0.05,0.1,0.2"))]
    #[serde(deserialize_with = "numbers")]
    pub alpha: Vec<f64>,
    /// The value that every entry starts from.
    #[cfg_attr(feature = "cli", arg(long, value_name = "X", default_value_t))]
    #[serde(deserialize_with = "number")]
    pub init: f64,
    /// The powers of α to remove from the bias: `auto`, `none`, or exponents such as 1,2 or 0.5,1.
    #[cfg_attr(feature = "cli", arg(long, value_name = "HOW", default_value_t))]
    #[serde(deserialize_with = "word")]
    pub extrapolation: Extrapolation,
    /// States that end an episode whatever the log says, such as 5,7, or `never-left` for all that it never leaves.
    #[cfg_attr(feature = "cli", arg(long, value_name = "STATES"))]
    pub terminal: Vec<String>,
    /// The decimal mark, where the rewards leave a doubt: `point` or `comma`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "MARK"))]
    pub decimal: Option<String>,
    /// How a vector environment's resets were logged: `next-step`, `same-step` or `disabled`. By default the log shows it.
    #[cfg_attr(feature = "cli", arg(long, value_name = "MODE"))]
    pub autoreset: Option<String>,
    /// The step of an episode at which `done` is true even without a termination. By default the log shows it.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count))]
    #[serde(deserialize_with = "count")]
    pub time_limit: Option<u64>,
}

impl Default for EstimateOptions {
    fn default() -> Self {
        let StreamOptions { algorithm, policy, alpha, init, extrapolation } =
            StreamOptions::default();
        Self {
            algorithm,
            policy,
            alpha,
            init,
            extrapolation,
            terminal: Vec::new(),
            decimal: None,
            autoreset: None,
            time_limit: None,
        }
    }
}

impl EstimateOptions {
    fn reading(&self) -> Result<LogOptions, Error> {
        Error::check_count("time_limit", self.time_limit, 2, u64::MAX)?;
        let Self { terminal, decimal, autoreset, time_limit, .. } = self.clone();
        Ok(LogOptions { terminal, decimal, autoreset, time_limit })
    }
}

/// Estimates Q* from a CSV, TSV or `.npz` file with one transition in each row, in the order in which they happened.
///
/// The columns are `state`, `action`, `reward`, `next` and `terminated`. A text file is read piece by piece, so memory
/// does not grow with its length.
pub fn estimate(
    log: impl AsRef<Path>,
    discount: f64,
    options: &EstimateOptions,
) -> Result<EstimateResult, Error> {
    estimate_observed(log, discount, options, &|_| ControlFlow::Continue(()))
}

/// As [`estimate()`], with an observer that sees the progress in bytes and may cancel.
pub fn estimate_observed(
    log: impl AsRef<Path>,
    discount: f64,
    options: &EstimateOptions,
    observer: &dyn Observer,
) -> Result<EstimateResult, Error> {
    let path = log.as_ref();
    let mut result =
        estimate_from(Log::open(path, options.reading()?)?, discount, options, observer)?;
    let EstimateOptions { terminal, decimal, autoreset, time_limit, .. } = options.clone();
    let source = &mut result.options.source;
    source.push(path.to_string_lossy().into_owned());
    source.extend(LoadOptions { terminal, decimal, ..LoadOptions::default() }.flags());
    source.extend(autoreset.map(|mode| format!("--autoreset={mode}")));
    source.extend(time_limit.map(|limit| format!("--time-limit={limit}")));
    Ok(result)
}

/// The same from columns in memory, some of which may be positions among the `labels`.
pub fn estimate_from_arrays(
    arrays: Vec<NamedArray>,
    labels: Vec<String>,
    discount: f64,
    options: &EstimateOptions,
    observer: &dyn Observer,
) -> Result<EstimateResult, Error> {
    estimate_from(Log::of_arrays(arrays, labels, options.reading()?)?, discount, options, observer)
}

fn estimate_from(
    mut log: Log<'_>,
    discount: f64,
    options: &EstimateOptions,
    observer: &dyn Observer,
) -> Result<EstimateResult, Error> {
    let EstimateOptions { algorithm, policy, alpha, init, extrapolation, .. } = options.clone();
    let options = StreamOptions { algorithm, policy, alpha, init, extrapolation };
    let (estimator, summary) = loop {
        let mut estimator = StreamingEstimator::growing(None, discount, &options)?;
        let summary = log.read(|transitions, (done, total)| {
            for own in transitions {
                let is_terminated = own.next.is_none();
                estimator.observe(
                    own.state,
                    own.action,
                    own.reward,
                    own.next.unwrap_or(0),
                    is_terminated,
                )?;
            }
            match observer.progress(Progress { done, total }) {
                ControlFlow::Continue(()) => Ok(()),
                ControlFlow::Break(()) => Err(Error::Cancelled),
            }
        })?;
        if let Some(summary) = summary {
            break (estimator, summary);
        }
    };

    let mut result = estimator.result_for(&summary.states, &summary.actions, true)?;
    let mut warnings: Vec<_> =
        summary.assumptions.into_iter().map(|own| WarningKind::Assumed.with_message(own)).collect();
    if let Some(share) = summary.broken_share {
        warnings.push(WarningKind::NoTrajectory.with_message(format!(
            "The rows are no trajectory: {:.0}% of them are not followed by their next state. The estimates of Q* hold, but \
             the bias is that of learning in this order. Restore the order, or add a column `env`.",
            100.0 * share
        )));
    }
    result.warnings.splice(0..0, warnings);
    Ok(result)
}
