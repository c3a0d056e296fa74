//! The two deterministic systems that the recursion is compared with.

use ndarray::{Array1, Array2, aview1};

use super::mean_field::MeanField;
use super::model::check_start;
use super::{Model, ModelError};
use crate::estimate::StepSizes;
use crate::linalg::sup_norm;

/// The error of one step, relative to θ or to 1. Far below any α that is simulated.
const TOLERANCE: f64 = 1e-11;
/// Between two of the times asked for. Only a stiff flow needs more.
const MAX_STEPS: usize = 200_000;
/// The usual safety factor, and the bounds on the change of the time step.
const SAFETY: f64 = 0.9;
const CHANGE: [f64; 2] = [0.2, 4.0];
/// In one result: 2 GB.
const MAX_NUMBERS: u64 = 1 << 28;

fn mean_field(model: &impl Model, theta: &Array1<f64>) -> Result<Array1<f64>, ModelError> {
    Ok(MeanField::at(model, theta.to_vec())?.drift.into())
}

/// φₜ(θ), the solution of θ′ = f̄(θ), with a row for each of the `times`, which ascend from 0 or later.
pub fn flow(model: &impl Model, theta: &[f64], times: &[f64]) -> Result<Array2<f64>, ModelError> {
    check_start(model, theta)?;
    if !(times.is_sorted() && times.iter().all(|t| (0.0..f64::INFINITY).contains(t))) {
        return Err(ModelError::Invalid("the times must be finite, ascending and not negative"));
    }
    let mut path = Array2::zeros((times.len(), theta.len()));
    let mut theta = aview1(theta).to_owned();
    let mut now = 0.0;
    let mut step = 1.0_f64;
    for (&time, mut row) in times.iter().zip(path.rows_mut()) {
        for _ in 0..MAX_STEPS {
            if now >= time {
                break;
            }
            let taken = step.min(time - now);
            let slope = mean_field(model, &theta)?;
            // A trial step may leave the model's domain. It is then too long.
            let trial = doubled_step(model, &theta, &slope, taken)
                .ok()
                .filter(|(_, error)| error.is_finite());
            let error = trial.as_ref().map_or(f64::INFINITY, |(_, error)| *error);
            if taken == step || error > TOLERANCE {
                step = taken * (SAFETY * (TOLERANCE / error).powf(0.2)).clamp(CHANGE[0], CHANGE[1]);
            }
            if let Some((next, _)) = trial.filter(|_| error <= TOLERANCE) {
                theta = next;
                now = if taken == time - now { time } else { now + taken };
            }
            if now + step == now {
                break;
            }
        }
        if now < time {
            return Err(ModelError::FlowFailed(now));
        }
        row.assign(&theta);
    }
    Ok(path)
}

/// Two classical Runge-Kutta half steps, and their relative error: a fifteenth of the difference from one whole step.
fn doubled_step(
    model: &impl Model,
    theta: &Array1<f64>,
    slope: &Array1<f64>,
    step: f64,
) -> Result<(Array1<f64>, f64), ModelError> {
    let runge_kutta =
        |theta: &Array1<f64>, k1: &Array1<f64>, h: f64| -> Result<Array1<f64>, ModelError> {
            let k2 = mean_field(model, &(theta + k1 * (h / 2.0)))?;
            let k3 = mean_field(model, &(theta + &k2 * (h / 2.0)))?;
            let k4 = mean_field(model, &(theta + &k3 * h))?;
            Ok(theta + (k1 + (k2 + k3) * 2.0 + k4) * (h / 6.0))
        };
    let middle = runge_kutta(theta, slope, step / 2.0)?;
    let fine = runge_kutta(&middle, &mean_field(model, &middle)?, step / 2.0)?;
    let error = sup_norm(&fine - runge_kutta(theta, slope, step)?)
        / 15.0
        / sup_norm(theta.iter().copied()).max(1.0);
    Ok((fine, error))
}

/// φₙ(θ), the recurrence θ ← θ + α f̄(θ), with a row for each n from 0 to `steps`.
pub fn recurrence(
    model: &impl Model,
    theta: &[f64],
    alpha: f64,
    steps: usize,
) -> Result<Array2<f64>, ModelError> {
    check_start(model, theta)?;
    StepSizes::new([alpha])?;
    check_size(&[steps.saturating_add(1), theta.len()])?;
    let mut path = Array2::zeros((steps + 1, theta.len()));
    path.row_mut(0).assign(&aview1(theta));
    for n in 1..=steps {
        let last = path.row(n - 1).to_owned();
        let drift = mean_field(model, &last).map_err(|error| {
            if n > 1 && error == ModelError::IllConditioned {
                ModelError::Diverged(alpha)
            } else {
                error
            }
        })?;
        path.row_mut(n).assign(&(last + drift * alpha));
    }
    if path.iter().all(|x| x.is_finite()) { Ok(path) } else { Err(ModelError::Diverged(alpha)) }
}

/// Refuses a result whose size is the product of these, if it would take more than 2 GB.
pub(crate) fn check_size(factors: &[usize]) -> Result<(), ModelError> {
    let fits = factors.iter().map(|&factor| factor as f64).product::<f64>() <= MAX_NUMBERS as f64;
    if fits {
        Ok(())
    } else {
        Err(ModelError::Invalid(
            "the result would take more than 2 GB; ask for fewer steps or replicas",
        ))
    }
}
