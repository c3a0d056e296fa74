//! A method as an experiment lists it: `METHOD`, or `METHOD as LABEL`.

use std::str::FromStr;

use crate::td::{Algorithm, SpecError};

/// A legend has room for no more.
const MAX_LABEL_LENGTH: usize = 60;

#[derive(Clone, Debug, Default)]
pub(super) struct Labelled {
    pub algorithm: Algorithm,
    pub label: Option<String>,
}

impl Labelled {
    pub fn new(algorithm: Algorithm, label: &str) -> Result<Self, SpecError> {
        if !(1..=MAX_LABEL_LENGTH).contains(&label.chars().count()) {
            let found = format!("{algorithm} as {label}");
            return Err(SpecError::Combination {
                found,
                reason: "a label has from 1 to 60 characters",
            });
        }
        Ok(Self { algorithm, label: Some(label.to_owned()) })
    }

    /// What tables and legends call it.
    pub fn name(&self) -> String {
        self.label.clone().unwrap_or_else(|| self.algorithm.to_string())
    }
}

impl FromStr for Labelled {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let words: Vec<&str> = text.split_whitespace().collect();
        match words.iter().position(|&word| word == "as") {
            Some(place) => {
                Self::new(words[..place].join(" ").parse()?, &words[place + 1..].join(" "))
            }
            None => Ok(Self { algorithm: text.parse()?, label: None }),
        }
    }
}

/// Results tell methods apart by their names.
impl PartialEq for Labelled {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}
