//! An MDP, and the studies of one.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::{Mdp, Prediction, ReservedFolder, RunResult};

use crate::cli::args::{EnvArgs, PredictArgs, RunArgs};
use crate::options::parse;
use crate::work::interruptibly;

#[pyclass(frozen, eq, module = "qbias._native")]
#[derive(PartialEq)]
pub struct Model(pub Arc<Mdp>);

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, flags: Vec<String>) -> PyResult<Self> {
        let options = parse::<EnvArgs>(flags)?.options();
        interruptibly(py, move |_| Ok(Self(Mdp::load_with(path, &options)?.into())))
    }

    #[staticmethod]
    fn from_bytes(
        py: Python<'_>,
        bytes: &[u8],
        name: PathBuf,
        flags: Vec<String>,
    ) -> PyResult<Self> {
        let (bytes, options) = (bytes.to_vec(), parse::<EnvArgs>(flags)?.options());
        interruptibly(py, move |_| Ok(Self(Mdp::from_bytes(&bytes, name, &options)?.into())))
    }

    fn with_discount(&self, py: Python<'_>, flags: Vec<String>) -> PyResult<Self> {
        let (mdp, discount) = (self.0.clone(), parse::<EnvArgs>(flags)?.options().discount);
        interruptibly(py, move |_| {
            Ok(Self(mdp.with_discount(discount.unwrap_or(mdp.discount()))?.into()))
        })
    }

    /// From what `__getnewargs__` gave.
    #[new]
    fn new(py: Python<'_>, packed: &str) -> PyResult<Self> {
        let mdp: serde_json::Result<Mdp> = py.detach(|| serde_json::from_str(packed));
        mdp.map(|mdp| Self(mdp.into())).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        serde_json::to_string(&*self.0)
            .map(|packed| (packed,))
            .map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn to_ron(&self) -> String {
        self.0.to_ron()
    }

    fn assumptions(&self) -> Vec<String> {
        self.0.assumptions().to_vec()
    }

    fn terminal_states(&self) -> Vec<String> {
        self.0.terminal_states().to_vec()
    }

    fn check(&self, py: Python<'_>) -> PyResult<String> {
        let mdp = self.0.clone();
        interruptibly(py, move |_| Ok(qbias::check(&mdp).to_json()))
    }

    fn run(&self, py: Python<'_>, flags: Vec<String>, out: Option<PathBuf>) -> PyResult<String> {
        let (mdp, mut options) = (self.0.clone(), parse::<RunArgs>(flags)?.options());
        options.details = true;
        interruptibly(py, move |observer| {
            let _reserved = out.as_ref().map(ReservedFolder::new).transpose()?;
            out.iter().try_for_each(RunResult::check_folder)?;
            let result = qbias::run_observed(&mdp, &options, observer)?;
            out.iter().try_for_each(|out| result.save(out))?;
            Ok(result.to_json())
        })
    }

    fn predict(
        &self,
        py: Python<'_>,
        flags: Vec<String>,
        out: Option<PathBuf>,
    ) -> PyResult<String> {
        let (mdp, options) = (self.0.clone(), parse::<PredictArgs>(flags)?.options());
        interruptibly(py, move |observer| {
            let _reserved = out.as_ref().map(ReservedFolder::new).transpose()?;
            out.iter().try_for_each(Prediction::check_folder)?;
            let result = qbias::predict_observed(&mdp, &options, observer)?;
            out.iter().try_for_each(|out| result.save(out))?;
            Ok(result.to_json())
        })
    }
}
