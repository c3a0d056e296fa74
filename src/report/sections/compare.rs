//! What a [`Comparison`] says.

use super::summary::PROBLEMS_PER_TABLE;
use super::{Column, Detail, Section, Sections, Table, ranking, text};
use crate::report::number::{grouped, optional, with_margin};
use crate::report::ranking::{Ranking, estimate_in_words};
use crate::study::{BestStepSize, CellReport, CellState, Comparison, Estimator, describe};

/// More would not fit a screen.
const MAX_BRIEF_PROBLEMS: usize = 2 * PROBLEMS_PER_TABLE;

/// The episodes shown: the first, and each further 1, 3 and 10 of a decade.
const EPISODES: [usize; 11] = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000];

const METRIC_NOTES: [&str; 3] = [
    "Errors are those of one replica's estimate, over all recurrent entries. RMSE² = bias² + sd².",
    "Overestimation is the largest Q at the start less V* there. A number has no ± if too few replicas differ in it.",
    "The plug-in is the model-based baseline: it solves the MDP that the samples define. The best is the best of the others.",
];

impl Sections for Comparison {
    fn sections(&self, detail: Detail) -> Vec<Section> {
        let mut answer = Vec::new();
        let missing = self.count(CellState::Missing);
        if missing > 0 {
            let cells = self.cells.len();
            answer.push(format!(
                "{} of {cells} cells are in. `qbias merge` gives the result once all shards have run.",
                cells - missing
            ));
            if matches!(detail, Detail::Brief | Detail::All) {
                return vec![Section::Answer(answer)];
            }
        }
        let most = if detail == Detail::Brief { MAX_BRIEF_PROBLEMS } else { usize::MAX };
        answer.extend(
            self.recommendations.iter().take(most).flat_map(|own| self.recommendation(own)),
        );
        let problems = self.problems();
        let tables = problems[..problems.len().min(most)].chunks(PROBLEMS_PER_TABLE);
        let mut sections: Vec<Section> =
            tables.map(|own| Section::Table(self.summary(own, detail))).collect();
        if matches!(detail, Detail::All | Detail::Page) {
            for (env, rankings) in self.options.envs.iter().zip(self.rankings()) {
                sections.extend(ranking::table(env, &rankings, detail).map(Section::Table));
                if detail == Detail::All || self.sweep.is_empty() {
                    sections.push(Section::Remarks(
                        rankings.iter().flat_map(Ranking::best_step_sizes).collect(),
                    ));
                }
            }
        }
        if detail == Detail::Page {
            answer.extend(self.cells.iter().filter_map(|cell| {
                Some(format!("{} failed: {}", cell.learner, cell.error.as_ref()?))
            }));
        } else if detail != Detail::Paper {
            sections.extend(self.episode_table().map(Section::Table));
        }
        sections.insert(0, Section::Answer(answer));
        sections.push(Section::Remarks(self.remarks(detail, problems.len())));
        sections
    }
}

impl Ranking<'_> {
    /// For each learner, which step size and estimator suit the budget.
    fn best_step_sizes(&self) -> Vec<String> {
        self.cells
            .iter()
            .filter_map(|cell| Some(self.best_step_size(cell, cell.best.as_ref()?)))
            .collect()
    }

    fn best_step_size(&self, cell: &CellReport, best: &BestStepSize) -> String {
        let rows = &self.comparison.rows;
        let plain = &rows[best.plain_row];
        let winner =
            &rows[best.extrapolated_row.map_or(best.plain_row, |row| row.min(best.plain_row))];
        let mut name = self.label(&cell.learner);
        if !self.parameters().is_empty() {
            name += &format!(" with {}", text(&describe(self.parameters())));
        }
        let metric = self.comparison.ranked_metric();
        let mut line = format!(
            "{name}: best is {}, whose {} is {}{}.",
            estimate_in_words(winner),
            metric.title(),
            with_margin(winner.metrics.get(metric)),
            if winner.is_flagged { ", with a warning" } else { "" }
        );
        if winner.is_extrapolated() {
            line += &format!(" Without extrapolating it is {}.", estimate_in_words(plain));
        }
        format!("{line} {}", self.doubts(cell)).trim_end().to_owned()
    }

    /// Whether another step size might suit a learner better, and whether extrapolating paid.
    fn doubts(&self, cell: &CellReport) -> String {
        let Some(best) = &cell.best else { return String::new() };
        let plain = &self.comparison.rows[best.plain_row];
        let mut line = String::new();
        if best.is_at_edge {
            let is_smallest = plain.step_size.parse().ok().as_ref() == self.options.alpha.first();
            let (edge, beyond) =
                if is_smallest { ("smallest", "smaller") } else { ("largest", "larger") };
            line += &format!(
                "α = {} is the {edge} tried, and a {beyond} one may be better.",
                text(&plain.step_size)
            );
        }
        let has_tried =
            self.rows_of(&cell.learner).any(|row| row.estimator == Estimator::Extrapolated);
        if has_tried {
            line += &self.extrapolation_verdict(best);
        }
        line.trim_start().to_owned()
    }

    fn extrapolation_verdict(&self, best: &BestStepSize) -> String {
        if best.extrapolated_row.is_none() {
            return " Extrapolating did not pay: it kept the plain average.".to_owned();
        }
        let Some(difference) = best.extrapolated_less_plain else { return String::new() };
        let verdict = match (difference.lower.zip(difference.upper), best.improving_row) {
            (None, _) => "The replicas cannot tell whether extrapolating paid".to_owned(),
            (Some((_, upper)), _) if upper < 0.0 => "Extrapolating paid".to_owned(),
            (Some((lower, _)), _) if lower <= 0.0 => {
                "Extrapolating made no clear difference".to_owned()
            }
            (Some(_), Some(row)) => format!(
                "Extrapolating improves on α = {}, but not on the best step size",
                text(&self.comparison.rows[row].step_size)
            ),
            (Some(_), None) => "Extrapolating did not pay".to_owned(),
        };
        let title = self.comparison.ranked_metric().title();
        format!(" {verdict}: it changed the {title} by {}.", with_margin(Some(&difference)))
    }
}

