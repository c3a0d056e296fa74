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
use bound::UpperBounds;
use gaussian::GaussianClosure;
pub(crate) use local::LARGEST_FITTED_ALPHA;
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
    tables: usize,
    bounds: UpperBounds<'a>,
}

impl<'a> Closures<'a> {
    /// The rounds that one step size may take.
    pub const MAX_ROUNDS: usize = GaussianClosure::MAX_ROUNDS + LocalClosure::MAX_ROUNDS;

    pub fn new(linearised: &'a Linearised<'a>) -> Self {
        let bounds = UpperBounds::new(linearised.problem);
        Self {
            gaussian: GaussianClosure::new(linearised),
            local: LocalClosure::new(linearised, bounds.by_state()),
            tables: linearised.problem.algorithm.tables(),
            bounds,
        }
    }

    /// The Gaussian closure's answer where the noise is near enough to normal and that answer is within the bounds, and
    /// else the local one's. `on_round` is called before each round, and may end the iteration.
    pub fn bias(
        &self,
        alpha: f64,
        on_round: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<(ClosureKind, BiasByCause), TheoryError> {
        let local = match &self.local {
            Ok(closure) => closure.bias(alpha, on_round),
            Err(error) => Err(*error),
        };
        let is_near_normal = match &local {
            Ok(found) => !found.is_due_to_rare_jumps,
            Err(error) => *error != TheoryError::RareJumps,
        };
        if is_near_normal && let Ok(closure) = &self.gaussian {
            match closure.bias(alpha, on_round) {
                Ok(found) if self.bounds.are_exceeded_by(&found.bias) => {}
                Ok(mut found) => {
                    found.uncertainty =
                        gaussian::uncertainty(&found, local.as_ref().ok(), self.tables);
                    return Ok((ClosureKind::Gaussian, found));
                }
                Err(error) if local.is_err() => return Err(error),
                Err(_) => {}
            }
        }
        Ok((ClosureKind::Local, local?))
    }
}
