//! The folder in which a comparison keeps its finished cells.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cell::Findings;
use super::manifest::{CellId, Manifest};
use super::ranking::Outcome;
use super::result::ComparisonSettings;
use crate::study::files::{Existing, make_folder, write_atomically};
use crate::study::{Error, VERSION};

const MANIFEST: &str = "experiment.json";
const CELLS: &str = "cells";
/// The results that are written beside the cells once all are in.
pub(crate) const RESULT_FILES: [&str; 5] =
    ["comparison.json", "results.csv", "differences.csv", "curves.csv", "episodes.csv"];

/// A cell's file says whose it is, so that one copied from another experiment is not taken.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedCell {
    pub version: String,
    pub options: ComparisonSettings,
    pub cell: CellId,
    pub outcome: Result<Findings, String>,
}

impl SavedCell {
    pub fn is_of(&self, manifest: &Manifest, index: usize) -> bool {
        (&self.options, &self.cell) == (&manifest.options, &manifest.cells[index])
    }
}

pub(super) struct Folder {
    path: PathBuf,
    pub manifest: Manifest,
}

impl Folder {
    /// Opens the folder of this experiment, or makes it. Several shards may do so at once.
    pub fn claim(path: &Path, manifest: &Manifest) -> Result<Self, Error> {
        make_folder(path)?;
        // Looked for before the manifest, which whoever writes these has written first.
        let taken = RESULT_FILES
            .into_iter()
            .chain([CELLS])
            .find(|name| path.join(name).symlink_metadata().is_ok());
        if !path.join(MANIFEST).exists() {
            if let Some(name) = taken {
                return Err(Error::refusal(
                    path,
                    format!("it holds a `{name}` that is not of this experiment"),
                ));
            }
            write_json(&path.join(MANIFEST), manifest, Existing::Keep)?;
        }
        let folder = Self::open(path)?;
        folder.require(manifest)?;
        fs::create_dir_all(path.join(CELLS))
            .map_err(|error| Error::io(&path.join(CELLS), &error))?;
        Ok(folder)
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let manifest = read_json(&path.join(MANIFEST))?;
        let manifest = manifest.ok_or_else(|| {
            Error::refusal(path, format!("it holds no `{MANIFEST}` that `qbias compare` wrote"))
        })?;
        Ok(Self { path: path.to_owned(), manifest })
    }

    pub fn require(&self, manifest: &Manifest) -> Result<(), Error> {
        let difference = self.manifest.difference(manifest);
        difference.map_or(Ok(()), |what| {
            Err(Error::refusal(
                &self.path,
                format!("it holds another experiment, which differs in {what}"),
            ))
        })
    }

    fn cell_path(&self, index: usize) -> PathBuf {
        self.path.join(CELLS).join(format!("{index:04}.json"))
    }

    /// A damaged file counts as missing, so that its cell is run again.
    pub fn load(&self, index: usize) -> Result<Outcome, Error> {
        match read_json::<SavedCell>(&self.cell_path(index))? {
            Some(saved) if !saved.is_of(&self.manifest, index) => Err(Error::refusal(
                &self.path,
                format!("{:?} is of another experiment", self.cell_path(index)),
            )),
            saved => Ok(saved.map(|saved| saved.outcome)),
        }
    }

    pub fn save(&self, index: usize, outcome: &Result<Findings, String>) -> Result<(), Error> {
        let (options, cell) = (self.manifest.options.clone(), self.manifest.cells[index].clone());
        write_json(
            &self.cell_path(index),
            &SavedCell { version: VERSION.to_owned(), options, cell, outcome: outcome.clone() },
            Existing::Replace,
        )
    }
}

/// `None` if there is no such file, or if it holds something else.
fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(serde_json::from_slice(&bytes).ok()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(Error::io(path, &error)),
    }
}

fn write_json(path: &Path, value: &impl Serialize, existing: Existing) -> Result<(), Error> {
    let bytes =
        serde_json::to_vec(value).map_err(|error| Error::io(path, &io::Error::from(error)))?;
    write_atomically(path, &bytes, existing)
}
