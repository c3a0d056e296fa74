//! The prediction and its uncertainty, held against the bias that a run measures.

use qbias::{Approximation, Garnet, Init, Level, Mdp, Noise, WarningKind, run};

use super::{GREEDY, closed, distance};
use crate::common::{has, l2, lottery, options, run_builtin, whole};

/// Holds the prediction against a run: the uncertainties cover nine entries in ten.
fn assert_covered(mdp: &Mdp, algorithm: &str, policy: &str, alpha: f64) -> Level {
    let mut options = options(policy, &[alpha], 2_000_000);
    options.algorithm = algorithm.parse().unwrap();
    options.init = Init::FixedPoint;
    let level = run(mdp, &options).unwrap().levels.remove(0);
    let measured = whole(&level.bias);
    let stderr = whole(&level.bias_stderr);
    let predicted = whole(level.predicted_bias.as_ref().unwrap());
    let uncertainty = whole(level.explanation.uncertainty.as_ref().unwrap());

    let is_within =
        |&i: &usize| (predicted[i] - measured[i]).abs() <= uncertainty[i] + 2.0 * stderr[i];
    let within = (0..measured.len()).filter(is_within).count();
    assert!(10 * within >= 9 * measured.len(), "{algorithm}, {policy}: {within} are within");
    level
}

/// The same at α = 0.1, where the relative L2 error is also below `allowed`, beyond the measurement's own noise.
fn assert_predicted(mdp: &Mdp, algorithm: &str, policy: &str, allowed: f64) -> Level {
    let level = assert_covered(mdp, algorithm, policy, 0.1);
    let measured = whole(&level.bias);
    let error = distance(&whole(level.predicted_bias.as_ref().unwrap()), &measured);
    let size = l2(measured);
    let noise = l2(whole(&level.bias_stderr));
    assert!(
        error < allowed * size + 2.0 * noise,
        "{algorithm}, {policy}: {error} of {size}, noise {noise}"
    );
    level
}

/// Too large for the Gaussian closure.
fn large_garnet() -> Mdp {
    let mut garnet = Garnet::new(100, 4, 5);
    garnet.noise = Noise::Normal { sd: 1.0 };
    garnet.build().unwrap()
}

#[test]
fn a_large_model_gets_the_local_closure_with_a_useful_uncertainty() {
    let mdp = large_garnet();
    for (algorithm, policy, allowed) in [
        ("q-learning", "uniform", 0.03),
        ("q-learning", GREEDY, 0.1),
        ("q-learning", "softmax:1", 0.1),
        ("double-q", "uniform", 0.05),
        ("formula:0.7*max(q)+0.3*mean(q)", "uniform", 0.03),
    ] {
        let level = assert_predicted(&mdp, algorithm, policy, allowed);
        assert_eq!(level.explanation.approximation, Some(Approximation::LocalClosure));
        let uncertainty = l2(whole(level.explanation.uncertainty.as_ref().unwrap()));
        assert!(
            uncertainty < level.bias_norm.unwrap() / 2.0,
            "{algorithm}, {policy}: {uncertainty}"
        );
    }
}

#[test]
fn the_local_closures_uncertainty_holds_at_a_large_step_size() {
    for mdp in [large_garnet(), Mdp::load("frozen-lake-8x8").unwrap()] {
        for policy in ["uniform", GREEDY] {
            assert_covered(&mdp, "q-learning", policy, 0.8);
        }
    }
}

/// At α = 0.3 the prediction for slippery CliffWalking is far off, although no value reaches its bound.
#[test]
fn above_the_calibrated_step_sizes_the_local_closure_warns() {
    let warns = |env: &str, alpha: f64| {
        let prediction = closed(&Mdp::load(env).unwrap(), "q-learning", "uniform", &[alpha]);
        has(&prediction.warnings, WarningKind::PredictionAtLargeAlpha)
    };
    assert!(warns("cliff-walking-slippery", 0.3));
    assert!(!warns("cliff-walking-slippery", 0.2));
    assert_covered(&Mdp::load("cliff-walking-slippery").unwrap(), "q-learning", "uniform", 0.2);

    // `machine` gets the Gaussian closure, and `cliff-walking` has no noise.
    assert!(!warns("machine", 0.3));
    assert!(!warns("cliff-walking", 0.3));
}

#[test]
fn a_rare_reward_that_lifts_a_poor_action_over_a_wide_gap_is_predicted() {
    let mdp = lottery();
    let level = assert_predicted(&mdp, "q-learning", "uniform", 0.1);
    assert_eq!(level.explanation.approximation, Some(Approximation::LocalClosure));
}

#[test]
fn where_two_large_parts_cancel_the_uncertainty_covers_what_is_left() {
    let result = run_builtin("sutton-barto-6-7", &options("epsilon-greedy:0.1", &[0.1], 2_000_000));
    let entry =
        result.entries.iter().position(|entry| *entry == ("A".into(), "left".into())).unwrap();
    let level = &result.levels[0];
    let predicted = level.predicted_bias.as_ref().unwrap()[entry].unwrap();
    let uncertainty = level.explanation.uncertainty.as_ref().unwrap()[entry].unwrap();
    let measured = level.bias[entry].unwrap();
    assert!(
        (predicted - measured).abs() < uncertainty,
        "{predicted} ± {uncertainty} for {measured}"
    );
}
