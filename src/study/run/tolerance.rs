//! Running until every interval is narrow enough.
//!
//! Each round starts afresh, so the last one is an ordinary run that its recorded options repeat. The
//! remainder shrinks with the step sizes and the noise with the steps, so each is given half the tolerance.

use super::trial::{RunContext, Trial};
use super::{RunOptions, RunSettings};
use crate::message::{Message, message, option, rounded, two_digits};
use crate::study::warnings::advice::{Change, MAX_STEPS, MORE_STEPS, Suggestion};
use crate::study::{Error, Status, Warning, WarningKind};

/// About a minute on two cores.
pub(super) const DEFAULT_BUDGET: u64 = 10_000_000_000;
/// The largest round number that the option takes.
const MAX_BUDGET: f64 = 1e19;
/// The first round takes this share of a default run, and at most of the budget.
const FIRST_SHARE: u64 = 5;
/// Trends are not trusted further than this from one round to the next.
const MAX_HALVINGS: f64 = 3.0;
/// The margins are themselves noisy, so a round aims this much below them.
const SAFETY: f64 = 1.15;
/// How much longer to run when some entry has not converged.
const LARGE_GROWTH: f64 = 4.0;
/// Every round is at least this much longer than the last, so that the rounds end.
const MIN_GROWTH: f64 = 1.5;

fn cost(settings: &RunSettings) -> f64 {
    (settings.replicas * settings.alpha.len()) as f64 * (settings.steps + settings.burn_in) as f64
}

/// The same run at `factor` times the cost.
fn stretched(settings: &RunSettings, factor: f64) -> RunSettings {
    let times = |steps: u64| ((steps as f64 * factor) as u64).min(MAX_STEPS);
    RunSettings {
        steps: times(settings.steps).max(1),
        burn_in: times(settings.burn_in),
        ..settings.clone()
    }
}

/// What a trial lacks.
struct Shortfall {
    /// The largest half-width, and the largest of each of its two parts.
    half_width: f64,
    noise: f64,
    remainder: f64,
    /// The entries that could be ok and are not.
    doubtful: Vec<usize>,
}

