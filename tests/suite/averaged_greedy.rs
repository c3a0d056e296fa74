//! `with averaged-greedy` in runs and comparisons. Its theory is in `exact_bias`.

use qbias::{
    Algorithm, Comparison, Estimator, Extrapolation, Mdp, RunOptions, Samples, Status, StepSizes,
    WarningKind, extrapolate, run,
};

use crate::common::{compared, has, l2, noisy_mdp, options, run_builtin};

const AVERAGED: &str = "q-learning with averaged-greedy";
const GREEDY: &str = "epsilon-greedy:0.3";

fn averaged(policy: &str, alpha: &[f64], steps: u64) -> RunOptions {
    let mut options = options(policy, alpha, steps);
    options.algorithm = AVERAGED.parse().unwrap();
    options
}

#[test]
fn other_methods_and_modifiers_refuse_it() {
    for method in [
        "double-q",
        "soft-q:1",
        "synchronous-q",
        "speedy-q",
        "formula:max(q)",
        "q-learning with target:5",
        AVERAGED,
    ] {
        let error = format!("{method} with averaged-greedy").parse::<Algorithm>().unwrap_err();
        assert!(error.to_string().contains("is not possible"), "{error}");
    }
    assert!(format!("{AVERAGED} with trace:0.5").parse::<Algorithm>().is_err());
    assert_eq!(AVERAGED.parse::<Algorithm>().unwrap().to_string(), AVERAGED);
}

#[test]
#[ignore = "takes many seconds"]
fn the_advice_at_close_gaps_names_it_and_cuts_the_error_tenfold() {
    for (env, predict) in [("frozen-lake-4x4", true), ("garnet", false)] {
        let mut options = options(GREEDY, &[0.05, 0.1, 0.2], 3_000_000);
        options.burn_in = Some(1_000_000);
        options.predict = predict;
        let before = run_builtin(env, &options);
        let mut advice = before.warnings.iter().flat_map(|warning| &warning.advice);
        let advice = advice.find(|advice| advice.options.contains_key("algorithm")).unwrap();
        options.algorithm = advice.options["algorithm"].as_str().unwrap().parse().unwrap();
        let after = run_builtin(env, &options);
        let error = l2(after.extrapolated.mean.iter().zip(&after.fixed_point).map(|(a, b)| a - b));
        assert!(10.0 * error < before.verdict.unwrap().plain_error, "{env}: {error}");
    }

    // Wide gaps and exact ties need no such help.
    for env in ["machine", "twins"] {
        let result = run_builtin(env, &options(GREEDY, &[0.025, 0.05, 0.1], 1_000_000));
        assert!(result.warnings.iter().all(|warning| !warning.message.contains("averaged-greedy")));
    }
}

#[test]
fn the_estimate_needs_only_the_averages_and_they_need_no_theory() {
    let mut options = averaged(GREEDY, &[0.05, 0.1, 0.2, 0.4, 0.8], 500_000);
    options.details = true;
    let result = run_builtin("ladder", &options);
    let tables = result.details.unwrap().replicas;
    let samples = Samples::new(StepSizes::new(result.options.alpha).unwrap(), tables).unwrap();
    assert!(!result.extrapolated.exponents.is_empty());
    assert_eq!(extrapolate(&samples, &Extrapolation::Auto).unwrap().mean, result.extrapolated.mean);

    options.predict = false;
    assert_eq!(run_builtin("ladder", &options).extrapolated, result.extrapolated);
    // The fifth step size is simulated apart from the others, and on the same trajectory.
    assert_eq!(result.levels[4].visits, result.levels[0].visits);
}

#[test]
fn a_greedy_action_that_remembers_the_initial_table_is_unconverged() {
    // Q forgets the start exponentially, and G only like n⁻⁴. So G prefers `detour` long after Q has settled.
    let mdp = noisy_mdp(&[
        ("fork", "direct", "end", 1.0, 5.0),
        ("fork", "detour", "loop", 1.0, 0.0),
        ("loop", "on", "loop", 0.9, 0.0),
        ("loop", "on", "end", 0.1, 0.0),
    ]);
    let mut options = averaged("uniform", &[0.1, 0.2], 100_000);
    options.burn_in = Some(10_000);
    assert_eq!(run(&mdp, &options).unwrap().status, [Status::Ok; 3]);

    options.init = "1e8".parse().unwrap();
    let result = run(&mdp, &options).unwrap();
    assert_eq!(result.status, [Status::Unconverged, Status::Unconverged, Status::Ok]);
    let warning = result.warnings.iter().find(|own| own.kind == WarningKind::Unconverged).unwrap();
    options.burn_in = warning.advice[0].options["burn_in"].as_u64();
    assert_eq!(run(&mdp, &options).unwrap().status, [Status::Ok; 3]);
}

#[test]
fn changes_at_a_tie_are_excused_and_a_stuck_learner_is_not() {
    let result = run_builtin("noisy-bandit", &averaged(GREEDY, &[0.1, 0.2], 500_000));
    assert!(result.status.iter().all(|&status| status == Status::Ok));

    let river = Mdp::load("river-swim").unwrap();
    let mut options = averaged(GREEDY, &[0.05, 0.1], 1_000_000);
    let result = run(&river, &options).unwrap();
    assert!(result.status.contains(&Status::Stuck) && !result.status.contains(&Status::Ok));
    let warning = result.warnings.iter().find(|own| own.kind == WarningKind::Stuck).unwrap();
    let advice = &warning.advice[0].options;
    options.init = advice["init"].to_string().parse().unwrap();
    options.burn_in = advice.get("burn_in").and_then(|burn_in| burn_in.as_u64());
    assert!(!has(&run(&river, &options).unwrap().warnings, WarningKind::Stuck));
}

#[test]
fn in_a_comparison_each_step_size_is_its_own_learner_and_extrapolating_costs_no_samples() {
    let with_step_sizes = |alpha: &str| {
        compared(&format!(
            r#"envs: ["ladder"], algorithms: ["{AVERAGED}"], alpha: [{alpha}], extrapolation: "1", steps: 200_000"#
        ))
    };
    let row = |comparison: &Comparison, estimator: Estimator| {
        let mut rows = comparison.rows.iter();
        rows.find(|row| row.estimator == estimator && row.step_size == "0.2").unwrap().clone()
    };
    let narrow = with_step_sizes("0.2, 0.4");
    let wide = with_step_sizes("0.0001, 0.2, 0.4");
    for estimator in [Estimator::Tail, Estimator::Extrapolated] {
        assert_eq!(row(&narrow, estimator).metrics, row(&wide, estimator).metrics);
    }

    let extrapolated = row(&narrow, Estimator::Extrapolated);
    assert_eq!(extrapolated.trajectories, 1);
    let mut options = averaged(GREEDY, &[0.2, 0.4], 100_000);
    options.burn_in = Some(100_000);
    options.extrapolation = "1".parse().unwrap();
    let error = run_builtin("ladder", &options).verdict.unwrap().extrapolated_error_of_one_replica;
    assert!((extrapolated.metrics.rmse.value - error.unwrap() / 6f64.sqrt()).abs() < 1e-9);
}
