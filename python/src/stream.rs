//! The streaming estimator.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::{StreamOptions, StreamingEstimator};

use crate::work::raise;

/// Behind a lock, so that one thread may observe while another estimates.
#[pyclass(frozen, module = "qbias._native")]
pub struct Stream(Mutex<StreamingEstimator>);

impl Stream {
    /// The lock is never held while waiting for the interpreter's, so the two cannot block each other.
    fn estimator(&self) -> MutexGuard<'_, StreamingEstimator> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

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
        mask: Option<Vec<Vec<bool>>>,
    ) -> PyResult<Self> {
        let mut options = StreamOptions::default();
        options.alpha = alpha.unwrap_or(options.alpha);
        options.init = init;
        options.extrapolation = extrapolation.parse::<qbias::Extrapolation>().map_err(raise)?;
        let (states, actions) = (count("states", states)?, count("actions", actions)?);
        let estimator = match mask {
            Some(mask) => StreamingEstimator::with_action_mask(&mask, discount, &options),
            None => StreamingEstimator::new(states, actions, discount, &options),
        };
        Ok(Self(Mutex::new(estimator.map_err(raise)?)))
    }

    fn observe(
        &self,
        state: i64,
        action: i64,
        reward: f64,
        next_state: i64,
        terminated: bool,
    ) -> PyResult<()> {
        let next_state = if terminated { 0 } else { count("next_state", next_state)? };
        self.estimator()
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
        self.estimator().values(count("state", state)?).map_err(raise)
    }

    fn estimate(&self, py: Python<'_>) -> PyResult<String> {
        let estimate = py.detach(|| self.estimator().estimate()).map_err(raise)?;
        serde_json::to_string(&estimate).map_err(|error| PyValueError::new_err(error.to_string()))
    }
}
