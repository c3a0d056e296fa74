//! Running until the intervals are narrow enough.

use qbias::{RunOptions, RunResult, WarningKind};

use crate::common::{kinds, run_builtin};

fn within(tolerance: f64) -> RunOptions {
    let mut options = RunOptions::default();
    options.tolerance = Some(tolerance);
    options.steps = Some(100_000);
    options.predict = false;
    options
}

fn miss(result: &RunResult) -> &str {
    &result
        .warnings
        .iter()
        .find(|warning| warning.kind == WarningKind::ToleranceNotMet)
        .unwrap()
        .message
}

#[test]
fn the_tolerance_is_reached_by_a_run_that_its_options_repeat() {
    let result = run_builtin("twins", &within(0.02));
    let estimate = &result.extrapolated;
    assert!(
        !kinds(&result.warnings).contains(&WarningKind::ToleranceNotMet),
        "{:?}",
        result.warnings
    );
    assert!((0..4).all(|i| estimate.upper[i].unwrap() - estimate.mean[i] < 0.02));
    assert!(
        result.options.steps > 100_000
            && result.options.alpha[0] < 0.05
            && result.verdict.unwrap().covered == Some(4)
    );

    let mut again = RunOptions::default();
    again.alpha = Some(result.options.alpha);
    again.steps = Some(result.options.steps);
    again.burn_in = Some(result.options.burn_in);
    assert_eq!(&run_builtin("twins", &again).extrapolated, estimate);
}

#[test]
fn the_budget_is_kept_and_a_miss_says_why() {
    let mut options = within(1e-4);
    options.budget = Some(100_000_000);
    let done = std::sync::atomic::AtomicU64::new(0);
    let observer = |progress: qbias::Progress| {
        done.fetch_max(progress.done, std::sync::atomic::Ordering::Relaxed);
        std::ops::ControlFlow::Continue(())
    };
    let result =
        qbias::run_observed(&qbias::Mdp::load("machine").unwrap(), &options, &observer).unwrap();
    assert!(
        miss(&result).contains("allow more with --budget")
            && (50_000_000..=100_000_000).contains(&done.into_inner())
    );

    let mut greedy = within(1.0);
    greedy.policy = "epsilon-greedy:0".parse().unwrap();
    assert!(miss(&run_builtin("twins", &greedy)).contains("More steps would not help"));

    options.alpha = Some(vec![0.1, 0.2, 0.4]);
    assert!(miss(&run_builtin("twins", &options)).contains("leave out --alpha"));
    assert!(miss(&run_builtin("river-swim", &within(1.0))).contains("More steps would not help"));
}
