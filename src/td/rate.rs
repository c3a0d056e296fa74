//! Step sizes: constant, or decaying as a baseline.

use std::fmt;
use std::str::FromStr;

use super::SpecError;
use super::registry::unknown;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rate {
    Constant(f64),
    Decaying(Decay),
}

impl Rate {
    pub fn constant(self) -> Option<f64> {
        if let Self::Constant(alpha) = self { Some(alpha) } else { None }
    }
}

/// A step size that falls while the learner runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Decay {
    /// α = (1 + (n − 1)/n₀)⁻ᵖ at the n-th update, which for n₀ = 1 is 1/nᵖ.
    ///
    /// It is written `steps:p`, where n counts all updates, or `visits:p`, where it counts those of the
    /// entry and table at hand. `:n₀` may follow.
    Power { counts_visits: bool, power: f64, delay: f64 },
    /// α = A (1 − t/budget) after t steps, or after t episodes if the budget is in those. It is written `linear:A`.
    Linear { first: f64 },
}

impl FromStr for Decay {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let mut parts = text.split(':').map(str::trim);
        let kind = parts.next().unwrap_or_default();
        let numbers: Vec<f64> = parts.map(|part| part.parse().unwrap_or(f64::NAN)).collect();
        let invalid =
            |expected, example| SpecError::Argument { found: text.to_owned(), expected, example };
        // Above the power 1 the step sizes have a finite sum, and the learner stops short.
        let is_fraction = |x: f64| x > 0.0 && x <= 1.0;
        let counts_visits = kind == "visits";
        match (kind, &numbers[..]) {
            ("steps" | "visits", &[power]) if is_fraction(power) => {
                Ok(Self::Power { counts_visits, power, delay: 1.0 })
            }
            ("steps" | "visits", &[power, delay])
                if is_fraction(power) && (1.0..f64::INFINITY).contains(&delay) =>
            {
                Ok(Self::Power { counts_visits, power, delay })
            }
            ("steps" | "visits", _) => Err(invalid(
                "a power in (0, 1], and optionally a delay of at least 1",
                "steps:0.7:1000",
            )),
            ("linear", &[first]) if is_fraction(first) => Ok(Self::Linear { first }),
            ("linear", _) => Err(invalid("a first step size in (0, 1]", "linear:0.5")),
            _ => Err(unknown(text, &["steps:0.7", "visits:0.7", "linear:0.5"])),
        }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Constant(alpha) => write!(f, "{alpha:?}"),
            Self::Decaying(Decay::Power { counts_visits, power, delay }) => {
                write!(f, "{}:{power}", if counts_visits { "visits" } else { "steps" })?;
                if delay == 1.0 { Ok(()) } else { write!(f, ":{delay}") }
            }
            Self::Decaying(Decay::Linear { first }) => write!(f, "linear:{first}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decay_prints_as_it_parses() {
        let decay = |text: &str| text.parse::<Decay>();
        for text in ["steps:0.7", "visits:1:100", "linear:0.5"] {
            assert_eq!(Rate::Decaying(decay(text).unwrap()).to_string(), text);
        }
        for text in [
            "steps",
            "steps:0",
            "steps:1.5",
            "visits:1:0",
            "visits:1:2:3",
            "time:1",
            "linear:2",
            "linear",
        ] {
            assert!(decay(text).is_err(), "{text}");
        }
    }
}
