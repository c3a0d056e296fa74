//! Sweeps over an experiment's options, strings and files.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use qbias::{
    Campaign, CellState, CompareOptions, Comparison, Experiment, Row, compare, compare_observed,
    merge, run_task,
};

use crate::common::compared;

const QUICK: &str = "alpha: [0.1, 0.2], steps: 3000, replicas: 4";

fn sweep_of_a_weight() -> Experiment {
    let text = format!(
        r#"Experiment(envs: ["twins", "machine"], algorithms: ["double-q", "formula:$w*max(q)+(1-$w)*mean(q) as mix"], {QUICK},
        sweep: {{"w": [0.5, 0.75, 1], "discount": [0.5, 0.9]}})"#
    );
    Experiment::from_ron(&text, &[]).unwrap()
}

fn into(folder: &Path) -> CompareOptions {
    let mut options = CompareOptions::default();
    options.out = Some(folder.to_owned());
    options
}

/// The rows at one combination of values, as an experiment without a sweep would have them.
fn rows_at(comparison: &Comparison, point: usize) -> Vec<Row> {
    let mut rows = comparison.rows.clone();
    rows.retain(|row| row.learner.parameters == comparison.sweep[point].parameters);
    for row in &mut rows {
        row.learner.parameters.clear();
    }
    rows
}

#[test]
fn each_combination_is_the_experiment_with_its_values_written_in() {
    let swept = compare(&sweep_of_a_weight(), &CompareOptions::default()).unwrap();
    assert_eq!((swept.sweep.len(), swept.count(CellState::Done)), (6, 24));
    for (i, point) in swept.sweep.iter().enumerate() {
        let w = &point.parameters["w"];
        let discount = &point.parameters["discount"];
        let written = compared(&format!(
            r#"envs: ["twins", "machine"], algorithms: ["double-q", "formula:{w}*max(q)+(1-{w})*mean(q) as mix"], {QUICK}, discount: {discount}"#
        ));
        assert_eq!(rows_at(&swept, i), written.rows);
    }
    assert_eq!(swept.options.labels["mix"], "formula:$w*max(q)+(1-$w)*mean(q)");
    assert_eq!(Comparison::from_json(&swept.to_json()).unwrap(), swept);
}

#[test]
fn every_option_can_be_swept() {
    for (option, values, second) in [
        ("alpha", "0.1, 0.3", "[0.3]"),
        ("decay", r#""steps:1", "linear:1""#, r#"["linear:1"]"#),
        ("algorithms", r#""sarsa", "maxmin:3""#, r#"["maxmin:3"]"#),
        ("policies", r#""uniform", "softmax:2""#, r#"["softmax:2"]"#),
        ("burn_in", "10, 1e3", "1000"),
        ("replicas", "2, 5", "5"),
        ("seed", "1, 2", "2"),
        ("init", r#"0, "normal:1""#, r#""normal:1""#),
        ("extrapolation", r#""none", "1,2""#, r#""1,2""#),
        ("time_limit", "2, 5", "5"),
    ] {
        let swept = compared(&format!(
            r#"envs: ["machine"], steps: 500, sweep: {{"{option}": [{values}]}}"#
        ));
        assert_eq!(
            rows_at(&swept, 1),
            compared(&format!(r#"envs: ["machine"], steps: 500, {option}: {second}"#)).rows,
            "{option}"
        );
        assert_ne!(rows_at(&swept, 0), rows_at(&swept, 1), "{option}");
        assert!(!swept.to_html().contains("NaN"), "{option}");
    }
}

#[test]
fn values_reach_the_files_of_environments_and_policies() {
    let folder = tempfile::tempdir().unwrap();
    let run = |[sd, p, rest]: [&str; 3], sweep: &str| {
        let env = format!(
            r#"Table(discount: 0.5, start: {{"$s": 1}}, transitions: [(state: "$s", action: "a", next: "$s", prob: 1, noise: Normal(sd: {sd})),
            (state: "$s", action: "b", next: "$s", prob: 1)])"#
        );
        fs::write(folder.path().join("env.ron"), env).unwrap();
        fs::write(
            folder.path().join("policy.ron"),
            format!(r#"{{"$s": {{"a": {p}, "b": {rest}}}}}"#),
        )
        .unwrap();
        let path = folder.path().join("experiment.ron");
        fs::write(
            &path,
            format!(
                r#"Experiment(envs: ["env.ron"], policies: ["table:policy.ron"], {QUICK}, {sweep})"#
            ),
        )
        .unwrap();
        compare(&Experiment::load(path).unwrap(), &CompareOptions::default()).unwrap()
    };
    let swept = run(["$sd", "0.${p}5", "0.25"], r#"sweep: {"sd": [1, 2.5], "p": [7]}"#);
    assert_eq!(rows_at(&swept, 1), run(["2.5", "0.75", "0.25"], "").rows);
}

#[test]
fn a_negative_value_in_a_formula_is_one_number() {
    let swept = compared(&format!(
        r#"envs: ["twins"], algorithms: ["formula:$c^2*max(q) as own"], {QUICK}, sweep: {{"c": [-0.5, 0.5]}}"#
    ));
    assert_eq!(rows_at(&swept, 0), rows_at(&swept, 1));
}

#[test]
fn a_sweep_that_is_stopped_sharded_or_sent_away_ends_with_the_same_result() {
    let experiment = sweep_of_a_weight();
    let whole = compare(&experiment, &CompareOptions::default()).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let stop_halfway = |progress: qbias::Progress| {
        if 2 * progress.done > progress.total {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    assert!(compare_observed(&experiment, &into(folder.path()), &stop_halfway).is_err());
    let left = Campaign::open(&experiment, &into(folder.path())).unwrap().due().len();
    assert!((1..16).contains(&left), "{left}");
    assert_eq!(compare(&experiment, &into(folder.path())).unwrap(), whole);

    let shards = ["1/3", "2/3", "3/3"].map(|shard| {
        let folder = tempfile::tempdir().unwrap();
        let mut options = into(folder.path());
        options.shard = Some(shard.parse().unwrap());
        compare(&experiment, &options).unwrap();
        folder
    });
    assert_eq!(merge(&shards, None).unwrap(), whole);

    let mut campaign = Campaign::open(&experiment, &CompareOptions::default()).unwrap();
    // Double Q does not depend on w, so it runs once for each environment and discount.
    assert_eq!(campaign.due().len(), 12 + 4);
    for cell in campaign.due() {
        let answer =
            run_task(&campaign.task(cell).unwrap(), None, &|_| ControlFlow::Continue(())).unwrap();
        campaign.deliver(cell, &answer).unwrap();
    }
    assert_eq!(campaign.result().unwrap(), whole);
}

#[test]
fn a_folder_refuses_a_sweep_with_other_values() {
    let folder = tempfile::tempdir().unwrap();
    let run = |values: &str| {
        let text =
            format!(r#"Experiment(envs: ["twins"], {QUICK}, sweep: {{"seed": [{values}]}})"#);
        compare(&Experiment::from_ron(&text, &[]).unwrap(), &into(folder.path()))
    };
    run("1, 2").unwrap();
    assert!(run("1, 3").unwrap_err().to_string().contains("differs in `sweep`"));
}
