//! The table for a paper: methods by environments, each at its best setting.

use super::{Column, Detail, Table, text};
use crate::report::number::{MISSING, grouped, with_margin};
use crate::report::ranking::{Ranking, step_size_label};
use crate::study::{Comparison, Estimator, Parameters, Row, describe, without};

/// So many fit across a page of 5.5 inches, or a terminal.
pub(super) const PROBLEMS_PER_TABLE: usize = 3;

/// An environment at one combination of the swept values that are not tuned.
pub(super) struct Problem<'a> {
    env: &'a str,
    parameters: Parameters,
    /// One for each combination of the tuned values.
    rankings: Vec<Ranking<'a>>,
}

/// A row of the comparison, and the position of its cell among those of its ranking.
#[derive(Clone, Copy)]
struct Entry<'a> {
    row: &'a Row,
    position: usize,
}

impl Comparison {
    pub(super) fn problems(&self) -> Vec<Problem<'_>> {
        let mut problems: Vec<Problem<'_>> = Vec::new();
        for ranking in self.rankings().into_iter().flatten() {
            let env = &ranking.cells[0].learner.env;
            let parameters = without(ranking.parameters(), &self.tuned);
            match problems
                .iter_mut()
                .rev()
                .find(|own| own.env == env && own.parameters == parameters)
            {
                Some(problem) => problem.rankings.push(ranking),
                None => problems.push(Problem { env, parameters, rankings: vec![ranking] }),
            }
        }
        problems
            .retain(|problem| problem.rankings.iter().any(|ranking| !ranking.rows().is_empty()));
        problems
    }

    /// What the table's lines are: the first of these of which there are several.
    fn line_kind(&self) -> &'static str {
        match (self.options.algorithms.len(), self.options.policies.len()) {
            (1, 1) => "estimator",
            (1, _) => "policy",
            _ => "method",
        }
    }

    /// The line on which a row competes, if any. A name may hold a `$`.
    fn line_of(&self, Entry { row, position }: Entry<'_>) -> Option<String> {
        let is_learnt = row.estimator.is_plain() || row.is_extrapolated();
        let methods = &self.options.algorithms;
        match self.line_kind() {
            "method" => methods.get(position % methods.len().max(1)).filter(|_| is_learnt).cloned(),
            "policy" => self.options.policies.get(position).filter(|_| is_learnt).cloned(),
            _ if row.estimator == Estimator::PlugIn => Some(row.estimator.to_string()),
            _ if !is_learnt => None,
            _ => Some(match row.step_size.split_once(':') {
                Some((decay, _)) => format!("{}, {decay} decay", row.estimator),
                None => row.estimator.to_string(),
            }),
        }
    }

    fn size(&self, row: &Row) -> f64 {
        row.metrics.get(self.ranked_metric()).map_or(f64::INFINITY, |error| error.value.abs())
    }

    /// What is particular to a line's best row in a `problem`.
    fn setting(&self, problem: &Problem<'_>, Entry { row, position }: Entry<'_>) -> String {
        let mut parts = Vec::new();
        let mut tuned = row.learner.parameters.clone();
        tuned.retain(|name, _| {
            self.tuned.contains(name) && makes_a_difference(&problem.rankings, position, name)
        });
        parts.extend((!tuned.is_empty()).then(|| describe(&tuned)));
        if self.line_kind() == "method" && self.options.policies.len() > 1 {
            parts.push(row.learner.policy.clone());
        }
        if row.estimator != Estimator::PlugIn {
            parts.push(step_size_label(&row.step_size));
        }
        parts.extend((self.line_kind() != "estimator").then(|| row.estimator.to_string()));
        text(&parts.join(", ")) + if row.is_flagged { " †" } else { "" }
    }

    /// Of up to [`PROBLEMS_PER_TABLE`] problems.
    pub(super) fn summary(&self, problems: &[Problem<'_>], detail: Detail) -> Table {
        let mut lines: Vec<String> = Vec::new();
        for entry in problems.iter().flat_map(Problem::entries) {
            lines.extend(self.line_of(entry).filter(|line| !lines.contains(line)));
        }
        let mut columns =
            vec![Column::labels(self.line_kind(), lines.iter().map(|line| text(line)))];
        for problem in problems {
            let entries = problem.entries();
            let best_of = |line: &String| {
                let own = entries
                    .iter()
                    .copied()
                    .filter(|&entry| self.line_of(entry).as_ref() == Some(line));
                own.min_by(|a, b| self.size(a.row).total_cmp(&self.size(b.row)))
            };
            let best: Vec<Option<Entry<'_>>> = lines.iter().map(best_of).collect();
            let size = |line: usize| {
                best[line]
                    .filter(|own| own.row.estimator != Estimator::PlugIn)
                    .map(|own| self.size(own.row))
            };
            let least = (0..lines.len()).filter_map(size).fold(f64::MAX, f64::min);
            let error = |own: &Option<Entry<'_>>| {
                own.map_or(MISSING.to_owned(), |own| {
                    with_margin(own.row.metrics.get(self.ranked_metric()))
                })
            };
            columns.push(Column {
                details: best
                    .iter()
                    .map(|own| own.map(|own| self.setting(problem, own)).unwrap_or_default())
                    .collect(),
                best: (0..lines.len()).filter(|&line| size(line) == Some(least)).collect(),
                ..Column::numbers(self.title_of(problem), best.iter().map(error))
            });
        }
        let is_any_flagged =
            columns.iter().flat_map(|own| &own.details).any(|own| own.ends_with('†'));
        let mut notes = vec![self.caption(detail)];
        if is_any_flagged {
            notes.push(
                "† has a warning: its error is measured, but is not all stationary bias and noise."
                    .to_owned(),
            );
        }
        let metric = self.ranked_metric().title();
        let heading = format!(
            "{metric} of each {} at its best setting, with errors from {}",
            self.line_kind(),
            self.reference()
        );
        Table { heading, columns, notes, ..Table::default() }
    }

    /// The environment, and whatever the caption cannot say of all.
    fn title_of(&self, problem: &Problem<'_>) -> String {
        let mut title = text(problem.env);
        if !problem.parameters.is_empty() {
            title += &format!(", {}", text(&describe(&problem.parameters)));
        }
        let options = problem.rankings[0].options;
        if self.common(|options| options.samples).is_none()
            && !problem.parameters.contains_key("steps")
        {
            title += &format!(", {} {}", grouped(options.samples), options.unit());
        }
        title
    }

    /// What was measured, and how.
    fn caption(&self, detail: Detail) -> String {
        let mut facts = self.facts();
        if self.line_kind() != "method" {
            facts.extend(self.options.algorithms.first().map(|method| text(method)));
        }
        if let [only] = &self.options.policies[..] {
            facts.push(format!("under {}", text(only)));
        }
        let mut caption = format!("{}; ± is a 95% interval.", facts.join(", "));
        if detail == Detail::Brief {
            return caption;
        }
        let tail = self.common(|options| {
            (100.0 * (1.0 - options.burn_in as f64 / options.samples as f64)).round()
        });
        caption += " Errors are those of one replica, over the recurrent entries. Below each is its setting, which was chosen on the same replicas.";
        caption.extend(
            tail.map(|share| format!(" A tail is the average over the last {share}% of a run.")),
        );
        if detail == Detail::Paper {
            caption += " The best of a column is in bold.";
        }
        caption
    }
}

impl<'a> Problem<'a> {
    /// In the experiment's order.
    fn entries(&self) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        for ranking in &self.rankings {
            for (position, cell) in ranking.cells.iter().enumerate() {
                entries.extend(ranking.rows_of(&cell.learner).map(|row| Entry { row, position }));
            }
        }
        entries.sort_by_key(|entry| entry.position);
        entries
    }
}

/// Whether the learner at this `position` has other errors where just this swept name changes.
fn makes_a_difference(rankings: &[Ranking<'_>], position: usize, name: &String) -> bool {
    let others = |ranking: &Ranking<'_>| without(ranking.parameters(), std::slice::from_ref(name));
    let first_others = others(&rankings[0]);
    let mut alike = rankings.iter().filter(|ranking| others(ranking) == first_others);
    alike.any(|ranking| !ranking.has_same_errors(&rankings[0], position))
}
