//! A rule for v that a user writes down, as in `formula:0.7*max(q)+0.3*mean(q)`.
//!
//! The text is parsed to a tree, and the tree is checked and flattened to a list of steps. Those are evaluated with plain numbers
//! for the simulation, and with dual numbers for the theory.

mod by_entry;
mod compile;
mod evaluate;
mod own;
mod program;
mod side_by_side;
mod syntax;

use std::ops::Range;

use crate::mdp::Source;
use crate::sa::Scalar;
use crate::td::backup::{Backup, Properties};
use crate::td::registry::{Spec, table_count};
use crate::td::rows::MAX_TABLES;
use crate::td::{NextState, SpecError};
pub(crate) use by_entry::EntryFormula;
use compile::Scope;
pub(crate) use own::{FIRST_STATE, OwnFormulas};
use program::Program;
pub(crate) use side_by_side::{NextStates, PADDING, Room};
use syntax::Mistake;

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    /// As it was written, without the number of tables.
    text: String,
    tables: usize,
    program: Program,
}

/// The program follows from the text. It may hold a NaN, which would differ from itself.
impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.tables == other.tables
    }
}

impl Formula {
    /// From `EXPR` or `N:EXPR`.
    fn new(argument: &str) -> Result<Self, SpecError> {
        Self::with_own_rows(argument, &[], false)
    }

    /// See [`Scope::Value`]. If it reads such rows, it is no [`Backup`], and only its [`OwnFormulas`] may evaluate it.
    fn with_own_rows(argument: &str, own: &[&str], has_acting: bool) -> Result<Self, SpecError> {
        let (count, text) = match argument.split_once(':') {
            Some((count, text)) if count.trim().parse::<f64>().is_ok() => {
                (count.trim(), text.trim())
            }
            _ => ("1", argument),
        };
        let Some(tables) = table_count(Some(count), 1) else {
            return Err(SpecError::Formula(format!(
                "a formula has from 1 to {MAX_TABLES} tables, not {count}"
            )));
        };
        let program = compiled("formula", text, 0, Scope::Value { tables, own, has_acting })?;
        Ok(Self { text: text.to_owned(), tables, program })
    }
}

/// Of the `text` from the byte `start` on. A mistake is shown at its place, under the name `origin`.
fn compiled(
    origin: &str,
    text: &str,
    start: usize,
    scope: Scope<'_>,
) -> Result<Program, SpecError> {
    let program = syntax::parse(&text[start..]).and_then(|tree| compile::compile(&tree, scope));
    program.map_err(|Mistake { span, cause }| {
        shown(origin, text, start + span.start..start + span.end, &cause)
    })
}

fn shown(origin: &str, text: &str, span: Range<usize>, cause: &str) -> SpecError {
    SpecError::Formula(format!("{cause}\n{}", Source::new(origin, text).show(span).1))
}

impl Backup for Formula {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        self.program.evaluate(next, &[])
    }

    fn tables(&self) -> usize {
        self.tables
    }
}

impl Properties for Formula {}

impl Spec for Formula {
    const EXAMPLE: &'static str = "formula:EXPR";
    const RULE: &'static str =
        "v = EXPR, such as 0.7*max(q)+0.3*mean(q); formula:N:EXPR has N tables";

    fn parse(argument: Option<&str>) -> Option<Self> {
        Self::new(argument?).ok()
    }

    fn explain(argument: Option<&str>) -> Option<SpecError> {
        Self::new(argument.unwrap_or_default()).err()
    }

    fn argument(&self) -> Option<String> {
        Some(if self.tables == 1 {
            self.text.clone()
        } else {
            format!("{}:{}", self.tables, self.text)
        })
    }
}
