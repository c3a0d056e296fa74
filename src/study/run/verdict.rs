//! What the extrapolation achieved, held against the known fixed point.

use super::{ModelFacts, Trial, Verdict};
use crate::estimate::{Extrapolation, Fallback, student_quantile};
use crate::linalg::l2_norm;
use crate::sa::Simulation;
use crate::study::advice::{Interface, MORE_STEPS};
use crate::study::fallback::{Remedy, not_extrapolated};
use crate::study::theory::Theory;
use crate::study::warning::rough;
use crate::study::{Init, Status, Warning, WarningKind};

/// The chance that pure noise is taken for a miss somewhere in a table.
const FALSE_MISS_RATE: f64 = 0.01;
/// This halves even a bias that grows like √α.
const SMALLER_STEP_SIZES: f64 = 4.0;

impl Trial {
    /// `None` if no entry is ok.
    pub(super) fn verdict(&self, fixed_point: &[f64]) -> Option<Verdict> {
        let ok = Status::Ok.positions_in(&self.status);
        if ok.is_empty() {
            return None;
        }
        let (plain, estimate) = (&self.replicas.means[0].mean, &self.extrapolated);
        let error =
            |table: &[f64]| l2_norm(ok.iter().map(|&entry| table[entry] - fixed_point[entry]));
        let error_of_all =
            |table: &[f64]| l2_norm(table.iter().zip(fixed_point).map(|(a, b)| a - b));
        let error_of_one_replica = |weights: &[f64]| {
            let tables = self.replicas.samples.combinations(0, weights);
            l2_norm(tables.map(|table| error(&table))) / (self.settings.replicas as f64).sqrt()
        };
        let covers = |&entry: &usize| {
            let interval = estimate.lower[entry]?..=estimate.upper[entry]?;
            Some(usize::from(interval.contains(&fixed_point[entry])))
        };
        // Errors below the floors are rounding, and their ratio means nothing.
        let floors = self.replicas.samples.rounding_floors();
        let is_real = |&entry: &usize| (plain[entry] - fixed_point[entry]).abs() > floors[entry];
        let cut = error(plain) / error(&estimate.mean);
        let has_cut = cut.is_finite() && ok.iter().any(is_real) && !estimate.exponents.is_empty();
        Some(Verdict {
            entries: ok.len(),
            covered: ok.iter().map(covers).sum(),
            plain_error: error(plain),
            extrapolated_error: error(&estimate.mean),
            cut: has_cut.then_some(cut),
            plain_error_of_one_replica: Some(error_of_one_replica(&[1.0])),
            extrapolated_error_of_one_replica: Some(error_of_one_replica(&estimate.weights)),
            plain_error_of_all_entries: Some(error_of_all(plain)),
            extrapolated_error_of_all_entries: Some(error_of_all(&estimate.mean)),
        })
    }

    /// The entries that are ok and have |error| > t · standard error + remainder, where t is so large that noise alone
    /// hardly does that to any of them.
    pub(super) fn missed_intervals(&self, fixed_point: &[f64]) -> Vec<usize> {
        let (estimate, mut entries) = (&self.extrapolated, Status::Ok.positions_in(&self.status));
        let tail = FALSE_MISS_RATE / entries.len().max(1) as f64;
        let (Some(t), Some(stderr)) =
            (student_quantile(tail, self.settings.replicas), &estimate.stderr)
        else {
            return Vec::new();
        };
        entries.retain(|&entry| {
            let error = (estimate.mean[entry] - fixed_point[entry]).abs();
            estimate.remainder[entry].is_some_and(|remainder| error > t * stderr[entry] + remainder)
        });
        entries
    }

    /// The warnings about the extrapolated estimate.
    pub(in crate::study) fn estimate_warnings(
        &self,
        facts: ModelFacts<'_>,
        theory: &Theory,
    ) -> Vec<Warning> {
        let verdict = self.verdict(&facts.subject.problem.fixed_point);
        let mut warnings = Vec::new();
        warnings.extend(theory.exponent_warning(
            facts.subject,
            &self.extrapolated.exponents,
            self.adviser(),
        ));
        if let Some(fallback) = self.fallback {
            let fallback = if verdict.is_some() { fallback } else { Fallback::NothingConverged };
            warnings.push(not_extrapolated(fallback, |remedy| Some(self.options_for(remedy))));
        }
        if let Some(verdict @ Verdict { cut: Some(..1.0), .. }) = verdict {
            warnings.push(self.harm_warning(verdict));
        }
        warnings.extend(self.miss_warning(facts));
        warnings
    }

    fn options_for(&self, remedy: Remedy) -> String {
        let (adviser, smallest) = (self.adviser(), self.settings.alpha[0]);
        match remedy {
            Remedy::MoreSteps => adviser.more_steps(self.growth_for_the_correction()),
            Remedy::DoublingStepSizes => adviser.doubling_step_sizes(smallest),
            Remedy::SmallerStepSizes => self.interface.together(&[
                adviser.doubling_step_sizes(smallest / SMALLER_STEP_SIZES),
                adviser.longer(SMALLER_STEP_SIZES),
            ]),
        }
    }

