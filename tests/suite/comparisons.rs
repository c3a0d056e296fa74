//! What a comparison measures, and how it reads its file.

use std::path::Path;

use qbias::{
    CellState, CompareOptions, Comparison, Estimator, Experiment, ExperimentError, Interval, Row,
    WarningKind, compare,
};

use crate::common::{WITHIN_ERRORS, assert_close, compared, kinds, l2, options, run_builtin};

fn load(fields: &str) -> Result<Experiment, ExperimentError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.ron");
    std::fs::write(&path, format!("Experiment(\n{fields}\n)")).unwrap();
    Experiment::load(path)
}

fn find<'a>(
    comparison: &'a Comparison,
    (algorithm, policy): (&str, &str),
    step_size: &str,
    estimator: Estimator,
) -> &'a Row {
    let is_it = |row: &&Row| {
        (&*row.learner.algorithm, &*row.learner.policy, &*row.step_size, row.estimator)
            == (algorithm, policy, step_size, estimator)
    };
    comparison.rows.iter().find(is_it).unwrap()
}

fn width(interval: Interval) -> f64 {
    interval.upper.unwrap() - interval.lower.unwrap()
}

const GREEDY: (&str, &str) = ("q-learning", "epsilon-greedy:0.3");

#[test]
fn every_estimate_is_that_of_a_run_with_its_share_of_the_samples() {
    let comparison = compared(
        r#"envs: ["machine"], policies: ["epsilon-greedy:0.3", "uniform"], alpha: [0.05, 0.1, 0.2],
        extrapolation: "1,2", burn_in: 3e4, steps: 90_000"#,
    );
    for (policy, trajectories) in [(GREEDY.1, 3), ("uniform", 1)] {
        for (estimator, share) in [(Estimator::Tail, 1), (Estimator::Extrapolated, trajectories)] {
            let mut options = options(policy, &[0.05, 0.1, 0.2], 90_000 / share);
            options.burn_in = Some(30_000 / share);
            options.extrapolation =
                if estimator == Estimator::Tail { "none" } else { "1,2" }.parse().unwrap();
            let run = run_builtin("machine", &options);
            let errors: Vec<f64> =
                run.extrapolated.mean.iter().zip(&run.fixed_point).map(|(a, b)| a - b).collect();
            let noise = l2(run.extrapolated.stderr.unwrap());
            let bias = ((l2(errors.clone()).powi(2) - noise.powi(2)).max(0.0) / 5.0).sqrt();
            let sd = noise * (16.0f64 / 5.0).sqrt();

            let row = find(&comparison, ("q-learning", policy), "0.05", estimator);
            let m = &row.metrics;
            assert_eq!(row.trajectories as u64, share);
            assert_close(
                &[m.mean_error.value, m.bias.unwrap().value, m.sd.unwrap().value],
                &[errors.iter().sum::<f64>() / 5.0, bias, sd],
                1e-9,
                policy,
            );
            assert_eq!(
                row.curve.last().map(|point| (point.samples, point.rmse)),
                Some((120_000, m.rmse))
            );
        }
    }
}

#[test]
fn a_checkpoint_is_the_result_of_a_shorter_experiment() {
    let with = |steps: u64| {
        compared(&format!(
            r#"envs: ["ladder"], alpha: [0.1, 0.2], extrapolation: 1, decay: ["visits:0.7"], steps: {steps}"#
        ))
    };
    let long = with(40_000);
    let short = with(10_000);
    assert_eq!(long.rows.len(), 11);
    for row in &long.rows {
        let point = row.curve.iter().find(|point| point.samples == 10_000).unwrap();
        assert_close(
            &[point.rmse.value],
            &[find(&short, GREEDY, &row.step_size, row.estimator).metrics.rmse.value],
            1e-10,
            &row.step_size,
        );
    }
    assert!(long.rows.is_sorted_by_key(|row| row.metrics.rmse.value) && long.rows[10].rank == 11);
}

