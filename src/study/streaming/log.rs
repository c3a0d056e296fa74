//! The estimates from a log of transitions.

use std::ops::ControlFlow;
use std::path::Path;

use super::{EstimateResult, StreamOptions, StreamingEstimator};
use crate::estimate::Extrapolation;
use crate::mdp::{LoadOptions, Log, LogOptions, NamedArray};
use crate::study::advice::Interface;
use crate::study::{Error, Observer, Progress, WarningKind};

/// The options of [`estimate()`]. Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EstimateOptions {
    /// The step sizes; 0.025, 0.05, 0.1 and 0.2 by default.
    pub alpha: Vec<f64>,
    /// The value that every entry starts from; 0 by default.
    pub init: f64,
    /// Which powers of α to remove.
    pub extrapolation: Extrapolation,
    /// States that end an episode, whatever the column `terminated` says. `never-left` stands for all that the log
    /// reaches and never leaves.
    pub terminal: Vec<String>,
    /// `point` or `comma`, where the rewards leave a doubt about the decimal mark.
    pub decimal: Option<String>,
    /// How a vector environment's resets were logged: `next-step`, `same-step` or `disabled`. By default the log shows it.
    pub autoreset: Option<String>,
    /// The step of an episode at which `done` is true even without a termination. By default the log shows it.
    pub time_limit: Option<u64>,
}

impl Default for EstimateOptions {
    fn default() -> Self {
        let StreamOptions { alpha, init, extrapolation } = StreamOptions::default();
        Self {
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
        Error::check_count("time-limit", self.time_limit, 2, u64::MAX)?;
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
    let EstimateOptions { alpha, init, extrapolation, .. } = options.clone();
    let options = StreamOptions { alpha, init, extrapolation };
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

    let mut result = estimator.result_for(&summary.states, &summary.actions, Interface::Flags)?;
    let mut warnings: Vec<_> =
        summary.assumptions.into_iter().map(|own| WarningKind::Assumed.with_message(own)).collect();
    if let Some(share) = summary.broken_share {
        warnings.push(WarningKind::NoTrajectory.with_message(format!(
            "The rows are no trajectory: {:.0}% of them are not followed by their next state, as when they are shuffled or \
             interleaved. The estimates of Q* hold. The bias is that of learning from the rows in this order, as from a replay \
             buffer, and not that of a learner in the environment. For that, restore the order, or add a column `env`.",
            100.0 * share
        )));
    }
    result.warnings.splice(0..0, warnings);
    Ok(result)
}
