//! Extrapolating a user's own averages.

use pyo3::prelude::*;
use qbias::bindings::extrapolate_with_drift;
use qbias::{Extrapolation, Samples, StepSizes, extrapolate_with_warnings};

use crate::work::raise;

/// `averages` and their `drifts` are replicas × step sizes × coordinates, with the step sizes in ascending order.
#[pyfunction]
pub fn extrapolate(
    py: Python<'_>,
    averages: Vec<Vec<Vec<f64>>>,
    drifts: Option<Vec<Vec<Vec<f64>>>>,
    alpha: Vec<f64>,
    extrapolation: &str,
) -> PyResult<String> {
    let how = extrapolation.parse::<Extrapolation>().map_err(raise)?;
    let step_sizes = StepSizes::new(alpha).map_err(raise)?;
    let result = py.detach(|| {
        let samples = Samples::new(step_sizes.clone(), averages)?;
        match drifts {
            Some(drifts) => {
                extrapolate_with_drift(samples, Samples::new(step_sizes, drifts)?, &how)
            }
            None => extrapolate_with_warnings(samples, &how),
        }
    });
    let result = result.map_err(raise)?;
    let json = serde_json::json!({
        "extrapolated": result.extrapolated,
        "status": result.status,
        "warnings": result.warnings,
    });
    Ok(json.to_string())
}
