//! An experiment's options at one combination of its swept values, checked and with the defaults filled in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reader::Reader;
use super::result::Estimator;
use super::syntax::ExperimentError;
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::PathStep::Field;
use crate::mdp::check_fraction;
use crate::study::written::{count, named, number, word};
use crate::study::{Error, Init, RunOptions, RunSettings, Setting, value_text};
use crate::td::{Decay, Rate};

/// Every option of an experiment. The first [`OWN_KEYS`] are its own, and the others are those of [`RunOptions`].
#[rustfmt::skip]
pub(super) const KEYS: &[&str] = &[
    "name", "envs", "features", "algorithms", "policies", "decay", "discount", "episodes", "estimators", "rank_by", "sweep",
    "alpha", "steps", "burn_in", "replicas", "seed", "init", "extrapolation", "time_limit",
];
const OWN_KEYS: usize = 11;

/// Around the α = 0.1 of most experiments. All cells need the same, so they cannot suit the model.
const DEFAULT_ALPHA: [f64; 4] = [0.025, 0.05, 0.1, 0.2];
/// About a second a cell.
const DEFAULT_STEPS: u64 = 2_000_000;
/// More than a plot can show.
const MAX_EPISODES: u64 = 100_000;

/// An experiment's options, with the defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ComparisonSettings {
    pub name: String,
    /// With several `features`, each environment stands once for each.
    pub envs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    /// Each method's label if it has one, and else its spelling. Cells and rows name it so.
    pub algorithms: Vec<String>,
    /// The spelling that each label stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    pub policies: Vec<String>,
    pub alpha: Vec<f64>,
    pub decay: Vec<String>,
    /// The transitions that every estimate may use, burn-in included.
    pub samples: u64,
    /// Those of them that a tail average leaves out.
    pub burn_in: u64,
    /// Whether `samples` and `burn_in` count episodes, here and in the rows' curves.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_episodes: bool,
    /// Those that have rows; empty for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub estimators: Vec<Estimator>,
    pub replicas: usize,
    pub seed: u64,
    pub init: Init,
    pub discount: Option<f64>,
    pub extrapolation: Extrapolation,
    pub time_limit: Option<u64>,
    pub episodes: Option<EpisodeSettings>,
}

impl ComparisonSettings {
    /// Those of the run that has the same trajectories as a cell.
    pub(super) fn of_run(&self, setting: Setting, burn_in: u64, steps: u64) -> RunSettings {
        RunSettings {
            setting,
            alpha: self.alpha.clone(),
            burn_in,
            steps,
            replicas: self.replicas,
            seed: self.seed,
            init: self.init,
            extrapolation: self.extrapolation.clone(),
            predict: false,
            tolerance: None,
        }
    }

    /// What all its cells have in common.
    pub(super) fn without_names(&self) -> Self {
        let labels = BTreeMap::new();
        Self {
            envs: Vec::new(),
            features: Vec::new(),
            algorithms: Vec::new(),
            labels,
            policies: Vec::new(),
            ..self.clone()
        }
    }

    /// The same without the names and versions of the user's own code. Those decide which cells are reused, and not
    /// whether it is the same experiment.
    pub(super) fn without_code(&self) -> Self {
        let mut settings = self.clone();
        for spelling in settings.labels.values_mut() {
            let words = spelling.split(' ');
            let words = words.map(|word| if word.starts_with("custom:") { "custom" } else { word });
            *spelling = words.collect::<Vec<_>>().join(" ");
        }
        settings
    }
}

/// Which episodes are recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EpisodeSettings {
    /// How many, from the first on.
    #[serde(deserialize_with = "count")]
    pub count: usize,
    /// The state of the entry whose share of the episodes is recorded.
    #[serde(default, deserialize_with = "word")]
    pub state: Option<String>,
    /// Its action.
    #[serde(default, deserialize_with = "word")]
    pub action: Option<String>,
}

