//! Holding the predicted bias against the measured one.

use std::ops::Range;

use super::{Level, ModelFacts, Trial};
use crate::estimate::student_quantile;
use crate::linalg::sup_norm;
use crate::study::advice::rough;
use crate::study::warning::alphas;
use crate::study::{Status, Warning, WarningKind};

/// The chance that pure noise passes for a disagreement somewhere, over all entries and step sizes.
const FALSE_ALARM_RATE: f64 = 0.01;
/// The share of the largest bias in its state by which an entry's prediction may be off. On random models the closure
/// stays within it, though it is 25% off in L2 norm at worst.
const STATE_SHARE: f64 = 0.5;
/// Errors spread between states, so each may also be off by this share of the largest bias of all.
const TABLE_SHARE: f64 = 0.03;
/// The closure's quadrature leaves about this share of the iterates' standard deviation, which shows where the bias is 0.
const QUADRATURE_ERROR: f64 = 0.01;

struct Disagreement {
    entry: usize,
    alpha: f64,
    predicted: f64,
    measured: f64,
    stderr: f64,
}

pub(super) fn disagreement_warning(
    facts: ModelFacts<'_>,
    trial: &Trial,
    levels: &[Level],
) -> Option<Warning> {
    let tests = Status::Ok.positions_in(&trial.assessment.status).len() * levels.len();
    let t = student_quantile(FALSE_ALARM_RATE / tests.max(1) as f64, trial.settings.replicas)?;
    let found: Vec<Disagreement> = levels
        .iter()
        .flat_map(|level| disagreements(facts, &trial.assessment.status, level, t))
        .collect();
    let size = |own: &Disagreement| (own.predicted - own.measured).abs();
    let worst = found.iter().max_by(|a, b| size(a).total_cmp(&size(b)))?;

    let mut entries: Vec<usize> = found.iter().map(|own| own.entry).collect();
    entries.sort_unstable_by_key(|&entry| (entry != worst.entry, entry));
    entries.dedup();
    let mut step_sizes: Vec<f64> = found.iter().map(|own| own.alpha).collect();
    step_sizes.dedup();
    Some(WarningKind::PredictionDisagrees.saying(format!(
        "At {} the predicted bias of {} differs from the measured one by more than their errors. For the first, at α = {:?}, \
         {} is predicted and {} ± {} is measured. The theory is an approximation: quote the measured bias.",
        alphas(step_sizes),
        facts.subject.list_entries(&entries),
        worst.alpha,
        rough(worst.predicted),
        rough(worst.measured),
        rough(worst.stderr)
    )))
}

/// The entries that are ok and have |predicted − measured| > t · standard error + the prediction's allowed error.
fn disagreements(
    facts: ModelFacts<'_>,
    status: &[Status],
    level: &Level,
    t: f64,
) -> Vec<Disagreement> {
    let compared = |entry: usize| {
        (status[entry] == Status::Ok).then_some(Disagreement {
            entry,
            alpha: level.alpha,
            predicted: level.predicted_bias.as_ref()?[entry]?,
            measured: level.bias[entry]?,
            stderr: level.bias_stderr[entry]?,
        })
    };
    let largest_bias = |entries: Range<usize>| {
        sup_norm(entries.filter_map(compared).flat_map(|own| [own.predicted, own.measured]))
    };
    // An entry alone has the stationary variance α E[δ²]/2.
    let variance =
        facts.linearised.map_or(0.0, |linearised| sup_norm(linearised.variances.iter().copied()));
    let deviation = (level.alpha * variance / 2.0).sqrt();
    let floor = (TABLE_SHARE * largest_bias(0..status.len())).max(QUADRATURE_ERROR * deviation);

    let mut found = Vec::new();
    for row in facts.subject.problem.dynamics.rows() {
        let allowed = STATE_SHARE * largest_bias(row.clone()) + floor;
        for own in row.filter_map(compared) {
            if (own.predicted - own.measured).abs() > t * own.stderr + allowed {
                found.push(own);
            }
        }
    }
    found
}
