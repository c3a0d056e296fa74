//! The bias at a finite step size, from equations for the table's stationary law. Nothing is simulated.
//!
//! There are two closures. The Gaussian one keeps every covariance, which matters where a few states feed back on each
//! other, and its cost is cubic in the entries. The local one keeps a law for each state, and its cost is linear.

mod bound;
mod gaussian;
mod local;
mod points;
mod result;

use std::ops::ControlFlow;

use crate::theory::{Linearised, TheoryError};
use bound::largest_values;
use gaussian::GaussianClosure;
use local::LocalClosure;
pub(crate) use result::BiasByCause;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClosureKind {
    Gaussian,
    Local,
}

/// Both closures, for a problem with one recurrent class and no other states.
pub(crate) struct Closures<'a> {
    gaussian: Result<GaussianClosure<'a>, TheoryError>,
    local: Result<LocalClosure<'a>, TheoryError>,
}

impl<'a> Closures<'a> {
    /// The rounds that one step size may take.
    pub const MAX_ROUNDS: usize = GaussianClosure::MAX_ROUNDS + LocalClosure::MAX_ROUNDS;

    pub fn new(linearised: &'a Linearised<'a>) -> Self {
        Self {
            gaussian: GaussianClosure::new(linearised),
            local: LocalClosure::new(linearised, largest_values(linearised.problem)),
        }
    }

    /// The answer of each closure that has one, the Gaussian one's first. `on_round` is called before each round, and may
    /// end the iteration.
    pub fn biases(
        &self,
        alpha: f64,
        on_round: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<Vec<(ClosureKind, BiasByCause)>, TheoryError> {
        let gaussian = match &self.gaussian {
            Ok(closure) if self.local.is_ok() && !closure.is_worth_solving(alpha) => {
                Err(TheoryError::TooLargeForClosure)
            }
            Ok(closure) => closure.bias(alpha, on_round),
            Err(error) => Err(*error),
        };
        let local = match &self.local {
            Ok(closure) => closure.bias(alpha, on_round),
            Err(error) => Err(*error),
        };
        match (gaussian, local) {
            (Ok(gaussian), Ok(local)) => {
                Ok(vec![(ClosureKind::Gaussian, gaussian), (ClosureKind::Local, local)])
            }
            (Ok(gaussian), Err(_)) => Ok(vec![(ClosureKind::Gaussian, gaussian)]),
            (Err(_), Ok(local)) => Ok(vec![(ClosureKind::Local, local)]),
            (Err(TheoryError::TooLargeForClosure), Err(error)) | (Err(error), Err(_)) => Err(error),
        }
    }
}
