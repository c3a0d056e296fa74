//! Mixtures of normal laws. One describes an entry's noise even if that is skewed or has rare, large jumps.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use statrs::distribution::{ContinuousCDF, Normal};

/// Components are merged if asinh(mean / scale) rounds to the same multiple of this. Far from the centre, the means of
/// those that remain differ by a factor of about 1.6.
const MERGING_WIDTH: f64 = 0.5;
/// A law with less skewness than this, and less excess kurtosis than twice this, is treated as normal. That changes the
/// mean of a maximum by about 0.2%.
const NEGLIGIBLE_SKEWNESS: f64 = 0.04;
/// The excess kurtosis above which rare jumps shape a law. A maximum of many normal values has about a third of it.
const HEAVY_KURTOSIS: f64 = 1.0;
/// Updates whose weight has decayed below this hold 0.1% of the variance, and do not change the shape.
const LEAST_WEIGHT: f64 = 0.03;
/// The probability that [`Mixture::range`] may leave out, for each component and side.
const LEFT_OUT: f64 = 1e-5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Component {
    pub weight: f64,
    pub mean: f64,
    pub variance: f64,
}

/// The weights add up to 1.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mixture(Vec<Component>);

impl Mixture {
    pub fn normal(variance: f64) -> Self {
        Self(vec![Component { weight: 1.0, mean: 0.0, variance }])
    }

    /// The law of these components, moved to mean 0. Similar ones are merged, which keeps the mean and the variance.
    pub fn centred(mut components: Vec<Component>) -> Self {
        components.retain(|component| component.weight > 0.0);
        let total: f64 = components.iter().map(|c| c.weight).sum();
        let mean = components.iter().map(|c| c.weight * c.mean).sum::<f64>() / total;
        // About the mean absolute value, which rare jumps raise far less than the standard deviation.
        let mut scale = 0.0;
        for component in &mut components {
            component.weight /= total;
            component.mean -= mean;
            scale += component.weight * (component.mean.powi(2) + component.variance).sqrt();
        }
        if scale == 0.0 {
            return Self::normal(0.0);
        }

        let mut bins: Vec<([i32; 2], Component)> = Vec::new();
        for component in components {
            let position = ((component.mean / scale).asinh() / MERGING_WIDTH).round();
            let relative_variance = component.variance / (scale * scale + component.mean.powi(2));
            let width = (relative_variance.max(1.0).ln() / 2.0).floor();
            let key = [position as i32, width as i32];
            match bins.iter_mut().find(|(own, _)| *own == key) {
                Some((_, merged)) => *merged = merge(*merged, component),
                None => bins.push((key, component)),
            }
        }
        Self(bins.into_iter().map(|(_, component)| component).collect())
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().map(|c| c.weight * c.mean).sum()
    }

    /// The second moment, which is the variance of a centred law.
    pub fn variance(&self) -> f64 {
        self.0.iter().map(|c| c.weight * (c.mean.powi(2) + c.variance)).sum()
    }

    pub fn is_normal(&self) -> bool {
        self.0.len() == 1
    }

    /// The skewness and the excess kurtosis of a centred law.
    fn shape(&self) -> (f64, f64) {
        let mut third = 0.0;
        let mut fourth = 0.0;
        for &Component { weight, mean, variance } in &self.with_variance(1.0).0 {
            third += weight * mean * (mean * mean + 3.0 * variance);
            fourth +=
                weight * (mean.powi(4) + 6.0 * mean * mean * variance + 3.0 * variance.powi(2));
        }
        (third, fourth - 3.0)
    }

    pub fn excess_kurtosis(&self) -> f64 {
        self.shape().1
    }

    pub fn has_heavy_tails(&self) -> bool {
        self.excess_kurtosis() > HEAVY_KURTOSIS
    }

