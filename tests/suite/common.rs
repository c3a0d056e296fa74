//! Assertions and fixtures that several test modules share.

use qbias::{
    Mdp, MdpBuilder, Noise, PredictOptions, Prediction, RunOptions, RunResult, Transition, Warning,
    WarningKind,
};
use serde::Deserialize;

/// What the binary did.
pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// Runs the binary in `folder`. Spaces part the arguments.
pub fn qbias_in(folder: impl AsRef<std::path::Path>, arguments: &str) -> Output {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_qbias"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

/// Two estimates agree within errors when they are under this many combined standard errors apart.
pub const WITHIN_ERRORS: f64 = 4.5;

/// Asserts that each element is within `tolerance` times max(1, |expected|).
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    for (i, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance * e.abs().max(1.0), "{what}[{i}]: {a} against {e}");
    }
}

/// Asserts that two estimates, each with its standard error, agree within errors.
#[track_caller]
pub fn assert_within_errors((a, a_stderr): (f64, f64), (b, b_stderr): (f64, f64), what: &str) {
    let tolerance = WITHIN_ERRORS * a_stderr.hypot(b_stderr);
    assert!((a - b).abs() <= tolerance, "{what}: {a} against {b}, tolerance {tolerance}");
}

/// A vector of which every element exists.
pub fn whole(values: &[Option<f64>]) -> Vec<f64> {
    values.iter().map(|value| value.unwrap()).collect()
}

pub fn l2(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::hypot)
}

/// The least-squares slope of log size against log α, and a bound on its standard error that
/// holds however the points, (α, size, standard error), are correlated.
pub fn fitted_order(points: &[(f64, f64, f64)]) -> (f64, f64) {
    let centre = points.iter().map(|p| p.0.ln()).sum::<f64>() / points.len() as f64;
    let spread: f64 = points.iter().map(|p| (p.0.ln() - centre).powi(2)).sum();
    let weight = |alpha: f64| (alpha.ln() - centre) / spread;
    (
        points.iter().map(|p| weight(p.0) * p.1.ln()).sum(),
        points.iter().map(|p| weight(p.0).abs() * p.2 / p.1).sum(),
    )
}

pub fn kinds(warnings: &[Warning]) -> Vec<WarningKind> {
    warnings.iter().map(|warning| warning.kind).collect()
}

/// The message of the first warning of this kind.
#[track_caller]
pub fn message(warnings: &[Warning], kind: WarningKind) -> &str {
    match warnings.iter().find(|warning| warning.kind == kind) {
        Some(warning) => &warning.message,
        None => panic!("no {kind} among {warnings:#?}"),
    }
}

pub fn has(warnings: &[Warning], kind: WarningKind) -> bool {
    kinds(warnings).contains(&kind)
}

/// A file of `tests/cases`.
pub fn case(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)
}

/// The comparison of an experiment with these fields, and with 16 replicas unless they name others.
pub fn compared(fields: &str) -> qbias::Comparison {
    let replicas = if fields.contains("replicas") { "" } else { "replicas: 16, " };
    compared_as_written(&format!("{replicas}{fields}"))
}

pub fn compared_as_written(fields: &str) -> qbias::Comparison {
    let experiment = qbias::Experiment::from_ron(&format!("Experiment({fields})"), &[]).unwrap();
    qbias::compare(&experiment, &Default::default()).unwrap()
}

pub fn with_discount(env: &str, discount: f64) -> Mdp {
    Mdp::load(env).unwrap().with_discount(discount).unwrap()
}

/// Options with the default seed, a zero table, and the default burn-in.
pub fn options(policy: &str, alpha: &[f64], steps: u64) -> RunOptions {
    let mut options = RunOptions::default();
    options.policy = policy.parse().unwrap();
    options.alpha = Some(alpha.to_vec());
    options.steps = Some(steps);
    options
}

pub fn run_builtin(name: &str, options: &RunOptions) -> RunResult {
    qbias::run(&Mdp::load(name).unwrap(), options).unwrap()
}

