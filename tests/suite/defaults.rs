//! Runs without any option.

use qbias::{RunOptions, Status, WarningKind, builtins};

use crate::common::{assert_extrapolates, kinds, run_builtin};

#[test]
#[ignore = "a minute of simulation"]
fn every_builtin_gives_intervals_that_hold() {
    for name in builtins().iter().map(|builtin| builtin.name).filter(|&name| name != "diverging") {
        let mut options = RunOptions::default();
        let mut result = run_builtin(name, &options);
        assert_eq!(
            kinds(&result.warnings).contains(&WarningKind::Stuck),
            name == "river-swim",
            "{name}"
        );
        if name == "river-swim" {
            assert_eq!(result.verdict, None);
            options.init = "30000".parse().unwrap();
            result = run_builtin(name, &options);
        }
        let ok: Vec<usize> =
            (0..result.status.len()).filter(|&entry| result.status[entry] == Status::Ok).collect();
        let interval = |entry: usize| {
            result.extrapolated.lower[entry].unwrap()..=result.extrapolated.upper[entry].unwrap()
        };
        let covered = ok
            .iter()
            .filter(|&&entry| interval(entry).contains(&result.fixed_point[entry]))
            .count();
        assert!(!ok.is_empty() && covered == ok.len(), "{name}: {covered} of {}", ok.len());
        assert_extrapolates(&result);
        // The README's least gain where the gaps are wide, or actions tie.
        if ["machine", "ladder", "twins", "sutton-barto-6-7", "noisy-bandit"].contains(&name) {
            assert!(result.verdict.unwrap().cut.unwrap() >= 10.0, "{name}");
        }
        if ["machine", "ladder", "twins", "frozen-lake-4x4", "river-swim"].contains(&name) {
            assert_eq!(ok.len(), result.status.len(), "{name}");
        }
    }
}

#[test]
fn a_slow_model_gets_larger_steps_and_a_longer_burn_in() {
    let mut options = RunOptions::default();
    options.replicas = 1;
    options.predict = false;
    let [quick, slow] =
        ["machine", "frozen-lake-8x8"].map(|name| run_builtin(name, &options).options);
    assert_eq!(quick.alpha, [0.025, 0.05, 0.1, 0.2]);
    assert!(
        slow.alpha[0] > quick.alpha[0]
            && slow.steps > quick.steps
            && slow.burn_in > 4 * quick.burn_in,
        "{slow:?}"
    );
}
