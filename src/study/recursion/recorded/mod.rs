//! A run of a recorded model, with its theory beside it.

mod defaults;
mod theory;

pub use theory::RecordedTheory;

use super::{KnownLimit, ModelRun, assess_simulation, for_each_replica};
use crate::estimate::{StepSizes, Summary};
use crate::linalg::l2_norm;
use crate::message::Dialect;
use crate::sa::{ModelError, RecordedModel, Simulation};
use crate::simulate::{RecordedEngine, Report, Window};
use crate::study::assess::{Averages, NEGLIGIBLE};
use crate::study::warnings::alphas;
use crate::study::{Approximation, Details, Error, Observer, RunOptions, Status, WarningKind};

/// An αV that misses the measured bias by this share of that would mislead.
const MAX_MISS: f64 = 0.3;
/// Noise accounts for a miss of so many.
const STANDARD_ERRORS: f64 = 3.0;

/// Runs a recorded model from `theta`. Of the `options` it reads the step sizes, the lengths, `replicas`, `seed`, `threads`,
/// `extrapolation` and `predict`. Without `predict` it assumes nothing of the model, and has no defaults that suit it.
pub fn run_recorded(
    model: &RecordedModel,
    theta: &[f64],
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<ModelRun, Error> {
    options.check()?;
    model.check_at(theta)?;
    let theory =
        options.predict.then(|| RecordedTheory::with_any_kink(model, theta)).transpose()?;
    let step_sizes = options.alpha.clone().map(StepSizes::new).transpose()?;
    let mut simulation = match (&theory, step_sizes, options.steps) {
        (Some(theory), step_sizes, steps) => {
            let step_sizes =
                step_sizes.map_or_else(|| theory.step_sizes(options.threads, observer), Ok)?;
            theory.check(&step_sizes)?;
            theory.simulation(step_sizes, steps)?
        }
        (None, Some(step_sizes), Some(steps)) => Simulation::new(step_sizes, steps),
        _ => {
            return Err(
                ModelError::Invalid("a run without the theory needs `alpha` and `steps`").into()
            );
        }
    };
    simulation.burn_in = options.burn_in.unwrap_or(simulation.burn_in);
    simulation.replicas = options.replicas;
    simulation.seed = options.seed;
    simulation.threads = options.threads;
    options.extrapolation.fixed_exponents(&simulation.step_sizes)?;

    let averages = average(model, theta, &simulation, observer)?;
    let known =
        theory.as_ref().map(|own| known_limit(own, theta, &simulation, &averages)).transpose()?;
    let mut result =
        assess_simulation(&averages, &options.extrapolation, theta, &simulation, known)?;
    if let Some(theory) = &theory {
        add_prediction(&mut result, theory, &averages)?;
    }
    for warning in &mut result.warnings {
        warning.message = warning.render(Dialect::Python);
    }
    result.details = Some(Details::of_replicas(&averages.samples));
    Ok(result)
}

fn average(
    model: &RecordedModel,
    theta: &[f64],
    simulation: &Simulation,
    observer: &dyn Observer,
) -> Result<Averages, ModelError> {
    let &Simulation { ref step_sizes, steps, burn_in, .. } = simulation;
    let engine = RecordedEngine::new(model);
    let stops = Window::stops(burn_in, steps);
    let windows =
        for_each_replica(simulation, burn_in + steps, observer, |stream, report: Report<'_>| {
            let histories = engine.run(theta, step_sizes.as_slice(), stream, &stops, report)?;
            Ok(histories.iter().map(|history| history.window(burn_in, steps)).collect())
        })?;
    Ok(Averages::of_windows(step_sizes, &windows)?)
}

/// A coordinate has not converged while more is left of its start than its standard error.
fn known_limit(
    theory: &RecordedTheory<'_>,
    theta: &[f64],
    simulation: &Simulation,
    averages: &Averages,
) -> Result<KnownLimit, ModelError> {
    let fixed_point = theory.analysis.fixed_point.to_vec();
    let mut status = Vec::new();
    for (i, leftover) in theory.leftover(theta, simulation)?.into_iter().enumerate() {
        let negligible = NEGLIGIBLE * l2_norm([theta[i], fixed_point[i]]);
        let is_left = leftover.abs() > averages.means[0].noise(i) + negligible;
        status.push(if is_left { Status::Unconverged } else { Status::Ok });
    }
    Ok(KnownLimit { fixed_point, status })
}

/// Whether a `predicted` bias clearly misses that of the `measured` averages by more than a `share` of it.
fn is_far_from(predicted: &[f64], measured: &Summary, root: &[f64], share: f64) -> bool {
    let coordinates = || 0..root.len();
    let bias = |i: usize| measured.mean[i] - root[i];
    let miss = l2_norm(coordinates().map(|i| bias(i) - predicted[i]));
    let noise = l2_norm(coordinates().map(|i| measured.noise(i)));
    let rounding = NEGLIGIBLE * l2_norm(root.iter().copied());
    miss > share * l2_norm(coordinates().map(bias)) + STANDARD_ERRORS * noise + rounding
}

/// A prediction that the run refutes is withheld.
fn add_prediction(
    result: &mut ModelRun,
    theory: &RecordedTheory<'_>,
    averages: &Averages,
) -> Result<(), ModelError> {
    if theory.kink.is_some() {
        result.warnings.push(WarningKind::NoPrediction.with_message(
            "The model has a kink or a jump at its root, so the bias is not αV, and none is predicted.",
        ));
        return Ok(());
    }
    let can_refute =
        result.options.replicas > 1 && result.status.iter().all(|&own| own == Status::Ok);
    let biases = theory.biases(averages.samples.step_sizes())?;
    let mut refuted = Vec::new();
    for ((level, measured), bias) in result.levels.iter_mut().zip(&averages.means).zip(biases) {
        if can_refute
            && theory.approximation() != Approximation::Exact
            && is_far_from(&bias, measured, &result.fixed_point, MAX_MISS)
        {
            refuted.push(level.alpha);
            continue;
        }
        level.predicted_bias = Some(bias.into_iter().map(Some).collect());
        level.explanation.approximation = Some(theory.approximation());
        *level = std::mem::take(level).with_norms(&result.status);
    }
    if !refuted.is_empty() {
        result.warnings.push(WarningKind::NoPrediction.with_message(format!(
            "At {} the measured bias is far from αV, which holds only as α → 0, so none is predicted there.",
            alphas(refuted)
        )));
    }
    Ok(())
}
