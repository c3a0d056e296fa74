//! What a result offers beside its text: JSON, a page, and a folder of files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::figures::{self, Figure};
use super::folder::Folder;
use super::origin::AnyEstimates;
use super::render::html::Page;
use super::sections::{Detail, Sections};
use super::{tables, validity};
use crate::study::{
    Check, Comparison, Error, EstimateResult, ModelRun, Prediction, ReservedFolder, RunResult,
    Warning,
};

pub(super) const PAGE: &str = "report.html";
/// The file that each kind of result is saved in.
pub(super) const JSON_FILES: [&str; 5] =
    [RunResult::JSON, Prediction::JSON, Comparison::JSON, EstimateResult::JSON, ModelRun::JSON];

/// The names of the files of one kind of result.
pub(super) struct ResultFiles {
    pub json: &'static str,
    pub tables: &'static [&'static str],
    /// How the names of its pictures begin.
    pub figures: &'static [&'static str],
}

/// Any result, for the command and the Python package. Its methods are those of each type.
#[allow(missing_docs)]
pub trait Document: std::fmt::Display + Sized {
    const JSON: &'static str;

    fn warnings(&self) -> &[Warning];
    fn to_json(&self) -> String;
    fn check_folder(folder: &Path) -> Result<(), Error>;
    fn save(&self, folder: &Path) -> Result<(), Error>;

    /// Keeps `folder` for such a result, and tells before any work whether it can be saved there.
    fn reserve(folder: &Path) -> Result<ReservedFolder, Error> {
        let reserved = ReservedFolder::new(folder)?;
        Self::check_folder(folder)?;
        Ok(reserved)
    }
}

/// What the files of a result are made from.
trait Contents {
    /// Whether its vectors agree in length, as drawing takes for granted.
    fn is_whole(&self) -> bool;
    /// In the order of their names; `None` for one that this result does not have.
    fn tables(&self) -> Vec<Option<Vec<u8>>>;
    fn figures(&self) -> Vec<Figure>;
    fn page(&self) -> Page<'_>;
}

fn to_json(result: &impl Serialize) -> String {
    serde_json::to_string(result).expect("the keys of maps are text, and no serialiser can fail")
}

fn from_json<D: Contents + DeserializeOwned>(text: &str) -> Result<D, Error> {
    let result: D = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::Json(error.to_string()))?;
    if result.is_whole() {
        Ok(result)
    } else {
        Err(Error::Json("its vectors do not agree in length".to_owned()))
    }
}

/// Every file but the JSON.
fn derived(result: &dyn Contents, names: &ResultFiles) -> Vec<(String, Vec<u8>)> {
    let tables = names.tables.iter().zip(result.tables());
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

fn redraw_as<D: Contents + DeserializeOwned>(
    folder: &Path,
    names: &ResultFiles,
) -> Option<Result<(), Error>> {
    let path = folder.join(names.json);
    if !path.exists() {
        return None;
    }
    let redraw = || {
        // Opened first, so that nobody replaces the JSON before its pictures are written.
        let opened = Folder::open(folder, names)?;
        let text = crate::mdp::read_saved(&path)?;
        let result: D = from_json(&text).map_err(|error| {
            Error::refusal(folder, format!("`{}` is damaged: {error}", names.json))
        })?;
        opened.write(derived(&result, names))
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
    let redrawn = redraw_as::<RunResult>(folder, RunResult::FILES)
        .or_else(|| redraw_as::<Prediction>(folder, Prediction::FILES))
        .or_else(|| redraw_as::<Comparison>(folder, Comparison::FILES))
        .or_else(|| redraw_as::<EstimateResult>(folder, EstimateResult::FILES))
        .or_else(|| redraw_as::<ModelRun>(folder, ModelRun::FILES));
    let nothing = || format!("it holds none of `{}`; --out writes one", JSON_FILES.join("`, `"));
    redrawn.unwrap_or_else(|| Err(Error::refusal(folder, nothing())))?;
    Ok(folder.join(PAGE))
}

macro_rules! documents {
    ($($result:ident as $shown:ty, $kind:ident, $json:literal;)+) => {$(
        impl Document for $result {
            const JSON: &'static str = $json;

            fn warnings(&self) -> &[Warning] {
                &self.warnings
            }

            fn to_json(&self) -> String {
                to_json(self)
            }

            fn check_folder(folder: &Path) -> Result<(), Error> {
                Self::check_folder(folder)
            }

            fn save(&self, folder: &Path) -> Result<(), Error> {
                self.save(folder)
            }
        }

        impl Contents for $result {
            fn is_whole(&self) -> bool {
                validity::$kind(self)
            }

            fn tables(&self) -> Vec<Option<Vec<u8>>> {
                tables::$kind::all(self).into()
            }

            fn figures(&self) -> Vec<Figure> {
                figures::$kind::all(self)
            }

            fn page(&self) -> Page<'_> {
                Page {
                    title: <$shown>::title(self),
                    sections: <$shown>::sections(self, Detail::Page),
                    warnings: &self.warnings,
                    version: &self.version,
                    command: <$shown>::command(self),
                }
            }
        }

        impl $result {
            const FILES: &'static ResultFiles =
                &ResultFiles { json: $json, tables: &tables::$kind::NAMES, figures: &figures::$kind::NAMES };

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
                Folder::open(folder.as_ref(), Self::FILES)?.write([json].into_iter().chain(derived(self, Self::FILES)).collect())
            }
        }
    )+};
}

documents! {
    RunResult as AnyEstimates, estimates, "run.json";
    EstimateResult as AnyEstimates, estimates, "estimate.json";
    ModelRun as AnyEstimates, estimates, "model.json";
    Prediction as Prediction, predict, "prediction.json";
    Comparison as Comparison, compare, "comparison.json";
}

impl Check {
    /// The JSON that `qbias check --json` prints.
    pub fn to_json(&self) -> String {
        to_json(self)
    }
}
