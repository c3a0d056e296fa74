//! Iterating the moments until they are stationary.

use std::ops::ControlFlow;

use faer::Mat;
use num_dual::Dual64;

use super::GaussianClosure;
use super::law::{block_length, position, triangle};
use super::residual::{MomentResidual, Preconditioner};
use crate::linalg::{Anderson, l2_norm, sup_norm};
use crate::td::QDependence;
use crate::td::backup::seeded;
use crate::td::rows::coordinate;
use crate::theory::TheoryError;

/// The iteration stops at this relative correction, far below the error of the closure itself.
const TOLERANCE: f64 = 1e-3;
/// Where the iteration stalls, the best iterate counts if it got this far.
const ACCEPTABLE: f64 = 1e-2;
/// Rounds without a better iterate after which the iteration has stalled.
const MAX_ROUNDS_WITHOUT_PROGRESS: usize = 8;
/// Small models take 10 to 30 rounds.
pub(super) const MAX_ROUNDS: usize = 80;
/// The rounds at which the Jacobian is taken anew, at once while the noise first spreads over the gaps.
const JACOBIAN_ROUNDS: [usize; 5] = [0, FIRST_SKEWED_ROUND, 8, 24, 48];
/// Third moments mean nothing until the variances have roughly settled.
const FIRST_SKEWED_ROUND: usize = 3;
/// Whole corrections overshoot where the policy answers to the table.
const DAMPING: f64 = 0.5;
/// Enough to catch the few modes that a slowly mixing chain makes unstable.
const HISTORY: usize = 6;
/// The points for the Jacobian.
const JACOBIAN_POINTS: usize = 128;
/// A coordinate that starts without noise may get some, and is measured against this share of the largest spread.
const LEAST_UNIT: f64 = 0.01;
/// A bias is typically √α times the spread. One below this share of that counts as zero.
const NO_BIAS: f64 = 0.01;

/// The best iterate so far.
pub(super) struct Solution {
    /// The overall block, then one for each chain state, then the coordinates' skews.
    pub moments: Vec<f64>,
    pub residual: MomentResidual,
    /// The relative size of the correction that it still needs.
    error: f64,
    round: usize,
}

