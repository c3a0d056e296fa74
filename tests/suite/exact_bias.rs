//! The exact bias of linear learners, those `with averaged-greedy` among them.

use qbias::{
    Approximation, Garnet, Mdp, Noise, PredictOptions, Prediction, Regime, RunOptions, Status,
    WarningKind, predict, run,
};
use serde::Deserialize;

use crate::common::{
    assert_close, assert_within_errors, has, l2, noisy_mdp, options, predicted, whole,
};

const AVERAGED: [&str; 3] = [
    "q-learning with averaged-greedy",
    "sarsa with averaged-greedy",
    "expected-sarsa with averaged-greedy",
];
const GREEDY: &str = "epsilon-greedy:0.3";

fn reference_path(extension: &str) -> String {
    format!("{}/tests/reference/close-gaps.{extension}", env!("CARGO_MANIFEST_DIR"))
}

fn close_gaps() -> Mdp {
    Mdp::load(reference_path("ron")).unwrap()
}

fn prediction(mdp: &Mdp, algorithm: &str, policy: &str, alpha: &[f64]) -> Prediction {
    let mut options = PredictOptions::default();
    options.algorithm = algorithm.parse().unwrap();
    options.policy = policy.parse().unwrap();
    options.alpha = Some(alpha.to_vec());
    predict(mdp, &options).unwrap()
}

fn simulation(algorithm: &str, policy: &str, alpha: &[f64], steps: u64) -> RunOptions {
    let mut options = options(policy, alpha, steps);
    options.algorithm = algorithm.parse().unwrap();
    options.burn_in = Some(steps / 2);
    options.replicas = 32;
    options
}

/// Every entry must be ok, and its measured bias within errors of the predicted one and its uncertainty.
#[track_caller]
fn assert_simulation_agrees(mdp: &Mdp, options: &RunOptions) {
    let result = run(mdp, options).unwrap();
    let case = format!("{}", result.options.setting);
    assert!(result.status.iter().all(|&status| status == Status::Ok), "{case}");
    for level in &result.levels {
        assert_eq!(level.explanation.approximation, Some(Approximation::Exact), "{case}");
        let predicted = whole(level.predicted_bias.as_ref().unwrap());
        let uncertainty = whole(level.explanation.uncertainty.as_ref().unwrap());
        for (entry, measured) in whole(&level.bias).into_iter().enumerate() {
            let nearest = measured.clamp(
                predicted[entry] - uncertainty[entry],
                predicted[entry] + uncertainty[entry],
            );
            assert_within_errors(
                (measured, level.bias_stderr[entry].unwrap()),
                (nearest, 0.0),
                &case,
            );
        }
    }
}

#[test]
fn the_reference_rows_are_predicted_and_simulated() {
    #[derive(Deserialize)]
    struct Reference {
        exact: Vec<Row>,
    }
    #[derive(Deserialize)]
    struct Row {
        algorithm: String,
        policy: String,
        alpha: f64,
        bias: Vec<f64>,
    }
    let reference: Reference =
        serde_json::from_slice(&std::fs::read(reference_path("json")).unwrap()).unwrap();
    assert_eq!(reference.exact.len(), 2);
    for row in reference.exact {
        let level = &prediction(&close_gaps(), &row.algorithm, &row.policy, &[row.alpha]).levels[0];
        assert_close(&whole(level.bias.as_ref().unwrap()), &row.bias, 1e-9, "bias");
        assert_eq!(whole(level.explanation.uncertainty.as_ref().unwrap()), [0.0; 8]);
        assert_eq!(level.explanation.regime, Some(Regime::Smooth));
        assert_simulation_agrees(
            &close_gaps(),
            &simulation(&row.algorithm, &row.policy, &[row.alpha], 1_000_000),
        );
    }
}

#[test]
#[ignore = "takes many seconds"]
fn every_linear_learner_has_the_bias_that_is_predicted() {
    // The first never ends, and the second has episodes.
    for mdp in [close_gaps(), Mdp::load("ladder").unwrap()] {
        for algorithm in AVERAGED {
            for policy in ["uniform", GREEDY, "softmax:2"] {
                assert_simulation_agrees(
                    &mdp,
                    &simulation(algorithm, policy, &[0.3, 0.9], 100_000),
                );
            }
        }
        for algorithm in ["sarsa", "expected-sarsa", "formula:0.8*mean(q)+1"] {
            assert_simulation_agrees(&mdp, &simulation(algorithm, "uniform", &[0.3, 0.9], 100_000));
        }
    }
    // With one action in each state, these are TD(0).
    let chain = noisy_mdp(&[
        ("a", "on", "a", 0.5, 1.0),
        ("a", "on", "b", 0.5, -3.0),
        ("b", "on", "b", 0.7, 4.0),
        ("b", "on", "end", 0.3, 0.0),
    ]);
    for algorithm in ["q-learning", "double-q", "soft-q:1"] {
        assert_simulation_agrees(&chain, &simulation(algorithm, GREEDY, &[0.3, 0.9], 100_000));
    }
}

#[test]
fn a_rule_with_a_kink_or_a_bend_is_not_taken_for_linear() {
    let mdp = Mdp::load("machine").unwrap();
    for algorithm in
        ["q-learning", "soft-q:50", "formula:0.99*mean(q)+0.01*max(q)", "formula:min(mean(q),100)"]
    {
        let level = &prediction(&mdp, algorithm, "uniform", &[0.1]).levels[0];
        assert_ne!(level.explanation.approximation, Some(Approximation::Exact), "{algorithm}");
    }
}

