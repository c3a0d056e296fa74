//! A log of observed transitions, read piece by piece.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Seek;
use std::path::Path;

use super::columns::ColumnRole;
use super::fields::CsvTable;
use super::lines::Record;
use super::log_columns::{is_done_column, is_model, log_roles};
use super::names::{resolve, tidy, without_zero_fraction};
use super::number::Decimal;
use super::pieces::Pieces;
use super::records::{Contents, Records};
use super::{listed, malformed, other_format};
use crate::mdp::file::{is_ron, open, unreadable};
use crate::mdp::{LoadOptions, MAX_MAGNITUDE, MdpError, MdpErrorKind, Source, builtins};

/// Each piece may add a remark about its comments or quotes, and the first few are enough.
const MAX_ASSUMPTIONS: usize = 4;

/// States and actions are numbered in the order in which the log first names them.
pub(crate) struct LogRow {
    pub state: usize,
    pub action: usize,
    pub reward: f64,
    /// `None` if the episode terminated.
    pub next: Option<usize>,
}

pub(crate) struct LogNames {
    pub states: Vec<String>,
    pub actions: Vec<String>,
    pub assumptions: Vec<String>,
}

pub(crate) struct LogReader<'a> {
    pieces: Pieces<'a, File>,
    /// The same file, to ask how far it has been read.
    file: File,
    size: u64,
    origin: String,
    options: &'a LoadOptions,
    /// The first piece, until its rows are handed out.
    first_piece: Option<String>,
    lines_before: usize,
    records: Records,
    roles: Vec<Option<ColumnRole>>,
    /// `None` until a reward shows it.
    decimal: Option<Decimal>,
    names: Names,
    assumptions: Vec<String>,
}

impl<'a> LogReader<'a> {
    /// Reads the header. Of the `options`, only `terminal` and `decimal` apply.
    pub fn open(path: &'a Path, options: &'a LoadOptions) -> Result<Self, MdpError> {
        let origin = path.to_string_lossy().into_owned();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_builtin = !path.is_file() && builtins().iter().any(|builtin| builtin.name == origin);
        if is_builtin || ["ron", "npz", "npy"].contains(&extension.as_str()) {
            return Err(MdpErrorKind::ModelForLog.into());
        }
        let (file, size) = open(path)?;
        let mut pieces = Pieces::new(file.try_clone().map_err(unreadable(path))?, path);
        let name_the_format = |error: MdpError| match other_format(&extension) {
            Some(_) => malformed(format!(
                "a log must be CSV or TSV, and this is a .{extension} file; convert it, or give its columns to `qbias.estimate` in Python"
            )),
            None => error,
        };
        let text = pieces.next().map_err(name_the_format)?.unwrap_or_default();
        if is_ron(&text) {
            return Err(MdpErrorKind::ModelForLog.into());
        }
        let source = Source::new(&origin, &text);
        let records = Records::read(source, Contents::Log).map_err(name_the_format)?;
        let (roles, assumptions) = log_roles(&records.header.fields);
        CsvTable { source, records: &records, roles: roles.clone() }
            .check_columns()
            .map_err(name_the_format)?;
        if !records.rows.is_empty() && is_model(source, &records, pieces.is_at_end) {
            return Err(MdpErrorKind::ModelForLog.into());
        }

        let items = options.terminal.iter().map(String::as_str);
        let terminal = items.flat_map(|item| item.split(',').chain([item])).map(tidy).collect();
        Ok(Self {
            pieces,
            file,
            size,
            origin,
            options,
            first_piece: Some(text),
            lines_before: 0,
            records,
            roles,
            decimal: None,
            names: Names { terminal, ..Names::default() },
            assumptions,
        })
    }

    /// The bytes that have been read, and those in all. Of a pipe neither is known.
    pub fn progress(&self) -> (u64, u64) {
        (&self.file).stream_position().map_or((0, 0), |position| (position, self.size))
    }

