//! The bias, split by its causes.
//!
//! At stationarity the TD error has mean zero whenever an entry is played. That mean is B·bias plus
//! three terms, and −B⁻¹ turns each term into its part of the bias.

use super::GaussianClosure;
use super::residual::MomentResidual;
use crate::linalg::IllConditioned;
use crate::td::rows::entries_of_coordinates;
use crate::td::{QDependence, Sampling};
use crate::theory::closure::result::BiasByCause;

impl GaussianClosure<'_> {
    pub(super) fn by_cause(
        &self,
        alpha: f64,
        moments: &[f64],
        residual: &MomentResidual,
    ) -> Result<BiasByCause, IllConditioned> {
        let linearised = self.linearised;
        let dynamics = &self.problem.dynamics;
        let tables = self.problem.algorithm.tables();
        let entries = 0..dynamics.entries();
        let bias = self.by_entry(moments);
        let linear = |table: &[f64], state: usize| {
            dynamics.row(state).map(|x| linearised.slopes[x] * table[x]).sum::<f64>()
        };

        // γ P (E[v] − v* − Dv·bias).
        let lift = |state: usize| {
            let row = self.overall_row(moments, state);
            let excess = row.iter().flat_map(|coordinates| {
                (0..tables).map(move |table| {
                    self.problem.bootstrap(state, coordinates, table) - linearised.values[state]
                })
            });
            excess.sum::<f64>() / (tables * self.points[0].nrows()) as f64 - linear(&bias, state)
        };
        let lifts: Vec<f64> = (0..dynamics.states()).map(lift).collect();
        let maximisation = linearised.response(
            &entries.clone().map(|y| dynamics.discounted(y, |t| lifts[t])).collect::<Vec<_>>(),
        )?;
        let rest: Vec<f64> = bias.iter().zip(&maximisation).map(|(all, part)| all - part).collect();
        if self.problem.q_dependence() == QDependence::None {
            return Ok(BiasByCause {
                policy: vec![0.0; bias.len()],
                memory: rest,
                maximisation,
                bias,
            });
        }

        // Row y of B, at the offset of the chain state from which y is updated.
        let offsets = residual.memory(alpha, self.fixed_point.len());
        let memory_term = |y: usize| {
            let from = if self.problem.algorithm.sampling() == Sampling::StateAction {
                y
            } else {
                dynamics.state_of(y)
            };
            let offset = self.by_entry(offsets.col_as_slice(from));
            dynamics.discounted(y, |t| linear(&offset, t)) - offset[y]
        };
        let memory = linearised.response(&entries.map(memory_term).collect::<Vec<_>>())?;
        Ok(BiasByCause {
            policy: rest.iter().zip(&memory).map(|(rest, part)| rest - part).collect(),
            memory,
            maximisation,
            bias,
        })
    }

    /// The mean over the tables of the vector with which a block begins.
    pub(super) fn by_entry(&self, block: &[f64]) -> Vec<f64> {
        let dynamics = &self.problem.dynamics;
        let tables = self.problem.algorithm.tables();
        let mut mean = vec![0.0; dynamics.entries()];
        for (entry, value) in entries_of_coordinates(dynamics, tables).zip(block) {
            mean[entry] += value / tables as f64;
        }
        mean
    }
}
