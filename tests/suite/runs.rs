//! What the simulation measures.

use std::ops::ControlFlow;

use qbias::{BiasEstimator, Error, Mdp, Progress, Status, run_observed};

use crate::common::{
    Reference, WITHIN_ERRORS, assert_within_errors, fitted_order, l2, options, run_builtin, whole,
};

/// Holds both the measured bias and the plain average against an environment's simulated rows.
fn assert_agrees_with_reference(env: &str, steps: u64) {
    let reference = Reference::of(env);
    let rows = &reference.simulated;
    assert!(rows.len() >= 6);
    for group in rows.chunk_by(|a, b| (&a.algorithm, &a.policy) == (&b.algorithm, &b.policy)) {
        let mut options = options(
            &group[0].policy,
            &group.iter().map(|row| row.alpha).collect::<Vec<_>>(),
            steps,
        );
        options.algorithm = group[0].algorithm.parse().unwrap();
        options.replicas = 32;
        let result = run_builtin(env, &options);
        assert!(result.status.iter().all(|&status| status == Status::Ok), "{:?}", result.warnings);
        for row in group {
            let level = result.levels.iter().find(|level| level.alpha == row.alpha).unwrap();
            let plain = level.mean.iter().zip(&result.fixed_point).map(|(mean, q)| mean - q);
            let plain: Vec<_> = plain.zip(level.stderr.clone().unwrap()).collect();
            let measured: Vec<_> =
                whole(&level.bias).into_iter().zip(whole(&level.bias_stderr)).collect();
            for (name, estimates) in [("mean", plain), ("bias", measured)] {
                for (i, estimate) in
                    reference.reorder(&result.entries, &estimates).into_iter().enumerate()
                {
                    let what = format!(
                        "{name} of {env}, {}, {}, α = {}, entry {i}",
                        row.algorithm, row.policy, row.alpha
                    );
                    assert_within_errors(estimate, (row.bias[i], row.stderr[i]), &what);
                }
            }
        }
    }
}

#[test]
fn machine_has_the_reference_bias() {
    assert_agrees_with_reference("machine", 500_000);
}

#[test]
fn ladder_has_the_reference_bias() {
    assert_agrees_with_reference("ladder", 500_000);
}

#[test]
#[ignore = "a long simulation"]
fn twins_has_the_reference_bias() {
    assert_agrees_with_reference("twins", 500_000);
}

#[test]
#[ignore = "a long simulation"]
fn frozen_lake_has_the_reference_bias() {
    assert_agrees_with_reference("frozen-lake-4x4", 2_000_000);
}

#[test]
fn extrapolation_cuts_the_error_on_machine_tenfold() {
    // 16 replicas of this many steps are 10⁸ samples a level.
    let result =
        run_builtin("machine", &options("epsilon-greedy:0.3", &[0.05, 0.1, 0.2], 6_250_000));
    let error =
        |table: &[f64]| l2(table.iter().zip(&result.fixed_point).map(|(q, exact)| q - exact));
    let cut = error(&result.levels[0].mean) / error(&result.extrapolated.mean);
    assert!(cut >= 10.0, "{cut}");
    assert_eq!(
        (result.verdict.unwrap().cut, result.verdict.unwrap().covered),
        (Some(cut), Some(5))
    );
    assert_eq!(result.warnings, []);
}

#[test]
#[ignore = "a long simulation"]
fn the_bias_has_order_one_before_extrapolation_and_two_after() {
    let result =
        run_builtin("machine", &options("epsilon-greedy:0.3", &[0.025, 0.05, 0.1, 0.2], 5_000_000));
    // Those of exponent 1 in ratio 2.
    let weights = [2.0_f64, -1.0];
    // (good, run) is visited most, so its bias is measured best.
    let before: Vec<_> = result
        .levels
        .iter()
        .map(|l| (l.alpha, -l.bias[0].unwrap(), l.bias_stderr[0].unwrap()))
        .collect();
    let extrapolate = |pair: &[(f64, f64, f64)]| {
        let size = weights[0] * pair[0].1 + weights[1] * pair[1].1;
        (pair[0].0, size.abs(), weights[0].abs() * pair[0].2 + weights[1].abs() * pair[1].2)
    };
    let after: Vec<_> = before.windows(2).map(extrapolate).collect();
    for (points, order) in [(before, 1.0), (after, 2.0)] {
        // Higher terms bend the slope a little, so it must single out its order among the whole numbers.
        let (slope, stderr) = fitted_order(&points);
        assert!(
            (slope - order).abs() + WITHIN_ERRORS * stderr < 0.5,
            "{slope} ± {stderr} for order {order}"
        );
    }
}

#[test]
#[ignore = "a long simulation"]
fn the_control_variate_cuts_the_variance_150_fold() {
    // The ratio of two variances over R replicas is itself uncertain by 2/√R.
    let mut options = options("epsilon-greedy:0.3", &[0.01], 400_000);
    options.replicas = 256;
    let level = &run_builtin("machine", &options).levels[0];
    let mut gains: Vec<f64> = level
        .stderr
        .iter()
        .flatten()
        .zip(whole(&level.bias_stderr))
        .map(|(a, b)| (a / b).powi(2))
        .collect();
    gains.sort_by(f64::total_cmp);
    assert_eq!(level.bias_estimator, BiasEstimator::ControlVariate);
    assert!(gains[2] >= 150.0, "{gains:?}");
}

#[test]
fn the_result_depends_on_the_seed_and_not_on_the_threads() {
    let with = |seed: u64, threads: usize| {
        let mut options = options("epsilon-greedy:0.3", &[0.1, 0.2], 50_000);
        options.seed = seed;
        options.threads = Some(threads);
        run_builtin("ladder", &options)
    };
    assert_eq!(with(7, 1), with(7, 2));
    assert_ne!(with(7, 1).levels, with(8, 1).levels);
}

#[test]
fn leaving_out_the_theory_changes_no_estimate() {
    let mut options = options("softmax:3", &[0.1, 0.2, 0.4], 100_000);
    let with_theory = run_builtin("machine", &options);
    options.predict = false;
    let without = run_builtin("machine", &options);
    assert_eq!(with_theory.extrapolated, without.extrapolated);
    for (a, b) in with_theory.levels.iter().zip(&without.levels) {
        assert_eq!((&a.mean, &a.visits), (&b.mean, &b.visits));
        assert_eq!(a.visits.iter().sum::<u64>(), 16 * 100_000);
        assert_eq!(
            (a.predicted_bias.is_some(), &b.predicted_bias, b.bias_estimator),
            (true, &None, BiasEstimator::Plain)
        );
    }
}

#[test]
fn an_observer_sees_all_the_work_and_can_cancel_it() {
    let mdp = Mdp::load("machine").unwrap();
    let stop_at_end = |p: Progress| {
        if p.done == p.total { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert_eq!(
        run_observed(&mdp, &options("uniform", &[0.1], 1000), &stop_at_end),
        Err(Error::Cancelled)
    );
    let endless = options("uniform", &[0.1], 1_000_000_000_000);
    assert_eq!(run_observed(&mdp, &endless, &|_| ControlFlow::Break(())), Err(Error::Cancelled));
}
