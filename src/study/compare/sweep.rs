//! Sweeps: the combinations of an experiment's swept values, and the experiment at one of them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::syntax::{ExperimentError, Fields, NumberOrText, Word, value_text};
use crate::mdp::PathStep::{Field, Index};
use crate::mdp::{Source, nearest};

/// The value of each swept name, which is a number or a text.
pub(crate) type Parameters = BTreeMap<String, Value>;

/// Every combination is read and checked before any work starts, and is kept in the result.
const MAX_COMBINATIONS: usize = 1000;

/// The options that a swept name sets.
const OPTIONS: [&str; 13] = [
    "envs",
    "algorithms",
    "policies",
    "alpha",
    "decay",
    "steps",
    "burn_in",
    "replicas",
    "seed",
    "init",
    "discount",
    "extrapolation",
    "time_limit",
];

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// "n = 4, w = 0.5".
pub(crate) fn describe(parameters: &Parameters) -> String {
    let settings: Vec<String> =
        parameters.iter().map(|(name, value)| format!("{name} = {}", value_text(value))).collect();
    settings.join(", ")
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
        for NumberOrText(value) in values {
            if !seen.insert(value_text(value)) {
                return Err(fault(format!("{name:?} has the value {value} twice")));
            }
        }
        let mut extended = Vec::new();
        for earlier in &combinations {
            for NumberOrText(value) in values {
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
        let is_formula = text.trim_start().starts_with("formula:");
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
                Some(value) => format!("{value}{rest}"),
                None => format!("${piece}"),
            };
        }
        result
    }

    /// The experiment with its swept options set, and the values in its strings. An error is about a value of the sweep.
    pub fn in_fields(&self, written: &Fields) -> Result<Fields, String> {
        let mut fields = written.clone();
        for (name, value) in self.parameters {
            set_option(&mut fields, name, value_text(value))?;
        }
        let mut texts: Vec<&mut String> = Vec::new();
        texts.extend(&mut fields.envs);
        texts.extend(fields.algorithms.iter_mut().flatten());
        texts.extend(fields.policies.iter_mut().flatten());
        texts.extend(&mut fields.decay);
        let mut words: Vec<&mut Word> = Vec::new();
        words.extend(&mut fields.steps);
        words.extend(fields.burn_in.iter_mut().flatten());
        words.extend(&mut fields.replicas);
        words.extend(&mut fields.init);
        words.extend(fields.extrapolation.iter_mut().flatten());
        words.extend(&mut fields.time_limit);
        if let Some(episodes) = &mut fields.episodes {
            words.push(&mut episodes.count);
            texts.extend(&mut episodes.state);
            texts.extend(&mut episodes.action);
        }
        texts.extend(words.into_iter().map(|Word(text)| text));
        for text in texts {
            *text = self.in_text(text);
        }
        Ok(fields)
    }
}

/// Does nothing if the name is no option. An option that is a list gets a list of one.
fn set_option(fields: &mut Fields, name: &str, value: String) -> Result<(), String> {
    let no_number = format!("`{name}` cannot be {value:?}");
    match name {
        "envs" => fields.envs = vec![value],
        "algorithms" => fields.algorithms = Some(vec![value]),
        "policies" => fields.policies = Some(vec![value]),
        "decay" => fields.decay = vec![value],
        "alpha" => fields.alpha = Some(Some(vec![value.parse().map_err(|_| no_number)?])),
        "seed" => fields.seed = Some(value.parse().map_err(|_| no_number)?),
        "discount" => fields.discount = Some(value.parse().map_err(|_| no_number)?),
        "steps" => fields.steps = Some(Word(value)),
        "burn_in" => fields.burn_in = Some(Some(Word(value))),
        "replicas" => fields.replicas = Some(Word(value)),
        "init" => fields.init = Some(Word(value)),
        "extrapolation" => fields.extrapolation = Some(Some(Word(value))),
        "time_limit" => fields.time_limit = Some(Word(value)),
        _ => {}
    }
    Ok(())
}

pub(super) fn is_option(name: &str) -> bool {
    OPTIONS.contains(&name)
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
        if let Some(near) = nearest(name, mentioned.iter().map(String::as_str).chain(OPTIONS)) {
            cause += &format!("; did you mean {near:?}?");
        }
        return Err(ExperimentError::at(source, &[Field("sweep"), Index(i)], cause));
    }
    Ok(())
}
