//! An entry that is `ok` has converged, and the verdict says what a learner gains.

use qbias::{Mdp, RunOptions, Status, run};

use crate::common::{options, run_builtin};

const GREEDY: &str = "epsilon-greedy:0.3";

/// The largest error of an average that is `ok`, and how many entries are.
fn largest_ok_error(mdp: &Mdp) -> (f64, usize) {
    let mut options = options(GREEDY, &[0.05], 8_000_000);
    options.predict = false;
    let result = run(mdp, &options).unwrap();
    let ok = (0..result.status.len()).filter(|&entry| result.status[entry] == Status::Ok);
    let error = |entry: usize| (result.levels[0].mean[entry] - result.fixed_point[entry]).abs();
    (ok.clone().map(error).fold(0.0, f64::max), ok.count())
}

#[test]
#[ignore = "takes many seconds"]
fn what_is_left_of_the_initial_table_is_not_ok_without_noise_or_with_little() {
    let taxi = Mdp::load("taxi").unwrap();
    let (error, ok) = largest_ok_error(&taxi);
    assert!(error < 1e-4 && ok > 500, "{error} over {ok}");

    // An iterate's standard deviation is then about 2 · 10⁻⁴, and no bias can be ten times that.
    let noisy = taxi.to_ron().replace("prob: 1.0,", "prob: 1.0, noise: Normal(sd: 0.001),");
    let noisy = Mdp::from_ron(&noisy).unwrap();
    let (error, ok) = largest_ok_error(&noisy);
    assert!(error < 2e-3 && ok > 500, "{error} over {ok}");
}

#[test]
fn a_learner_without_noise_is_said_to_have_no_bias_once_and_gets_no_advice() {
    let mut options = RunOptions::default();
    options.replicas = 4;
    let result = run_builtin("cliff-walking", &options);
    assert_eq!(result.status, [Status::Ok; 148]);
    assert!(result.levels.iter().all(|level| level.bias == [Some(0.0); 148]));
    assert_eq!(result.warnings, []);
    assert_eq!(result.to_string().matches("no bias").count(), 1);

    // SARSA draws its next action, which is noise.
    options.algorithm = "sarsa".parse().unwrap();
    options.steps = Some(1_000_000);
    options.predict = false;
    assert!(!run_builtin("cliff-walking", &options).to_string().contains("no bias"));
}

#[test]
#[ignore = "a long simulation"]
fn the_rare_excursions_of_a_converged_learner_are_no_leftover() {
    let mut options = RunOptions::default();
    options.init = "11000".parse().unwrap();
    options.predict = false;
    assert_eq!(run_builtin("river-swim", &options).status, [Status::Ok; 12]);
}

#[test]
#[ignore = "takes many seconds"]
fn the_verdict_gives_the_gain_of_one_learner_beside_that_of_all() {
    let text = run_builtin("twins", &options("uniform", &[0.05, 0.1, 0.2], 500_000)).to_string();
    assert!(text.contains("One learner's error falls"), "{text}");

    let mut defaults = RunOptions::default();
    defaults.predict = false;
    let text = run_builtin("frozen-lake-8x8", &defaults).to_string();
    assert!(text.contains("Extrapolation cut"), "{text}");
    assert!(text.contains("One learner's error rises from 0.06"), "{text}");
}
