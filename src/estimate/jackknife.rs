//! Intervals for statistics of independent replicas, and for paired differences between them.

use serde::{Deserialize, Serialize};

use super::summary::TAIL;
use super::{Summary, student_quantile};
use crate::linalg::sup_norm;

/// Where most replicas have one value, at least this many must have another for an interval to be given.
const LEAST_DIFFERING: usize = 10;
/// The replicas that carry the variance, (Σd²)²/Σd⁴ for deviations d, must be at least this many, or this share of all. With
/// normal values they are a third.
const LEAST_CONTRIBUTING: f64 = 4.0;
const LEAST_CONTRIBUTING_SHARE: f64 = 0.125;
/// The samples whose interval misses are those that show too little of the long tail, so their skewness counts double. An
/// interval for a logarithm allows for most of it already.
const SKEWNESS_FACTOR: f64 = 2.0;
const SKEWNESS_FACTOR_OF_LOGARITHM: f64 = 1.0;

/// A number with its 95% interval. The ends are `None` where too few replicas contribute to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The lower end.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
}

/// How a statistic follows from the mean m of its pseudo-values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Link {
    /// m.
    Mean,
    /// m, of values that cannot be negative.
    Size,
    /// √m, of squares. They are skewed, so the interval is taken for log m.
    Root,
    /// √max(m, 0), of an unbiased estimate of a square that may well be zero.
    ClampedRoot,
}

/// A statistic as its jackknife pseudo-values, R·T(all) − (R − 1)·T(all but one), which can be treated
/// as independent. For a plain mean they are the replicas' own values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statistic {
    pub link: Link,
    pub pseudo_values: Vec<f64>,
    /// Whether an outcome that no replica had could outweigh the interval, so that there is none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    misses_outcomes: bool,
}

/// How far an interval reaches below and above its mean.
#[derive(Clone, Copy)]
struct Margins {
    below: f64,
    above: f64,
}

/// The mean, in units of the largest value, and that unit. The values may be squares already, and their powers overflow.
fn scaled_mean(values: &[f64]) -> (f64, f64) {
    let scale = sup_norm(values.iter().copied()).max(f64::MIN_POSITIVE);
    let summary = Summary::of(values.iter().map(|value| [value / scale]));
    (*summary.mean.first().unwrap_or(&0.0), scale)
}

/// The second, third and fourth central moments of the `values`, in the unit of [`scaled_mean`].
fn moments(values: &[f64]) -> [f64; 3] {
    let (mean, scale) = scaled_mean(values);
    [2, 3, 4].map(|power| {
        values.iter().map(|value| (value / scale - mean).powi(power) / values.len() as f64).sum()
    })
}

/// Whether so few of the `values` carry their variance that they say little about it.
fn have_few_contributions(values: &[f64]) -> bool {
    let count = values.len() as f64;
    let [variance, _, fourth] = moments(values);
    let contributing = count * variance * variance / fourth;
    contributing < LEAST_CONTRIBUTING.min(LEAST_CONTRIBUTING_SHARE * count)
}

/// The Student-t interval of the mean of n `values`. On the side of the longer tail it is wider, by `skewness_factor` times
/// the Cornish-Fisher term (2t² + 1)/6 · skewness · s/n. `None` if nearly all values are the same.
fn margins(values: &[f64], skewness_factor: f64) -> Option<Margins> {
    let t = student_quantile(TAIL, values.len())?;
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let differing = values.iter().filter(|&&value| value != sorted[values.len() / 2]).count();
    if differing < LEAST_DIFFERING && 2 * differing < values.len() {
        return None;
    }

    let count = values.len() as f64;
    let [variance, third, _] = moments(values);
    let deviation = scaled_mean(values).1 * (variance * count / (count - 1.0)).sqrt();
    let skewness = skewness_factor * third / variance.powf(1.5);
    let symmetric = t * deviation / count.sqrt();
    let shift = (2.0 * t * t + 1.0) / 6.0 * skewness * deviation / count;
    Some(Margins { below: symmetric - shift.min(0.0), above: symmetric + shift.max(0.0) })
}

impl Statistic {
    pub fn new(link: Link, pseudo_values: impl IntoIterator<Item = f64>) -> Self {
        Self { link, pseudo_values: pseudo_values.into_iter().collect(), misses_outcomes: false }
    }

