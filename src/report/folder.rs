//! A folder of results, in which only what qbias itself wrote is ever replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::document::{JSON_FILES, PAGE, ResultFiles};
use crate::study::{Comparison, Error, Lock, RESULT_FILES, make_folder, sha256, write_atomically};

const RECEIPT: &str = "qbias-files.json";
/// The subfolder for the pictures that a reader does not want first.
pub(super) const DETAILS: &str = "details";

/// The SHA-256 of all that was ever written under each name. It is brought up to date before any file is, so that it holds
/// wherever the writing stops.
#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    written: BTreeMap<String, BTreeSet<String>>,
}

pub(super) struct Folder<'a> {
    path: &'a Path,
    result_files: &'a ResultFiles,
    receipt: Receipt,
    /// Held from reading the receipt to writing the last file, so that two results are never mixed.
    lock: Lock,
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path, result_files: &'a ResultFiles) -> Result<Self, Error> {
        make_folder(path)?;
        let mut folder = Self {
            path,
            result_files,
            receipt: Receipt::default(),
            lock: Lock::for_writing(path)?,
        };
        match fs::read(path.join(RECEIPT)) {
            Ok(bytes) => {
                folder.receipt =
                    serde_json::from_slice(&bytes).map_err(|_| folder.foreign(RECEIPT))?
            }
            Err(error) if error.kind() == ErrorKind::NotFound => folder.adopt_comparison(),
            Err(error) => return Err(Error::io(&path.join(RECEIPT), &error)),
        }
        let is_other = |json: &&str| {
            *json != result_files.json
                && folder.receipt.written.contains_key(*json)
                && path.join(json).exists()
        };
        match JSON_FILES.into_iter().find(is_other) {
            Some(json) => Err(Error::refusal(
                path,
                format!("it holds another kind of result, in `{json}`; choose another folder"),
            )),
            None => Ok(folder),
        }
    }

    /// The first release kept no receipt. Its files are those that its `comparison.json` gives rise to.
    fn adopt_comparison(&mut self) {
        let Ok(text) = fs::read_to_string(self.path.join(RESULT_FILES[0])) else { return };
        let Ok(comparison) = Comparison::from_json(&text) else { return };
        let contents =
            [Some(text.into_bytes())].into_iter().chain(super::tables::compare::all(&comparison));
        for (name, bytes) in RESULT_FILES.into_iter().zip(contents) {
            self.receipt
                .written
                .entry(name.to_owned())
                .or_default()
                .extend(bytes.as_deref().map(sha256));
        }
    }

    fn foreign(&self, name: &str) -> Error {
        Error::refusal(
            self.path,
            format!(
                "qbias did not write its `{}`, or that has been changed since; move it away, or choose another folder",
                name.escape_debug()
            ),
        )
    }

    /// `None` if there is nothing under the name. A link is never qbias' own.
    fn is_own(&self, name: &str, fresh: Option<&[u8]>) -> Option<bool> {
        let path = self.path.join(name);
        let is_file = path.symlink_metadata().ok()?.is_file();
        let is_known = |bytes: Vec<u8>| {
            Some(&bytes[..]) == fresh
                || self
                    .receipt
                    .written
                    .get(name)
                    .is_some_and(|known| known.contains(&sha256(&bytes)))
        };
        Some(is_file && fs::read(path).is_ok_and(is_known))
    }

    /// The names here that a result of this kind might take.
    fn contested(&self) -> Result<Vec<String>, Error> {
        let ResultFiles { json, tables, figures } = self.result_files;
        let is_picture = |name: &str| {
            let stem = [".svg", ".png", ".pdf"]
                .into_iter()
                .find_map(|extension| name.strip_suffix(extension));
            stem.is_some_and(|stem| {
                figures.iter().any(|own| {
                    if own.ends_with('-') { stem.starts_with(own) } else { stem == *own }
                })
            })
        };
        let entries = fs::read_dir(self.path).map_err(|error| Error::io(self.path, &error))?;
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let is_taken = |name: &String| {
            name == json || name == PAGE || tables.contains(&name.as_str()) || is_picture(name)
        };
        let mut contested: Vec<String> = names.filter(is_taken).collect();
        for entry in fs::read_dir(self.path.join(DETAILS)).into_iter().flatten().flatten() {
            let name = entry.file_name().into_string().ok().filter(|name| is_picture(name));
            contested.extend(name.map(|name| format!("{DETAILS}/{name}")));
        }
        Ok(contested)
    }

    /// A file or a link may be in the subfolder's way.
    fn check_subfolder(&self) -> Result<(), Error> {
        let is_in_the_way =
            self.path.join(DETAILS).symlink_metadata().is_ok_and(|found| !found.is_dir());
        if is_in_the_way && self.result_files.json == RESULT_FILES[0] {
            Err(self.foreign(DETAILS))
        } else {
            Ok(())
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        self.check_subfolder()?;
        if let Some(name) =
            self.contested()?.iter().filter(|name| self.is_own(name, None) == Some(false)).min()
        {
            return Err(self.foreign(name));
        }
        Ok(())
    }

    /// Also removes what an earlier result had and this one has not, apart from the JSON.
    pub fn write(mut self, files: Vec<(String, Vec<u8>)>) -> Result<(), Error> {
        if let Some((name, _)) =
            files.iter().find(|(name, bytes)| self.is_own(name, Some(bytes)) == Some(false))
        {
            return Err(self.foreign(name));
        }
        self.check_subfolder()?;
        self.lock.clean(self.path);
        if files.iter().any(|(name, _)| name.starts_with(DETAILS)) {
            make_folder(&self.path.join(DETAILS))?;
            self.lock.clean(&self.path.join(DETAILS));
        }
        for (name, bytes) in &files {
            self.receipt.written.entry(name.clone()).or_default().insert(sha256(bytes));
        }
        let receipt = serde_json::to_vec_pretty(&self.receipt).expect("a receipt's keys are text");
        write_atomically(&self.path.join(RECEIPT), &receipt)?;
        files
            .iter()
            .try_for_each(|(name, bytes)| write_atomically(&self.path.join(name), bytes))?;
        for name in self.contested()? {
            let is_stale =
                name != self.result_files.json && files.iter().all(|(fresh, _)| *fresh != name);
            if is_stale && self.is_own(&name, None) == Some(true) {
                fs::remove_file(self.path.join(&name))
                    .map_err(|error| Error::io(&self.path.join(&name), &error))?;
            }
        }
        Ok(())
    }
}
