//! The figures of docs/accuracy.md: `cargo bench --bench accuracy`, about an hour on two cores.
//!
//! With `-- SEED`, only the table of intervals is made, on the models from that seed on. With `-- predictions`, only the
//! three tables with the prediction's error are made. With `-- averaged-greedy` or `-- features`, and a seed if you like, only
//! that table is.

mod averaged_greedy;
mod features;
mod intervals;
mod predictions;
mod structured;
mod varied;

use std::error::Error;

use qbias::{Garnet, Mdp, Noise, PredictOptions, RunOptions, RunResult, Status, WarningKind};
use serde::Deserialize;

type Outcome<T> = Result<T, Box<dyn Error>>;

const REFERENCE: [&str; 4] = ["machine", "ladder", "twins", "frozen-lake-4x4"];
const POLICIES: [&str; 2] = ["uniform", "epsilon-greedy:0.3"];
const ALPHAS: [f64; 3] = [0.05, 0.1, 0.2];
/// With the default 16 replicas, 10⁸ samples at each step size.
const STEPS: u64 = 6_250_000;
const GARNETS: u64 = 50;
/// An estimate whose error is more than this many times the plain average's has done harm.
const HARM: f64 = 1.25;

#[derive(Deserialize)]
struct Reference {
    entries: Vec<(String, String)>,
    simulated: Vec<Simulated>,
}

#[derive(Deserialize)]
struct Simulated {
    algorithm: String,
    policy: String,
    alpha: f64,
    bias: Vec<f64>,
}

/// The intervals and the prediction's check were designed on other models than those from this seed on.
const FIRST_REPORTED_SEED: u64 = 1001;

fn main() -> Outcome<()> {
    let first_seed = std::env::args().find_map(|argument| argument.parse().ok());
    if std::env::args().any(|argument| argument == "averaged-greedy") {
        return averaged_greedy::print(first_seed.unwrap_or(FIRST_REPORTED_SEED));
    }
    if std::env::args().any(|argument| argument == "features") {
        return features::print(first_seed.unwrap_or(FIRST_REPORTED_SEED));
    }
    if let Some(first_seed) = first_seed {
        return intervals::print(first_seed);
    }
    reference_predictions()?;
    predictions::print()?;
    println!("\n| Garnets under | {} |\n|---|---|---|", POLICIES.join(" | "));
    let [left, right] = [garnets(POLICIES[0])?, garnets(POLICIES[1])?];
    for ((name, left), (_, right)) in left.iter().zip(right) {
        println!("| {name} | {left} | {right} |");
    }
    if std::env::args().any(|argument| argument == "predictions") {
        return Ok(());
    }
    reference_runs()?;
    intervals::print(FIRST_REPORTED_SEED)?;
    averaged_greedy::print(FIRST_REPORTED_SEED)?;
    features::print(FIRST_REPORTED_SEED)
}

fn l2(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::hypot)
}

fn median(mut values: Vec<f64>) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// From pairs of a prediction and the truth. A missing prediction counts as zero.
fn relative_error(pairs: impl Iterator<Item = (Option<f64>, f64)> + Clone) -> f64 {
    l2(pairs.clone().map(|(predicted, truth)| predicted.unwrap_or(0.0) - truth))
        / l2(pairs.map(|(_, truth)| truth))
}

fn reference_predictions() -> Outcome<()> {
    println!("| environment | method | policy | α = 0.05 | 0.1 | 0.2 |\n|---|---|---|---|---|---|");
    for env in REFERENCE {
        let path = format!("{}/tests/reference/{env}.json", env!("CARGO_MANIFEST_DIR"));
        let reference: Reference = serde_json::from_str(&std::fs::read_to_string(path)?)?;
        // Double Q has no bias on `twins`, and so no relative error.
        let groups = reference
            .simulated
            .chunk_by(|a, b| (&a.algorithm, &a.policy) == (&b.algorithm, &b.policy));
        for rows in groups.filter(|rows| rows[0].algorithm != "double-q") {
            let mut options = PredictOptions::default();
            options.algorithm = rows[0].algorithm.parse()?;
            options.policy = rows[0].policy.parse()?;
            options.alpha = Some(ALPHAS.into());
            let prediction = qbias::predict(&Mdp::load(env)?, &options)?;
            let position = |name| prediction.entries.iter().position(|entry| entry == name);
            print!("| `{env}` | {} | {} |", options.algorithm, options.policy);
            for level in &prediction.levels {
                let row = rows
                    .iter()
                    .find(|row| row.alpha == level.alpha)
                    .ok_or("a reference row is missing")?;
                let pairs = reference.entries.iter().zip(&row.bias).map(|(name, &truth)| {
                    (position(name).and_then(|i| level.bias.as_ref()?[i]), truth)
                });
                print!(" {} |", percent(relative_error(pairs)));
            }
            println!();
        }
    }
    Ok(())
}

/// How one run's estimate did.
struct Score {
    cut: f64,
    entries: usize,
    covered: usize,
    /// The median half-width over the plain average's largest error.
    width: f64,
    warnings: Vec<WarningKind>,
}