impl RunContext<'_> {
    /// The last trial, with a warning if it misses the tolerance.
    pub fn run_to_tolerance(
        &self,
        tolerance: f64,
        options: &RunOptions,
        mut settings: RunSettings,
    ) -> Result<Trial, Error> {
        let budget = options.budget.unwrap_or(DEFAULT_BUDGET) as f64;
        let share = if options.steps.is_some() { 1.0 } else { 1.0 / FIRST_SHARE as f64 };
        let first = stretched(&settings, share.min(budget / FIRST_SHARE as f64 / cost(&settings)));
        // The burn-in is what the model needs, however short the window.
        settings =
            RunSettings { burn_in: settings.burn_in.min(first.steps).max(first.burn_in), ..first };
        let mut left = budget;
        loop {
            left -= cost(&settings);
            let mut trial = self.trial(settings)?;
            let lacks = self.shortfall(&trial);
            if lacks.half_width < tolerance
                && lacks.doubtful.is_empty()
                && trial.assessment.status.contains(&Status::Ok)
            {
                // No further round follows: to go on until the answer is right would let the model choose the estimate.
                let refutation = self.refutation(&trial, tolerance);
                trial.assessment.estimate_warnings.extend(refutation);
                return Ok(trial);
            }
            let next = self
                .obstacle(&trial, &lacks, tolerance, options)
                .map_or_else(|| Ok(next_round(&trial.settings, &lacks, tolerance, options)), Err);
            let suggestion = match next {
                Ok(next) if cost(&next) <= left => {
                    settings = next;
                    continue;
                }
                // What is left still buys a much better answer, though hardly a good enough one.
                Ok(_) if left >= LARGE_GROWTH * cost(&trial.settings) => {
                    let affordable = left / cost(&trial.settings);
                    let goal = (lacks.noise * 2.0 * SAFETY / affordable.sqrt()).max(tolerance);
                    let next = next_round(&trial.settings, &lacks, goal, options);
                    settings = stretched(&next, left / cost(&next));
                    continue;
                }
                Ok(next) => {
                    let sentences = format!(
                        "The next round would take {} updates. Raise the tolerance, or allow more with {{}}.",
                        two_digits(cost(&next)),
                    );
                    let ample = (MORE_STEPS * (budget + cost(&next)))
                        .clamp(DEFAULT_BUDGET as f64, MAX_BUDGET);
                    Suggestion::new(&sentences, Change::count("budget", ample))
                }
                Err(obstacle) => Suggestion::in_words(obstacle),
            };
            trial
                .assessment
                .estimate_warnings
                .push(self.missed(tolerance, &lacks).with_suggestion(suggestion));
            return Ok(trial);
        }
    }

    /// The warning for intervals that are narrow enough, but that the known fixed point shows to be wrong.
    fn refutation(&self, trial: &Trial, tolerance: f64) -> Option<Warning> {
        let subject = self.facts.subject;
        let fixed_point = &subject.problem.fixed_point;
        let missed = &trial.assessment.missed;
        let mut too_far = Status::Ok.positions_in(&trial.assessment.status);
        too_far.retain(|&entry| {
            (trial.assessment.extrapolated.mean[entry] - fixed_point[entry]).abs() >= tolerance
        });
        let not_met = format!(
            "The tolerance ±{tolerance:?} was not met: the intervals are narrow enough, but"
        );
        if !missed.is_empty() {
            return Some(WarningKind::ToleranceNotMet.with_message(format!(
                "{not_met} they miss the fixed point in {}. See the warning `interval-misses`.",
                subject.list_entries(missed)
            )));
        }
        if too_far.is_empty() {
            return None;
        }
        let warning = WarningKind::ToleranceNotMet.with_message(format!(
            "{not_met} the estimate is further than that from the fixed point in {}, as chance allows.",
            subject.list_entries(&too_far),
        ));
        Some(
            warning
                .with_advice("Try {} instead.", Change::set("tolerance", rounded(tolerance / 2.0))),
        )
    }

    fn shortfall(&self, trial: &Trial) -> Shortfall {
        let estimate = &trial.assessment.extrapolated;
        let mut half_width: f64 = 0.0;
        let mut noise: f64 = 0.0;
        let mut remainder: f64 = 0.0;
        for entry in Status::Ok.positions_in(&trial.assessment.status) {
            if let (Some(upper), Some(own_remainder), Some(stderr)) =
                (estimate.upper[entry], estimate.remainder[entry], &estimate.stderr)
            {
                let own_half_width = upper - estimate.mean[entry];
                half_width = half_width.max(own_half_width);
                // A measured remainder includes the extrapolation's noise, which is up to about two standard errors.
                noise = noise.max(own_half_width - own_remainder).max(2.0 * stderr[entry]);
                remainder = remainder.max(own_remainder);
            }
        }
        let eligible = Status::Ok.positions_in(&self.facts.subject.status);
        Shortfall {
            half_width,
            noise,
            remainder,
            doubtful: eligible
                .into_iter()
                .filter(|&entry| trial.assessment.status[entry] != Status::Ok)
                .collect(),
        }
    }

    /// What no budget would overcome.
    fn obstacle(
        &self,
        trial: &Trial,
        lacks: &Shortfall,
        tolerance: f64,
        options: &RunOptions,
    ) -> Option<Message> {
        let played = self.facts.subject.problem.behaviour();
        let is_shut_out = |&entry: &usize| {
            played[entry] == 0.0 && trial.assessment.status[entry] == Status::Unvisited
        };
        if !self.facts.subject.status.contains(&Status::Ok)
            || lacks.doubtful.iter().any(is_shut_out)
            || trial.assessment.status.contains(&Status::Stuck)
        {
            Some("More steps would not help. Follow the advice of the other warnings.".into())
        } else if options.alpha.is_some() && lacks.remainder > tolerance.max(2.0 * lacks.noise) {
            Some(message![
                "The remainder shrinks only with the step sizes; leave out ",
                option("alpha"),
                ", or give smaller ones."
            ])
        } else {
            None
        }
    }

    fn missed(&self, tolerance: f64, lacks: &Shortfall) -> Warning {
        let mut facts = Vec::new();
        if lacks.half_width >= tolerance {
            facts.push(format!(
                "the widest interval is ±{}, with noise up to {} and a remainder up to {}",
                two_digits(lacks.half_width),
                two_digits(lacks.noise),
                two_digits(lacks.remainder)
            ));
        }
        if !lacks.doubtful.is_empty() {
            facts.push(format!(
                "there is no interval to trust for {}",
                self.facts.subject.list_entries(&lacks.doubtful)
            ));
        }
        let facts = if facts.is_empty() {
            "no entry has an interval to trust".to_owned()
        } else {
            facts.join(", and ")
        };
        WarningKind::ToleranceNotMet
            .with_message(format!("The tolerance ±{tolerance:?} was not met: {facts}."))
    }
}

fn next_round(
    settings: &RunSettings,
    lacks: &Shortfall,
    tolerance: f64,
    options: &RunOptions,
) -> RunSettings {
    // A remainder below the noise may be noise itself. Otherwise it is taken to be ∝ α.
    let is_limiting =
        options.alpha.is_none() && lacks.remainder > (tolerance / 2.0).max(lacks.noise);
    let wanted = (tolerance / 2.0).max(lacks.noise / LARGE_GROWTH);
    let shrink = if is_limiting {
        (lacks.remainder / wanted).log2().ceil().min(MAX_HALVINGS).exp2()
    } else {
        1.0
    };
    let room = (tolerance - lacks.remainder / shrink).max(tolerance / 2.0);
    let least = if lacks.doubtful.is_empty() { MIN_GROWTH } else { LARGE_GROWTH };
    let growth = (SAFETY * lacks.noise / room).powi(2).max(least);

    let mut next = stretched(settings, growth);
    for alpha in next.alpha.iter_mut() {
        *alpha /= shrink;
    }
    // The learner relaxes in a time ∝ 1/α.
    next.burn_in =
        stretched(settings, shrink * if lacks.doubtful.is_empty() { 1.0 } else { LARGE_GROWTH })
            .burn_in
            .max(next.steps / 10);
    next.steps = next.steps.max(next.burn_in);
    next
}
