//! Checking an experiment's options, at one combination of its swept values.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use super::default_replicas::default_replicas;
use super::environments::Environments;
use super::labelled::Labelled;
use super::plan::{Cell, Plan};
use super::result::{ComparisonSettings, EpisodeSettings, Estimator};
use super::sweep::{Substitution, describe, is_option};
use super::syntax::{ExperimentError, Fields, Word};
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::PathStep::{Field, Index};
use crate::mdp::{Mdp, MdpErrorKind, PathStep, Source, check_fraction, nearest};
use crate::sa::Simulation;
use crate::study::advice::MAX_STEPS;
use crate::study::count::parse_count;
use crate::study::run::MAX_REPLICAS;
use crate::study::{Error, Init};
use crate::td::{Decay, Policy};

/// Around the α = 0.1 of most experiments. All cells need the same, so they cannot suit the model.
const DEFAULT_ALPHA: [f64; 4] = [0.025, 0.05, 0.1, 0.2];
/// About a second a cell.
const DEFAULT_STEPS: u64 = 2_000_000;
/// More than a plot can show.
const MAX_EPISODES: u64 = 100_000;
/// Far beyond any paper's table.
const MAX_LIST: usize = 100;

pub(super) struct Reader<'a> {
    pub source: Option<Source<'a>>,
    pub folder: &'a Path,
    pub substitution: Substitution<'a>,
    /// With the swept values put in.
    pub fields: Fields,
    /// How many combinations of swept values the experiment has.
    pub combination_count: usize,
}

