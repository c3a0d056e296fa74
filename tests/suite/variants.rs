//! The methods with several tables or a state of their own, and the modifiers.

use qbias::{Algorithm, Engine, Mdp, RunResult, Status, WarningKind, run};

use crate::common::{MeanTable, assert_within_errors, compared, has, options, qbias_in};

const GREEDY: &str = "epsilon-greedy:0.3";

fn ran(env: &str, algorithm: &str, policy: &str, alpha: &[f64], steps: u64) -> RunResult {
    let mut options = options(policy, alpha, steps);
    options.algorithm = algorithm.parse().unwrap();
    options.predict = false;
    run(&Mdp::load(env).unwrap(), &options).unwrap()
}

#[test]
#[ignore = "a long simulation"]
fn every_variant_has_the_mean_table_of_its_textbook_loop() {
    let variants: Vec<MeanTable> =
        serde_json::from_str(include_str!("../reference/variants.json")).unwrap();
    assert_eq!(variants.len(), 26);
    for variant in variants {
        let result =
            ran(&variant.env, &variant.algorithm, &variant.policy, &[variant.alpha], 500_000);
        assert_eq!(result.entries, variant.entries);
        let level = &result.levels[0];
        for entry in 0..variant.entries.len() {
            let ours = (level.mean[entry], level.stderr.as_ref().unwrap()[entry]);
            let case = format!("{} on {}, entry {entry}", variant.algorithm, variant.env);
            assert_within_errors(ours, (variant.mean[entry], variant.stderr[entry]), &case);
        }
    }
}

#[test]
#[ignore = "takes many seconds"]
fn a_modifier_that_does_nothing_gives_the_plain_method_bit_for_bit() {
    for (method, modifiers) in [
        ("q-learning", &["target:1", "trace:0", "replay:1:1", "trace:0 with target:1"][..]),
        ("sarsa", &["target:1", "trace:0"]),
        ("expected-sarsa", &["target:1", "trace:0", "replay:1:1"]),
        ("maxmin:3", &["target:1"]),
        ("formula:2:others[argmax(q)]", &["target:1"]),
    ] {
        let plain = ran("van-hasselt-3x3", method, GREEDY, &[0.1], 5000);
        for modifier in modifiers {
            let modified =
                ran("van-hasselt-3x3", &format!("{method} with {modifier}"), GREEDY, &[0.1], 5000);
            assert_eq!(modified.engine, Some(Engine::Reference));
            assert_eq!(modified.levels[0].mean, plain.levels[0].mean, "{method} with {modifier}");
        }
    }
}

#[test]
#[ignore = "a long simulation"]
fn traces_replay_and_speedy_q_leave_the_fixed_point_where_it_is() {
    // The largest error, in standard errors, once the bias of order α is removed.
    let error_left = |algorithm: &str| {
        let mut options = options(GREEDY, &[0.02, 0.04], 1_000_000);
        options.algorithm = algorithm.parse().unwrap();
        options.extrapolation = "1".parse().unwrap();
        let result = run(&Mdp::load("machine").unwrap(), &options).unwrap();
        let estimate = &result.extrapolated;
        let errors = (0..5).map(|entry| {
            (estimate.mean[entry] - result.fixed_point[entry])
                / estimate.stderr.as_ref().unwrap()[entry]
        });
        (errors.map(f64::abs).fold(0.0, f64::max), has(&result.warnings, WarningKind::UnknownLimit))
    };
    for algorithm in [
        "q-learning with trace:0.8",
        "sarsa with trace:0.8",
        "soft-q:2 with trace:0.5",
        "q-learning with replay:10:1",
        "speedy-q",
    ] {
        let (largest, is_warned) = error_left(algorithm);
        assert!(
            largest < crate::common::WITHIN_ERRORS && !is_warned,
            "{algorithm}: {largest} standard errors"
        );
    }
}

/// One state, two actions that pay 1 and 0, and no noise. Azar et al.'s rule, with α = 1/(k + 1) in sweep k, is followed by hand.
#[test]
fn speedy_q_takes_its_earlier_table_from_one_sweep_ago() {
    let stay = |action: &str| qbias::Transition::new("s", action, "s", 1.0);
    let builder = Mdp::builder("loop", 0.9).start("s", 1.0);
    let mdp = builder.transition(stay("a").reward(1.0)).transition(stay("b")).build().unwrap();
    let mut earlier = [0.0_f64; 2];
    let mut table = [0.0_f64; 2];
    for sweep in 0..20 {
        let alpha = 1.0 / f64::from(sweep + 1);
        let mut next = table;
        for (action, reward) in [1.0, 0.0].into_iter().enumerate() {
            let target = reward + 0.9 * table[0].max(table[1]);
            let earlier_target = reward + 0.9 * earlier[0].max(earlier[1]);
            next[action] += alpha * (earlier_target - table[action])
                + (1.0 - alpha) * (target - earlier_target);
        }
        earlier = std::mem::replace(&mut table, next);
    }
    let fields = r#"envs: ["loop"], algorithms: ["speedy-q"], alpha: [], decay: ["visits:1"], steps: 40, estimators: ["last"]"#;
    let experiment =
        qbias::Experiment::from_ron(&format!("Experiment({fields})"), &[("loop", &mdp)]);
    let result = qbias::compare(&experiment.unwrap(), &Default::default()).unwrap();
    let expected = (table[0] - 10.0 + table[1] - 9.0) / 2.0;
    assert!((result.rows[0].metrics.mean_error.value - expected).abs() < 1e-12);
}

