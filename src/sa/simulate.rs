//! Replicas of any [`Recursion`], averaged.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::walk::Walk;
use super::{ModelError, Recursion, replica_streams};
use crate::estimate::{Samples, StepSizes};

/// Far more than intervals need, and a bound on the memory for their streams.
const MAX_REPLICAS: usize = 10_000_000;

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
        }
    }

    /// What `run` makes of each replica's walk at each step size, with replicas in parallel.
    pub(super) fn walks<R: Recursion, T: Send>(
        &self,
        recursion: &R,
        theta: &[f64],
        run: impl Fn(Walk<'_, R>, f64) -> Result<T, ModelError> + Sync,
    ) -> Result<Vec<Vec<T>>, ModelError> {
        if self.steps == 0 || !(1..=MAX_REPLICAS).contains(&self.replicas) {
            return Err(ModelError::NothingToSimulate);
        }
        let replicas = replica_streams(self.seed, self.replicas).into_par_iter().map(|stream| {
            let level = |&alpha: &f64| {
                run(Walk::new(recursion, theta, alpha, &self.projection, stream.clone())?, alpha)
            };
            self.step_sizes.as_slice().iter().map(level).collect()
        });
        // Collected in order, so that the same failure is reported on any number of threads.
        replicas.collect::<Vec<Result<_, _>>>().into_iter().collect()
    }
}

/// Runs the recursion from `theta`, with replicas in parallel, and averages the iterates.
pub fn simulate(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
) -> Result<Samples, ModelError> {
    Ok(simulate_with_drift(recursion, theta, simulation)?.samples)
}

/// Samples, and what tells whether they can be trusted.
pub(crate) struct Simulated {
    pub samples: Samples,
    /// The average over the second half of the steps, less that over the first.
    pub drifts: Samples,
    /// At each level, the share of the averaged steps that were projected.
    pub projected: Vec<f64>,
}

pub(crate) fn simulate_with_drift(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
) -> Result<Simulated, ModelError> {
    let steps = simulation.steps;
    let half = simulation.steps / 2;
    let runs = simulation.walks(recursion, theta, |mut walk, _| {
        walk.advance(simulation.burn_in)?;
        let projected = walk.projected;
        let early = walk.advance(half)?;
        let late = walk.advance(steps - half)?;
        let drift: Vec<f64> = late.iter().zip(early).map(|(late, early)| late - early).collect();
        let mean: Vec<f64> = late
            .iter()
            .zip(&drift)
            .map(|(late, drift)| late - drift * (half as f64 / steps as f64))
            .collect();
        Ok(([mean, drift], (walk.projected - projected) as f64 / steps as f64))
    })?;
    let gather = |which: usize| {
        Samples::new(
            simulation.step_sizes.clone(),
            runs.iter()
                .map(|levels| levels.iter().map(|level| level.0[which].clone()).collect())
                .collect(),
        )
    };
    let projected =
        |level: usize| runs.iter().map(|levels| levels[level].1).sum::<f64>() / runs.len() as f64;
    Ok(Simulated {
        samples: gather(0)?,
        drifts: gather(1)?,
        projected: (0..simulation.step_sizes.len()).map(projected).collect(),
    })
}
