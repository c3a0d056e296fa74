//! The estimator for a trajectory without a model.

use qbias::{Status, StreamOptions, StreamingEstimator, WarningKind};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{WITHIN_ERRORS, assert_close, assert_within_errors, kinds, noisy_mdp, whole};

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
#[ignore = "a long simulation"]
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

/// Two states that pay 0 and 1, with unit noise. Action 1 pays 0.2 more, and switches the state more often.
fn sticky(algorithm: &str, steps: usize) -> StreamingEstimator {
    let mut options = StreamOptions::default();
    options.algorithm = algorithm.parse().unwrap();
    options.policy = "uniform".parse().unwrap();
    options.alpha = vec![0.1, 0.2];
    let mut estimator = StreamingEstimator::new(2, 2, 0.9, &options).unwrap();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut state = 0;
    for _ in 0..steps {
        let action = rng.random_range(0..2);
        let next = state ^ usize::from(rng.random_bool([0.1, 0.3][action]));
        let noise: f64 = rng.sample(StandardNormal);
        estimator
            .observe(state, action, state as f64 + 0.2 * action as f64 + noise, next, false)
            .unwrap();
        state = next;
    }
    estimator
}

#[test]
fn other_methods_have_their_own_fixed_point_and_the_bias_that_theory_gives() {
    let mut transitions = Vec::new();
    for (state, other, pay) in [("0", "1", 0.0), ("1", "0", 1.0)] {
        for (action, switch, extra) in [("0", 0.1, 0.0), ("1", 0.3, 0.2)] {
            transitions.push((state, action, other, switch, pay + extra));
            transitions.push((state, action, state, 1.0 - switch, pay + extra));
        }
    }
    let mdp = noisy_mdp(&transitions);
    for algorithm in [
        "q-learning with averaged-greedy",
        "expected-sarsa with averaged-greedy",
        "formula:0.5*mean(q)",
    ] {
        let mut options = qbias::PredictOptions::default();
        options.algorithm = algorithm.parse().unwrap();
        options.policy = "uniform".parse().unwrap();
        options.alpha = Some(vec![0.1]);
        let theory = qbias::predict(&mdp, &options).unwrap();
        let bias = whole(theory.levels[0].bias.as_ref().unwrap());
        let names = ["0", "1"].map(str::to_owned);
        let result = sticky(algorithm, 1_500_000).result(&names, &names).unwrap();
        let (level, plug_in) = (&result.levels[0], result.plug_in.as_ref().unwrap());
        for (entry, &exact) in theory.fixed_point.iter().enumerate() {
            let average = (level.mean[entry], level.stderr.as_ref().unwrap()[entry]);
            assert_within_errors(average, (exact + bias[entry], 0.0), algorithm);
            let estimate = (plug_in.mean[entry].unwrap(), plug_in.stderr[entry].unwrap());
            assert_within_errors(estimate, (exact, 0.0), algorithm);
        }
    }
    let [formula, built_in] =
        ["formula:max(q)", "q-learning"].map(|own| sticky(own, 5000).estimate().unwrap());
    assert_close(&formula.averages[1], &built_in.averages[1], 1e-12, "the maximum as a formula");
}

#[test]
fn the_running_average_is_saved_and_is_what_a_policy_acts_on() {
    let mut estimator = sticky("q-learning with averaged-greedy", 50_000);
    let mut copy = StreamingEstimator::from_json(&estimator.to_json()).unwrap();
    let before = estimator.values(0).unwrap();
    for own in [&mut estimator, &mut copy] {
        own.observe(0, 0, 100.0, 1, false).unwrap();
    }
    assert_eq!(estimator, copy);
    // The table itself has just risen by 10.
    assert!((estimator.values(0).unwrap()[0] - before[0]).abs() < 1.0);
}

#[test]
fn a_method_that_needs_more_than_one_transition_and_one_table_is_refused() {
    for (algorithm, policy, cause) in [
        ("double-q", "uniform", "one table"),
        ("q-learning with target:10", "uniform", "one table"),
        ("sarsa", "uniform", "expected-sarsa"),
        ("synchronous-q", "uniform", "no sweep"),
        ("expected-sarsa", "table:policy.ron", "a fixed ε"),
    ] {
        let mut options = StreamOptions::default();
        options.algorithm = algorithm.parse().unwrap();
        options.policy = policy.parse().unwrap();
        let message = StreamingEstimator::new(2, 2, 0.9, &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let mut options = StreamOptions::default();
    options.algorithm = "formula:log(max(q))".parse().unwrap();
    let mut estimator = StreamingEstimator::new(1, 1, 0.9, &options).unwrap();
    assert!(matches!(estimator.observe(0, 0, 1.0, 0, false), Err(qbias::Error::Diverged { .. })));
}
