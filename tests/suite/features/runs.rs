//! Runs and comparisons with features.

use qbias::ndarray::Array2;
use qbias::{Error, Estimator, Mdp, RunOptions, Status, WarningKind};

use super::{file, model, one_hot, references};
use crate::common::{
    assert_close, assert_extrapolates, assert_within_errors, compared, has, options,
};

#[test]
fn the_averages_are_those_of_the_reference() {
    for (mdp, reference) in references() {
        for row in reference.simulated {
            let level = qbias::run(&mdp, &options(&row.policy, &[row.alpha], 300_000))
                .unwrap()
                .levels
                .remove(0);
            for (entry, stderr) in level.stderr.unwrap().into_iter().enumerate() {
                assert_within_errors(
                    (level.mean[entry], stderr),
                    (row.mean[entry], row.stderr[entry]),
                    &row.policy,
                );
            }
        }
    }
}

/// The engines spend the same random numbers, so only rounding parts them.
#[test]
fn one_feature_for_each_entry_gives_the_averages_of_the_table() {
    let wide = "Garnet(discount: 0.8, states: 3, actions: 6, branching: 2, seed: 1, noise: Normal(sd: 1.0))";
    for table in [Mdp::load("ladder").unwrap(), Mdp::from_ron(wide).unwrap()] {
        for algorithm in
            ["q-learning", "sarsa", "expected-sarsa", "formula:0.5*q[argmax(q)]+0.5*mean(q)"]
        {
            for (policy, time_limit) in [
                ("uniform", None),
                ("epsilon-greedy:0.3", None),
                ("softmax:2", Some(3)),
                ("epsilon-greedy:linear:1:0.2:3000", None),
            ] {
                let mut options = options(policy, &[0.1, 0.2, 0.3, 0.4, 0.5], 5000);
                options.algorithm = algorithm.parse().unwrap();
                options.burn_in = Some(1000);
                options.time_limit = time_limit;
                options.replicas = 2;
                options.predict = false;
                let [expected, found] =
                    [&table, &one_hot(&table)].map(|mdp| qbias::run(mdp, &options).unwrap().levels);
                for (expected, found) in expected.iter().zip(found) {
                    assert_close(
                        &found.mean,
                        &expected.mean,
                        1e-9,
                        &format!("{algorithm} under {policy}"),
                    );
                }
            }
        }
    }
}

#[test]
fn the_measured_bias_of_a_linear_learner_is_the_exact_one() {
    for (algorithm, policy) in [
        ("sarsa", "uniform"),
        ("q-learning with averaged-greedy", "epsilon-greedy:0.3"),
        ("sarsa with averaged-greedy", "epsilon-greedy:0.3"),
        ("expected-sarsa with averaged-greedy", "epsilon-greedy:0.3"),
    ] {
        let mut options = options(policy, &[0.1, 0.4], 500_000);
        options.algorithm = algorithm.parse().unwrap();
        for level in qbias::run(&model("machine"), &options).unwrap().levels {
            for (entry, predicted) in level.predicted_bias.unwrap().into_iter().enumerate() {
                let measured = (level.bias[entry].unwrap(), level.bias_stderr[entry].unwrap());
                assert_within_errors(measured, (predicted.unwrap(), 0.0), algorithm);
            }
        }
    }
}

/// A time limit changes how often each entry is played, and so the fixed point. A softmax does so with the bias itself.
#[test]
fn the_extrapolation_and_the_plug_in_go_to_the_fixed_point() {
    let mut fixed_points = Vec::new();
    for (algorithm, policy, time_limit) in [
        ("q-learning", "epsilon-greedy:0.3", None),
        ("q-learning", "epsilon-greedy:0.3", Some(3)),
        ("sarsa", "softmax:3", Some(3)),
        ("sarsa with averaged-greedy", "softmax:3", None),
    ] {
        let mut options = options(policy, &[0.04, 0.08, 0.16], 500_000);
        options.algorithm = algorithm.parse().unwrap();
        options.extrapolation = "1,2".parse().unwrap();
        options.time_limit = time_limit;
        let result = qbias::run(&model("machine"), &options).unwrap();
        assert_eq!(result.status, [Status::Ok; 5], "{:?}", result.warnings);
        assert_extrapolates(&result);
        let plug_in = result.plug_in.unwrap();
        for (entry, &fixed) in result.fixed_point.iter().enumerate() {
            let stderr = result.extrapolated.stderr.as_ref().unwrap()[entry];
            assert_within_errors(
                (result.extrapolated.mean[entry], stderr),
                (fixed, 0.0),
                algorithm,
            );
            assert_within_errors(
                (plug_in.mean[entry].unwrap(), plug_in.stderr[entry].unwrap()),
                (fixed, 0.0),
                algorithm,
            );
        }
        fixed_points.push(result.fixed_point);
    }
    assert_ne!(fixed_points[0], fixed_points[1]);
}