impl Comparison {
    /// The name, and those options that no sweep changes.
    pub(in crate::report) fn title(&self) -> String {
        format!("{}: {}", text(&self.options.name), self.facts().join(", "))
    }

    pub(super) fn facts(&self) -> Vec<String> {
        let mut parts = Vec::new();
        if let Some((count, unit)) = self.common(|options| (options.samples, options.unit())) {
            parts.push(format!("{} {unit} for every estimate", grouped(count)));
        }
        parts.extend(
            self.common(|options| options.replicas)
                .map(|count| format!("{} replicas", grouped(count as u64))),
        );
        parts.extend(self.common(|options| options.seed).map(|seed| format!("seed {seed}")));
        parts
    }

    /// What the numbers and the labels stand for, and what is left out of so many `problems`.
    fn remarks(&self, detail: Detail, problems: usize) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.recommendations.is_empty() {
            notes.push("A recommendation also tries other windows. Half of the replicas choose it, and the others give its error and 95% interval.".to_owned());
        } else if self.common(|options| options.replicas).is_some_and(|replicas| replicas < 4) {
            notes.push("A recommendation takes at least four replicas.".to_owned());
        }
        if detail == Detail::Brief {
            let mut rest = format!("--all shows all {} rows", self.rows.len());
            if problems > MAX_BRIEF_PROBLEMS {
                rest += &format!(", and all {problems} environments or swept values");
            }
            notes.push(rest + ".");
            return notes;
        }
        notes.push(if self.differences.iter().any(|difference| difference.is_unpaired) {
            "Differences are paired by replica, but those from a method that draws its own random numbers are not paired.".to_owned()
        } else {
            "Differences are paired by replica.".to_owned()
        });
        notes.extend(METRIC_NOTES.map(str::to_owned));
        // The spelling of a Python function says nothing.
        for (label, spelling) in
            self.options.labels.iter().filter(|(_, own)| !own.starts_with("custom:python"))
        {
            notes.push(format!("{} is {}.", text(label), text(spelling)));
        }
        if detail == Detail::Page && !self.sweep.is_empty() {
            notes.push(format!(
                "Each row is at its best step size. results.csv has all {} rows.",
                self.rows.len()
            ));
        }
        notes
    }

    fn episode_table(&self) -> Option<Table> {
        let wanted = self.options.episodes.as_ref()?;
        let heading = match wanted.state.as_ref().zip(wanted.action.as_ref()) {
            Some((state, action)) => format!(
                "Share of the replicas that play {}/{}, by episode",
                text(state),
                text(action)
            ),
            None => "Mean reward, by episode".to_owned(),
        };
        let counts =
            self.sweep.iter().filter_map(|point| Some(point.options.episodes.as_ref()?.count));
        let last = counts.fold(wanted.count, usize::max);
        let curves = || {
            self.cells.iter().flat_map(|cell| cell.episodes.iter().map(move |curve| (cell, curve)))
        };
        let mut columns = vec![
            Column::labels("learner", curves().map(|(cell, _)| cell.learner.to_string())),
            Column::labels("step size", curves().map(|(_, curve)| text(&curve.step_size))),
        ];
        for episode in EPISODES.into_iter().filter(|&episode| episode < last).chain([last]) {
            let cells = curves().map(|(_, curve)| {
                let values = if wanted.state.is_some() { &curve.share } else { &curve.reward };
                optional(values.get(episode - 1).map(|own| own.value), 3)
            });
            columns.push(Column::numbers(episode.to_string(), cells));
        }
        Some(Table::new(heading, columns))
    }
}
