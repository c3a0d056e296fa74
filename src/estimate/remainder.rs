//! Intervals from bare averages, where those follow a clean power of α.
//!
//! Let dⱼ be the difference between the averages at neighbouring step sizes. A bias ∝ α^p makes dⱼ₊₁ a known multiple of dⱼ,
//! and the *residual* is what that leaves. No function of the averages can see a bias that is flat in α, so the test must
//! also fail where noise leaves the residual open: that is where such biases hide.

use super::auto::AUTO_LEVELS;
use super::summary::TAIL;
use super::{Samples, Summary, student_quantile};
use crate::linalg::l2_norm;

/// That of a smooth bias, of a tie, and of V = 0.
const POWERS: [f64; 3] = [1.0, 0.5, 2.0];
/// The first residual may be this share of its difference, at step sizes in ratio 2. That is an exponent off by 0.14. A term
/// of the next order makes the second residual twice as large.
const MAX_RESIDUAL: f64 = 0.2;
/// The standard errors that count as noise.
const NOISE: f64 = 2.0;
/// In a smooth recursion, step sizes that share their random numbers have nearly the same noise. That of their difference is
/// then below this share of each one's.
const MAX_UNSHARED_NOISE: f64 = 0.3;
/// An action gap that crosses the noise below the smallest step size leaves no trace in the samples, so this share of the
/// correction is never trusted. With the next, it gives the coverage in docs/accuracy.md.
const CORRECTION_SHARE: f64 = 0.5;
/// How many times the disagreement between the extrapolations from neighbouring pairs of step sizes counts.
const DISAGREEMENTS: f64 = 1.5;

/// Why bare averages have no intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoInterval {
    OneReplica,
    FewStepSizes,
    NoCleanPower,
}

/// By coordinate, around some estimate.
pub(super) struct Margins {
    /// For the bias that may be left.
    pub remainder: Vec<f64>,
    pub noise: Vec<f64>,
}

/// The margins around `estimate` within which all coordinates' limits lie with a chance of 95%. Only the `judged` coordinates
/// decide whether there are any, and each margin comes from its own coordinate alone.
pub(super) fn margins(
    samples: &Samples,
    estimate: &[f64],
    judged: &[usize],
) -> Result<Margins, NoInterval> {
    let t = student_quantile(TAIL / estimate.len() as f64, samples.replicas());
    let t = t.ok_or(NoInterval::OneReplica)?;
    let levels = samples.step_sizes().len().min(AUTO_LEVELS);
    let alphas = &samples.step_sizes().as_slice()[..levels];
    if levels < 3 {
        return Err(NoInterval::FewStepSizes);
    }
    let norm = Norm::new(samples, judged);
    let power = POWERS.into_iter().find(|&power| follows(samples, alphas, power, &norm));
    let power = power.ok_or(NoInterval::NoCleanPower)?;

    let growth = |level: usize| (alphas[level + 1] / alphas[level]).powf(power);
    let from_pair = |level: usize| {
        let weight = 1.0 / (growth(level) - 1.0);
        samples.combine(level, &[1.0 + weight, -weight])
    };
    let extrapolations: Vec<Summary> = (0..levels - 1).map(from_pair).collect();
    let plain = samples.combine(0, &[1.0]).mean;
    let floors = samples.rounding_floors();
    let mut margins = Margins { remainder: Vec::new(), noise: Vec::new() };
    for i in 0..estimate.len() {
        let of_pair = |level: usize| extrapolations[level].mean[i];
        let near = (of_pair(1) - of_pair(0)).abs();
        // A term of the next order would make it twice the other.
        let far = if levels > 3 { (of_pair(2) - of_pair(1)).abs() / growth(1) } else { 2.0 * near };
        margins.remainder.push(
            (estimate[i] - of_pair(0)).abs()
                + CORRECTION_SHARE * (of_pair(0) - plain[i]).abs()
                + DISAGREEMENTS * (near + far)
                + floors[i] * (growth(0) + 1.0) / (growth(0) - 1.0),
        );
        margins.noise.push(t * extrapolations[0].noise(i));
    }
    Ok(margins)
}

/// Whether the averages at these `alphas` are those of a bias ∝ α^`power`.
fn follows(samples: &Samples, alphas: &[f64], power: f64, norm: &Norm<'_>) -> bool {
    let rise = |level: usize| alphas[level + 1].powf(power) - alphas[level].powf(power);
    let differences: Vec<Summary> =
        (0..alphas.len() - 1).map(|level| samples.combine(level, &[-1.0, 1.0])).collect();
    // A bias that does not stand out of the noise is covered by it, whatever its power.
    let is_within_noise = |(level, difference): (usize, &Summary)| {
        norm.size(difference) <= NOISE * norm.of_unit() * rise(level) / rise(0)
    };
    if power == POWERS[0] && differences.iter().enumerate().all(is_within_noise) {
        return true;
    }

    let shares_noise = norm.noise(&differences[0]) <= MAX_UNSHARED_NOISE * norm.of_unit();
    for level in 0..alphas.len() - 2 {
        let ratio = rise(level + 1) / rise(level);
        let residual = samples.combine(level, &[ratio, -1.0 - ratio, 1.0]);
        let size = norm.size(&residual);
        let noise = NOISE * norm.noise(&residual);
        let size =
            if shares_noise { (size * size - noise * noise).max(0.0).sqrt() } else { size + noise };
        // Between close step sizes every power looks like any other.
        let spacing =
            ((alphas[level + 2] / alphas[level]).log2() / 2.0).min(1.0) * ratio / power.exp2();
        let allowed = MAX_RESIDUAL * (level + 1) as f64 * spacing * norm.size(&differences[level]);
        if size > allowed {
            return false;
        }
    }
    true
}

/// The L2 norm over the judged coordinates, each in units of its average's standard error.
struct Norm<'a> {
    judged: &'a [usize],
    units: Vec<f64>,
}

impl<'a> Norm<'a> {
    fn new(samples: &Samples, judged: &'a [usize]) -> Self {
        let plain = samples.combine(0, &[1.0]);
        let mut units = samples.rounding_floors();
        for (i, unit) in units.iter_mut().enumerate() {
            *unit = unit.max(plain.noise(i)).max(f64::MIN_POSITIVE);
        }
        Self { judged, units }
    }

    fn of_unit(&self) -> f64 {
        (self.judged.len() as f64).sqrt()
    }

    fn size(&self, summary: &Summary) -> f64 {
        l2_norm(self.judged.iter().map(|&i| summary.mean[i] / self.units[i]))
    }

    fn noise(&self, summary: &Summary) -> f64 {
        l2_norm(self.judged.iter().map(|&i| summary.noise(i) / self.units[i]))
    }
}
