//! How far the true bias is likely to be from the local closure's.
//!
//! The uncertainty is a sum of shares of the terms that the closure is least sure of. The shares were fitted to simulated
//! biases, so that about 95% of the entries fall within it. docs/prediction.md names the models.

use super::{Iterate, LocalClosure};
use crate::linalg::{IllConditioned, l2_norm, sup_norm};
use crate::td::Sampling;
use crate::theory::closure::result::BiasByCause;

/// Of the bias itself.
const BIAS_SHARE: f64 = 0.08;
/// Of its policy part, which largely cancels the maximisation part and can be many times the bias.
const POLICY_SHARE: f64 = 0.02;
/// Of its memory part, which rests on hitting times in a neighbourhood only. That part is large in grid worlds, where
/// the chain stays near a state for long.
const MEMORY_SHARE: f64 = 0.2;
/// Of the policy's offsets of the targets, which rest on the same hitting times.
const OFFSET_SHARE: f64 = 0.06;
/// Of the maximisation bias from noise that is all inherited. Such noise is correlated between states, and the closure
/// follows that only in part.
const INHERITED_SHARE: f64 = 0.15;
/// Of the maximisation bias from states with rare jumps, whose laws a few normal components can only sketch.
const RARE_JUMP_SHARE: f64 = 0.45;
/// Of the entry's standard deviation, for the error of the integration.
const DEVIATION_SHARE: f64 = 0.004;
/// Of √α times that, for SARSA: its next action is correlated with its TD error, and the closure leaves that memory out.
const NEXT_ACTION_SHARE: f64 = 0.15;
/// The largest step size at which the shares above cover the measured errors. Beyond it those errors grow about in
/// proportion to α, so the uncertainty is multiplied by α divided by this value. On some models they grow faster, so
/// there is a warning too.
pub(crate) const LARGEST_FITTED_ALPHA: f64 = 0.2;

/// The excess kurtosis above which an entry moves by rare jumps. Below it, the Gaussian closure does as well as this one.
const RARE_JUMP_KURTOSIS: f64 = 3.0;
/// Rare jumps, or a v on its bound, count as a cause of the bias if they make up this share of it.
const RELEVANT_SHARE: f64 = 0.1;

impl Iterate {
    pub(super) fn has_rare_jumps(&self, state: usize) -> bool {
        self.shapes[state].iter().any(|shape| shape.excess_kurtosis() > RARE_JUMP_KURTOSIS)
    }
}

impl LocalClosure<'_> {
    /// Sets the uncertainty of what was `found` at the `iterate`, and whether rare jumps or a bound shaped it.
    pub(super) fn assess(
        &self,
        alpha: f64,
        iterate: &Iterate,
        found: &mut BiasByCause,
    ) -> Result<(), IllConditioned> {
        let dynamics = &self.problem.dynamics;
        let mut inherited_excess = Vec::new();
        let mut jump_excess = Vec::new();
        for state in 0..dynamics.states() {
            let excess = self.excess_of_value(iterate, state).abs();
            let mut inherited = 0.0;
            for (action, slope) in iterate.rows[state].slopes.iter().enumerate() {
                inherited += slope.abs() * iterate.noises[state].inherited_share(action);
            }
            inherited_excess.push(inherited.powi(2) * excess);
            jump_excess.push(if iterate.has_rare_jumps(state) { excess } else { 0.0 });
        }

        // An error in a target spreads to the entries before it, as a bias does.
        let mut target_errors = Vec::new();
        let mut jump_terms = Vec::new();
        for (entry, offsets) in iterate.offsets.iter().enumerate() {
            jump_terms.push(dynamics.discounted(entry, |next| jump_excess[next]));
            target_errors.push(
                INHERITED_SHARE * dynamics.discounted(entry, |next| inherited_excess[next])
                    + OFFSET_SHARE * offsets.policy.target.abs(),
            );
        }
        let from_targets = self.linearised.response(&target_errors)?;
        let from_jumps = self.linearised.response(&jump_terms)?;

        let mut deviation_share = DEVIATION_SHARE;
        if self.problem.algorithm.sampling() == Sampling::StateAction {
            deviation_share += NEXT_ACTION_SHARE * alpha.sqrt();
        }
        let widening = (alpha / LARGEST_FITTED_ALPHA).max(1.0);
        let mut jump_selection: f64 = 0.0;
        for entry in 0..dynamics.entries() {
            let state = dynamics.state_of(entry);
            let mut of_jumps = from_jumps[entry].abs();
            if iterate.has_rare_jumps(state) {
                let action = entry - dynamics.row(state).start;
                let selection_effect = iterate.rows[state].selection_effects[action].abs();
                of_jumps += selection_effect;
                jump_selection = jump_selection.hypot(selection_effect);
            }
            found.uncertainty[entry] = BIAS_SHARE * found.bias[entry].abs()
                + POLICY_SHARE * found.policy[entry].abs()
                + MEMORY_SHARE * found.memory[entry].abs()
                + from_targets[entry].abs()
                + RARE_JUMP_SHARE * of_jumps
                + deviation_share * found.deviations[entry];
            found.uncertainty[entry] *= widening;
        }
        found.is_due_to_rare_jumps = l2_norm(from_jumps).hypot(jump_selection)
            > RELEVANT_SHARE * l2_norm(found.bias.iter().copied());
        found.is_at_bound = self.is_at_bound(iterate, &found.bias);
        Ok(())
    }

    /// Whether some v has risen to its bound. A rise that is small beside the largest bias does not count.
    fn is_at_bound(&self, iterate: &Iterate, bias: &[f64]) -> bool {
        let least_rise = RELEVANT_SHARE * sup_norm(bias.iter().copied());
        for (state, &bound) in self.value_bounds.iter().enumerate() {
            let rise = bound - self.linearised.values[state];
            if iterate.rows[state].value == bound && rise > least_rise {
                return true;
            }
        }
        false
    }

    /// E[v(row)] − v(E[row]).
    fn excess_of_value(&self, iterate: &Iterate, state: usize) -> f64 {
        let row = &iterate.rows[state];
        let mut means = iterate.means[self.problem.dynamics.row(state)].to_vec();
        for (mean, selection_effect) in means.iter_mut().zip(&row.selection_effects) {
            *mean -= selection_effect;
        }
        row.value - self.problem.backup(state, &means)
    }
}
