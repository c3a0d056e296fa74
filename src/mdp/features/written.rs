//! The field `features` of an environment's file: a spelling, or a list of rows.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::path::Path;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, SeqAccess, Visitor};

use super::{FeatureRows, Features, Term, terms_of};
use crate::mdp::error::PathStep::{Field, Index};
use crate::mdp::file::write::quoted;
use crate::mdp::{Mdp, MdpError, MdpErrorKind};

#[derive(Clone, Debug, PartialEq)]
pub(in crate::mdp) enum WrittenFeatures {
    Spelled(String),
    Rows(Vec<WrittenRow>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::mdp) struct WrittenRow {
    state: String,
    #[serde(default)]
    action: Option<String>,
    /// Where the `values` stand, counted from 0, if the zeros are left out.
    #[serde(default)]
    columns: Option<Vec<u16>>,
    values: Vec<f64>,
}

impl<'de> Deserialize<'de> for WrittenFeatures {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EitherForm;

        impl<'de> Visitor<'de> for EitherForm {
            type Value = WrittenFeatures;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text such as \"groups:4\", or a list of rows")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(WrittenFeatures::Spelled(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(WrittenFeatures::Rows)
            }
        }

        deserializer.deserialize_any(EitherForm)
    }
}

impl WrittenFeatures {
    /// A file that they name is taken from `folder`.
    pub fn build(&self, mdp: &Mdp, folder: &Path) -> Result<Option<Features>, MdpError> {
        let written = match self {
            Self::Spelled(spelling) => {
                return mdp.spelled_features(folder, spelling).map_err(|error| {
                    match error.line() {
                        Some(_) => error,
                        None => error.kind().clone().in_field("features"),
                    }
                });
            }
            Self::Rows(rows) => rows,
        };
        let in_full = written.iter().find(|row| row.columns.is_none()).map(|row| row.values.len());
        let last_column = written.iter().flat_map(|row| row.columns.iter().flatten()).max();
        let width = in_full.unwrap_or(last_column.map_or(0, |&column| usize::from(column) + 1));
        let is_by_state = written.first().is_some_and(|row| row.action.is_none());
        let mut rows =
            FeatureRows::new(mdp, width, is_by_state).map_err(|kind| kind.in_field("features"))?;
        for (i, row) in written.iter().enumerate() {
            row.add_to(&mut rows, width, is_by_state)
                .map_err(|kind| kind.at(&[Field("features"), Index(i)]))?;
        }
        rows.finish().map(Some).map_err(|kind| kind.in_field("features"))
    }
}

impl WrittenRow {
    fn add_to(
        &self,
        rows: &mut FeatureRows<'_>,
        width: usize,
        is_by_state: bool,
    ) -> Result<(), MdpErrorKind> {
        let fault = |message: String| Err(MdpErrorKind::Syntax(message.into()));
        if self.action.is_none() != is_by_state {
            return fault("either all rows of features have an `action`, or none has".to_owned());
        }
        let expected = self.columns.as_ref().map_or(width, Vec::len);
        if self.values.len() != expected {
            return fault(format!(
                "this row has {} values, and needs {expected}",
                self.values.len()
            ));
        }
        let mut terms: Vec<Term> = terms_of(self.values.iter().copied()).collect();
        if let Some(columns) = &self.columns {
            if !columns.is_sorted_by(|a, b| a < b)
                || columns.last().is_some_and(|&last| usize::from(last) >= width)
            {
                return fault(format!("the `columns` must ascend, from 0 up to {}", width - 1));
            }
            for term in &mut terms {
                term.column = columns[term.column].into();
            }
        }
        match rows.find(&self.state, self.action.as_deref())? {
            Some(row) => rows.add(row, terms),
            None => Ok(()),
        }
    }
}

impl Features {
    /// The field as it stands in the file of this `mdp`.
    pub(in crate::mdp) fn write(&self, mdp: &Mdp, out: &mut String) -> fmt::Result {
        if let Some(spelling) = &self.spelling {
            return writeln!(out, "    features: {},", quoted(spelling));
        }
        writeln!(out, "    features: [")?;
        for (entry, (state, action)) in mdp.entries().enumerate() {
            write!(out, "        (state: {}, action: {}, ", quoted(state), quoted(action))?;
            let terms = self.row(entry);
            // The first row is in full, because it gives the number of features.
            if entry > 0 && 2 * terms.len() < self.dimension {
                let columns: Vec<usize> = terms.iter().map(|term| term.column).collect();
                let values: Vec<f64> = terms.iter().map(|term| term.value).collect();
                writeln!(out, "columns: {columns:?}, values: {values:?}),")?;
            } else {
                let mut values = vec![0.0; self.dimension];
                self.add_row(entry, 1.0, &mut values);
                writeln!(out, "values: {values:?}),")?;
            }
        }
        writeln!(out, "    ],")
    }

    /// Those of the MDP `whole`, for the entries that are left in a `part` of it.
    pub(in crate::mdp) fn restricted(&self, whole: &Mdp, part: &Mdp) -> Self {
        let positions: HashMap<(&str, &str), usize> = whole.entries().zip(0..).collect();
        let mut restricted =
            Self { assumption: self.assumption.clone(), ..Self::new(self.dimension) };
        for entry in part.entries() {
            restricted.push_row(
                positions.get(&entry).into_iter().flat_map(|&position| self.row(position)).copied(),
            );
        }
        restricted
    }
}
