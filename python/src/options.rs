//! The dataclasses of `qbias/_options.py`, as the library's options. `None` stands for the default.

use std::path::PathBuf;
use std::str::FromStr;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use qbias::bindings::{Episodes, Fields, NumberOrText, Word};
use serde_json::Value;

/// A method, a policy or the like, from its name. An error begins with the `keyword`.
fn named<T: FromStr<Err: ToString>>(keyword: &str, name: Option<String>) -> PyResult<Option<T>> {
    match name.map(|name| name.parse::<T>()).transpose() {
        Ok(parsed) => Ok(parsed),
        Err(error) => Err(PyValueError::new_err(format!("in `{keyword}`: {}", error.to_string()))),
    }
}

#[derive(FromPyObject)]
pub struct LoadOptions {
    discount: Option<f64>,
    /// States, each with its probability if it was given one.
    start: Vec<(String, Option<f64>)>,
    /// An empty list says that no state is terminal.
    terminal: Option<Vec<String>>,
    reachable_only: bool,
    model: Option<String>,
    decimal: Option<String>,
    axes: Option<String>,
    transitions: Option<String>,
    rewards: Option<PathBuf>,
}

impl LoadOptions {
    pub fn convert(self) -> qbias::LoadOptions {
        let mut options = qbias::LoadOptions::default();
        options.discount = self.discount;
        for (state, probability) in self.start {
            options.start.push(match probability {
                Some(probability) => format!("{state}={probability}"),
                None => state,
            });
        }
        options.terminal = match self.terminal {
            Some(states) if states.is_empty() => vec!["none".to_owned()],
            states => states.unwrap_or_default(),
        };
        options.reachable_only = self.reachable_only;
        options.model = self.model;
        options.decimal = self.decimal;
        options.axes = self.axes;
        options.transitions = self.transitions;
        options.rewards = self.rewards;
        options
    }
}

#[derive(FromPyObject)]
pub struct PredictOptions {
    algorithm: Option<String>,
    policy: Option<String>,
    alpha: Option<Vec<f64>>,
    threads: Option<usize>,
    first_order: bool,
}

impl PredictOptions {
    pub fn convert(self) -> PyResult<qbias::PredictOptions> {
        let mut options = qbias::PredictOptions::default();
        options.algorithm = named("algorithm", self.algorithm)?.unwrap_or_default();
        options.policy = named("policy", self.policy)?.unwrap_or_default();
        options.alpha = self.alpha;
        options.threads = self.threads;
        options.first_order = self.first_order;
        Ok(options)
    }
}

#[derive(FromPyObject)]
pub struct RunOptions {
    algorithm: Option<String>,
    policy: Option<String>,
    alpha: Option<Vec<f64>>,
    threads: Option<usize>,
    steps: Option<u64>,
    burn_in: Option<u64>,
    time_limit: Option<u64>,
    replicas: Option<usize>,
    seed: Option<u64>,
    init: Option<String>,
    extrapolation: Option<String>,
    tolerance: Option<f64>,
    budget: Option<u64>,
    predict: bool,
}

impl RunOptions {
    pub fn convert(self) -> PyResult<qbias::RunOptions> {
        let mut options = qbias::RunOptions::default();
        options.algorithm = named("algorithm", self.algorithm)?.unwrap_or_default();
        options.policy = named("policy", self.policy)?.unwrap_or_default();
        options.alpha = self.alpha;
        options.threads = self.threads;
        options.steps = self.steps;
        options.burn_in = self.burn_in;
        options.time_limit = self.time_limit;
        options.replicas = self.replicas.unwrap_or(options.replicas);
        options.seed = self.seed.unwrap_or(options.seed);
        options.init = named("init", self.init)?.unwrap_or_default();
        options.extrapolation = named("extrapolation", self.extrapolation)?.unwrap_or_default();
        options.tolerance = self.tolerance;
        options.budget = self.budget;
        options.predict = self.predict;
        // Any result may be saved later, and its pictures need these.
        options.details = true;
        Ok(options)
    }
}

#[derive(FromPyObject)]
pub struct CompareOptions {
    out: Option<PathBuf>,
    shard: Option<String>,
    threads: Option<usize>,
}

impl CompareOptions {
    pub fn convert(self) -> PyResult<qbias::CompareOptions> {
        let mut options = qbias::CompareOptions::default();
        options.out = self.out;
        options.shard = named("shard", self.shard)?;
        options.threads = self.threads;
        Ok(options)
    }
}

#[derive(FromPyObject)]
enum SweptValue {
    Text(String),
    Natural(u64),
    Negative(i64),
    Real(f64),
}

impl SweptValue {
    fn convert(self) -> NumberOrText {
        NumberOrText(match self {
            Self::Text(text) => Value::from(text),
            Self::Natural(number) => Value::from(number),
            Self::Negative(number) => Value::from(number),
            Self::Real(number) => Value::from(number),
        })
    }
}

/// Counts are text here, because they may be "300 episodes" or hold a swept `$name`.
#[derive(FromPyObject)]
pub struct ExperimentOptions {
    name: Option<String>,
    envs: Vec<String>,
    algorithms: Option<Vec<String>>,
    policies: Option<Vec<String>>,
    alpha: Option<Vec<f64>>,
    decay: Option<Vec<String>>,
    steps: Option<String>,
    burn_in: Option<String>,
    replicas: Option<String>,
    seed: Option<u64>,
    init: Option<String>,
    discount: Option<f64>,
    extrapolation: Option<String>,
    time_limit: Option<String>,
    /// The count, the state and the action.
    episodes: Option<(String, Option<String>, Option<String>)>,
    estimators: Option<Vec<String>>,
    rank_by: Option<String>,
    sweep: Vec<(String, Vec<SweptValue>)>,
}

impl ExperimentOptions {
    pub fn convert(self) -> Fields {
        let mut sweep = Vec::new();
        for (name, values) in self.sweep {
            sweep.push((name, values.into_iter().map(SweptValue::convert).collect()));
        }
        Fields {
            name: self.name,
            envs: self.envs,
            algorithms: self.algorithms,
            policies: self.policies,
            alpha: self.alpha.map(Some),
            decay: self.decay.unwrap_or_default(),
            steps: self.steps.map(Word),
            burn_in: self.burn_in.map(Word).map(Some),
            replicas: self.replicas.map(Word),
            seed: self.seed,
            init: self.init.map(Word),
            discount: self.discount,
            extrapolation: self.extrapolation.map(Word).map(Some),
            time_limit: self.time_limit.map(Word),
            episodes: self.episodes.map(|(count, state, action)| Episodes {
                count: Word(count),
                state,
                action,
            }),
            estimators: self.estimators,
            rank_by: self.rank_by,
            sweep,
        }
    }
}
