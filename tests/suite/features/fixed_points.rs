//! Features that leave no fixed point, several, or one that the learner does not go to.

use qbias::{Error, Mdp, ProblemError, RunResult, Status, WarningKind};

use super::{file, model, with};
use crate::common::{assert_close, message, options, predicted};

fn run(mdp: &Mdp, policy: &str) -> RunResult {
    let result = qbias::run(mdp, &options(policy, &[0.01, 0.02], 300_000)).unwrap();
    assert!(!result.status.contains(&Status::Ok));
    assert_eq!((result.verdict, &result.levels[0].predicted_bias), (None, &None));
    assert_eq!(RunResult::from_json(&result.to_json()).unwrap(), result);
    result
}

#[test]
fn without_a_root_the_average_settles_on_a_tie() {
    let result = run(&model("no-root"), "epsilon-greedy:0.1");
    assert!(result.fixed_point.is_empty() && result.status == [Status::NoFixedPoint; 4]);
    assert_close(&result.levels[0].mean, &[0.77, 0.78, 1.07, 0.59], 0.015, "the average");
    assert!(result.levels[0].bias.iter().chain(&result.extrapolated.lower).all(Option::is_none));
    let said = message(&result.warnings, WarningKind::NoFixedPoint);
    assert!(said.contains("no fixed point") && said.contains("(s0)"), "{said}");
    assert!(result.to_string().contains("average at α = 0.01"));
    let folder = tempfile::tempdir().unwrap();
    result.save(folder.path().join("run")).unwrap();
    predicted(&model("no-root"), "q-learning", "epsilon-greedy:0.1")
        .save(folder.path().join("prediction"))
        .unwrap();
    qbias::redraw(folder.path().join("prediction")).unwrap();
}

#[test]
fn of_two_roots_the_first_is_the_one_that_zeros_lead_to() {
    let result = run(&model("two-roots"), "epsilon-greedy:0.1");
    assert_eq!(result.status, [Status::NotUnique; 4]);
    assert_close(&result.fixed_point, &[4.71583, 3.40774, 1.46938, 5.66123], 1e-5, "the first");
    assert_close(
        &result.target.other_fixed_points.concat(),
        &[1.58389, 3.65486, 3.50589, 4.91379],
        1e-5,
        "the second",
    );
    assert!(message(&result.warnings, WarningKind::NotUnique).contains("2 fixed points"));
}

#[test]
fn a_root_that_the_learner_does_not_go_to_is_shown_and_gives_no_bias() {
    let result = run(&with("machine", &file("far-root.csv")), "epsilon-greedy:0.3");
    assert_close(
        &result.fixed_point,
        &[7.67859, -1.71678, -0.47735, -1.67282, -3.58024],
        1e-5,
        "the root",
    );
    assert!(result.levels[0].bias.iter().all(Option::is_none));
    assert!(message(&result.warnings, WarningKind::NoFixedPoint).contains("does not go to"));
}

#[test]
fn a_learner_that_diverges_is_refused() {
    let built_in = Mdp::load("diverging").unwrap();
    // Without rewards, zeros are a root, and one that repels.
    let without_rewards =
        Mdp::from_ron(&built_in.to_ron().replace(", reward: 1.0", ", noise: Normal(sd: 1.0)"))
            .unwrap();
    for (mdp, policy) in
        [(&model("diverges"), "uniform"), (&built_in, "epsilon-greedy:0.3"), (&built_in, "uniform")]
    {
        let error = qbias::run(mdp, &options(policy, &[0.1], 1000)).unwrap_err();
        assert!(matches!(error, Error::Problem(ProblemError::Diverges { .. })), "{error}");
    }
    let result = qbias::run(&without_rewards, &options("uniform", &[0.1], 100_000));
    assert!(result.is_err() || !result.unwrap().status.contains(&Status::Ok));
    let with_a_table = built_in.with_features("tabular").unwrap();
    assert!(
        qbias::run(&with_a_table, &options("uniform", &[0.4], 100_000))
            .unwrap()
            .status
            .contains(&Status::Ok)
    );
}

#[test]
fn methods_that_keep_more_than_one_table_are_refused() {
    for algorithm in [
        "double-q",
        "synchronous-q",
        "speedy-q",
        "q-learning with target:10",
        "sarsa with trace:0.5",
    ] {
        let mut options = options("uniform", &[0.1], 1000);
        options.algorithm = algorithm.parse().unwrap();
        let error = qbias::run(&model("machine"), &options).unwrap_err();
        assert_eq!(error, Error::Problem(ProblemError::NeedsTable(algorithm.to_owned())));
    }
}
