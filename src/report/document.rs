//! What a result offers beside its text: JSON, a page, and a folder of files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::figures::{self, Figure};
use super::folder::Folder;
use super::pages::{self, Page};
use super::result_files::{self, PAGE, ResultFiles};
use super::{tables, validity};
use crate::study::{Check, Comparison, Error, EstimateResult, Prediction, RunResult};

trait Document: Serialize + DeserializeOwned {
    const FILES: &'static ResultFiles;

    /// Whether its vectors agree in length, as drawing takes for granted.
    fn is_whole(&self) -> bool;
    /// In the layout's order; `None` for one that this result does not have.
    fn tables(&self) -> Vec<Option<Vec<u8>>>;
    fn figures(&self) -> Vec<Figure>;
    fn page(&self) -> Page;
}

fn to_json(result: &impl Serialize) -> String {
    serde_json::to_string(result).expect("the keys of maps are text, and no serialiser can fail")
}

fn from_json<D: Document>(text: &str) -> Result<D, Error> {
    let result: D = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::Json(error.to_string()))?;
    if result.is_whole() {
        Ok(result)
    } else {
        Err(Error::Json("its vectors do not agree in length".to_owned()))
    }
}

/// Every file but the JSON.
fn derived<D: Document>(result: &D) -> Vec<(String, Vec<u8>)> {
    let tables = D::FILES.tables.iter().zip(result.tables());
    let figures = result.figures();
    let mut files: Vec<_> =
        tables.filter_map(|(name, bytes)| Some((name.to_string(), bytes?))).collect();
    for Figure { name, scene, .. } in &figures {
        files.extend([
            (format!("{name}.svg"), scene.to_svg().into_bytes()),
            (format!("{name}.png"), scene.to_png()),
        ]);
        #[cfg(feature = "pdf")]
        files.push((format!("{name}.pdf"), scene.to_pdf()));
    }
    files.push((PAGE.to_owned(), result.page().to_html(&figures).into_bytes()));
    files
}

fn redraw_as<D: Document>(folder: &Path) -> Option<Result<(), Error>> {
    let path = folder.join(D::FILES.json);
    if !path.exists() {
        return None;
    }
    let redraw = || {
        // Opened first, so that nobody replaces the JSON before its pictures are written.
        let opened = Folder::open(folder, D::FILES)?;
        let text = crate::mdp::read_saved(&path)?;
        let result: D = from_json(&text).map_err(|error| {
            Error::refusal(folder, format!("`{}` is damaged: {error}", D::FILES.json))
        })?;
        opened.write(derived(&result))
    };
    Some(redraw())
}

/// Draws the pictures, tables and page of a folder again from the JSON in it, and returns the page's path.
pub fn redraw(folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let folder = folder.as_ref();
    if folder.is_file() {
        return Err(Error::refusal(
            folder,
            "it is a file; give the folder that holds it".to_owned(),
        ));
    }
    let redrawn = redraw_as::<RunResult>(folder)
        .or_else(|| redraw_as::<Prediction>(folder))
        .or_else(|| redraw_as::<Comparison>(folder))
        .or_else(|| redraw_as::<EstimateResult>(folder));
    redrawn.unwrap_or_else(|| {
        Err(Error::refusal(
            folder,
            "it holds no `run.json`, `prediction.json`, `comparison.json` or `estimate.json`; --out writes one"
                .to_owned(),
        ))
    })?;
    Ok(folder.join(PAGE))
}

macro_rules! documents {
    ($($result:ident, $kind:ident, $files:ident;)+) => {$(
        impl Document for $result {
            const FILES: &'static ResultFiles = &result_files::$files;

            fn is_whole(&self) -> bool {
                validity::$kind(self)
            }

            fn tables(&self) -> Vec<Option<Vec<u8>>> {
                tables::$kind::all(self).into()
            }

            fn figures(&self) -> Vec<Figure> {
                figures::$kind::all(self)
            }

            fn page(&self) -> Page {
                pages::$kind::page(self)
            }
        }

        impl $result {
            /// The JSON that `--json` prints.
            pub fn to_json(&self) -> String {
                to_json(self)
            }

            /// Reads that back, from this release or any earlier one.
            pub fn from_json(text: &str) -> Result<Self, Error> {
                from_json(text)
            }

            /// A web page with the verdict, the warnings and the pictures. It needs no other file.
            pub fn to_html(&self) -> String {
                self.page().to_html(&self.figures())
            }

            /// Tells before any work whether [`save`](Self::save) could write into `folder`, which is made if need be.
            pub fn check_folder(folder: impl AsRef<Path>) -> Result<(), Error> {
                Folder::open(folder.as_ref(), Self::FILES)?.check()
            }

            /// Writes the JSON, CSV files, pictures and `report.html` into `folder`, in place of any that
            /// qbias wrote there before. If another file is in the way, nothing is written.
            pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
                let json = (Self::FILES.json.to_owned(), (self.to_json() + "\n").into_bytes());
                Folder::open(folder.as_ref(), Self::FILES)?.write([json].into_iter().chain(derived(self)).collect())
            }
        }
    )+};
}

documents! {
    RunResult, run, RUN;
    Prediction, predict, PREDICTION;
    Comparison, compare, COMPARISON;
    EstimateResult, estimate, ESTIMATE;
}

impl Check {
    /// The JSON that `qbias check --json` prints.
    pub fn to_json(&self) -> String {
        to_json(self)
    }
}
