//! The shape of an environment file, and errors in its syntax.

use ron::extensions::Extensions;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::excerpt::Source;
use super::outline::first_deeper_than;
use crate::mdp::features::WrittenFeatures;
use crate::mdp::grid::Grid;
use crate::mdp::limits::MAX_NESTING;
use crate::mdp::pairs;
use crate::mdp::taxi::Taxi;
use crate::mdp::{Garnet, MdpError, MdpErrorKind, Transition, nearest};

#[derive(Debug, Deserialize)]
pub(super) enum Environment {
    Table(Table),
    Grid(Grid),
    Garnet(Garnet),
    Taxi(Taxi),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    #[serde(default)]
    pub name: String,
    pub discount: f64,
    #[serde(default)]
    pub exact: bool,
    #[serde(deserialize_with = "pairs")]
    pub start: Vec<(String, f64)>,
    #[serde(default)]
    pub terminal: Vec<String>,
    pub transitions: Vec<Transition>,
    #[serde(default)]
    pub features: Option<WrittenFeatures>,
}

impl Source<'_> {
    pub fn parse<T: DeserializeOwned>(self) -> Result<T, MdpError> {
        if self.text.trim().is_empty() {
            return Err(self.point(MdpErrorKind::Empty("the file").into(), 0..0));
        }
        if let Some(span) = first_deeper_than(self.text, MAX_NESTING) {
            let limit = MAX_NESTING as u64;
            return Err(self.point(
                MdpErrorKind::TooLarge { what: "nested brackets", count: limit + 1, limit }.into(),
                span,
            ));
        }
        let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES;
        ron::Options::default().with_default_extension(extensions).from_str(self.text).map_err(
            |error| {
                let span = self.offset(error.span.start)..self.offset(error.span.end);
                self.point(explain(error.code).into(), span)
            },
        )
    }
}

fn explain(error: ron::Error) -> MdpErrorKind {
    let unknown = |what, found: String, expected: &'static [&'static str]| {
        let suggestion = nearest(&found, expected.iter().copied());
        MdpErrorKind::UnknownName { what, found, expected, suggestion }
    };
    match error {
        ron::Error::NoSuchStructField { expected, found, .. } => unknown("field", found, expected),
        ron::Error::NoSuchEnumVariant { expected, found, .. } => unknown("name", found, expected),
        ron::Error::DuplicateStructField { field, .. } => {
            MdpErrorKind::Repeated { what: "the field", key: field.into() }
        }
        ron::Error::MissingStructField { field, .. } => {
            MdpErrorKind::Syntax(format!("the field `{field}` is missing").into())
        }
        ron::Error::ExpectedString => MdpErrorKind::Syntax("expected text in double quotes".into()),
        ron::Error::ExpectedChar => {
            MdpErrorKind::Syntax("expected one character in single quotes".into())
        }
        ron::Error::ExpectedIdentifier => MdpErrorKind::Syntax(
            "expected a name without quotes, such as `Table` or a field".into(),
        ),
        ron::Error::ExpectedFloat => MdpErrorKind::Syntax("expected a number".into()),
        other => MdpErrorKind::Syntax(format!("not valid RON: {other}").into()),
    }
}
