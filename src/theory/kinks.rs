//! Finding the kinks of a rule that does not declare them, by moving one value at a time away from the fixed point.
//!
//! Dual numbers do not notice a kink, so v is compared with its Taylor polynomial of second order, on which V rests.

use num_dual::Dual2_64;

use crate::linalg::sup_norm;
use crate::td::{Backup, Problem};

/// v may leave the polynomial by this share of the move. Then a maximum is found to be smooth up to about its gap, and a soft
/// maximum of tied actions up to about two temperatures, as the built-in methods declare.
const TOLERANCE: f64 = 0.05;
/// The same for the smallest move. A kink at the fixed point itself gives a bias like √α, however slight it is.
const TOLERANCE_AT_THE_POINT: f64 = 1e-3;
/// The smallest move, as a share of the largest, and of the values, whose rounding it must stand clear of.
const LEAST_OF_REACH: f64 = 1e-6;
const LEAST_OF_VALUES: f64 = 1e-9;
/// Moves grow by this factor. Eight bisections then find a kink's distance within 1%.
const GROWTH: f64 = 4.0;
const BISECTIONS: usize = 8;

/// The tables in which an entry is moved.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moved {
    All,
    /// The one that is being updated.
    Own,
    Another,
}

/// How far an entry can move up and down before v stops being smooth; infinite if that is beyond `reach`.
pub(super) fn smooth_range(problem: &Problem<'_>, entry: usize, moved: Moved, reach: f64) -> f64 {
    let state = problem.dynamics.state_of(entry);
    let entries = problem.dynamics.row(state);
    let row = &problem.fixed_point[entries.clone()];
    let mut coordinates = Vec::new();
    for table in 0..problem.algorithm.method.tables() {
        let is_moved =
            matches!((moved, table), (Moved::All, _) | (Moved::Own, 0) | (Moved::Another, 1));
        for (other, &value) in entries.clone().zip(row) {
            coordinates.push(Dual2_64::new(value, f64::from(is_moved && other == entry), 0.0));
        }
    }
    let taylor = problem.bootstrap(state, &coordinates, 0);
    let is_smooth = |distance: f64, tolerance: f64| {
        [distance, -distance].into_iter().all(|h| {
            let shifted: Vec<f64> =
                coordinates.iter().map(|coordinate| coordinate.re + h * coordinate.v1).collect();
            let polynomial = taylor.re + h * taylor.v1 + h * h * taylor.v2 / 2.0;
            (problem.bootstrap(state, &shifted, 0) - polynomial).abs() <= tolerance * distance
        })
    };

    let size = sup_norm(row.iter().copied().chain([taylor.re]));
    let mut smooth = (LEAST_OF_REACH * reach).max(LEAST_OF_VALUES * size).max(f64::MIN_POSITIVE);
    if !is_smooth(smooth, TOLERANCE_AT_THE_POINT) {
        return 0.0;
    }
    while smooth < reach && is_smooth(GROWTH * smooth, TOLERANCE) {
        smooth *= GROWTH;
    }
    if smooth >= reach {
        return f64::INFINITY;
    }
    let mut rough = GROWTH * smooth;
    for _ in 0..BISECTIONS {
        let middle = (smooth + rough) / 2.0;
        if is_smooth(middle, TOLERANCE) {
            smooth = middle;
        } else {
            rough = middle;
        }
    }
    smooth
}
