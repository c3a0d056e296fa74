//! Fixed points at which Gaussian expectations are taken.

use faer::Mat;
use statrs::distribution::{ContinuousCDF, Normal};

/// The Sobol sequence has 256 dimensions, for two rows.
pub(super) const MAX_WIDTH: usize = 128;
/// Half the spacing of the sequence's values, which keeps them off 0.
const HALF_STEP: f64 = 1.0 / (1u32 << 24) as f64;

/// Standard normal scores for two rows, as points × `width`.
///
/// They are scrambled Sobol points, each with all four signs of its two halves, and whitened. So the
/// mean and the covariance are exact, and whatever is linear in the table has no error at all.
pub(super) fn normal_points(count: usize, width: usize) -> [Mat<f64>; 2] {
    [0, 1].map(|half| {
        let base = Mat::from_fn(count / 4, width, |i, j| {
            let uniform = sobol_burley::sample(i as u32, (2 * j + half) as u32, 0);
            Normal::standard().inverse_cdf(f64::from(uniform) + HALF_STEP)
        });
        let base = whitened(base);
        Mat::from_fn(count, width, |i, j| {
            if (i >> half) & 1 == 0 { base[(i / 4, j)] } else { -base[(i / 4, j)] }
        })
    })
}

/// By Gram-Schmidt, so that the first columns are white on their own too.
fn whitened(mut points: Mat<f64>) -> Mat<f64> {
    let count = points.nrows() as f64;
    for j in 0..points.ncols() {
        let mut column = points.col(j).to_owned();
        for earlier in points.col_iter().take(j) {
            column -= faer::Scale(earlier.transpose() * &column / count) * earlier;
        }
        points.col_mut(j).copy_from(faer::Scale(count.sqrt() / column.norm_l2()) * column);
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_points_are_white_and_integrate_a_maximum() {
        let [a, b] = normal_points(4096, 3);
        assert!((a.transpose() * &a / 4096.0 - Mat::<f64>::identity(3, 3)).norm_max() < 1e-13);
        assert!((a.transpose() * &b).norm_max() < 1e-10);
        let mean_maximum = (0..4096).map(|i| b[(i, 0)].max(b[(i, 1)])).sum::<f64>() / 4096.0;
        assert!((mean_maximum * std::f64::consts::PI.sqrt() - 1.0).abs() < 2e-3, "{mean_maximum}");
    }
}
