//! The tests that need the samples alone, and so may shape the estimate.

use super::STARVATION;
use crate::simulate::Window;
use crate::study::assess::VisitCheck;
use crate::study::run::Replicas;
use crate::study::{RunSettings, Status};

/// An entry forgets its past in 1/α visits. A window of fewer than ten such times is no average.
pub(in crate::study) const MIN_RELAXATIONS: f64 = 10.0;

pub(super) fn check_visits(replicas: &Replicas, settings: &RunSettings) -> VisitCheck {
    let entries = replicas.averages.samples.dimension();
    let levels = || replicas.paces.iter().copied().zip(&replicas.windows);
    let any_window = |test: &dyn Fn(f64, &Window) -> bool| {
        levels().any(|(alpha, windows)| windows.iter().any(|w| test(alpha, w)))
    };
    let burn_in_share = settings.burn_in as f64 / settings.steps as f64;

    let judge = |entry: usize| {
        // A replica that found the entry only after its burn-in has averaged the climb.
        let was_found_late = |alpha: f64, window: &Window| {
            let before = window.burn_in_visits.get(entry);
            alpha * before < MIN_RELAXATIONS
                && STARVATION * (before + 1.0) < burn_in_share * window.visits.get(entry)
        };
        if levels().any(|(_, windows)| windows.iter().all(|window| window.visits.get(entry) == 0.0))
        {
            (Status::Unvisited, true)
        } else if any_window(&|alpha, window| alpha * window.visits.get(entry) < MIN_RELAXATIONS) {
            (Status::RarelyVisited, true)
        } else if any_window(&was_found_late) {
            (Status::Unconverged, true)
        } else {
            (Status::Ok, false)
        }
    };
    let (status, is_undersampled) = (0..entries).map(judge).unzip();
    VisitCheck { status, is_undersampled }
}
