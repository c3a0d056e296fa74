//! What can be wrong with an environment.

use std::fmt;

use crate::message::{Message, message, option};

/// A fault in an environment, or in the syntax of any RON file. It prints with the offending line where there is a file.
#[derive(Clone, Debug, PartialEq)]
pub struct MdpError(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    kind: MdpErrorKind,
    place: Vec<PathStep>,
    /// How to mend it, where that depends on the file's format.
    advice: Option<&'static str>,
    /// The line number, and the line as it is shown.
    excerpt: Option<(usize, String)>,
}

/// One step of the way from the top of a file to a value. Validation names places by these, and
/// the file reader turns them into lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathStep {
    Field(&'static str),
    Index(usize),
}

/// The cause of an [`MdpError`]. Its message says what each variant's fields mean.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MdpErrorKind {
    #[error("{name:?} is neither a file nor a built-in environment{}", hint(suggestion))]
    NotFound { name: String, suggestion: Option<String> },
    #[error("cannot read {path:?}: {reason}")]
    Unreadable { path: String, reason: String },
    #[error(
        "the file is not text in UTF-8, or is cut short; save it in UTF-8 (in Excel, as \"CSV UTF-8\"), or as NumPy arrays"
    )]
    Encoding,
    #[error("{0}")]
    Syntax(Message),
    #[error("unknown {what} `{found}`{}", if suggestion.is_some() { hint(suggestion) } else { choices(expected) })]
    UnknownName {
        what: &'static str,
        found: String,
        expected: &'static [&'static str],
        suggestion: Option<String>,
    },
    #[error("too many {what}: {count}, where the limit is {limit}")]
    TooLarge { what: &'static str, count: u64, limit: u64 },
    #[error("{0} must not be empty")]
    Empty(&'static str),
    #[error("{what} {key:?} is repeated")]
    Repeated { what: &'static str, key: String },
    #[error("{what} is {}, but must be {expected}", format!("{value:?}").trim_end_matches(".0"))]
    BadNumber { what: String, value: f64, expected: &'static str },
    #[error("{what} sum to {}, not 1", (sum * 1e12).round() / 1e12)]
    BadSum { what: String, sum: f64 },
    #[error("unknown start state {state:?}{}", hint(suggestion))]
    UnknownStart { state: String, suggestion: Option<String> },
    #[error(
        "unknown state {state:?}, a dead end: it has no transitions and is not listed under `terminal`{}",
        hint(suggestion)
    )]
    DeadEnd { state: String, suggestion: Option<String> },
    #[error(
        "state {0:?} is terminal, so it cannot have transitions; remove them, or take it off `terminal`"
    )]
    TerminalWithTransitions(String),
    #[error("state {0:?} is terminal, so an episode cannot start there")]
    TerminalStart(String),
    #[error("the environment {env:?} has no {what}{}", hint(suggestion))]
    NotInEnvironment { what: String, env: String, suggestion: Option<String> },
    #[error("the policy gives no probabilities for state {0:?}")]
    NoPolicy(String),
    #[error("the map is ragged: this row has {width} tiles, and the first has {expected}")]
    RaggedMap { width: usize, expected: usize },
    #[error("the map has the tile {0:?}, which `tiles` does not define")]
    UnknownTile(char),
    #[error(
        "the tile {0:?} is a wall, which is never entered, so it cannot have a reward or noise"
    )]
    PayingWall(char),
    #[error(
        "the map has no start tile; put an 'S' in it, or a tile of `kind: Start`. An 'S' that stands under `tiles` needs that kind too"
    )]
    NoStartTile,
    #[error(
        "with discount 1 there is no finite Q*: from state {0:?} no policy ends the episode; use a discount below 1"
    )]
    NeverEnds(String),
    #[error(
        "with discount 1 there is no finite Q*: from state {0:?} a policy collects reward for ever; use a discount below 1"
    )]
    UnboundedReward(String),
    #[error(
        "Q* cannot be computed in double precision, because the horizon is too long; use a smaller discount"
    )]
    IllConditioned,
    /// The file leaves something open, which an option must settle.
    #[error("{0}")]
    Unsettled(Message),
    #[error("this is {format}, which qbias does not read; {conversion}")]
    OtherFormat { format: &'static str, conversion: &'static str },
    #[error(
        "this looks like a log of observed transitions, not a model: it has no column `prob`, and transitions repeat; `qbias estimate LOG --discount G` reads a log"
    )]
    LogForModel,
    #[error(
        "this looks like a model, not a log of observed transitions; `qbias run` takes a model. A log has one row for each step, with the columns state, action, reward, next and terminated"
    )]
    ModelForLog,
    #[error("{}", self.message())]
    Inapplicable { flag: &'static str, format: &'static str },
    #[error("{}", self.message())]
    UnknownState { state: String, flag: String, suggestion: Option<String> },
}

