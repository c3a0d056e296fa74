//! The streaming estimator.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::{StreamOptions, StreamingEstimator};

use crate::work::raise;

#[pyclass(module = "qbias._native")]
pub struct Stream(StreamingEstimator);

fn count(what: &str, number: i64) -> PyResult<usize> {
    number.try_into().map_err(|_| {
        PyValueError::new_err(format!("`{what}` is {number}, but must not be negative"))
    })
}

#[pymethods]
impl Stream {
    #[new]
    fn new(
        states: i64,
        actions: i64,
        discount: f64,
        alpha: Option<Vec<f64>>,
        init: f64,
        extrapolation: &str,
    ) -> PyResult<Self> {
        let mut options = StreamOptions::default();
        options.alpha = alpha.unwrap_or(options.alpha);
        options.init = init;
        options.extrapolation = extrapolation.parse::<qbias::Extrapolation>().map_err(raise)?;
        StreamingEstimator::new(
            count("states", states)?,
            count("actions", actions)?,
            discount,
            &options,
        )
        .map(Self)
        .map_err(raise)
    }

    fn observe(
        &mut self,
        state: i64,
        action: i64,
        reward: f64,
        next_state: i64,
        terminated: bool,
    ) -> PyResult<()> {
        let next_state = if terminated { 0 } else { count("next_state", next_state)? };
        self.0
            .observe(
                count("state", state)?,
                count("action", action)?,
                reward,
                next_state,
                terminated,
            )
            .map_err(raise)
    }

    fn values(&self, state: i64) -> PyResult<Vec<f64>> {
        self.0.values(count("state", state)?).map_err(raise)
    }

    fn estimate(&self, py: Python<'_>) -> PyResult<String> {
        let estimate = py.detach(|| self.0.estimate()).map_err(raise)?;
        serde_json::to_string(&estimate).map_err(|error| PyValueError::new_err(error.to_string()))
    }
}
