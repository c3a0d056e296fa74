//! A comparison, cut into the groups of learners that are ranked against each other.

use std::ops::Range;

use super::sections::text;
use crate::estimate::Interval;
use crate::study::{
    CellReport, Comparison, ComparisonSettings, Difference, Estimator, Learner, Metric, Parameters,
    Row,
};

/// The learners on one environment, at one combination of swept values.
#[derive(Clone)]
pub(super) struct Ranking<'a> {
    pub comparison: &'a Comparison,
    /// With the swept values put in.
    pub options: &'a ComparisonSettings,
    /// By policy, then method. There is at least one.
    pub cells: &'a [CellReport],
    /// Positions in the comparison's rows, from the best on.
    pub positions: Range<usize>,
}

impl Comparison {
    /// For each environment, its ranking at each combination of swept values.
    pub(super) fn rankings(&self) -> Vec<Vec<Ranking<'_>>> {
        let mut by_env = vec![Vec::new(); self.options.envs.len().max(1)];
        let envs = by_env.len();
        let mut start = 0;
        for (i, cells) in
            self.cells.chunk_by(|a, b| a.learner.competes_with(&b.learner)).enumerate()
        {
            let is_own = |row: &&Row| row.learner.competes_with(&cells[0].learner);
            let end = start + self.rows[start..].iter().take_while(is_own).count();
            let options = self.sweep.get(i / envs).map_or(&self.options, |point| &point.options);
            by_env[i % envs].push(Ranking {
                comparison: self,
                options,
                cells,
                positions: start..end,
            });
            start = end;
        }
        by_env
    }

    /// A row's error of this kind, measured from the same table as the ranking is.
    pub(super) fn error<'r>(&self, row: &'r Row, kind: Metric) -> Option<&'r Interval> {
        row.metrics.get(kind.measured_like(self.ranked_metric()))
    }

    /// That table, in words.
    pub(super) fn reference(&self) -> &'static str {
        let is_any_other = self.rows.iter().any(|row| row.distance_to_q_star != 0.0);
        if is_any_other && self.ranked_metric().is_from_fixed_point() {
            "each method's own fixed point"
        } else {
            "Q*"
        }
    }

    /// The differences are in the order of their row, and then of their baseline.
    pub(super) fn difference(&self, row: usize, baseline: usize) -> Option<&Difference> {
        let found =
            self.differences.binary_search_by_key(&(row, baseline), |own| (own.row, own.baseline));
        self.differences.get(found.ok()?)
    }

    /// The value of an option, unless a sweep changes it.
    pub(super) fn common<T: PartialEq>(
        &self,
        option: impl Fn(&ComparisonSettings) -> T,
    ) -> Option<T> {
        let value = option(&self.options);
        self.sweep.iter().all(|point| option(&point.options) == value).then_some(value)
    }
}

impl ComparisonSettings {
    /// What its budget counts.
    pub(super) fn unit(&self) -> &'static str {
        if self.in_episodes { "episodes" } else { "samples" }
    }
}

impl<'a> Ranking<'a> {
    pub fn parameters(&self) -> &'a Parameters {
        &self.cells[0].learner.parameters
    }

    pub fn rows(&self) -> &'a [Row] {
        &self.comparison.rows[self.positions.clone()]
    }

    /// One learner's rows, from the best on.
    pub fn rows_of(&self, learner: &'a Learner) -> impl Iterator<Item = &'a Row> + use<'a> {
        self.rows().iter().filter(move |row| row.learner == *learner)
    }

    /// The rows that come from a learner's own table. The plug-in is the baseline, and no competitor.
    pub fn learnt(&self) -> Vec<usize> {
        self.positions
            .clone()
            .filter(|&i| self.comparison.rows[i].estimator != Estimator::PlugIn)
            .collect()
    }

    pub fn all(&self) -> Vec<usize> {
        self.positions.clone().collect()
    }

    /// Whether the learner at this `position` among the cells does the same in both.
    pub fn has_same_errors(&self, other: &Self, position: usize) -> bool {
        let errors = |ranking: &Self| -> Vec<_> {
            let cell = ranking.cells.get(position).into_iter();
            cell.flat_map(|cell| ranking.rows_of(&cell.learner)).map(|row| &row.metrics).collect()
        };
        errors(self) == errors(other)
    }

    pub fn best_of_each_learner(&self) -> Vec<usize> {
        let mut positions: Vec<usize> =
            self.cells.iter().filter_map(|cell| self.best_of(&cell.learner)).collect();
        positions.sort_unstable();
        positions
    }

    /// The position of a learner's best last iterate, average or true extrapolation.
    pub fn best_of(&self, learner: &Learner) -> Option<usize> {
        self.positions.clone().find(|&i| {
            let row = &self.comparison.rows[i];
            row.learner == *learner && (row.estimator.is_plain() || row.is_extrapolated())
        })
    }

    /// What tells a learner from the others here: its method, its policy, or both.
    pub fn label(&self, learner: &Learner) -> String {
        learner_label(self.options, &learner.algorithm, &learner.policy)
    }
}

pub(super) fn learner_label(options: &ComparisonSettings, algorithm: &str, policy: &str) -> String {
    match (options.algorithms.len(), options.policies.len()) {
        (_, 1) => text(algorithm),
        (1, _) => text(policy),
        _ => format!("{}, {}", text(algorithm), text(policy)),
    }
}

/// "the tail average at α = 0.1".
pub(super) fn estimate_in_words(row: &Row) -> String {
    let step_size = text(&row.step_size);
    let estimator = match row.estimator {
        _ if row.is_extrapolated() => return format!("the extrapolation from α = {step_size} up"),
        Estimator::PlugIn => return "the plug-in".to_owned(),
        Estimator::Last => "the last iterate",
        Estimator::Full => "the full average",
        Estimator::Tail | Estimator::Extrapolated => "the tail average",
    };
    format!(
        "{estimator} {} {step_size}",
        if is_constant(&row.step_size) { "at α =" } else { "with the decay" }
    )
}

/// "α = 0.1", or the decay.
pub(super) fn step_size_label(step_size: &str) -> String {
    if is_constant(step_size) { format!("α = {}", text(step_size)) } else { text(step_size) }
}

pub(super) fn is_constant(step_size: &str) -> bool {
    step_size.parse::<f64>().is_ok()
}
