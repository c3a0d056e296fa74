//! The fields of a transition list or a log, found by the roles of their columns.

use super::columns::ColumnRole;
use super::lines::Record;
use super::number::{Decimal, Evidence, detect_decimal_mark};
use super::records::Records;
use super::{malformed, needs_option};
use crate::mdp::{LoadOptions, MdpError, Source};
use crate::message::{message, option_with};

pub(super) struct CsvTable<'a> {
    pub source: Source<'a>,
    pub records: &'a Records,
    /// Of each column.
    pub roles: Vec<Option<ColumnRole>>,
}

/// True or false, in the words of programs and spreadsheets or as 1 or 0. An empty field is false.
pub(super) fn flag(text: &str, decimal: Decimal) -> Option<bool> {
    const TRUE: [&str; 9] = ["1", "true", "t", "yes", "y", "x", "wahr", "vrai", "verdadero"];
    const FALSE: [&str; 9] = ["0", "false", "", "f", "no", "n", "falsch", "faux", "falso"];
    let is_it = |word: &&str| text.eq_ignore_ascii_case(word);
    if FALSE.iter().any(is_it) {
        return Some(false);
    }
    if TRUE.iter().any(is_it) {
        return Some(true);
    }
    match decimal.parse_plain(text)? {
        number @ (0.0 | 1.0) => Some(number == 1.0),
        _ => None,
    }
}

pub(super) fn no_flag(text: &str, role: ColumnRole) -> MdpError {
    malformed(format!("`{}` is {text:?}, but must be true or false", role.usual_name()))
}

pub(super) fn no_number(text: &str, role: ColumnRole, decimal: Decimal) -> MdpError {
    if text.is_empty() {
        return no_field(role);
    }
    let mark = if decimal == Decimal::Point { "point" } else { "comma" };
    malformed(format!("the `{}` {text:?} is not a number with a decimal {mark}", role.usual_name()))
}

pub(super) fn no_field(role: ColumnRole) -> MdpError {
    malformed(format!(
        "this row has no `{}`; fill it in, or see whether the file is cut short",
        role.usual_name()
    ))
}

pub(super) fn no_column(role: ColumnRole) -> MdpError {
    malformed(format!(
        "no column is called `{}`, or anything that is known to mean it; rename the one that does",
        role.usual_name()
    ))
}

/// Refuses two columns that have the same one of the `single` roles.
pub(super) fn check_distinct(
    names: &[String],
    roles: &[Option<ColumnRole>],
    is_single: impl Fn(ColumnRole) -> bool,
) -> Result<(), MdpError> {
    for (column, role) in roles.iter().enumerate() {
        let Some(role) = role.filter(|&role| is_single(role)) else { continue };
        if let Some(first) = roles[..column].iter().position(|own| *own == Some(role)) {
            return Err(malformed(format!(
                "both {:?} and {:?} could be the column `{}`; rename or remove one",
                names[first],
                names[column],
                role.usual_name()
            )));
        }
    }
    Ok(())
}

