//! The options of a run, as given and as resolved.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::estimate::Extrapolation;
use crate::mdp::MAX_MAGNITUDE;
use crate::sa::Simulation;
use crate::study::advice::{Adviser, Interface, Length, MAX_STEPS};
use crate::study::{Error, Setting};
use crate::td::{Algorithm, Policy};

/// Far more than intervals need; more precision comes cheaper from more steps.
pub(in crate::study) const MAX_REPLICAS: u64 = 100_000;

/// The options of [`run`](super::run()). Start from `default()` and set the fields that matter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunOptions {
    /// The method.
    pub algorithm: Algorithm,
    /// The behaviour policy.
    pub policy: Policy,
    /// The steps after which an episode restarts, though its last update still bootstraps.
    pub time_limit: Option<u64>,
    /// The step sizes; by default four in ratio 2 that suit the model.
    pub alpha: Option<Vec<f64>>,
    /// The averaged updates of one replica at one step size; by default as the model needs.
    pub steps: Option<u64>,
    /// The updates before averaging begins; by default as the model needs.
    pub burn_in: Option<u64>,
    /// The number of independent replicas; 16 by default.
    pub replicas: usize,
    /// The seed; 1 by default.
    pub seed: u64,
    /// The number of threads, which does not affect the result; by default one for each core.
    pub threads: Option<usize>,
    /// The table to start from.
    pub init: Init,
    /// Which powers of α to remove.
    pub extrapolation: Extrapolation,
    /// Whether to predict the bias and use the control variate; true by default. It does not
    /// affect the samples.
    pub predict: bool,
    /// If given, rounds with smaller step sizes and more steps follow until every interval is narrower than
    /// ± this. Step sizes that are given stay, and `steps` and `burn_in` are those of the first round.
    pub tolerance: Option<f64>,
    /// The updates that those rounds may take together, over all replicas and step sizes; 10¹⁰ by default.
    pub budget: Option<u64>,
    /// Whether to keep the errors over time and each replica's tables, which a report shows. It changes no other number.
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
    pub(super) fn check(&self) -> Result<(), Error> {
        Error::check_count("steps", self.steps, 1, MAX_STEPS)?;
        Error::check_count("burn-in", self.burn_in, 0, MAX_STEPS)?;
        Error::check_count("replicas", Some(self.replicas as u64), 1, MAX_REPLICAS)?;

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
    /// The control variate cancels the noise of the plain update, under a policy that does not change with time.
    pub(super) fn has_control_variate(&self) -> bool {
        self.predict
            && !self.setting.algorithm.has_own_state()
            && self.setting.policy.epsilon_decay().is_none()
    }

    pub(in crate::study) fn adviser(&self, interface: Interface) -> Adviser {
        Adviser {
            interface,
            length: Length::Simulated { steps: self.steps, burn_in: self.burn_in },
        }
    }
}
