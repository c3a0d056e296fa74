//! The estimates from a log of transitions in a file.

use std::ops::ControlFlow;
use std::path::Path;

use super::{EstimateResult, StreamOptions, StreamingEstimator};
use crate::estimate::Extrapolation;
use crate::mdp::{LoadOptions, LogReader};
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
    /// States that end an episode, whatever the column `terminated` says.
    pub terminal: Vec<String>,
    /// `point` or `comma`, where the rewards leave a doubt about the decimal mark.
    pub decimal: Option<String>,
}

impl Default for EstimateOptions {
    fn default() -> Self {
        let StreamOptions { alpha, init, extrapolation } = StreamOptions::default();
        Self { alpha, init, extrapolation, terminal: Vec::new(), decimal: None }
    }
}

/// Estimates Q* from a CSV or TSV file with one transition in each row, in the order in which they happened.
///
/// The columns are `state`, `action`, `reward`, `next` and `terminated`. The file is read once, piece by piece, so memory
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
    let EstimateOptions { alpha, init, extrapolation, terminal, decimal } = options.clone();
    let mut estimator =
        StreamingEstimator::growing(None, discount, &StreamOptions { alpha, init, extrapolation })?;
    let reading = LoadOptions { terminal, decimal, ..LoadOptions::default() };
    let mut reader = LogReader::open(log.as_ref(), &reading)?;
    while let Some(rows) = reader.next_rows()? {
        for row in rows {
            estimator.observe(
                row.state,
                row.action,
                row.reward,
                row.next.unwrap_or(0),
                row.next.is_none(),
            )?;
        }
        let (done, total) = reader.progress();
        if observer.progress(Progress { done, total }).is_break() {
            return Err(Error::Cancelled);
        }
    }

    let log_names = reader.finish()?;
    let mut result =
        estimator.result_for(&log_names.states, &log_names.actions, Interface::Flags)?;
    result.options.source = vec![log.as_ref().to_string_lossy().into_owned()];
    result.options.source.extend(reading.flags());
    let assumptions = log_names
        .assumptions
        .into_iter()
        .map(|assumption| WarningKind::Assumed.with_message(assumption));
    result.warnings.splice(0..0, assumptions);
    Ok(result)
}
