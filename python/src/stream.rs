//! The streaming estimator, and the estimate from a log.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::StreamingEstimator;
use qbias::bindings::{Array, NamedArray, estimate_from_arrays};

use crate::model::{Buffer, study};
use crate::options::read;
use crate::work::raise;

/// Behind a lock, so that one thread may observe while another estimates.
#[pyclass(frozen, module = "qbias._native")]
pub struct Stream(Mutex<StreamingEstimator>);

/// State, action, reward, and the next state unless the episode terminated.
type Transition = (usize, usize, f64, Option<usize>);

impl Stream {
    /// The lock is never held while waiting for the interpreter's, so the two cannot block each other.
    fn estimator(&self) -> MutexGuard<'_, StreamingEstimator> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn observe(estimator: &mut StreamingEstimator, transition: Transition) -> PyResult<()> {
    let (state, action, reward, next) = transition;
    estimator.observe(state, action, reward, next.unwrap_or(0), next.is_none()).map_err(raise)
}

#[pymethods]
impl Stream {
    #[staticmethod]
    fn start(
        states: Option<usize>,
        actions: Option<usize>,
        discount: f64,
        options: &str,
        mask: Option<Vec<Vec<bool>>>,
    ) -> PyResult<Self> {
        let options = read(options)?;
        let estimator = match (mask, states, actions) {
            (Some(mask), ..) => StreamingEstimator::with_action_mask(&mask, discount, &options),
            (None, Some(states), Some(actions)) => {
                StreamingEstimator::new(states, actions, discount, &options)
            }
            (None, _, actions) => StreamingEstimator::growing(actions, discount, &options),
        };
        Ok(Self(Mutex::new(estimator.map_err(raise)?)))
    }

    /// From what `__getnewargs__` gave.
    #[new]
    fn new(saved: &str) -> PyResult<Self> {
        Ok(Self(Mutex::new(StreamingEstimator::from_json(saved).map_err(raise)?)))
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.estimator().to_json(),)
    }

    fn copy(&self) -> Self {
        Self(Mutex::new(self.estimator().clone()))
    }

    fn observe(&self, transition: Transition) -> PyResult<()> {
        observe(&mut self.estimator(), transition)
    }

    /// Learns nothing if any is bad.
    fn observe_all(&self, transitions: Vec<Transition>) -> PyResult<()> {
        let mut estimator = self.estimator();
        for (row, &(state, action, reward, next)) in transitions.iter().enumerate() {
            if let Err(error) = estimator.check(state, action, reward, next) {
                return Err(PyValueError::new_err(format!("in row {row}: {error}")));
            }
        }
        for transition in transitions {
            observe(&mut estimator, transition)?;
        }
        Ok(())
    }

    fn values(&self, state: usize) -> PyResult<Vec<f64>> {
        self.estimator().values(state).map_err(raise)
    }

    fn result(
        &self,
        py: Python<'_>,
        states: Vec<String>,
        actions: Vec<String>,
    ) -> PyResult<String> {
        py.detach(|| self.estimator().result(&states, &actions).map(|result| result.to_json()))
            .map_err(raise)
    }
}

#[pyfunction]
pub fn estimate_log(
    py: Python<'_>,
    log: PathBuf,
    discount: f64,
    options: &str,
    out: Option<PathBuf>,
) -> PyResult<String> {
    let options = read(options)?;
    study(py, out, move |observer| qbias::estimate_observed(log, discount, &options, observer))
}

/// Each column is its name, its array, and whether that holds positions among the `labels`.
#[pyfunction]
pub fn estimate_columns(
    py: Python<'_>,
    columns: Vec<(String, Buffer, bool)>,
    labels: Vec<String>,
    discount: f64,
    options: &str,
    out: Option<PathBuf>,
) -> PyResult<String> {
    let options = read(options)?;
    let mut arrays = Vec::new();
    for (name, (shape, dtype, bytes), is_labelled) in columns {
        let values =
            Array::from_memory(&format!("the column {name:?}"), shape, &dtype, bytes.to_vec());
        arrays.push(NamedArray { name, values, is_labelled });
    }
    study(py, out, move |observer| {
        estimate_from_arrays(arrays, labels, discount, &options, observer)
    })
}
