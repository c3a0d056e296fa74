//! A [`RunResult`] as text.

use std::fmt;

use super::table::{entry_name, select, write_selection, write_table};
use crate::report::estimates::{self, Estimates, write_status_counts};
use crate::report::number::{grouped, optional, or_missing, significant, value, with_error};
use crate::study::{BiasEstimator, Level, RunResult, Status, Verdict, WarningKind};

impl fmt::Display for RunResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = &self.options;
        writeln!(f, "{}", options.setting)?;
        writeln!(
            f,
            "{} × {} steps after {} of burn-in, init {}, seed {}",
            if options.replicas == 1 {
                "1 replica".to_owned()
            } else {
                format!("{} replicas", options.replicas)
            },
            grouped(options.steps),
            grouped(options.burn_in),
            options.init,
            options.seed
        )?;
        self.target.write_distance(f)?;
        let shown = select(f, self.entries.len(), |a, b| self.worse_first(a, b));
        self.write_levels(f, &shown)?;
        self.write_norms(f)?;
        self.write_estimate(f, &shown)?;
        self.write_statuses(f)?;
        self.write_tolerance(f)?;
        self.write_plug_in_verdict(f)?;
        self.write_verdict(f)
    }
}

impl RunResult {
    pub(in crate::report) fn estimates(&self) -> Estimates<'_> {
        Estimates {
            alpha: &self.options.alpha,
            extrapolated: &self.extrapolated,
            plug_in: self.plug_in.as_ref(),
        }
    }

    /// Entries that are ok come first, because only their error is bias.
    pub(in crate::report) fn worse_first(&self, a: &usize, b: &usize) -> std::cmp::Ordering {
        let is_ok = |&entry: &usize| self.status[entry] == Status::Ok;
        let size = |&entry: &usize| self.levels[0].bias[entry].map_or(0.0, f64::abs);
        is_ok(b).cmp(&is_ok(a)).then(size(b).total_cmp(&size(a)))
    }

    pub(in crate::report) fn write_tolerance(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(tolerance) = self.options.tolerance else { return Ok(()) };
        let is_missed =
            self.warnings.iter().any(|warning| warning.kind == WarningKind::ToleranceNotMet);
        writeln!(
            f,
            "The tolerance ±{tolerance:?} is {}.",
            if is_missed { "not met" } else { "met" }
        )
    }

    fn write_levels(&self, f: &mut fmt::Formatter<'_>, shown: &[usize]) -> fmt::Result {
        writeln!(
            f,
            "\nAveraged Q at each step size (measured ± one standard error, predicted ± its uncertainty)"
        )?;
        let row = |entry: usize, is_first: bool, level: &Level| {
            let once = |text: String| if is_first { text } else { String::new() };
            let status = self.status[entry];
            let bias = with_error(level.bias[entry], level.bias_stderr[entry]);
            vec![
                once(entry_name(&self.entries[entry])),
                format!("{:?}", level.alpha),
                once(value(self.fixed_point[entry])),
                with_error(
                    Some(level.mean[entry]),
                    level.stderr.as_ref().map(|stderr| stderr[entry]),
                ),
                match (status, level.bias[entry]) {
                    (Status::Ok, _) => bias,
                    (_, Some(_)) => format!("{bias} ({status})"),
                    (_, None) => format!("({status})"),
                },
                level.explanation.shown_bias(&level.predicted_bias, entry),
            ]
        };
        let rows = shown.iter().flat_map(|&entry| {
            self.levels.iter().enumerate().map(move |(i, level)| row(entry, i == 0, level))
        });
        write_table(
            f,
            2,
            &["entry", "α", self.target.name(), "averaged Q", "measured bias", "predicted"],
            rows,
        )?;
        let which = if self.status.iter().all(|&status| status == Status::Ok) {
            "the largest bias"
        } else {
            "the largest bias, ok ones first"
        };
        write_selection(f, shown.len(), self.entries.len(), which)
    }

    fn write_norms(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.verdict.is_none() {
            return Ok(());
        }
        writeln!(f, "\nL2 norm of the bias, over the entries that are ok")?;
        let row = |level: &Level| {
            let estimator = match level.bias_estimator {
                BiasEstimator::Plain => "plain average",
                BiasEstimator::ControlVariate => "control variate",
            };
            let norms = [
                optional(level.bias_norm, 4),
                optional(level.bias_stderr_norm, 2),
                level
                    .explanation
                    .shown_norm(level.predicted_bias_norm, Status::Ok.positions_in(&self.status)),
            ];
            [
                format!("{:?}", level.alpha),
                or_missing(level.explanation.regime),
                estimator.to_owned(),
                or_missing(level.explanation.approximation),
            ]
            .into_iter()
            .chain(norms)
            .collect()
        };
        write_table(
            f,
            4,
            &["α", "regime", "measured by", "predicted by", "measured", "noise", "predicted"],
            self.levels.iter().map(row),
        )
    }

    fn write_estimate(&self, f: &mut fmt::Formatter<'_>, shown: &[usize]) -> fmt::Result {
        writeln!(f, "\nEstimates from the samples alone")?;
        let row = |&entry: &usize| {
            let mut cells = vec![
                entry_name(&self.entries[entry]),
                self.status[entry].to_string(),
                value(self.fixed_point[entry]),
            ];
            cells.extend(self.estimates().cells(entry));
            cells
        };
        let header = [&["entry", "status", self.target.name()], &estimates::HEADER[..]].concat();
        write_table(f, 2, &header, shown.iter().map(row))?;
        for sentence in self.estimates().explanation() {
            writeln!(f, "  {sentence}")?;
        }
        Ok(())
    }

    pub(in crate::report) fn write_statuses(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_status_counts(f, &self.status)?;
        if let Some((covered, ok)) =
            self.verdict.and_then(|verdict| Some((verdict.covered?, verdict.entries)))
        {
            let name = if self.target.distance == 0.0 { "Q*" } else { "The fixed point" };
            write!(f, " {name} is inside the interval for {covered} of the {ok} that are ok.")?;
        }
        writeln!(f)
    }

    pub(in crate::report) fn write_verdict(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(verdict) = self.verdict else {
            return writeln!(
                f,
                "No entry is ok, so these numbers are not a measurement of bias; see the warnings."
            );
        };
        if verdict.is_noiseless {
            return writeln!(
                f,
                "No update of this learner is noisy, so it has no bias at any step size, and there is nothing to extrapolate."
            );
        }
        let before = significant(verdict.plain_error, 3);
        let after = significant(verdict.extrapolated_error, 3);
        let error = format!("the L2 error of the α = {:?} average", self.options.alpha[0]);
        match verdict.cut {
            Some(cut @ 1.0..) => {
                write!(
                    f,
                    "Extrapolation cut {error} {}-fold, from {before} to {after}.",
                    significant(cut, 2)
                )
            }
            _ if self.extrapolated.exponents.is_empty() => {
                write!(f, "Nothing was extrapolated; {error} is {before}.")
            }
            Some(_) => write!(f, "Extrapolation raised {error} from {before} to {after}."),
            None => write!(f, "Extrapolation took {error} from {before} to {after}."),
        }?;
        self.write_scope(f, verdict)
    }

    pub(in crate::report) fn write_plug_in_verdict(
        &self,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let Some(Verdict {
            plug_in_error: Some(error),
            plug_in_covered: Some(covered),
            entries,
            ..
        }) = self.verdict
        else {
            return Ok(());
        };
        writeln!(
            f,
            "The plug-in estimate has an L2 error of {}, and {covered} of its {entries} intervals hold.",
            significant(error, 3)
        )
    }

    /// Which entries and replicas the verdict is about, and what it would be for all entries and for one learner.
    fn write_scope(&self, f: &mut fmt::Formatter<'_>, verdict: Verdict) -> fmt::Result {
        let all = self.entries.len();
        if verdict.entries == all {
            write!(f, " That is over {all} of {all} entries")?;
        } else {
            write!(f, " That is over the {} of {all} entries that are ok", verdict.entries)?;
            let errors =
                verdict.plain_error_of_all_entries.zip(verdict.extrapolated_error_of_all_entries);
            if let Some((plain, extrapolated)) = errors {
                write!(f, " (over all, it {})", self.change(plain, extrapolated))?;
            }
        }
        if self.options.replicas == 1 {
            return writeln!(f, ", for one replica.");
        }
        writeln!(f, ", with {} replicas pooled.", self.options.replicas)?;
        match verdict.plain_error_of_one_replica.zip(verdict.extrapolated_error_of_one_replica) {
            Some((plain, extrapolated)) => {
                writeln!(f, "One learner's error {}.", self.change(plain, extrapolated))
            }
            None => Ok(()),
        }
    }

    /// What extrapolation does to an error, as in "rises from 0.064 to 0.074".
    fn change(&self, plain: f64, extrapolated: f64) -> String {
        let before = significant(plain, 3);
        let after = significant(extrapolated, 3);
        if self.extrapolated.exponents.is_empty() || before == after {
            format!("is {before}")
        } else if extrapolated < plain {
            format!("falls {}-fold, from {before} to {after}", significant(plain / extrapolated, 2))
        } else {
            format!("rises from {before} to {after}")
        }
    }
}