    /// The mean of `losses`, each of which could be as large as `worst`. Outcomes that none of n replicas had have a chance of
    /// about 1/n together, so there is an interval only if it allows for worst/n.
    pub fn of_losses(losses: Vec<f64>, worst: f64) -> Self {
        let unseen = worst / losses.len() as f64;
        let misses_outcomes =
            margins(&losses, SKEWNESS_FACTOR).is_none_or(|margins| margins.above < unseen);
        Self { misses_outcomes, ..Self::new(Link::Size, losses) }
    }

    /// The root mean square over coordinates and replicas.
    pub fn rms(errors: &[Vec<f64>]) -> Self {
        Self::new(Link::Root, errors.iter().map(|error| mean_square(error.iter().copied())))
    }

    /// The bias and the standard deviation, each as a root mean square over coordinates, so that their
    /// squares add up to that of [`Self::rms`]. The bias is free of the noise of the mean over replicas.
    /// It takes three replicas.
    pub fn bias_and_deviation(errors: &[Vec<f64>]) -> Option<[Self; 2]> {
        if errors.len() < 3 {
            return None;
        }
        let replicas = errors.len() as f64;
        let mean = Summary::of(errors).mean;
        let spreads: Vec<f64> = errors
            .iter()
            .map(|error| mean_square(error.iter().zip(&mean).map(|(e, m)| e - m)))
            .collect();
        let variance = spreads.iter().sum::<f64>() / (replicas - 1.0);
        // The pseudo-value of the sample variance s² is (R d² − s²)/(R − 2).
        let variances = Self::new(
            Link::Root,
            spreads.iter().map(|d| (replicas * d - variance) / (replicas - 2.0)),
        );
        Some([Self::bias(&Self::rms(errors), &variances), variances])
    }

    /// The bias of errors with this root mean square and this standard deviation: bias² = rms² − sd².
    pub fn bias(rms: &Self, deviation: &Self) -> Self {
        let squares = rms.pseudo_values.iter().zip(&deviation.pseudo_values);
        Self::new(Link::ClampedRoot, squares.map(|(square, variance)| square - variance))
    }

    pub fn value(&self) -> f64 {
        self.at(0.0)
    }

    /// The same statistic, or its negative if that is the positive one.
    pub fn size(&self) -> Self {
        let sign = if self.value() < 0.0 { -1.0 } else { 1.0 };
        let pseudo_values = self.pseudo_values.iter().map(|value| sign * value).collect();
        Self { pseudo_values, ..*self }
    }

    /// The statistic of the first half of the replicas, and that of the others.
    pub fn halves(&self) -> [Self; 2] {
        let (first, second) = self.pseudo_values.split_at(self.pseudo_values.len() / 2);
        [first, second].map(|half| Self { pseudo_values: half.to_vec(), ..*self })
    }

    /// The statistic, if the mean of the pseudo-values were larger by `shift`.
    fn at(&self, shift: f64) -> f64 {
        let (mean, scale) = scaled_mean(&self.pseudo_values);
        let mean = mean * scale;
        match self.link {
            Link::Mean => mean + shift,
            Link::Size => (mean + shift).max(0.0),
            Link::Root if mean > 0.0 => (mean * (shift / mean).exp()).sqrt(),
            Link::Root | Link::ClampedRoot => (mean + shift).max(0.0).sqrt(),
        }
    }

    pub fn interval(&self) -> Interval {
        let mut errors = self.pseudo_values.clone();
        // Squares have a long tail even where the errors are normal.
        if matches!(self.link, Link::Root | Link::ClampedRoot) {
            for error in &mut errors {
                *error = error.abs().sqrt().copysign(*error);
            }
        }
        let skewness_factor =
            if self.link == Link::Root { SKEWNESS_FACTOR_OF_LOGARITHM } else { SKEWNESS_FACTOR };
        let is_withheld = self.misses_outcomes || have_few_contributions(&errors);
        let margins = margins(&self.pseudo_values, skewness_factor).filter(|_| !is_withheld);
        Interval {
            value: self.value(),
            lower: margins.map(|margins| self.at(-margins.below)),
            upper: margins.map(|margins| self.at(margins.above)),
        }
    }

