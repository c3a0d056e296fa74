//! The table of one environment of a comparison, which the terminal, the web page and LaTeX each print in their way.

use super::number::{MISSING, grouped, significant, with_margin};
use super::ranking::Ranking;
use super::text::table::text;
use crate::estimate::Interval;
use crate::study::{Comparison, ComparisonSettings, Estimator, Metric, Row, value_text};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnKind {
    /// A swept value, the method or the policy.
    Name,
    /// The budget, the step size or the estimator.
    Estimate,
    /// An error that papers report.
    Error,
    /// A further number, which a printed table has no room for.
    Detail,
}

pub(super) struct Column {
    pub title: String,
    pub kind: ColumnKind,
    /// By line.
    pub texts: Vec<String>,
    /// Whether it is the metric that ranks the lines.
    pub is_ranked: bool,
}

pub(super) struct Line<'a> {
    pub row: &'a Row,
    /// Which of the environment's rankings it is in.
    pub ranking: usize,
    /// Whether it is the best of its ranking, the plug-in aside.
    pub is_best: bool,
    options: &'a ComparisonSettings,
    /// Its ranked metric less that of the best.
    behind: Option<&'a Interval>,
}

pub(super) struct RankingTable<'a> {
    comparison: &'a Comparison,
    /// The environment, the names that all lines share, and what the errors are measured from.
    pub heading: String,
    pub lines: Vec<Line<'a>>,
    /// Those that tell the lines apart. Names come first, and numbers last.
    pub columns: Vec<Column>,
    /// The others, which are said once.
    pub constant_columns: Vec<Column>,
}

