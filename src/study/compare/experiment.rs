//! An experiment file, checked and laid out as cells.

use std::cell::RefCell;
use std::path::Path;

use super::environments::Environments;
use super::labelled::Labelled;
use super::manifest::Manifest;
use super::metric::Metric;
use super::plan::Cell;
use super::reader::Reader;
use super::result::SweepPoint;
use super::settings::ComparisonSettings;
use super::sweep::{Substitution, check_all_are_used, combinations};
use super::syntax::{ExperimentError, Fields, File};
use crate::mdp::PathStep::Field;
use crate::mdp::{Mdp, Source, read_text};
use crate::sa::Simulation;
use crate::study::value_text;
use crate::td::{Algorithm, SpecError};

/// A comparison, ready to run: every file that it names has been read, and every option checked.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(super) settings: ComparisonSettings,
    /// One for each combination of the swept values; without a sweep, just one.
    pub(super) points: Vec<SweepPoint>,
    pub(super) envs: Vec<Mdp>,
    pub(super) cells: Vec<Cell>,
    pub(super) source: Option<String>,
    pub(super) assumptions: Vec<String>,
    pub(super) rank_by: Metric,
    /// Whether the number of replicas was left to its default.
    has_default_replicas: bool,
}

impl Experiment {
    /// Reads an experiment file. Its paths are relative to the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ExperimentError> {
        let path = path.as_ref();
        let origin = path.to_string_lossy();
        let text = read_text(path)?;
        let source = Source::new(&origin, &text);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let File::Experiment(fields) = source.parse()?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let experiment = Self::read(fields, Some(source), folder, &name, &[])?;
        Ok(Self { source: Some(source.origin.to_owned()), ..experiment })
    }

    /// Reads the text of an experiment file. Its `envs` may also be the names that are given here to `models`. Its paths are
    /// relative to the working folder.
    pub fn from_ron(text: &str, models: &[(&str, &Mdp)]) -> Result<Self, ExperimentError> {
        let source = Source::new("<text>", text);
        let File::Experiment(fields) = source.parse()?;
        Self::read(fields, Some(source), Path::new(""), "unnamed", models)
    }

    /// The same from a JSON object with the keys of an experiment file.
    #[doc(hidden)]
    pub fn from_json(
        text: impl AsRef<str>,
        models: &[(&str, &Mdp)],
    ) -> Result<Self, ExperimentError> {
        let fields = serde_json::from_str(text.as_ref())
            .map_err(|error| ExperimentError::at(None, &[], error))?;
        Self::read(fields, None, Path::new(""), "unnamed", models)
    }

    /// The same experiment with one more method, such as a type of your own. Tables and legends call it by its `label`.
    pub fn with_algorithm(mut self, label: &str, algorithm: Algorithm) -> Result<Self, SpecError> {
        let Labelled { algorithm, .. } = Labelled::new(algorithm, label)?;
        if self.points.iter().any(|point| point.options.algorithms.iter().any(|name| name == label))
        {
            let found = format!("{algorithm} as {label}");
            return Err(SpecError::Combination {
                found,
                reason: "the experiment has a method of that name already",
            });
        }
        let mut cells = Vec::new();
        for same_setting in self.cells.chunks(self.settings.algorithms.len()) {
            cells.extend_from_slice(same_setting);
            cells.push(Cell {
                name: label.to_owned(),
                algorithm: algorithm.clone(),
                ..same_setting[0].clone()
            });
        }
        self.cells = cells;
        for settings in
            self.points.iter_mut().map(|point| &mut point.options).chain([&mut self.settings])
        {
            settings.algorithms.push(label.to_owned());
            settings.labels.insert(label.to_owned(), algorithm.to_string());
        }
        // The file alone no longer repeats it.
        self.source = None;
        Ok(self)
    }

    /// Up to release 0.2.0 the default was 16 replicas at any budget. A folder that was `saved` with those goes on with them.
    pub(super) fn keep_replicas_of(&mut self, saved: &Manifest) {
        let replicas = Simulation::DEFAULT_REPLICAS;
        let mut saved_options =
            saved.sweep.iter().map(|point| &point.options).chain([&saved.options]);
        if !self.has_default_replicas || saved_options.any(|options| options.replicas != replicas) {
            return;
        }
        self.settings.replicas = replicas;
        for point in &mut self.points {
            point.options.replicas = replicas;
        }
    }

    fn read(
        written: Fields,
        source: Option<Source<'_>>,
        folder: &Path,
        default_name: &str,
        models: &[(&str, &Mdp)],
    ) -> Result<Self, ExperimentError> {
        let name = written.get("name").map_or_else(|| default_name.to_owned(), value_text);
        let mut environments = Environments::new(folder, models);
        let mentioned = RefCell::default();
        let mut points = Vec::new();
        let mut cells = Vec::new();
        let mut assumptions = Vec::new();
        let rank_by = match written.get("rank_by") {
            Some(name) => value_text(name)
                .parse()
                .map_err(|cause| ExperimentError::at(source, &[Field("rank_by")], cause))?,
            None => Metric::default(),
        };
        let combinations = combinations(&written, source)?;
        let combination_count = combinations.len();
        let has_default_replicas =
            written.get("replicas").is_none() && !combinations[0].contains_key("replicas");
        for parameters in combinations {
            let substitution = Substitution { parameters: &parameters, mentioned: &mentioned };
            let fields = substitution.in_fields(&written);
            let reader = Reader { source, folder, substitution, fields, combination_count };
            let (options, own_cells) =
                reader.read(name.clone(), points.len(), &mut environments)?;
            assumptions = reader.assumptions(&options);
            cells.extend(own_cells);
            points.push(SweepPoint { parameters, options });
        }
        check_all_are_used(&written, &mentioned.borrow(), source)?;
        let settings = settings_of_whole_sweep(&points, &written);
        Ok(Self {
            settings,
            points,
            envs: environments.loaded,
            cells,
            source: None,
            assumptions,
            rank_by,
            has_default_replicas,
        })
    }
}

/// Those of the first point, but a name that differs between the points is given as it was written, with its `$`.
fn settings_of_whole_sweep(points: &[SweepPoint], written: &Fields) -> ComparisonSettings {
    let names = |option: &str, of: fn(&ComparisonSettings) -> &Vec<String>| {
        let mut names = of(&points[0].options).clone();
        for (i, name) in names.iter_mut().enumerate() {
            if points.iter().all(|point| of(&point.options)[i] == *name) {
                continue;
            }
            *name = match written.texts(option) {
                // With several features, an environment has as many names.
                Some(written) if !points[0].parameters.contains_key(option) => {
                    written[i * written.len() / of(&points[0].options).len()].clone()
                }
                _ => format!("${option}"),
            };
        }
        names
    };
    let mut settings = ComparisonSettings {
        envs: names("envs", |options| &options.envs),
        features: names("features", |options| &options.features),
        algorithms: names("algorithms", |options| &options.algorithms),
        policies: names("policies", |options| &options.policies),
        decay: names("decay", |options| &options.decay),
        ..points[0].options.clone()
    };
    settings.labels.retain(|label, _| settings.algorithms.contains(label));
    for (name, written) in
        settings.algorithms.iter().zip(written.texts("algorithms").unwrap_or_default())
    {
        if points
            .iter()
            .any(|point| point.options.labels.get(name) != points[0].options.labels.get(name))
            && let Some(spelling) = settings.labels.get_mut(name)
        {
            *spelling = written.split(" as ").next().unwrap_or_default().to_owned();
        }
    }
    settings
}
