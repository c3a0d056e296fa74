//! The tests that need the samples alone, and so may shape the estimate.

use super::{NEGLIGIBLE, STARVATION};
use crate::estimate::{Summary, scales, student_quantile};
use crate::simulate::Window;
use crate::study::run::Replicas;
use crate::study::{RunSettings, Status};

/// An entry forgets its past in 1/α visits. A window of fewer than ten such times is no average.
pub(in crate::study) const MIN_RELAXATIONS: f64 = 10.0;
/// The chance that a converged run shows drift somewhere, over all entries and step sizes.
const FALSE_DRIFT_RATE: f64 = 1e-3;

pub(in crate::study) struct Screened {
    pub status: Vec<Status>,
    /// The entries that some replica had too few visits to learn, whose values may be anything.
    pub(super) is_undersampled: Vec<bool>,
}

pub(in crate::study) fn screen(replicas: &Replicas, settings: &RunSettings) -> Screened {
    let entries = replicas.samples.dimension();
    let levels = || replicas.paces.iter().copied().zip(&replicas.windows);
    let any_window = |test: &dyn Fn(f64, &Window) -> bool| {
        levels().any(|(alpha, windows)| windows.iter().any(|w| test(alpha, w)))
    };
    let drifts: Vec<Summary> = replicas
        .windows
        .iter()
        .map(|windows| Summary::of(windows.iter().map(|window| &window.drift)))
        .collect();
    let drifts = drifting(&drifts, &replicas.means, replicas.samples.replicas());
    let burn_in_share = settings.burn_in as f64 / settings.steps as f64;

    let judge = |entry: usize| {
        // A replica that found the entry only after its burn-in has averaged the climb.
        let was_found_late = |alpha: f64, window: &Window| {
            let before = window.burn_in_visits[entry];
            alpha * before < MIN_RELAXATIONS
                && STARVATION * (before + 1.0) < burn_in_share * window.visits[entry]
        };
        if levels().any(|(_, windows)| windows.iter().all(|window| window.visits[entry] == 0.0)) {
            (Status::Unvisited, true)
        } else if any_window(&|alpha, window| alpha * window.visits[entry] < MIN_RELAXATIONS) {
            (Status::RarelyVisited, true)
        } else if any_window(&was_found_late) {
            (Status::Unconverged, true)
        } else {
            (if drifts[entry] { Status::Unconverged } else { Status::Ok }, false)
        }
    };
    let (status, is_undersampled) = (0..entries).map(judge).unzip();
    Screened { status, is_undersampled }
}

/// A t-test across replicas of the difference between the halves of the window, given that and the mean at
/// each level.
pub(in crate::study) fn drifting(
    drifts: &[Summary],
    means: &[Summary],
    replicas: usize,
) -> Vec<bool> {
    let entries = means[0].mean.len();
    let mut is_drifting = vec![false; entries];
    let Some(t) = student_quantile(FALSE_DRIFT_RATE / (entries * means.len()) as f64, replicas)
    else {
        return is_drifting;
    };
    for (drift, mean) in drifts.iter().zip(means) {
        let scales = scales(mean.mean.iter().copied());
        (0..entries).for_each(|entry| {
            is_drifting[entry] |=
                drift.mean[entry].abs() > t * drift.noise(entry) + NEGLIGIBLE * scales[entry]
        });
    }
    is_drifting
}
