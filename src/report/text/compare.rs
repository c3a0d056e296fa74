//! A [`Comparison`] as text.

use std::collections::HashSet;
use std::fmt;

use super::table::{text, write_table};
use crate::estimate::Interval;
use crate::report::number::{MISSING, grouped, significant, with_error};
use crate::study::{CellState, Comparison, Difference, Estimator, Learner, Row};

/// The episodes shown: the first, and each further 1, 3 and 10 of a decade.
const EPISODES: [usize; 11] = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000];

pub(in crate::report) const PLUG_IN_NOTE: &str = "The plug-in is the model-based baseline: it solves the MDP that the samples define. The best is the best of the others.";

pub(in crate::report) const RANKING_HEADER: [&str; 11] = [
    "#",
    "",
    "step size",
    "estimator",
    "RMSE",
    "behind the best",
    "bias",
    "sd",
    "sup-norm",
    "value lost",
    "to Q*",
];

/// "value ± the longer arm of its interval".
fn with_margin(interval: Option<&Interval>) -> String {
    let Some(&Interval { value, lower, upper }) = interval else { return MISSING.to_owned() };
    match lower.zip(upper).map(|(lower, upper)| (value - lower).max(upper - value)) {
        Some(margin) if margin > 0.0 => with_error(Some(value), Some(margin)),
        _ => significant(value, 3),
    }
}

/// The same for rows that differ only in a constant step size, or only in the numbers of a decay.
fn family(row: &Row) -> (&Learner, Estimator, Option<&str>) {
    (&row.learner, row.estimator, row.step_size.split_once(':').map(|(counter, _)| counter))
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = &self.options;
        writeln!(
            f,
            "{}: {} samples for every estimate, {} replicas, seed {}",
            text(&options.name),
            grouped(options.samples),
            grouped(options.replicas as u64),
            options.seed
        )?;
        if self.count(CellState::Missing) > 0 {
            let finished = self.cells.len() - self.count(CellState::Missing);
            return writeln!(
                f,
                "{finished} of {} cells are in. `qbias merge` gives the result once all shards have run.",
                self.cells.len()
            );
        }
        let mut shown = 0;
        for env in &options.envs {
            shown += self.write_ranking(f, env)?;
        }
        self.write_episodes(f)?;
        writeln!(
            f,
            "\nErrors are against each method's own fixed point, which lies \"to Q*\" from Q*; bias, sd and RMSE are root"
        )?;
        writeln!(
            f,
            "mean squares over all recurrent entries, converged or not, and are those of one replica, not of all pooled.\n± is a 95% interval, paired by replica for the RMSE behind the best."
        )?;
        if self.rows.iter().any(|row| row.estimator == Estimator::PlugIn) {
            writeln!(f, "{PLUG_IN_NOTE}")?;
        }
        for note in self.method_notes() {
            writeln!(f, "{note}")?;
        }
        if self.rows.iter().any(|row| row.is_flagged) {
            writeln!(
                f,
                "! marks an estimate whose error is not all bias and noise; see the warnings."
            )?;
        }
        if shown < self.rows.len() {
            writeln!(
                f,
                "Shown: each method's estimators at their best step sizes, {shown} of {} rows. --all shows every one.",
                self.rows.len()
            )?;
        }
        Ok(())
    }
}

impl Comparison {
    /// Returns the number of rows shown.
    fn write_ranking(&self, f: &mut fmt::Formatter<'_>, env: &str) -> Result<usize, fmt::Error> {
        let own: Vec<usize> =
            (0..self.rows.len()).filter(|&i| self.rows[i].learner.env == env).collect();
        let Some(&best) = self.learnt(&own).first() else { return Ok(0) };
        let mut families = HashSet::new();
        let is_shown = |&i: &usize| f.alternate() || families.insert(family(&self.rows[i]));
        let shown: Vec<usize> = own.into_iter().filter(is_shown).collect();
        writeln!(f, "\n{}", self.heading(best))?;
        write_table(f, 4, &RANKING_HEADER, shown.iter().map(|&i| self.ranking_row(i, best)))?;
        Ok(shown.len())
    }

    /// What the labels stand for, and whether some differences are not paired.
    pub(in crate::report) fn method_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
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

    /// Of these rows, those that come from a learner's own table. The plug-in is the baseline, and no competitor.
    pub(in crate::report) fn learnt(&self, rows: &[usize]) -> Vec<usize> {
        rows.iter().copied().filter(|&i| self.rows[i].estimator != Estimator::PlugIn).collect()
    }

    /// Those that all learners share, or else the others.
    fn names(&self, learner: &Learner, are_shared: bool) -> Vec<String> {
        let parts = [
            (&learner.algorithm, self.options.algorithms.len()),
            (&learner.policy, self.options.policies.len()),
        ];
        parts
            .iter()
            .filter(|(_, count)| (*count == 1) == are_shared)
            .map(|(name, _)| text(name))
            .collect()
    }

    /// A row's environment, and what all rows share.
    pub(in crate::report) fn heading(&self, row: usize) -> String {
        let learner = &self.rows[row].learner;
        [vec![text(&learner.env)], self.names(learner, true)].concat().join(", ")
    }

    /// The differences are in the order of their row, and then of their baseline.
    pub(in crate::report) fn difference(&self, row: usize, baseline: usize) -> Option<&Difference> {
        let found =
            self.differences.binary_search_by_key(&(row, baseline), |own| (own.row, own.baseline));
        self.differences.get(found.ok()?)
    }

    pub(in crate::report) fn ranking_row(&self, i: usize, best: usize) -> Vec<String> {
        let (row, metrics) = (&self.rows[i], &self.rows[i].metrics);
        let behind = self.difference(i, best).map(|difference| &difference.metrics.rmse);
        let is_plain = row.estimator == Estimator::Extrapolated && row.exponents.is_empty();
        let labels = [
            format!("{}{}", row.rank, if row.is_flagged { "!" } else { "" }),
            self.names(&row.learner, false).join(", "),
            text(&row.step_size),
            if is_plain { "tail (not extrapolated)".to_owned() } else { row.estimator.to_string() },
        ];
        let errors = [
            Some(&metrics.rmse),
            behind,
            metrics.bias.as_ref(),
            metrics.sd.as_ref(),
            Some(&metrics.sup_error),
        ]
        .map(with_margin);
        let lost = metrics
            .value_lost
            .map_or_else(|| MISSING.to_owned(), |lost| significant(lost.value, 2));
        labels
            .into_iter()
            .chain(errors)
            .chain([lost, significant(row.distance_to_q_star, 3)])
            .collect()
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
        let episodes: Vec<usize> = EPISODES
            .into_iter()
            .filter(|&episode| episode < wanted.count)
            .chain([wanted.count])
            .collect();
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