impl CsvTable<'_> {
    pub fn column(&self, role: ColumnRole) -> Option<usize> {
        self.roles.iter().position(|own| *own == Some(role))
    }

    pub fn field<'r>(&self, record: &'r Record, role: ColumnRole) -> Option<&'r str> {
        Some(&record.fields[self.column(role)?])
    }

    /// `Reward`, or `Cost` in a list of costs.
    pub fn payment(&self) -> ColumnRole {
        if self.column(ColumnRole::Cost).is_some() { ColumnRole::Cost } else { ColumnRole::Reward }
    }

    pub fn at(&self, record: &Record, error: MdpError) -> MdpError {
        self.source.point(error, record.span.clone())
    }

    pub fn lacks(&self, role: ColumnRole) -> MdpError {
        self.at(&self.records.header, no_column(role))
    }

    pub fn check_columns(&self) -> Result<(), MdpError> {
        let is_single = |role| !matches!(role, ColumnRole::Index | ColumnRole::Truncated);
        check_distinct(&self.records.header.fields, &self.roles, is_single)
            .map_err(|error| self.at(&self.records.header, error))?;
        let missing = [ColumnRole::State, ColumnRole::Action, ColumnRole::Next, self.payment()]
            .into_iter()
            .find(|&role| self.column(role).is_none());
        missing.map_or(Ok(()), |role| Err(self.lacks(role)))
    }

    pub fn decimal(&self, options: &LoadOptions) -> Result<Decimal, MdpError> {
        match options.decimal.as_deref() {
            Some("point" | ".") => return Ok(Decimal::Point),
            Some("comma" | ",") => return Ok(Decimal::Comma),
            Some(other) => {
                return Err(super::wrong_option("decimal", other, "point or comma"));
            }
            None => {}
        }
        // A probability or a discount is no thousand, so its mark is a decimal one.
        let fields = |role| {
            self.records.rows.iter().filter_map(move |record| {
                self.field(record, role).map(|text| (text, (text, record)))
            })
        };
        let mark = fields(ColumnRole::Probability)
            .chain(fields(ColumnRole::Discount))
            .find_map(|(text, _)| text.chars().find(|c| ".,".contains(*c)));
        if let Some(mark) = mark {
            return Ok(if mark == '.' { Decimal::Point } else { Decimal::Comma });
        }
        match detect_decimal_mark(
            fields(self.payment()).chain(fields(ColumnRole::Count)),
            self.records.delimiter == b',',
        ) {
            Evidence::For(decimal) => Ok(decimal),
            Evidence::Ambiguous((text, record)) => Err(self.at(
                record,
                needs_option(
                    format!("the mark in {text:?} may be a decimal one, or group thousands"),
                    message![
                        option_with("decimal", "point"),
                        " or ",
                        option_with("decimal", "comma")
                    ],
                ),
            )),
        }
    }

    pub fn number(
        &self,
        record: &Record,
        role: ColumnRole,
        decimal: Decimal,
    ) -> Result<Option<f64>, MdpError> {
        let Some(text) = self.field(record, role) else { return Ok(None) };
        let fault = || self.at(record, no_number(text, role, decimal));
        decimal.parse(text).map(Some).ok_or_else(fault)
    }

    pub fn empty(&self, record: &Record, role: ColumnRole) -> MdpError {
        self.at(record, no_field(role))
    }

    /// A cost counts as minus a reward. Either may be infinite, to mark an unavailable action.
    pub fn reward(&self, record: &Record, decimal: Decimal) -> Result<f64, MdpError> {
        let role = self.payment();
        let text =
            self.field(record, role).unwrap_or_default().replace('−', "-").replace('∞', "inf");
        let value = match text.parse::<f64>() {
            Ok(infinity) if infinity.is_infinite() && text.to_lowercase().contains("inf") => {
                infinity
            }
            _ => self.number(record, role, decimal)?.unwrap_or_default(),
        };
        // 0 − x, because −x would make a cost of 0 a reward of −0.
        Ok(if role == ColumnRole::Cost { 0.0 - value } else { value })
    }

    /// A state or an action. A row that `ends` the episode may have no next state.
    pub fn name<'r>(
        &self,
        record: &'r Record,
        role: ColumnRole,
        ends: bool,
    ) -> Result<&'r str, MdpError> {
        match self.field(record, role).unwrap_or_default() {
            "" if !(ends && role == ColumnRole::Next) => Err(self.empty(record, role)),
            name => Ok(name),
        }
    }

    /// An empty field, or a missing column, is false.
    pub fn is_true(
        &self,
        record: &Record,
        role: ColumnRole,
        decimal: Decimal,
    ) -> Result<bool, MdpError> {
        let text = self.field(record, role).unwrap_or_default();
        flag(text, decimal).ok_or_else(|| self.at(record, no_flag(text, role)))
    }
}
