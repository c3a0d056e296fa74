//! The warnings about entries that have not converged.

use super::Diagnosis;
use super::diagnosis::MIN_DRAWS;
use super::suggestions::{SUGGESTED_RELAXATIONS, Suggestions};
use super::visits::MIN_RELAXATIONS;
use crate::study::run::ModelFacts;
use crate::study::warnings::advice::{MORE_STEPS, Suggestion};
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
            ModelFacts {
                subject: self.subject,
                linearised: self.linearised,
                field: None,
                pilot: self.pilot,
            },
            self.settings,
            self.adviser,
            &self.replicas.windows[0],
        );
        let pace = self.replicas.paces[0];
        let enough = MIN_RELAXATIONS / pace;
        let mut warnings = Vec::new();
        if !starved.is_empty() {
            warnings.push(suggestions.stuck_warning(starved, Some(pace)));
        }
        // More steps would not free a stuck learner, and its visits say nothing about one that is not.
        let unless_stuck = |suggestion: Suggestion| {
            if starved.is_empty() {
                suggestion
            } else {
                Suggestion::in_words("First follow the advice of the warning `stuck`.")
            }
        };
        for wanted in
            [Status::Unvisited, Status::RarelyVisited, Status::RareOutcome, Status::Unconverged]
        {
            let entries = wanted.positions_in(status);
            if entries.is_empty() {
                continue;
            }
            let listed = self.subject.list_entries(&entries);
            let for_few_visits = || unless_stuck(suggestions.for_few_visits(&entries, enough));
            warnings.push(match wanted {
                Status::Unvisited => WarningKind::Unvisited
                    .with_message(format!("The learner never updated {listed} while averaging."))
                    .with_suggestion(for_few_visits()),
                Status::RarelyVisited => WarningKind::RarelyVisited
                    .with_message(format!("Some replica updated {listed} fewer than the {enough:.0} times that an average needs."))
                    .with_suggestion(for_few_visits()),
                Status::RareOutcome => WarningKind::RareOutcome
                    .with_message(format!("In {listed} the value depends on unlikely outcomes that were drawn too few times."))
                    .with_advice("Try {}.", self.adviser.longer(self.growth_for_rare_outcomes())),
                _ => WarningKind::Unconverged
                    .with_message(format!("The learner has not converged in {listed}, and that looks like bias."))
                    .with_suggestion(unless_stuck(self.for_converging(&suggestions, status, relaxation))),
            });
        }
        warnings
    }

    fn for_converging(
        &self,
        suggestions: &Suggestions<'_>,
        status: &[Status],
        relaxation: f64,
    ) -> Suggestion {
        if !self.subject.cut_off.is_empty() {
            Suggestion::new(
                "First raise the time limit, as with {}.",
                self.subject.ample_time_limit(),
            )
        } else if status.contains(&Status::Unvisited) || status.contains(&Status::RarelyVisited) {
            Suggestion::in_words(
                "First follow the advice for the entries that were updated too few times.",
            )
        } else {
            let longer = self.adviser.lengths(0.0, self.longer_burn_in(relaxation));
            suggestions.or_exploring(Suggestion::new("Try {} to let it settle.", longer))
        }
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
