//! The prediction at a finite step size, and its explanation.

use qbias::{Approximation, Garnet, Mdp, PredictOptions, Prediction, Regime, WarningKind, predict};

use crate::common::{
    Reference, WITHIN_ERRORS, assert_close, assert_within_errors, kinds, l2, noisy_mdp, options,
    run_builtin, whole,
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
    assert_eq!(
        prediction.levels[level].explanation.approximation,
        Some(Approximation::GaussianClosure)
    );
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
        for row in
            reference.simulated.iter().filter(|row| row.alpha < 0.15 && row.algorithm != "double-q")
        {
            let prediction = closed(&mdp, &row.algorithm, &row.policy, &[row.alpha]);
            let error =
                distance(&reference.reorder(&prediction.entries, &bias(&prediction, 0)), &row.bias)
                    / l2(row.bias.clone());
            let allowed = match (env, row.policy.as_str()) {
                (_, "uniform") => 0.05,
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

#[test]
fn the_parts_add_up_and_name_the_cause() {
    let norms = |env: &str, policy: &str| {
        let prediction = closed(&Mdp::load(env).unwrap(), "q-learning", policy, &[0.05]);
        let total = bias(&prediction, 0);
        let parts = prediction.levels[0].explanation.parts.clone().unwrap();
        let parts = [parts.memory, parts.maximisation, parts.policy].map(|part| whole(&part));
        assert_close(
            &(0..total.len()).map(|i| parts.iter().map(|part| part[i]).sum()).collect::<Vec<_>>(),
            &total,
            1e-12,
            env,
        );
        (parts.clone().map(|part| l2(part) / l2(total.clone())), parts)
    };
    let ([_, maximisation, policy], _) = norms("machine", GREEDY);
    assert!(maximisation < 0.005 && policy < 0.005);

    // Entry 1 is (fork, play), whose bias under the uniform policy is γ √(α/(π (2 − α))).
    let ([memory, _, policy], [_, lift, _]) = norms("twins", "uniform");
    assert!(memory < 0.005 && policy == 0.0);
    assert!((lift[1] / (0.9 * (0.05 / (std::f64::consts::PI * 1.95)).sqrt()) - 1.0).abs() < 0.005);
    let (_, [_, lift, pull]) = norms("twins", GREEDY);
    assert!(lift[1] > 0.05 && pull[1..].iter().all(|&pull| pull < -0.05));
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
fn a_large_model_falls_back_to_first_order_and_says_so() {
    let prediction =
        closed(&Garnet::new(100, 4, 5).build().unwrap(), "q-learning", "uniform", &[0.1]);
    assert_eq!(prediction.levels[0].explanation.approximation, Some(Approximation::FirstOrder));
    assert!(kinds(&prediction.warnings).contains(&WarningKind::NoClosure));
}

#[test]
fn without_noise_there_is_no_bias() {
    assert_eq!(
        bias(&closed(&Mdp::load("cliff-walking").unwrap(), "q-learning", GREEDY, &[0.5]), 0),
        [0.0; 148]
    );
}
