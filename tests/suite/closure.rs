//! The prediction at a finite step size, and its explanation.

use qbias::{
    Approximation, Garnet, Init, Level, Mdp, Noise, PredictOptions, Prediction, Regime, Transition,
    WarningKind, predict, run,
};

use crate::common::{
    Reference, WITHIN_ERRORS, assert_close, assert_within_errors, has, l2, lottery, noisy_mdp,
    options, predicted, run_builtin, whole,
};

const GREEDY: &str = "epsilon-greedy:0.3";

fn closed(mdp: &Mdp, algorithm: &str, policy: &str, alpha: &[f64]) -> Prediction {
    let mut options = PredictOptions::default();
    options.algorithm = algorithm.parse().unwrap();
    options.policy = policy.parse().unwrap();
    options.alpha = Some(alpha.into());
    predict(mdp, &options).unwrap()
}

fn bias(prediction: &Prediction, level: usize) -> Vec<f64> {
    assert!(prediction.levels[level].explanation.parts.is_some(), "no closure gave an answer");
    whole(prediction.levels[level].bias.as_ref().unwrap())
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    l2(a.iter().zip(b).map(|(a, b)| a - b))
}

#[test]
fn the_prediction_is_near_the_reference_bias_in_every_regime() {
    for env in ["machine", "ladder", "twins", "frozen-lake-4x4"] {
        let mdp = Mdp::load(env).unwrap();
        let reference = Reference::of(env);
        for row in &reference.simulated {
            let prediction = closed(&mdp, &row.algorithm, &row.policy, &[row.alpha]);
            let predicted = reference.reorder(&prediction.entries, &bias(&prediction, 0));
            let uncertainty = whole(prediction.levels[0].explanation.uncertainty.as_ref().unwrap());
            let uncertainty = reference.reorder(&prediction.entries, &uncertainty);
            // Double Q has no bias on `twins`, so a relative error means nothing there.
            if l2(row.bias.clone()) < 2.0 * l2(row.stderr.clone()) {
                for (predicted, uncertainty) in predicted.iter().zip(uncertainty) {
                    assert!(predicted.abs() <= uncertainty, "{env}: {predicted} ± {uncertainty}");
                }
                continue;
            }
            let error = distance(&predicted, &row.bias) / l2(row.bias.clone());
            let allowed = match (env, row.policy.as_str()) {
                (_, "uniform") => 0.05,
                ("frozen-lake-4x4", _) if row.alpha > 0.15 => 0.2,
                ("frozen-lake-4x4", GREEDY) => 0.15,
                _ => 0.1,
            };
            assert!(
                error <= allowed,
                "{env}, {}, {}, α = {}: {error}",
                row.algorithm,
                row.policy,
                row.alpha
            );
        }
    }
}

#[test]
fn at_small_step_sizes_it_is_first_order_for_every_method() {
    for env in ["machine", "ladder"] {
        for algorithm in
            ["q-learning", "sarsa", "expected-sarsa", "double-q", "soft-q:2", "mellowmax:2"]
        {
            for policy in ["uniform", GREEDY, "softmax:3"] {
                let prediction = closed(&Mdp::load(env).unwrap(), algorithm, policy, &[1e-3]);
                let first_order: Vec<f64> = whole(prediction.coefficient.as_ref().unwrap())
                    .iter()
                    .map(|v| 1e-3 * v)
                    .collect();
                let error = distance(&bias(&prediction, 0), &first_order) / l2(first_order);
                assert!(error < 0.01, "{env}, {algorithm}, {policy}: {error}");
            }
        }
    }
}

#[test]
fn it_is_exact_for_a_linear_method_where_first_order_is_not() {
    for algorithm in ["sarsa", "expected-sarsa"] {
        let mut options = options("uniform", &[0.6], 500_000);
        options.algorithm = algorithm.parse().unwrap();
        let level = run_builtin("machine", &options).levels.remove(0);
        let measured = whole(&level.bias);
        let stderr = whole(&level.bias_stderr);
        let predicted = whole(&level.predicted_bias.unwrap());
        let v = whole(
            &closed(&Mdp::load("machine").unwrap(), algorithm, "uniform", &[0.6])
                .coefficient
                .unwrap(),
        );
        // The iteration stops at one part in a thousand.
        let solved_to = 1e-3 * l2(predicted.clone()) / WITHIN_ERRORS;
        for i in 0..5 {
            assert_within_errors((measured[i], stderr[i]), (predicted[i], solved_to), algorithm);
        }
        assert!(
            (0..5).any(|i| (measured[i] - 0.6 * v[i]).abs()
                > 4.0 * WITHIN_ERRORS * stderr[i].hypot(solved_to))
        );
    }
}

