//! The options of a run, as given and as resolved.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Pilot;
use crate::estimate::{Extrapolation, StepSizes};
use crate::mdp::MAX_MAGNITUDE;
use crate::sa::Simulation;
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Adviser, Budget, MAX_STEPS};
use crate::study::written::{count, number, numbers, parse_count, parse_number, word};
use crate::study::{Error, Setting};
use crate::td::{Algorithm, Policy};

/// Far more than intervals need; more precision comes cheaper from more steps.
pub(in crate::study) const MAX_REPLICAS: u64 = 100_000;

// These fields are also the flags, with their comments as the help, and are filled by Python's keywords and an experiment's.
/// The options of [`run`](super::run()). Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunOptions {
    /// The method, such as `sarsa`, `maxmin:2` or `formula:0.7*max(q)+0.3*mean(q)`; see `qbias algorithms`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "A", default_value_t))]
    pub algorithm: Algorithm,
    /// How actions are chosen: `epsilon-greedy:EPSILON`, `softmax:TEMPERATURE`, `uniform` or `table:FILE`.
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", default_value_t))]
    pub policy: Policy,
    /// Step sizes in (0, 1], such as 0.05,0.1,0.2; by default four that suit the model.
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(deserialize_with = "numbers")]
    pub alpha: Option<Vec<f64>>,
    /// Updates to average over, for each replica and step size, such as 1e7; by default as the model needs.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count))]
    #[serde(deserialize_with = "count")]
    pub steps: Option<u64>,
    /// Updates before averaging begins; by default as the model needs.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count))]
    #[serde(deserialize_with = "count")]
    pub burn_in: Option<u64>,
    /// Restart an episode after N steps; its last update still bootstraps.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count))]
    #[serde(deserialize_with = "count")]
    pub time_limit: Option<u64>,
    /// Independent repetitions of the run; standard errors are taken across them.
    #[cfg_attr(feature = "cli", arg(long, value_name = "R", default_value_t = RunOptions::default().replicas))]
    #[serde(deserialize_with = "count")]
    pub replicas: usize,
    /// The same seed gives the same result on any number of threads.
    #[cfg_attr(feature = "cli", arg(long, value_name = "S", value_parser = parse_count, default_value_t = RunOptions::default().seed))]
    #[serde(deserialize_with = "count")]
    pub seed: u64,
    /// Threads to use, which do not affect the result; by default one for each core.
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    #[serde(deserialize_with = "count")]
    pub threads: Option<usize>,
    /// The initial table: `zeros`, `fixed-point`, a number for every entry, or `normal:SD` for random entries.
    #[cfg_attr(feature = "cli", arg(long, value_name = "TABLE", default_value_t))]
    #[serde(deserialize_with = "word")]
    pub init: Init,
    /// The powers of α to remove from the bias: `auto`, `none`, or exponents such as 1,2 or 0.5,1.
    #[cfg_attr(feature = "cli", arg(long, value_name = "HOW", default_value_t))]
    #[serde(deserialize_with = "word")]
    pub extrapolation: Extrapolation,
    /// Choose step sizes and steps, in rounds, until every interval is narrower than ± this. Step sizes that are given stay.
    #[cfg_attr(feature = "cli", arg(long, value_name = "X"))]
    #[serde(deserialize_with = "number")]
    pub tolerance: Option<f64>,
    /// The most updates that those rounds may take in all; by default 1e10, about a minute.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_count, requires = "tolerance"))]
    #[serde(deserialize_with = "count")]
    pub budget: Option<u64>,
    /// The theory gives the predicted bias, and takes noise out of the measured one. Without it, the samples stay the same.
    #[cfg_attr(feature = "cli", arg(long = "no-predict", action = clap::ArgAction::SetFalse))]
    pub predict: bool,
    /// Whether to keep the errors over time and each replica's tables, which a report shows. It changes no other number.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub details: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::default(),
            policy: Policy::default(),
            time_limit: None,
            alpha: None,
            steps: None,
            burn_in: None,
            replicas: Simulation::DEFAULT_REPLICAS,
            seed: 1,
            threads: None,
            init: Init::Zeros,
            extrapolation: Extrapolation::Auto,
            predict: true,
            tolerance: None,
            budget: None,
            details: false,
        }
    }
}

impl RunOptions {
    /// With the defaults that suit the model filled in.
    pub(super) fn settings(
        &self,
        subject: &Subject<'_>,
        pilot: &Pilot,
    ) -> Result<RunSettings, Error> {
        let step_sizes = self
            .alpha
            .clone()
            .map_or_else(|| pilot.step_sizes(&subject.problem), StepSizes::new)?;
        // Exponents that do not suit the step sizes are refused before the work, not after it.
        self.extrapolation.fixed_exponents(&step_sizes)?;
        let steps = self.steps.unwrap_or_else(|| pilot.steps(&step_sizes));
        Ok(RunSettings {
            setting: subject.setting(),
            alpha: step_sizes.as_slice().to_vec(),
            steps,
            burn_in: self.burn_in.unwrap_or_else(|| pilot.burn_in(&step_sizes, steps)),
            replicas: self.replicas,
            seed: self.seed,
            init: self.init,
            extrapolation: self.extrapolation.clone(),
            predict: self.predict,
            tolerance: self.tolerance,
        })
    }

