//! The warnings about entries that have not converged.

use super::Diagnosis;
use super::diagnosis::MIN_DRAWS;
use super::suggestions::{SUGGESTED_RELAXATIONS, Suggestions};
use super::visits::MIN_RELAXATIONS;
use crate::study::advice::{MORE_STEPS, Suggestion};
use crate::study::run::ModelFacts;
use crate::study::{Status, Warning, WarningKind};

impl Diagnosis<'_> {
    /// `starved` are the entries that make the learner stuck, and `relaxation` is the relaxation time of the slowest entry, in steps.
    pub(super) fn warnings(
        &self,
        status: &[Status],
        starved: &[usize],
        relaxation: f64,
    ) -> Vec<Warning> {
        if status == self.subject.status {
            return Vec::new();
        }
        let suggestions = Suggestions::new(
            ModelFacts { subject: self.subject, linearised: self.linearised, pilot: self.pilot },
            self.settings,
            self.interface,
            &self.replicas.windows[0],
        );
        let adviser = self.settings.adviser(self.interface);
        let enough = MIN_RELAXATIONS / self.replicas.paces[0];
        let [stuck, unvisited, rarely_visited, rare_outcome, unconverged] = [
            Status::Stuck,
            Status::Unvisited,
            Status::RarelyVisited,
            Status::RareOutcome,
            Status::Unconverged,
        ]
        .map(|wanted| wanted.positions_in(status));
        // More steps would not free a stuck learner, and its visits say nothing about one that is not.
        let unless_stuck = |suggestion: Suggestion| {
            if starved.is_empty() {
                suggestion
            } else {
                Suggestion::in_words("First follow the advice of the warning `stuck`.")
            }
        };

        let mut warnings = Vec::new();
        if !starved.is_empty() {
            warnings.push(WarningKind::Stuck.with_message(format!(
                "The learner is stuck on a worse policy: it underrates, and so hardly ever reaches, {} that the optimal \
                 policy plays often. {} of the {} entries are marked `stuck`, and their error is not bias.",
                self.subject.list_entries(starved),
                stuck.len(),
                status.len(),
)).with_suggestion(suggestions.for_being_stuck(Some(self.replicas.paces[0]))));
        }
        if !unvisited.is_empty() {
            warnings.push(WarningKind::Unvisited.with_message(format!(
                "The learner never updated {} while averaging, at one step size or more, so no bias is given there.",
                self.subject.list_entries(&unvisited),
)).with_suggestion(unless_stuck(suggestions.for_few_visits(&unvisited, enough))));
        }
        if !rarely_visited.is_empty() {
            warnings.push(WarningKind::RarelyVisited.with_message(format!(
                "Some replica updated {} too few times: at α = {:?} an entry needs about {enough:.0} updates. Do not \
                 read the error there as bias.",
                self.subject.list_entries(&rarely_visited),
                self.settings.alpha[0],
)).with_suggestion(unless_stuck(suggestions.for_few_visits(&rarely_visited, enough))));
        }
        if !rare_outcome.is_empty() {
            warnings.push(WarningKind::RareOutcome.with_message(format!(
                "In {} the value depends on unlikely outcomes that the run drew too few times, so the standard errors \
                 are too small. Do not read the error there as bias.",
                self.subject.list_entries(&rare_outcome),
)).with_advice("Try {} to draw them often enough.", adviser.longer(self.growth_for_rare_outcomes())));
        }
        if !unconverged.is_empty() {
            let of_greedy_action = if self.subject.problem.reads_averaged_table() {
                " a greedy action has not settled,"
            } else {
                ""
            };
            let suggestion = if !self.subject.cut_off.is_empty() {
                Suggestion::new(
                    "First raise the time limit, as with {}.",
                    self.subject.ample_time_limit(self.interface),
                )
            } else if !unvisited.is_empty() || !rarely_visited.is_empty() {
                Suggestion::in_words(
                    "First follow the advice for the entries that were updated too few times.",
                )
            } else {
                suggestions.or_exploring(Suggestion::new(
                    "Try {} to let it settle.",
                    adviser.lengths(0.0, self.longer_burn_in(relaxation)),
                ))
            };
            warnings.push(WarningKind::Unconverged.with_message(format!(
                "The learner has not converged in {}:{of_greedy_action} the average still drifts, remembers the initial table, or depends \
                 on an entry that was hardly visited. That looks like bias, and extrapolation amplifies it.",
                self.subject.list_entries(&unconverged),
)).with_suggestion(unless_stuck(suggestion)));
        }
        warnings
    }

    fn longer_burn_in(&self, relaxation: f64) -> f64 {
        let settings = self.settings;
        let needed = SUGGESTED_RELAXATIONS * relaxation;
        let burn_in = settings.burn_in as f64;
        let longer = if needed > 2.0 * burn_in { needed } else { MORE_STEPS * burn_in };
        longer.max(settings.steps as f64 / MORE_STEPS)
    }

    /// How much longer a run must be to draw the weightiest of the rare outcomes ten times as often as is needed.
    fn growth_for_rare_outcomes(&self) -> f64 {
        let mut weightiest = 0.0;
        let mut its_draws = MIN_DRAWS;
        for entry in 0..self.subject.status.len() {
            for (share, draws) in self.rare_outcomes(0, entry) {
                if draws > 0.0 && share.abs() > weightiest {
                    weightiest = share.abs();
                    its_draws = draws;
                }
            }
        }
        MORE_STEPS * MIN_DRAWS / its_draws
    }
}