impl<'a> RankingTable<'a> {
    /// `select` gives the positions of the rows to show of a ranking. `None` if there are none.
    pub fn new(
        env: &str,
        rankings: &[Ranking<'a>],
        select: fn(&Ranking<'a>) -> Vec<usize>,
    ) -> Option<Self> {
        let comparison = rankings.first()?.comparison;
        let metric = comparison.ranked_metric();
        let mut lines = Vec::new();
        for (number, ranking) in rankings.iter().enumerate() {
            let Some(&best) = ranking.learnt().first() else { continue };
            let size = |i: usize| Some(comparison.rows[i].metrics.get(metric)?.value.abs());
            for i in select(ranking) {
                let row = &comparison.rows[i];
                lines.push(Line {
                    row,
                    ranking: number,
                    is_best: row.estimator != Estimator::PlugIn && size(i) == size(best),
                    options: ranking.options,
                    behind: comparison.difference(i, best).and_then(|own| own.metrics.get(metric)),
                });
            }
        }
        let parameters = &lines.first()?.row.learner.parameters;
        let mut table = Self {
            comparison,
            heading: text(env),
            lines,
            columns: Vec::new(),
            constant_columns: Vec::new(),
        };
        for name in parameters.keys() {
            let value = |line: &Line<'_>| {
                line.row.learner.parameters.get(name).map(value_text).unwrap_or_default()
            };
            table
                .columns
                .push(table.column(&text(name), ColumnKind::Name, |line| text(&value(line))));
        }
        table.add_name("method", |row| &row.learner.algorithm);
        table.add_name("policy", |row| &row.learner.policy);
        table.heading += &format!(": errors from {}", comparison.reference());
        table.add_if_swept("budget", |options| {
            let unit = if options.in_episodes { "episodes" } else { "samples" };
            format!("{} {unit}", grouped(options.samples))
        });
        if !parameters.contains_key("replicas") {
            table.add_if_swept("replicas", |options| grouped(options.replicas as u64));
        }
        table.add_unless_constant("step size", ColumnKind::Estimate, |row| text(&row.step_size));
        table.add_unless_constant("estimator", ColumnKind::Estimate, |row| match row.estimator {
            Estimator::Extrapolated if !row.is_extrapolated() => {
                "tail (not extrapolated)".to_owned()
            }
            estimator => estimator.to_string(),
        });
        table.add_error(metric, ColumnKind::Error);
        // With a sign, a row that is behind may have the smaller value.
        let behind = if metric.is_signed() { "less the best" } else { "behind the best" };
        table
            .columns
            .push(table.column(behind, ColumnKind::Detail, |line| with_margin(line.behind)));
        for (other, kind) in [
            (Metric::Rmse, ColumnKind::Error),
            (Metric::Bias, ColumnKind::Error),
            (Metric::Sd, ColumnKind::Error),
            (Metric::Overestimation, ColumnKind::Error),
            (Metric::MeanError, ColumnKind::Error),
            (Metric::SupError, ColumnKind::Detail),
        ] {
            if other.measured_like(metric) != metric {
                table.add_error(other, kind);
            }
        }
        if metric != Metric::ValueLost {
            table.add_unless_constant("value lost", ColumnKind::Detail, |row| {
                let lost = row.metrics.value_lost;
                lost.map_or_else(|| MISSING.to_owned(), |lost| significant(lost.value, 2))
            });
        }
        table.add_unless_constant("fixed point − Q*", ColumnKind::Detail, |row| {
            significant(row.distance_to_q_star, 3)
        });
        Some(table)
    }

    fn column(
        &self,
        title: &str,
        kind: ColumnKind,
        text_of: impl Fn(&Line<'_>) -> String,
    ) -> Column {
        Column {
            title: title.to_owned(),
            kind,
            texts: self.lines.iter().map(text_of).collect(),
            is_ranked: false,
        }
    }

    fn add_name(&mut self, title: &str, name: fn(&Row) -> &String) {
        let column = self.column(title, ColumnKind::Name, |line| text(name(line.row)));
        if column.is_constant() {
            self.heading += &format!(", {}", column.texts[0]);
        } else {
            self.columns.push(column);
        }
    }

    fn add_unless_constant(&mut self, title: &str, kind: ColumnKind, text_of: fn(&Row) -> String) {
        let column = self.column(title, kind, |line| text_of(line.row));
        if column.is_constant() && self.lines.len() > 1 {
            self.constant_columns.push(column);
        } else {
            self.columns.push(column);
        }
    }

    /// An option that the comparison's title gives, unless a sweep changes it.
    fn add_if_swept(&mut self, title: &str, text_of: fn(&ComparisonSettings) -> String) {
        let column = self.column(title, ColumnKind::Estimate, |line| text_of(line.options));
        if !column.is_constant() {
            self.columns.push(column);
        }
    }

    fn add_error(&mut self, metric: Metric, kind: ColumnKind) {
        let text_of = |line: &Line<'_>| with_margin(self.comparison.error(line.row, metric));
        let column = self.column(metric.title(), kind, text_of);
        self.columns
            .push(Column { is_ranked: metric == self.comparison.ranked_metric(), ..column });
    }

    pub fn are_all_flagged(&self) -> bool {
        self.lines.iter().all(|line| line.row.is_flagged)
    }

    /// Whether a line needs a mark of its own for its warning.
    pub fn is_marked(&self, line: usize) -> bool {
        self.lines[line].row.is_flagged && !self.are_all_flagged()
    }

    /// The number of columns of [`Self::header`] that hold no numbers.
    pub fn label_count(&self) -> usize {
        1 + self
            .columns
            .iter()
            .filter(|column| matches!(column.kind, ColumnKind::Name | ColumnKind::Estimate))
            .count()
    }

    /// The rank, and then the columns.
    pub fn header(&self) -> Vec<&str> {
        ["#"].into_iter().chain(self.columns.iter().map(|column| column.title.as_str())).collect()
    }

    pub fn body(&self) -> impl ExactSizeIterator<Item = Vec<String>> {
        self.lines.iter().enumerate().map(|(i, line)| {
            let rank = format!("{}{}", line.row.rank, if self.is_marked(i) { "!" } else { "" });
            [rank]
                .into_iter()
                .chain(self.columns.iter().map(|column| column.texts[i].clone()))
                .collect()
        })
    }

    /// What the marks mean, and what holds for every line.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let constants: Vec<String> = self
            .constant_columns
            .iter()
            .map(|column| format!("{} is {}", column.title, column.texts[0]))
            .collect();
        if !constants.is_empty() {
            notes.push(format!("In every row, {}.", constants.join("; ")));
        }
        if self.are_all_flagged() {
            notes.push("Every row has a warning: its error is measured, but is not all stationary bias and noise.".to_owned());
        } else if self.lines.iter().any(|line| line.row.is_flagged) {
            notes.push("! marks a row with a warning: its error is measured, but is not all stationary bias and noise.".to_owned());
        }
        notes
    }
}

impl Column {
    fn is_constant(&self) -> bool {
        self.texts.iter().all(|text| *text == self.texts[0])
    }
}
