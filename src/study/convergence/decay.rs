//! The tests that a decaying step size can fail. It has no stationary state, so drift and leftover transient are its
//! ordinary error.

use super::stuck::starved_entries;
use super::suggestions::Suggestions;
use crate::simulate::Window;
use crate::study::run::ModelFacts;
use crate::study::warnings::advice::Adviser;
use crate::study::{RunSettings, Status, Warning, WarningKind};

/// As many updates as a constant step size of 0.05 needs to learn an entry.
const ENOUGH_VISITS: f64 = 200.0;

/// A warning if the learner with these `windows`, one for each replica, is stuck or leaves entries out.
pub(in crate::study) fn diagnose_decay(
    facts: ModelFacts<'_>,
    settings: &RunSettings,
    adviser: Adviser,
    windows: &[Window],
) -> Option<Warning> {
    let ModelFacts { subject, pilot, .. } = facts;
    // With features, an entry learns from the updates of others.
    if subject.problem.features.is_some() {
        return None;
    }
    let starved = starved_entries(subject, pilot, windows, settings.steps, ENOUGH_VISITS);
    let mut unvisited = Status::Ok.positions_in(&subject.status);
    unvisited.retain(|&entry| windows.iter().all(|window| window.visits.get(entry) == 0.0));
    if starved.is_empty() && unvisited.is_empty() {
        return None;
    }
    let suggestions = Suggestions::new(facts, settings, adviser, windows);
    Some(if starved.is_empty() {
        WarningKind::Unvisited
            .with_message(format!(
                "The learner never updated {} while averaging, so the error there is not bias.",
                subject.list_entries(&unvisited),
            ))
            .with_suggestion(suggestions.for_few_visits(&unvisited, ENOUGH_VISITS))
    } else {
        suggestions.stuck_warning(&starved, None)
    })
}
