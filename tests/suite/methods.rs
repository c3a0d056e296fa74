//! The methods beside Q-learning, and the settings that the theory does not cover.

use qbias::{
    Mdp, Model, Simulation, Status, StepSizes, TdModel, Transition, WarningKind, run, simulate,
};

use crate::common::{
    WITHIN_ERRORS, assert_close, assert_within_errors, kinds, l2, options, predicted, run_builtin,
    whole,
};

const SMOOTH: [&str; 6] =
    ["q-learning", "sarsa", "expected-sarsa", "double-q", "soft-q:2", "mellowmax:2"];
const POLICIES: [&str; 3] = ["uniform", "epsilon-greedy:0.3", "softmax:3"];

#[test]
#[ignore = "a long simulation"]
fn the_measured_bias_agrees_with_the_prediction() {
    for (algorithm, policy) in SMOOTH.iter().flat_map(|a| POLICIES.map(|p| (a, p))) {
        let mut options = options(policy, &[0.025], 500_000);
        options.algorithm = algorithm.parse().unwrap();
        options.burn_in = Some(100_000);
        let result = run_builtin("machine", &options);
        assert_eq!(result.status, [Status::Ok; 5], "{algorithm}, {policy}");
        let level = &result.levels[0];
        let measured = whole(&level.bias);
        let stderr = whole(&level.bias_stderr);
        let predicted = whole(level.predicted_bias.as_ref().unwrap());
        for i in 0..5 {
            assert_within_errors(
                (measured[i], stderr[i]),
                (predicted[i], 0.0),
                &format!("{algorithm}, {policy}, entry {i}"),
            );
        }
        // The test has power: a prediction a quarter off would fail.
        assert!(
            (0..5).any(|i| WITHIN_ERRORS * stderr[i] < 0.25 * predicted[i].abs()),
            "{algorithm}, {policy}"
        );
    }
}

#[test]
#[ignore = "a long simulation"]
fn the_fast_engine_agrees_with_the_generic_simulator() {
    // At α = 0.4 the bias is many standard errors, so a different process would show.
    let cases = [("machine", "softmax:3"), ("ladder", "uniform"), ("twins", "epsilon-greedy:0.3")];
    for (algorithm, (env, policy)) in
        SMOOTH.iter().chain(&["maxmin:2"]).flat_map(|a| cases.map(|case| (a, case)))
    {
        let mdp = Mdp::load(env).unwrap();
        let mut options = options(policy, &[0.4], 30_000);
        options.algorithm = algorithm.parse().unwrap();
        options.replicas = 32;
        let fast = &run(&mdp, &options).unwrap().levels[0];
        let model = TdModel::new(&mdp, &options.algorithm, &options.policy).unwrap();
        let mut simulation = Simulation::new(StepSizes::new([0.4]).unwrap(), 30_000);
        simulation.seed = options.seed + 1;
        simulation.replicas = 32;
        let plain =
            &simulate(&model, &vec![0.0; model.dimension()], &simulation).unwrap().levels()[0];
        // The tables are exchangeable, so each has the mean of the reported one.
        for (cell, &entry) in model.entries().iter().enumerate() {
            let fast = (fast.mean[entry], fast.stderr.as_ref().unwrap()[entry]);
            assert_within_errors(
                fast,
                (plain.mean[cell], plain.stderr.as_ref().unwrap()[cell]),
                &format!("{algorithm}, {env}, cell {cell}"),
            );
        }
    }
}

#[test]
fn the_distance_to_q_star_is_reported_apart_from_the_bias() {
    let mdp = Mdp::load("machine").unwrap();
    let soft = predicted(&mdp, "soft-q:2", "uniform");
    assert_eq!(soft.target.q_star, mdp.q_star());
    assert_eq!(
        soft.target.distance,
        l2(soft.fixed_point.iter().zip(mdp.q_star()).map(|(a, b)| a - b))
    );
    assert!(soft.target.distance > 1.0 && soft.to_string().contains("from Q*"));
    assert_eq!(predicted(&mdp, "double-q", "uniform").target.distance, 0.0);
}

#[test]
fn maxmin_has_no_coefficient_unless_it_is_q_learning() {
    let mdp = Mdp::load("machine").unwrap();
    let two = predicted(&mdp, "maxmin:2", "uniform");
    assert_eq!((two.coefficient, kinds(&two.warnings)), (None, vec![WarningKind::TiedTables]));
    assert_eq!(
        predicted(&mdp, "maxmin:1", "uniform").coefficient,
        predicted(&mdp, "q-learning", "uniform").coefficient
    );
}

