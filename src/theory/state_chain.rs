//! The Markov chain of the states under a fixed policy, with its restarts.

use faer::Mat;

use super::TheoryError;
use crate::linalg::Ergodic;
use crate::mdp::{Dynamics, Outcome};

/// It is handled densely: at this size, about 600 MB and ten seconds.
const MAX_STATES: usize = 3000;
/// An entry rarer than this is never visited, and dividing by μ twice would overflow.
const MIN_FREQUENCY: f64 = 1e-100;

/// For an MDP with one recurrent class and no other states.
pub(super) struct StateChain<'a> {
    pub dynamics: &'a Dynamics,
    /// π: the probability of each entry in its state.
    pub played: Vec<f64>,
    /// ν, the stationary law.
    pub stationary: Vec<f64>,
    /// μ = ν π, by entry.
    pub frequencies: Vec<f64>,
    /// Z, the deviation matrix: Z[t, s] is how many more visits s gets from a start in t than from the stationary law.
    deviation: Mat<f64>,
    /// The rows of Z averaged over the start distribution.
    restart_deviation: Vec<f64>,
}

impl<'a> StateChain<'a> {
    pub fn new(dynamics: &'a Dynamics, played: Vec<f64>) -> Result<Self, TheoryError> {
        let states = dynamics.states();
        if states > MAX_STATES {
            return Err(TheoryError::TooManyStates { limit: MAX_STATES });
        }
        let mut kernel = Mat::<f64>::zeros(states, states);
        for (entry, played) in played.iter().enumerate() {
            for outcome in dynamics.outcomes(entry) {
                for (next, share) in dynamics.next_states(outcome) {
                    kernel[(dynamics.state_of(entry), next)] +=
                        played * outcome.probability * share;
                }
            }
        }
        let Ergodic { stationary, deviation } = Ergodic::new(kernel.as_ref())?;
        let frequencies: Vec<f64> = played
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
        Ok(Self { dynamics, played, stationary, frequencies, deviation, restart_deviation })
    }

    /// Z[t, state], where t is where the chain lands after this `outcome`.
    pub fn deviation_after(&self, outcome: &Outcome, state: usize) -> f64 {
        outcome.next.map_or(self.restart_deviation[state], |t| self.deviation[(t, state)])
    }

    /// The mean of that over the outcomes of each entry, as entries × states.
    pub fn deviation_after_entries(&self) -> Mat<f64> {
        Mat::from_fn(self.dynamics.entries(), self.dynamics.states(), |entry, state| {
            let outcomes = self.dynamics.outcomes(entry).iter();
            outcomes.map(|outcome| outcome.probability * self.deviation_after(outcome, state)).sum()
        })
    }
}
