//! From the fields of a log's row, as text, to numbers. Files and arrays all come this way, and so have the same rules.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::columns::ColumnRole;
use super::fields::{flag, no_field, no_flag, no_number};
use super::log_columns::LogColumns;
use super::malformed;
use super::names::without_zero_fraction;
use super::number::Decimal;
use crate::mdp::{MAX_MAGNITUDE, MdpError};

/// One row as the log has it, before anything is concluded from the others.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub environment: usize,
    /// A hash of its episode's name.
    pub episode: u64,
    pub state: usize,
    pub action: usize,
    pub reward: f64,
    /// `None` if the log does not give it.
    pub next: Option<usize>,
    pub is_terminated: bool,
    pub is_truncated: bool,
    /// Whether it is done, in a log that has no column for termination.
    pub is_done: bool,
    /// Bit i says that the i-th unknown column is true.
    pub unknown_flags: u64,
}

impl Row {
    pub fn is_marked_as_end(&self) -> bool {
        self.is_terminated || self.is_truncated || self.is_done
    }
}

/// Numbers states, actions and environments in the order in which the log first names them.
#[derive(Default)]
pub(super) struct RowReader {
    pub states: Numbering,
    pub actions: Numbering,
    environments: Numbering,
    /// The states that end an episode, whatever the row says.
    pub terminal: HashSet<String>,
    /// Bit i says that the i-th unknown column has held something other than a flag.
    pub non_flags: u64,
}

impl RowReader {
    pub fn row(
        &mut self,
        columns: &LogColumns,
        fields: &[String],
        decimal: Decimal,
    ) -> Result<Row, MdpError> {
        let mut row = Row::default();
        for (text, &role) in fields.iter().zip(&columns.roles) {
            let Some(role) = role else { continue };
            let is_true = || flag(text, decimal).ok_or_else(|| no_flag(text, role));
            match role {
                ColumnRole::State | ColumnRole::Action if text.is_empty() => {
                    return Err(no_field(role));
                }
                ColumnRole::State => row.state = self.states.number(text, decimal),
                ColumnRole::Action => row.action = self.actions.number(text, decimal),
                ColumnRole::Reward => row.reward = reward(text, role, decimal)?,
                // 0 − x, because −x would make a cost of 0 a reward of −0.
                ColumnRole::Cost => row.reward = 0.0 - reward(text, role, decimal)?,
                ColumnRole::Terminated => row.is_terminated = is_true()?,
                ColumnRole::Truncated => row.is_truncated |= is_true()?,
                ColumnRole::Done => row.is_done |= is_true()?,
                ColumnRole::Environment => {
                    row.environment = self.environments.number(text, decimal)
                }
                ColumnRole::Episode => {
                    let mut hasher = DefaultHasher::new();
                    (row.episode, text).hash(&mut hasher);
                    row.episode = hasher.finish();
                }
                _ => {}
            }
        }
        if row.is_done && columns.has(ColumnRole::Terminated) {
            row.is_truncated |= !row.is_terminated;
            row.is_done = false;
        }
        match columns.position(ColumnRole::Next).map(|column| &fields[column]) {
            Some(text) if !text.is_empty() => {
                let next = self.states.number(text, decimal);
                row.next = Some(next);
                row.is_terminated |=
                    !self.terminal.is_empty() && self.terminal.contains(&self.states.names[next]);
            }
            Some(_) if !row.is_terminated && !row.is_done => {
                return Err(no_field(ColumnRole::Next));
            }
            _ => {}
        }
        for (&column, bit) in columns.unknown.iter().zip(0..u64::BITS) {
            if self.non_flags >> bit & 1 == 0 {
                match flag(&fields[column], decimal) {
                    Some(is_true) => row.unknown_flags |= u64::from(is_true) << bit,
                    None => self.non_flags |= 1 << bit,
                }
            }
        }
        Ok(row)
    }
}

fn reward(text: &str, role: ColumnRole, decimal: Decimal) -> Result<f64, MdpError> {
    let reward = decimal.parse(text).ok_or_else(|| no_number(text, role, decimal))?;
    if reward.abs() > MAX_MAGNITUDE {
        return Err(malformed(format!(
            "the reward is {reward:e}, but must be a finite number, at most 1e100 in size"
        )));
    }
    Ok(reward)
}

#[derive(Default)]
pub(super) struct Numbering {
    pub names: Vec<String>,
    /// By each spelling that was met.
    numbers: HashMap<String, usize>,
}

impl Numbering {
    fn number(&mut self, spelling: &str, decimal: Decimal) -> usize {
        if let Some(&number) = self.numbers.get(spelling) {
            return number;
        }
        let name = without_zero_fraction(spelling, decimal);
        let number = *self.numbers.entry(name.clone()).or_insert(self.names.len());
        if number == self.names.len() {
            self.names.push(name);
        }
        self.numbers.insert(spelling.to_owned(), number);
        number
    }
}
