//! V, W and the asymptotic covariance for a method with one table whose chain is the state, from systems over states.
//!
//! Throughout, x and y are entries, s and t are states, ν and Z are the stationary law and the
//! deviation matrix of the state chain with its restarts, and μ_y = ν_{s(y)} π_y. Every drift is
//! divided by μ_y before anything is solved, because μ can be 10⁻⁶ and less.

mod covariance;
mod curvature;
mod memory;

use faer::Mat;

use super::{Linearised, TheoryError};
use crate::linalg::Ergodic;
use crate::mdp::Outcome;

/// The state chain is handled densely: at this size, about 600 MB and ten seconds.
const MAX_STATES: usize = 3000;
/// W is dense over entries: at this size, a few seconds.
const MAX_COVARIANCE_ENTRIES: usize = 1024;
/// An entry rarer than this is never visited, and dividing by μ twice would overflow.
const MIN_FREQUENCY: f64 = 1e-100;

/// A problem with one recurrent class and no other states, at its fixed point.
pub(crate) struct ClosedForm<'a> {
    linearised: &'a Linearised<'a>,
    /// ν.
    stationary: Vec<f64>,
    /// Z.
    deviation: Mat<f64>,
    /// The rows of Z averaged over the start distribution.
    restart_deviation: Vec<f64>,
    /// μ.
    frequencies: Vec<f64>,
}

impl<'a> ClosedForm<'a> {
    pub fn new(linearised: &'a Linearised<'a>) -> Result<Self, TheoryError> {
        let dynamics = linearised.dynamics();
        let states = dynamics.states();
        if states > MAX_STATES {
            return Err(TheoryError::TooManyStates { limit: MAX_STATES });
        }
        let behaviour = linearised.problem.behaviour();
        let mut kernel = Mat::<f64>::zeros(states, states);
        for (entry, played) in behaviour.iter().enumerate() {
            for outcome in dynamics.outcomes(entry) {
                for (next, share) in dynamics.next_states(outcome) {
                    kernel[(dynamics.state_of(entry), next)] +=
                        played * outcome.probability * share;
                }
            }
        }
        let Ergodic { stationary, deviation } = Ergodic::new(kernel.as_ref())?;
        let frequencies: Vec<f64> = behaviour
            .iter()
            .enumerate()
            .map(|(entry, played)| stationary[dynamics.state_of(entry)] * played)
            .collect();
        if frequencies.iter().any(|&mu| mu < MIN_FREQUENCY) {
            return Err(TheoryError::NoExploration);
        }
        let restart_deviation = (0..states)
            .map(|s| dynamics.start.iter().map(|&(t, p)| p * deviation[(t, s)]).sum())
            .collect();
        Ok(Self { linearised, stationary, deviation, restart_deviation, frequencies })
    }

    /// V = −B⁻¹ ((S + ½ H₂ : W)/μ). `w` is needed only where the mean field is curved.
    pub fn coefficient(&self, w: &Result<Mat<f64>, TheoryError>) -> Result<Vec<f64>, TheoryError> {
        let drift: Vec<f64> = self
            .memory_drift()
            .iter()
            .zip(self.curvature_drift(w)?)
            .map(|(s, curvature)| s + curvature)
            .collect();
        Ok(self.linearised.response(&drift)?)
    }

    /// Σ p · weight · Z[t, s] over the outcomes of entry x, t being where the chain lands.
    fn through_deviation(&self, x: usize, s: usize, weight: impl Fn(&Outcome) -> f64) -> f64 {
        let next_state = |outcome: &Outcome| {
            outcome.next.map_or(self.restart_deviation[s], |t| self.deviation[(t, s)])
        };
        self.linearised
            .dynamics()
            .outcomes(x)
            .iter()
            .map(|o| o.probability * weight(o) * next_state(o))
            .sum()
    }
}