#[test]
fn several_fixed_points_of_softmax_sarsa_are_found() {
    // After Asadi and Littman (2017). At inverse temperature 17, v has the stable roots 0.61 and 0.88.
    let rows = [
        ("a", "s", 0.66, 0.122),
        ("a", "end", 0.34, 0.122),
        ("b", "s", 0.99, 0.033),
        ("b", "end", 0.01, 0.033),
    ];
    let builder = Mdp::builder("test", 0.98).start("s", 1.0).terminal("end");
    let mdp = rows
        .iter()
        .fold(builder, |b, &(action, next, p, r)| {
            b.transition(Transition::new("s", action, next, p).reward(r))
        })
        .build()
        .unwrap();
    for algorithm in ["sarsa", "expected-sarsa"] {
        let prediction = predicted(&mdp, algorithm, &format!("softmax:{}", 1.0 / 17.0));
        assert_eq!(
            (prediction.status, kinds(&prediction.warnings)),
            (vec![Status::NotUnique; 2], vec![WarningKind::NotUnique])
        );
        let [other] = prediction.target.other_fixed_points.as_slice() else {
            panic!("{:?}", prediction.target)
        };
        assert!((other[1] - prediction.fixed_point[1]).abs() > 0.05);
        for q in [other, &prediction.fixed_point] {
            let v = q[0] + (q[1] - q[0]) / (1.0 + (17.0 * (q[0] - q[1])).exp());
            assert_close(q, &[0.122 + 0.98 * 0.66 * v, 0.033 + 0.98 * 0.99 * v], 1e-12, algorithm);
        }
        assert!(predicted(&mdp, algorithm, "softmax:1").target.other_fixed_points.is_empty());
    }
}

#[test]
fn a_table_of_probabilities_is_a_fixed_policy() {
    let folder = tempfile::tempdir().unwrap();
    let policy = |text: &str| {
        let path = folder.path().join("policy.ron");
        std::fs::write(&path, text).unwrap();
        format!("table:{}", path.display())
    };
    // These are the probabilities of ε = 0.3 at Q*, where that policy is locally constant.
    let table = policy(
        r#"{"worn": {"service": 0.85, "run": 0.15}, "good": {"run": 0.85, "service": 0.15}}"#,
    );
    let mdp = Mdp::load("machine").unwrap();
    for algorithm in ["q-learning", "sarsa"] {
        let [fixed, greedy] = [&table, "epsilon-greedy:0.3"]
            .map(|policy| whole(&predicted(&mdp, algorithm, policy).coefficient.unwrap()));
        assert_close(&fixed, &greedy, 1e-10, algorithm);
    }
    let visits = run(&mdp, &options(&table, &[0.1], 10_000)).unwrap().levels.remove(0).visits;
    let n = (visits[0] + visits[1]) as f64;
    assert_within_errors(
        (visits[0] as f64 / n, (0.85 * 0.15 / n).sqrt()),
        (0.85, 0.0),
        "share of good/run",
    );

    for (text, cause) in [
        ("{\n\"god\": {}}", "did you mean \"good\""),
        ("{\n\"good\": {\"run\": 0.5}}", "policy.ron:2:"),
        ("{\"good\": {\"run\": 1}}", "no probabilities for state \"worn\""),
    ] {
        let error = run(&mdp, &options(&policy(text), &[0.1], 10)).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn synchronous_q_learning_has_no_bias_on_a_smooth_problem() {
    let mut options = options("uniform", &[0.1], 200_000);
    options.algorithm = "synchronous-q".parse().unwrap();
    let result = run_builtin("machine", &options);
    let level = &result.levels[0];
    assert_eq!(level.visits, [16 * 40_000; 5]);
    for i in 0..5 {
        assert_within_errors(
            (level.mean[i], level.stderr.as_ref().unwrap()[i]),
            (result.fixed_point[i], 0.0),
            "mean",
        );
    }
    assert!(kinds(&result.warnings).contains(&WarningKind::NoPrediction));
}

#[test]
fn a_time_limit_restarts_but_keeps_the_fixed_point() {
    let mut options = options("uniform", &[0.01, 0.02, 0.04], 500_000);
    options.time_limit = Some(5);
    let limited = run_builtin("machine", &options);
    assert_eq!(
        (limited.verdict.unwrap().covered, &limited.levels[0].predicted_bias),
        (Some(5), &None)
    );
    assert!(
        limited
            .warnings
            .iter()
            .any(|w| w.kind == WarningKind::NoPrediction && w.message.contains("time limit"))
    );
    options.time_limit = Some(1);
    assert_eq!(run_builtin("machine", &options).levels[0].visits[2..], [0; 3]);
}