    /// `self − other`, for replicas that shared their random numbers pair by pair.
    ///
    /// The root a of a mean m moves by dm/2a. Near zero that says little, and the statistics' own
    /// intervals bound the difference instead.
    pub fn less(&self, other: &Self) -> Interval {
        let a = self.interval();
        let b = other.interval();
        let slope = |own: Interval| {
            if matches!(self.link, Link::Mean | Link::Size) { 1.0 } else { 0.5 / own.value }
        };
        let pairs = self.pseudo_values.iter().zip(&other.pseudo_values);
        let paired: Vec<f64> = pairs.map(|(x, y)| slope(a) * x - slope(b) * y).collect();
        let margins = if paired.iter().all(|difference| difference.is_finite()) {
            margins(&paired, SKEWNESS_FACTOR)
        } else {
            Some(Margins { below: f64::INFINITY, above: f64::INFINITY })
        };
        let value = a.value - b.value;
        let lower = || Some((value - margins?.below).max(a.lower? - b.upper?));
        let upper = || Some((value + margins?.above).min(a.upper? - b.lower?));
        Interval { value, lower: lower(), upper: upper() }
    }
}

fn mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.map(|x| x * x / count).sum()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn pseudo_values_are_those_of_leaving_one_out() {
        let errors = [1.0, 2.0, 4.0, 9.0].map(|x| vec![x]);
        let [bias, deviation] = Statistic::bias_and_deviation(&errors).unwrap();
        // s² is 38/3, and 7/3 without the last; the mean is 4.
        assert!((deviation.pseudo_values[3] - (4.0 * 38.0 / 3.0 - 7.0)).abs() < 1e-12);
        assert!((bias.interval().value.powi(2) - (16.0 - 38.0 / 12.0)).abs() < 1e-12);
    }

    /// The share of 2000 samples of `replicas` values whose interval misses this `mean`, and the share that have one.
    fn misses_and_given(
        replicas: usize,
        mean: f64,
        draw: fn(&mut Xoshiro256PlusPlus) -> f64,
    ) -> [f64; 2] {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut shares = [0.0; 2];
        for _ in 0..2000 {
            let interval =
                Statistic::new(Link::Mean, (0..replicas).map(|_| draw(&mut rng))).interval();
            if let Some((lower, upper)) = interval.lower.zip(interval.upper) {
                shares[0] += f64::from(!(lower..=upper).contains(&mean)) / 2000.0;
                shares[1] += 1.0 / 2000.0;
            }
        }
        shares
    }

    #[test]
    fn a_rare_or_skewed_outcome_gets_an_interval_that_holds_or_none() {
        let most_misses = 0.05 + 4.5 * (0.95 * 0.05 / 2000.0_f64).sqrt();
        let rare = |rng: &mut Xoshiro256PlusPlus| f64::from(rng.random_bool(0.02));
        assert_eq!(misses_and_given(16, 0.02, rare), [0.0, 0.0]);
        let [misses, given] = misses_and_given(2048, 0.02, rare);
        assert!(misses < most_misses && given > 0.99, "{misses}, {given}");

        // Student's interval alone misses the mean of this in a tenth of the samples.
        let skewed = |rng: &mut Xoshiro256PlusPlus| rng.sample::<f64, _>(StandardNormal).powi(2);
        let [misses, given] = misses_and_given(32, 1.0, skewed);
        assert!(misses < most_misses && given > 0.3, "{misses}, {given}");
    }

    #[test]
    fn intervals_cover_95_times_in_100() {
        let trials = 2000;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut hits = [0.0; 5];
        for _ in 0..trials {
            let noise: Vec<Vec<f64>> =
                (0..32).map(|_| (0..5).map(|_| rng.sample(StandardNormal)).collect()).collect();
            let errors = |bias: f64, sd: f64| {
                noise.iter().map(|z| z.iter().map(|z| bias + sd * z).collect()).collect::<Vec<_>>()
            };
            let a = errors(3.0, 4.0);
            let b = errors(4.0, 4.0);
            let [[bias, deviation], [other_bias, _]] =
                [&a, &b].map(|e| Statistic::bias_and_deviation(e).unwrap());
            let cases = [
                (bias.interval(), 3.0),
                (deviation.interval(), 4.0),
                (Statistic::rms(&a).interval(), 5.0),
                (Statistic::rms(&a).less(&Statistic::rms(&b)), 5.0 - 32f64.sqrt()),
                (bias.less(&other_bias), -1.0),
            ];
            for (hits, (interval, truth)) in hits.iter_mut().zip(cases) {
                // One that is withheld counts as a miss.
                let ends = interval.lower.zip(interval.upper);
                *hits +=
                    f64::from(ends.is_some_and(|(lower, upper)| (lower..=upper).contains(&truth)))
                        / f64::from(trials);
            }
        }
        let tolerance = 4.5 * (0.95 * 0.05 / f64::from(trials)).sqrt();
        assert!(hits.iter().all(|share| (share - 0.95).abs() < tolerance), "{hits:?}");
    }
}
