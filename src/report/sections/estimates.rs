//! What a run, a log and a recursion say.

use super::{
    Column, Detail, Section, Sections, Table, entry_columns, shown_entries, weights_table,
    where_the_rest_is,
};
use crate::estimate::{RemainderSource, scales};
use crate::linalg::l2_norm;
use crate::report::number::{or_missing, significant, value, with_error};
use crate::report::origin::AnyEstimates;
use crate::study::{BiasEstimator, Level, Status, Verdict, WarningKind};

/// An error below this share of the values is rounding, and is not shown.
const ROUNDING: f64 = 1e-9;

impl Sections for AnyEstimates {
    fn sections(&self, detail: Detail) -> Vec<Section> {
        let level = &self.levels[0];
        let shown = shown_entries(&self.status, detail, |i| level.bias[i].map_or(0.0, f64::abs));
        let mut sections = vec![
            Section::Answer(self.answer(detail)),
            Section::Table(self.estimates(&shown, detail)),
        ];
        if detail == Detail::Brief {
            let rest = where_the_rest_is(shown.len(), self.entries.len(), "each step size");
            sections.extend((!self.options.is_recursion()).then_some(rest));
        } else if self.has_bias() {
            sections.push(Section::Table(self.norms()));
        }
        if let (Some(weights), true) = (&self.weights, detail != Detail::Brief) {
            sections.extend(weights_table(&[
                ("fixed point", &weights.fixed_point),
                (&format!("average at α = {:?}", level.alpha), &weights.mean[0]),
                ("extrapolated", &weights.extrapolated),
                ("plug-in", &weights.plug_in),
            ]));
        }
        if detail == Detail::All {
            sections.extend(self.levels.iter().map(|level| Section::Table(self.averages(level))));
        }
        sections
    }
}

