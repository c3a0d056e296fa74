//! A log of observed transitions: one way from a file or from arrays to its transitions.
//!
//! The rows are first read as they stand, while the evidence on how they were meant is gathered. If that calls for other
//! conventions, they are read again.

use std::path::Path;

use super::columns::ColumnRole;
use super::log_arrays::{LogArrays, NamedArray};
use super::log_columns::LogColumns;
use super::log_episodes::{Conventions, Episodes, LoggedTransition, Step};
use super::log_file::LogFile;
use super::log_limits::LimitEvidence;
use super::log_order::OrderEvidence;
use super::log_resets::ResetEvidence;
use super::log_rows::{Row, RowReader};
use super::log_summary::LogSummary;
use super::names::{resolve, tidy};
use super::npz::read_log_archive;
use super::{malformed, needs_option};
use crate::mdp::file::open;
use crate::mdp::{MdpError, MdpErrorKind, builtins};
use crate::message::{Message, message, option};

/// In `--terminal`, it stands for all states that the log reaches and never leaves.
const NEVER_LEFT: &str = "never-left";
/// Several environments' transitions wait until there are this many, 10 MB, and are then handed out one environment at a time.
const WAITING_TRANSITIONS: usize = 1 << 18;
/// Interleaving, resets, limits and terminal states each show once those before them are read rightly.
const MAX_PASSES: usize = 5;

/// Where the rows of a log come from.
pub(super) trait RowSource {
    fn columns(&self) -> &LogColumns;

    /// Some more rows; `None` at the end.
    fn next_rows(&mut self, reader: &mut RowReader) -> Result<Option<Vec<Row>>, MdpError>;

    /// How much has been read, and how much there is.
    fn progress(&self) -> (u64, u64);

    fn rewind(&mut self) -> Result<(), MdpError>;

    fn assumptions(&self) -> &[Message];
}

/// What the user says about a log, in the words of the flags.
#[derive(Clone)]
pub(crate) struct LogOptions {
    pub terminal: Vec<String>,
    pub decimal: Option<String>,
    pub autoreset: Option<String>,
    pub time_limit: Option<u64>,
}

pub(crate) struct Log<'a> {
    pub(super) source: Box<dyn RowSource + 'a>,
    pub(super) options: LogOptions,
    pub(super) reader: RowReader,
    pub(super) conventions: Conventions,
    passes: usize,
}

/// One reading of the log from its first row on.
#[derive(Default)]
pub(super) struct Pass {
    rows: usize,
    episodes: Vec<Episodes>,
    /// By environment.
    waiting: Vec<Vec<LoggedTransition>>,
    waiting_count: usize,
    pub states: Renumbering,
    pub actions: Renumbering,
    pub resets: ResetEvidence,
    pub limits: LimitEvidence,
    pub order: OrderEvidence,
    pub left_out: u64,
    pub reset_rows: u64,
}

impl<'a> Log<'a> {
    pub fn open(path: &'a Path, options: LogOptions) -> Result<Self, MdpError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_builtin =
            !path.is_file() && builtins().iter().any(|own| path == Path::new(own.name));
        match extension.as_str() {
            "npz" => Self::of_arrays(read_log_archive(open(path)?.0)?, Vec::new(), options),
            "ron" | "npy" => Err(MdpErrorKind::ModelForLog.into()),
            _ if is_builtin => Err(MdpErrorKind::ModelForLog.into()),
            _ => Self::new(
                Box::new(LogFile::open(path, &extension, options.decimal.clone())?),
                options,
            ),
        }
    }

    pub fn of_arrays(
        arrays: Vec<NamedArray>,
        labels: Vec<String>,
        options: LogOptions,
    ) -> Result<Self, MdpError> {
        Self::new(Box::new(LogArrays::new(arrays, labels)?), options)
    }

    fn new(source: Box<dyn RowSource + 'a>, options: LogOptions) -> Result<Self, MdpError> {
        let autoreset = options.autoreset.as_deref();
        if let Some(mode) =
            autoreset.filter(|mode| !["next-step", "same-step", "disabled"].contains(mode))
        {
            return Err(super::wrong_option("autoreset", mode, "next-step, same-step or disabled"));
        }
        let conventions = Conventions {
            has_reset_rows: autoreset == Some("next-step"),
            drops_cut_off_steps: autoreset == Some("same-step")
                || !source.columns().has(ColumnRole::Next),
            dropped_step: options.time_limit,
            ..Conventions::default()
        };
        let mut reader = RowReader::default();
        for item in &options.terminal {
            reader.terminal.extend(item.split(',').chain([item.as_str()]).map(tidy));
        }
        Ok(Self { source, options, reader, conventions, passes: 0 })
    }

    /// Hands all transitions to `take`, with the progress. `None` if they turn out to be misread: they must then be
    /// discarded, and this be called again.
    pub fn read<E: From<MdpError>>(
        &mut self,
        mut take: impl FnMut(&[LoggedTransition], (u64, u64)) -> Result<(), E>,
    ) -> Result<Option<LogSummary>, E> {
        if self.passes > 0 {
            self.source.rewind()?;
        }
        self.passes += 1;
        let doubtful_flag = self.source.columns().doubtful_flag();
        let mut pass = Pass::default();
        while let Some(rows) = self.source.next_rows(&mut self.reader)? {
            for row in rows {
                pass.add_row(row, &self.conventions, doubtful_flag);
            }
            let is_due = pass.episodes.len() == 1 || pass.waiting_count >= WAITING_TRANSITIONS;
            let transitions = if is_due { pass.hand_out() } else { Vec::new() };
            take(&transitions, self.source.progress())?;
        }
        for environment in 0..pass.episodes.len() {
            pass.advance(environment, None, &self.conventions, doubtful_flag);
        }
        take(&pass.hand_out(), self.source.progress())?;

        let shown = self.conventions_shown_by(&pass);
        if shown != self.conventions && self.passes < MAX_PASSES {
            self.conventions = shown;
            return Ok(None);
        }
        self.check(&pass)?;
        Ok(Some(self.summary(&pass)))
    }