#[test]
fn default_step_sizes_allow_for_the_length_of_the_features() {
    let machine = Mdp::load("machine").unwrap();
    let scaled =
        |length: f64| machine.with_feature_matrix((length * Array2::eye(5)).view()).unwrap();
    let mut options = RunOptions::default();
    options.steps = Some(100_000);
    options.replicas = 4;
    let [unit, long] = [1.0, 32.0].map(|length| qbias::run(&scaled(length), &options).unwrap());
    assert_eq!(unit.options.alpha[0], 1024.0 * long.options.alpha[0]);
    assert_close(&long.levels[0].mean, &unit.levels[0].mean, 1e-9, "the average");
    options.alpha = Some(vec![0.1]);
    assert!(matches!(qbias::run(&scaled(32.0), &options), Err(Error::Diverged { .. })));
}

#[test]
fn weights_that_have_not_settled_are_not_ok_and_the_advice_cures_them() {
    let mut options = options("epsilon-greedy:0.3", &[0.01, 0.02], 20_000);
    options.burn_in = Some(0);
    let short = qbias::run(&model("machine"), &options).unwrap();
    assert!(!short.status.contains(&Status::Ok));
    let warning =
        short.warnings.iter().find(|warning| warning.kind == WarningKind::Unconverged).unwrap();
    options.steps = warning.advice[0].options["steps"].as_u64();
    options.burn_in = warning.advice[0].options["burn_in"].as_u64();
    assert_eq!(qbias::run(&model("machine"), &options).unwrap().status, [Status::Ok; 5]);
}

#[test]
fn a_stuck_learner_is_not_ok() {
    let mdp = one_hot(&Mdp::load("river-swim").unwrap());
    let result = qbias::run(&mdp, &options("epsilon-greedy:0.1", &[0.1, 0.2], 100_000)).unwrap();
    assert!(!result.status.contains(&Status::Ok), "{:?}", result.status);
}

#[test]
fn the_result_depends_neither_on_the_threads_nor_on_the_theory() {
    let mut options = options("epsilon-greedy:0.3", &[0.1, 0.2], 20_000);
    options.threads = Some(1);
    let first = qbias::run(&model("ladder"), &options).unwrap();
    options.threads = Some(3);
    options.predict = false;
    let second = qbias::run(&model("ladder"), &options).unwrap();
    assert_eq!(
        (first.extrapolated, first.plug_in, first.weights),
        (second.extrapolated, second.plug_in, second.weights)
    );
}

#[test]
fn an_experiment_takes_a_list_of_features_and_sweeps_them() {
    let fields =
        r#"envs: ["machine"], alpha: [0.05, 0.1], decay: ["steps:0.6:100"], steps: 100_000"#;
    let features = format!(r#"{fields}, features: ["tabular", {:?}]"#, file("machine.csv"));
    let [plain, both] = [fields, &features].map(compared);
    let rows = |env: &str| {
        both.rows.iter().filter(|row| row.learner.env.contains(env)).collect::<Vec<_>>()
    };
    assert_eq!(rows("(tabular)").len(), plain.rows.len());
    assert_eq!(rows("(tabular)")[0].metrics, plain.rows[0].metrics);
    let plug_in =
        rows("machine.csv").into_iter().find(|row| row.estimator == Estimator::PlugIn).unwrap();
    // The fixed point is 4.43 from Q* in L2 norm, over five entries.
    assert_close(
        &[plug_in.metrics.rmse_to_q_star.value],
        &[4.43 / 5f64.sqrt()],
        0.01,
        "the error of approximation",
    );
    assert!(plug_in.metrics.rmse.value < plug_in.metrics.rmse_to_q_star.value / 10.0);

    let swept = compared(
        r#"envs: ["ladder"], features: "groups:$n", policies: "uniform", steps: 10_000, sweep: {"n": [1, 3]}"#,
    );
    let distances: Vec<f64> = swept.rows.iter().map(|row| row.distance_to_q_star).collect();
    assert!(distances[0] > 0.0 && distances.last() == Some(&0.0), "{distances:?}");

    let rootless = compared(&format!(
        r#"envs: [{:?}], features: {:?}, policies: "epsilon-greedy:0.1", steps: 10_000"#,
        file("no-root.ron"),
        file("no-root.csv")
    ));
    assert!(has(&rootless.warnings, WarningKind::NoFixedPoint));
    assert!(rootless.rows.iter().all(|row| row.is_flagged));
}
