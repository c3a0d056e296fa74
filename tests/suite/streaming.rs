//! The estimator for a trajectory without a model.

use qbias::{Status, StreamOptions, StreamingEstimator, WarningKind};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{WITHIN_ERRORS, assert_within_errors, kinds};

/// `twins` under the uniform policy, with Q* = (2, 0, 0, 0). State 2 is terminal.
fn twins(seed: u64, steps: usize, extrapolation: &str) -> StreamingEstimator {
    let mut options = StreamOptions::default();
    options.alpha = vec![0.05, 0.1, 0.2];
    options.extrapolation = extrapolation.parse().unwrap();
    let mut estimator = StreamingEstimator::with_actions(&[2, 2, 0], 0.9, &options).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut state = 0;
    for _ in 0..steps {
        let action = rng.random_range(0..2);
        let (reward, next) = match (state, action) {
            (0, 0) => (2.0, 2),
            (0, _) => (0.0, 1),
            _ => (rng.sample(StandardNormal), 2),
        };
        estimator.observe(state, action, reward, next, next == 2).unwrap();
        state = next % 2;
    }
    estimator
}

#[test]
fn the_average_has_the_known_bias_and_the_estimate_has_not() {
    let plain = twins(1, 4_000_000, "none").estimate().unwrap();
    let known = 0.9 * (0.05 / (std::f64::consts::PI * 1.95)).sqrt();
    assert_within_errors(
        (plain.averages[0][1], plain.extrapolated.stderr.unwrap()[1]),
        (known, 0.0),
        "plain",
    );

    let estimate = twins(1, 4_000_000, "auto").estimate().unwrap();
    assert_eq!(
        (&estimate.status[..], &estimate.warnings[..], estimate.extrapolated.exponents[0]),
        (&[Status::Ok; 4][..], &[][..], 0.5)
    );
    assert!(estimate.extrapolated.mean[1].abs() < known / 5.0);
    assert!(
        (estimate.extrapolated.lower[1].unwrap()..estimate.extrapolated.upper[1].unwrap())
            .contains(&0.0)
    );
    assert_eq!(estimate.visits.iter().sum::<u64>(), estimate.averaged_steps);
}

#[test]
fn batch_means_give_the_right_standard_error() {
    // (table, left) has no bias under this policy. Its squared t statistic, over 18 batches, has mean 17/15.
    let runs = 600;
    let squares = (0..runs).map(|seed| {
        let estimate = twins(seed, 100_000, "none").estimate().unwrap();
        assert_eq!((estimate.status[2], estimate.averaged_steps), (Status::Ok, 18 * 4096));
        (estimate.extrapolated.mean[2] / estimate.extrapolated.stderr.unwrap()[2]).powi(2)
    });
    let mean = 17.0 / 15.0;
    let variance = 2.0 * 17.0_f64.powi(2) * 16.0 / (15.0_f64.powi(2) * 13.0);
    let observed = squares.sum::<f64>() / runs as f64;
    assert!(
        (observed - mean).abs() < WITHIN_ERRORS * (variance / runs as f64).sqrt(),
        "{observed}"
    );
}

#[test]
fn a_short_trajectory_is_not_trusted_until_it_has_the_suggested_length() {
    assert!(twins(1, 15, "auto").estimate().is_err());
    assert_eq!(
        kinds(&twins(1, 100, "auto").estimate().unwrap().warnings)[..2],
        [WarningKind::UntriedActions, WarningKind::RarelyVisited]
    );
    let short = twins(1, 5000, "auto").estimate().unwrap();
    assert_eq!(short.status, [Status::Unconverged; 4]);
    let advice =
        short.warnings[0].message.split_once("about ").unwrap().1.split(' ').next().unwrap();
    assert_eq!(
        twins(1, advice.parse::<f64>().unwrap() as usize, "auto").estimate().unwrap().status,
        [Status::Ok; 4]
    );
}

#[test]
fn a_bad_transition_is_refused_and_changes_nothing() {
    let before = twins(1, 100, "auto");
    let mut estimator = before.clone();
    for (state, action, reward, next, cause) in [
        (3, 0, 0.0, 0, "`state` is 3"),
        (0, 2, 0.0, 0, "`action` is 2"),
        (0, 0, f64::NAN, 0, "reward"),
        (0, 0, 0.0, 2, "has actions"),
    ] {
        assert!(
            estimator
                .observe(state, action, reward, next, false)
                .unwrap_err()
                .to_string()
                .contains(cause),
            "{cause}"
        );
    }
    assert_eq!(estimator, before);
    assert!(StreamingEstimator::new(usize::MAX, 2, 0.9, &StreamOptions::default()).is_err());
    assert!(StreamingEstimator::new(2, 2, 1.5, &StreamOptions::default()).is_err());
}

#[test]
fn an_entry_that_bootstraps_from_a_state_never_left_is_not_trusted() {
    let mut estimator = StreamingEstimator::new(2, 2, 0.9, &StreamOptions::default()).unwrap();
    for step in 0..200_000 {
        estimator.observe(0, step % 2, 1.0, 1, step % 2 == 1).unwrap();
    }
    assert_eq!(
        estimator.estimate().unwrap().status,
        [Status::Unconverged, Status::Ok, Status::Unvisited, Status::Unvisited]
    );
}

#[test]
fn a_saved_estimator_goes_on_as_the_original_does() {
    let mut original = twins(1, 12_345, "auto");
    let saved = original.to_json();
    let mut restored = StreamingEstimator::from_json(&saved).unwrap();
    for estimator in [&mut original, &mut restored] {
        for step in 0..10_000 {
            estimator.observe(1, step % 2, (step % 7) as f64, 0, true).unwrap();
        }
    }
    assert_eq!(restored.estimate().unwrap(), original.estimate().unwrap());
    assert!(
        StreamingEstimator::from_json(&saved.replacen("\"values\":[", "\"values\":[0,", 1))
            .is_err()
    );
}

#[test]
fn an_estimator_that_grows_agrees_with_one_that_knew_the_states() {
    let options = StreamOptions::default();
    let mut known = StreamingEstimator::new(50, 2, 0.9, &options).unwrap();
    let mut growing = StreamingEstimator::growing(Some(2), 0.9, &options).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for step in 0..50_000 {
        // New states appear throughout.
        let states = 1 + step / 1000;
        let state = rng.random_range(0..states);
        let action = rng.random_range(0..2);
        let reward = rng.random();
        let next = rng.random_range(0..states);
        known.observe(state, action, reward, next, false).unwrap();
        growing.observe(state, action, reward, next, false).unwrap();
    }
    let known = known.estimate().unwrap();
    let growing = growing.estimate().unwrap();
    assert_eq!((growing.averages, growing.plug_in), (known.averages, known.plug_in));
}
