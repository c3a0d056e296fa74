//! Comparisons, cell by cell.

use std::path::PathBuf;

use pyo3::prelude::*;
use qbias::{Comparison, Experiment, Mdp};

use crate::model::Model;
use crate::options::{CompareOptions, ExperimentOptions};
use crate::work::{interruptibly, raise};

#[pyclass(module = "qbias._native")]
pub struct Campaign {
    campaign: qbias::Campaign,
    experiment: Experiment,
    options: qbias::CompareOptions,
}

impl Campaign {
    fn open(
        py: Python<'_>,
        options: CompareOptions,
        read: impl FnOnce() -> Result<Experiment, qbias::ExperimentError> + Send + 'static,
    ) -> PyResult<Self> {
        let options = options.convert()?;
        interruptibly(py, move |_| {
            let experiment = read()?;
            options.out.iter().try_for_each(Comparison::check_folder)?;
            Ok(Self {
                campaign: qbias::Campaign::open(&experiment, &options)?,
                experiment,
                options,
            })
        })
    }
}

#[pymethods]
impl Campaign {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, options: CompareOptions) -> PyResult<Self> {
        Self::open(py, options, || Experiment::load(path))
    }

    #[staticmethod]
    fn from_options(
        py: Python<'_>,
        experiment: ExperimentOptions,
        models: Vec<(String, Py<Model>)>,
        options: CompareOptions,
    ) -> PyResult<Self> {
        Self::open(py, options, move || {
            let models: Vec<(&str, &Mdp)> =
                models.iter().map(|(name, model)| (name.as_str(), &*model.get().0)).collect();
            Experiment::from_fields(experiment.convert(), &models)
        })
    }

    /// Runs all that is due in this process.
    fn run(&self, py: Python<'_>) -> PyResult<String> {
        let experiment = self.experiment.clone();
        let options = self.options.clone();
        interruptibly(py, move |observer| {
            Ok(qbias::compare_observed(&experiment, &options, observer)?.to_json())
        })
    }

    fn due(&self) -> Vec<usize> {
        self.campaign.due()
    }

    fn task(&self, cell: usize) -> PyResult<String> {
        self.campaign.task(cell).map_err(raise)
    }

    fn deliver(&mut self, py: Python<'_>, cell: usize, answer: &str) -> PyResult<()> {
        py.detach(|| self.campaign.deliver(cell, answer)).map_err(raise)
    }

    fn result(&mut self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.campaign.result().map(|result| result.to_json())).map_err(raise)
    }
}

#[pyfunction]
pub fn run_task(py: Python<'_>, task: String, threads: Option<usize>) -> PyResult<String> {
    interruptibly(py, move |observer| qbias::run_task(&task, threads, observer))
}

#[pyfunction]
pub fn merge(py: Python<'_>, folders: Vec<PathBuf>, out: Option<PathBuf>) -> PyResult<String> {
    interruptibly(py, move |_| Ok(qbias::merge(&folders, out.as_deref())?.to_json()))
}
