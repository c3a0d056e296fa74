//! V, W and the asymptotic covariance for a method with one table whose chain is the state, from systems over states.
//!
//! Throughout, x and y are entries, s and t are states, ν and Z are the stationary law and the
//! deviation matrix of the state chain with its restarts, and μ_y = ν_{s(y)} π_y. Every drift is
//! divided by μ_y before anything is solved, because μ can be 10⁻⁶ and less.

mod covariance;
mod curvature;

use faer::Mat;

use super::memory::Memory;
use super::state_chain::StateChain;
use super::{Linearised, TheoryError};

/// W is dense over entries: at this size, a few seconds.
const MAX_COVARIANCE_ENTRIES: usize = 1024;

/// A problem with one recurrent class and no other states, at its fixed point.
pub(crate) struct ClosedForm<'a> {
    linearised: &'a Linearised<'a>,
    chain: StateChain<'a>,
}

impl<'a> ClosedForm<'a> {
    pub fn new(linearised: &'a Linearised<'a>) -> Result<Self, TheoryError> {
        let chain = StateChain::new(linearised.dynamics(), linearised.problem.behaviour())?;
        Ok(Self { linearised, chain })
    }

    /// V = −B⁻¹ ((S + ½ H₂ : W)/μ). `w` is needed only where the mean field is curved.
    pub fn coefficient(&self, w: &Result<Mat<f64>, TheoryError>) -> Result<Vec<f64>, TheoryError> {
        let drift: Vec<f64> = self
            .memory_drift()?
            .iter()
            .zip(self.curvature_drift(w)?)
            .map(|(s, curvature)| s + curvature)
            .collect();
        Ok(self.linearised.response(&drift)?)
    }

    /// S/μ: the mean offset that memory gives each entry's TD error, when the TD errors are δ*.
    fn memory_drift(&self) -> Result<Vec<f64>, TheoryError> {
        let memory = Memory::new(&self.chain, &self.linearised.slopes, false)?;
        let td_errors: Vec<f64> = memory
            .transitions
            .iter()
            .map(|own| self.linearised.td_error(own.entry, own.outcome))
            .collect();
        Ok(memory.mean_by_entry(&memory.offsets(&td_errors).of_td_errors))
    }
}
