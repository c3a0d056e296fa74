//! Sweeps: the combinations of an experiment's swept values, and the experiment at one of them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::settings::KEYS;
use super::syntax::{ExperimentError, Fields, Written};
use crate::mdp::PathStep::{Field, Index};
use crate::mdp::{Source, nearest};
use crate::study::value_text;
use crate::td::method::OwnFormulas;

/// The value of each swept name, which is a number or a text.
pub(crate) type Parameters = BTreeMap<String, Value>;

/// Every combination is read and checked before any work starts, and is kept in the result.
const MAX_COMBINATIONS: usize = 1000;

/// The options that all combinations share.
const NEVER_SWEPT: [&str; 4] = ["name", "estimators", "rank_by", "sweep"];

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// "n = 4, w = 0.5".
pub(crate) fn describe(parameters: &Parameters) -> String {
    let settings: Vec<String> =
        parameters.iter().map(|(name, value)| format!("{name} = {}", value_text(value))).collect();
    settings.join(", ")
}

pub(crate) fn without(parameters: &Parameters, names: &[String]) -> Parameters {
    let mut others = parameters.clone();
    others.retain(|name, _| !names.contains(name));
    others
}

/// Every combination of the values, with the last name changing fastest. Without a sweep there is one, which is empty.
pub(super) fn combinations(
    fields: &Fields,
    source: Option<Source<'_>>,
) -> Result<Vec<Parameters>, ExperimentError> {
    let mut combinations = vec![Parameters::new()];
    for (i, (name, values)) in fields.sweep.iter().enumerate() {
        let fault = |cause: String| ExperimentError::at(source, &[Field("sweep"), Index(i)], cause);
        if name.is_empty() || !name.chars().all(is_in_name) {
            return Err(fault(format!(
                "{name:?} is no name; use letters, digits and `_`, and leave out the `$`"
            )));
        }
        if combinations[0].contains_key(name) {
            return Err(fault(format!("{name:?} is swept twice")));
        }
        if values.is_empty() {
            return Err(fault(format!("{name:?} has no values")));
        }
        if combinations.len() * values.len() > MAX_COMBINATIONS {
            return Err(fault(format!(
                "a sweep may have up to {MAX_COMBINATIONS} combinations of values"
            )));
        }
        let mut seen = BTreeSet::new();
        for Written(value) in values {
            if !value.is_number() && !value.is_string() {
                return Err(fault(format!(
                    "{name:?} has the value {value}, which is no number and no text"
                )));
            }
            if !seen.insert(value_text(value)) {
                return Err(fault(format!("{name:?} has the value {value} twice")));
            }
        }
        let mut extended = Vec::new();
        for earlier in &combinations {
            for Written(value) in values {
                let mut parameters = earlier.clone();
                parameters.insert(name.clone(), value.clone());
                extended.push(parameters);
            }
        }
        combinations = extended;
    }
    Ok(combinations)
}

/// Puts one combination's values into an experiment and its files.
pub(super) struct Substitution<'a> {
    pub parameters: &'a Parameters,
    /// Every name that has followed a `$` so far, swept or not.
    pub mentioned: &'a RefCell<BTreeSet<String>>,
}

impl Substitution<'_> {
    /// Replaces each `$name` and `${name}` that is swept.
    pub fn in_text(&self, text: &str) -> String {
        let is_formula = text.trim_start().starts_with("formula:")
            || text.split(" with ").skip(1).any(OwnFormulas::is_modifier);
        let mut pieces = text.split('$');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let in_braces = piece.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let name_length = piece.find(|c| !is_in_name(c)).unwrap_or(piece.len());
            let (name, rest) = in_braces.unwrap_or(piece.split_at(name_length));
            self.mentioned.borrow_mut().insert(name.to_owned());
            let is_in_expression = is_formula && !result.contains(" as ");
            result += &match self.parameters.get(name).map(value_text) {
                // Otherwise `$w^2` would be −(1²) for w = −1.
                Some(value) if is_in_expression && value.starts_with('-') => {
                    format!("({value}){rest}")
                }
                // The name of a Python function holds its parameters, to tell its cells apart, and has no spaces.
                Some(value) if result.starts_with("custom:") && !result.contains(' ') => {
                    format!("{}{rest}", value.replace(char::is_whitespace, "%20"))
                }
                Some(value) => format!("{value}{rest}"),
                None => format!("${piece}"),
            };
        }
        result
    }

    /// The experiment with its swept options set, and the values in its strings.
    pub fn in_fields(&self, written: &Fields) -> Fields {
        let mut fields = written.clone();
        for (name, value) in self.parameters.iter().filter(|(name, _)| is_option(name)) {
            fields.options.insert(name.clone(), value.clone());
        }
        for (key, value) in &mut fields.options {
            if !NEVER_SWEPT.contains(&key.as_str()) {
                self.in_value(value);
            }
        }
        fields
    }

    fn in_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.in_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.in_value(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.in_value(field)),
            _ => {}
        }
    }
}

/// Whether a swept name sets the option of that name. `episodes` is no number or text, so that name is free for a `$episodes`.
pub(super) fn is_option(name: &str) -> bool {
    KEYS.contains(&name) && !NEVER_SWEPT.contains(&name) && name != "episodes"
}

/// A swept name that changes nothing is a mistake.
pub(super) fn check_all_are_used(
    fields: &Fields,
    mentioned: &BTreeSet<String>,
    source: Option<Source<'_>>,
) -> Result<(), ExperimentError> {
    for (i, (name, _)) in fields.sweep.iter().enumerate() {
        if is_option(name) || mentioned.contains(name) {
            continue;
        }
        let mut cause = format!(
            "{name:?} is no option that can be swept, and `${name}` is in no string of the experiment and in no file that it names"
        );
        let options = KEYS.iter().copied().filter(|key| is_option(key));
        if let Some(near) = nearest(name, mentioned.iter().map(String::as_str).chain(options)) {
            cause += &format!("; did you mean {near:?}?");
        }
        return Err(ExperimentError::at(source, &[Field("sweep"), Index(i)], cause));
    }
    Ok(())
}
