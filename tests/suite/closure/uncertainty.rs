//! The prediction and its uncertainty, held against the bias that a run measures.

use qbias::{Approximation, Garnet, Init, Level, LoadOptions, Mdp, Noise, WarningKind, run};

use super::{GREEDY, closed, distance};
use crate::common::{case, has, l2, lottery, options, run_builtin, whole};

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
#[ignore = "takes many seconds"]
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

fn imported(name: &str, discount: f64) -> Mdp {
    let mut options = LoadOptions::default();
    options.discount = Some(discount);
    Mdp::load_with(case(name), &options).unwrap()
}

/// Here the closures are off by 10 to 50%, in entries by much more.
#[test]
#[ignore = "takes many seconds"]
fn the_uncertainty_covers_the_error_on_structured_models_and_at_large_step_sizes() {
    for (mdp, policy, alpha) in [
        (imported("inventory.csv", 0.95), GREEDY, 0.2),
        (imported("gambler32.csv", 1.0), GREEDY, 0.1),
        (Mdp::load("frozen-lake-4x4").unwrap(), GREEDY, 0.4),
        (large_garnet(), "uniform", 0.8),
    ] {
        assert_covered(&mdp, "q-learning", policy, alpha);
    }
}

/// The right values are those of long runs of a textbook loop.
#[test]
fn known_biases_are_within_their_uncertainty() {
    for (mdp, alpha, (state, action), truth) in [
        (imported("inventory.csv", 0.95), 0.2, ("1", "0"), 0.258),
        (imported("gambler32.csv", 1.0), 0.1, ("6", "2"), -0.0018),
    ] {
        let prediction = closed(&mdp, "q-learning", GREEDY, &[alpha]);
        let entry = mdp.entries().position(|entry| entry == (state, action)).unwrap();
        let level = &prediction.levels[0];
        let predicted = level.bias.as_ref().unwrap()[entry].unwrap();
        let uncertainty = level.explanation.uncertainty.as_ref().unwrap()[entry].unwrap();
        assert!((predicted - truth).abs() < uncertainty, "{predicted} ± {uncertainty}");
    }
}

/// The closures give norms of 2700 and 20, where 435 and 12.5 are right.
#[test]
fn a_prediction_that_is_off_by_more_than_half_is_withheld() {
    for (env, policy, alpha) in
        [("river-swim", GREEDY, 0.1), ("cliff-walking-slippery", "uniform", 0.4)]
    {
        let prediction = closed(&Mdp::load(env).unwrap(), "q-learning", policy, &[0.05, alpha]);
        let [good, bad] = &prediction.levels[..] else { panic!() };
        assert!(good.bias.is_some(), "{env}");
        assert!(bad.bias.is_none() && bad.explanation.parts.is_none(), "{env}");
        assert!(has(&prediction.warnings, WarningKind::NoPrediction));
    }
}

#[test]
fn many_tables_get_a_prediction_or_a_refusal_that_names_them() {
    let twins = Mdp::load("twins").unwrap();
    assert_eq!(closed(&twins, "maxmin:64", GREEDY, &[0.1]).levels[0].bias, None);
    assert!(closed(&twins, "maxmin:8", GREEDY, &[0.1]).levels[0].bias.is_some());
    let warnings = closed(&large_garnet(), "ensemble:64", "uniform", &[0.1]).warnings;
    assert!(warnings.iter().any(|warning| warning.message.contains("too many tables")));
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
