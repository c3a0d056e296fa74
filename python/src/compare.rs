//! Comparisons, cell by cell.

use std::path::PathBuf;

use pyo3::prelude::*;
use qbias::{CompareOptions, Comparison, Experiment, Mdp};

use crate::model::Model;
use crate::options::read;
use crate::work::{interruptibly, raise};

#[pyclass(module = "qbias._native")]
pub struct Campaign {
    campaign: qbias::Campaign,
    experiment: Experiment,
    options: CompareOptions,
}

#[pymethods]
impl Campaign {
    /// Of the experiment in a `file`, or else of that with these `fields`.
    #[new]
    fn new(
        py: Python<'_>,
        file: Option<PathBuf>,
        fields: String,
        models: Vec<(String, Py<Model>)>,
        options: &str,
        out: Option<PathBuf>,
    ) -> PyResult<Self> {
        let mut options: CompareOptions = read(options)?;
        options.out = out;
        interruptibly(py, move |_| {
            let models: Vec<(&str, &Mdp)> =
                models.iter().map(|(name, model)| (name.as_str(), &*model.get().0)).collect();
            let experiment =
                file.map_or_else(|| Experiment::from_json(&fields, &models), Experiment::load)?;
            options.out.iter().try_for_each(Comparison::check_folder)?;
            Ok(Self {
                campaign: qbias::Campaign::open(&experiment, &options)?,
                experiment,
                options,
            })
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