/// Episodes begin at one of so many forks. Each leads to a choice between two actions that are alike, and then to the end.
fn forks(count: usize) -> Mdp {
    let mut builder = Mdp::builder("forks", 0.9).terminal("end");
    for index in 0..count {
        let fork = format!("fork {index}");
        let table = format!("table {index}");
        builder = builder.start(&fork, 1.0 / count as f64);
        builder = builder.transition(Transition::new(&fork, "play", &table, 1.0));
        for action in ["left", "right"] {
            let transition = Transition::new(&table, action, "end", 1.0);
            builder = builder.transition(transition.noise(Noise::Normal { sd: 1.0 }));
        }
    }
    builder.build().unwrap()
}

/// With one fork the Gaussian closure answers, and with many the local one.
const FORKS: [(usize, Approximation); 2] =
    [(1, Approximation::GaussianClosure), (40, Approximation::LocalClosure)];

#[test]
fn the_maximisation_part_is_the_mean_of_a_maximum_of_two_normals() {
    // Each action has the variance α/(2 − α), and the mean of the maximum is its root over √π.
    let expected = 0.9 * (0.05 / (1.95 * std::f64::consts::PI)).sqrt();
    for (count, approximation) in FORKS {
        let prediction = closed(&forks(count), "q-learning", "uniform", &[0.05]);
        let explanation = &prediction.levels[0].explanation;
        assert_eq!(explanation.approximation, Some(approximation));
        let parts = explanation.parts.as_ref().unwrap();
        for (entry, (_, action)) in prediction.entries.iter().enumerate() {
            let found = [&parts.maximisation, &parts.memory, &parts.policy]
                .map(|part| part[entry].unwrap());
            let maximisation = if action == "play" { expected } else { 0.0 };
            assert_close(&found, &[maximisation, 0.0, 0.0], 0.005 * expected, action);
        }
    }
}

#[test]
fn the_policy_part_is_all_the_bias_of_an_entry_that_does_not_bootstrap() {
    let result = run(&forks(1), &options(GREEDY, &[0.05], 1_000_000)).unwrap();
    let is_left = |(_, action): &(String, String)| action == "left";
    let entry = result.entries.iter().position(is_left).unwrap();
    let measured = result.levels[0].bias[entry].unwrap();
    let stderr = result.levels[0].bias_stderr[entry].unwrap();
    for (count, _) in FORKS {
        let prediction = closed(&forks(count), "q-learning", GREEDY, &[0.05]);
        let entry = prediction.entries.iter().position(is_left).unwrap();
        let explanation = &prediction.levels[0].explanation;
        let policy = explanation.parts.as_ref().unwrap().policy[entry].unwrap();
        let uncertainty = explanation.uncertainty.as_ref().unwrap()[entry].unwrap();
        assert!(uncertainty < measured.abs() / 5.0, "{uncertainty}");
        assert!(
            (policy - measured).abs() < uncertainty + WITHIN_ERRORS * stderr,
            "{policy} for {measured}"
        );
    }
}

#[test]
fn the_memory_part_is_the_first_order_bias_of_a_linear_method() {
    let large = Garnet::new(60, 3, 3).build().unwrap();
    for (mdp, approximation, allowed) in [
        (Mdp::load("machine").unwrap(), Approximation::GaussianClosure, 0.01),
        // The local closure follows the chain only in a neighbourhood of each state.
        (large, Approximation::LocalClosure, 0.25),
    ] {
        let prediction = closed(&mdp, "expected-sarsa", "uniform", &[1e-3]);
        let explanation = &prediction.levels[0].explanation;
        assert_eq!(explanation.approximation, Some(approximation));
        let memory = whole(&explanation.parts.as_ref().unwrap().memory);
        let coefficient = whole(prediction.coefficient.as_ref().unwrap());
        let first_order: Vec<f64> = coefficient.iter().map(|v| 1e-3 * v).collect();
        let error = distance(&memory, &first_order) / l2(first_order);
        assert!(error < allowed, "{approximation}: {error}");
    }
}

#[test]
fn each_step_size_has_its_regime_and_its_contested_states() {
    // The difference has variance α, so a gap of 0.8 is three deviations at α = 0.64/9.
    let bandit = noisy_mdp(&[("s", "a", "end", 1.0, 0.0), ("s", "b", "end", 1.0, 0.8)]);
    let prediction = closed(&bandit, "q-learning", GREEDY, &[0.05, 0.1]);
    let explained = |prediction: &Prediction, level: usize| {
        let explanation = &prediction.levels[level].explanation;
        (explanation.regime.unwrap(), explanation.contested_states.join(","))
    };
    assert_eq!(
        [0, 1].map(|level| explained(&prediction, level)),
        [(Regime::Smooth, String::new()), (Regime::Crossover, "s".into())]
    );
    assert_close(&[prediction.first_order_limit.unwrap()], &[0.64 / 9.0], 1e-9, "limit");

    let twins = closed(&Mdp::load("twins").unwrap(), "q-learning", GREEDY, &[0.05]);
    assert_eq!(
        (explained(&twins, 0), twins.first_order_limit),
        ((Regime::Tied, "table".into()), None)
    );
    assert_eq!(twins, closed(&Mdp::load("twins").unwrap(), "q-learning", GREEDY, &[0.05]));
}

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

