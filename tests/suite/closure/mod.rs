//! The prediction at a finite step size, and its explanation.

mod bound;
mod uncertainty;

use qbias::{
    Approximation, Garnet, Mdp, Noise, PredictOptions, Prediction, Regime, Transition, WarningKind,
    predict, run,
};

use crate::common::{
    Reference, WITHIN_ERRORS, assert_close, assert_within_errors, has, l2, noisy_mdp, options,
    predicted, run_builtin, whole,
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
#[ignore = "takes many seconds"]
fn the_prediction_is_near_the_reference_bias_in_every_regime() {
    let mut under_fixed_policies = Vec::new();
    let mut under_others = Vec::new();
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
            let error = distance(&predicted, &row.bias);
            let allowed = l2(uncertainty) + WITHIN_ERRORS * l2(row.stderr.clone());
            assert!(
                error <= allowed,
                "{env}, {}, {}, α = {}: {error}",
                row.algorithm,
                row.policy,
                row.alpha
            );
            let errors =
                if row.policy == "uniform" { &mut under_fixed_policies } else { &mut under_others };
            errors.push(error / l2(row.bias.clone()));
        }
    }
    // A wrong closure would only widen its uncertainty, so the README's typical errors must hold too.
    for (mut errors, promised) in [(under_fixed_policies, 0.02), (under_others, 0.11)] {
        errors.sort_by(f64::total_cmp);
        assert!(errors[errors.len() / 2] <= promised, "{errors:?}");
    }
}

#[test]
#[ignore = "takes many seconds"]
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
fn the_memory_part_is_the_first_order_bias_of_a_nearly_linear_method() {
    let large = Garnet::new(60, 3, 3).build().unwrap();
    for (mdp, approximation, allowed) in [
        (Mdp::load("machine").unwrap(), Approximation::GaussianClosure, 0.01),
        // The local closure follows the chain only in a neighbourhood of each state.
        (large, Approximation::LocalClosure, 0.25),
    ] {
        let prediction = closed(&mdp, "mellowmax:1e4", "uniform", &[1e-3]);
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

#[test]
fn without_noise_there_is_no_bias() {
    assert_eq!(
        bias(&closed(&Mdp::load("cliff-walking").unwrap(), "q-learning", GREEDY, &[0.5]), 0),
        [0.0; 148]
    );
}
