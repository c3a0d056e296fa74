//! The shape of an experiment file, and the error for a mistake in one.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::settings::KEYS;
use crate::mdp::{PathStep, Source, pairs};
use crate::study::value_text;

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
#[derive(Clone, Default)]
pub(super) struct Fields {
    /// By key, apart from the sweep. `None` is null.
    pub options: Map<String, Value>,
    pub sweep: Vec<(String, Vec<Written>)>,
}

impl Fields {
    /// `None` if the option was left out, or was given as `None`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.options.get(key).filter(|value| !value.is_null())
    }

    /// The items of a list, each as it would be typed. A lone value is a list of one.
    pub fn texts(&self, key: &str) -> Option<Vec<String>> {
        Some(match self.get(key)? {
            Value::Array(items) => items.iter().map(value_text).collect(),
            value => vec![value_text(value)],
        })
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Experiment", KEYS, Self::default())
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an experiment's options")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct Sweep(#[serde(deserialize_with = "pairs")] Vec<(String, Vec<Written>)>);

        while let Some(Written(name)) = map.next_key()? {
            let key = KEYS.iter().copied().find(|&key| name == key);
            let key = key.ok_or_else(|| de::Error::unknown_field(&value_text(&name), KEYS))?;
            if self.options.insert(key.to_owned(), Value::Null).is_some() {
                return Err(de::Error::duplicate_field(key));
            } else if key == "sweep" {
                self.sweep = map.next_value::<Sweep>()?.0;
            } else {
                self.options[key] = map.next_value::<Written>()?.0;
            }
        }
        if self.options.contains_key("envs") {
            Ok(self)
        } else {
            Err(de::Error::missing_field("envs"))
        }
    }
}

/// Any value in a file. JSON's own reader would take NaN, and a word without its quotes, as null, which means the default.
#[derive(Clone, Default)]
pub(super) struct Written(pub Value);

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default()).map(Self)
    }
}

impl<'de> Visitor<'de> for Written {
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

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Written(item)) = list.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((Written(key), Written(value))) = map.next_entry()? {
            if fields.insert(value_text(&key), value).is_some() {
                return Err(de::Error::custom(format!("{key} is given twice")));
            }
        }
        Ok(fields.into())
    }
}
