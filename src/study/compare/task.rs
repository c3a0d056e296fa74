//! One cell as text, for another process or machine.

use serde::{Deserialize, Serialize};

use super::Experiment;
use super::cell::attempt;
use super::findings::Findings;
use super::folder::SavedCell;
use super::manifest::{CellId, Manifest};
use super::plan::Cell;
use super::settings::ComparisonSettings;
use crate::mdp::Mdp;
use crate::study::storage::version::VERSION;
use crate::study::workers::WorkerPool;
use crate::study::{Error, Observer};
use crate::td::{Algorithm, Policy};

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    version: String,
    options: ComparisonSettings,
    id: CellId,
    mdp: Mdp,
    algorithm: Algorithm,
    policy: Policy,
    /// Of a policy that is a table.
    probabilities: Vec<f64>,
    watched: Option<usize>,
}

impl Task {
    pub fn of(experiment: &Experiment, manifest: &Manifest, index: usize) -> Self {
        let cell = &experiment.cells[index];
        Self {
            version: VERSION.to_owned(),
            options: manifest.options_of(index).clone(),
            id: manifest.cells[index].clone(),
            mdp: experiment.envs[cell.env].clone(),
            algorithm: cell.algorithm.clone(),
            policy: cell.policy.clone(),
            probabilities: cell.policy.given_probabilities().to_vec(),
            watched: cell.watched,
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("the keys of maps are text")
    }
}

/// A task that has been read and checked.
pub(super) struct OpenTask {
    pub plan: ComparisonSettings,
    pub mdp: Mdp,
    pub cell: Cell,
    pub id: CellId,
}

impl OpenTask {
    pub fn read(task: &str) -> Result<Self, Error> {
        let Task { version, options, id, mdp, algorithm, policy, probabilities, watched } =
            serde_json::from_str(task).map_err(|error| Error::Json(error.to_string()))?;
        if version != VERSION {
            return Err(Error::Json(format!(
                "the task is of qbias {version}, and this is {VERSION}; install the same on every worker"
            )));
        }
        let policy = policy.with_probabilities(probabilities);
        let cell = Cell {
            point: 0,
            env: 0,
            env_name: id.learner.env.clone(),
            name: id.learner.algorithm.clone(),
            algorithm,
            policy,
            watched,
        };
        if !options.is_whole() || CellId::of(id.learner.clone(), &mdp, &cell.policy) != id {
            return Err(Error::Json("the task is damaged".to_owned()));
        }
        Ok(Self { plan: options, mdp, cell, id })
    }

    pub fn answer(&self, outcome: Result<Findings, String>) -> String {
        let saved = SavedCell {
            version: VERSION.to_owned(),
            outcome,
            options: self.plan.clone(),
            cell: self.id.clone(),
        };
        serde_json::to_string(&saved).expect("the keys of maps are text")
    }
}

/// Runs what [`Campaign::task`](super::Campaign::task) gave, and returns the answer to deliver. A cell that fails has an
/// answer too. So has one of a method that is a type of your own, which fails because a task cannot hold its code.
pub fn run_task(
    task: &str,
    threads: Option<usize>,
    observer: &dyn Observer,
) -> Result<String, Error> {
    let task = OpenTask::read(task)?;
    let workers = WorkerPool::new(threads, observer)?;
    workers.expect(task.plan.updates_per_cell());
    Ok(task.answer(attempt(&task.plan, &task.mdp, &task.cell, &workers)?.outcome))
}
