//! Iterating the local closure until it is stationary.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::chain::Chain;
use super::iterate::{Offsets, RowNoise, ValueNoise};
use super::{Iterate, LocalClosure};
use crate::linalg::l2_norm;
use crate::td::QDependence;
use crate::theory::TheoryError;
use crate::theory::closure::result::BiasByCause;

/// The iteration stops when the bias moves by less than this share between renewals, well below the closure's own error.
const TOLERANCE: f64 = 5e-3;
/// Where the iteration stalls, its best iterate counts if it got this far.
const ACCEPTABLE: f64 = 0.2;
/// The chain, the offsets and the shapes change slowly and cost the most, so they are renewed once in so many rounds.
const ROUNDS_PER_RENEWAL: usize = 3;
/// Renewals without a better iterate after which the iteration has stalled.
const MAX_RENEWALS_WITHOUT_PROGRESS: usize = 5;
/// Whole Newton steps overshoot, because they leave out how the noise and the policy answer to the means.
const DAMPING: f64 = 0.7;
/// Most models have converged after so many rounds. The others oscillate, and go on with steps of half the length.
const ROUNDS_AT_FULL_LENGTH: usize = 13;
/// A bias is typically √α times the noise's standard deviation. One below this share of that counts as zero.
const NO_BIAS: f64 = 0.01;

impl LocalClosure<'_> {
    /// The rounds that one step size may take.
    pub const MAX_ROUNDS: usize = 90;

    /// The stationary bias of the reported table. `on_round` is called before each round, and may end the iteration.
    pub fn bias(
        &self,
        alpha: f64,
        on_round: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<BiasByCause, TheoryError> {
        if !self.can_move.contains(&true) {
            return Ok(BiasByCause::zero(self.can_move.len()));
        }
        let mut iterate = self.start()?;
        let mut earlier_bias = vec![0.0; iterate.means.len()];
        let mut best = None;
        let mut least_change = ACCEPTABLE;
        let mut renewals_without_progress = 0;
        for round in 0..Self::MAX_ROUNDS {
            if on_round().is_break() {
                break;
            }
            let is_renewal = round % ROUNDS_PER_RENEWAL == 0;
            let length = if round < ROUNDS_AT_FULL_LENGTH { 1.0 } else { 0.5 };
            self.update_laws(alpha, &mut iterate, is_renewal);
            if is_renewal {
                self.renew_offsets(alpha, &mut iterate, length)?;
            }
            let step = self.newton_step(&iterate)?;

            if is_renewal {
                let found = self.by_cause(&iterate, &step)?;
                let changes = found.bias.iter().zip(&earlier_bias).map(|(new, old)| new - old);
                let change = l2_norm(changes) / size_of_bias(alpha, &iterate, &found);
                earlier_bias.clone_from(&found.bias);
                if change < least_change {
                    best = Some(found);
                    least_change = change;
                    renewals_without_progress = 0;
                } else if best.is_some() {
                    renewals_without_progress += 1;
                }
                if least_change <= TOLERANCE
                    || renewals_without_progress == MAX_RENEWALS_WITHOUT_PROGRESS
                    || !change.is_finite()
                {
                    break;
                }
            }
            for (mean, step) in iterate.means.iter_mut().zip(step) {
                *mean += length * DAMPING * step;
            }
        }
        best.ok_or(TheoryError::NotConverged)
    }

    /// The fixed point, without noise.
    fn start(&self) -> Result<Iterate, TheoryError> {
        let dynamics = &self.problem.dynamics;
        let means = self.problem.fixed_point.clone();
        let states = dynamics.states();
        Ok(Iterate {
            offsets: vec![Offsets::default(); means.len()],
            rows: (0..states)
                .map(|state| self.row_without_noise(state, &means[dynamics.row(state)]))
                .collect(),
            noises: vec![RowNoise::default(); states],
            shapes: Vec::new(),
            correlations: vec![Vec::new(); states],
            values: vec![ValueNoise::default(); states],
            chain: Chain::new(dynamics, &self.problem.behaviour(), None)?,
            means,
        })
    }

    /// The laws of the entries, of the rows and of their values, at the present means.
    fn update_laws(&self, alpha: f64, iterate: &mut Iterate, is_renewal: bool) {
        let dynamics = &self.problem.dynamics;
        let states = || (0..dynamics.states()).into_par_iter();
        iterate.noises = states().map(|state| self.row_noise(alpha, iterate, state)).collect();
        if is_renewal {
            iterate.shapes = states().map(|state| self.shapes(alpha, iterate, state)).collect();
        }
        let row = |state: usize| {
            let shapes = iterate.shapes[state].iter().zip(&iterate.noises[state].variances);
            let noises: Vec<_> =
                shapes.map(|(shape, &variance)| shape.with_variance(variance)).collect();
            let mut law = self.row_law(
                state,
                &iterate.means[dynamics.row(state)],
                &noises,
                &self.table_correlations(iterate, state),
                iterate.rows[state].coupling,
            );
            law.limit_value(self.value_bounds[state]);
            law
        };
        iterate.rows = states().map(row).collect();
        iterate.values = states().map(|state| self.value_noise(iterate, state)).collect();
        iterate.correlations = self.correlations(iterate);
    }

    /// Solves the chain anew, and moves the offsets of the targets by the share `length` of the way to their new values.
    fn renew_offsets(
        &self,
        alpha: f64,
        iterate: &mut Iterate,
        length: f64,
    ) -> Result<(), TheoryError> {
        if self.problem.q_dependence() != QDependence::None {
            let played: Vec<f64> =
                iterate.rows.iter().flat_map(|row| &row.played).copied().collect();
            iterate.chain =
                Chain::new(&self.problem.dynamics, &played, Some(&iterate.chain.stationary))?;
        }
        let mut offsets = self.offsets(alpha, iterate);
        for (new, old) in offsets.iter_mut().zip(&iterate.offsets) {
            new.memory.target =
                old.memory.target + length * (new.memory.target - old.memory.target);
            new.policy.target =
                old.policy.target + length * (new.policy.target - old.policy.target);
        }
        iterate.offsets = offsets;
        Ok(())
    }

    /// The change of m that solves m = r + γ P v + offset, if v changes by E[Dv].
    fn newton_step(&self, iterate: &Iterate) -> Result<Vec<f64>, TheoryError> {
        let dynamics = &self.problem.dynamics;
        let values: Vec<f64> = iterate.rows.iter().map(|row| row.value).collect();
        let mut residual = vec![0.0; dynamics.entries()];
        for (entry, Offsets { memory, policy }) in iterate.offsets.iter().enumerate() {
            if self.can_move[entry] {
                residual[entry] =
                    dynamics.lookahead(entry, &values) + memory.target + policy.target
                        - iterate.means[entry];
            }
        }
        let slopes: Vec<f64> = iterate.rows.iter().flat_map(|row| &row.slopes).copied().collect();
        Ok(dynamics.response(&dynamics.resolvent(&slopes)?, &slopes, &residual)?)
    }
}

/// The L2 norm of the bias, or that of a negligible one if it is smaller.
fn size_of_bias(alpha: f64, iterate: &Iterate, found: &BiasByCause) -> f64 {
    let variances = iterate.noises.iter().flat_map(|noise| &noise.variances);
    let negligible = NO_BIAS * alpha.sqrt() * l2_norm(variances.map(|variance| variance.sqrt()));
    l2_norm(found.bias.iter().copied()).max(negligible).max(f64::MIN_POSITIVE)
}
