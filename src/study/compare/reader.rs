//! Laying out the cells of an experiment at one combination of its swept values, and showing where it has a fault.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use super::default_replicas::default_replicas;
use super::environments::Environments;
use super::labelled::Labelled;
use super::plan::Cell;
use super::settings::ComparisonSettings;
use super::sweep::{Substitution, describe, is_option};
use super::syntax::{ExperimentError, Fields};
use crate::mdp::PathStep::{Field, Index};
use crate::mdp::{Mdp, MdpErrorKind, PathStep, Source, nearest};
use crate::study::run::length_factor;
use crate::td::Policy;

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
    pub fn fault(&self, place: &[PathStep], cause: impl Display) -> ExperimentError {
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
    ) -> Result<(ComparisonSettings, Vec<Cell>), ExperimentError> {
        let mut settings = self.settings(name)?;
        let written = self.fields.texts("envs").unwrap_or_default();
        let load = |text: &str| environments.load(text, settings.discount, &self.substitution);
        let mut positions = self.list("envs", &written, load)?;
        let plain: Vec<&Mdp> =
            positions.iter().map(|&position| &environments.loaded[position]).collect();
        settings.envs = labels(&plain, &written);
        if let Some(features) = self.fields.texts("features") {
            positions = self.with_features(&mut settings, features, &positions, environments)?;
        }
        let envs: Vec<&Mdp> =
            positions.iter().map(|&position| &environments.loaded[position]).collect();
        let algorithms: Vec<Labelled> = self.choices("algorithms")?;
        let policies: Vec<Policy> = self.choices("policies")?;
        // A function in Python may be a thousand times slower than the simulator, so no cell of its is short.
        let has_function = algorithms.iter().any(|method| method.algorithm.is_external());
        if self.fields.get("replicas").is_none() && !has_function {
            let cells = self.combination_count * envs.len() * policies.len() * algorithms.len();
            settings.replicas = default_replicas(&settings, &envs, cells);
        }
        if self.fields.get("alpha").is_none() {
            let factors = envs.iter().map(|mdp| mdp.features.as_deref().map_or(1.0, length_factor));
            let factor = factors.fold(f64::INFINITY, f64::min);
            for alpha in &mut settings.alpha {
                *alpha *= factor;
            }
        }
        settings.policies = policies.iter().map(Policy::to_string).collect();
        for method in &algorithms {
            settings.algorithms.push(method.name());
            if let Some(label) = &method.label {
                settings.labels.insert(label.clone(), method.algorithm.to_string());
            }
        }
        let mut cells = Vec::new();
        for (env, mdp) in envs.iter().enumerate() {
            let place = [Field("envs"), Index(env / settings.features.len().max(1))];
            settings.check(mdp).map_err(|cause| self.fault(&place, cause))?;
            let watched = self.watched(&settings, mdp)?;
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
        Ok((settings, cells))
    }

    /// The positions of the environments at `positions` with each of the `features`. It also gives the `settings` their names.
    fn with_features(
        &self,
        settings: &mut ComparisonSettings,
        features: Vec<String>,
        positions: &[usize],
        environments: &mut Environments<'_>,
    ) -> Result<Vec<usize>, ExperimentError> {
        let mut all = Vec::new();
        let mut names = Vec::new();
        for (&position, name) in positions.iter().zip(&settings.envs) {
            all.extend(self.list("features", &features, |spelling| {
                environments.with_features(position, spelling)
            })?);
            for spelling in &features {
                names.push(if features.len() > 1 {
                    format!("{name} ({spelling})")
                } else {
                    name.clone()
                });
            }
        }
        settings.envs = names;
        settings.features = features;
        Ok(all)
    }

    /// `None` is an option's default. For these two it could also be meant as "none at all", so the reading is said.
    pub fn assumptions(&self, settings: &ComparisonSettings) -> Vec<String> {
        let is_none = |key| self.fields.options.get(key).is_some_and(|value| value.is_null());
        let mut assumptions = Vec::new();
        if is_none("burn_in") {
            assumptions.push("`burn_in: None` was taken as the default, which is half of the steps. For no burn-in, write `burn_in: 0`.".to_owned());
        }
        if is_none("alpha") && !settings.decay.is_empty() {
            assumptions.push("`alpha: None` was taken as the default step sizes. For no constant step size, write `alpha: []`.".to_owned());
        }
        assumptions
    }

    /// The entry whose share of the episodes is to be recorded.
    fn watched(
        &self,
        settings: &ComparisonSettings,
        mdp: &Mdp,
    ) -> Result<Option<usize>, ExperimentError> {
        let fault = |cause: &dyn Display| self.fault(&[Field("episodes")], cause);
        match settings.episodes.as_ref().map_or((&None, &None), |e| (&e.state, &e.action)) {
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

    pub fn list<T: PartialEq, E: Display>(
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
    ) -> Result<Vec<T>, ExperimentError> {
        match self.fields.texts(field) {
            Some(texts) => self.list(field, &texts, str::parse),
            None => Ok(vec![T::default()]),
        }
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
