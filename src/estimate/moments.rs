//! The first three moments of a set of numbers, in a form that can be pooled.

use serde::{Deserialize, Serialize};

/// The sums are taken around the mean, so that a small spread survives beside a large mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub count: f64,
    pub mean: f64,
    /// Σ (x − mean)².
    pub squares: f64,
    /// Σ (x − mean)³.
    pub cubes: f64,
}

impl Moments {
    /// Of one number.
    pub fn of(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: 0.0, cubes: 0.0 }
    }

    /// From Σ 1, Σ x, Σ x² and Σ x³ of one or more numbers whose mean is small beside their spread.
    pub fn of_power_sums([count, sum, squares, cubes]: [f64; 4]) -> Self {
        let mean = sum / count;
        Self {
            count,
            mean,
            squares: (squares - mean * sum).max(0.0),
            cubes: cubes - 3.0 * mean * squares + 2.0 * mean * mean * sum,
        }
    }

    /// The sample standard deviation; 0 for a single number.
    pub fn deviation(&self) -> f64 {
        (self.squares / (self.count - 1.0).max(1.0)).sqrt()
    }

    /// Of the same numbers with `shift` added to each.
    pub fn shifted(self, shift: f64) -> Self {
        Self { mean: self.mean + shift, ..self }
    }

    /// Adds the numbers of `other`, which has at least one. These are equations 1.2, 1.4 and 2.1 of Pébay, "Formulas for
    /// robust, one-pass parallel computation of covariances and arbitrary-order statistical moments" (2008).
    pub fn pool(&mut self, other: Self) {
        let total = self.count + other.count;
        let own_share = self.count / total;
        let other_share = other.count / total;
        let distance = other.mean - self.mean;
        let between = self.count * other_share * distance * distance;
        self.cubes += other.cubes
            + between * distance * (own_share - other_share)
            + 3.0 * distance * (own_share * other.squares - other_share * self.squares);
        self.squares += other.squares + between;
        self.mean += other_share * distance;
        self.count = total;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pooled_moments_are_those_of_all_the_numbers() {
        // 1, 2, 4, 8 and 10 have the mean 5, and the deviations −4, −3, −1, 3 and 5.
        let mut pooled = Moments::default();
        pooled.pool(Moments::of(1.0));
        pooled.pool(Moments::of_power_sums([3.0, 2.0, 20.0, 56.0]).shifted(4.0));
        pooled.pool(Moments::of(10.0));
        let found = [pooled.count, pooled.mean, pooled.squares, pooled.cubes];
        for (found, expected) in found.iter().zip([5.0, 5.0, 60.0, 60.0]) {
            assert!((found - expected).abs() < 1e-12, "{pooled:?}");
        }
    }
}
