//! The bias of a solved local closure, split by its causes.
//!
//! An entry's mean over time is Q* + b = m − selection effect − offsets at the visits. Writing
//! v = v* + Dv (row's mean at the visits − Q*) + lift in m = r + γ P v + offsets of the target gives
//! (I − γ P Dv) b as a sum of one term for each cause.

use super::iterate::{Offset, Offsets};
use super::{Iterate, LocalClosure};
use crate::linalg::IllConditioned;
use crate::theory::closure::result::BiasByCause;

impl LocalClosure<'_> {
    /// The `step` is the Newton step that the `iterate`'s means have yet to take.
    pub(super) fn by_cause(
        &self,
        iterate: &Iterate,
        step: &[f64],
    ) -> Result<BiasByCause, IllConditioned> {
        let linearised = self.linearised;
        let dynamics = &self.problem.dynamics;
        let entries = || 0..dynamics.entries();
        let lifts = self.lifts(iterate, step);
        let selection_effects: Vec<f64> =
            iterate.rows.iter().flat_map(|row| &row.selection_effects).copied().collect();

        let term_of_offsets = |entry: usize, cause: fn(&Offsets) -> Offset| {
            let offset_of_value = |state: usize| {
                dynamics
                    .row(state)
                    .map(|x| linearised.slopes[x] * cause(&iterate.offsets[x]).at_visits)
                    .sum()
            };
            let own = cause(&iterate.offsets[entry]);
            own.target - own.at_visits + dynamics.discounted(entry, offset_of_value)
        };
        let of_memory: Vec<f64> =
            entries().map(|entry| term_of_offsets(entry, |offsets| offsets.memory)).collect();
        let of_maximisation: Vec<f64> =
            entries().map(|entry| dynamics.discounted(entry, |next| lifts[next])).collect();
        let of_policy: Vec<f64> = entries()
            .map(|entry| {
                term_of_offsets(entry, |offsets| offsets.policy) - selection_effects[entry]
            })
            .collect();

        let memory = linearised.response(&of_memory)?;
        let maximisation = linearised.response(&of_maximisation)?;
        let policy = linearised.response(&of_policy)?;
        Ok(BiasByCause {
            bias: entries()
                .map(|entry| memory[entry] + maximisation[entry] + policy[entry])
                .collect(),
            memory,
            maximisation,
            policy,
        })
    }

    /// E[v] − v* − Dv (row's mean at the visits − Q*), by state, with Dv at the fixed point.
    fn lifts(&self, iterate: &Iterate, step: &[f64]) -> Vec<f64> {
        let mut lifts = Vec::with_capacity(iterate.rows.len());
        for (state, row) in iterate.rows.iter().enumerate() {
            let mut lift = row.value - self.linearised.values[state];
            let mut can_move = false;
            for (action, entry) in self.problem.dynamics.row(state).enumerate() {
                let mean = iterate.means[entry] - self.problem.fixed_point[entry] + step[entry]
                    - row.selection_effects[action];
                lift += row.slopes[action] * step[entry] - self.linearised.slopes[entry] * mean;
                can_move |= self.can_move[entry];
            }
            lifts.push(if can_move { lift } else { 0.0 });
        }
        lifts
    }
}