/// The first-order theory.
pub fn predicted(mdp: &Mdp, algorithm: &str, policy: &str) -> Prediction {
    let mut options = PredictOptions::default();
    options.algorithm = algorithm.parse().unwrap();
    options.policy = policy.parse().unwrap();
    options.alpha = Some(vec![0.05, 0.1]);
    options.first_order = true;
    qbias::predict(mdp, &options).unwrap()
}

/// An MDP from (state, action, next, probability, reward), with unit noise on every reward. It
/// starts in the first state, and "end" is terminal.
pub fn noisy_mdp(rows: &[(&str, &str, &str, f64, f64)]) -> Mdp {
    let builder = Mdp::builder("test", 0.9).start(rows[0].0, 1.0).terminal("end");
    let add = |builder: MdpBuilder,
               &(state, action, next, p, reward): &(&str, &str, &str, f64, f64)| {
        builder.transition(
            Transition::new(state, action, next, p).reward(reward).noise(Noise::Normal { sd: 1.0 }),
        )
    };
    rows.iter().fold(builder, add).build().unwrap()
}

/// Property tests are seeded, so that they pass or fail the same way every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// One file of `tests/reference`.
#[derive(Deserialize)]
pub struct Reference {
    pub entries: Vec<(String, String)>,
    #[serde(default)]
    pub analytic: Vec<AnalyticRow>,
    pub simulated: Vec<SimulatedRow>,
}

#[derive(Deserialize)]
pub struct AnalyticRow {
    pub algorithm: String,
    pub policy: String,
    pub fixed_point: Vec<f64>,
    pub coefficient: Vec<f64>,
    pub stationary_variance: Vec<f64>,
    pub asymptotic_variance: Vec<f64>,
}

#[derive(Deserialize)]
pub struct SimulatedRow {
    pub algorithm: String,
    pub policy: String,
    pub alpha: f64,
    pub bias: Vec<f64>,
    pub stderr: Vec<f64>,
}

impl Reference {
    pub fn of(env: &str) -> Self {
        let path = format!("{}/tests/reference/{env}.json", env!("CARGO_MANIFEST_DIR"));
        serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
    }

    /// `values`, which follow `entries`, in the order of this file.
    pub fn reorder<T: Copy>(&self, entries: &[(String, String)], values: &[T]) -> Vec<T> {
        assert_eq!(entries.len(), self.entries.len());
        self.entries
            .iter()
            .map(|name| values[entries.iter().position(|entry| entry == name).unwrap()])
            .collect()
    }
}

/// At α = 0.1, one update of the action `lottery` can add 50, where the gap is 5 and the standard deviation 3.6.
pub fn lottery() -> Mdp {
    noisy_mdp(&[
        ("start", "go", "choice", 1.0, 0.0),
        ("choice", "safe", "end", 1.0, 5.5),
        ("choice", "lottery", "end", 0.999, 0.0),
        ("choice", "lottery", "end", 0.001, 500.0),
    ])
}

/// An extrapolation's interval contains the plug-in's, so it holds even round a wrong estimate. This checks the estimate
/// itself: it combines the averages with weights that keep a constant and remove each power.
#[track_caller]
pub fn assert_extrapolates(result: &RunResult) {
    let qbias::Extrapolated { weights, exponents, mean, .. } = &result.extrapolated;
    let combined = |term: &dyn Fn(&qbias::Level) -> f64| {
        weights.iter().zip(&result.levels).map(|(weight, level)| weight * term(level)).sum::<f64>()
    };
    assert_close(&[combined(&|_| 1.0)], &[1.0], 1e-9, "the sum of the weights");
    for &power in exponents {
        assert_close(
            &[combined(&|level| level.alpha.powf(power))],
            &[0.0],
            1e-9,
            "a removed power",
        );
    }
    let expected: Vec<f64> =
        (0..mean.len()).map(|entry| combined(&|level| level.mean[entry])).collect();
    assert_close(mean, &expected, 1e-9, "the estimate");
}

/// A row of `variants.json` or `own-state.json` in `tests/reference`.
#[derive(serde::Deserialize)]
pub struct MeanTable {
    pub env: String,
    pub algorithm: String,
    pub policy: String,
    pub alpha: f64,
    pub entries: Vec<(String, String)>,
    pub mean: Vec<f64>,
    pub stderr: Vec<f64>,
}