#[test]
fn pairing_narrows_the_interval_of_a_difference() {
    let comparison = compared(
        r#"envs: ["machine"], algorithms: ["q-learning", "soft-q:0.5"], policies: ["uniform"], alpha: [0.1], steps: 1e5"#,
    );
    let is_tail = |i: usize| comparison.rows[i].estimator == Estimator::Tail;
    let difference =
        comparison.differences.iter().find(|d| is_tail(d.row) && is_tail(d.baseline)).unwrap();
    let [a, b] = [difference.row, difference.baseline].map(|i| comparison.rows[i].metrics.rmse);
    assert_eq!(difference.metrics.rmse.value, a.value - b.value);
    assert!(width(difference.metrics.rmse) < width(a).hypot(width(b)) / 10.0);
}

#[test]
#[ignore = "a long simulation"]
fn figure_6_5_has_its_known_shape() {
    let experiment = Experiment::load(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("experiments/sutton-barto-6-5.ron"),
    )
    .unwrap();
    let comparison = compare(&experiment, &CompareOptions::default()).unwrap();
    let [single, double] = [0, 1].map(|cell| {
        comparison.cells[cell].episodes[0].share.iter().map(|share| share.value).collect::<Vec<_>>()
    });
    // No share of 10,000 replicas has a larger standard error than this.
    let error = WITHIN_ERRORS * 0.005;
    assert_eq!((single.len(), double.len()), (300, 300));
    assert!((single[0] - 0.5).abs() < error && (double[0] - 0.5).abs() < error);
    assert!(single[5..50].iter().all(|&share| share > 0.5 + error), "{single:?}");
    assert!(
        double.iter().all(|&share| share < 0.5 + error) && (0.05..0.1).contains(&double[299]),
        "{double:?}"
    );
    assert!(single[299] > double[299] + error);
}

#[test]
fn all_shipped_experiments_are_valid() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("experiments");
    let mut files: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.is_file());
    assert!(!files.is_empty());
    for path in files {
        Experiment::load(path).unwrap();
    }
}

#[test]
fn a_cell_that_fails_leaves_the_others() {
    // Without discount, a bonus for entropy above the cost of a step is worth collecting for ever.
    let comparison = compared(
        r#"envs: ["cliff-walking"], discount: 1, algorithms: ["soft-q:5", "q-learning"], steps: 1000, episodes: (count: 900)"#,
    );
    assert_eq!(
        [comparison.cells[0].state, comparison.cells[1].state],
        [CellState::Failed, CellState::Done]
    );
    assert!(comparison.cells[0].error.as_ref().unwrap().contains("no finite fixed point"));
    assert!(
        comparison.rows.iter().all(|row| row.is_flagged)
            && kinds(&comparison.warnings).contains(&WarningKind::FewEpisodes)
    );
}

