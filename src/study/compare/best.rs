//! Which step size and estimator suit a learner's budget.

use super::findings::Estimate;
use super::result::{BestStepSize, ComparisonSettings, Learner, Row};

/// `ranked` are the rows of the learner's environment from the best on, and begin at `first_row` of the comparison.
pub(super) fn best_step_size(
    learner: &Learner,
    options: &ComparisonSettings,
    ranked: &[(Row, &Estimate)],
    first_row: usize,
) -> Option<BestStepSize> {
    if options.alpha.len() + options.decay.len() < 2 {
        return None;
    }
    let find = |is_wanted: fn(&Row) -> bool| {
        ranked.iter().position(|(row, _)| row.learner == *learner && is_wanted(row))
    };
    let plain = find(|row| row.estimator.is_plain())?;
    let extrapolated = find(Row::is_extrapolated);
    let is_at_edge = match (&options.alpha[..], ranked[plain].0.step_size.parse::<f64>()) {
        (&[smallest, .., largest], Ok(alpha)) => alpha == smallest || alpha == largest,
        _ => false,
    };
    let rmse = |position: usize| &ranked[position].1.metrics.rmse;
    Some(BestStepSize {
        plain_row: first_row + plain,
        is_at_edge,
        extrapolated_row: extrapolated.map(|position| first_row + position),
        extrapolated_less_plain: extrapolated.map(|position| rmse(position).less(rmse(plain))),
    })
}
