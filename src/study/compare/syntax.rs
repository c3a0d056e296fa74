//! The shape of an experiment file, and the error for a mistake in one.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Visitor};

use crate::mdp::{Source, Step, as_written};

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

    pub(super) fn at(source: Source<'_>, place: &[Step], cause: impl fmt::Display) -> Self {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fields {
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Episodes {
    pub count: Word,
    pub state: Option<String>,
    pub action: Option<String>,
}

/// A value as the command line would get it, which a file may give as a number or in quotes.
pub(super) struct Word(pub String);

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;

        impl Visitor<'_> for Any {
            type Value = Word;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number, or text in double quotes")
            }

            fn visit_str<E>(self, text: &str) -> Result<Word, E> {
                Ok(Word(text.to_owned()))
            }

            fn visit_u64<E>(self, number: u64) -> Result<Word, E> {
                Ok(Word(number.to_string()))
            }

            fn visit_i64<E>(self, number: i64) -> Result<Word, E> {
                Ok(Word(number.to_string()))
            }

            fn visit_f64<E>(self, number: f64) -> Result<Word, E> {
                Ok(Word(number.to_string()))
            }
        }

        deserializer.deserialize_any(Any)
    }
}
