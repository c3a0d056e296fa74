//! A [`Comparison`] as text.

use std::fmt;

use super::table::{text, write_table};
use crate::report::number::{MISSING, grouped, significant, with_margin};
use crate::report::ranking::{Ranking, estimate_in_words};
use crate::report::ranking_table::RankingTable;
use crate::study::{BestStepSize, CellReport, CellState, Comparison, Estimator, describe};

/// The episodes shown: the first, and each further 1, 3 and 10 of a decade.
const EPISODES: [usize; 11] = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000];

const METRIC_NOTES: [&str; 3] = [
    "Errors are those of one replica's estimate, over all recurrent entries.",
    "Overestimation is the largest Q at the start less V* there. RMSE² = bias² + sd².",
    "± is a 95% interval, paired by replica against the best. A number has none if too few replicas differ in it.",
];
const PLUG_IN_NOTE: &str = "The plug-in is the model-based baseline: it solves the MDP that the samples define. The best is the best of the others.";

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title())?;
        if self.count(CellState::Missing) > 0 {
            let finished = self.cells.len() - self.count(CellState::Missing);
            return writeln!(
                f,
                "{finished} of {} cells are in. `qbias merge` gives the result once all shards have run.",
                self.cells.len()
            );
        }
        let select = match (f.alternate(), self.sweep.is_empty()) {
            (true, _) => Ranking::all,
            (false, true) => Ranking::best_of_each_estimator,
            (false, false) => Ranking::best_of_each_learner,
        };
        let mut shown = Vec::new();
        for (env, rankings) in self.options.envs.iter().zip(self.rankings()) {
            let Some(table) = RankingTable::new(env, &rankings, select) else { continue };
            writeln!(f, "\n{}", table.heading)?;
            write_table(f, table.label_count(), &table.header(), table.body())?;
            for note in table.notes() {
                writeln!(f, "  {note}")?;
            }
            // A sweep's table already names the best step size of each learner.
            if self.sweep.is_empty() || f.alternate() {
                let sentences: Vec<String> =
                    rankings.iter().flat_map(Ranking::best_step_sizes).collect();
                if !sentences.is_empty() {
                    writeln!(f, "\n{}", sentences.join("\n"))?;
                }
            }
            shown.extend(table.lines.iter().map(|line| line.row.estimator));
        }
        self.write_episodes(f)?;
        writeln!(f, "\n{}", self.notes(shown.contains(&Estimator::PlugIn)).join("\n"))?;
        if shown.len() < self.rows.len() {
            let which = if self.sweep.is_empty() {
                "estimators at their best step sizes"
            } else {
                "best estimate"
            };
            writeln!(
                f,
                "Shown: each method's {which}, {} of {} rows. --all shows every one.",
                shown.len(),
                self.rows.len()
            )?;
            writeln!(f, "The rank # also counts the rows that are not shown.")?;
        }
        Ok(())
    }
}

impl Ranking<'_> {
    /// For each learner, which step size and estimator suit the budget.
    pub(in crate::report) fn best_step_sizes(&self) -> Vec<String> {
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
        if best.is_at_edge {
            let is_smallest = plain.step_size.parse().ok().as_ref() == self.options.alpha.first();
            line += if is_smallest {
                " That α is the smallest tried, and a smaller one may be better."
            } else {
                " That α is the largest tried, and a larger one may be better."
            };
        }
        let has_tried =
            self.rows_of(&cell.learner).any(|row| row.estimator == Estimator::Extrapolated);
        if has_tried {
            line += &self.extrapolation_verdict(best);
        }
        line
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
        let mut parts = Vec::new();
        if let Some((count, in_episodes)) =
            self.common(|options| (options.samples, options.in_episodes))
        {
            parts.push(format!(
                "{} {} for every estimate",
                grouped(count),
                if in_episodes { "episodes" } else { "samples" }
            ));
        }
        parts.extend(
            self.common(|options| options.replicas)
                .map(|count| format!("{} replicas", grouped(count as u64))),
        );
        parts.extend(self.common(|options| options.seed).map(|seed| format!("seed {seed}")));
        format!("{}: {}", text(&self.options.name), parts.join(", "))
    }

    /// What the metrics and the labels stand for, and whether some differences are not paired.
    pub(in crate::report) fn notes(&self, shows_plug_in: bool) -> Vec<String> {
        let mut notes = METRIC_NOTES.map(str::to_owned).to_vec();
        if shows_plug_in {
            notes.push(PLUG_IN_NOTE.to_owned());
        }
        for (label, spelling) in &self.options.labels {
            notes.push(format!("{} is {}.", text(label), text(spelling)));
        }
        if self.differences.iter().any(|difference| difference.is_unpaired) {
            notes.push(
                "Differences from a method that draws its own random numbers are not paired."
                    .to_owned(),
            );
        }
        notes
    }

    fn write_episodes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(wanted) = &self.options.episodes else { return Ok(()) };
        match wanted.state.as_ref().zip(wanted.action.as_ref()) {
            Some((state, action)) => writeln!(
                f,
                "\nShare of the replicas that play {}/{}, by episode",
                text(state),
                text(action)
            )?,
            None => writeln!(f, "\nMean reward, by episode")?,
        }
        let counts =
            self.sweep.iter().filter_map(|point| Some(point.options.episodes.as_ref()?.count));
        let last = counts.fold(wanted.count, usize::max);
        let episodes: Vec<usize> =
            EPISODES.into_iter().filter(|&episode| episode < last).chain([last]).collect();
        let numbers: Vec<String> = episodes.iter().map(usize::to_string).collect();
        let header: Vec<&str> = ["learner", "step size"]
            .into_iter()
            .chain(numbers.iter().map(String::as_str))
            .collect();
        let episodes = &episodes;
        let lines = self.cells.iter().flat_map(|cell| {
            cell.episodes.iter().map(move |curve| {
                let values = if wanted.state.is_some() { &curve.share } else { &curve.reward };
                let at = |episode: &usize| {
                    values
                        .get(episode - 1)
                        .map_or_else(|| MISSING.to_owned(), |x| significant(x.value, 3))
                };
                [cell.learner.to_string(), text(&curve.step_size)]
                    .into_iter()
                    .chain(episodes.iter().map(at))
                    .collect()
            })
        });
        write_table(f, 2, &header, lines)
    }
}