    /// One normal law, if that is as good.
    pub fn simplified(self) -> Self {
        let (skewness, kurtosis) = self.shape();
        if skewness.abs() < NEGLIGIBLE_SKEWNESS && kurtosis.abs() < 2.0 * NEGLIGIBLE_SKEWNESS {
            return Self::normal(self.variance());
        }
        self
    }

    fn scaled(&self, factor: f64) -> Self {
        let scale = |c: &Component| Component {
            weight: c.weight,
            mean: factor * c.mean,
            variance: factor * factor * c.variance,
        };
        Self(self.0.iter().map(scale).collect())
    }

    /// A centred law, stretched. One without any spread becomes normal.
    pub fn with_variance(&self, variance: f64) -> Self {
        let factor = (variance / self.variance()).sqrt();
        if factor.is_finite() && factor > 0.0 {
            self.scaled(factor)
        } else {
            Self::normal(variance)
        }
    }

    /// The law of the sum of two independent, centred variables.
    pub fn plus(&self, other: &Self) -> Self {
        let mut sums = Vec::with_capacity(self.0.len() * other.0.len());
        for a in &self.0 {
            for b in &other.0 {
                sums.push(Component {
                    weight: a.weight * b.weight,
                    mean: a.mean + b.mean,
                    variance: a.variance + b.variance,
                });
            }
        }
        Self::centred(sums)
    }

    /// Up to a factor, the stationary law of q ← q + α (δ − q) for independent δ with this law: that of
    /// Σₖ (1 − α)ᵏ δₖ. The sum of 2n terms is that of n terms plus (1 − α)ⁿ times an independent copy.
    pub fn averaged(&self, alpha: f64) -> Self {
        let mut sum = self.clone().simplified();
        let mut decay = 1.0 - alpha;
        // A step size below rounding leaves no decay, and has averaged so many terms that the law is normal.
        if decay == 1.0 {
            return Self::normal(self.variance());
        }
        while decay > LEAST_WEIGHT && !sum.is_normal() {
            sum = sum.plus(&sum.scaled(decay)).simplified();
            decay *= decay;
        }
        sum
    }

    /// The law with density ∝ e^(rate · x) times this one's, and ln E[e^(rate · x)].
    pub fn exponentially_weighted(&self, rate: f64) -> (Self, f64) {
        let exponent =
            |c: &Component| c.weight.ln() + rate * c.mean + rate * rate * c.variance / 2.0;
        let largest = self.0.iter().map(exponent).fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = self.0.iter().map(|c| (exponent(c) - largest).exp()).sum();
        let weighted = |c: &Component| Component {
            weight: (exponent(c) - largest).exp() / total,
            mean: c.mean + rate * c.variance,
            variance: c.variance,
        };
        (Self(self.0.iter().map(weighted).collect()), largest + total.ln())
    }

    /// An interval that holds nearly all of the probability.
    pub fn range(&self) -> (f64, f64) {
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for component in self.0.iter().filter(|c| c.weight > LEFT_OUT) {
            // Here the component's density has fallen by the factor LEFT_OUT / weight.
            let reach = (2.0 * (component.weight / LEFT_OUT).ln() * component.variance).sqrt();
            low = low.min(component.mean - reach);
            high = high.max(component.mean + reach);
        }
        (low, high)
    }

    /// `count` ascending points over the [`range`](Self::range). They are densest where most of the probability is, and
    /// in long tails their distances grow geometrically.
    pub fn knots(&self, count: usize) -> impl Iterator<Item = f64> + use<> {
        let (low, high) = self.range();
        let heaviest = self.0.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
        let centre = heaviest.map_or(0.0, |c| c.mean);
        let distance = |c: &Component| c.weight * ((c.mean - centre).powi(2) + c.variance).sqrt();
        let scale = 2.0 * self.0.iter().map(distance).sum::<f64>().max(f64::MIN_POSITIVE);
        let first = ((low - centre) / scale).asinh();
        let last = ((high - centre) / scale).asinh();
        // The knots are centre + scale · sinh(u), for evenly spaced u.
        let ratio = ((last - first) / (count - 1) as f64).exp();
        std::iter::successors(Some(first.exp()), move |growth| Some(growth * ratio))
            .map(move |growth| centre + scale * (growth - 1.0 / growth) / 2.0)
            .take(count)
    }