/// Its error falls like 1/(k (1 − γ)) in k sweeps, and Q-learning's only like k^(γ − 1): here to 5% and 92% of Q*.
#[test]
fn speedy_q_is_far_ahead_of_q_learning_at_a_long_horizon() {
    let mut garnet = qbias::Garnet::new(50, 2, 5);
    garnet.discount = 0.99;
    let mdp = garnet.build().unwrap();
    let fields = r#"envs: ["g"], algorithms: ["speedy-q", "synchronous-q"], alpha: [], decay: ["visits:1"], steps: 200000, replicas: 4, estimators: ["last"]"#;
    let experiment = qbias::Experiment::from_ron(&format!("Experiment({fields})"), &[("g", &mdp)]);
    let rows = qbias::compare(&experiment.unwrap(), &Default::default()).unwrap().rows;
    assert_eq!(rows[0].learner.algorithm, "speedy-q");
    assert!(10.0 * rows[0].metrics.rmse.value < rows[1].metrics.rmse.value);
}

#[test]
fn a_target_table_that_is_hardly_ever_copied_is_not_ok_until_the_run_is_as_long_as_advised() {
    let mut options = options("uniform", &[0.1], 50_000);
    options.algorithm = "q-learning with target:1e5".parse().unwrap();
    options.burn_in = Some(10_000);
    options.replicas = 2;
    let machine = Mdp::load("machine").unwrap();
    let short = run(&machine, &options).unwrap();
    assert_eq!(short.status, [Status::Unconverged; 5]);
    let advice = &short
        .warnings
        .iter()
        .find(|warning| warning.kind == WarningKind::Unconverged)
        .unwrap()
        .advice[0];
    options.burn_in = advice.options["burn_in"].as_u64();
    assert_eq!(run(&machine, &options).unwrap().status, [Status::Ok; 5]);
}

#[test]
fn a_method_prints_as_it_parses_and_what_makes_no_sense_is_refused() {
    for text in [
        "ebql:3",
        "weighted-double:0.5",
        "double-q with target:20",
        "formula:max(q) with replay:100:2 with target:50",
    ] {
        assert_eq!(text.parse::<Algorithm>().unwrap().to_string(), text);
    }
    for (text, cause) in [
        ("ebql:1", "from 2 to 64"),
        ("weighted-double:0", "positive"),
        ("sarsa with replay:10:1", "use `expected-sarsa`"),
        ("double-q with trace:0.5", "one table"),
        ("q-learning with trace:0.5 with replay:9:1", "out of order"),
        ("q-learning with target:2 with target:3", "only once"),
        ("speedy-q with target:2", "update of its own"),
        ("synchronous-q with target:2", "no trajectory"),
        ("q-learning with traces:0.5", "did you mean `trace`"),
        ("q-learning with target:0", "from 1"),
        ("q-learning with replay:100", "replay:1000:4"),
        ("q-learning with", "target:100"),
    ] {
        let error = text.parse::<Algorithm>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn the_list_of_algorithms_has_every_rule_and_its_examples_parse() {
    let listed = qbias_in(".", "algorithms").out;
    for spelling in qbias::spellings() {
        assert!(listed.contains(spelling.example) && listed.contains(spelling.rule));
        match (spelling.kind, spelling.example) {
            (_, "formula:EXPR") | ("policy", _) => {}
            ("modifier", modifier) => assert!(Algorithm::default().with(modifier).is_ok()),
            (_, method) => assert!(method.parse::<Algorithm>().is_ok()),
        }
    }
}

#[test]
fn a_label_stands_for_its_method_in_a_comparison() {
    let comparison = compared(
        r#"envs: ["twins"], algorithms: ["sarsa", "formula:mean(q) with target:5 as my <mean>"], steps: 1000"#,
    );
    assert_eq!(comparison.options.algorithms, ["sarsa", "my <mean>"]);
    assert_eq!(comparison.options.labels["my <mean>"], "formula:mean(q) with target:5");
    assert_eq!(comparison.cells[1].learner.algorithm, "my <mean>");
    assert!(!comparison.to_html().contains("<mean>"));
    let twice = r#"Experiment(envs: ["twins"], algorithms: ["sarsa", "double-q as sarsa"])"#;
    assert!(qbias::Experiment::from_ron(twice, &[]).unwrap_err().to_string().contains("repeats"));
}
