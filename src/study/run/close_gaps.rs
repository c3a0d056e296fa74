//! Naming `with averaged-greedy` where close action gaps limit the extrapolation.

use super::Trial;
use crate::linalg::l2_norm;
use crate::study::predict::theory::Theory;
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Change, Suggestion};
use crate::study::{Regime, Status, Warning, WarningKind};

/// An extrapolation that cuts the error this much leaves little to gain.
const GOOD_CUT: f64 = 10.0;
/// An error of this many standard errors is bias, and not noise.
const SIGNAL_TO_NOISE: f64 = 3.0;

/// Adds the advice to the warning about the gaps, or adds such a warning.
pub(super) fn advise_averaged_greedy(
    warnings: &mut Vec<Warning>,
    subject: &Subject<'_>,
    theory: &Theory,
    trial: &Trial,
) {
    let Some(suggestion) = suggestion(subject, theory, trial) else { return };
    let is_about_gaps = |warning: &Warning| {
        matches!(warning.kind, WarningKind::NearlyTiedActions | WarningKind::TiedActions)
    };
    if let Some(warning) = warnings.iter_mut().find(|warning| is_about_gaps(warning)) {
        *warning = warning.clone().with_suggestion(suggestion);
        return;
    }
    let largest = trial.settings.alpha[trial.settings.alpha.len() - 1];
    let warning = WarningKind::NearlyTiedActions.with_message(format!(
        "In {} the noise in Q reaches the action gap.",
        subject.list_states(&theory.contested_states(largest))
    ));
    warnings.push(warning.with_suggestion(suggestion));
}

fn suggestion(subject: &Subject<'_>, theory: &Theory, trial: &Trial) -> Option<Suggestion> {
    let Trial { settings, assessment, .. } = trial;
    let averaged = subject.problem.algorithm.clone().with("averaged-greedy").ok()?;
    let verdict = assessment.verdict?;
    let stderr = assessment.extrapolated.stderr.as_ref()?;
    let noise =
        l2_norm(Status::Ok.positions_in(&assessment.status).iter().map(|&entry| stderr[entry]));
    let is_limited = settings.alpha.len() > 1
        && theory.regime(*settings.alpha.last()?) == Some(Regime::Crossover)
        && verdict.plain_error < GOOD_CUT * verdict.extrapolated_error
        && verdict.extrapolated_error > SIGNAL_TO_NOISE * noise;
    is_limited.then(|| {
        Suggestion::new(
            "Close gaps limit the extrapolation; try {}.",
            Change::set("algorithm", averaged.to_string()),
        )
    })
}
