//! The Gaussian law of the table, overall or given the chain's state.

use std::ops::Range;

use faer::{Mat, MatRef};

/// A coordinate with less than this share of its variance left is a function of the earlier ones.
const DEPENDENT: f64 = 1e-10;

/// The length of a *block*: a vector over `coordinates`, then the lower triangle of a symmetric matrix.
pub(super) fn block_length(coordinates: usize) -> usize {
    coordinates + coordinates * (coordinates + 1) / 2
}

/// The (row, column) of each element of the triangle, in order.
pub(super) fn triangle(coordinates: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..coordinates).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

/// Where element (i, j) stands in a block.
pub(super) fn position(coordinates: usize, i: usize, j: usize) -> usize {
    let (i, j) = (i.max(j), i.min(j));
    coordinates + i * (i + 1) / 2 + j
}

#[derive(Clone, Copy)]
pub(super) struct Law<'a> {
    pub fixed_point: &'a [f64],
    /// The bias m − θ*, and the covariance Γ.
    pub overall: &'a [f64],
    /// What the chain's state adds to the mean and to the second moment of θ − m.
    pub given: Option<&'a [f64]>,
    /// κ, by coordinate: its own standard score is z + κ (z² − 1), scaled to unit variance.
    pub skews: &'a [f64],
}

impl Law<'_> {
    /// E[θ − m].
    pub fn offset(&self, coordinate: usize) -> f64 {
        self.given.map_or(0.0, |given| given[coordinate])
    }

    fn covariance(&self, i: usize, j: usize) -> f64 {
        let at = position(self.fixed_point.len(), i, j);
        self.overall[at] + self.given.map_or(0.0, |given| given[at] - given[i] * given[j])
    }

    /// The columns L of a Cholesky factor for the `row`, after the `earlier` ones: the row is its mean
    /// plus L z, and any other coordinate is that plus noise that is independent of z.
    ///
    /// On the way to the solution the matrix may be indefinite, so no loading may exceed its coordinate's spread.
    pub fn factor(&self, row: Range<usize>, earlier: MatRef<'_, f64>) -> Mat<f64> {
        let coordinates = self.fixed_point.len();
        let spreads: Vec<f64> =
            (0..coordinates).map(|i| self.covariance(i, i).max(0.0).sqrt()).collect();
        let mut factor = Mat::<f64>::zeros(coordinates, row.len());
        for (k, pivot) in row.enumerate() {
            let mut column: Vec<f64> =
                (0..coordinates).map(|i| self.covariance(i, pivot)).collect();
            for known in earlier.col_iter().chain(factor.col_iter().take(k)) {
                for (c, l) in column.iter_mut().zip(known.iter()) {
                    *c -= l * known[pivot];
                }
            }
            if column[pivot] > DEPENDENT * spreads[pivot].powi(2) {
                let root = column[pivot].sqrt();
                for i in 0..coordinates {
                    factor[(i, k)] = (column[i] / root).max(-spreads[i]).min(spreads[i]);
                }
            }
        }
        factor
    }

    /// The scores of a `row`, from standard normal `points`.
    pub fn scores(&self, row: Range<usize>, points: &Mat<f64>) -> Mat<f64> {
        let mut scores = points.subcols(0, row.len()).to_owned();
        for (k, &skew) in self.skews[row].iter().enumerate() {
            let scale = (1.0 + 2.0 * skew * skew).sqrt().recip();
            for z in scores.col_as_slice_mut(k).iter_mut() {
                *z = scale * (*z + skew * (*z * *z - 1.0));
            }
        }
        scores
    }

    /// The standard deviation overall.
    pub fn spread(&self, coordinate: usize) -> f64 {
        self.overall[position(self.fixed_point.len(), coordinate, coordinate)].max(0.0).sqrt()
    }

    /// E[θ] overall.
    pub fn centre(&self, coordinate: usize) -> f64 {
        self.fixed_point[coordinate] + self.overall[coordinate]
    }

    /// The `row` at each point, from pairs of a factor and its scores.
    pub fn sample(&self, row: Range<usize>, parts: &[(&Mat<f64>, &Mat<f64>)]) -> SampledRow {
        let count = parts[0].1.nrows();
        let mut values = vec![0.0; row.len() * count];
        let mut by_point = faer::MatMut::from_row_major_slice_mut(&mut values, count, row.len());
        for (factor, points) in parts {
            by_point += *points * factor.subrows(row.start, row.len()).transpose();
        }
        let means: Vec<f64> = row
            .clone()
            .map(|coordinate| self.centre(coordinate) + self.offset(coordinate))
            .collect();
        for point in values.chunks_exact_mut(row.len()) {
            for (value, mean) in point.iter_mut().zip(&means) {
                *value += mean;
            }
        }
        SampledRow { coordinates: row, values }
    }
}

/// One state's coordinates at each point.
pub(super) struct SampledRow {
    pub coordinates: Range<usize>,
    values: Vec<f64>,
}

impl SampledRow {
    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks_exact(self.coordinates.len())
    }

    pub fn of_coordinate(&self, coordinate: usize) -> impl Iterator<Item = f64> {
        self.iter().map(move |row| row[coordinate - self.coordinates.start])
    }
}
