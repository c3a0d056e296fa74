//! The columns of a log, and how to tell a log from a model.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;

use super::columns::{ColumnRole, is_among};
use super::fields::{CsvTable, check_distinct, no_column};
use super::number::Decimal;
use super::pieces::Pieces;
use super::records::{Contents, Records, has_header};
use super::{costs_were_negated, malformed};
use crate::mdp::{MdpError, MdpErrorKind, Source};
use crate::message::Message;

/// Columns that many logs have, and that no estimate needs.
const BOOKKEEPING: &str = "step steps t time timestep timestamp iteration trial run seed";

/// The columns of a log, wherever it comes from.
pub(super) struct LogColumns {
    pub names: Vec<String>,
    /// `None` for a column that is not read.
    pub roles: Vec<Option<ColumnRole>>,
    /// Those whose meaning is unknown.
    pub unknown: Vec<usize>,
}

impl LogColumns {
    pub fn new(names: &[String]) -> Result<Self, MdpError> {
        use ColumnRole::{
            Action, Cost, Done, Environment, Episode, Next, Reward, State, Terminated, Truncated,
        };
        let mut roles = ColumnRole::of_log_header(names);
        let mut unknown = Vec::new();
        for (column, role) in roles.iter_mut().enumerate() {
            match role {
                Some(State | Action | Next | Reward | Cost) => {}
                Some(Terminated | Truncated | Done | Episode | Environment) => {}
                Some(ColumnRole::Index) => *role = None,
                _ => {
                    *role = None;
                    if !is_among(&names[column], BOOKKEEPING) {
                        unknown.push(column);
                    }
                }
            }
        }
        let is_single = |role| matches!(role, State | Action | Next | Reward | Cost | Terminated);
        check_distinct(names, &roles, is_single)?;
        let columns = Self { names: names.to_vec(), roles, unknown };
        let payment = if columns.has(Cost) { Cost } else { Reward };
        if let Some(role) = [State, Action, payment].into_iter().find(|&role| !columns.has(role)) {
            return Err(no_column(role));
        }
        if ![Next, Terminated, Done, Truncated, Episode].into_iter().any(|role| columns.has(role)) {
            return Err(malformed(
                "no column is called `next`, or anything that is known to mean it; rename the one that does. If there is \
                 none, add a column `terminated`, so that each row's next state can be taken from the row after it",
            ));
        }
        Ok(columns)
    }

    pub fn position(&self, role: ColumnRole) -> Option<usize> {
        self.roles.iter().position(|own| *own == Some(role))
    }

    pub fn has(&self, role: ColumnRole) -> bool {
        self.position(role).is_some()
    }

    /// The name of the column that says that an episode is done, if no other says whether it terminated.
    pub fn lone_done(&self) -> Option<&str> {
        let column =
            self.position(ColumnRole::Done).filter(|_| !self.has(ColumnRole::Terminated))?;
        Some(&self.names[column])
    }

    /// The flag that may be true at a time limit without saying so: a `done` with no other, or a `terminated` that is
    /// true wherever `truncated` is.
    pub fn doubtful_flag(&self) -> Option<ColumnRole> {
        match (self.has(ColumnRole::Terminated), self.has(ColumnRole::Truncated)) {
            (true, true) => Some(ColumnRole::Terminated),
            (false, false) => self.lone_done().map(|_| ColumnRole::Done),
            _ => None,
        }
    }

    pub fn has_terminations(&self) -> bool {
        self.has(ColumnRole::Terminated) || self.has(ColumnRole::Done)
    }

    /// What the names alone leave open.
    pub fn assumptions(&self) -> Vec<Message> {
        let mut assumptions = Vec::new();
        if let Some(column) = self.position(ColumnRole::Cost) {
            assumptions.push(costs_were_negated(&self.names[column]));
        }
        let ignored: Vec<&String> =
            self.unknown.iter().map(|&column| &self.names[column]).collect();
        assumptions.extend(super::were_ignored("columns", &ignored));
        assumptions
    }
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
    let Ok(LogColumns { roles, .. }) = LogColumns::new(&records.header.fields) else {
        return Ok(());
    };
    let table = CsvTable { source, records: &records, roles };
    let model_roles = ColumnRole::of_header(&records.header.fields);
    let can_repeat =
        [ColumnRole::Probability, ColumnRole::Count, ColumnRole::Model, ColumnRole::Outcome]
            .iter()
            .any(|&role| model_roles.contains(&Some(role)));
    // A model that merely lacks its probabilities does not have one transition twice.
    if !can_repeat
        && table.column(ColumnRole::Next).is_some()
        && has_repeats(&table, &[ColumnRole::State, ColumnRole::Action, ColumnRole::Next])
    {
        return Err(MdpErrorKind::LogForModel.into());
    }
    Ok(())
}
