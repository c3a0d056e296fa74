//! Putting rows of features together, whichever file or rule they come from.

use std::collections::{HashMap, HashSet};

use super::{Features, MAX_FEATURES, Term};
use crate::mdp::limits::{check_count, require};
use crate::mdp::{Mdp, MdpErrorKind, nearest};

/// 160 MB, and enough for 100 dense features of 10⁴ states with 10 actions.
const MAX_NONZEROS: u64 = 10_000_000;
/// The theory takes products of four features, and those must stay far from overflow.
const MAX_SIZE: f64 = 1e30;

/// What a row of features is about.
#[derive(Clone, Copy)]
pub(in crate::mdp) enum Row {
    Entry(usize),
    /// Each action name then gets weights of its own.
    State(usize),
}

pub(in crate::mdp) struct FeatureRows<'a> {
    mdp: &'a Mdp,
    /// The numbers in a row.
    width: usize,
    is_by_state: bool,
    rows: Vec<Option<Vec<Term>>>,
    nonzeros: u64,
    states: HashMap<&'a str, usize>,
    terminal: HashSet<String>,
    /// The position of each action name.
    actions: HashMap<&'a str, usize>,
}

impl<'a> FeatureRows<'a> {
    pub fn new(mdp: &'a Mdp, width: usize, is_by_state: bool) -> Result<Self, MdpErrorKind> {
        let actions: HashMap<&str, usize> = mdp.action_names().into_iter().zip(0..).collect();
        let blocks = if is_by_state { actions.len() } else { 1 };
        let what = if blocks > 1 { "features, counted once for each action" } else { "features" };
        check_count(what, (width as u64).saturating_mul(blocks as u64), MAX_FEATURES as u64)?;
        if width == 0 {
            return Err(MdpErrorKind::Empty("a row of features"));
        }
        let mut terminal: HashSet<String> = mdp.terminal_states().iter().cloned().collect();
        terminal.extend((0..mdp.squares().unwrap_or(0)).map(|square| square.to_string()));
        Ok(Self {
            mdp,
            width,
            is_by_state,
            rows: vec![None; if is_by_state { mdp.states().len() } else { mdp.entries().len() }],
            nonzeros: 0,
            states: mdp.states().iter().map(String::as_str).zip(0..).collect(),
            terminal,
            actions,
        })
    }

    pub fn has_state(&self, name: &str) -> bool {
        self.states.contains_key(name)
    }

    pub fn has_action(&self, name: &str) -> bool {
        self.actions.contains_key(name)
    }

    /// `None` for a row that no learner reads: that of a terminal state, or of an action that only other states have.
    pub fn find(&self, state: &str, action: Option<&str>) -> Result<Option<Row>, MdpErrorKind> {
        let unknown = |what: String, suggestion| MdpErrorKind::NotInEnvironment {
            what,
            env: self.mdp.name().to_owned(),
            suggestion,
        };
        let Some(&position) = self.states.get(state) else {
            if self.terminal.contains(state) {
                return Ok(None);
            }
            let suggestion = nearest(state, self.mdp.states().iter().map(String::as_str));
            return Err(unknown(format!("state {state:?}"), suggestion));
        };
        let Some(action) = action else { return Ok(Some(Row::State(position))) };
        if !self.has_action(action) {
            return Err(unknown(
                format!("action {action:?}"),
                nearest(action, self.mdp.action_names()),
            ));
        }
        let mut entries = self.mdp.dynamics().row(position);
        Ok(entries.find(|&entry| self.mdp.entry(entry).1 == action).map(Row::Entry))
    }

    pub fn add(&mut self, row: Row, terms: Vec<Term>) -> Result<(), MdpErrorKind> {
        for term in &terms {
            let what = || format!("feature {} of {:?}", term.column + 1, self.name(row));
            require(
                term.value.abs() <= MAX_SIZE,
                what,
                term.value,
                "a finite number, at most 1e30 in size",
            )?;
        }
        let (position, copies) = match row {
            Row::Entry(entry) => (entry, 1),
            Row::State(state) => (state, self.mdp.dynamics().row(state).len()),
        };
        self.nonzeros += (terms.len() * copies) as u64;
        check_count("nonzero features", self.nonzeros, MAX_NONZEROS)?;
        if self.rows[position].replace(terms).is_some() {
            return Err(MdpErrorKind::Repeated {
                what: "the row of features for",
                key: self.name(row),
            });
        }
        Ok(())
    }

    fn name(&self, row: Row) -> String {
        match row {
            Row::Entry(entry) => format!("{}/{}", self.mdp.entry(entry).0, self.mdp.entry(entry).1),
            Row::State(state) => self.mdp.states()[state].clone(),
        }
    }

    pub fn finish(self) -> Result<Features, MdpErrorKind> {
        if let Some(missing) = self.rows.iter().position(Option::is_none) {
            let row = if self.is_by_state { Row::State(missing) } else { Row::Entry(missing) };
            let others = match self.rows.iter().filter(|row| row.is_none()).count() - 1 {
                0 => String::new(),
                count => format!(", and for {count} more"),
            };
            let message =
                format!("the row of features for {:?} is missing{others}", self.name(row));
            return Err(MdpErrorKind::Syntax(message.into()));
        }
        if self.nonzeros == 0 {
            return Err(MdpErrorKind::Syntax(
                "the features are all 0, so nothing can be learnt".into(),
            ));
        }
        let blocks = if self.is_by_state { self.actions.len() } else { 1 };
        let mut features = Features::new(self.width * blocks);
        for (entry, (_, action)) in self.mdp.entries().enumerate() {
            let (position, offset) = if self.is_by_state {
                (self.mdp.dynamics().state_of(entry), self.width * self.actions[action])
            } else {
                (entry, 0)
            };
            let terms = self.rows[position].iter().flatten();
            features.push_row(terms.map(|&term| Term { column: offset + term.column, ..term }));
        }
        Ok(features)
    }
}

impl Mdp {
    /// The distinct names of the actions, in their order.
    pub(in crate::mdp) fn action_names(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        in_order(
            self.entries()
                .map(|(_, action)| action)
                .filter(|&action| seen.insert(action))
                .collect(),
        )
    }

    /// The names of the non-terminal states, in their order.
    pub(in crate::mdp) fn state_names(&self) -> Vec<&str> {
        in_order(self.states().iter().map(String::as_str).collect())
    }

    /// Of a grid, with its walls.
    pub(in crate::mdp) fn squares(&self) -> Option<usize> {
        Some(self.origin.grid.as_ref()?.map.rows.iter().map(|row| row.chars().count()).sum())
    }
}

/// Ascending if they are all whole numbers, and else as they are.
fn in_order(mut names: Vec<&str>) -> Vec<&str> {
    if names.iter().all(|name| name.parse::<i64>().is_ok()) {
        crate::linalg::sort_by_number(&mut names, |name| name.parse().unwrap_or_default());
    }
    names
}
