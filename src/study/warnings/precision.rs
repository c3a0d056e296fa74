//! Whether double precision can tell a model's values apart.

use crate::linalg::sup_norm;
use crate::mdp::best_two;
use crate::message::two_digits;
use crate::study::subject::Subject;
use crate::study::{Warning, WarningKind};

/// Values tie within 10⁻¹² of their size, and TD errors below 10⁻¹¹ of it count as rounding. A difference needs to be a
/// hundred times that for neither to matter.
const RESOLVED: f64 = 1e-9;
/// Rewards this close, relative to their size, are the same but for rounding, as 0.1 + 0.2 and 0.3 are.
const SAME: f64 = 8.0 * f64::EPSILON;

/// Warns if the optimal actions' noise, or the whole range of their rewards, is lost beside their values.
pub(in crate::study) fn precision_warning(subject: &Subject<'_>) -> Option<Warning> {
    let dynamics = subject.mdp.dynamics();
    let q = subject.mdp.q_star();
    let mut optimal = Vec::new();
    for row in dynamics.rows() {
        let top = q[best_two(q, row.clone()).0];
        optimal.extend(row.filter(|&entry| q[entry] == top));
    }
    // Each is a difference that matters, and the size of the value that it is a difference in.
    let mut differences = Vec::new();
    let mut lowest = f64::INFINITY;
    let mut highest = f64::NEG_INFINITY;
    for &entry in &optimal {
        let outcomes = dynamics.outcomes(entry);
        differences
            .push((sup_norm(outcomes.iter().map(|o| o.noise.variance().sqrt())), q[entry].abs()));
        for outcome in outcomes {
            lowest = lowest.min(outcome.reward);
            highest = highest.max(outcome.reward);
        }
    }
    if highest - lowest > SAME * highest.abs() {
        differences.push((highest - lowest, sup_norm(optimal.iter().map(|&entry| q[entry]))));
    }
    let (difference, size) = differences
        .into_iter()
        .find(|&(difference, size)| difference > 0.0 && difference < RESOLVED * size)?;
    Some(WarningKind::Imprecise.with_message(format!(
        "Rewards differ by {} where Q* is {}, which double precision hardly resolves, so the bias may be wrong. \
         If episodes never end, subtract what the rewards have in common: that leaves the bias as it is.",
        two_digits(difference),
        two_digits(size)
    )))
}
