//! Which step size and estimator suit a learner's budget.

use super::ComparisonSettings;
use super::findings::{Estimate, Findings};
use super::metric::Metric;
use super::result::{BestStepSize, Estimator, Learner, Row};
use crate::linalg::sort_by_number;

/// The estimates of a cell that get a row, from the best on. Of the extrapolations that begin at one step size, that is the
/// best. One that kept the plain average stands only if all did.
pub(super) fn estimates_with_rows(findings: &Findings, metric: Metric) -> Vec<Estimate> {
    let mut all: Vec<Estimate> =
        findings.estimates.iter().map(|own| own.completed(findings.distance_to_q_star)).collect();
    sort_by_number(&mut all, |estimate| estimate.error(metric));
    let stands = |(position, estimate): &(usize, &Estimate)| {
        let is_rival = |other: &Estimate| {
            other.estimator == estimate.estimator && other.step_size == estimate.step_size
        };
        let best_extrapolated =
            all.iter().position(|other| is_rival(other) && !other.exponents.is_empty());
        best_extrapolated.or(all.iter().position(is_rival)) == Some(*position)
    };
    all.iter().enumerate().filter(stands).map(|(_, estimate)| estimate.clone()).collect()
}

/// Among a cell's `estimates`, from the best on: the best extrapolation, or else the best attempt at one.
pub(super) fn best_extrapolation(estimates: &[Estimate]) -> Option<&Estimate> {
    let extrapolated = estimates.iter().find(|estimate| !estimate.exponents.is_empty());
    extrapolated.or(estimates.iter().find(|estimate| estimate.estimator == Estimator::Extrapolated))
}

/// `ranked` are the rows of the learner's environment from the best on by this `metric`, and begin at `first_row` of the
/// comparison.
pub(super) fn best_step_size(
    learner: &Learner,
    options: &ComparisonSettings,
    metric: Metric,
    ranked: &[(Row, &Estimate)],
    first_row: usize,
) -> Option<BestStepSize> {
    if options.alpha.len() + options.decay.len() < 2 {
        return None;
    }
    let row = |position: usize| &ranked[position].0;
    let own = (0..ranked.len()).filter(|&position| row(position).learner == *learner);
    let plain: Vec<usize> = own.clone().filter(|&i| row(i).estimator.is_plain()).collect();
    let extrapolated: Vec<usize> = own.filter(|&i| row(i).is_extrapolated()).collect();
    let &best_plain = plain.first()?;
    let is_at_edge = match (&options.alpha[..], row(best_plain).step_size.parse::<f64>()) {
        (&[smallest, .., largest], Ok(alpha)) => alpha == smallest || alpha == largest,
        _ => false,
    };
    let difference = |one: usize, other: usize| {
        let size = |position: usize| Some(ranked[position].1.metrics.get(metric)?.size());
        Some(size(one)?.less(&size(other)?))
    };
    let improves = |&&position: &&usize| {
        let start = plain.iter().find(|&&i| row(i).step_size == row(position).step_size);
        start.and_then(|&start| difference(position, start)?.upper).is_some_and(|end| end < 0.0)
    };
    Some(BestStepSize {
        plain_row: first_row + best_plain,
        is_at_edge,
        extrapolated_row: extrapolated.first().map(|position| first_row + position),
        extrapolated_less_plain: extrapolated.first().and_then(|&i| difference(i, best_plain)),
        improving_row: extrapolated.iter().find(improves).map(|position| first_row + position),
    })
}