impl Reader<'_> {
    /// All but the environments, methods and policies, which are left empty.
    pub(super) fn settings(&self, name: String) -> Result<ComparisonSettings, ExperimentError> {
        let (options, in_episodes) = self.run_options()?;
        let mut decay = Vec::new();
        if let Some(texts) = self.fields.texts("decay").filter(|texts| !texts.is_empty()) {
            decay = self.list("decay", &texts, str::parse::<Decay>)?;
        }
        let mut alpha = options.alpha.unwrap_or_else(|| DEFAULT_ALPHA.to_vec());
        if !alpha.is_empty() || decay.is_empty() {
            let step_sizes =
                StepSizes::new(alpha).map_err(|error| self.fault(&[Field("alpha")], error))?;
            let exponents = options.extrapolation.fixed_exponents(&step_sizes);
            exponents.map_err(|error| self.fault(&[Field("extrapolation")], error))?;
            alpha = step_sizes.as_slice().to_vec();
        }
        let steps = options.steps.unwrap_or(DEFAULT_STEPS);
        let samples = steps + options.burn_in.unwrap_or(0);
        Ok(ComparisonSettings {
            name,
            envs: Vec::new(),
            features: Vec::new(),
            algorithms: Vec::new(),
            labels: BTreeMap::new(),
            policies: Vec::new(),
            alpha,
            decay: decay.into_iter().map(|decay| Rate::Decaying(decay).to_string()).collect(),
            samples,
            burn_in: options.burn_in.unwrap_or(steps / 2),
            in_episodes,
            estimators: self.estimators()?,
            replicas: options.replicas,
            seed: options.seed,
            init: options.init,
            discount: self.discount()?,
            extrapolation: options.extrapolation,
            time_limit: options.time_limit,
            episodes: self.episodes(if in_episodes { samples } else { u64::MAX })?,
        })
    }

    /// The options that `run` has too, and whether `steps` and `burn_in` count episodes, as in `steps: "300 episodes"`. They are
    /// added one by one, so that a fault is shown at its own.
    fn run_options(&self) -> Result<(RunOptions, bool), ExperimentError> {
        let mut options = RunOptions::default();
        let mut given = Map::new();
        let mut in_episodes = Vec::new();
        for &key in &KEYS[OWN_KEYS..] {
            let mut text = match self.fields.options.get(key) {
                Some(Value::Null) if key == "extrapolation" => "none".to_owned(),
                Some(Value::Null) | None => continue,
                Some(value) => value_text(value).trim_end().to_owned(),
            };
            let count = text.strip_suffix("episodes").or(text.strip_suffix("episode"));
            if let (Some(count), "steps" | "burn_in") = (count, key) {
                text = count.to_owned();
                in_episodes.push(key);
            }
            given.insert(key.to_owned(), text.into());
            options = RunOptions::deserialize(&given)
                .map_err(|error| self.fault(&[Field(key)], error))?;
            options.check().map_err(|error| self.fault(&[Field(key)], error))?;
        }
        if in_episodes.len() == 1 && options.burn_in.is_some_and(|count| count > 0) {
            let cause = "`steps` and `burn_in` must both count steps, or both count episodes, as \"300 episodes\" does";
            return Err(self.fault(&[Field("burn_in")], cause));
        }
        Ok((options, in_episodes.contains(&"steps")))
    }

    fn discount(&self) -> Result<Option<f64>, ExperimentError> {
        let Some(value) = self.fields.get("discount") else { return Ok(None) };
        let place = [Field("discount")];
        let discount = number(value).map_err(|error| self.fault(&place, error))?;
        check_fraction(discount, || "the discount".into())
            .map_err(|error| self.fault(&place, error))?;
        Ok(Some(discount))
    }

    /// The `budget` has only so many episodes to record.
    fn episodes(&self, budget: u64) -> Result<Option<EpisodeSettings>, ExperimentError> {
        let Some(value) = self.fields.get("episodes") else { return Ok(None) };
        let place = [Field("episodes")];
        let episodes =
            EpisodeSettings::deserialize(value).map_err(|error| self.fault(&place, error))?;
        let count = episodes.count as u64;
        Error::check_count("episodes", Some(count), 1, MAX_EPISODES)
            .map_err(|error| self.fault(&place, error))?;
        if count > budget {
            return Err(
                self.fault(&place, format!("the budget has only {budget} episodes to record"))
            );
        }
        Ok(Some(episodes))
    }

    /// Empty if all are wanted.
    fn estimators(&self) -> Result<Vec<Estimator>, ExperimentError> {
        let Some(texts) = self.fields.texts("estimators") else { return Ok(Vec::new()) };
        let estimators = self.list("estimators", &texts, named::<Estimator>)?;
        if !estimators.iter().any(|estimator| estimator.is_plain()) {
            let cause = "`estimators` must have `last`, `full` or `tail` among them";
            return Err(self.fault(&[Field("estimators")], cause));
        }
        Ok(estimators)
    }
}
