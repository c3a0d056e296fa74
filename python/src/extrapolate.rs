//! Extrapolating a user's own averages.

use pyo3::prelude::*;
use qbias::{Extrapolation, Samples, StepSizes, extrapolate_with_warnings};

use crate::work::raise;

/// `averages` are replicas × step sizes × coordinates, with the step sizes in ascending order.
#[pyfunction]
pub fn extrapolate(
    py: Python<'_>,
    averages: Vec<Vec<Vec<f64>>>,
    alpha: Vec<f64>,
    extrapolation: &str,
) -> PyResult<String> {
    let how = extrapolation.parse::<Extrapolation>().map_err(raise)?;
    let samples = Samples::new(StepSizes::new(alpha).map_err(raise)?, averages).map_err(raise)?;
    let result = py.detach(|| extrapolate_with_warnings(samples, &how)).map_err(raise)?;
    Ok(serde_json::json!({"extrapolated": result.extrapolated, "warnings": result.warnings})
        .to_string())
}
