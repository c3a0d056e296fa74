//! The columns of a log, and how to tell a log from a model.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;

use super::columns::{ColumnRole, is_among};
use super::fields::CsvTable;
use super::number::Decimal;
use super::pieces::Pieces;
use super::records::{Contents, Records, has_header};
use super::{costs_were_negated, listed};
use crate::mdp::{MdpError, MdpErrorKind, Source};

/// Columns that many logs have, and that no estimate needs.
const BOOKKEEPING: &str =
    "episode episodeid ep step steps t time timestep timestamp iteration trial run seed";
/// Names of a column that is often true at a time limit too.
const DONE: &str = "done dones isdone";

/// The role of each column of a log, and what was assumed.
pub(super) fn log_roles(names: &[String]) -> (Vec<Option<ColumnRole>>, Vec<String>) {
    let mut roles = ColumnRole::of_log_header(names);
    let is_done = |column: usize| is_among(&names[column], DONE);
    let has_terminated = (0..names.len())
        .any(|column| roles[column] == Some(ColumnRole::Terminated) && !is_done(column));
    let has_truncated = roles.contains(&Some(ColumnRole::Truncated));

    let mut assumptions = Vec::new();
    let mut ignored = Vec::new();
    for (column, name) in names.iter().enumerate() {
        match roles[column] {
            Some(ColumnRole::Terminated) if is_done(column) && has_terminated => roles[column] = None,
            Some(ColumnRole::Terminated) if is_done(column) && !has_truncated => assumptions.push(format!(
                "{name:?} was taken to mean that the episode terminated. If it is also true where a time limit cut an episode \
                 off, the estimates are wrong; add a column `truncated` that marks those rows."
            )),
            Some(ColumnRole::Cost) => assumptions.push(costs_were_negated(name)),
            Some(ColumnRole::State | ColumnRole::Action | ColumnRole::Next | ColumnRole::Reward | ColumnRole::Terminated | ColumnRole::Truncated | ColumnRole::Index) => {}
            _ => {
                roles[column] = None;
                if !is_among(name, BOOKKEEPING) {
                    ignored.push(name);
                }
            }
        }
    }
    if !ignored.is_empty() {
        assumptions.push(format!("These columns were taken not to matter: {}.", listed(&ignored)));
    }
    if !roles.contains(&Some(ColumnRole::Terminated)) {
        assumptions.push(
            "There is no column `terminated`, so every row bootstraps from its next state."
                .to_owned(),
        );
    }
    (roles, assumptions)
}

/// Whether the column that says `Terminated` is also true at a time limit.
pub(super) fn is_done_column(table: &CsvTable<'_>) -> bool {
    table
        .column(ColumnRole::Terminated)
        .is_some_and(|column| is_among(&table.records.header.fields[column], DONE))
}

/// Whether the first rows of a file are those of a model: with probabilities that sum to 1 at most, with counts of
/// distinct transitions, or, if they are the `whole` file, with one row for each state and action.
pub(super) fn is_model(source: Source<'_>, records: &Records, is_whole: bool) -> bool {
    /// Rounded probabilities may sum to a little more than 1. Those of a log, such as a policy's, sum to far more.
    const MAX_SUM: f64 = 1.5;
    let table = CsvTable { source, records, roles: ColumnRole::of_header(&records.header.fields) };
    let has = |role: ColumnRole| table.column(role).is_some();
    if has(ColumnRole::Probability) {
        let mut sums = HashMap::new();
        for record in &records.rows {
            let entry =
                [ColumnRole::State, ColumnRole::Action, ColumnRole::Model, ColumnRole::Outcome]
                    .map(|role| table.field(record, role));
            let text = table.field(record, ColumnRole::Probability).unwrap_or_default();
            let probability = Decimal::Point.parse(text).or(Decimal::Comma.parse(text));
            *sums.entry(entry).or_insert(0.0) += probability.unwrap_or(0.0);
        }
        return sums.values().all(|&sum| sum <= MAX_SUM);
    }
    if has(ColumnRole::Count) {
        return !has_repeats(
            &table,
            &[
                ColumnRole::State,
                ColumnRole::Action,
                ColumnRole::Next,
                ColumnRole::Reward,
                ColumnRole::Model,
            ],
        );
    }
    is_whole && !has_repeats(&table, &[ColumnRole::State, ColumnRole::Action, ColumnRole::Model])
}

/// Whether two rows agree in all these columns.
fn has_repeats(table: &CsvTable<'_>, roles: &[ColumnRole]) -> bool {
    let mut seen = HashSet::new();
    for record in &table.records.rows {
        let fields: Vec<_> = roles.iter().map(|&role| table.field(record, role)).collect();
        if !seen.insert(fields) {
            return true;
        }
    }
    false
}

/// Refuses a file whose first rows show it to be a log, before all of it is read as a model.
pub(in crate::mdp) fn check_is_no_log(reader: impl Read, path: &Path) -> Result<(), MdpError> {
    let Ok(Some(text)) = Pieces::new(reader, path).next() else { return Ok(()) };
    let source = Source::new("", &text);
    let contents = if has_header(&text) { Contents::List } else { Contents::Log };
    let Ok(records) = Records::read(source, contents) else { return Ok(()) };
    let table = CsvTable { source, records: &records, roles: log_roles(&records.header.fields).0 };
    let model_roles = ColumnRole::of_header(&records.header.fields);
    let can_repeat =
        [ColumnRole::Probability, ColumnRole::Count, ColumnRole::Model, ColumnRole::Outcome]
            .iter()
            .any(|&role| model_roles.contains(&Some(role)));
    // A model that merely lacks its probabilities does not have one transition twice.
    if !can_repeat
        && table.check_columns().is_ok()
        && has_repeats(&table, &[ColumnRole::State, ColumnRole::Action, ColumnRole::Next])
    {
        return Err(MdpErrorKind::LogForModel.into());
    }
    Ok(())
}
