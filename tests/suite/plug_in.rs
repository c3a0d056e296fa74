//! The plug-in estimate, the intervals that rest on it, and the least error that an estimator can have.

use qbias::{Estimator, Mdp, RemainderSource, RunOptions, RunResult, Status, run};

use crate::common::{
    WITHIN_ERRORS, assert_extrapolates, assert_within_errors, case, compared, noisy_mdp, options,
    whole,
};

const ALPHAS: [f64; 3] = [0.05, 0.1, 0.2];

fn without_theory(policy: &str, steps: u64) -> RunOptions {
    let mut options = options(policy, &ALPHAS, steps);
    options.predict = false;
    options
}

#[track_caller]
fn assert_covered(result: &RunResult) {
    assert!(result.status.iter().all(|&status| status == Status::Ok), "{:#?}", result.warnings);
    assert_extrapolates(result);
    let verdict = result.verdict.unwrap();
    assert_eq!(
        (verdict.covered, verdict.plug_in_covered),
        (Some(verdict.entries), Some(verdict.entries))
    );
}

#[test]
fn it_estimates_each_methods_own_fixed_point() {
    let machine = Mdp::load("machine").unwrap();
    for algorithm in [
        "q-learning",
        "sarsa",
        "expected-sarsa",
        "double-q",
        "maxmin:2",
        "soft-q:1",
        "mellowmax:1",
        "synchronous-q",
    ] {
        let mut options = without_theory("softmax:3", 200_000);
        options.algorithm = algorithm.parse().unwrap();
        let result = run(&machine, &options).unwrap();
        let plug_in = result.plug_in.unwrap();
        for (entry, &exact) in result.fixed_point.iter().enumerate() {
            let estimate = (plug_in.mean[entry].unwrap(), plug_in.stderr[entry].unwrap());
            assert_within_errors(estimate, (exact, 0.0), algorithm);
        }
    }
}

#[test]
#[ignore = "a long simulation"]
fn its_standard_errors_are_the_spread_over_seeds() {
    const RUNS: u64 = 400;
    let machine = Mdp::load("machine").unwrap();
    for algorithm in ["q-learning", "expected-sarsa", "soft-q:1"] {
        let mut options = without_theory("softmax:3", 20_000);
        options.algorithm = algorithm.parse().unwrap();
        options.replicas = 2;
        let mut squares = vec![0.0; machine.entries().len()];
        for seed in 0..RUNS {
            options.seed = seed;
            let result = run(&machine, &options).unwrap();
            let plug_in = result.plug_in.unwrap();
            let errors =
                whole(&plug_in.mean).into_iter().zip(result.fixed_point).map(|(a, b)| a - b);
            for ((sum, error), stderr) in squares.iter_mut().zip(errors).zip(whole(&plug_in.stderr))
            {
                *sum += (error / stderr).powi(2) / RUNS as f64;
            }
        }
        // The square of a standard normal has mean 1 and variance 2.
        for square in squares {
            assert_within_errors((square, (2.0 / RUNS as f64).sqrt()), (1.0, 0.0), algorithm);
        }
    }
}

#[test]
#[ignore = "a long simulation"]
fn all_intervals_hold_at_once_at_ties_and_with_rare_rewards() {
    // Intervals that hold in only 90% then miss three standard deviations more often than the limit below allows.
    const RUNS: u64 = 1500;
    let names: Vec<String> = (0..10).map(|action| action.to_string()).collect();
    let ties: Vec<_> = names.iter().map(|action| ("s", action.as_str(), "s", 1.0, 0.0)).collect();
    let rare = [
        ("s", "safe", "s", 1.0, 1.0),
        ("s", "bet", "s", 0.002, 500.0),
        ("s", "bet", "s", 0.998, 0.0),
    ];
    for mdp in [noisy_mdp(&ties), noisy_mdp(&rare)] {
        let mut options = without_theory("uniform", 20_000);
        options.replicas = 2;
        let mut misses = 0.0;
        for seed in 0..RUNS {
            options.seed = seed;
            let result = run(&mdp, &options).unwrap();
            let plug_in = result.plug_in.unwrap();
            let intervals = whole(&plug_in.lower).into_iter().zip(whole(&plug_in.upper));
            if intervals
                .zip(&result.fixed_point)
                .any(|((lower, upper), exact)| !(lower..=upper).contains(exact))
            {
                misses += 1.0;
            }
        }
        let expected = 0.05 * RUNS as f64;
        assert!(misses < expected + WITHIN_ERRORS * expected.sqrt(), "{misses}");
    }
}

#[test]
fn a_bias_that_does_not_change_with_the_step_size_is_covered() {
    let mut options = RunOptions::default();
    options.predict = false;
    options.policy = "uniform".parse().unwrap();
    options.steps = Some(1_000_000);
    for name in ["lottery.ron", "rare-loss.ron"] {
        assert_covered(&run(&Mdp::load(case(name)).unwrap(), &options).unwrap());
    }
    options.policy = Default::default();
    options.algorithm = "sarsa".parse().unwrap();
    assert_covered(&run(&Mdp::load(case("tiny-gap.ron")).unwrap(), &options).unwrap());
}

#[test]
fn the_extrapolation_stays_a_combination_of_the_averages_and_its_remainder_is_measured() {
    let result = run(&Mdp::load("machine").unwrap(), &without_theory("uniform", 200_000)).unwrap();
    let extrapolated = &result.extrapolated;
    assert_eq!(extrapolated.remainder_source, Some(RemainderSource::PlugIn));
    assert!(extrapolated.weights.len() > 1);
    assert_extrapolates(&result);
    for (entry, plug_in) in whole(&result.plug_in.unwrap().mean).into_iter().enumerate() {
        let distance = (extrapolated.mean[entry] - plug_in).abs();
        assert!((extrapolated.remainder[entry].unwrap() - distance).abs() < 1e-9);
    }
}

#[test]
fn the_floor_is_the_standard_error_of_a_mean_over_one_minus_the_discount() {
    // One entry with unit noise: Q̂ is the mean reward over 1 − γ = 0.1.
    let mut options = without_theory("uniform", 10_000);
    options.details = true;
    let result = run(&noisy_mdp(&[("s", "a", "s", 1.0, 0.0)]), &options).unwrap();
    assert!((result.details.unwrap().error_floor.unwrap() - 10.0).abs() < 1e-9);
}

#[test]
fn in_a_comparison_it_reaches_the_floor() {
    const REPLICAS: f64 = 200.0;
    let comparison = compared(
        r#"envs: ["machine"], policies: ["uniform"], alpha: [0.1], steps: 1e5, replicas: 200"#,
    );
    let row = comparison.rows.iter().find(|row| row.estimator == Estimator::PlugIn).unwrap();
    let floor = comparison.cells[0].error_floor.unwrap() / 1e5_f64.sqrt();
    // At worst all entries err together, and the root of a mean of such squares has this relative standard error.
    let stderr = floor / (2.0 * REPLICAS).sqrt();
    assert_within_errors((row.metrics.rmse.value, stderr), (floor, 0.0), "RMSE");
}
