//! Extrapolating a user's own averages.

use pyo3::prelude::*;
use qbias::bindings::extrapolate_with_drift;
use qbias::{RunOptions, Samples, StepSizes, extrapolate_with_warnings};

use crate::options::read;
use crate::work::raise;

/// `averages` and their `drifts` are replicas × step sizes × coordinates, with the step sizes in ascending order.
#[pyfunction]
pub fn extrapolate(
    py: Python<'_>,
    averages: Vec<Vec<Vec<f64>>>,
    drifts: Option<Vec<Vec<Vec<f64>>>>,
    options: &str,
) -> PyResult<String> {
    let RunOptions { alpha, extrapolation: how, .. } = read(options)?;
    let step_sizes = StepSizes::new(alpha.unwrap_or_default()).map_err(raise)?;
    let result = py.detach(|| {
        let samples = Samples::new(step_sizes.clone(), averages)?;
        match drifts {
            Some(drifts) => {
                extrapolate_with_drift(samples, Samples::new(step_sizes, drifts)?, &how)
            }
            None => extrapolate_with_warnings(samples, &how),
        }
    });
    Ok(result.map_err(raise)?.to_json())
}