impl Reader<'_> {
    fn fault(&self, place: &[PathStep], cause: impl Display) -> ExperimentError {
        let parameters = self.substitution.parameters;
        let mut cause = cause.to_string();
        let mentioned = self.substitution.mentioned.borrow();
        let is_missing =
            |name: &&String| !parameters.contains_key(*name) && cause.contains(&format!("${name}"));
        if let Some(name) = mentioned.iter().filter(|name| !name.is_empty()).find(is_missing) {
            cause += &format!(
                "\n`${name}` has no values. Give it some, as in `sweep: {{{name:?}: [1, 2]}}`."
            );
        } else if !parameters.is_empty() {
            cause = format!("with {}: {cause}", describe(parameters).escape_debug());
        }
        match place {
            [Field(option), ..] if is_option(option) && parameters.contains_key(*option) => {
                ExperimentError::at(self.source, &[Field("sweep")], cause)
            }
            _ => ExperimentError::at(self.source, place, cause),
        }
    }

    /// The cells come by environment, then policy, then method. They are marked as those of the combination `point`.
    pub fn read(
        &self,
        name: String,
        point: usize,
        environments: &mut Environments<'_>,
    ) -> Result<(ComparisonSettings, Plan, Vec<Cell>), ExperimentError> {
        let fields = &self.fields;
        fields
            .discount
            .iter()
            .try_for_each(|&discount| check_fraction(discount, || "the discount".into()))
            .map_err(|error| self.fault(&[Field("discount")], error))?;
        let load = |text: &str| environments.load(text, fields.discount, &self.substitution);
        let positions = self.list("envs", &fields.envs, load)?;
        let envs: Vec<&Mdp> =
            positions.iter().map(|&position| &environments.loaded[position]).collect();
        let algorithms: Vec<Labelled> = self.choices("algorithms", &fields.algorithms)?;
        let policies: Vec<Policy> = self.choices("policies", &fields.policies)?;
        let mut plan = self.plan()?;
        // A function in Python may be a thousand times slower than the simulator, so no cell of its is short.
        let has_function = algorithms.iter().any(|method| method.algorithm.is_external());
        if fields.replicas.is_none() && !has_function {
            let cells = self.combination_count * envs.len() * policies.len() * algorithms.len();
            plan.replicas = default_replicas(&plan, &envs, cells);
        }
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
            in_episodes: plan.in_episodes,
            estimators: plan.estimators.clone(),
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
            plan.check(mdp).map_err(|cause| self.fault(&[Field("envs"), Index(env)], cause))?;
            let watched = self.watched(mdp)?;
            for (i, policy) in policies.iter().enumerate() {
                let policy = policy
                    .bound_after_editing(mdp, self.folder, &|text| self.substitution.in_text(text))
                    .map_err(|error| self.fault(&[Field("policies"), Index(i)], error))?;
                cells.extend(algorithms.iter().map(|method| Cell {
                    point,
                    env: positions[env],
                    env_name: settings.envs[env].clone(),
                    name: method.name(),
                    algorithm: method.algorithm.clone(),
                    policy: policy.clone(),
                    watched,
                }));
            }
        }
        Ok((settings, plan, cells))
    }

    /// `None` is an option's default. For these two it could also be meant as "none at all", so the reading is said.
    pub fn assumptions(&self, plan: &Plan) -> Vec<String> {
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
        let (steps, burn_in, in_episodes) = self.budget()?;
        let samples = steps + burn_in.unwrap_or(0);
        let episodes =
            self.count("episodes", fields.episodes.as_ref().map(|e| &e.count), 1, MAX_EPISODES)?;
        if in_episodes && episodes.is_some_and(|count| count > samples) {
            return Err(self.fault(
                &[Field("episodes")],
                format!("the budget has only {samples} episodes to record"),
            ));
        }
        let replicas = self.count("replicas", fields.replicas.as_ref(), 1, MAX_REPLICAS)?;
        Ok(Plan {
            alpha,
            decay,
            samples,
            in_episodes,
            estimators: self.estimators()?,
            burn_in: burn_in.unwrap_or(steps / 2),
            replicas: replicas.map_or(Simulation::DEFAULT_REPLICAS, |replicas| replicas as usize),
            seed: fields.seed.unwrap_or(1),
            init: self.word::<Init>("init", &fields.init)?,
            extrapolation,
            time_limit: self.count("time_limit", fields.time_limit.as_ref(), 1, MAX_STEPS)?,
            episodes: episodes.unwrap_or(0) as usize,
        })
    }

    /// `steps` and `burn_in`, and whether they count episodes, as in `steps: "300 episodes"`.
    fn budget(&self) -> Result<(u64, Option<u64>, bool), ExperimentError> {
        let (steps, in_episodes) = without_unit(self.fields.steps.as_ref());
        let (burn_in, is_burn_in_in_episodes) =
            without_unit(self.fields.burn_in.as_ref().and_then(Option::as_ref));
        let steps = self.count("steps", steps.as_ref(), 1, MAX_STEPS)?.unwrap_or(DEFAULT_STEPS);
        let burn_in = self.count("burn_in", burn_in.as_ref(), 0, MAX_STEPS)?;
        if in_episodes != is_burn_in_in_episodes && burn_in.is_some_and(|count| count > 0) {
            let cause = "`steps` and `burn_in` must both count steps, or both count episodes, as \"300 episodes\" does";
            return Err(self.fault(&[Field("burn_in")], cause));
        }
        Ok((steps, burn_in, in_episodes))
    }

    /// Empty if all are wanted.
    fn estimators(&self) -> Result<Vec<Estimator>, ExperimentError> {
        let Some(texts) = &self.fields.estimators else { return Ok(Vec::new()) };
        let estimators = self.list("estimators", texts, |text| {
            let found = Estimator::ALL.into_iter().find(|estimator| estimator.to_string() == text);
            found.ok_or_else(|| {
                format!("{text:?} is none of `last`, `full`, `tail`, `extrapolated` and `plug-in`")
            })
        })?;
        if !estimators.iter().any(|estimator| estimator.is_plain()) {
            return Err(self.fault(
                &[Field("estimators")],
                "`estimators` must have `last`, `full` or `tail` among them",
            ));
        }
        Ok(estimators)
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
        mut parse: impl FnMut(&str) -> Result<T, E>,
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
fn labels(envs: &[&Mdp], written: &[String]) -> Vec<String> {
    let is_unique =
        |mdp: &&Mdp| envs.iter().filter(|other| other.name() == mdp.name()).count() == 1;
    if envs.iter().all(is_unique) {
        envs.iter().map(|mdp| mdp.name().to_owned()).collect()
    } else {
        written.to_vec()
    }
}

/// A count without the word "episodes" after it, and whether that was there.
fn without_unit(word: Option<&Word>) -> (Option<Word>, bool) {
    let Some(Word(text)) = word else { return (None, false) };
    let text = text.trim_end();
    let count = text.strip_suffix("episodes").or(text.strip_suffix("episode"));
    (Some(Word(count.unwrap_or(text).to_owned())), count.is_some())
}
