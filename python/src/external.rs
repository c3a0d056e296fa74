//! A comparison's cell whose method is a Python function.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::bindings::ExternalTask;
use qbias::ndarray::ArrayView5;

use crate::work::raise;

#[pyclass(frozen, module = "qbias._native")]
pub struct External(ExternalTask);

#[pymethods]
impl External {
    /// `None` if the task's method is no function.
    #[staticmethod]
    fn of(task: &str) -> PyResult<Option<Self>> {
        Ok(ExternalTask::of(task).map_err(raise)?.map(Self))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }

    fn initial_tables(&self) -> PyResult<Vec<Vec<f64>>> {
        self.0.initial_tables().map_err(raise)
    }

    /// `bytes` are those of an array of doubles with this `shape`.
    fn answer(&self, py: Python<'_>, bytes: &[u8], shape: [usize; 5]) -> PyResult<String> {
        let numbers: Vec<f64> =
            bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
        let tables = ArrayView5::from_shape(shape, &numbers)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(py.detach(|| self.0.answer(Ok(tables))))
    }

    fn failure(&self, message: String) -> String {
        self.0.answer(Err(message))
    }
}
