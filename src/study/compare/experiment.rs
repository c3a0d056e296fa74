//! An experiment file, checked and laid out as cells.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use super::labelled::Labelled;
use super::plan::{Cell, Plan};
use super::result::{ComparisonSettings, EpisodeSettings};
use super::syntax::{ExperimentError, Fields, File, Word};
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::Step::{Field, Index};
use crate::mdp::{
    LoadOptions, Mdp, MdpErrorKind, Source, Step, check_fraction, nearest, read_text,
};
use crate::sa::Simulation;
use crate::study::advice::MAX_STEPS;
use crate::study::count::parse_count;
use crate::study::run::MAX_REPLICAS;
use crate::study::{Error, Init};
use crate::td::{Algorithm, Decay, Policy, SpecError};

/// Around the α = 0.1 of most experiments. All cells need the same, so they cannot suit the model.
const DEFAULT_ALPHA: [f64; 4] = [0.025, 0.05, 0.1, 0.2];
/// About a second a cell.
const DEFAULT_STEPS: u64 = 2_000_000;
/// More than a plot can show.
const MAX_EPISODES: u64 = 100_000;
/// Far beyond any paper's table.
const MAX_LIST: usize = 100;

/// A comparison, ready to run: every file that it names has been read, and every option checked.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(super) settings: ComparisonSettings,
    pub(super) plan: Plan,
    pub(super) envs: Vec<Mdp>,
    pub(super) cells: Vec<Cell>,
    pub(super) source: Option<String>,
    pub(super) assumptions: Vec<String>,
}

impl Experiment {
    /// Reads an experiment file. Its paths are relative to the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ExperimentError> {
        let path = path.as_ref();
        let origin = path.to_string_lossy();
        let text = read_text(path)?;
        let source = Source::new(&origin, &text);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let experiment = Self::read(source, path.parent().unwrap_or(Path::new("")), &name, &[])?;
        Ok(Self { source: Some(source.origin.to_owned()), ..experiment })
    }

    /// Reads the text of an experiment file. Its `envs` may also be the names that are given here to `models`. Its paths are
    /// relative to the working folder.
    pub fn from_ron(text: &str, models: &[(&str, &Mdp)]) -> Result<Self, ExperimentError> {
        Self::read(Source::new("<text>", text), Path::new(""), "unnamed", models)
    }

    /// The same experiment with one more method, such as a type of your own. Tables and legends call it by its `label`.
    pub fn with_algorithm(mut self, label: &str, algorithm: Algorithm) -> Result<Self, SpecError> {
        let Labelled { algorithm, .. } = Labelled::new(algorithm, label)?;
        if self.settings.algorithms.iter().any(|name| name == label) {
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
        self.settings.algorithms.push(label.to_owned());
        self.settings.labels.insert(label.to_owned(), algorithm.to_string());
        // The file alone no longer repeats it.
        self.source = None;
        Ok(self)
    }

    fn read(
        source: Source<'_>,
        folder: &Path,
        default_name: &str,
        models: &[(&str, &Mdp)],
    ) -> Result<Self, ExperimentError> {
        let File::Experiment(fields) = source.parse()?;
        let name = fields.name.clone().unwrap_or_else(|| default_name.to_owned());
        Reader { source, folder, models, fields }.experiment(name)
    }
}

struct Reader<'a> {
    source: Source<'a>,
    folder: &'a Path,
    models: &'a [(&'a str, &'a Mdp)],
    fields: Fields,
}