fn run(mdp: &Mdp, policy: &str, alpha: Option<Vec<f64>>) -> Outcome<(RunResult, Score)> {
    let mut options = RunOptions::default();
    options.policy = policy.parse()?;
    options.alpha = alpha;
    options.steps = Some(STEPS);
    let result = qbias::run(mdp, &options)?;
    let estimate = &result.extrapolated;
    let exact = &result.fixed_point;
    let intervals: Vec<(usize, f64, f64)> = (0..exact.len())
        .filter_map(|i| Some((i, estimate.lower[i]?, estimate.upper[i]?)))
        .collect();
    let errors = |table: &[f64]| {
        intervals.iter().map(|&(i, ..)| (table[i] - exact[i]).abs()).collect::<Vec<_>>()
    };
    let plain = errors(&result.levels[0].mean);
    let score = Score {
        cut: l2(plain.clone()) / l2(errors(&estimate.mean)),
        entries: intervals.len(),
        covered: intervals
            .iter()
            .filter(|&&(i, lower, upper)| (lower..=upper).contains(&exact[i]))
            .count(),
        width: median(intervals.iter().map(|(_, lower, upper)| (upper - lower) / 2.0).collect())
            / plain.into_iter().fold(0.0, f64::max),
        warnings: result.warnings.iter().map(|warning| warning.kind).collect(),
    };
    Ok((result, score))
}

fn reference_runs() -> Outcome<()> {
    println!(
        "\n| environment | policy | exponents | error cut | covered | half-width / largest plain error |\n|---|---|---|---|---|---|"
    );
    for (env, policy) in REFERENCE.into_iter().flat_map(|env| POLICIES.map(|policy| (env, policy)))
    {
        let (result, Score { cut, entries, covered, width, .. }) =
            run(&Mdp::load(env)?, policy, Some(ALPHAS.into()))?;
        let exponents: Vec<String> =
            result.extrapolated.exponents.iter().map(f64::to_string).collect();
        println!(
            "| `{env}` | {policy} | {} | {cut:.1}× | {covered} of {entries} | {width:.2} |",
            exponents.join(", ")
        );
    }
    Ok(())
}

/// Cycles of different lengths vary the gaps, the noise and the horizon against each other.
fn garnet(seed: u64) -> Outcome<Mdp> {
    let turn = seed as usize;
    let mut garnet = Garnet::new(8, 3, [2, 3, 4, 5][turn % 4]);
    garnet.seed = seed;
    garnet.reward_scale = [1.0, 2.0, 4.0][turn % 3];
    garnet.noise = Noise::Normal { sd: [0.1, 0.25, 0.5, 1.0, 2.0][turn % 5] };
    garnet.discount = if turn % 7 < 2 { 0.8 } else { 0.9 };
    Ok(garnet.build()?)
}

fn garnets(policy: &str) -> Outcome<Vec<(String, String)>> {
    let mut scores = Vec::new();
    let mut errors = [Vec::new(), Vec::new()];
    let mut flagged = 0;
    for seed in 1..=GARNETS {
        let (result, score) = run(&garnet(seed)?, policy, None)?;
        for (errors, alpha) in errors.iter_mut().zip(ALPHAS) {
            let level = result
                .levels
                .iter()
                .find(|level| level.alpha == alpha)
                .ok_or("a default step size is missing")?;
            let pairs = (0..level.bias.len()).filter_map(|i| {
                Some((level.predicted_bias.as_ref().and_then(|bias| bias[i]), level.bias[i]?))
            });
            errors.extend(level.predicted_bias.is_some().then(|| relative_error(pairs)));
        }
        flagged += result
            .status
            .iter()
            .zip(&result.extrapolated.lower)
            .filter(|(status, lower)| **status != Status::Ok && lower.is_some())
            .count();
        scores.push(score);
    }
    let all = |of: fn(&Score) -> f64| scores.iter().map(of).collect::<Vec<_>>();
    let count = |holds: fn(&Score) -> bool| {
        format!("{} of {GARNETS}", scores.iter().filter(|score| holds(score)).count())
    };
    let least = |values: Vec<f64>| values.into_iter().fold(f64::INFINITY, f64::min);
    let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);

    let prediction = |(errors, alpha): (&Vec<f64>, f64)| {
        [
            (format!("prediction's median error at α = {alpha}"), percent(median(errors.clone()))),
            ("its worst".to_owned(), percent(largest(errors))),
        ]
    };
    let estimate = [
        ("median error cut", format!("{:.2}×", median(all(|s| s.cut)))),
        ("its worst", format!("{:.2}×", least(all(|s| s.cut)))),
        ("`not-extrapolated`", count(|s| s.warnings.contains(&WarningKind::NotExtrapolated))),
        ("more than 1.25 times worse without that warning", count(|s| s.cut * HARM < 1.0)),
        ("every interval holds", count(|s| s.covered == s.entries)),
        (
            "`prediction-disagrees`",
            count(|s| s.warnings.contains(&WarningKind::PredictionDisagrees)),
        ),
        ("entries that are not `ok`, and count all the same", flagged.to_string()),
    ];
    Ok(errors
        .iter()
        .zip(ALPHAS)
        .flat_map(prediction)
        .chain(estimate.map(|(name, figure)| (name.to_owned(), figure)))
        .collect())
}
