//! The control variate that sharpens a measurement of bias. It uses the model, so it must never
//! enter an estimate of Q.

use super::Linearised;
use crate::linalg::IllConditioned;

/// H⁻¹ (c̄ − (θ_N − θ₀)/(αN)), to be added to θ̄ − θ*.
///
/// c̄ is the window's mean of δ*, the TD error at the fixed point, placed at the updated entry.
/// It has mean zero under any policy, and so has θ_N − θ₀ once the learner is stationary. To first
/// order the two account for all the noise in θ̄, so what is left has a variance smaller by a
/// factor of order α.
///
/// The `innovation` is N times the bracket.
///
/// Any fixed matrix may stand for H without adding bias. Here it is diag(μ) B with the measured
/// Nμ = `visits`, the mean over replicas, which also suits a policy that noise keeps switching.
/// Entries whose `visits` are zero are left out.
pub(crate) fn control_variate(
    linearised: &Linearised<'_>,
    innovation: &[f64],
    visits: &[f64],
) -> Result<Vec<f64>, IllConditioned> {
    let push: Vec<f64> = innovation
        .iter()
        .zip(visits)
        .map(|(sum, &n)| if n > 0.0 { -sum / n } else { 0.0 })
        .collect();
    linearised.response(&push)
}
