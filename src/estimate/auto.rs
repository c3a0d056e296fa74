//! Choosing the exponents from the samples alone.
//!
//! The bias is αV while all action gaps are clear of the noise. Each gap then adds a term that sets in
//! faster than any power and later grows like √α. So the observed exponent can be anything, and is unsafe
//! to use raw: a small one makes the weights explode. Too large an exponent only removes too little.

use super::weights::weights;
use super::{Samples, Summary};
use crate::linalg::l2_norm;

/// Three step sizes make the estimate, and a fourth checks it. A third exponent gains little, and
/// loses much when the largest step size is in another regime.
pub(super) const AUTO_LEVELS: usize = 4;
/// A difference counts as real at three times the norm of its standard errors. Pure noise gives
/// about one, and passes three about 1% of the time when a single coordinate dominates.
const SIGNAL_TO_NOISE: f64 = 3.0;
/// A correction is worth making at twice the noise that it stands against.
const WORTHWHILE: f64 = 2.0;
/// Successive differences more than 45° apart follow no common trend.
const MIN_COSINE: f64 = 0.7;
/// A pure power makes them parallel, here within 6°.
const CLEAN_COSINE: f64 = 0.995;
/// The powers that are taken at their word when every triple is clean and observes an exponent in
/// this range: ½ for ties, whose next term raises it, and 2 for V = 0.
const PURE_POWERS: [(f64, [f64; 2]); 2] = [(0.5, [0.4, 0.7]), (2.0, [1.9, 2.1])];
/// Above this, a gap's term is setting in, and exponent 1 would overshoot. The α² of a smooth bias
/// stays below it at the usual step sizes.
const ONSET: f64 = 1.2;
/// Above this, the differences are nearly all onset, and say nothing about the bias beneath it.
const STEEP: f64 = 1.75;

/// The exponents to remove, judged on the given coordinates.
pub(super) fn choose_exponents(samples: &Samples, judged: &[usize]) -> Result<Vec<f64>, Fallback> {
    let alphas = samples.step_sizes().as_slice();
    if alphas.len() == 1 {
        return Err(Fallback::OneStepSize);
    }
    if judged.is_empty() {
        return Err(Fallback::NothingConverged);
    }
    let floors = samples.rounding_floors();
    let size = |summary: &Summary| {
        l2_norm(judged.iter().map(|&i| (summary.mean[i].abs() - floors[i]).max(0.0)))
    };
    let noise = |summary: &Summary| l2_norm(judged.iter().map(|&i| summary.noise(i)));
    let difference = samples.combine(0, &[-1.0, 1.0]);
    if size(&difference) <= SIGNAL_TO_NOISE * noise(&difference) {
        return Err(Fallback::WithinNoise);
    }

    let lead = leading_exponent(&Triple::all(samples, judged))?;
    // What removing `exponents` changes, beside removing all but the last `added` of them.
    let change = |exponents: &[f64], added: usize| {
        let [mut more, fewer] = [exponents, &exponents[..exponents.len() - added]]
            .map(|exponents| weights(&alphas[..=exponents.len()], exponents).ok());
        for (more, fewer) in more.iter_mut().flatten().zip(fewer?) {
            *more -= fewer;
        }
        Some(samples.combine(0, &more?))
    };
    let both = [lead, lead + lead.min(1.0)];
    let has_second = alphas.len() > 2
        && change(&both, 1).is_some_and(|term| size(&term) > WORTHWHILE * noise(&term));
    let exponents = &both[..1 + usize::from(has_second)];
    let correction = change(exponents, exponents.len()).ok_or(Fallback::TooClose)?;
    if size(&correction) <= WORTHWHILE * noise(&samples.combine(0, &[1.0])) {
        return Err(Fallback::NothingToGain);
    }
    Ok(exponents.to_vec())
}

fn leading_exponent(triples: &[Triple]) -> Result<f64, Fallback> {
    let Some(first) = triples.first() else { return Ok(1.0) };
    if first.cosine.is_nan() || first.cosine < MIN_COSINE {
        return Err(Fallback::NotMonotone);
    }
    let is_pure = |[low, high]: [f64; 2]| {
        triples
            .iter()
            .all(|triple| triple.cosine >= CLEAN_COSINE && (low..=high).contains(&triple.exponent))
    };
    if let Some(&(power, _)) = PURE_POWERS.iter().find(|(_, range)| is_pure(*range)) {
        return Ok(power);
    }
    // An exponent above 1 that rises as α falls is taken one step further down, where the bias to remove is.
    let rise = triples
        .get(1)
        .filter(|_| first.exponent > 1.0)
        .map_or(0.0, |next| (first.exponent - next.exponent).max(0.0));
    match first.exponent {
        STEEP.. => Err(Fallback::TooSteep),
        observed if observed + rise > ONSET => Ok(1.5),
        _ => Ok(1.0),
    }
}

/// Three neighbouring step sizes, with d₂ = θ̄(α₂) − θ̄(α₁) and d₁ = θ̄(α₃) − θ̄(α₂).
struct Triple {
    /// The p at which a bias ∝ α^p has the observed ⟨d₁, d₂⟩/⟨d₂, d₂⟩, within 0 to 4. In ratio 2 it is the
    /// logarithm of that.
    exponent: f64,
    /// Of the angle between d₁ and d₂.
    cosine: f64,
}

impl Triple {
    /// The one or two among the smallest step sizes.
    fn all(samples: &Samples, judged: &[usize]) -> Vec<Self> {
        (0..samples.step_sizes().len().min(AUTO_LEVELS).saturating_sub(2))
            .map(|first| Self::at(samples, first, judged))
            .collect()
    }

    fn at(samples: &Samples, first: usize, judged: &[usize]) -> Self {
        /// They halve the range down to 4 · 10⁻⁹.
        const BISECTIONS: usize = 30;
        let [d2, d1] = [first, first + 1].map(|level| samples.combine(level, &[-1.0, 1.0]).mean);
        let [norm2, norm1] = [&d2, &d1].map(|d| l2_norm(judged.iter().map(|&i| d[i])));
        let projection: f64 = judged.iter().map(|&i| d1[i] * (d2[i] / norm2)).sum();
        let alphas = &samples.step_sizes().as_slice()[first..];
        // (α₃^p − α₂^p)/(α₂^p − α₁^p) grows with p.
        let ratio = |p: f64| {
            ((alphas[2] / alphas[1]).powf(p) - 1.0) / (1.0 - (alphas[0] / alphas[1]).powf(p))
        };
        let halve = |[low, high]: [f64; 2], _| {
            let middle = (low + high) / 2.0;
            if ratio(middle) < projection / norm2 { [middle, high] } else { [low, middle] }
        };
        Self { exponent: (0..BISECTIONS).fold([0.0, 4.0], halve)[0], cosine: projection / norm1 }
    }
}

/// Why `auto` kept the plain average.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fallback {
    OneStepSize,
    NothingConverged,
    WithinNoise,
    NothingToGain,
    NotMonotone,
    TooSteep,
    TooClose,
}
