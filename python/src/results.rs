//! Showing and saving a result that is held as JSON.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::{Comparison, Dialect, EstimateResult, ModelRun, Prediction, RunResult, Warning};

use crate::work::interruptibly;

macro_rules! with_result {
    ($kind:expr, $json:expr, $result:ident => $body:expr) => {
        match $kind.as_str() {
            "run" => RunResult::from_json(&$json).and_then(|$result| $body),
            "predict" => Prediction::from_json(&$json).and_then(|$result| $body),
            "estimate" => EstimateResult::from_json(&$json).and_then(|$result| $body),
            "model" => ModelRun::from_json(&$json).and_then(|$result| $body),
            _ => Comparison::from_json(&$json).and_then(|$result| $body),
        }
    };
}

/// The messages of these `warnings`, with keywords in the place of flags.
#[pyfunction]
pub fn spell(warnings: &str) -> PyResult<Vec<String>> {
    let warnings: Vec<Warning> =
        serde_json::from_str(warnings).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(warnings.iter().map(|warning| warning.render(Dialect::Python)).collect())
}

/// The page, or else the text.
#[pyfunction]
pub fn render(py: Python<'_>, kind: String, json: String, is_html: bool) -> PyResult<String> {
    interruptibly(
        py,
        move |_| with_result!(kind, json, result => Ok(if is_html { result.to_html() } else { result.to_string() })),
    )
}

#[pyfunction]
pub fn save(py: Python<'_>, kind: String, json: String, folder: PathBuf) -> PyResult<()> {
    interruptibly(py, move |_| with_result!(kind, json, result => result.save(&folder)))
}

#[pyfunction]
pub fn redraw(py: Python<'_>, folder: PathBuf) -> PyResult<PathBuf> {
    interruptibly(py, move |_| qbias::redraw(folder))
}
