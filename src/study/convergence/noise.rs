//! What the noise says about convergence. What is left of the initial table differs between replicas, so it widens the
//! standard errors that the other tests compare it with. These two tests do not rest on those.

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use crate::estimate::Summary;
use crate::simulate::Window;
use crate::study::subject::Subject;
use crate::theory::Linearised;

/// The chance that a converged run fails the test of spread somewhere, over all entries and step sizes.
const FALSE_ALARM_RATE: f64 = 1e-3;

/// For each entry, whether no noise can reach it. It then has no bias, and all its error is left from the initial table.
pub(in crate::study) fn noiseless_entries(
    subject: &Subject<'_>,
    linearised: Option<&Linearised<'_>>,
) -> Vec<bool> {
    let problem = &subject.problem;
    // A user's agent, and a v that depends on how ties are broken, may add noise of their own.
    match linearised.filter(|_| !problem.algorithm.is_agent() && !problem.has_random_values()) {
        Some(linearised) => linearised.movable_entries().iter().map(|movable| !movable).collect(),
        None => vec![false; subject.status.len()],
    }
}

/// For each entry, whether the replicas differ much more over the first half of their `windows` than over the second, by an
/// F-test. The run has this many `levels`.
///
/// A rare excursion of one stationary learner would fail that test too. So the replicas' averages must also differ by more
/// than `iterate_noise`, the standard deviation of the noisiest entry's iterates.
pub(super) fn narrowing_entries(
    windows: &[Window],
    levels: usize,
    iterate_noise: f64,
    negligible: &[f64],
) -> Vec<bool> {
    let entries = negligible.len();
    let freedom = windows.len() as f64 - 1.0;
    let Ok(law) = FisherSnedecor::new(freedom, freedom) else { return vec![false; entries] };
    let half = |sign: f64| {
        Summary::of(windows.iter().map(|window| {
            let halves = window.mean.iter().zip(window.drift.to_vec());
            halves.map(|(mean, drift)| mean + sign * drift / 2.0).collect::<Vec<f64>>()
        }))
    };
    let first = half(-1.0);
    let second = half(1.0);
    let tail = FALSE_ALARM_RATE / (entries * levels) as f64;
    let is_narrowing = |entry: usize| {
        let ratio = second.noise(entry) / first.noise(entry);
        let least = negligible[entry] + iterate_noise / (windows.len() as f64).sqrt();
        first.noise(entry) > least && law.cdf(ratio * ratio) < tail
    };
    (0..entries).map(is_narrowing).collect()
}