    /// The options go before the evidence.
    fn conventions_shown_by(&self, pass: &Pass) -> Conventions {
        let columns = self.source.columns();
        let mut shown = self.conventions.clone();
        if pass.episodes.len() == 1
            && let Some(count) = pass.order.interleaved()
        {
            shown.interleaved = Some(count);
            return shown;
        }
        let (has_reset_rows, has_reset_as_next) = match self.options.autoreset.as_deref() {
            Some(mode) => (mode == "next-step", mode == "same-step"),
            None => (pass.resets.has_reset_rows(), pass.resets.has_reset_as_next()),
        };
        shown.has_reset_rows = has_reset_rows;
        let has_lone_done = columns.lone_done().is_some();
        shown.is_done_terminated = has_lone_done && pass.limits.has_truncation_without_done;
        let hides_terminations =
            has_lone_done && !shown.is_done_terminated && pass.resets.has_cut_off_terminations();
        shown.drops_cut_off_steps =
            has_reset_as_next || hides_terminations || !columns.has(ColumnRole::Next);
        let marked_limit = pass.limits.marked_limit().filter(|_| shown.drops_cut_off_steps);
        shown.dropped_step =
            self.options.time_limit.or(marked_limit).or(pass.limits.hidden_limit());

        shown.terminal.clear();
        if self.reader.terminal.contains(NEVER_LEFT) {
            shown.terminal = pass.order.never_left();
        }
        // Without a column `next`, a row cannot tell by itself that it has reached one of the named states.
        if !columns.has(ColumnRole::Next) {
            let names = self.reader.states.names.iter().enumerate();
            shown.terminal.extend(
                names
                    .filter(|(_, name)| self.reader.terminal.contains(*name))
                    .map(|(state, _)| state),
            );
        }
        shown
    }

    /// Refuses what no evidence settles.
    fn check(&self, pass: &Pass) -> Result<(), MdpError> {
        let columns = self.source.columns();
        if let Some(name) = pass.order.unread_end_column(columns, self.reader.non_flags) {
            return Err(malformed(format!(
                "the column {name:?} holds flags, and may mark the ends of episodes. If it is true where an episode terminated \
                 or was cut off, rename it to `terminated` or `truncated`; if it is false there, invert it first. If it \
                 marks no ends, remove it"
            )));
        }
        let is_unflagged = !columns.has_terminations() && !columns.has(ColumnRole::Truncated);
        if is_unflagged
            && !columns.has(ColumnRole::Next)
            && pass.limits.is_irregular()
            && self.options.time_limit.is_none()
        {
            return Err(needs_option(
                "the episodes differ in length, and the log says neither where their last steps led nor whether they terminated",
                message![
                    "it a column `terminated`, or ",
                    option("time_limit"),
                    " if they were all cut off"
                ],
            ));
        }
        let mut known: Vec<&str> = self.reader.states.names.iter().map(String::as_str).collect();
        known.push(NEVER_LEFT);
        resolve(&self.options.terminal, &known, "terminal").map(drop)
    }
}

impl Pass {
    fn add_row(&mut self, row: Row, conventions: &Conventions, doubtful_flag: Option<ColumnRole>) {
        let environment =
            conventions.interleaved.map_or(row.environment, |count| self.rows % count);
        self.rows += 1;
        if environment >= self.episodes.len() {
            self.episodes.resize_with(environment + 1, Episodes::default);
            self.waiting.resize_with(environment + 1, Vec::new);
        }
        self.order.sample(row);
        self.advance(environment, Some(row), conventions, doubtful_flag);
    }

    fn advance(
        &mut self,
        environment: usize,
        following: Option<Row>,
        conventions: &Conventions,
        doubtful_flag: Option<ColumnRole>,
    ) {
        let Some(step): Option<Step> = self.episodes[environment].advance(following, conventions)
        else {
            return;
        };
        self.resets.add(&step);
        if step.is_reset() {
            self.reset_rows += 1;
            return;
        }
        self.limits.add(&step, doubtful_flag);
        self.order.add(&step);
        match step.transition(conventions) {
            Some(transition) => {
                self.waiting[environment].push(transition);
                self.waiting_count += 1;
            }
            None => self.left_out += 1,
        }
    }

    /// The waiting transitions, with only those states and actions numbered that they have.
    fn hand_out(&mut self) -> Vec<LoggedTransition> {
        self.waiting_count = 0;
        let mut transitions = Vec::new();
        for own in self.waiting.iter_mut().flat_map(std::mem::take) {
            transitions.push(LoggedTransition {
                state: self.states.number(own.state),
                action: self.actions.number(own.action),
                reward: own.reward,
                next: own.next.map(|next| self.states.number(next)),
            });
        }
        transitions
    }
}

/// New numbers, from 0 in the order of first use.
#[derive(Default)]
pub(super) struct Renumbering {
    /// By old number.
    new: Vec<Option<usize>>,
    /// By new number.
    old: Vec<usize>,
}

impl Renumbering {
    fn number(&mut self, old: usize) -> usize {
        if old >= self.new.len() {
            self.new.resize(old + 1, None);
        }
        *self.new[old].get_or_insert_with(|| {
            self.old.push(old);
            self.old.len() - 1
        })
    }

    /// From the `names` by old number.
    pub fn names(&self, names: &[String]) -> Vec<String> {
        self.old.iter().map(|&old| names[old].clone()).collect()
    }
}
