//! The predicted bias and its uncertainty against the measured bias, on families of models.

use qbias::{Init, Level, Mdp, RunOptions, Status};

use crate::varied::{self, KINDS, Kind};
use crate::{FIRST_REPORTED_SEED, Outcome, POLICIES, garnet, l2, median, percent};

const ALPHAS: [f64; 3] = [0.05, 0.1, 0.4];
/// Few long runs spend less on the burn-in than many short ones.
const REPLICAS: usize = 4;
/// The averaged steps of a replica: so many for each entry, within these bounds. The measurement's noise is then about
/// 1% of the bias.
const STEPS_PER_ENTRY: u64 = 50_000;
const MIN_STEPS: u64 = 25_000_000;
const MAX_STEPS: u64 = 150_000_000;
/// A family of one model can afford so many times the steps. Taxi needs them for its rarely visited entries.
const LONE_MODEL_LENGTHENING: u64 = 8;

/// How the prediction did on one model at one step size.
struct Score {
    /// The L2 norms of the prediction's error and of the measurement's standard errors, over that of the measured bias.
    error: f64,
    noise: f64,
    /// For each entry, whether the measured bias is within the uncertainty.
    is_within: Vec<bool>,
    /// For each entry, the uncertainty over the size of the measured bias.
    widths: Vec<f64>,
}

pub fn print() -> Outcome<()> {
    let seeds = |count: u64| FIRST_REPORTED_SEED..FIRST_REPORTED_SEED + count;
    let ordinary: Vec<Kind> = KINDS.into_iter().filter(|&kind| kind != Kind::RareRewards).collect();
    let kind = |seed: u64| ordinary[seed as usize % ordinary.len()];
    let families: [(&str, Outcome<Vec<Mdp>>); 6] = [
        ("20 large varied", seeds(20).map(|seed| Ok(varied::large(kind(seed), seed)?)).collect()),
        (
            "4 large, rare rewards",
            seeds(4).map(|seed| Ok(varied::large(Kind::RareRewards, seed)?)).collect(),
        ),
        ("`taxi-rainy`", Mdp::load("taxi-rainy").map(|taxi| vec![taxi]).map_err(Into::into)),
        ("30 small Garnets", seeds(30).map(garnet).collect()),
        ("30 small varied", seeds(30).map(|seed| Ok(varied::small(kind(seed), seed)?)).collect()),
        (
            "10 small, rare rewards",
            seeds(10).map(|seed| Ok(varied::small(Kind::RareRewards, seed)?)).collect(),
        ),
    ];
    println!(
        "\n| models | policy | α | error: median | worst | noise | within the uncertainty | uncertainty / bias |\n|---|---|---|---|---|---|---|---|"
    );
    for (family, models) in families {
        let models = models?;
        let lengthening = if models.len() == 1 { LONE_MODEL_LENGTHENING } else { 1 };
        for policy in POLICIES {
            let mut scores = ALPHAS.map(|_| Vec::new());
            for mdp in &models {
                for (all, score) in scores.iter_mut().zip(measure(mdp, policy, lengthening)?) {
                    all.push(score);
                }
            }
            for (alpha, scores) in ALPHAS.iter().zip(scores) {
                println!("| {family} | {policy} | {alpha} | {} |", summary(&scores).join(" | "));
            }
        }
    }
    Ok(())
}

/// Runs from the fixed point, so that as little as possible of the measured bias is left over from the start.
fn measure(mdp: &Mdp, policy: &str, lengthening: u64) -> Outcome<Vec<Score>> {
    let entries = qbias::check(mdp).entries.len() as u64;
    let steps = lengthening * (STEPS_PER_ENTRY * entries).clamp(MIN_STEPS, MAX_STEPS);
    let mut options = RunOptions::default();
    options.policy = policy.parse()?;
    options.alpha = Some(ALPHAS.into());
    options.steps = Some(steps);
    options.burn_in = Some(steps / 5);
    options.replicas = REPLICAS;
    options.init = Init::FixedPoint;
    let result = qbias::run(mdp, &options)?;
    Ok(result.levels.iter().map(|level| score(level, &result.status)).collect())
}

/// Over the entries that are `ok`. A missing prediction counts as 0 ± 0.
fn score(level: &Level, status: &[Status]) -> Score {
    let or_zero = |vector: &Option<Vec<Option<f64>>>, entry: usize| {
        vector.as_ref().and_then(|vector| vector[entry]).unwrap_or(0.0)
    };
    let mut score = Score { error: 0.0, noise: 0.0, is_within: Vec::new(), widths: Vec::new() };
    let mut biases = Vec::new();
    for entry in (0..status.len()).filter(|&entry| status[entry] == Status::Ok) {
        let Some(measured) = level.bias[entry] else { continue };
        let error = or_zero(&level.predicted_bias, entry) - measured;
        let uncertainty = or_zero(&level.explanation.uncertainty, entry);
        biases.push(measured);
        score.error = score.error.hypot(error);
        score.noise = score.noise.hypot(level.bias_stderr[entry].unwrap_or(0.0));
        // An entry that no noise reaches is predicted as exactly 0, and measured as 0 up to rounding.
        if uncertainty > 0.0 || error.abs() > 1e-9 {
            score.is_within.push(error.abs() <= uncertainty);
            score.widths.push(uncertainty / measured.abs());
        }
    }
    let size = l2(biases);
    score.error /= size;
    score.noise /= size;
    score
}

fn summary(scores: &[Score]) -> [String; 5] {
    let errors: Vec<f64> = scores.iter().map(|score| score.error).collect();
    let worst = errors.iter().copied().fold(0.0, f64::max);
    let is_within: Vec<bool> = scores.iter().flat_map(|score| score.is_within.clone()).collect();
    let within = is_within.iter().filter(|&&is_within| is_within).count();
    [
        percent(median(errors)),
        percent(worst),
        percent(median(scores.iter().map(|score| score.noise).collect())),
        percent(within as f64 / is_within.len() as f64),
        format!("{:.2}", median(scores.iter().flat_map(|score| score.widths.clone()).collect())),
    ]
}
