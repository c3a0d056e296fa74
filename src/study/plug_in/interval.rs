//! Intervals around the plug-in estimate Q̂ that hold for all entries at once.
//!
//! With B = γ P Dv − I of the empirical MDP, and ξ the mean observed TD error at the true fixed point Q,
//!
//! ```text
//! Q̂ − Q = −B⁻¹ (ξ − γ P b),    b = v(Q) − v(Q̂) − Dv (Q − Q̂).
//! ```
//!
//! The half-width is z standard errors for the normal part of ξ, plus −B⁻¹ applied to bounds on the rest: on the skewness
//! of ξ, and on b. For Q-learning, b is what the action that looks best may lose against the one that is best.

use super::standard_errors::{StandardErrors, standard_errors};
use crate::estimate::{Moments, TAIL, scales, student_quantile};
use crate::linalg::{IllConditioned, sup_norm};
use crate::mdp::{EmpiricalMdp, best_two};
use crate::theory::Linearised;

/// The usual least number of samples for a normal approximation of their mean.
pub(in crate::study) const MIN_VISITS: f64 = 30.0;
/// An entry has no interval if it takes more than this share of its value from states in which nothing was tried.
const MAX_UNKNOWN_SHARE: f64 = 0.01;
/// What rounding may leave in one entry's Bellman equation, relative to the values: a few ulps for each of its terms.
const ROUNDING: f64 = 256.0 * f64::EPSILON;

#[derive(Clone, Copy)]
pub(super) struct Margin {
    pub stderr: f64,
    pub half_width: f64,
}

/// For each entry of the empirical MDP. `linearised` is at the method's fixed point in that MDP.
pub(super) fn margins(
    empirical: &EmpiricalMdp,
    linearised: &Linearised<'_>,
) -> Result<Vec<Option<Margin>>, IllConditioned> {
    let dynamics = &empirical.dynamics;
    let table = &linearised.problem.fixed_point;
    let targets: Vec<Moments> =
        (0..table.len()).map(|entry| empirical.targets(entry, &linearised.values)).collect();
    let own: Vec<f64> = targets.iter().map(|own| own.deviation() / own.count.sqrt()).collect();
    let errors = standard_errors(linearised, &own)?;
    // Bonferroni's correction shares the 5% among the entries.
    let samples = errors.freedom.map_or(usize::MAX, |freedom| freedom + 1);
    let z = student_quantile(TAIL / table.len() as f64, samples).ok_or(IllConditioned)?;

    let skewness = skewness_allowances(&targets, z);
    let losses = greedy_losses(linearised, &errors, &skewness, z);
    let sizes = scales(table.iter().copied());
    let mut allowances = skewness;
    for (entry, allowance) in allowances.iter_mut().enumerate() {
        *allowance += dynamics.discounted(entry, |state| losses[state]) + ROUNDING * sizes[entry];
    }
    let allowances = linearised.response(&allowances)?;

    // A state in which nothing was tried counts as 0, and may be worth as much as any other.
    let unknown: Vec<f64> =
        empirical.unknown_shares.iter().map(|share| dynamics.discount * share).collect();
    let unknown = linearised.response(&unknown)?;
    let largest_value = sup_norm(table.iter().copied());

    let mut margins = Vec::new();
    for entry in 0..table.len() {
        let stderr = errors.of_entries[entry];
        let half_width =
            z * stderr + allowances[entry].abs() + unknown[entry].abs() * largest_value;
        let is_known =
            targets[entry].count >= MIN_VISITS && unknown[entry].abs() <= MAX_UNKNOWN_SHARE;
        margins.push(is_known.then_some(Margin { stderr, half_width }));
    }
    Ok(margins)
}

/// For each entry, (2z² + 1)/6 · |μ₃|/(σ² N). This is the first term by which a quantile of the Studentised mean of N
/// targets differs from the normal one (Hall, "The Bootstrap and Edgeworth Expansion", 1992, section 2.6).
///
/// |μ₃|/σ² is about the size of a rare outcome. One that was never drawn leaves no trace in the moments, so that size is
/// taken to be at least the standard deviation of the noisiest entry.
fn skewness_allowances(targets: &[Moments], z: f64) -> Vec<f64> {
    let least_sizes = scales(targets.iter().map(Moments::deviation));
    let mut allowances = Vec::new();
    for (target, least_size) in targets.iter().zip(least_sizes) {
        let observed_size = (target.cubes / target.squares).abs();
        // It is 0/0 without noise, and cubes overflow before squares do.
        let size =
            if observed_size.is_finite() { observed_size.max(least_size) } else { least_size };
        allowances.push((2.0 * z * z + 1.0) / 6.0 * size / target.count);
    }
    allowances
}

/// For each state, |b| when every action gains on the best one as much as the error of their gap allows.
fn greedy_losses(
    linearised: &Linearised<'_>,
    errors: &StandardErrors,
    skewness: &[f64],
    z: f64,
) -> Vec<f64> {
    let problem = linearised.problem;
    let mut losses = Vec::new();
    for (state, row) in problem.dynamics.rows().enumerate() {
        let best = best_two(&problem.fixed_point, row.clone()).0;
        let mut raised_row = Vec::new();
        let mut linear_value = linearised.values[state];
        for entry in row {
            let gain = if entry == best {
                0.0
            } else {
                z * errors.of_gaps[entry] + skewness[entry] + skewness[best]
            };
            raised_row.push(problem.fixed_point[entry] + gain);
            linear_value += linearised.slopes[entry] * gain;
        }
        losses.push((problem.backup(state, &raised_row) - linear_value).abs());
    }
    losses
}