#[test]
fn the_smallest_experiments_give_a_result_that_reads_back() {
    for fields in [
        "steps: 1, replicas: 1",
        "steps: 3, replicas: 2",
        r#"steps: 9, replicas: 3, alpha: [], decay: ["steps:1"]"#,
    ] {
        let comparison = compared(&format!(r#"envs: ["twins"], {fields}"#));
        assert_eq!(serde_json::from_str::<Comparison>(&comparison.to_json()).unwrap(), comparison);
        assert!(!comparison.rows.is_empty() && !comparison.to_string().contains("NaN"));
    }
}

#[test]
fn a_mistake_is_shown_with_its_line() {
    for (mistake, cause) in [
        (r#"algoritms: ["sarsa"]"#, r#"did you mean "algorithms""#),
        (r#"algorithms: ["sarsa", "dubble-q"]"#, "did you mean `double-q`"),
        (r#"algorithms: ["sarsa", "SARSA"]"#, "repeats"),
        ("algorithms: []", "between 1 and"),
        (r#"policies: ["softmax:0"]"#, "positive temperature"),
        (r#"policies: ["table:none.ron"]"#, "cannot read"),
        ("alpha: [0.1, 1.5]", "outside (0, 1]"),
        (r#"decay: ["steps:2"]"#, "a power in (0, 1]"),
        ("steps: 0", "`steps` is 0"),
        ("steps: -5", "whole number"),
        ("replicas: 2.5", "whole number"),
        (r#"init: "high""#, "initial table"),
        ("discount: 1.5", "between 0 and 1"),
        (r#"extrapolation: "1,2,3,4""#, "at least 5 step sizes"),
        (r#"episodes: (count: 5, state: "good", action: "runn")"#, r#"did you mean "run""#),
        (r#"episodes: (count: 5, state: "good")"#, "together"),
        ("extrapolation: auto", "text in double quotes"),
        ("discount: NaN", "a finite number"),
        (r#"estimators: ["tale"]"#, "unknown name `tale`, expected one of `last`"),
        (r#"estimators: ["plug-in"]"#, "must have `last`"),
        (r#"burn_in: "5 episodes""#, "both count"),
        (r#"init: "normal:-1""#, "initial table"),
        (r#"sweep: {"discont": [0.5]}"#, r#"did you mean "discount""#),
        (r#"sweep: {"discount": [0.5, 2]}"#, "with discount = 2"),
        (r#"sweep: {"discount": ["high"]}"#, "not a finite number"),
        (r#"sweep: {"seed": []}"#, "no values"),
        (r#"sweep: {"seed": [1, 1.0]}"#, "twice"),
        (r#"sweep: {"$w": [1]}"#, "leave out the `$`"),
        (r#"algorithms: ["soft-q:$T"]"#, "`$T` has no values"),
    ] {
        let error = load(&format!("envs: [\"machine\"],\n{mistake},")).unwrap_err();
        assert!(
            error.line() == Some(3)
                && error.to_string().contains(cause)
                && error.to_string().contains(mistake),
            "{error}"
        );
    }
    let error = load("envs: [\"machine\",\n\"twin\"]").unwrap_err();
    assert!(
        error.line() == Some(3) && error.to_string().contains(r#"did you mean "twins""#),
        "{error}"
    );
}

#[test]
fn an_extrapolation_whose_share_is_too_short_is_flagged_alone() {
    let comparison =
        compared(r#"envs: ["machine"], discount: 0.99, steps: 2e5, alpha: [0.025, 0.05]"#);
    assert!(
        comparison
            .rows
            .iter()
            .all(|row| row.is_flagged == (row.estimator == Estimator::Extrapolated))
    );
    assert!(
        comparison.warnings[0].kind == WarningKind::Unconverged
            && comparison.warnings[0].message.contains("1/2 of the samples")
    );
}

#[test]
fn the_differences_grow_no_faster_than_the_methods() {
    let with_methods = |count: usize| {
        let methods: Vec<String> = (1..=count).map(|i| format!("soft-q:{i}")).collect();
        compared(&format!(
            r#"envs: ["twins"], algorithms: {methods:?}, alpha: [0.1], steps: 50, replicas: 3"#
        ))
    };
    // Each method has four rows, and for each estimator all pairs of methods are there.
    let few = with_methods(12);
    let have_one_estimator =
        |d: &&qbias::Difference| few.rows[d.row].estimator == few.rows[d.baseline].estimator;
    assert_eq!(few.differences.iter().filter(have_one_estimator).count(), 4 * (12 * 11 / 2));

    let many = with_methods(60);
    assert!(many.differences.len() <= 5 * many.rows.len());
    let is_paired = |a: usize, b: usize| {
        many.differences.iter().any(|d| (d.row, d.baseline) == (a.max(b), a.min(b)))
    };
    let tails: Vec<usize> =
        (0..many.rows.len()).filter(|&i| many.rows[i].estimator == Estimator::Tail).collect();
    let &first = tails.iter().find(|&&i| many.rows[i].learner.algorithm == "soft-q:1").unwrap();
    assert!(tails.iter().all(|&i| i == first || is_paired(i, first)));
    assert!(tails.windows(2).all(|pair| is_paired(pair[0], pair[1])));
}
