//! The measures of error by name, and what each is measured from.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One of the [`Metrics`](super::Metrics). It parses from, and prints as, its name in the JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Metric {
    Bias,
    Sd,
    Rmse,
    SupError,
    MeanError,
    Overestimation,
    #[default]
    RmseToQStar,
    ValueLost,
    BiasToQStar,
    SupErrorToQStar,
    MeanErrorToQStar,
}

impl Metric {
    pub(crate) const ALL: [Self; 11] = [
        Self::Bias,
        Self::Sd,
        Self::Rmse,
        Self::SupError,
        Self::MeanError,
        Self::Overestimation,
        Self::RmseToQStar,
        Self::ValueLost,
        Self::BiasToQStar,
        Self::SupErrorToQStar,
        Self::MeanErrorToQStar,
    ];

    /// Whether it is measured from the method's own fixed point, which need not be Q*.
    pub(crate) fn is_from_fixed_point(self) -> bool {
        matches!(self, Self::Bias | Self::Rmse | Self::SupError | Self::MeanError)
    }

    /// Whether it has a sign, so that the best value is the one nearest to 0.
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::MeanError | Self::MeanErrorToQStar | Self::Overestimation)
    }

    /// The same kind of error, measured from the same table as `other` is.
    pub(crate) fn measured_like(self, other: Self) -> Self {
        match self {
            _ if other.is_from_fixed_point() => self,
            Self::Bias => Self::BiasToQStar,
            Self::Rmse => Self::RmseToQStar,
            Self::SupError => Self::SupErrorToQStar,
            Self::MeanError => Self::MeanErrorToQStar,
            _ => self,
        }
    }

    /// Its name in tables and sentences, which say apart what it is measured from.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Bias | Self::BiasToQStar => "bias",
            Self::Sd => "sd",
            Self::Rmse | Self::RmseToQStar => "RMSE",
            Self::SupError | Self::SupErrorToQStar => "sup-norm",
            Self::MeanError | Self::MeanErrorToQStar => "mean error",
            Self::Overestimation => "overestimation",
            Self::ValueLost => "value lost",
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::str::FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        crate::study::written::named(text)
    }
}