#[test]
fn v_is_the_limit_of_the_exact_bias_and_that_of_the_plain_method() {
    for mdp in [close_gaps(), Mdp::load("ladder").unwrap()] {
        for algorithm in AVERAGED {
            for policy in ["uniform", GREEDY, "softmax:2"] {
                let case = format!("{algorithm}, {policy}");
                let exact = prediction(&mdp, algorithm, policy, &[1e-4]);
                let v = whole(exact.coefficient.as_ref().unwrap());
                let limit: Vec<f64> = whole(exact.levels[0].bias.as_ref().unwrap())
                    .iter()
                    .map(|bias| bias / 1e-4)
                    .collect();
                assert_close(&limit, &v, 1e-3, &case);

                // A softmax that follows the iterates adds a term of its own.
                let plain = predicted(&mdp, algorithm.split(' ').next().unwrap(), policy);
                let distance =
                    l2(whole(&plain.coefficient.unwrap()).iter().zip(&v).map(|(a, b)| a - b));
                assert_eq!(distance < 1e-9, !policy.starts_with("softmax"), "{case}: {distance}");
            }
        }
    }
}

#[test]
fn a_chain_that_mixes_slowly_has_an_exact_bias() {
    let names: Vec<String> = (0..200).map(|state| state.to_string()).collect();
    let mut rows = Vec::new();
    for (state, name) in names.iter().enumerate() {
        rows.push((name.as_str(), "walk", names[state.saturating_sub(1)].as_str(), 0.5, -1.0));
        rows.push((name.as_str(), "walk", names[(state + 1).min(199)].as_str(), 0.5, 1.0));
    }
    let level = &prediction(&noisy_mdp(&rows), AVERAGED[0], GREEDY, &[0.9]).levels[0];
    assert_eq!(level.explanation.approximation, Some(Approximation::Exact));
}

#[test]
fn beyond_its_size_the_prediction_is_alpha_v() {
    let mut garnet = Garnet::new(1001, 2, 30);
    garnet.noise = Noise::Normal { sd: 1.0 };
    let mut options = PredictOptions::default();
    options.algorithm = AVERAGED[1].parse().unwrap();
    options.alpha = Some(vec![0.1]);
    let result = predict(&garnet.build().unwrap(), &options).unwrap();
    assert_eq!(result.levels[0].explanation.approximation, Some(Approximation::FirstOrder));
    let alpha_v: Vec<f64> = whole(&result.coefficient.unwrap()).iter().map(|v| 0.1 * v).collect();
    assert_eq!(whole(result.levels[0].bias.as_ref().unwrap()), alpha_v);
}

/// Both actions are worth 0. The TD error of `risky` is correlated with how soon it is played again.
fn fork() -> Mdp {
    noisy_mdp(&[
        ("start", "on", "fork", 1.0, 0.0),
        ("fork", "steady", "end", 1.0, 0.0),
        ("fork", "risky", "end", 0.5, 10.0),
        ("fork", "risky", "wait", 0.5, -10.0),
        ("wait", "on", "wait", 0.8, 0.0),
        ("wait", "on", "end", 0.2, 0.0),
    ])
}

#[test]
fn at_a_tie_the_uncertainty_covers_each_choice() {
    let tied = prediction(&fork(), AVERAGED[0], GREEDY, &[0.2]);
    let level = &tied.levels[0];
    assert_eq!(level.explanation.regime, Some(Regime::Tied));
    assert_eq!(tied.coefficient, None);
    assert!(l2(whole(level.explanation.uncertainty.as_ref().unwrap())) > 0.01);
    assert_simulation_agrees(&fork(), &simulation(AVERAGED[0], GREEDY, &[0.2], 1_000_000));
    assert!(has(&predicted(&fork(), AVERAGED[0], GREEDY).warnings, WarningKind::TiedActions));

    // Where plain Q-learning has a bias like √α, the choice among twins has none.
    assert_simulation_agrees(
        &Mdp::load("twins").unwrap(),
        &simulation(AVERAGED[0], GREEDY, &[0.1, 0.4], 200_000),
    );
}

#[test]
fn at_a_very_close_gap_the_bias_is_that_of_the_action_which_g_prefers() {
    // `detour` is worth 0, but the value of `wait` has a bias of about −7α.
    let mdp = noisy_mdp(&[
        ("start", "on", "fork", 1.0, 0.0),
        ("fork", "steady", "end", 1.0, -0.2),
        ("fork", "detour", "wait", 1.0, 0.0),
        ("wait", "on", "wait", 0.5, 10.0),
        ("wait", "on", "end", 0.5, -10.0),
    ]);
    for (alpha, loss) in [(0.01, 0.0), (0.2, 0.9 * 0.2)] {
        let level = &prediction(&mdp, AVERAGED[0], "uniform", &[alpha]).levels[0];
        let policy_part = whole(&level.explanation.parts.as_ref().unwrap().policy);
        assert_close(&policy_part, &[-loss, 0.0, 0.0, 0.0], 1e-12, "the policy's part");
    }
    assert_simulation_agrees(&mdp, &simulation(AVERAGED[0], "uniform", &[0.2, 0.8], 300_000));
}