#[test]
fn without_a_closure_first_order_is_shown_outside_the_smooth_regime_only_on_request() {
    // No closure takes a large model with a smooth rule over so many actions.
    let mut garnet = Garnet::new(2, 300, 2);
    garnet.noise = Noise::Normal { sd: 1.0 };
    let mdp = garnet.build().unwrap();
    let prediction = closed(&mdp, "expected-sarsa", GREEDY, &[0.1]);
    assert_eq!(prediction.levels[0].explanation.regime, Some(Regime::Crossover));
    assert_eq!(prediction.levels[0].bias, None);
    assert!(has(&prediction.warnings, WarningKind::NoClosure));
    assert!(predicted(&mdp, "expected-sarsa", GREEDY).levels[0].bias.is_some());
}

/// Every action goes on to any state, or with probability 0.1 ends the episode, four times in five with a reward of 1.
/// So all actions tie at 0.8, and no entry can exceed 1, although that reward comes a step before the episode ends.
fn survival(states: usize, actions: usize) -> Mdp {
    let mut builder = Mdp::builder("survival", 1.0).terminal("dead").terminal("home");
    builder = builder.transition(Transition::new("alive", "leave", "home", 1.0));
    for state in 0..states {
        let from = state.to_string();
        builder = builder.start(&from, 1.0 / states as f64);
        for action in 0..actions {
            let action = action.to_string();
            builder =
                builder.transition(Transition::new(&from, &action, "alive", 0.08).reward(1.0));
            builder = builder.transition(Transition::new(&from, &action, "dead", 0.02));
            for next in 0..states {
                let probability = 0.9 / states as f64;
                builder = builder.transition(Transition::new(
                    &from,
                    &action,
                    next.to_string(),
                    probability,
                ));
            }
        }
    }
    builder.build().unwrap()
}

/// The model of 10 states at α = 0.05 is small enough for the Gaussian closure, whose answer is far above the bound.
#[test]
fn a_prediction_stops_at_the_largest_possible_value_and_says_so() {
    let cases = [(30, 25, 0.1, true), (10, 12, 0.05, true), (30, 2, 0.1, false)];
    for (states, actions, alpha, is_at_bound) in cases {
        let mdp = survival(states, actions);
        let result = run(&mdp, &options("uniform", &[alpha], 2_000_000)).unwrap();
        let has_warning = has(&result.warnings, WarningKind::PredictionAtBound);
        assert_eq!(has_warning, is_at_bound, "{states} states, {actions} actions");

        let level = &result.levels[0];
        let predicted = whole(level.predicted_bias.as_ref().unwrap());
        let uncertainty = whole(level.explanation.uncertainty.as_ref().unwrap());
        for (entry, measured) in whole(&level.bias).into_iter().enumerate() {
            if result.entries[entry].0 == "alive" {
                continue;
            }
            // With v = 1 in every state, the mean target is 0.9 + 0.08. The closure adds a small memory part to that.
            let is_largest = (0.8 + predicted[entry] - 0.98).abs() < 0.001;
            assert_eq!(is_largest, is_at_bound, "{}", predicted[entry]);
            assert!((predicted[entry] - measured).abs() < uncertainty[entry]);
        }
    }
}

/// Every step pays 1, and ends the episode with probability 0.02. The bound 1/(1 − γ) takes value iteration tens of
/// thousands of sweeps.
#[test]
fn the_bound_holds_for_a_discount_near_1() {
    let (states, actions, discount) = (20, 25, 0.999);
    let mut builder = Mdp::builder("balance", discount).terminal("fallen");
    for state in 0..states {
        let from = state.to_string();
        builder = builder.start(&from, 1.0 / f64::from(states));
        for action in 0..actions {
            let action = action.to_string();
            let step = |next: &str, p: f64| Transition::new(&from, &action, next, p).reward(1.0);
            builder = builder.transition(step("fallen", 0.02));
            for next in 0..states {
                builder = builder.transition(step(&next.to_string(), 0.98 / f64::from(states)));
            }
        }
    }
    let prediction = closed(&builder.build().unwrap(), "q-learning", "uniform", &[0.1]);
    let fixed_point = 1.0 / (1.0 - 0.98 * discount);
    let largest_mean = 1.0 + 0.98 * discount / (1.0 - discount);
    for bias in bias(&prediction, 0) {
        assert!(((fixed_point + bias) / largest_mean - 1.0).abs() < 0.001, "{bias}");
    }
}

#[test]
fn without_noise_there_is_no_bias() {
    assert_eq!(
        bias(&closed(&Mdp::load("cliff-walking").unwrap(), "q-learning", GREEDY, &[0.5]), 0),
        [0.0; 148]
    );
}
