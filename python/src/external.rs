//! A comparison's cell whose method is a Python function.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::Noise;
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

    /// The discount, the policy and the time limit.
    fn setting(&self) -> (f64, String, Option<u64>) {
        (self.0.mdp().discount(), self.0.policy(), self.0.time_limit())
    }

    fn start(&self) -> Vec<(usize, f64)> {
        self.0.start().to_vec()
    }

    /// State, action, next state or −1, probability, reward, and the shape and the scale of its noise.
    fn outcomes(&self) -> Vec<(usize, usize, i64, f64, f64, u32, f64)> {
        let mut rows = Vec::new();
        for (state, action, next, probability, reward, noise) in self.0.outcomes() {
            let (shape, scale) = match noise {
                Noise::Normal { sd } => (0, sd),
                Noise::Uniform { half_width } => (1, half_width),
                Noise::Coin { size } => (2, size),
                _ => (0, 0.0),
            };
            rows.push((
                state,
                action,
                next.map_or(-1, |next| next as i64),
                probability,
                reward,
                shape,
                scale,
            ));
        }
        rows
    }

    fn initial_tables(&self) -> PyResult<Vec<Vec<f64>>> {
        self.0.initial_tables().map_err(raise)
    }

    /// The step sizes, the budgets and the seeds.
    fn calls(&self) -> (Vec<f64>, Vec<u64>, Vec<u32>) {
        (self.0.alpha().to_vec(), self.0.budgets(), self.0.seeds())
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
