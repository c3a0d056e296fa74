//! The long table of one environment of a comparison.

use super::{Column, Detail, Table, text};
use crate::report::number::{grouped, optional, significant, with_margin};
use crate::report::ranking::Ranking;
use crate::study::{Estimator, Metric, Row, value_text};

const FLAG_NOTE: &str = "its error is measured, but is not all stationary bias and noise.";

/// A row of the comparison that the table shows.
struct Line<'a> {
    row: &'a Row,
    ranking: &'a Ranking<'a>,
    position: usize,
    /// The position of the best row of its ranking, the plug-in aside.
    best: usize,
}

/// Of an environment's `rankings`, one for each combination of swept values. `None` if they have no rows.
pub(super) fn table<'a>(env: &str, rankings: &'a [Ranking<'a>], detail: Detail) -> Option<Table> {
    let comparison = rankings.first()?.comparison;
    let metric = comparison.ranked_metric();
    let mut lines = Vec::new();
    for ranking in rankings {
        let Some(&best) = ranking.learnt().first() else { continue };
        let is_whole = detail == Detail::All || comparison.sweep.is_empty();
        let positions = if is_whole { ranking.all() } else { ranking.best_of_each_learner() };
        for position in positions {
            lines.push(Line { row: &comparison.rows[position], ranking, position, best });
        }
    }
    let parameters = &lines.first()?.row.learner.parameters;
    let cells = |cell: &dyn Fn(&Line<'_>) -> String| lines.iter().map(cell).collect::<Vec<_>>();

    let mut columns = vec![Column::numbers("#", cells(&|line| line.row.rank.to_string()))];
    for name in parameters.keys() {
        let value = |line: &Line<'_>| {
            line.row.learner.parameters.get(name).map(value_text).unwrap_or_default()
        };
        columns.push(Column::labels(text(name), cells(&|line| text(&value(line)))));
    }
    let mut heading = text(env);
    for column in [
        Column::labels("method", cells(&|line| text(&line.row.learner.algorithm))),
        Column::labels("policy", cells(&|line| text(&line.row.learner.policy))),
    ] {
        match column.constant() {
            Some(name) => heading += &format!(", {name}"),
            None => columns.push(column),
        }
    }
    // The comparison's title gives these, unless a sweep changes them.
    let budget = |line: &Line<'_>| {
        let options = line.ranking.options;
        format!("{} {}", grouped(options.samples), options.unit())
    };
    let replicas = |line: &Line<'_>| grouped(line.ranking.options.replicas as u64);
    for column in
        [Column::labels("budget", cells(&budget)), Column::labels("replicas", cells(&replicas))]
    {
        if lines.len() > 1 && column.constant().is_none() && !parameters.contains_key(&column.title)
        {
            columns.push(column);
        }
    }
    let estimator = |line: &Line<'_>| match line.row.estimator {
        Estimator::Extrapolated if !line.row.is_extrapolated() => {
            "tail (not extrapolated)".to_owned()
        }
        estimator => estimator.to_string(),
    };
    columns.push(Column::labels("step size", cells(&|line| text(&line.row.step_size))));
    columns.push(Column::labels("estimator", cells(&estimator)));
    columns.extend(error_columns(&lines, metric));

    let heading = format!("{heading}: errors from {}", comparison.reference());
    let mut table = Table::new(heading, columns);
    table.marked.extend((0..lines.len()).filter(|&i| lines[i].row.is_flagged));
    if table.marked.len() == lines.len() {
        table.marked.clear();
        table.notes.push(format!("Every row has a warning: {FLAG_NOTE}"));
    } else if !table.marked.is_empty() {
        table.notes.push(format!("† marks a row with a warning: {FLAG_NOTE}"));
    }
    Some(table)
}

/// The `ranked` metric comes first.
fn error_columns(lines: &[Line<'_>], ranked: Metric) -> Vec<Column> {
    let comparison = lines[0].ranking.comparison;
    let error = |metric: Metric| {
        Column::numbers(
            metric.title(),
            lines.iter().map(|line| with_margin(comparison.error(line.row, metric))),
        )
    };
    let behind = |line: &Line<'_>| {
        let difference = comparison.difference(line.position, line.best);
        with_margin(difference.and_then(|own| own.metrics.get(ranked)))
    };
    // With a sign, a row that is behind may have the smaller value.
    let title = if ranked.is_signed() { "less the best" } else { "behind the best" };
    let mut columns = vec![Column::numbers(title, lines.iter().map(behind))];
    let others = [
        Metric::Rmse,
        Metric::Bias,
        Metric::Sd,
        Metric::Overestimation,
        Metric::MeanError,
        Metric::SupError,
    ];
    columns.extend(
        others.into_iter().filter(|other| other.measured_like(ranked) != ranked).map(error),
    );
    let lost = |line: &Line<'_>| optional(line.row.metrics.value_lost.map(|lost| lost.value), 2);
    let distance = |line: &Line<'_>| significant(line.row.distance_to_q_star, 3);
    columns.extend(
        (ranked != Metric::ValueLost)
            .then(|| Column::numbers("value lost", lines.iter().map(lost))),
    );
    columns.push(Column::numbers("fixed point − Q*", lines.iter().map(distance)));
    columns.retain(|column| column.constant() != Some("0"));
    columns.insert(0, error(ranked));
    columns
}
