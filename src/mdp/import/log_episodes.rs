//! Following each environment's episodes through a log, and turning its rows into transitions.
//!
//! Where the last step of an episode cannot be read, it is left out whatever its outcome was. Keeping those that
//! terminated would make termination look more likely than it is.

use std::collections::HashSet;

use super::log_rows::Row;

/// How the rows of a log are to be read. The default takes each as it stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Conventions {
    /// This many environments take turns, though no column says so.
    pub interleaved: Option<usize>,
    /// The row after the end of an episode is its reset, and no step.
    pub has_reset_rows: bool,
    /// A step that was cut off does not show where it led, or whether it terminated.
    pub drops_cut_off_steps: bool,
    /// The step of an episode at which a time limit hides that, if it does.
    pub dropped_step: Option<u64>,
    /// `done` is not true at a time limit as such.
    pub is_done_terminated: bool,
    /// Further states that end an episode.
    pub terminal: HashSet<usize>,
}

/// A row in its place in an episode.
pub(super) struct Step {
    pub row: Row,
    /// The state of its environment's following row; `None` at the end of the log.
    pub following: Option<usize>,
    /// Its next state, which may be that of the following row.
    pub next: Option<usize>,
    /// Its number within its episode, from 1. A reset has 0.
    pub number: u64,
    pub is_first_of_environment: bool,
    /// Whether its environment's last row was marked as an end.
    pub follows_end: bool,
    pub is_last: bool,
    /// Whether a time limit or a change of episode ended it, be it terminated too or not.
    pub is_cut_off: bool,
}

/// One transition, by the numbers of the log's names.
#[derive(Clone, Copy)]
pub(crate) struct LoggedTransition {
    pub state: usize,
    pub action: usize,
    pub reward: f64,
    /// `None` if the episode terminated.
    pub next: Option<usize>,
}

/// One environment's progress. A row waits for the following one, which may show how it ended.
#[derive(Default)]
pub(super) struct Episodes {
    waiting: Option<Row>,
    has_begun: bool,
    follows_end: bool,
    steps: u64,
}

impl Episodes {
    /// Takes the environment's `following` row, or `None` at the end of the log, and gives the step before it.
    pub fn advance(&mut self, following: Option<Row>, conventions: &Conventions) -> Option<Step> {
        let row = std::mem::replace(&mut self.waiting, following)?;
        let is_reset = conventions.has_reset_rows && self.follows_end;
        let changes_episode =
            !is_reset && following.is_some_and(|other| other.episode != row.episode);
        let is_last = row.is_marked_as_end() || changes_episode;
        self.steps += u64::from(!is_reset);
        let following = following.map(|other| other.state);
        let step = Step {
            row,
            following,
            next: row.next.or(following.filter(|_| !is_last)),
            number: self.steps,
            is_first_of_environment: !self.has_begun,
            follows_end: self.follows_end,
            is_last,
            is_cut_off: row.is_truncated || is_last && !row.is_marked_as_end(),
        };
        self.has_begun = true;
        self.follows_end = row.is_marked_as_end();
        if is_last {
            self.steps = 0;
        }
        Some(step)
    }
}

impl Step {
    pub fn is_reset(&self) -> bool {
        self.number == 0
    }

    /// `None` if it is left out.
    pub fn transition(&self, conventions: &Conventions) -> Option<LoggedTransition> {
        let Row { state, action, reward, is_terminated, is_truncated, is_done, .. } = self.row;
        if self.is_reset()
            || conventions.dropped_step == Some(self.number)
            || conventions.drops_cut_off_steps && self.is_cut_off
        {
            return None;
        }
        let ends = is_terminated
            || is_done && (conventions.is_done_terminated || !is_truncated)
            || self.next.is_some_and(|next| conventions.terminal.contains(&next));
        let next = if ends { None } else { Some(self.next?) };
        Some(LoggedTransition { state, action, reward, next })
    }
}
