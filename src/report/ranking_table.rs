//! The table of one environment of a comparison, which the terminal, the web page and LaTeX each print in their way.

use super::number::{MISSING, significant, with_margin};
use super::ranking::Ranking;
use super::text::table::text;
use crate::estimate::Interval;
use crate::study::{Estimator, Row, value_text};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnKind {
    /// A swept value, the method or the policy.
    Name,
    /// The step size or the estimator.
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
    /// By line: whether its value is the nearest to 0 in its ranking, the plug-in aside. Empty unless it is an error.
    pub is_best: Vec<bool>,
}

pub(super) struct Line<'a> {
    pub row: &'a Row,
    /// Which of the environment's rankings it is in.
    pub ranking: usize,
    /// Its RMSE less that of the ranking's best row.
    behind: Option<&'a Interval>,
}

pub(super) struct RankingTable<'a> {
    /// The environment, and the names that all lines share.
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
        let mut lines = Vec::new();
        for (number, ranking) in rankings.iter().enumerate() {
            let comparison = ranking.comparison;
            let Some(&best) = ranking.learnt().first() else { continue };
            for i in select(ranking) {
                let behind =
                    comparison.difference(i, best).map(|difference| &difference.metrics.rmse);
                lines.push(Line { row: &comparison.rows[i], ranking: number, behind });
            }
        }
        let parameters = &lines.first()?.row.learner.parameters;
        let mut table =
            Self { heading: text(env), lines, columns: Vec::new(), constant_columns: Vec::new() };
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
        table.add_unless_constant("step size", ColumnKind::Estimate, |row| text(&row.step_size));
        table.add_unless_constant("estimator", ColumnKind::Estimate, |row| match row.estimator {
            Estimator::Extrapolated if !row.is_extrapolated() => {
                "tail (not extrapolated)".to_owned()
            }
            estimator => estimator.to_string(),
        });
        table.add_error("RMSE", |row| Some(&row.metrics.rmse));
        table.columns.push(
            table.column("behind the best", ColumnKind::Detail, |line| with_margin(line.behind)),
        );
        table.add_error("bias", |row| row.metrics.bias.as_ref());
        table.add_error("sd", |row| row.metrics.sd.as_ref());
        table.add_error("overestimation", |row| row.metrics.overestimation.as_ref());
        table.add_error("mean error", |row| Some(&row.metrics.mean_error));
        table.columns.push(table.column("sup-norm", ColumnKind::Detail, |line| {
            with_margin(Some(&line.row.metrics.sup_error))
        }));
        table.add_unless_constant("value lost", ColumnKind::Detail, |row| {
            row.metrics
                .value_lost
                .map_or_else(|| MISSING.to_owned(), |lost| significant(lost.value, 2))
        });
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
            is_best: Vec::new(),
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

    fn add_error(&mut self, title: &str, error: fn(&Row) -> Option<&Interval>) {
        let size = |line: &Line<'_>| {
            error(line.row)
                .filter(|_| line.row.estimator != Estimator::PlugIn)
                .map(|error| error.value.abs())
        };
        let mut column = self.column(title, ColumnKind::Error, |line| with_margin(error(line.row)));
        for competitors in self.lines.chunk_by(|a, b| a.ranking == b.ranking) {
            let least = competitors.iter().filter_map(size).fold(f64::INFINITY, f64::min);
            column.is_best.extend(competitors.iter().map(|line| size(line) == Some(least)));
        }
        self.columns.push(column);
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
