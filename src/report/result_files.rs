//! The names of the files that each kind of result is saved in.

use super::{figures, tables};

pub(super) const PAGE: &str = "report.html";

/// The files of one kind of result.
pub(super) struct ResultFiles {
    pub json: &'static str,
    pub tables: &'static [&'static str],
    /// How the names of its pictures begin.
    pub figures: &'static [&'static str],
}

pub(super) const RUN: ResultFiles =
    ResultFiles { json: "run.json", tables: &tables::run::NAMES, figures: &figures::run::NAMES };
pub(super) const PREDICTION: ResultFiles = ResultFiles {
    json: "prediction.json",
    tables: &tables::predict::NAMES,
    figures: &figures::predict::NAMES,
};
pub(super) const COMPARISON: ResultFiles = ResultFiles {
    json: "comparison.json",
    tables: &tables::compare::NAMES,
    figures: &figures::compare::NAMES,
};
pub(super) const ESTIMATE: ResultFiles = ResultFiles {
    json: "estimate.json",
    tables: &tables::estimate::NAMES,
    figures: &figures::estimate::NAMES,
};

pub(super) const ALL_RESULT_FILES: [&ResultFiles; 4] = [&RUN, &PREDICTION, &COMPARISON, &ESTIMATE];
