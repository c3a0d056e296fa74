//! Holding the predicted bias against the measured one.

use super::{Level, ModelFacts, Trial};
use crate::estimate::student_quantile;
use crate::linalg::sort_by_number;
use crate::message::two_digits;
use crate::study::warnings::alphas;
use crate::study::{Status, Warning, WarningKind};

/// The chance that pure noise passes for a disagreement somewhere, over all entries and step sizes.
const FALSE_ALARM_RATE: f64 = 0.01;
/// One entry in ten may be outside its uncertainty, but hardly any is outside this many times as much.
const UNCERTAINTIES: f64 = 3.0;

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
    let found: Vec<Disagreement> =
        levels.iter().flat_map(|level| disagreements(&trial.assessment.status, level, t)).collect();
    let size = |own: &Disagreement| (own.predicted - own.measured).abs();
    let worst = found.iter().max_by(|a, b| size(a).total_cmp(&size(b)))?;

    let mut entries: Vec<usize> = found.iter().map(|own| own.entry).collect();
    sort_by_number(&mut entries, |&entry| if entry == worst.entry { -1.0 } else { entry as f64 });
    entries.dedup();
    let mut step_sizes: Vec<f64> = found.iter().map(|own| own.alpha).collect();
    step_sizes.dedup();
    let cause = if facts.subject.problem.algorithm.is_averaged_greedy() {
        "It takes the greedy actions to have settled, so quote"
    } else {
        "Quote"
    };
    Some(WarningKind::PredictionDisagrees.with_message(format!(
        "At {} the predicted bias of {} is off: at α = {:?} the first has {}, and {} ± {} is measured. {cause} the measured bias.",
        alphas(step_sizes),
        facts.subject.list_entries(&entries),
        worst.alpha,
        two_digits(worst.predicted),
        two_digits(worst.measured),
        two_digits(worst.stderr)
    )))
}

/// The entries that are ok and have |predicted − measured| > t · standard error + 3 · uncertainty.
fn disagreements(status: &[Status], level: &Level, t: f64) -> Vec<Disagreement> {
    let (Some(predictions), Some(uncertainties)) =
        (&level.predicted_bias, &level.explanation.uncertainty)
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for entry in Status::Ok.positions_in(status) {
        let (Some(predicted), Some(uncertainty), Some(measured), Some(stderr)) =
            (predictions[entry], uncertainties[entry], level.bias[entry], level.bias_stderr[entry])
        else {
            continue;
        };
        let allowed = t * stderr + UNCERTAINTIES * uncertainty;
        if (predicted - measured).abs() > allowed {
            found.push(Disagreement { entry, alpha: level.alpha, predicted, measured, stderr });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mdp::Mdp;
    use crate::study::{RunOptions, run};

    #[test]
    fn only_a_prediction_that_is_far_outside_its_uncertainty_disagrees() {
        let options =
            RunOptions { alpha: Some(vec![0.05]), steps: Some(500_000), ..RunOptions::default() };
        let mut result = run(&Mdp::load("machine").unwrap(), &options).unwrap();
        assert!(disagreements(&result.status, &result.levels[0], 4.0).is_empty());
        let predicted = &mut result.levels[0].predicted_bias.as_mut().unwrap()[0];
        *predicted = predicted.map(|bias| 1.5 * bias);
        let found = disagreements(&result.status, &result.levels[0], 4.0);
        assert_eq!(found.iter().map(|own| own.entry).collect::<Vec<_>>(), [0]);
    }
}
