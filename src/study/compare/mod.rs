//! Comparisons: planning cells, running one, and merging them.

mod best;
mod campaign;
mod cell;
mod default_replicas;
mod environments;
mod episodes;
mod experiment;
mod external;
mod findings;
mod folder;
mod labelled;
mod manifest;
mod metric;
mod options;
mod plan;
mod ranking;
mod reader;
mod recommendation;
mod result;
mod score;
mod settings;
mod shard;
mod sweep;
mod syntax;
mod task;

use std::ops::ControlFlow;
use std::path::Path;

pub use campaign::Campaign;
pub use experiment::Experiment;
pub use external::ExternalTask;
pub(crate) use folder::RESULT_FILES;
pub use metric::Metric;
pub use options::CompareOptions;
pub use recommendation::{Choice, Edge, Recommendation};
pub use result::{
    BestStepSize, CellReport, CellState, Checkpoint, Comparison, Difference, EpisodeCurve,
    EpisodeWindow, Estimator, Learner, Metrics, Row, SweepPoint,
};
pub use settings::{ComparisonSettings, EpisodeSettings};
pub use shard::Shard;
pub(crate) use sweep::{Parameters, describe, without};
pub use syntax::ExperimentError;
pub use task::run_task;

use super::workers::WorkerPool;
use super::{Error, Observer};
use crate::study::storage::version::VERSION;
use folder::CellFolder;
use ranking::assemble;

/// Compares the experiment's methods at an equal number of samples.
///
/// A cell that fails is reported in the result, and does not stop the others.
pub fn compare(experiment: &Experiment, options: &CompareOptions) -> Result<Comparison, Error> {
    compare_observed(experiment, options, &|_| ControlFlow::Continue(()))
}

/// As [`compare`], with an observer that sees the progress and may cancel.
pub fn compare_observed(
    experiment: &Experiment,
    options: &CompareOptions,
    observer: &dyn Observer,
) -> Result<Comparison, Error> {
    let workers = WorkerPool::new(options.threads, observer)?;
    let mut campaign = Campaign::open(experiment, options)?;
    let experiment = &campaign.experiment.clone();
    let due = campaign.due();
    for &index in &due {
        workers.expect(experiment.points[experiment.cells[index].point].options.updates_per_cell());
    }
    for index in due {
        let cell = &experiment.cells[index];
        campaign.record(
            index,
            cell::attempt(
                &experiment.points[cell.point].options,
                &experiment.envs[cell.env],
                cell,
                &workers,
            )?,
        )?;
    }
    campaign.result()
}

/// Puts together the cells that shards of one experiment left in `folders`, and keeps them in `out`,
/// which may be one of those.
pub fn merge(folders: &[impl AsRef<Path>], out: Option<&Path>) -> Result<Comparison, Error> {
    let mut folders: Vec<CellFolder> =
        folders.iter().map(|path| CellFolder::open(path.as_ref())).collect::<Result<_, _>>()?;
    let manifest = folders
        .first()
        .ok_or(Error::Count { option: "folders", value: 0, min: 1, max: u64::MAX })?
        .manifest
        .clone();
    folders.iter().try_for_each(|folder| folder.require(&manifest))?;
    let target = out.map(|path| CellFolder::claim(path, &manifest)).transpose()?;
    folders.extend(out.map(CellFolder::open).transpose()?);
    // The first folder says which version of a user's code is meant.
    for folder in &mut folders {
        folder.manifest = manifest.clone();
    }

    let mut outcomes = Vec::new();
    for index in 0..manifest.cells.len() {
        let copies: Vec<Option<cell::Finished>> =
            folders.iter().map(|folder| folder.load(index)).collect::<Result<_, _>>()?;
        let outcome = copies
            .into_iter()
            .flatten()
            .min_by_key(|copy| (copy.outcome.is_err(), copy.version != VERSION));
        if let (Some(target), Some(outcome)) = (&target, &outcome) {
            target.save(index, outcome)?;
        }
        outcomes.push(outcome);
    }
    Ok(assemble(&manifest, &outcomes))
}
