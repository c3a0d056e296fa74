//! An [`EstimateResult`] as text.

use std::cmp::Ordering;
use std::fmt;

use super::table::{entry_name, select, text, write_selection, write_table};
use crate::report::estimates::{self, Estimates, write_status_counts};
use crate::report::number::{grouped, significant, with_error};
use crate::study::{EstimateResult, Status};

impl fmt::Display for EstimateResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title())?;
        writeln!(
            f,
            "{} transitions; Q-learning averaged {} of them after {} of burn-in, init {}",
            grouped(self.options.transitions),
            grouped(self.options.steps),
            grouped(self.options.burn_in),
            self.options.init
        )?;
        let shown = select(f, self.entries.len(), |a, b| self.worse_first(a, b));
        self.write_levels(f, &shown)?;
        self.write_estimates(f, &shown)?;
        self.write_statuses(f)?;
        self.write_verdict(f)
    }
}

impl EstimateResult {
    pub(in crate::report) fn title(&self) -> String {
        let log = self
            .options
            .source
            .first()
            .map_or_else(|| "observed transitions".to_owned(), |path| text(path));
        format!("{log} (γ = {}), q-learning", self.options.discount)
    }

    pub(in crate::report) fn estimates(&self) -> Estimates<'_> {
        Estimates {
            alpha: &self.options.alpha,
            extrapolated: &self.extrapolated,
            plug_in: self.plug_in.as_ref(),
        }
    }

    /// Entries that are ok come first, because only their error is bias.
    pub(in crate::report) fn worse_first(&self, a: &usize, b: &usize) -> Ordering {
        let is_ok = |&entry: &usize| self.status[entry] == Status::Ok;
        let size = |&entry: &usize| self.levels[0].bias[entry].map_or(0.0, f64::abs);
        is_ok(b).cmp(&is_ok(a)).then(size(b).total_cmp(&size(a)))
    }

    fn write_levels(&self, f: &mut fmt::Formatter<'_>, shown: &[usize]) -> fmt::Result {
        writeln!(
            f,
            "\nAveraged Q at each step size, and its bias against the plug-in (± one standard error)"
        )?;
        let mut rows = Vec::new();
        for &entry in shown {
            let mut name = entry_name(&self.entries[entry]);
            for level in &self.levels {
                let mut bias = with_error(level.bias[entry], level.bias_stderr[entry]);
                if self.status[entry] != Status::Ok {
                    bias += &format!(" ({})", self.status[entry]);
                }
                let mean = with_error(Some(level.mean[entry]), Some(level.stderr[entry]));
                // Only an entry's first row has its name.
                rows.push(vec![
                    std::mem::take(&mut name),
                    format!("{:?}", level.alpha),
                    mean,
                    bias,
                ]);
            }
        }
        write_table(f, 2, &["entry", "α", "averaged Q", "estimated bias"], rows)?;
        write_selection(f, shown.len(), self.entries.len(), "the largest bias, ok ones first")
    }

    fn write_estimates(&self, f: &mut fmt::Formatter<'_>, shown: &[usize]) -> fmt::Result {
        writeln!(f, "\nEstimates of Q*")?;
        let row = |&entry: &usize| {
            let mut cells = vec![entry_name(&self.entries[entry]), self.status[entry].to_string()];
            cells.extend(self.estimates().cells(entry));
            cells
        };
        let header = [&["entry", "status"], &estimates::HEADER[..]].concat();
        write_table(f, 2, &header, shown.iter().map(row))?;
        for sentence in self.estimates().explanation() {
            writeln!(f, "  {sentence}")?;
        }
        Ok(())
    }

    pub(in crate::report) fn write_statuses(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_status_counts(f, &self.status)?;
        if let Some(plug_in) = &self.plug_in {
            let count = plug_in.upper.iter().flatten().count();
            write!(
                f,
                " That is about the averages; the plug-in has an interval for {count} of {}.",
                self.entries.len()
            )?;
        }
        writeln!(f)
    }

    pub(in crate::report) fn write_verdict(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = &self.levels[0];
        let (Some(bias), Some(noise)) = (level.bias_norm, level.bias_stderr_norm) else {
            return writeln!(f, "These numbers are not a measurement of bias; see the warnings.");
        };
        writeln!(
            f,
            "Over the entries that are ok, the α = {:?} average is {} from the plug-in estimate in L2 norm, with a noise of up to {}.",
            level.alpha,
            significant(bias, 3),
            significant(noise, 2)
        )
    }
}
