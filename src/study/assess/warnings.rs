//! The warnings about the estimates, as opposed to those about single entries.

use super::fallback::{not_extrapolated, smaller_step_sizes};
use super::{Averages, AveragesSource};
use crate::estimate::{Doubts, Extrapolated, Extrapolation, Fallback, NoInterval};
use crate::linalg::l2_norm;
use crate::linalg::sort_by_number;
use crate::message::two_digits;
use crate::study::plug_in::no_plug_in;
use crate::study::warnings::advice::{Change, MORE_STEPS};
use crate::study::{PlugIn, Warning, WarningKind};

/// A 95% interval misses by this factor in at most one run of a hundred: 1.3 · 1.96 is the normal 99% quantile.
const CLEAR_MISS: f64 = 1.3;

/// The finished estimates, and what they were made from.
pub(super) struct EstimateCheck<'a, S> {
    pub averages: &'a Averages,
    pub how: &'a Extrapolation,
    pub source: &'a S,
    pub extrapolated: &'a Extrapolated,
    pub plug_in: Option<&'a PlugIn>,
    /// The entries that are ok.
    pub ok: &'a [usize],
}

impl<S: AveragesSource> EstimateCheck<'_, S> {
    pub fn warnings(&self, doubts: Doubts, missed: &[usize]) -> Vec<Warning> {
        let mut warnings = Vec::new();
        // Without noise there is no bias to remove, as the verdict says, and no option would change that.
        if !self.source.is_noiseless() {
            if let Some(fallback) = doubts.fallback {
                let cause = if self.ok.is_empty() { Fallback::NothingConverged } else { fallback };
                let adviser = self.source.adviser();
                warnings.push(not_extrapolated(cause, self.averages, self.ok, adviser));
            }
            warnings.extend(self.harm_warning());
        }
        if self.plug_in.is_none() && self.source.has_transitions() {
            warnings.push(no_plug_in("Any intervals rest on a heuristic."));
        }
        if self.plug_in.is_none() && !self.ok.is_empty() {
            warnings.extend(doubts.no_interval.and_then(|cause| self.no_interval_warning(cause)));
        }
        warnings.extend(self.miss_warning(missed));
        warnings
    }

    fn no_interval_warning(&self, cause: NoInterval) -> Option<Warning> {
        let step_sizes = self.averages.samples.step_sizes();
        let adviser = self.source.adviser();
        let (cause, advice) = match cause {
            // It has a warning of its own.
            NoInterval::OneReplica => return None,
            NoInterval::FewStepSizes => (
                "it takes three step sizes to show how the bias depends on α",
                adviser.doubling_step_sizes(step_sizes.smallest(), step_sizes.len()),
            ),
            NoInterval::NoCleanPower => (
                "the averages follow no clean power of α beyond their noise",
                smaller_step_sizes(step_sizes, adviser),
            ),
        };
        let warning = WarningKind::NoInterval
            .with_message(format!("There are no intervals, because {cause}."));
        Some(warning.with_advice("Try {}, with the same random numbers at each step size.", advice))
    }

    /// The entries that are ok, and whose narrowest interval the known fixed point is clearly outside of. The worst
    /// comes first.
    pub fn missed_intervals(&self) -> Vec<usize> {
        let mut missed = Vec::new();
        for &entry in self.ok {
            if let Some((error, half_width)) = self.error_and_half_width(entry)
                && error > CLEAR_MISS * half_width
            {
                missed.push((entry, error));
            }
        }
        sort_by_number(&mut missed, |&(_, size)| -size);
        missed.into_iter().map(|(entry, _)| entry).collect()
    }

    /// Of the plug-in estimate if there is one, since the extrapolation's interval contains its interval.
    fn error_and_half_width(&self, entry: usize) -> Option<(f64, f64)> {
        let extrapolated = self.extrapolated.mean[entry];
        let (estimate, half_width) = match self.plug_in {
            Some(plug_in) => plug_in.interval(entry)?,
            None => (extrapolated, self.extrapolated.upper[entry]? - extrapolated),
        };
        Some(((estimate - self.source.fixed_point()?[entry]).abs(), half_width))
    }

    fn miss_warning(&self, missed: &[usize]) -> Option<Warning> {
        let (error, half_width) = self.error_and_half_width(*missed.first()?)?;
        let warning = WarningKind::IntervalMisses.with_message(format!(
            "The interval misses the known fixed point in {}: the first is off by {}, where its interval says ±{}. Do not \
             quote the intervals.",
            self.source.list(missed),
            two_digits(error),
            two_digits(half_width),
        ));
        Some(warning.with_advice("Try {}.", self.source.adviser().more_steps(MORE_STEPS)))
    }

    /// Errors are measured from the fixed point if it is known, and otherwise from the plug-in estimate.
    fn harm_warning(&self) -> Option<Warning> {
        /// An error of up to twice the standard errors may be all noise.
        const NOISE: f64 = 2.0;
        let (reference, what) = match self.source.fixed_point() {
            Some(fixed_point) => (fixed_point.to_vec(), "error"),
            None => (self.plug_in?.table(), "distance to the plug-in estimate"),
        };
        let error =
            |table: &[f64]| l2_norm(self.ok.iter().map(|&entry| table[entry] - reference[entry]));
        let plain = &self.averages.means[0].mean;
        let before = error(plain);
        let after = error(&self.extrapolated.mean);
        let floors = self.averages.samples.rounding_floors();
        let is_rounding = |&entry: &usize| (plain[entry] - reference[entry]).abs() <= floors[entry];
        if after <= before || self.ok.iter().all(is_rounding) {
            return None;
        }

        let warning = WarningKind::ExtrapolationWorse.with_message(format!(
            "Extrapolation raised the L2 {what} from {} to {}.",
            two_digits(before),
            two_digits(after)
        ));
        let adviser = self.source.adviser();
        let stderr = self.extrapolated.stderr.as_ref();
        let noise = stderr.map(|stderr| l2_norm(self.ok.iter().map(|&entry| stderr[entry])));
        Some(if noise.is_none_or(|noise| after < NOISE * noise) {
            warning.with_advice(
                "It amplifies the noise. Try {} to lower that.",
                adviser.more_steps(MORE_STEPS),
            )
        } else if *self.how != Extrapolation::Auto {
            warning.with_advice(
                "The bias does not follow these exponents; try {}.",
                Change::set("extrapolation", "auto"),
            )
        } else {
            warning.with_advice(
                "The bias is no power of α at these step sizes; try {}.",
                smaller_step_sizes(self.averages.samples.step_sizes(), adviser),
            )
        })
    }
}