    pub(in crate::study) fn check(&self) -> Result<(), Error> {
        Error::check_count("steps", self.steps, 1, MAX_STEPS)?;
        Error::check_count("burn_in", self.burn_in, 0, MAX_STEPS)?;
        Error::check_count("replicas", Some(self.replicas as u64), 1, MAX_REPLICAS)?;
        Error::check_count("time_limit", self.time_limit, 1, u64::MAX)?;
        Error::check_count("budget", self.budget, 1, u64::MAX)?;
        if let Some(value) = self.tolerance {
            if !(value > 0.0 && value.is_finite()) {
                return Err(Error::Number {
                    what: "the tolerance",
                    value,
                    expected: "a positive number",
                });
            }
            let levels = self.alpha.as_ref().map(|alpha| alpha.len() as u64);
            if self.replicas == 1 || levels == Some(1) {
                return Err(Error::NoIntervals);
            }
        }
        self.init.checked().map(drop)
    }
}

/// Every option that the numbers depend on, with the defaults filled in, so that a run can be
/// repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSettings {
    /// The environment, method and policy.
    #[serde(flatten)]
    pub setting: Setting,
    /// The step sizes, in ascending order.
    pub alpha: Vec<f64>,
    /// The averaged updates of one replica at one step size.
    pub steps: u64,
    /// The updates before averaging began.
    pub burn_in: u64,
    /// The number of replicas.
    pub replicas: usize,
    /// The seed.
    pub seed: u64,
    /// The initial table.
    pub init: Init,
    /// The extrapolation that was asked for.
    pub extrapolation: Extrapolation,
    /// Whether the theory was used.
    pub predict: bool,
    /// The tolerance that led to these step sizes and steps. They repeat the run without it.
    pub tolerance: Option<f64>,
}

/// The table that a run starts from. It parses from, and prints as, `zeros`, `fixed-point`, a
/// number or `normal:SD`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Init {
    /// All zeros.
    #[default]
    Zeros,
    /// The answer itself. That suits a measurement of bias, and no estimate of Q.
    FixedPoint,
    /// This number in every entry.
    Constant(f64),
    /// Independent normal entries with mean 0 and this standard deviation, drawn afresh for each table and replica.
    Normal(f64),
}

impl Init {
    /// The standard deviation of each entry around [`table`](Self::table).
    pub(in crate::study) fn sd(self) -> f64 {
        if let Self::Normal(sd) = self { sd } else { 0.0 }
    }

    pub(in crate::study) fn table(self, fixed_point: &[f64]) -> Vec<f64> {
        match self {
            Self::Zeros | Self::Normal(_) => vec![0.0; fixed_point.len()],
            Self::FixedPoint => fixed_point.to_vec(),
            Self::Constant(value) => vec![value; fixed_point.len()],
        }
    }

    fn checked(self) -> Result<Self, Error> {
        match self {
            Self::Constant(value) if value.is_nan() || value.abs() > MAX_MAGNITUDE => {
                Err(Error::Init(self.to_string()))
            }
            Self::Normal(sd) if !(0.0..=MAX_MAGNITUDE).contains(&sd) => {
                Err(Error::Init(self.to_string()))
            }
            _ => Ok(self),
        }
    }
}

impl FromStr for Init {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |number: &str| number.trim().parse().map_err(|_| Error::Init(text.to_owned()));
        match text.trim() {
            "zeros" => Ok(Self::Zeros),
            "fixed-point" => Ok(Self::FixedPoint),
            other => match other.strip_prefix("normal:") {
                Some(sd) => Self::Normal(number(sd)?).checked(),
                None => Self::Constant(number(other)?).checked(),
            },
        }
    }
}

impl fmt::Display for Init {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Zeros => f.write_str("zeros"),
            Self::FixedPoint => f.write_str("fixed-point"),
            Self::Constant(value) => write!(f, "{value:?}"),
            Self::Normal(sd) => write!(f, "normal:{sd}"),
        }
    }
}

crate::text_form::as_text!(Init);

impl RunSettings {
    /// The control variate cancels the noise of a table's plain update, under a policy that does not change with time.
    pub(super) fn has_control_variate(&self) -> bool {
        self.predict
            && self.setting.features.is_none()
            && !self.setting.algorithm.has_own_state()
            && self.setting.policy.epsilon_decay().is_none()
    }

    pub(in crate::study) fn adviser(&self, budget: Option<Budget>) -> Adviser {
        Adviser::Simulated { steps: self.steps, burn_in: self.burn_in, budget }
    }
}
