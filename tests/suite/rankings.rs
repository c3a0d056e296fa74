//! What a comparison says about its numbers: ranks, verdicts, flags and intervals.

use std::fs;
use std::path::Path;

use qbias::{CompareOptions, Comparison, Estimator, Experiment, Metric, Row, WarningKind, compare};

use crate::common::{WITHIN_ERRORS, case, compared, compared_as_written, message};

const MYOPIC: &str = r#"envs: ["machine"], alpha: [0.05], steps: 200_000, replicas: 16,
    algorithms: ["q-learning", "double-q", "formula:0 as myopic"]"#;

fn learnt(comparison: &Comparison) -> impl Iterator<Item = &Row> {
    comparison.rows.iter().filter(|row| row.estimator != Estimator::PlugIn)
}

fn saved(comparison: &Comparison, name: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    comparison.save(folder.path()).unwrap();
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn a_method_that_ignores_the_future_is_last_unless_its_own_fixed_point_is_asked_for() {
    let comparison = compared(MYOPIC);
    let is_myopic = |row: &Row| row.learner.algorithm == "myopic";
    assert!(comparison.rows.is_sorted_by_key(is_myopic));
    let myopic = &comparison.rows.iter().find(|row| is_myopic(row)).unwrap().metrics;
    assert!((myopic.rmse_to_q_star.value - 9.45).abs() < 0.01 && myopic.rmse.value < 0.03);
    let parts = myopic.bias_to_q_star.unwrap().value.hypot(myopic.sd.unwrap().value);
    assert!((parts - myopic.rmse_to_q_star.value).abs() < 1e-9);

    let latex = saved(&comparison, "results.tex");
    let bold: Vec<&str> = latex.split("\\\\").filter(|row| row.contains("boldmath")).collect();
    assert!(bold.len() == 1 && !bold[0].contains("myopic"), "{latex}");
    assert!(latex.contains("errors from Q{*}") && latex.contains("$9.45"), "{latex}");
    assert!(saved(&comparison, "rmse-by-samples-1-machine.svg").contains("RMSE from Q*"));

    let own = compared(&format!(r#"{MYOPIC}, rank_by: "rmse""#));
    assert!(is_myopic(learnt(&own).next().unwrap()));
    assert!(own.to_string().contains("errors from each method's own fixed point"));
}

#[test]
fn the_readmes_methods_are_in_the_order_of_their_distance_from_q_star() {
    let comparison = compared(
        r#"envs: ["van-hasselt-3x3"], alpha: [0.05], steps: 200_000, replicas: 100,
        algorithms: ["double-q", "formula:0.6*max(q)+0.4*mean(q) as mine"]"#,
    );
    let best = |name: &str| learnt(&comparison).find(|row| row.learner.algorithm == name).unwrap();
    assert!(best("double-q").rank < best("mine").rank);
    assert!(best("mine").metrics.rmse.value < best("double-q").metrics.rmse.value);
}

#[test]
fn any_metric_can_rank_and_one_folder_serves_them_all() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = CompareOptions::default();
    options.out = Some(folder.path().to_owned());
    for metric in [Metric::Overestimation, Metric::Sd, Metric::ValueLost, Metric::MeanErrorToQStar]
    {
        let text = format!(r#"Experiment({MYOPIC}, rank_by: "{metric}")"#);
        let comparison = compare(&Experiment::from_ron(&text, &[]).unwrap(), &options).unwrap();
        let size = |row: &Row| row.metrics.get(metric).unwrap().value.abs();
        assert!(comparison.rows.is_sorted_by_key(size), "{metric}");
        assert_eq!(qbias::merge(&[folder.path()], None).unwrap(), comparison);
    }
    let unknown = Experiment::from_ron(r#"Experiment(envs: ["twins"], rank_by: "best")"#, &[]);
    assert!(unknown.unwrap_err().to_string().contains("`rmse_to_q_star`"));
}

fn with_step_sizes(env: &Path, policy: &str, alpha: &str) -> Comparison {
    compared(&format!(
        r#"envs: [{env:?}], policies: ["{policy}"], steps: 1_000_000, replicas: 16, alpha: [{alpha}]"#
    ))
}

fn best_extrapolation(comparison: &Comparison) -> &Row {
    &comparison.rows[comparison.cells[0].best.as_ref().unwrap().extrapolated_row.unwrap()]
}

#[test]
fn each_starting_step_size_has_an_extrapolation_so_a_wide_grid_pays() {
    let wide = with_step_sizes(
        &case("grid.ron"),
        "uniform",
        "0.003125, 0.00625, 0.0125, 0.025, 0.05, 0.1",
    );
    let from = |alpha: &str| {
        let is_wanted =
            |row: &&Row| row.estimator == Estimator::Extrapolated && row.step_size == alpha;
        wide.rows.iter().filter(is_wanted).collect::<Vec<_>>()
    };
    let counts = ["0.003125", "0.00625", "0.0125", "0.025", "0.05", "0.1"].map(|a| from(a).len());
    assert_eq!(counts, [1, 1, 1, 1, 1, 0]);
    let error = from("0.025")[0].metrics.rmse_to_q_star;
    assert!((error.lower.unwrap()..error.upper.unwrap()).contains(&0.024), "{error:?}");
    assert!(format!("{wide:#}").contains("Extrapolating paid"));
    // The smallest step sizes have not converged, which says nothing against the others.
    assert!(from("0.003125")[0].is_flagged && !from("0.025")[0].is_flagged);
}

#[test]
#[ignore = "a long simulation"]
fn more_step_sizes_never_make_the_best_extrapolation_worse() {
    for (env, policy) in [(case("grid.ron"), "uniform"), ("machine".into(), "epsilon-greedy:0.3")] {
        let narrow = with_step_sizes(&env, policy, "0.025, 0.05, 0.1");
        assert!(!format!("{narrow:#}").contains("did not pay"), "{narrow}");
        let before = best_extrapolation(&narrow).metrics.rmse_to_q_star.value;
        for alpha in [
            "0.025, 0.05, 0.1, 0.2",
            "0.001, 0.025, 0.05, 0.1",
            "0.025, 0.03, 0.035, 0.04, 0.05, 0.1",
        ] {
            let wide = with_step_sizes(&env, policy, alpha);
            let after = best_extrapolation(&wide).metrics.rmse_to_q_star.value;
            assert!(after <= before * (1.0 + 1e-9), "{policy}, {alpha}: {before} to {after}");
            assert!(!format!("{wide:#}").contains("did not pay"), "{wide}");
        }
    }
}

#[test]
fn rows_with_other_budgets_show_them() {
    let comparison = compared(
        r#"envs: ["twins"], alpha: [0.1], steps: 200_000, replicas: 4, sweep: {"burn_in": [0, 100000]}"#,
    );
    for text in [comparison.to_string(), saved(&comparison, "results.tex")] {
        let text = text.replace("\\allowbreak{}", "");
        assert!(text.contains("200,000 samples") && text.contains("300,000 samples"), "{text}");
    }
    let csv = saved(&comparison, "results.csv");
    assert!(
        csv.lines()
            .filter(|line| line.starts_with("100000,"))
            .all(|line| line.contains(",300000,"))
    );
}

#[test]
fn a_decaying_step_size_that_has_hardly_left_the_initial_table_is_flagged() {
    let comparison = compared(
        r#"envs: ["machine"], alpha: [], decay: ["steps:1", "steps:0.95", "visits:0.6"], steps: 200_000, replicas: 16"#,
    );
    for row in learnt(&comparison) {
        assert_eq!(row.is_flagged, row.step_size != "visits:0.6", "{}", row.step_size);
    }
    assert!(message(&comparison.warnings, WarningKind::Unconverged).contains("has moved only"));
}

fn double_q(fields: &str) -> Row {
    let common = r#"envs: ["sutton-barto-6-7"], algorithms: ["double-q"], alpha: [0.1], steps: 2000, estimators: ["last"]"#;
    compared_as_written(&format!("{common}, {fields}")).rows.remove(0)
}

/// About one learner in a hundred ends with `left` as its best action.
#[test]
fn a_rare_outcome_shows_with_the_default_replicas_and_has_no_interval_with_few() {
    let metrics = double_q("seed: 2").metrics;
    for (interval, truth) in [(metrics.overestimation, 0.0009), (metrics.value_lost, 0.0011)] {
        let interval = interval.unwrap();
        let stderr = (interval.upper.unwrap() - interval.lower.unwrap()) / 4.0;
        assert!(stderr < truth / 2.0 && (interval.value - truth).abs() < WITHIN_ERRORS * stderr);
    }
    let few = double_q("seed: 2, replicas: 16").metrics;
    assert_eq!([few.overestimation.unwrap().upper, few.value_lost.unwrap().upper], [None; 2]);
    assert!(few.rmse.upper.is_some());
}

#[test]
fn a_folder_that_was_saved_with_16_replicas_resumes_with_them() {
    let folder = tempfile::tempdir().unwrap();
    let run = |replicas: &str, is_saved: bool| {
        let mut options = CompareOptions::default();
        options.out = is_saved.then(|| folder.path().to_owned());
        let text = format!(r#"Experiment(envs: ["twins"], alpha: [0.1], steps: 1000, {replicas})"#);
        compare(&Experiment::from_ron(&text, &[]).unwrap(), &options)
    };
    let saved = run("replicas: 16", true).unwrap();
    assert_eq!(run("", true).unwrap(), saved);
    assert_eq!(run("", false).unwrap().options.replicas, 2048);
    assert!(run("replicas: 32", true).is_err());
}
