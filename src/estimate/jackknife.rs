//! Intervals for statistics of independent replicas, and for paired differences between them.

use serde::{Deserialize, Serialize};

use super::summary::TAIL;
use super::{Summary, student_quantile};
use crate::linalg::sup_norm;

/// A number with its 95% interval. The ends are `None` where there are too few replicas.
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
}

/// The mean, and the half-width of its Student-t interval. Scaled, because the values may be squares already.
fn mean_and_margin(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, Option<f64>) {
    let count = values.len();
    let scale = sup_norm(values.clone()).max(f64::MIN_POSITIVE);
    let summary = Summary::of(values.map(|value| [value / scale]));
    (
        scale * summary.mean.first().unwrap_or(&0.0),
        student_quantile(TAIL, count).map(|t| scale * t * summary.noise(0)),
    )
}

impl Statistic {
    pub fn new(link: Link, pseudo_values: impl IntoIterator<Item = f64>) -> Self {
        Self { link, pseudo_values: pseudo_values.into_iter().collect() }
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
        let squares = Self::rms(errors).pseudo_values;
        Some([
            Self::new(
                Link::ClampedRoot,
                squares.iter().zip(&variances.pseudo_values).map(|(s, v)| s - v),
            ),
            variances,
        ])
    }

    pub fn interval(&self) -> Interval {
        let (mean, margin) = mean_and_margin(self.pseudo_values.iter().copied());
        let at = |shift: f64| match self.link {
            Link::Mean => mean + shift,
            Link::Size => (mean + shift).max(0.0),
            Link::Root if mean > 0.0 => (mean * (shift / mean).exp()).sqrt(),
            Link::Root | Link::ClampedRoot => (mean + shift).max(0.0).sqrt(),
        };
        Interval { value: at(0.0), lower: margin.map(|m| at(-m)), upper: margin.map(at) }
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
        let paired = self
            .pseudo_values
            .iter()
            .zip(&other.pseudo_values)
            .map(|(x, y)| slope(a) * x - slope(b) * y);
        let margin = mean_and_margin(paired)
            .1
            .map(|margin| if margin.is_nan() { f64::INFINITY } else { margin });
        let value = a.value - b.value;
        let lower = || Some((value - margin?).max(a.lower? - b.upper?));
        let upper = || Some((value + margin?).min(a.upper? - b.lower?));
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
                *hits +=
                    f64::from((interval.lower.unwrap()..=interval.upper.unwrap()).contains(&truth))
                        / f64::from(trials);
            }
        }
        let tolerance = 4.5 * (0.95 * 0.05 / f64::from(trials)).sqrt();
        assert!(hits.iter().all(|share| (share - 0.95).abs() < tolerance), "{hits:?}");
    }
}
