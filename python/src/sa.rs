//! Any stochastic approximation, as the record of its arithmetic.

use std::path::PathBuf;

use pyo3::prelude::*;
use qbias::bindings::{RecordedModel, RecordedTheory, run_recorded};
use qbias::ndarray::Array2;
use qbias::{ModelError, RunOptions, StepSizes};
use serde_json::{Value, json};

use crate::model::saving;
use crate::options::read;
use crate::work::{interruptibly, with_progress};

/// What the theory at the root that `theta` leads to says to a `question`, as JSON.
fn ask(
    py: Python<'_>,
    record: String,
    theta: Vec<f64>,
    question: impl FnOnce(RecordedTheory<'_>) -> Result<Value, ModelError> + Send + 'static,
) -> PyResult<String> {
    interruptibly(py, move |_| {
        let model = RecordedModel::from_json(&record)?;
        Ok(question(RecordedTheory::new(&model, &theta)?)?.to_string())
    })
}

#[pyfunction]
pub fn sa_analyse(py: Python<'_>, record: String, theta: Vec<f64>) -> PyResult<String> {
    ask(py, record, theta, |theory| {
        let analysis = &theory.analysis;
        let rows = |matrix: &Array2<f64>| -> Value {
            matrix.outer_iter().map(|row| row.to_vec()).collect()
        };
        Ok(json!({
            "approximation": theory.approximation(),
            "fixed_point": analysis.fixed_point.to_vec(),
            "coefficient": analysis.coefficient.to_vec(),
            "memory_term": analysis.memory_term.to_vec(),
            "curvature_term": analysis.curvature_term.to_vec(),
            "stationary_law": analysis.stationary_law.to_vec(),
            "poisson_solution": rows(&analysis.poisson_solution),
            "jacobian": rows(&analysis.jacobian),
            "noise_covariance": rows(&analysis.noise_covariance),
            "stationary_covariance": rows(&analysis.stationary_covariance),
            "asymptotic_covariance": rows(&analysis.asymptotic_covariance),
        }))
    })
}

#[pyfunction]
pub fn sa_bias(py: Python<'_>, record: String, root: Vec<f64>, alpha: f64) -> PyResult<String> {
    ask(py, record, root, move |theory| {
        let step_sizes = StepSizes::new([alpha])?;
        theory.check(&step_sizes)?;
        Ok(json!(theory.biases(&step_sizes)?.concat()))
    })
}

#[pyfunction]
pub fn sa_max_step_size(py: Python<'_>, record: String, root: Vec<f64>) -> PyResult<String> {
    ask(py, record, root, |theory| Ok(json!(theory.max_step_size()?)))
}

#[pyfunction]
pub fn sa_coefficients_of(
    py: Python<'_>,
    record: String,
    root: Vec<f64>,
    function: String,
) -> PyResult<String> {
    ask(py, record, root, move |theory| Ok(json!(theory.coefficients_of(&function)?)))
}

#[pyfunction]
pub fn sa_run(
    py: Python<'_>,
    record: String,
    theta: Vec<f64>,
    options: &str,
    progress: Option<Py<PyAny>>,
    out: Option<PathBuf>,
) -> PyResult<String> {
    let options: RunOptions = read(options)?;
    let work = saving(out, move |observer| {
        run_recorded(&RecordedModel::from_json(&record)?, &theta, &options, observer)
    });
    with_progress(py, progress, work)
}
