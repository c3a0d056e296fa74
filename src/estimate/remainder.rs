//! A heuristic bound on the bias that an estimate has left.

use super::auto::Triple;
use super::weights::{amplification, weights};
use super::{EstimateError, Samples};
use crate::linalg::sup_norm;

/// The slowest leftover to expect is that of a tie, ∝ √α.
const SLOWEST: f64 = 0.5;
/// A gap that crosses the noise below the smallest step size leaves no trace in the samples, so this
/// share of the correction is never trusted. With the next, it gives the coverage in docs/accuracy.md.
const CORRECTION_SHARE: f64 = 0.3;
/// The share that counts of the error which the disagreement between extrapolants implies.
const DISAGREEMENT_SHARE: f64 = 0.75;
/// Errors spread between coordinates, and one coordinate's own terms can vanish by chance. So each takes
/// this share from the largest of all, and the rest from its own.
const SHARED: f64 = 0.75;
/// With nothing to compare with, the correction may be short by twice itself, as exponent 1 nearly is on √α.
const UNCHECKED_FACTOR: f64 = 2.0;

/// For the estimate that removes `exponents`; `None` for a single step size.
pub(super) fn remainder(
    samples: &Samples,
    exponents: &[f64],
    judged: &[usize],
) -> Result<Option<Vec<f64>>, EstimateError> {
    let alphas = samples.step_sizes().as_slice();
    if alphas.len() == 1 {
        return Ok(None);
    }
    let extrapolant = |first: usize, exponents: &[f64]| -> Result<Vec<f64>, EstimateError> {
        Ok(samples
            .combine(first, &weights(&alphas[first..=first + exponents.len()], exponents)?)
            .mean)
    };
    let distance = |a: Vec<f64>, b: Vec<f64>| {
        a.iter().zip(b).map(|(a, b)| (a - b).abs()).collect::<Vec<f64>>()
    };
    // A leftover ∝ α^q makes the same extrapolation one step size up differ by (r^q − 1) times the error.
    let implied_error =
        |first: usize, exponents: &[f64], q: f64| -> Result<Vec<f64>, EstimateError> {
            let ratio = (alphas[first + exponents.len() + 1] / alphas[first])
                .powf(1.0 / (exponents.len() + 1) as f64);
            let factor =
                (alphas[0] / alphas[first]).powf(q) / (ratio.powf(q) - 1.0).max(f64::EPSILON);
            Ok(distance(extrapolant(first, exponents)?, extrapolant(first + 1, exponents)?)
                .iter()
                .map(|d| factor * d)
                .collect())
        };

    let correction = distance(extrapolant(0, exponents)?, extrapolant(0, &[])?);
    let (own, shared): (Vec<f64>, f64) = match exponents {
        // A bias that turns can have nearly equal values at two step sizes, so the next pair counts too.
        [] => {
            let near = implied_error(0, &[], SLOWEST)?;
            let far = implied_error(usize::from(alphas.len() > 2), &[], SLOWEST)?;
            (near.iter().zip(far).map(|(near, far)| near.max(far)).collect(), 1.0)
        }
        [_] if alphas.len() == 2 => {
            (correction.iter().map(|c| UNCHECKED_FACTOR * c).collect(), 1.0)
        }
        [lead, ..] => {
            // After √α, what is left is ∝ α. After α, it grows as the samples do. A steeper exponent corrects
            // little, and any slower term may lie beneath it.
            let observed =
                Triple::all(samples, judged).first().map_or(SLOWEST, |triple| triple.exponent);
            let (q, correction) = match *lead {
                ..=SLOWEST => (1.0, correction),
                ..=1.0 => (observed.clamp(SLOWEST, 1.0), correction),
                _ => (SLOWEST, implied_error(0, &[], 1.0)?),
            };
            let implied = implied_error(0, &exponents[..exponents.len().min(alphas.len() - 2)], q)?;
            (
                implied
                    .iter()
                    .zip(&correction)
                    .map(|(implied, c)| DISAGREEMENT_SHARE * implied + CORRECTION_SHARE * c)
                    .collect(),
                SHARED,
            )
        }
    };
    let largest = sup_norm(judged.iter().map(|&i| own[i]));
    let gain = amplification(&weights(&alphas[..=exponents.len()], exponents)?);
    Ok(Some(
        own.iter()
            .zip(samples.rounding_floors())
            .map(|(own, floor)| own + shared * (largest - own).max(0.0) + gain * floor)
            .collect(),
    ))
}
