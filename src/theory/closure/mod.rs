//! The bias at a finite step size, from equations for the table's stationary law. Nothing is simulated.
//!
//! There are two closures. The Gaussian one keeps every covariance, which matters where a few states feed back on each
//! other, and its cost is cubic in the entries. The local one keeps a law for each state, and its cost is linear.

mod gaussian;
mod local;
mod points;
mod result;

use std::ops::ControlFlow;

use crate::theory::{Linearised, TheoryError};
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
        Self { gaussian: GaussianClosure::new(linearised), local: LocalClosure::new(linearised) }
    }

    /// `on_round` is called before each round, and may end the iteration.
    pub fn bias(
        &self,
        alpha: f64,
        on_round: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<(ClosureKind, BiasByCause), TheoryError> {
        if let Ok(gaussian) = &self.gaussian
            && let Ok(found) = gaussian.bias(alpha, on_round)
        {
            return Ok((ClosureKind::Gaussian, found));
        }
        Ok((ClosureKind::Local, self.local.as_ref().map_err(|&e| e)?.bias(alpha, on_round)?))
    }
}
