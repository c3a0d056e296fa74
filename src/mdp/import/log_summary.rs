//! What a user is told about how a log was read.

use std::collections::HashSet;

use super::columns::ColumnRole;
use super::listed;
use super::log::{Log, Pass};
use crate::message::{Message, message, option, option_with};

/// What is known of a log once it has been read rightly.
pub(crate) struct LogSummary {
    /// By their numbers in the transitions.
    pub states: Vec<String>,
    pub actions: Vec<String>,
    pub assumptions: Vec<Message>,
    /// The share of rows that the following one does not continue, if they are no trajectory.
    pub broken_share: Option<f64>,
}

impl Log<'_> {
    pub(super) fn summary(&self, pass: &Pass) -> LogSummary {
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
                ).into());
            }
        }
        LogSummary { states, actions, assumptions, broken_share: pass.order.broken_share() }
    }

    /// How the ends of episodes were read, where the user did not say it.
    fn readings(&self, pass: &Pass) -> Vec<Message> {
        let columns = self.source.columns();
        let conventions = &self.conventions;
        let Pass { left_out, reset_rows, .. } = pass;
        let is_mode_open = self.options.autoreset.is_none();
        let mut readings: Vec<Message> = Vec::new();
        if let Some(count) = conventions.interleaved {
            readings.push(format!(
                "The rows are no single trajectory: they interleave {count} environments in turn. Each was followed on its own."
            ).into());
        }
        if conventions.has_reset_rows && is_mode_open {
            let reading = format!(
                "The {reset_rows} rows that follow the end of an episode were left out, as the resets of a vector \
                 environment. If they are real steps, give "
            );
            readings.push(message![reading, option_with("autoreset", "disabled"), "."]);
        }
        if !columns.has(ColumnRole::Next) {
            let rest = if *left_out > 0 {
                format!(" {left_out} last steps were left out for lack of one.")
            } else {
                String::new()
            };
            readings.push(format!("There is no column `next`, so a row's next state is that of the row after it.{rest}").into());
        } else if is_mode_open && pass.resets.has_reset_as_next() {
            let reading = format!(
                "{left_out} steps at a time limit were left out, because their `next` seems to be the state after the \
                 reset. If it is the state that they reached, give "
            );
            readings.push(message![reading, option_with("autoreset", "disabled"), "."]);
        }
        if !columns.has_terminations() && self.options.terminal.is_empty() {
            readings.push(
                "There is no column `terminated`, so every row bootstraps from its next state."
                    .to_owned()
                    .into(),
            );
        }
        if let Some(done) = columns.lone_done().filter(|_| self.options.time_limit.is_none()) {
            readings.extend(self.reading_of_done(done, pass));
        } else if self.options.time_limit.is_none() && pass.limits.hidden_limit().is_some() {
            readings.push(format!(
                "Every truncated row is marked as terminated too, though the same actions seldom terminate elsewhere. Those \
                 {left_out} steps were left out. If no value lies beyond them, remove the column `truncated`."
            ).into());
        }
        readings
    }

    fn reading_of_done(&self, done: &str, pass: &Pass) -> Option<Message> {
        let left_out = pass.left_out;
        if self.conventions.is_done_terminated {
            Some(format!(
                "{done:?} was taken to mean terminated, because some rows are truncated and not done."
            ).into())
        } else if let Some(limit) = pass.limits.hidden_limit() {
            Some(format!(
                "{done:?} is true at step {limit} of every episode that lasts so long, as at a time limit. Those {left_out} steps \
                 were left out. If no value lies beyond them, rename the column to `terminated`."
            ).into())
        } else if !self.source.columns().has(ColumnRole::Truncated) {
            Some(message![
                format!(
                    "{done:?} was taken to mean terminated, because the log shows no time limit. If it is also true at one, the estimates are wrong; give "
                ),
                option("time_limit"),
                "."
            ])
        } else if pass.resets.has_cut_off_terminations() {
            Some(format!(
                "{left_out} steps at a time limit were left out, because {done:?} does not say which of them terminated too."
            ).into())
        } else {
            None
        }
    }
}