fn hint(suggestion: &Option<String>) -> String {
    suggestion.as_ref().map(|name| format!("; did you mean {name:?}?")).unwrap_or_default()
}

fn choices(expected: &[&str]) -> String {
    format!("; expected one of: {}", expected.join(", "))
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    /// Edit distance is quadratic in the length, and nobody types longer names.
    const MAX_LENGTH: usize = 64;
    /// At least half of the letters are right.
    const MIN_SIMILARITY: f64 = 0.5;

    if word.len() > MAX_LENGTH {
        return None;
    }
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= MAX_LENGTH)
        .map(|candidate| {
            let lower = candidate.to_lowercase();
            let abbreviates = word.len().min(lower.len()) > 2
                && (word.starts_with(&lower) || lower.starts_with(&word));
            let similarity = strsim::normalized_damerau_levenshtein(&word, &lower);
            (if abbreviates { similarity.max(MIN_SIMILARITY) } else { similarity }, candidate)
        })
        .filter(|(similarity, _)| *similarity >= MIN_SIMILARITY)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, candidate)| candidate.to_owned())
}

impl MdpErrorKind {
    fn message(&self) -> Message {
        match self {
            Self::Syntax(message) | Self::Unsettled(message) => message.clone(),
            Self::Inapplicable { flag, format } => {
                message![option(flag), " does not apply to ", format]
            }
            Self::UnknownState { state, flag, suggestion } => {
                message![format!("unknown state {state:?} in "), option(flag), hint(suggestion)]
            }
            other => other.to_string().into(),
        }
    }

    pub(super) fn at(self, place: &[PathStep]) -> MdpError {
        MdpError(Box::new(Details {
            kind: self,
            place: place.to_vec(),
            advice: None,
            excerpt: None,
        }))
    }

    pub(super) fn in_field(self, field: &'static str) -> MdpError {
        self.at(&[PathStep::Field(field)])
    }
}

impl From<MdpErrorKind> for MdpError {
    fn from(kind: MdpErrorKind) -> Self {
        kind.at(&[])
    }
}

impl MdpError {
    /// The cause.
    pub fn kind(&self) -> &MdpErrorKind {
        &self.0.kind
    }

    /// The line of the file, counted from 1, where the fault is in one.
    pub fn line(&self) -> Option<usize> {
        self.0.excerpt.as_ref().map(|(line, _)| *line)
    }

    /// What it prints, with the options that it names as data.
    pub fn message(&self) -> Message {
        let advice = self.0.advice.map(|advice| format!("; {advice}"));
        let excerpt = self.0.excerpt.as_ref().map(|(_, shown)| format!("\n{shown}"));
        message![self.0.kind.message(), advice.unwrap_or_default(), excerpt.unwrap_or_default()]
    }

    pub(super) fn place(&self) -> &[PathStep] {
        &self.0.place
    }

    pub(super) fn with_advice(mut self, advice: &'static str) -> Self {
        self.0.advice = Some(advice);
        self
    }

    pub(super) fn with_excerpt(mut self, line: usize, shown: String) -> Self {
        self.0.excerpt = Some((line, shown));
        self
    }
}

impl fmt::Display for MdpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for MdpError {}