impl GaussianClosure<'_> {
    pub(super) fn solve(
        &self,
        alpha: f64,
        on_round: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<Solution, TheoryError> {
        let coordinates = self.fixed_point.len();
        let length = block_length(self.fixed_point.len());
        let mut moments = vec![0.0; length * (self.chain.states + 1) + coordinates];
        let residual = self.residual(&moments)?;
        let mut preconditioner = self.preconditioner(&moments, &residual)?;
        moments[coordinates..length].copy_from_slice(
            &residual.overall_correction(alpha, coordinates, &preconditioner)?[coordinates..],
        );
        let units = self.units(&moments[..length]);
        for (moment, _) in moments.iter_mut().zip(&units).filter(|(_, unit)| **unit == 0.0) {
            *moment = 0.0;
        }

        let mut anderson = Anderson::new(HISTORY, DAMPING);
        let mut best: Option<Solution> = None;
        for round in 0..MAX_ROUNDS {
            if on_round().is_break() {
                break;
            }
            let Ok(residual) = self.residual(&moments) else { break };
            if JACOBIAN_ROUNDS.contains(&round)
                && let Ok(fresh) = self.preconditioner(&moments, &residual)
            {
                preconditioner = fresh;
                anderson.forget();
            }
            let Ok(mut correction) =
                residual.overall_correction(alpha, coordinates, &preconditioner)
            else {
                break;
            };
            let blocks = moments.len() - coordinates;
            correction.resize(blocks, 0.0);
            residual.conditional_moments(alpha, coordinates, &mut correction[length..]);
            for (target, now) in correction.iter_mut().zip(&moments).skip(length) {
                *target -= now;
            }

            let is_skewed =
                round >= FIRST_SKEWED_ROUND && self.problem.q_dependence() == QDependence::Jumps;
            correction.extend(if is_skewed {
                residual.skew_correction(alpha, self.law(&moments, None), &preconditioner)
            } else {
                vec![0.0; coordinates]
            });
            let error = self.relative_size(alpha, &correction, &moments, &residual);
            if best.as_ref().is_none_or(|best| error < best.error) {
                best = Some(Solution { moments: moments.clone(), residual, error, round });
            }
            if !error.is_finite()
                || best.as_ref().is_some_and(|best| {
                    best.error < TOLERANCE || round > best.round + MAX_ROUNDS_WITHOUT_PROGRESS
                })
            {
                break;
            }
            // In units, so that no coordinate and no kind of moment outweighs the others.
            for (index, block) in correction.chunks_exact_mut(length).enumerate() {
                let weight = self.weight(index);
                for (x, &unit) in block.iter_mut().zip(&units) {
                    *x = if unit > 0.0 { *x * weight / unit } else { 0.0 };
                }
            }
            let change = anderson.step(correction);
            for (skew, change) in moments[blocks..].iter_mut().zip(&change[blocks..]) {
                *skew += change;
            }
            for (index, (block, change)) in
                moments.chunks_exact_mut(length).zip(change.chunks_exact(length)).enumerate()
            {
                let weight = self.weight(index);
                for ((x, change), unit) in block.iter_mut().zip(change).zip(&units) {
                    *x += change * unit / weight;
                }
            }
        }
        best.filter(|best| best.error < ACCEPTABLE).ok_or(TheoryError::NotConverged)
    }

    /// The chain states' blocks together weigh as much as the overall one.
    fn weight(&self, block: usize) -> f64 {
        if block == 0 { 1.0 } else { 1.0 / (self.chain.states as f64).sqrt() }
    }

    fn variances(&self, block: &[f64]) -> Vec<f64> {
        let coordinates = self.fixed_point.len();
        (0..coordinates).map(|i| block[position(coordinates, i, i)]).collect()
    }

    /// The natural size of each element of a block. It is zero for coordinates that no noise can reach, which so stay
    /// exactly at the fixed point, their ties included.
    fn units(&self, overall: &[f64]) -> Vec<f64> {
        let spreads: Vec<f64> = self.variances(overall).iter().map(|v| v.max(0.0).sqrt()).collect();
        let least = LEAST_UNIT * sup_norm(spreads.iter().copied());
        let units: Vec<f64> = spreads
            .iter()
            .zip(&self.can_move)
            .map(|(spread, &can_move)| if can_move { spread.max(least) } else { 0.0 })
            .collect();
        units
            .iter()
            .copied()
            .chain(triangle(units.len()).map(|(i, j)| units[i] * units[j]))
            .collect()
    }

    /// The largest relative correction of the bias, the variances and the chain states' means.
    fn relative_size(
        &self,
        alpha: f64,
        correction: &[f64],
        moments: &[f64],
        residual: &MomentResidual,
    ) -> f64 {
        let coordinates = self.fixed_point.len();
        let length = block_length(self.fixed_point.len());
        let norm = |values: &[f64]| l2_norm(values.iter().copied());
        let variances = self.variances(moments);
        let bias = norm(&moments[..coordinates])
            .max(NO_BIAS * (alpha * variances.iter().sum::<f64>().abs()).sqrt());
        let offsets = |all: &[f64]| {
            l2_norm(
                all[length..]
                    .chunks_exact(length)
                    .zip(&residual.stationary)
                    .map(|(block, nu)| nu.sqrt() * norm(&block[..coordinates])),
            )
        };
        sup_norm([
            norm(&correction[..coordinates]) / bias,
            norm(&self.variances(correction)) / norm(&variances),
            offsets(correction) / offsets(moments).max(bias),
        ])
    }

    /// diag(μ) (γ P E[Dv] − I), over coordinates.
    fn preconditioner(
        &self,
        moments: &[f64],
        residual: &MomentResidual,
    ) -> Result<Preconditioner, TheoryError> {
        let dynamics = &self.problem.dynamics;
        let tables = self.problem.algorithm.tables();
        let coordinates = self.fixed_point.len();
        let mut slopes = Mat::<f64>::zeros(coordinates, tables);
        for state in 0..dynamics.states() {
            let row = self.overall_row(moments, state);
            for (point, (k, j)) in row.iter().take(JACOBIAN_POINTS).flat_map(|point| {
                row.coordinates.clone().enumerate().map(move |coordinate| (point, coordinate))
            }) {
                let seeded: Vec<Dual64> = seeded(point, k);
                for table in 0..tables {
                    slopes[(j, table)] +=
                        self.problem.bootstrap(state, &seeded, table).eps / JACOBIAN_POINTS as f64;
                }
            }
        }
        let frequencies = residual.frequencies(coordinates);
        let mut jacobian =
            Mat::from_fn(
                coordinates,
                coordinates,
                |i, j| if i == j { -frequencies[i] } else { 0.0 },
            );
        for (entry, table) in
            (0..dynamics.entries()).flat_map(|entry| (0..tables).map(move |table| (entry, table)))
        {
            let row = dynamics.row(dynamics.state_of(entry));
            let i = coordinate(&row, tables, table, entry - row.start);
            for (next, p) in dynamics.successors(entry) {
                for j in self.coordinates_of(next) {
                    jacobian[(i, j)] += frequencies[i] * dynamics.discount * p * slopes[(j, table)];
                }
            }
        }
        Ok(Preconditioner::new(&jacobian)?)
    }
}
