//! The shape of an experiment file, and the error for a mistake in one.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};
use serde_json::Value;

use crate::mdp::{PathStep, Source, as_written, pairs};

/// A mistake in an experiment file. It prints with the offending line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExperimentError {
    message: String,
    line: Option<usize>,
}

impl ExperimentError {
    /// The line, counted from 1, where the mistake is in one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// Options that come from no file have no `source`, and the message then begins with the option's name.
    pub(super) fn at(
        source: Option<Source<'_>>,
        place: &[PathStep],
        cause: impl fmt::Display,
    ) -> Self {
        let Some(source) = source else {
            let message = match place.first() {
                Some(PathStep::Field(option)) => format!("in `{option}`: {cause}"),
                _ => cause.to_string(),
            };
            return Self { message, line: None };
        };
        let (line, shown) = source.excerpt(place);
        Self { message: format!("{cause}\n{shown}"), line: Some(line) }
    }
}

impl From<crate::mdp::MdpError> for ExperimentError {
    fn from(error: crate::mdp::MdpError) -> Self {
        Self { message: error.to_string(), line: error.line() }
    }
}

#[derive(Deserialize)]
pub(super) enum File {
    Experiment(Fields),
}

/// An experiment's options as they were given, before any is checked.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Fields {
    pub name: Option<String>,
    pub envs: Vec<String>,
    pub algorithms: Option<Vec<String>>,
    pub policies: Option<Vec<String>>,
    #[serde(default, deserialize_with = "as_written")]
    pub alpha: Option<Option<Vec<f64>>>,
    #[serde(default)]
    pub decay: Vec<String>,
    pub steps: Option<Word>,
    #[serde(default, deserialize_with = "as_written")]
    pub burn_in: Option<Option<Word>>,
    pub replicas: Option<Word>,
    pub seed: Option<u64>,
    pub init: Option<Word>,
    pub discount: Option<f64>,
    #[serde(default, deserialize_with = "as_written")]
    pub extrapolation: Option<Option<Word>>,
    pub time_limit: Option<Word>,
    pub episodes: Option<Episodes>,
    pub estimators: Option<Vec<String>>,
    pub rank_by: Option<String>,
    #[serde(default, deserialize_with = "pairs")]
    pub sweep: Vec<(String, Vec<NumberOrText>)>,
}

/// Which episodes to record.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Episodes {
    pub count: Word,
    pub state: Option<String>,
    pub action: Option<String>,
}

/// A value as the command line would get it, which a file may give as a number or in quotes.
#[derive(Clone, Deserialize)]
#[serde(from = "NumberOrText")]
pub struct Word(pub String);

impl From<NumberOrText> for Word {
    fn from(NumberOrText(value): NumberOrText) -> Self {
        Self(value_text(&value))
    }
}

/// A number or a text as it would be typed. A whole number has no decimal point, so that it can serve as a count.
pub(crate) fn value_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// A swept value.
#[derive(Clone)]
pub struct NumberOrText(pub Value);

impl<'de> Deserialize<'de> for NumberOrText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;

        impl Visitor<'_> for Any {
            type Value = Value;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a finite number, or text in double quotes")
            }

            fn visit_str<E>(self, text: &str) -> Result<Value, E> {
                Ok(text.into())
            }

            fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
                Ok(number.into())
            }

            fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
                Ok(number.into())
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
                if !number.is_finite() {
                    return Err(E::invalid_value(de::Unexpected::Float(number), &self));
                }
                Ok(number.into())
            }
        }

        deserializer.deserialize_any(Any).map(Self)
    }
}