    /// How many times the steps it takes for the correction to stand clear of the noise, which falls like 1/√steps.
    fn growth_for_the_correction(&self) -> f64 {
        /// `auto` asks for twice the noise. The rest allows for a bias that grows faster than α, whose correction is smaller.
        const SIGNAL_TO_NOISE: f64 = 4.0;
        if self.fallback != Some(Fallback::NothingToGain) {
            return MORE_STEPS;
        }
        let ok = Status::Ok.positions_in(&self.status);
        let (alphas, means) = (&self.settings.alpha, &self.replicas.means);
        let difference =
            l2_norm(ok.iter().map(|&entry| means[1].mean[entry] - means[0].mean[entry]));
        let correction = difference * alphas[0] / (alphas[1] - alphas[0]);
        let noise = l2_norm(ok.iter().map(|&entry| means[0].noise(entry)));
        (SIGNAL_TO_NOISE * noise / correction).powi(2).max(MORE_STEPS)
    }

    fn harm_warning(&self, verdict: Verdict) -> Warning {
        /// An error of up to twice the standard errors may be all noise.
        const NOISE: f64 = 2.0;
        let ok = Status::Ok.positions_in(&self.status);
        let noise = self
            .extrapolated
            .stderr
            .as_ref()
            .map(|stderr| l2_norm(ok.iter().map(|&entry| stderr[entry])));
        let advice = if noise.is_none_or(|noise| verdict.extrapolated_error < NOISE * noise) {
            format!(
                "It amplifies the noise. Try {} to lower that.",
                self.adviser().more_steps(MORE_STEPS)
            )
        } else if self.settings.extrapolation != Extrapolation::Auto {
            format!(
                "The bias does not follow the exponents that were given. With {} the samples choose them.",
                self.interface.word("extrapolation", "auto")
            )
        } else {
            format!(
                "The bias is no power of α at these step sizes. Try {} for smaller ones.",
                self.options_for(Remedy::SmallerStepSizes)
            )
        };
        WarningKind::ExtrapolationWorse.saying(format!(
            "Extrapolation raised the L2 error from {} to {}. {advice}",
            rough(verdict.plain_error),
            rough(verdict.extrapolated_error)
        ))
    }

    fn miss_warning(&self, facts: ModelFacts<'_>) -> Option<Warning> {
        let (fixed_point, estimate) = (&facts.subject.problem.fixed_point, &self.extrapolated);
        let error = |entry: usize| (estimate.mean[entry] - fixed_point[entry]).abs();
        let mut missed = self.missed_intervals(fixed_point);
        missed.sort_by(|&a, &b| error(b).total_cmp(&error(a)));
        let &worst = missed.first()?;
        Some(WarningKind::IntervalMisses.saying(format!(
            "The estimate's interval misses the known fixed point in {}, by more than chance explains: the first is off by \
             {}, where its interval says ±{}. Do not quote the intervals. Some of the bias does not fall with α in the way \
             that the averages suggest, as when rare rewards or heavy noise carry an action over a gap. Try {} for step \
             sizes at which less of it is left.",
            facts.subject.list_entries(&missed),
            rough(error(worst)),
            rough(estimate.upper[worst]? - estimate.mean[worst]),
            self.options_clear_of_gaps(facts)
        )))
    }

    /// Step sizes from that at which the gaps are clear of the noise, as far as a run of some minutes can go.
    fn options_clear_of_gaps(&self, ModelFacts { pilot, .. }: ModelFacts<'_>) -> String {
        /// In relaxation times: e⁻²⁰ of the start is left, and the average has a fifth of the noise of an iterate.
        const BURN_IN: f64 = 20.0;
        const WINDOW: f64 = 50.0;
        /// With 16 replicas and four step sizes, about a minute on two cores.
        const MAX_WINDOW: f64 = 2e8;
        let affordable = WINDOW * pilot.relaxation / MAX_WINDOW;
        let smallest =
            pilot.safe_alpha.max(affordable).min(self.settings.alpha[0] / SMALLER_STEP_SIZES);
        let relaxation = pilot.relaxation / smallest;
        let steps = (WINDOW * relaxation).max(SMALLER_STEP_SIZES * self.settings.steps as f64);
        let adviser = self.adviser();
        self.interface.together(&[
            adviser.doubling_step_sizes(smallest),
            adviser.lengths(steps, BURN_IN * relaxation),
        ])
    }
}

/// `option` says how many to use.
pub(in crate::study) fn one_replica(replicas: usize, option: &str) -> Option<Warning> {
    (replicas == 1).then(|| {
        WarningKind::OneReplica.saying(format!(
            "One replica gives no standard errors, no intervals and no test for drift. Use {option} instead."
        ))
    })
}

/// The warnings about options that weaken any result.
pub(in crate::study) fn option_warnings(
    replicas: usize,
    init: Init,
    interface: Interface,
) -> Vec<Warning> {
    let option = interface.number("replicas", Simulation::DEFAULT_REPLICAS as f64);
    let mut warnings: Vec<Warning> = one_replica(replicas, &option).into_iter().collect();
    if init == Init::FixedPoint {
        warnings.push(WarningKind::InitFixedPoint.saying(format!(
            "The run began at the fixed point, so its estimates of Q lean on the answer. That is fine for measuring bias; \
             to judge an estimate, use {} instead.",
            interface.word("init", "zeros")
        )));
    }
    warnings
}
