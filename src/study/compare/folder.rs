//! The folder in which a comparison keeps its finished cells.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ComparisonSettings;
use super::cell::Finished;
use super::findings::Findings;
use super::manifest::{CellId, Manifest};
use crate::study::{Error, Lock, make_folder, sha256, write_atomically};

const MANIFEST: &str = "experiment.json";
const CELLS: &str = "cells";
/// The results that are written beside the cells once all are in.
pub(crate) const RESULT_FILES: [&str; 6] = [
    "comparison.json",
    "results.csv",
    "differences.csv",
    "curves.csv",
    "episodes.csv",
    "results.tex",
];

/// The one release that saved cells without a digest.
const WITHOUT_DIGESTS: &str = "0.1.0";
/// A cell's file begins with this, the SHA-256 of the JSON without that field, and `",`.
const DIGEST_FIELD: &str = "{\"sha256\":\"";

/// A cell's file says whose it is, so that one copied from another experiment is not taken.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedCell {
    pub version: String,
    pub options: ComparisonSettings,
    pub cell: CellId,
    pub outcome: Result<Findings, String>,
}

impl SavedCell {
    pub fn finished(self) -> Finished {
        Finished { version: self.version, outcome: self.outcome }
    }

    /// The digest is of the text itself, so it does not depend on how a later release prints numbers.
    fn to_file(&self) -> String {
        let json = serde_json::to_string(self).expect("the keys of maps are text");
        format!("{DIGEST_FIELD}{}\",{}", sha256(json.as_bytes()), &json[1..])
    }

    /// `None` if the file is damaged, or has been changed since it was written.
    fn from_file(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?.trim_end();
        let saved: Self = serde_json::from_str(text).ok()?;
        let is_intact =
            match text.strip_prefix(DIGEST_FIELD).and_then(|rest| rest.split_once("\",")) {
                Some((digest, rest)) => digest == sha256(format!("{{{rest}").as_bytes()),
                None => saved.version == WITHOUT_DIGESTS && !text.contains("\"sha256\":"),
            };
        is_intact.then_some(saved)
    }

    pub fn is_of(&self, manifest: &Manifest, index: usize) -> bool {
        self.cell == manifest.cells[index]
            && self.options.without_code() == manifest.options_of(index).without_code()
    }

    /// Whether its method had the name and the version that it has in the `manifest`.
    fn has_code_of(&self, manifest: &Manifest, index: usize) -> bool {
        let label = &self.cell.learner.algorithm;
        self.options.labels.get(label) == manifest.options_of(index).labels.get(label)
    }
}

pub(super) struct CellFolder {
    path: PathBuf,
    pub manifest: Manifest,
}

impl CellFolder {
    /// Opens the folder of this experiment, or makes it. Several shards may do so at once.
    pub fn claim(path: &Path, manifest: &Manifest) -> Result<Self, Error> {
        make_folder(path)?;
        let lock = Lock::for_writing(path)?;
        // Looked for before the manifest, which whoever writes these has written first.
        let taken = RESULT_FILES
            .into_iter()
            .chain([CELLS])
            .find(|name| path.join(name).symlink_metadata().is_ok());
        let is_up_to_date = if path.join(MANIFEST).symlink_metadata().is_ok() {
            let saved = Self::open(path)?;
            saved.require(manifest)?;
            (saved.manifest.rank_by, &saved.manifest.options)
                == (manifest.rank_by, &manifest.options)
        } else if let Some(name) = taken {
            let cause = format!("it holds a `{name}` that is not of this experiment");
            return Err(Error::refusal(path, cause));
        } else {
            false
        };
        lock.clean(path);
        lock.clean(&path.join(CELLS));
        if !is_up_to_date {
            let json = serde_json::to_vec(manifest).expect("the keys of maps are text or numbers");
            write_atomically(&path.join(MANIFEST), &json)?;
        }
        fs::create_dir_all(path.join(CELLS))
            .map_err(|error| Error::io(&path.join(CELLS), &error))?;
        Self::open(path)
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        // As text, like a task's manifest, so that its reader is compiled once.
        let text = read(&path.join(MANIFEST))?.and_then(|bytes| String::from_utf8(bytes).ok());
        let manifest = text.and_then(|text| serde_json::from_str(&text).ok());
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

    /// A damaged or changed file counts as missing, so that its cell is run again. So does one of another version of the
    /// user's code.
    pub fn load(&self, index: usize) -> Result<Option<Finished>, Error> {
        match read(&self.cell_path(index))?.and_then(|bytes| SavedCell::from_file(&bytes)) {
            Some(saved) if !saved.is_of(&self.manifest, index) => Err(Error::refusal(
                &self.path,
                format!("{:?} is of another experiment", self.cell_path(index)),
            )),
            saved => {
                let current = saved.filter(|saved| saved.has_code_of(&self.manifest, index));
                Ok(current.map(SavedCell::finished))
            }
        }
    }

    pub fn save(&self, index: usize, finished: &Finished) -> Result<(), Error> {
        let saved = SavedCell {
            version: finished.version.clone(),
            options: self.manifest.options_of(index).clone(),
            cell: self.manifest.cells[index].clone(),
            outcome: finished.outcome.clone(),
        };
        let _lock = Lock::for_writing(&self.path)?;
        write_atomically(&self.cell_path(index), saved.to_file().as_bytes())
    }
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(Error::io(path, &error)),
    }
}
