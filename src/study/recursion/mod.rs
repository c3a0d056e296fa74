//! The estimate and the warnings that a run of Q-learning gets, for any recursion and for a user's own averages.

mod recorded;
mod trajectory;

use std::ops::{ControlFlow, RangeInclusive};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use recorded::{RecordedTheory, run_recorded};
pub use trajectory::{Trajectory, hybrid, trajectories};

use super::assess::{Averages, BareAverages, assess};
use super::warnings::advice::Adviser;
use super::warnings::options::option_warnings;
use super::warnings::{alphas, counted};
use super::workers::WorkerPool;
use super::{BiasEstimator, Estimates, Init, Level, Observer, Status, Warning, WarningKind};
use crate::estimate::{EstimateError, Extrapolation, Samples, Summary};
use crate::sa::{ModelError, Recursion, Simulation, Stream, replica_streams};
use crate::simulate::{Report, Walk, Window};

/// Far more than intervals need, and a bound on the memory for their streams.
const MAX_REPLICAS: usize = 10_000_000;

/// The result of [`run_model`] and of [`extrapolate_with_warnings`]. A status is `Ok`, or `Unconverged` if the average still drifts.
pub type ModelRun = Estimates<ModelSettings>;

/// What a [`ModelRun`] depends on, beside the recursion. Of bare averages only the replicas and the extrapolation are known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ModelSettings {
    /// The starting θ.
    pub theta: Vec<f64>,
    pub steps: Option<u64>,
    pub burn_in: Option<u64>,
    pub replicas: usize,
    pub seed: Option<u64>,
    pub projection: Vec<RangeInclusive<f64>>,
    pub extrapolation: Extrapolation,
}

/// Runs the recursion from `theta`, with replicas in parallel, and averages the iterates.
pub fn simulate(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
) -> Result<Samples, ModelError> {
    let (averages, _) = average(recursion, theta, simulation, &|_| ControlFlow::Continue(()))?;
    Ok(averages.samples)
}

/// Simulates a recursion from `theta` and extrapolates its averages, from the samples alone.
pub fn run_model(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
    how: &Extrapolation,
) -> Result<ModelRun, ModelError> {
    run_model_observed(recursion, theta, simulation, how, &|_| ControlFlow::Continue(()))
}

/// As [`run_model`], with an observer that sees the progress and may cancel.
pub fn run_model_observed(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
    how: &Extrapolation,
    observer: &dyn Observer,
) -> Result<ModelRun, ModelError> {
    how.fixed_exponents(&simulation.step_sizes)?;
    let (averages, projected_at) = average(recursion, theta, simulation, observer)?;
    let mut result = with_fields(assess_simulation(&averages, how, theta, simulation, None)?);
    if !projected_at.is_empty() {
        result.warnings.insert(0, WarningKind::Projected.with_message(format!(
            "At {} iterates were projected while averaging. That adds a bias which is no power of α. Widen the box, or use smaller step sizes.",
            alphas(projected_at)
        )));
    }
    Ok(result)
}

/// What the model says of a simulation beforehand.
struct KnownLimit {
    fixed_point: Vec<f64>,
    status: Vec<Status>,
}

fn assess_simulation(
    averages: &Averages,
    how: &Extrapolation,
    theta: &[f64],
    simulation: &Simulation,
    known: Option<KnownLimit>,
) -> Result<ModelRun, EstimateError> {
    let &Simulation { steps, burn_in, seed, .. } = simulation;
    let adviser = Adviser::Simulated { steps, burn_in, budget: None };
    let mut result = assess_averages(averages, how, adviser, known)?;
    result.options = ModelSettings {
        theta: theta.to_vec(),
        steps: Some(steps),
        burn_in: Some(burn_in),
        seed: Some(seed),
        projection: simulation.projection.clone(),
        ..result.options
    };
    Ok(result)
}

/// What `run` makes of each replica's walk of `length` steps at each step size.
fn walks<R: Recursion, T: Send>(
    recursion: &R,
    theta: &[f64],
    simulation: &Simulation,
    length: u64,
    observer: &dyn Observer,
    run: impl Fn(Walk<'_, R>, Report<'_>) -> Result<T, ModelError> + Sync,
) -> Result<Vec<Vec<T>>, ModelError> {
    for_each_replica(simulation, length, observer, |stream, report| {
        let mut levels = Vec::new();
        for &alpha in simulation.step_sizes.as_slice() {
            levels.push(run(
                Walk::new(recursion, simulation, theta, alpha, stream.clone())?,
                report,
            )?);
        }
        Ok(levels)
    })
}

