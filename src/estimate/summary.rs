//! Means and standard errors across replicas.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// statrs' quantile is right up to here and wrong at 10⁷. The true quantile changes by under
/// 10⁻⁴ of itself beyond this, so larger counts are clamped.
const MAX_DEGREES_OF_FREEDOM: usize = 100_000;

/// The mean of a vector over independent replicas.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The mean of each coordinate.
    pub mean: Vec<f64>,
    /// Its standard error, √(Σ (x − x̄)² / (R (R − 1))); `None` for a single replica.
    pub stderr: Option<Vec<f64>>,
}

impl Summary {
    /// Welford's recurrence, which does not cancel when the spread is small beside the mean.
    pub(crate) fn of<V: AsRef<[f64]>>(replicas: impl IntoIterator<Item = V>) -> Self {
        let mut mean = Vec::new();
        let mut squares = Vec::new();
        let mut count = 0.0;
        for replica in replicas {
            let replica = replica.as_ref();
            mean.resize(replica.len(), 0.0);
            squares.resize(replica.len(), 0.0);
            count += 1.0;
            for ((mean, squares), x) in mean.iter_mut().zip(&mut squares).zip(replica) {
                let deviation = x - *mean;
                *mean += deviation / count;
                *squares += deviation * (x - *mean);
            }
        }
        let stderr = (count > 1.0)
            .then(|| squares.iter().map(|s| (s / (count * (count - 1.0))).sqrt()).collect());
        Self { mean, stderr }
    }

    /// The standard error of one coordinate, or 0 where a single replica gives none.
    pub(crate) fn noise(&self, coordinate: usize) -> f64 {
        self.stderr.as_ref().map_or(0.0, |stderr| stderr[coordinate])
    }
}

/// The chance that an interval misses.
pub(crate) const TAIL: f64 = 0.05;

/// The t with P(|T| > t) = `tail` for the mean of so many replicas; `None` for fewer than two.
pub(crate) fn student_quantile(tail: f64, replicas: usize) -> Option<f64> {
    let freedom = replicas.saturating_sub(1).min(MAX_DEGREES_OF_FREEDOM);
    let law = StudentsT::new(0.0, 1.0, freedom as f64).ok()?;
    Some(law.inverse_cdf(1.0 - tail / 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_spread_survives_a_large_mean() {
        let summary = Summary::of([[1e12 + 1.0], [1e12 + 2.0], [1e12 + 3.0]]);
        assert_eq!(summary.mean, [1e12 + 2.0]);
        assert_eq!(summary.stderr, Some(vec![(1.0_f64 / 3.0).sqrt()]));
        assert_eq!(Summary::of([[1.0]]).stderr, None);
    }

    #[test]
    fn quantiles_match_the_tables() {
        for (replicas, t) in [(2, 12.7062), (16, 2.1314), (10_000_001, 1.9600)] {
            assert!((student_quantile(0.05, replicas).unwrap() - t).abs() < 1e-4);
        }
        assert_eq!(student_quantile(0.05, 1), None);
    }
}
