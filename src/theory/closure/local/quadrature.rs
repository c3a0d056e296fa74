//! The mean, the variance and the slopes of any rule for v, as sums over fixed points of a row's law.

use statrs::distribution::{ContinuousCDF, Normal};

use super::LocalClosure;
use super::POINTS;
use super::grid::Grid;
use super::iterate::RowLaw;
use super::mixture::{Component, Mixture};
use crate::td::Properties;

/// Slopes enter only small terms and the direction of the iteration, and take a pass over the row for each action.
const SLOPE_POINTS: usize = 64;
/// The points at which a quantile function is tabulated.
const KNOTS: usize = 48;

/// A quantile function, as a piecewise linear map from a standard normal value to an action's value.
#[derive(Clone)]
pub(super) struct Column(Vec<(f64, f64)>);

impl Column {
    /// From ascending pairs of x and P(X ≤ x).
    pub fn new(distribution: &[(f64, f64)]) -> Self {
        /// Far beyond what any of the points reaches.
        const TAIL: f64 = 1e-9;

        let mut pairs = Vec::with_capacity(distribution.len());
        for &(x, probability) in distribution {
            pairs.push((Normal::standard().inverse_cdf(probability.clamp(TAIL, 1.0 - TAIL)), x));
        }
        Self(pairs)
    }

    pub fn of_law(mean: f64, law: &Mixture) -> Self {
        if law.is_normal() {
            let deviation = (law.variance() - law.mean().powi(2)).max(0.0).sqrt();
            return Self([-10.0, 10.0].map(|z| (z, mean + law.mean() + z * deviation)).to_vec());
        }
        let knots: Vec<f64> = law.knots(KNOTS).map(|knot| mean + knot).collect();
        let probabilities = law.partial_moments(mean, &knots).into_iter().map(|[below, _]| below);
        Self::new(&knots.into_iter().zip(probabilities).collect::<Vec<_>>())
    }

    fn at(&self, z: f64) -> f64 {
        let upper = self.0.partition_point(|&(own, _)| own < z);
        if upper == 0 || upper == self.0.len() {
            return self.0[upper.saturating_sub(1)].1;
        }
        let (z0, x0) = self.0[upper - 1];
        let (z1, x1) = self.0[upper];
        x0 + (x1 - x0) * (z - z0) / (z1 - z0)
    }
}

/// Independent values of the actions, as differences from the largest mean.
#[derive(Clone)]
pub(super) struct ProductLaw {
    /// Its share of the row's law.
    pub weight: f64,
    pub columns: Vec<Column>,
    /// Under ε-greedy, each point is weighted by [`Grid::weight_at`] its maximum.
    pub grid: Option<Grid>,
}

impl ProductLaw {
    pub fn independent(laws: &[(f64, Mixture)]) -> Self {
        let columns = laws.iter().map(|(mean, law)| Column::of_law(*mean, law)).collect();
        Self { weight: 1.0, columns, grid: None }
    }
}

impl LocalClosure<'_> {
    /// Writes what the `row` says of v. The mean of the tables has the mixture of the `products` as its law, and the
    /// tables differ from their mean as independent normal values with these standard `deviations` do from theirs.
    pub(super) fn integrate(
        &self,
        state: usize,
        means: &[f64],
        deviations: &[f64],
        products: &[ProductLaw],
        row: &mut RowLaw,
    ) {
        let problem = self.problem;
        let actions = means.len();
        let tables = problem.algorithm.tables();
        let first_entry = problem.dynamics.row(state).start;
        let best = means.iter().copied().fold(f64::NEG_INFINITY, f64::max);

        let mut values = Vec::with_capacity(products.len() * POINTS * tables);
        let mut sampled_means = vec![0.0; actions];
        let mut slopes = vec![0.0; actions];
        let mut played_slopes = vec![0.0; actions];
        let mut slope_weight = 0.0;
        let mut mean_row = vec![0.0; actions];
        let mut coordinates = vec![0.0; actions * tables];
        for product in products {
            for (index, point) in self.points.iter().enumerate() {
                for (action, column) in product.columns.iter().enumerate() {
                    mean_row[action] = column.at(point[action]);
                }
                let mut weight = product.weight;
                if let Some(grid) = &product.grid {
                    weight *=
                        grid.weight_at(mean_row.iter().copied().fold(f64::NEG_INFINITY, f64::max));
                }
                for action in 0..actions {
                    mean_row[action] += best;
                    sampled_means[action] += weight * mean_row[action];
                    coordinates[action] = mean_row[action];
                    // Helmert's contrasts: each further table moves against the earlier ones, which keeps their mean.
                    for table in 1..tables {
                        let contrast = deviations[action] * point[table * actions + action]
                            / ((table * (table + 1)) as f64).sqrt();
                        for earlier in 0..table {
                            coordinates[earlier * actions + action] += contrast;
                        }
                        coordinates[table * actions + action] =
                            mean_row[action] - table as f64 * contrast;
                    }
                }
                for table in 0..tables {
                    let mean = problem.bootstrap(state, &coordinates, table);
                    values.push(Component { weight, mean, variance: 0.0 });
                }
                if index < SLOPE_POINTS {
                    let here =
                        problem.algorithm.method.slopes(first_entry, &mean_row, &problem.policy);
                    let played = problem.probabilities(state, &mean_row);
                    for action in 0..actions {
                        slopes[action] += weight * here[action];
                        played_slopes[action] += weight * played[action] * here[action];
                    }
                    slope_weight += weight;
                }
            }
        }

        let total: f64 = values.iter().map(|value| value.weight).sum();
        let mean = values.iter().map(|value| value.weight * value.mean).sum::<f64>() / total;
        let square = |value: &Component| value.weight * (value.mean - mean).powi(2);
        row.variance = values.iter().map(square).sum::<f64>() / total;
        if tables > 1 && row.variance > 0.0 {
            let product = |point: &[Component]| {
                point[0].weight * (point[0].mean - mean) * (point[1].mean - mean)
            };
            let covariance =
                values.chunks_exact(tables).map(product).sum::<f64>() * tables as f64 / total;
            row.table_correlation = covariance / row.variance;
        }
        row.slopes = slopes.iter().map(|slope| slope / slope_weight).collect();
        row.played_slopes = played_slopes.iter().map(|slope| slope / slope_weight).collect();
        // The row's mean is known, so the part of v that is linear in it needs no points.
        row.value = mean;
        for action in 0..actions {
            let exact = means[action] - row.selection_effects[action];
            let sampled = sampled_means[action] * tables as f64 / total;
            row.value += row.slopes[action] * (exact - sampled);
        }
    }
}