impl AnyEstimates {
    /// What to call the fixed point.
    pub(in crate::report) fn reference(&self) -> &'static str {
        if self.target.distance == 0.0 { self.options.limit() } else { "the method's fixed point" }
    }

    fn has_bias(&self) -> bool {
        self.levels[0].bias_norm.is_some()
            && !self.verdict.is_some_and(|verdict| verdict.is_noiseless)
    }

    fn answer(&self, detail: Detail) -> Vec<String> {
        let mut sentences = match (self.verdict, self.levels[0].bias_norm) {
            (Some(Verdict { is_noiseless: true, .. }), _) => {
                vec!["This learner has no noise, so it has no bias, and there is nothing to extrapolate.".to_owned()]
            }
            (Some(verdict), _) => self.verdict_sentences(verdict),
            (None, Some(norm)) => vec![self.estimated_bias(norm)],
            (None, None) if self.status.contains(&Status::Ok) => {
                vec!["The bias could not be estimated; the warnings say why.".to_owned()]
            }
            (None, None) => vec![
                "These numbers are not a measurement of bias, because no entry is ok.".to_owned(),
            ],
        };
        sentences.splice(0..0, self.approximation_sentence());
        sentences.extend(self.status_counts());
        if let (Some(plug_in), true) = (&self.plug_in, self.target.q_star.is_empty()) {
            let count = plug_in.upper.iter().flatten().count();
            let of_all = if count < self.entries.len() {
                format!(", for {count} of {} entries", self.entries.len())
            } else {
                String::new()
            };
            if count > 0 {
                sentences.push(format!(
                    "For {} itself, quote the plug-in's intervals{of_all}.",
                    self.reference()
                ));
            }
        }
        if let Some(tolerance) = self.options.tolerance() {
            let is_missed =
                self.warnings.iter().any(|warning| warning.kind == WarningKind::ToleranceNotMet);
            sentences.push(format!(
                "The tolerance ±{tolerance:?} is {}.",
                if is_missed { "not met" } else { "met" }
            ));
        }
        sentences.extend(self.target.sentence().filter(|_| self.weights.is_none()));
        if let Some(Verdict {
            covered: Some(covered),
            plug_in_covered: Some(by_plug_in),
            entries,
            ..
        }) = self.verdict
            && detail != Detail::Brief
        {
            sentences.push(format!(
                "Of the {entries} intervals, {covered} hold for the extrapolation and {by_plug_in} for the plug-in."
            ));
        }
        sentences
    }

    /// With features: how far the average is from Q*, and why.
    fn approximation_sentence(&self) -> Option<String> {
        self.weights.as_ref().filter(|_| self.target.distance > 0.0)?;
        let level = &self.levels[0];
        let distance = l2_norm(level.mean.iter().zip(&self.target.q_star).map(|(a, b)| a - b));
        let mut sentence =
            format!("The average at α = {:?} is {} from Q*", level.alpha, significant(distance, 3));
        if let Some(verdict) = self.verdict {
            sentence += &format!(
                ": approximation puts the fixed point {} from it, and the step size moves the average {} from there",
                significant(self.target.distance, 3),
                significant(verdict.plain_error, 2)
            );
        }
        Some(sentence + ".")
    }

    fn verdict_sentences(&self, verdict: Verdict) -> Vec<String> {
        let level = &self.levels[0];
        let after = significant(verdict.extrapolated_error, 2);
        // With features, the sentence before has named the error.
        let is_named = self.approximation_sentence().is_some();
        let error = if is_named { "the step size's error" } else { "the error" };
        let mut first = match verdict.cut {
            _ if self.extrapolated.exponents.is_empty() => "Nothing was extrapolated".to_owned(),
            Some(cut @ 1.0..) => {
                format!("Extrapolation cut {error} {}-fold, to {after}", significant(cut, 2))
            }
            Some(_) => format!("Extrapolation raised {error}, to {after}"),
            None => format!("Extrapolation took {error} to {after}"),
        };
        if !is_named {
            first += &format!(
                ": the average at α = {:?} is {} from {}",
                level.alpha,
                significant(verdict.plain_error, 2),
                self.reference()
            );
        }
        let mut sentences = vec![first + "."];
        if let Some(error) = verdict.plug_in_error {
            sentences.push(format!(
                "The plug-in estimate, which solves the observed transitions, has an error of {}.",
                significant(error, 2)
            ));
        }
        let mut scope = "Errors are L2 norms".to_owned();
        if verdict.entries < self.entries.len() {
            let errors =
                verdict.plain_error_of_all_entries.zip(verdict.extrapolated_error_of_all_entries);
            scope += " over the entries that are ok";
            scope.extend(errors.map(|errors| format!(" (over all, it {})", self.change(errors))));
        }
        let errors =
            verdict.plain_error_of_one_replica.zip(verdict.extrapolated_error_of_one_replica);
        if let (Some(errors), Some(_)) = (errors, &level.stderr) {
            sentences.push(scope + ", with the replicas pooled.");
            scope = format!("One learner's error {}", self.change(errors));
        }
        sentences.push(scope + ".");
        sentences
    }

    /// What extrapolation does to an error, as in "rises from 0.064 to 0.074".
    fn change(&self, (plain, extrapolated): (f64, f64)) -> String {
        let before = significant(plain, 2);
        let after = significant(extrapolated, 2);
        if self.extrapolated.exponents.is_empty() || before == after {
            return format!("is {before}");
        }
        format!("{} from {before} to {after}", if extrapolated < plain { "falls" } else { "rises" })
    }

    /// Without a model, the bias is itself an estimate.
    fn estimated_bias(&self, norm: f64) -> String {
        let Level { alpha, bias_stderr_norm, .. } = self.levels[0];
        match bias_stderr_norm {
            // Twice the noise, as for a 95% interval.
            Some(noise) if norm <= 2.0 * noise => {
                format!(
                    "At α = {alpha:?} no bias stands out of the noise, which is {} in L2 norm.",
                    significant(noise, 2)
                )
            }
            noise => format!(
                "The average at α = {alpha:?} has a bias of {} in L2 norm.",
                with_error(Some(norm), noise)
            ),
        }
    }

    /// "Entries: 5 ok, 1 unconverged." Nothing if all are ok.
    fn status_counts(&self) -> Option<String> {
        let mut counts = vec![(Status::Ok, 0)];
        for &status in &self.status {
            match counts.iter_mut().find(|(known, _)| *known == status) {
                Some((_, count)) => *count += 1,
                None => counts.push((status, 1)),
            }
        }
        let phrases: Vec<String> = counts
            .iter()
            .filter(|(_, count)| *count > 0)
            .map(|(status, count)| format!("{count} {status}"))
            .collect();
        (counts.len() > 1).then(|| format!("Entries: {}.", phrases.join(", ")))
    }

    /// A column of numbers with their errors. An entry without noise has its number alone.
    fn measured(
        &self,
        title: impl Into<String>,
        shown: &[usize],
        number: impl Fn(usize) -> (Option<f64>, Option<f64>),
    ) -> Column {
        let scales = scales(self.levels[0].mean.iter().copied());
        let cell = |&i: &usize| match number(i) {
            (Some(x), Some(error)) if error <= ROUNDING * scales[i] => {
                value(if x.abs() <= ROUNDING * scales[i] { 0.0 } else { x })
            }
            (x, error) => with_error(x, error),
        };
        Column::numbers(title, shown.iter().map(cell))
    }

    /// The names and the fixed point.
    fn first_columns(&self, shown: &[usize]) -> Vec<Column> {
        let mut columns = entry_columns(&self.entries, &self.status, shown);
        if self.weights.is_some() && self.target.distance > 0.0 {
            columns
                .push(Column::numbers("Q*", shown.iter().map(|&i| value(self.target.q_star[i]))));
        }
        if !self.fixed_point.is_empty() {
            columns.push(Column::numbers(
                if self.options.is_recursion() { self.options.limit() } else { self.target.name() },
                shown.iter().map(|&i| value(self.fixed_point[i])),
            ));
        }
        columns
    }

    /// The bias at the smallest step size, and the estimates.
    fn estimates(&self, shown: &[usize], detail: Detail) -> Table {
        let level = &self.levels[0];
        let half_width = |mean: f64, lower: Option<f64>, upper: Option<f64>| {
            Some((upper? - mean).max(mean - lower?))
        };
        let mut columns = self.first_columns(shown);
        let extrapolated = &self.extrapolated;
        let is_extrapolated = !extrapolated.exponents.is_empty();
        let has_bias = self.has_bias();
        if has_bias {
            columns.push(self.measured(format!("bias at α = {:?}", level.alpha), shown, |i| {
                (level.bias[i], level.bias_stderr[i])
            }));
            columns.push(level.explanation.column("predicted", &level.predicted_bias, shown));
        }
        // Without a fixed point to estimate, the average is all that there is.
        let is_average_alone = self.weights.is_some() && !self.status.contains(&Status::Ok);
        columns.push(if is_average_alone {
            self.measured(format!("average at α = {:?}", level.alpha), shown, |i| {
                (Some(level.mean[i]), level.stderr.as_ref().map(|stderr| stderr[i]))
            })
        } else {
            self.measured(if is_extrapolated { "extrapolated" } else { "average" }, shown, |i| {
                let mean = extrapolated.mean[i];
                (Some(mean), half_width(mean, extrapolated.lower[i], extrapolated.upper[i]))
            })
        });
        if let Some(plug_in) = &self.plug_in {
            let mut column = self.measured("plug-in", shown, |i| {
                let mean = plug_in.mean[i];
                (mean, mean.and_then(|mean| half_width(mean, plug_in.lower[i], plug_in.upper[i])))
            });
            for (cell, &i) in column.cells.iter_mut().zip(shown) {
                if let (Some(lower), None) = (plug_in.lower[i], plug_in.upper[i]) {
                    *cell = format!("at least {}", significant(lower, 3));
                }
            }
            columns.push(column);
        }
        let has_intervals =
            columns.iter().rev().take(2).flat_map(|own| &own.cells).any(|cell| cell.contains('±'));
        let mut table = Table::new(self.options.title(), columns);
        if has_bias {
            let order =
                if shown.len() < self.entries.len() { " The largest are shown." } else { "" };
            table.notes.push(self.bias_note(level) + order);
        }
        if is_average_alone {
            table
                .notes
                .extend(level.stderr.as_ref().map(|_| "Average: ± one standard error.".to_owned()));
        } else if has_intervals {
            let promise = match extrapolated.remainder_source {
                Some(RemainderSource::PlugIn) => "All their ± hold at once, with a chance of 95%",
                _ => "± allows for the noise, and by a heuristic for the bias that is left",
            };
            table.notes.push(format!("Estimates: from the samples alone. {promise}."));
        }
        if detail != Detail::Brief {
            table.notes.push(self.options.length());
            table.notes.extend(is_extrapolated.then(|| self.weights_note()));
            table.notes.extend(
                table
                    .has("plug-in")
                    .then(|| "No interval covers outcomes that the samples never drew.".to_owned()),
            );
        }
        table
    }

    fn bias_note(&self, level: &Level) -> String {
        let from = match level.bias_estimator {
            BiasEstimator::Plain => self.reference().to_owned(),
            BiasEstimator::ControlVariate => {
                format!("{}, with a control variate against noise", self.reference())
            }
            BiasEstimator::PlugIn => "the plug-in estimate".to_owned(),
            BiasEstimator::Extrapolated => "the extrapolated estimate".to_owned(),
        };
        format!("Bias: the average less {from}; ± one standard error.")
    }

    fn weights_note(&self) -> String {
        let used = self.levels[..self.extrapolated.weights.len()]
            .iter()
            .map(|level| level.alpha.to_string());
        let exponents: Vec<String> =
            self.extrapolated.exponents.iter().map(f64::to_string).collect();
        format!(
            "Richardson-Romberg from α = {}, without the powers {} of α.",
            used.collect::<Vec<_>>().join(", "),
            exponents.join(", ")
        )
    }

    fn norms(&self) -> Table {
        let cells =
            |cell: &dyn Fn(&Level) -> String| self.levels.iter().map(cell).collect::<Vec<_>>();
        let predicted = |level: &Level| {
            level
                .explanation
                .shown_norm(level.predicted_bias_norm, Status::Ok.positions_in(&self.status))
        };
        let measured = |level: &Level| with_error(level.bias_norm, level.bias_stderr_norm);
        let columns = vec![
            Column::labels("α", cells(&|level| format!("{:?}", level.alpha))),
            Column::labels("regime", cells(&|level| or_missing(level.explanation.regime))),
            Column::labels(
                "predicted by",
                cells(&|level| or_missing(level.explanation.approximation)),
            ),
            Column::numbers("measured", cells(&measured)),
            Column::numbers("predicted", cells(&predicted)),
        ];
        Table::new("L2 norm of the bias, over the entries that are ok", columns)
    }

    /// Every entry at one step size.
    fn averages(&self, level: &Level) -> Table {
        let all: Vec<usize> = (0..self.entries.len()).collect();
        let mut columns = self.first_columns(&all);
        columns.extend([
            self.measured("average", &all, |i| {
                (Some(level.mean[i]), level.stderr.as_ref().map(|stderr| stderr[i]))
            }),
            self.measured("bias", &all, |i| (level.bias[i], level.bias_stderr[i])),
            level.explanation.column("predicted", &level.predicted_bias, &all),
        ]);
        let mut table = Table::new(format!("At α = {:?}", level.alpha), columns);
        table.notes.extend(table.has("bias").then(|| self.bias_note(level)));
        table
    }
}
