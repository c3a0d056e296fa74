//! A log of observed transitions: one way from a file or from arrays to its transitions.
//!
//! The rows are first read as they stand, while the evidence on how they were meant is gathered. If that calls for other
//! conventions, they are read again.

use std::collections::HashSet;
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
use super::names::{resolve, tidy};
use super::npz::read_log_archive;
use super::{listed, malformed, needs_option};
use crate::mdp::file::open;
use crate::mdp::{MdpError, MdpErrorKind, builtins};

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

    fn assumptions(&self) -> &[String];
}

/// What the user says about a log, in the words of the flags.
#[derive(Clone)]
pub(crate) struct LogOptions {
    pub terminal: Vec<String>,
    pub decimal: Option<String>,
    pub autoreset: Option<String>,
    pub time_limit: Option<u64>,
}

/// What is known of a log once it has been read rightly.
pub(crate) struct LogSummary {
    /// By their numbers in the transitions.
    pub states: Vec<String>,
    pub actions: Vec<String>,
    pub assumptions: Vec<String>,
    /// The share of rows that the following one does not continue, if they are no trajectory.
    pub broken_share: Option<f64>,
}

pub(crate) struct Log<'a> {
    source: Box<dyn RowSource + 'a>,
    options: LogOptions,
    reader: RowReader,
    conventions: Conventions,
    passes: usize,
}

/// One reading of the log from its first row on.
#[derive(Default)]
struct Pass {
    rows: usize,
    episodes: Vec<Episodes>,
    /// By environment.
    waiting: Vec<Vec<LoggedTransition>>,
    waiting_count: usize,
    states: Renumbering,
    actions: Renumbering,
    resets: ResetEvidence,
    limits: LimitEvidence,
    order: OrderEvidence,
    left_out: u64,
    reset_rows: u64,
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
            return Err(malformed(format!(
                "--autoreset is {mode:?}, but must be next-step, same-step or disabled"
            )));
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
                "it a column `terminated`, or --time-limit if they were all cut off",
            ));
        }
        let mut known: Vec<&str> = self.reader.states.names.iter().map(String::as_str).collect();
        known.push(NEVER_LEFT);
        resolve(&self.options.terminal, &known, "--terminal").map(drop)
    }

    fn summary(&self, pass: &Pass) -> LogSummary {
        let states = pass.states.names(&self.reader.states.names);
        let actions = pass.actions.names(&self.reader.actions.names);
        let mut assumptions = self.readings(pass);
        assumptions.extend(self.source.columns().assumptions());
        assumptions.extend_from_slice(self.source.assumptions());
        for (what, names) in [("states", &states), ("actions", &actions)] {
            let mut seen = HashSet::new();
            let alike: Vec<&String> =
                names.iter().filter(|name| !seen.insert(name.to_lowercase())).collect();
            if !alike.is_empty() {
                assumptions.push(format!(
                    "These {what} differ from others only in letter case, and were taken as different ones: {}. If they are \
                     the same, spell them alike.",
                    listed(&alike)
                ));
            }
        }
        LogSummary { states, actions, assumptions, broken_share: pass.order.broken_share() }
    }

    /// How the ends of episodes were read, where the user did not say it.
    fn readings(&self, pass: &Pass) -> Vec<String> {
        let columns = self.source.columns();
        let conventions = &self.conventions;
        let Pass { left_out, reset_rows, .. } = pass;
        let is_mode_open = self.options.autoreset.is_none();
        let mut readings = Vec::new();
        if let Some(count) = conventions.interleaved {
            readings.push(format!(
                "The rows are no single trajectory: they interleave {count} environments in turn. Each was followed on its own."
            ));
        }
        if conventions.has_reset_rows && is_mode_open {
            readings.push(format!(
                "The {reset_rows} rows that follow the end of an episode were left out. They pay 0 and go on from its last \
                 state, as the resets of a vector environment do. If they are real steps, give --autoreset disabled."
            ));
        }
        if !columns.has(ColumnRole::Next) {
            let rest = if *left_out > 0 {
                format!(" {left_out} last steps were left out for lack of one.")
            } else {
                String::new()
            };
            readings.push(format!("There is no column `next`, so a row's next state is that of the row after it.{rest}"));
        } else if is_mode_open && pass.resets.has_reset_as_next() {
            readings.push(format!(
                "{left_out} steps at a time limit were left out, because their `next` seems to be the state after the reset. If \
                 it is the state that they reached, give --autoreset disabled."
            ));
        }
        if !columns.has_terminations() && self.options.terminal.is_empty() {
            readings.push(
                "There is no column `terminated`, so every row bootstraps from its next state."
                    .to_owned(),
            );
        }
        if let Some(done) = columns.lone_done().filter(|_| self.options.time_limit.is_none()) {
            readings.extend(self.reading_of_done(done, pass));
        } else if self.options.time_limit.is_none() && pass.limits.hidden_limit().is_some() {
            readings.push(format!(
                "Every truncated row is marked as terminated too, though the same actions seldom terminate elsewhere. Those \
                 {left_out} steps were left out. If no value lies beyond them, remove the column `truncated`."
            ));
        }
        readings
    }

    fn reading_of_done(&self, done: &str, pass: &Pass) -> Option<String> {
        let left_out = pass.left_out;
        if self.conventions.is_done_terminated {
            Some(format!(
                "{done:?} was taken to mean terminated, because some rows are truncated and not done."
            ))
        } else if let Some(limit) = pass.limits.hidden_limit() {
            Some(format!(
                "{done:?} is true at step {limit} of every episode that lasts so long, as at a time limit. Those {left_out} steps \
                 were left out. If no value lies beyond them, rename the column to `terminated`."
            ))
        } else if !self.source.columns().has(ColumnRole::Truncated) {
            Some(format!(
                "{done:?} was taken to mean terminated, because the log shows no time limit. If it is also true at one, the \
                 estimates are wrong; give --time-limit."
            ))
        } else if pass.resets.has_cut_off_terminations() {
            Some(format!(
                "{left_out} steps at a time limit were left out, because {done:?} does not say which of them terminated too."
            ))
        } else {
            None
        }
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
struct Renumbering {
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
    fn names(&self, names: &[String]) -> Vec<String> {
        self.old.iter().map(|&old| names[old].clone()).collect()
    }
}