impl Reader<'_> {
    fn fault(&self, place: &[Step], cause: impl Display) -> ExperimentError {
        ExperimentError::at(self.source, place, cause)
    }

    fn experiment(&self, name: String) -> Result<Experiment, ExperimentError> {
        let fields = &self.fields;
        fields
            .discount
            .iter()
            .try_for_each(|&discount| check_fraction(discount, || "the discount".into()))
            .map_err(|error| self.fault(&[Field("discount")], error))?;
        let envs = self.list("envs", &fields.envs, |text| self.env(text))?;
        let algorithms: Vec<Labelled> = self.choices("algorithms", &fields.algorithms)?;
        let policies: Vec<Policy> = self.choices("policies", &fields.policies)?;
        let plan = self.plan()?;
        let settings = ComparisonSettings {
            name,
            envs: labels(&envs, &fields.envs),
            algorithms: algorithms.iter().map(Labelled::name).collect(),
            labels: algorithms
                .iter()
                .filter_map(|method| Some((method.label.clone()?, method.algorithm.to_string())))
                .collect(),
            policies: policies.iter().map(Policy::to_string).collect(),
            alpha: plan.alpha.clone(),
            decay: plan.rates()[plan.alpha.len()..].iter().map(ToString::to_string).collect(),
            samples: plan.samples,
            burn_in: plan.burn_in,
            replicas: plan.replicas,
            seed: plan.seed,
            init: plan.init.to_string(),
            discount: fields.discount,
            extrapolation: plan.extrapolation.to_string(),
            time_limit: plan.time_limit,
            episodes: fields.episodes.as_ref().map(|e| EpisodeSettings {
                count: plan.episodes,
                state: e.state.clone(),
                action: e.action.clone(),
            }),
        };
        let mut cells = Vec::new();
        for (env, mdp) in envs.iter().enumerate() {
            plan.check_memory(mdp)
                .map_err(|cause| self.fault(&[Field("envs"), Index(env)], cause))?;
            let watched = self.watched(mdp)?;
            for (i, policy) in policies.iter().enumerate() {
                let policy = policy
                    .bound_to(mdp, self.folder)
                    .map_err(|error| self.fault(&[Field("policies"), Index(i)], error))?;
                cells.extend(algorithms.iter().map(|method| Cell {
                    env,
                    name: method.name(),
                    algorithm: method.algorithm.clone(),
                    policy: policy.clone(),
                    watched,
                }));
            }
        }
        let assumptions = self.assumptions(&plan);
        Ok(Experiment { settings, plan, envs, cells, source: None, assumptions })
    }

    /// `None` is an option's default. For these two it could also be meant as "none at all", so the reading is said.
    fn assumptions(&self, plan: &Plan) -> Vec<String> {
        let mut assumptions = Vec::new();
        if matches!(self.fields.burn_in, Some(None)) {
            assumptions.push("`burn_in: None` was taken as the default, which is half of the steps. For no burn-in, write `burn_in: 0`.".to_owned());
        }
        if self.fields.alpha == Some(None) && !plan.decay.is_empty() {
            assumptions.push("`alpha: None` was taken as the default step sizes. For no constant step size, write `alpha: []`.".to_owned());
        }
        assumptions
    }

    fn plan(&self) -> Result<Plan, ExperimentError> {
        let fields = &self.fields;
        let decay: Vec<Decay> = if fields.decay.is_empty() {
            Vec::new()
        } else {
            self.list("decay", &fields.decay, str::parse)?
        };
        let extrapolation = match &fields.extrapolation {
            None => Extrapolation::default(),
            Some(None) => Extrapolation::None,
            Some(word) => self.word("extrapolation", word)?,
        };
        let mut alpha = fields.alpha.clone().flatten().unwrap_or_else(|| DEFAULT_ALPHA.to_vec());
        if !alpha.is_empty() || decay.is_empty() {
            let step_sizes =
                StepSizes::new(alpha).map_err(|error| self.fault(&[Field("alpha")], error))?;
            extrapolation
                .fixed_exponents(&step_sizes)
                .map_err(|error| self.fault(&[Field("extrapolation")], error))?;
            alpha = step_sizes.as_slice().to_vec();
        }
        let steps =
            self.count("steps", fields.steps.as_ref(), 1, MAX_STEPS)?.unwrap_or(DEFAULT_STEPS);
        let burn_in =
            self.count("burn_in", fields.burn_in.as_ref().and_then(Option::as_ref), 0, MAX_STEPS)?;
        let replicas = self.count("replicas", fields.replicas.as_ref(), 1, MAX_REPLICAS)?;
        Ok(Plan {
            alpha,
            decay,
            samples: steps + burn_in.unwrap_or(0),
            burn_in: burn_in.unwrap_or(steps / 2),
            replicas: replicas.map_or(Simulation::DEFAULT_REPLICAS, |replicas| replicas as usize),
            seed: fields.seed.unwrap_or(1),
            init: self.word::<Init>("init", &fields.init)?,
            extrapolation,
            time_limit: self.count("time_limit", fields.time_limit.as_ref(), 1, MAX_STEPS)?,
            episodes: self
                .count("episodes", fields.episodes.as_ref().map(|e| &e.count), 1, MAX_EPISODES)?
                .unwrap_or(0) as usize,
        })
    }

    /// One of the models, or a file beside the experiment, or else a built-in. The working folder plays no part.
    fn env(&self, text: &str) -> Result<Mdp, String> {
        let options = LoadOptions { discount: self.fields.discount, ..LoadOptions::default() };
        let loaded = match self.models.iter().find(|(name, _)| *name == text) {
            Some(&(_, mdp)) => options
                .discount
                .map_or_else(|| Ok(mdp.clone()), |discount| mdp.with_discount(discount)),
            None => Mdp::load_within(self.folder, Path::new(text), &options),
        };
        loaded.map_err(|error| match error.kind() {
            MdpErrorKind::Unsettled { .. } => format!("{error}\nAn experiment has `discount` for the one flag. For the others, run `qbias convert` first."),
            _ => error.to_string(),
        })
    }

    /// The entry whose share of the episodes is to be recorded.
    fn watched(&self, mdp: &Mdp) -> Result<Option<usize>, ExperimentError> {
        let fault = |cause: &dyn Display| self.fault(&[Field("episodes")], cause);
        match self.fields.episodes.as_ref().map_or((&None, &None), |e| (&e.state, &e.action)) {
            (None, None) => Ok(None),
            (Some(state), Some(action)) => {
                mdp.entries().position(|entry| entry == (state, action)).map(Some).ok_or_else(
                    || {
                        let actions =
                            mdp.entries().filter(|entry| entry.0 == state).map(|entry| entry.1);
                        let what = format!("action {action:?} in state {state:?}");
                        fault(&MdpErrorKind::NotInEnvironment {
                            what,
                            env: mdp.name().to_owned(),
                            suggestion: nearest(action, actions),
                        })
                    },
                )
            }
            _ => Err(fault(&"give `state` and `action` together, or neither")),
        }
    }

    fn list<T: PartialEq, E: Display>(
        &self,
        field: &'static str,
        texts: &[String],
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>, ExperimentError> {
        if !(1..=MAX_LIST).contains(&texts.len()) {
            return Err(self.fault(
                &[Field(field)],
                format!("`{field}` must have between 1 and {MAX_LIST} items"),
            ));
        }
        let mut items = Vec::new();
        for (i, text) in texts.iter().enumerate() {
            let item = parse(text).map_err(|error| self.fault(&[Field(field), Index(i)], error))?;
            if items.contains(&item) {
                return Err(self.fault(
                    &[Field(field), Index(i)],
                    format!("{text:?} repeats an earlier item"),
                ));
            }
            items.push(item);
        }
        Ok(items)
    }

    fn choices<T: FromStr<Err: Display> + PartialEq + Default>(
        &self,
        field: &'static str,
        texts: &Option<Vec<String>>,
    ) -> Result<Vec<T>, ExperimentError> {
        texts
            .as_ref()
            .map_or_else(|| Ok(vec![T::default()]), |texts| self.list(field, texts, str::parse))
    }

    fn word<T: FromStr<Err: Display> + Default>(
        &self,
        field: &'static str,
        word: &Option<Word>,
    ) -> Result<T, ExperimentError> {
        word.as_ref().map_or_else(
            || Ok(T::default()),
            |Word(text)| text.parse().map_err(|error| self.fault(&[Field(field)], error)),
        )
    }

    fn count(
        &self,
        field: &'static str,
        word: Option<&Word>,
        min: u64,
        max: u64,
    ) -> Result<Option<u64>, ExperimentError> {
        let count = word
            .map(|Word(text)| parse_count(text))
            .transpose()
            .map_err(|error| self.fault(&[Field(field)], error))?;
        Error::check_count(field, count, min, max)
            .map_err(|error| self.fault(&[Field(field)], error))?;
        Ok(count)
    }
}

/// Each environment's own name, or what the file calls it where names are not unique.
fn labels(envs: &[Mdp], written: &[String]) -> Vec<String> {
    let is_unique = |mdp: &Mdp| envs.iter().filter(|other| other.name() == mdp.name()).count() == 1;
    if envs.iter().all(is_unique) {
        envs.iter().map(|mdp| mdp.name().to_owned()).collect()
    } else {
        written.to_vec()
    }
}
