//! A run of any recursion, with the estimate and the warnings that a run of Q-learning gets.

use super::convergence::drifting;
use super::fallback::not_extrapolated;
use super::run::one_replica;
use super::warning::{alphas, counted};
use super::{Status, Warning, WarningKind};
use crate::estimate::{Extrapolated, Extrapolation, Summary, extrapolate_judging};
use crate::sa::{ModelError, Recursion, Simulated, Simulation, simulate_with_drift};

/// The result of [`run_model`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelRun {
    /// The averaged iterate at each step size, in ascending order.
    pub levels: Vec<Summary>,
    /// The estimate of θ*.
    pub extrapolated: Extrapolated,
    /// For each coordinate: `Ok`, or `Unconverged` if its average still drifts.
    pub status: Vec<Status>,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
}

/// Simulates a recursion from `theta` and extrapolates its averages, from the samples alone.
pub fn run_model(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
    how: &Extrapolation,
) -> Result<ModelRun, ModelError> {
    how.fixed_exponents(&simulation.step_sizes)?;
    let Simulated { samples, drifts, projected } =
        simulate_with_drift(recursion, theta, simulation)?;
    let levels = samples.levels();
    let is_drifting = drifting(&drifts.levels(), &levels, simulation.replicas);
    let status: Vec<Status> = is_drifting
        .into_iter()
        .map(|drifts| if drifts { Status::Unconverged } else { Status::Ok })
        .collect();
    let (extrapolated, fallback) =
        extrapolate_judging(&samples, how, &Status::Ok.positions_in(&status))?;

    let unconverged = Some(Status::Unconverged.positions_in(&status)).filter(|found| !found.is_empty()).map(|found| {
        WarningKind::Unconverged.saying(format!(
            "The average still drifts in {}. That looks like bias, and extrapolation amplifies it. Raise the burn-in.",
            counted("coordinate", "coordinates", found.iter().map(usize::to_string))
        ))
    });
    let touched: Vec<f64> = simulation
        .step_sizes
        .as_slice()
        .iter()
        .zip(projected)
        .filter(|(_, share)| *share > 0.0)
        .map(|(&alpha, _)| alpha)
        .collect();
    let projected = (!touched.is_empty()).then(|| {
        WarningKind::Projected.saying(format!(
            "At {} iterates were projected while averaging. That adds a bias which is no power of α. Widen the box, or use smaller step sizes.",
            alphas(touched)
        ))
    });
    let fallback = fallback.map(|fallback| not_extrapolated(fallback, |_| None));
    let warnings =
        [unconverged, projected, fallback, one_replica(simulation.replicas, "8 or more")]
            .into_iter()
            .flatten()
            .collect();
    Ok(ModelRun { levels, extrapolated, status, warnings })
}
