//! A comparison under way, whoever runs its cells.

use super::cell::Finished;
use super::folder::{CellFolder, SavedCell};
use super::manifest::Manifest;
use super::ranking::assemble;
use super::task::Task;
use super::{CompareOptions, Comparison, Experiment};
use crate::study::Error;

/// A comparison whose cells are run elsewhere, in any order, with the result and the resumption of [`compare`](super::compare()).
///
/// ```
/// use qbias::{Campaign, CompareOptions, Experiment, run_task};
///
/// let experiment = Experiment::from_ron(r#"Experiment(envs: ["twins"], steps: 1000)"#, &[])?;
/// let mut campaign = Campaign::open(&experiment, &CompareOptions::default())?;
/// for cell in campaign.due() {
///     let answer = run_task(&campaign.task(cell)?, None, &|_| std::ops::ControlFlow::Continue(()))?;
///     campaign.deliver(cell, &answer)?;
/// }
/// assert_eq!(campaign.result()?, qbias::compare(&experiment, &CompareOptions::default())?);
/// # Ok::<(), qbias::Error>(())
/// ```
pub struct Campaign {
    pub(super) experiment: Experiment,
    options: CompareOptions,
    manifest: Manifest,
    folder: Option<CellFolder>,
    /// `None` for a cell that has not run.
    outcomes: Vec<Option<Finished>>,
}

impl Campaign {
    /// Takes over the cells that the options' folder already has, but for those of a user's code without a version.
    pub fn open(experiment: &Experiment, options: &CompareOptions) -> Result<Self, Error> {
        let mut experiment = experiment.clone();
        if let Some(Ok(saved)) = options.out.as_deref().map(CellFolder::open) {
            experiment.keep_replicas_of(&saved.manifest);
        }
        let manifest = Manifest::of(&experiment);
        let folder =
            options.out.as_ref().map(|path| CellFolder::claim(path, &manifest)).transpose()?;
        let mut campaign = Self {
            experiment,
            options: options.clone(),
            outcomes: vec![None; manifest.cells.len()],
            manifest,
            folder,
        };
        campaign.gather()?;
        Ok(campaign)
    }

    /// The cells of the options' shard that are missing or have failed. A cell that repeats an earlier one is never due.
    pub fn due(&self) -> Vec<usize> {
        let distinct =
            (0..self.outcomes.len()).filter(|cell| !self.manifest.copies.contains_key(cell));
        let mut due = Vec::new();
        for (position, cell) in distinct.enumerate() {
            let is_done = matches!(self.outcomes[cell], Some(Finished { outcome: Ok(_), .. }));
            if !is_done && self.options.shard.is_none_or(|shard| shard.holds(position)) {
                due.push(cell);
            }
        }
        due
    }

    /// All that [`run_task`](super::run_task) needs for a cell. It names no file, and suits this release alone.
    pub fn task(&self, cell: usize) -> Result<String, Error> {
        self.check(cell)?;
        Ok(Task::of(&self.experiment, &self.manifest, cell).to_json())
    }

    /// Takes the answer to a cell's task, and keeps it in the folder at once.
    pub fn deliver(&mut self, cell: usize, answer: &str) -> Result<(), Error> {
        self.check(cell)?;
        let saved: SavedCell =
            serde_json::from_str(answer).map_err(|error| Error::Json(error.to_string()))?;
        if !saved.is_of(&self.manifest, cell) {
            return Err(Error::Json(format!("it is not the answer for cell {cell}")));
        }
        self.record(cell, saved.finished())
    }

    /// The comparison so far, with what other shards have delivered to the folder in the meantime.
    pub fn result(&mut self) -> Result<Comparison, Error> {
        self.gather()?;
        Ok(assemble(&self.manifest, &self.outcomes))
    }

    pub(super) fn record(&mut self, cell: usize, outcome: Finished) -> Result<(), Error> {
        self.folder.iter().try_for_each(|folder| folder.save(cell, &outcome))?;
        self.outcomes[cell] = Some(outcome);
        Ok(())
    }

    fn check(&self, cell: usize) -> Result<(), Error> {
        Error::check_count("cell", Some(cell as u64), 0, self.outcomes.len() as u64 - 1)
    }

    fn gather(&mut self) -> Result<(), Error> {
        let Some(folder) = &self.folder else { return Ok(()) };
        for (cell, outcome) in
            self.outcomes.iter_mut().enumerate().filter(|(_, outcome)| outcome.is_none())
        {
            let algorithm = &self.experiment.cells[cell].algorithm;
            let saved = folder.load(cell)?;
            *outcome =
                saved.filter(|saved| saved.has_run(algorithm) && !algorithm.is_unversioned());
        }
        Ok(())
    }
}
