//! Options as people write them. An experiment and Python give them as JSON values, in any form that a flag takes: a count
//! may be `1e6`, a list may be one number, and a number may be text.

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use serde_json::Value;

use super::Error;

/// Reads a count as flags and experiment files take it: `10000000`, `10_000_000`, `1e7` or `2.5e6`.
pub fn parse_count(text: &str) -> Result<u64, Error> {
    let digits = text.trim().replace('_', "");
    match (digits.parse(), digits.parse::<f64>()) {
        (Ok(count), _) => Ok(count),
        (_, Ok(count)) if (0.0..u64::MAX as f64).contains(&count) && count.fract() == 0.0 => {
            Ok(count as u64)
        }
        _ => Err(Error::NotACount(text.to_owned())),
    }
}

pub(super) fn parse_number(text: &str) -> Result<f64, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a finite number"))
}

/// The variant of an enum that has this name in the JSON.
pub(super) fn named<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(Value::from(text.escape_debug().to_string()))
        .map_err(|error| error.to_string().replacen("variant", "name", 1))
}

/// A value as it would be typed after its flag. A whole number has no decimal point, so that it can serve as a count.
pub(crate) fn value_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => items.iter().map(value_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// Reads a field from what `parse` makes of its text.
fn typed<'de, D: Deserializer<'de>, T: DeserializeOwned, V: Into<Value>, E: std::fmt::Display>(
    field: D,
    parse: impl Fn(&str) -> Result<V, E>,
) -> Result<T, D::Error> {
    let mut value = Value::deserialize(field)?;
    if !value.is_null() {
        value = parse(&value_text(&value)).map_err(de::Error::custom)?.into();
    }
    T::deserialize(value).map_err(de::Error::custom)
}

pub(super) fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    field: D,
) -> Result<T, D::Error> {
    typed(field, str::parse::<String>)
}

pub(super) fn count<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    field: D,
) -> Result<T, D::Error> {
    typed(field, parse_count)
}

pub(super) fn number<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    field: D,
) -> Result<T, D::Error> {
    typed(field, parse_number)
}

pub(super) fn numbers<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    field: D,
) -> Result<T, D::Error> {
    typed(field, |text| text.split_terminator(',').map(parse_number).collect::<Result<Vec<_>, _>>())
}