    /// P(X ≤ x) and E[X; X ≤ x] for each x of `points`, where X has this law plus `shift`.
    pub fn partial_moments(&self, shift: f64, points: &[f64]) -> Vec<[f64; 2]> {
        let table = &*NORMAL_TABLE;
        let mut moments = vec![[0.0; 2]; points.len()];
        for component in &self.0 {
            let mean = component.mean + shift;
            let deviation = component.variance.sqrt().max(f64::MIN_POSITIVE);
            let precision = deviation.recip();
            for ([probability, first], x) in moments.iter_mut().zip(points) {
                let [below, density] = interpolate(table, (x - mean) * precision);
                *probability += component.weight * below;
                *first += component.weight * (mean * below - deviation * density);
            }
        }
        moments
    }
}

fn merge(a: Component, b: Component) -> Component {
    let weight = a.weight + b.weight;
    let share = b.weight / weight;
    let distance = b.mean - a.mean;
    Component {
        weight,
        mean: a.mean + share * distance,
        variance: (1.0 - share) * (a.variance + share * distance * distance) + share * b.variance,
    }
}

/// Beyond so many standard deviations, Φ is 0 or 1 to twelve digits.
const TABLE_REACH: f64 = 7.0;
/// Linear interpolation is then right to 10⁻⁶, and ten times as fast as the error function.
const TABLE_STEPS_PER_UNIT: f64 = 256.0;

/// Φ and its density.
static NORMAL_TABLE: LazyLock<Vec<[f64; 2]>> = LazyLock::new(|| {
    let steps = (2.0 * TABLE_REACH * TABLE_STEPS_PER_UNIT) as usize;
    let at = |step: usize| {
        let z = step as f64 / TABLE_STEPS_PER_UNIT - TABLE_REACH;
        [Normal::standard().cdf(z), (-z * z / 2.0).exp() / TAU.sqrt()]
    };
    (0..=steps).map(at).collect()
});

fn interpolate(table: &[[f64; 2]], z: f64) -> [f64; 2] {
    if z <= -TABLE_REACH {
        return [0.0, 0.0];
    }
    let position = (z + TABLE_REACH) * TABLE_STEPS_PER_UNIT;
    let step = position as usize;
    if step >= table.len() - 1 {
        return [1.0, 0.0];
    }
    let share = position - step as f64;
    [0, 1].map(|i| table[step][i] + share * (table[step + 1][i] - table[step][i]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Σₖ (1 − α)ᵏ δₖ has the cumulants κₙ(δ) / (1 − (1 − α)ⁿ).
    #[test]
    fn averaging_gives_the_skewness_and_kurtosis_of_a_geometric_sum() {
        let rare = Mixture::centred(vec![
            Component { weight: 0.99, mean: 0.0, variance: 1.0 },
            Component { weight: 0.01, mean: 100.0, variance: 1.0 },
        ]);
        let alpha: f64 = 0.1;
        let sum = |order: i32| 1.0 / (1.0 - (1.0 - alpha).powi(order));
        let (skewness, kurtosis) = rare.shape();
        let found = rare.averaged(alpha).shape();
        let expected = (skewness * sum(3) / sum(2).powf(1.5), kurtosis * sum(4) / sum(2).powi(2));
        // Merging components keeps only their mean and variance.
        assert!((found.0 / expected.0 - 1.0).abs() < 0.02, "{found:?} against {expected:?}");
        assert!((found.1 / expected.1 - 1.0).abs() < 0.05, "{found:?} against {expected:?}");
    }
}