/// Runs the replicas in parallel. Each takes `length` steps at each step size.
fn for_each_replica<T: Send>(
    simulation: &Simulation,
    length: u64,
    observer: &dyn Observer,
    run: impl Fn(&Stream, Report<'_>) -> Result<T, ModelError> + Sync,
) -> Result<Vec<T>, ModelError> {
    let Simulation { step_sizes, steps, replicas, seed, threads, .. } = simulation;
    if *steps == 0 || !(1..=MAX_REPLICAS).contains(replicas) {
        return Err(ModelError::NothingToSimulate);
    }
    let workers = WorkerPool::new(*threads, observer)
        .map_err(|error| ModelError::Threads(error.to_string()))?;
    workers.expect(length.saturating_mul((replicas * step_sizes.len()) as u64));
    let replica = |stream| run(stream, &|updates| workers.advance(updates));
    let streams = replica_streams(*seed, *replicas);
    // Collected in order, so that the same failure is reported on any number of threads.
    let finished = workers.install(|| streams.par_iter().map(replica).collect::<Vec<_>>());
    finished.map_err(|_| ModelError::Cancelled)?.into_iter().collect()
}

/// Also gives the step sizes at which iterates were projected while they were averaged.
fn average(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
    observer: &dyn Observer,
) -> Result<(Averages, Vec<f64>), ModelError> {
    let Simulation { step_sizes, steps, burn_in, .. } = simulation;
    let length =
        burn_in.checked_add(*steps).ok_or(ModelError::Invalid("the run is too long to count"))?;
    let stops = Window::stops(*burn_in, *steps);
    let runs = walks(recursion, theta, simulation, length, observer, |mut walk, report| {
        Ok((walk.run(&stops, &[], report)?.window(*burn_in, *steps), walk.was_projected))
    })?;
    let mut projected_at = Vec::new();
    for (level, &alpha) in step_sizes.as_slice().iter().enumerate() {
        if runs.iter().any(|replica| replica[level].1) {
            projected_at.push(alpha);
        }
    }
    let windows: Vec<Vec<Window>> = runs
        .into_iter()
        .map(|replica| replica.into_iter().map(|(window, _)| window).collect())
        .collect();
    Ok((Averages::of_windows(step_sizes, &windows)?, projected_at))
}

/// As [`extrapolate`](crate::extrapolate), with the averages at each step size and the reasons for doubt.
///
/// Averages alone cannot show whether the learner had converged, so every status is `Ok`.
pub fn extrapolate_with_warnings(
    samples: Samples,
    how: &Extrapolation,
) -> Result<ModelRun, EstimateError> {
    assess_averages(&Averages::new(samples, None), how, Adviser::Unknown, None).map(with_fields)
}

/// The same with a test for drift. `drifts` are the averages over the second half of each run, less those over the first.
pub fn extrapolate_with_drift(
    samples: Samples,
    drifts: Samples,
    how: &Extrapolation,
) -> Result<ModelRun, EstimateError> {
    if (drifts.step_sizes(), drifts.dimension()) != (samples.step_sizes(), samples.dimension()) {
        return Err(EstimateError::MalformedSamples);
    }
    assess_averages(&Averages::new(samples, Some(drifts)), how, Adviser::Unknown, None)
        .map(with_fields)
}

fn assess_averages(
    averages: &Averages,
    how: &Extrapolation,
    adviser: Adviser,
    known: Option<KnownLimit>,
) -> Result<ModelRun, EstimateError> {
    let samples = &averages.samples;
    let source = BareAverages {
        status: known
            .as_ref()
            .map_or(vec![Status::Ok; samples.dimension()], |own| own.status.clone()),
        list: &|coordinates| {
            counted("coordinate", "coordinates", coordinates.iter().map(usize::to_string))
        },
        adviser,
        fixed_point: known.as_ref().map(|own| &own.fixed_point[..]),
    };
    let assessment = assess(averages, how, &source)?;
    let mut levels = Vec::new();
    for position in 0..averages.means.len() {
        let mut level =
            Level { bias_estimator: BiasEstimator::Extrapolated, ..Level::of(averages, position) };
        if let Some(fixed_point) = source.fixed_point {
            level.bias_estimator = BiasEstimator::Plain;
            for (i, root) in fixed_point.iter().enumerate() {
                level.bias[i] = Some(level.mean[i] - root);
                level.bias_stderr[i] = level.stderr.as_ref().map(|stderr| stderr[i]);
            }
        } else if !assessment.extrapolated.exponents.is_empty() {
            let mut weights: Vec<f64> =
                assessment.extrapolated.weights.iter().map(|weight| -weight).collect();
            weights.resize(averages.means.len(), 0.0);
            weights[position] += 1.0;
            let bias = Summary::of(samples.combinations(0, &weights));
            for (i, &mean) in bias.mean.iter().enumerate() {
                level.bias[i] = Some(mean);
                level.bias_stderr[i] = bias.stderr.as_ref().map(|stderr| stderr[i]);
            }
        }
        levels.push(level.with_norms(&assessment.status));
    }
    let options = ModelSettings {
        replicas: samples.replicas(),
        extrapolation: how.clone(),
        ..Default::default()
    };
    let entries = (0..samples.dimension()).map(|i| ("θ".to_owned(), i.to_string())).collect();
    let mut result = Estimates::new(options, entries, levels, assessment, Vec::new());
    result.fixed_point = known.map(|own| own.fixed_point).unwrap_or_default();
    result.warnings.extend(option_warnings(samples.replicas(), Init::Zeros));
    Ok(result)
}

/// Rust's callers have no flags, and no `RunOptions` either.
fn with_fields(mut result: ModelRun) -> ModelRun {
    result.warnings = result.warnings.iter().map(Warning::with_fields).collect();
    result
}
