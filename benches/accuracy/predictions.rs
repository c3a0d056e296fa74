//! The predicted bias and its uncertainty against the bias that a long run measures, on families of models. The run's seed
//! is not that of the short simulation which gives the uncertainty.

use qbias::{Init, Level, Mdp, RunOptions, Status};

use crate::varied::{self, KINDS, Kind};
use crate::{FIRST_REPORTED_SEED, Outcome, POLICIES, garnet, l2, median, percent, structured};

const ALPHAS: [f64; 4] = [0.05, 0.1, 0.2, 0.4];
/// Few long runs spend less on the burn-in than many short ones.
const REPLICAS: usize = 4;
/// The averaged steps of a replica: this many for each entry, within these bounds. The measurement's noise is then a few
/// percent of the bias at most.
const STEPS_PER_ENTRY: u64 = 20_000;
const MIN_STEPS: u64 = 25_000_000;
const MAX_STEPS: u64 = 100_000_000;
/// A family of one model can afford this many times the steps. Taxi needs them for its rarely visited entries.
const LONE_MODEL_LENGTHENING: u64 = 8;
/// A case holds if this share of its entries is within the uncertainty.
const WITHIN: f64 = 0.85;

/// How a prediction did on one model at one step size.
#[derive(Clone)]
struct Score {
    /// The L2 norm of its error, over that of the measured bias.
    error: f64,
    /// The share of the entries whose measured bias is within the uncertainty.
    within: f64,
    /// The median over entries of the uncertainty over the size of the measured bias.
    width: f64,
}

pub fn print() -> Outcome<()> {
    let seeds = |count: u64| FIRST_REPORTED_SEED..FIRST_REPORTED_SEED + count;
    let ordinary: Vec<Kind> = KINDS.into_iter().filter(|&kind| kind != Kind::RareRewards).collect();
    let kind = |seed: u64| ordinary[seed as usize % ordinary.len()];
    let families: [(&str, Outcome<Vec<Mdp>>); 7] = [
        ("25 structured", seeds(25).map(|seed| Ok(structured::model(seed)?)).collect()),
        ("30 small Garnets", seeds(30).map(garnet).collect()),
        ("30 small varied", seeds(30).map(|seed| Ok(varied::small(kind(seed), seed)?)).collect()),
        (
            "10 small, rare rewards",
            seeds(10).map(|seed| Ok(varied::small(Kind::RareRewards, seed)?)).collect(),
        ),
        ("20 large varied", seeds(20).map(|seed| Ok(varied::large(kind(seed), seed)?)).collect()),
        (
            "4 large, rare rewards",
            seeds(4).map(|seed| Ok(varied::large(Kind::RareRewards, seed)?)).collect(),
        ),
        ("`taxi-rainy`", Mdp::load("taxi-rainy").map(|taxi| vec![taxi]).map_err(Into::into)),
    ];
    println!(
        "\n| models | policy | cases | no prediction | hold | median error | worst error | uncertainty / bias |\n|---|---|---|---|---|---|---|---|"
    );
    let mut all = Vec::new();
    for (family, models) in families {
        let models = models?;
        let lengthening = if models.len() == 1 { LONE_MODEL_LENGTHENING } else { 1 };
        for policy in POLICIES {
            let mut cases = Vec::new();
            for mdp in &models {
                cases.extend(measure(mdp, policy, lengthening)?);
            }
            println!("| {family} | {policy} | {} |", summary(&cases).join(" | "));
            all.extend(cases);
        }
    }
    println!("| all | both | {} |", summary(&all).join(" | "));
    Ok(())
}

/// One case for each step size, which is `None` without a prediction; no cases if no entry is `ok`. The run begins at the
/// fixed point, so that as little as possible of the measured bias is left over from the start.
fn measure(mdp: &Mdp, policy: &str, lengthening: u64) -> Outcome<Vec<Option<Score>>> {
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
    if !result.status.contains(&Status::Ok) {
        return Ok(Vec::new());
    }
    Ok(result.levels.iter().map(|level| score(level, &result.status)).collect())
}

/// Over the entries that are `ok`, and that noise reaches.
fn score(level: &Level, status: &[Status]) -> Option<Score> {
    let predicted = level.predicted_bias.as_ref()?;
    let uncertainties = level.explanation.uncertainty.as_ref()?;
    let mut biases = Vec::new();
    let mut errors = Vec::new();
    let mut widths = Vec::new();
    let mut within = 0.0;
    for entry in (0..status.len()).filter(|&entry| status[entry] == Status::Ok) {
        let measured = level.bias[entry]?;
        let error = predicted[entry]? - measured;
        let uncertainty = uncertainties[entry]?;
        if measured != 0.0 || error != 0.0 {
            biases.push(measured);
            errors.push(error);
            widths.push(uncertainty / measured.abs());
            within += f64::from(error.abs() <= uncertainty);
        }
    }
    within /= biases.len() as f64;
    Some(Score { error: l2(errors) / l2(biases), within, width: median(widths) })
}

/// The last four figures are over the cases that have a prediction.
fn summary(cases: &[Option<Score>]) -> [String; 6] {
    let scores: Vec<&Score> = cases.iter().flatten().collect();
    let errors: Vec<f64> = scores.iter().map(|score| score.error).collect();
    let worst = errors.iter().copied().fold(0.0, f64::max);
    let holding = scores.iter().filter(|score| score.within >= WITHIN).count();
    [
        cases.len().to_string(),
        percent(1.0 - scores.len() as f64 / cases.len() as f64),
        percent(holding as f64 / scores.len() as f64),
        percent(median(errors)),
        percent(worst),
        format!("{:.2}", median(scores.iter().map(|score| score.width).collect())),
    ]
}
