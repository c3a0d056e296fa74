//! The estimate and the warnings that a run of Q-learning gets, for any recursion and for a user's own averages.

use super::advice::{Adviser, Interface, Length};
use super::assess::{Averages, BareAverages, assess};
use super::option_warnings::option_warnings;
use super::warning::{alphas, counted};
use super::{Init, Status, Warning, WarningKind};
use crate::estimate::{EstimateError, Extrapolated, Extrapolation, Samples, Summary};
use crate::sa::{ModelError, Recursion, Simulated, Simulation, simulate_with_drift};

/// The result of [`run_model`] and of [`extrapolate_with_warnings`].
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
    let length = Length::Simulated { steps: simulation.steps, burn_in: simulation.burn_in };
    let mut result = assess_averages(Averages::new(samples, Some(drifts)), how, length)?;

    let mut projected_at = Vec::new();
    for (&alpha, share) in simulation.step_sizes.as_slice().iter().zip(projected) {
        if share > 0.0 {
            projected_at.push(alpha);
        }
    }
    if !projected_at.is_empty() {
        result.warnings.insert(0, WarningKind::Projected.with_message(format!(
            "At {} iterates were projected while averaging. That adds a bias which is no power of α. Widen the box, or use smaller step sizes.",
            alphas(projected_at)
        )));
    }
    Ok(result)
}

/// As [`extrapolate`](crate::extrapolate), with the averages at each step size and the reasons for doubt.
///
/// Averages alone cannot show whether the learner had converged, so every status is `Ok`.
pub fn extrapolate_with_warnings(
    samples: Samples,
    how: &Extrapolation,
) -> Result<ModelRun, EstimateError> {
    assess_averages(Averages::new(samples, None), how, Length::Unknown)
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
    assess_averages(Averages::new(samples, Some(drifts)), how, Length::Unknown)
}

fn assess_averages(
    averages: Averages,
    how: &Extrapolation,
    length: Length,
) -> Result<ModelRun, EstimateError> {
    let source = BareAverages {
        status: vec![Status::Ok; averages.samples.dimension()],
        list: &|coordinates| {
            counted("coordinate", "coordinates", coordinates.iter().map(usize::to_string))
        },
        adviser: Adviser { interface: Interface::Fields, length },
        fixed_point: None,
    };
    let assessment = assess(&averages, how, &source)?;
    let mut warnings = assessment.status_warnings;
    warnings.extend(assessment.estimate_warnings);
    warnings.extend(option_warnings(averages.samples.replicas(), Init::Zeros, Interface::Fields));
    Ok(ModelRun {
        levels: averages.means,
        extrapolated: assessment.extrapolated,
        status: assessment.status,
        warnings,
    })
}
