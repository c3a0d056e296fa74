//! How to simulate a [`Recursion`](super::Recursion).

use std::ops::RangeInclusive;

use super::ModelError;
use crate::estimate::StepSizes;

/// The size of a simulation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulation {
    /// The step sizes. A replica runs them all on the same random numbers.
    pub step_sizes: StepSizes,
    /// The averaged updates of one replica at one step size.
    pub steps: u64,
    /// The updates before averaging begins.
    pub burn_in: u64,
    /// The number of independent replicas.
    pub replicas: usize,
    /// The same seed gives the same samples on any number of threads.
    pub seed: u64,
    /// The box Θ onto which every iterate is projected, one range for each coordinate; empty for none.
    pub projection: Vec<RangeInclusive<f64>>,
    /// Threads to use; by default one for each core.
    pub threads: Option<usize>,
}

impl Simulation {
    /// Enough for the Student-t quantile to be within a tenth of the normal one.
    pub(crate) const DEFAULT_REPLICAS: usize = 16;

    /// A simulation of 16 replicas with seed 1, and a tenth of `steps` as burn-in.
    pub fn new(step_sizes: StepSizes, steps: u64) -> Self {
        Self {
            step_sizes,
            steps,
            burn_in: steps / 10,
            replicas: Self::DEFAULT_REPLICAS,
            seed: 1,
            projection: Vec::new(),
            threads: None,
        }
    }

    /// There must be no box at all, or one around `theta`.
    pub(crate) fn check_box(&self, theta: &[f64]) -> Result<(), ModelError> {
        let sides = &self.projection;
        let holds =
            sides.len() == theta.len() && sides.iter().zip(theta).all(|(side, x)| side.contains(x));
        if holds || sides.is_empty() {
            return Ok(());
        }
        Err(ModelError::Invalid(
            "the box must have one range for each coordinate, and hold the starting θ",
        ))
    }
}