    /// The rows of the next piece; `None` at the end of the file.
    pub fn next_rows(&mut self) -> Result<Option<Vec<LogRow>>, MdpError> {
        let is_first = self.first_piece.is_some();
        let text = if is_first { self.first_piece.take() } else { self.pieces.next()? };
        let Some(text) = text else { return Ok(None) };
        let source = Source { lines_before: self.lines_before, ..Source::new(&self.origin, &text) };
        if !is_first {
            self.records.read_next_piece(source)?;
            self.records.assumptions.truncate(MAX_ASSUMPTIONS);
        }
        self.lines_before += text.matches('\n').count();

        let table = CsvTable { source, records: &self.records, roles: self.roles.clone() };
        let decimal = self.decimal.map_or_else(|| table.decimal(self.options), Ok)?;
        let has_mark = |record: &Record| {
            table.field(record, table.payment()).is_some_and(|reward| reward.contains(['.', ',']))
        };
        if self.records.rows.iter().any(has_mark) {
            self.decimal = Some(decimal);
        }
        let is_done = is_done_column(&table);
        let rows =
            self.records.rows.iter().map(|record| self.names.row(&table, record, decimal, is_done));
        rows.collect::<Result<_, _>>().map(Some)
    }

    pub fn finish(mut self) -> Result<LogNames, MdpError> {
        let Names { states, actions, reached_terminal, .. } = self.names;
        let known: Vec<&str> =
            states.names.iter().chain(&reached_terminal).map(String::as_str).collect();
        resolve(&self.options.terminal, &known, "--terminal")?;

        self.assumptions.extend(self.records.assumptions);
        for (what, names) in [("states", &states.names), ("actions", &actions.names)] {
            let mut seen = HashSet::new();
            let alike: Vec<&String> =
                names.iter().filter(|name| !seen.insert(name.to_lowercase())).collect();
            if !alike.is_empty() {
                self.assumptions.push(format!(
                    "These {what} differ from others only in letter case, and were taken as different ones: {}. If they are \
                     the same, spell them alike.",
                    listed(&alike)
                ));
            }
        }
        Ok(LogNames { states: states.names, actions: actions.names, assumptions: self.assumptions })
    }
}

#[derive(Default)]
struct Names {
    states: Numbering,
    actions: Numbering,
    /// The states that the options call terminal, and those of them that the log has reached.
    terminal: HashSet<String>,
    reached_terminal: HashSet<String>,
}

impl Names {
    /// `is_done` says that the column for termination is also true where the episode was truncated.
    fn row(
        &mut self,
        table: &CsvTable<'_>,
        record: &Record,
        decimal: Decimal,
        is_done: bool,
    ) -> Result<LogRow, MdpError> {
        let is_truncated = table.is_true(record, ColumnRole::Truncated, decimal)?;
        let mut ends =
            table.is_true(record, ColumnRole::Terminated, decimal)? && !(is_done && is_truncated);
        let state = self.states.number(table.name(record, ColumnRole::State, ends)?, decimal);
        let action = self.actions.number(table.name(record, ColumnRole::Action, ends)?, decimal);
        let next = table.name(record, ColumnRole::Next, ends)?;
        if !self.terminal.is_empty() {
            let next = without_zero_fraction(next, decimal);
            if self.terminal.contains(&next) {
                ends = true;
                self.reached_terminal.insert(next);
            }
        }
        let reward = table.reward(record, decimal)?;
        if reward.abs() > MAX_MAGNITUDE {
            let message = format!(
                "the reward is {reward:e}, but must be a finite number, at most 1e100 in size"
            );
            return Err(table.at(record, malformed(message)));
        }
        let next = (!ends).then(|| self.states.number(next, decimal));
        Ok(LogRow { state, action, reward, next })
    }
}

#[derive(Default)]
struct Numbering {
    names: Vec<String>,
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
