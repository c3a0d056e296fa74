//! Transitions as a file gives them, and what the options and the assumptions make of them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::names::{resolve, tidy};
use super::{listed, malformed, needs_option};
use crate::mdp::origin::unused_end;
use crate::mdp::{
    LoadOptions, Mdp, MdpBuilder, MdpError, MdpErrorKind, PathStep, Source, Transition,
};
use crate::message::{Message, message, option, option_with};

/// Arrays have their sums checked earlier, so this is for lists.
const BAD_SUM: &str = "see whether a row is missing or repeated. If they are rounded or are counts, call the column `count`, and each action's are divided by their sum";

pub(super) struct RawTransition {
    pub transition: Transition,
    /// Whether it ends the episode, whatever its next state is otherwise.
    pub ends: bool,
    /// Its place in the text, if there is one.
    pub span: Range<usize>,
}

#[derive(Default)]
pub(in crate::mdp) struct RawMdp {
    pub(super) rows: Vec<RawTransition>,
    pub(super) discount: Option<f64>,
    pub(super) start: Vec<(String, f64)>,
    pub(super) terminal: Vec<String>,
    /// Whether the file says which states are terminal, so that none is assumed to be.
    pub(super) knows_terminal: bool,
    pub(super) assumptions: Vec<Message>,
}

impl RawMdp {
    pub(super) fn assume(&mut self, assumption: impl Into<Message>) {
        self.assumptions.push(assumption.into());
    }

    pub fn of(mdp: &Mdp) -> Self {
        let dynamics = mdp.dynamics();
        let (terminal, mut ends) = mdp.ends();
        let mut rows = Vec::new();
        for (entry, (state, action)) in mdp.entries().enumerate() {
            for outcome in dynamics.outcomes(entry) {
                let next = outcome.next.map_or_else(
                    || &terminal[ends.next().unwrap_or(0)],
                    |next| &mdp.states()[next],
                );
                let transition = Transition::new(state, action, next, outcome.probability)
                    .reward(outcome.reward)
                    .noise(outcome.noise);
                rows.push(RawTransition { transition, ends: false, span: 0..0 });
            }
        }
        let start =
            dynamics.start.iter().map(|&(state, p)| (mdp.states()[state].clone(), p)).collect();
        let terminal_squares = mdp.origin.grid.iter().flat_map(|grid| &grid.terminal_squares);
        Self {
            rows,
            discount: Some(mdp.discount()),
            start,
            terminal: terminal
                .into_iter()
                .chain(terminal_squares.map(|square| square.to_string()))
                .collect(),
            knows_terminal: true,
            assumptions: mdp.assumed().to_vec(),
        }
    }

    /// An error about a row shows its line in `source`.
    pub fn build(
        mut self,
        name: &str,
        options: &LoadOptions,
        source: Option<Source<'_>>,
    ) -> Result<Mdp, MdpError> {
        let point = |error: MdpError, row: &RawTransition| match source {
            Some(source) => source.point(error, row.span.clone()),
            None => error,
        };
        if self.rows.is_empty() {
            return Err(malformed("there are no transitions"));
        }
        let discount = options.discount.or(self.discount).ok_or_else(|| {
            needs_option(
                "the file gives no discount",
                message![option("discount"), ", as in ", option_with("discount", 0.9)],
            )
        })?;
        self.drop_unavailable();
        self.choose_terminal(options)?;
        if let Some((row, error)) = self.dead_ends() {
            return Err(point(error, row));
        }
        self.choose_start(options)?;
        if options.reachable_only {
            self.drop_unreachable();
        }
        self.name_ends();

        let Self { rows, start, terminal, assumptions, .. } = self;
        let transitions = rows.iter().map(|row| row.transition.clone()).collect();
        let builder = MdpBuilder { start, terminal, transitions, ..Mdp::builder(name, discount) };
        let mut mdp = builder.build().map_err(|error| {
            let [PathStep::Field("transitions"), PathStep::Index(row), ..] = *error.place() else {
                return error;
            };
            let is_bad_sum = matches!(error.kind(), MdpErrorKind::BadSum { .. });
            point(if is_bad_sum { error.with_advice(BAD_SUM) } else { error }, &rows[row])
        })?;
        mdp.origin.assumptions = assumptions;
        Ok(mdp)
    }

    /// Turns counts, which stand in the place of the probabilities, into frequencies.
    pub(super) fn divide_counts(&mut self) {
        let mut totals: HashMap<(String, String), f64> = HashMap::new();
        for RawTransition { transition: t, .. } in &self.rows {
            *totals.entry((t.state.clone(), t.action.clone())).or_default() += t.prob;
        }
        for RawTransition { transition: t, .. } in &mut self.rows {
            let total = totals[&(t.state.clone(), t.action.clone())];
            if total > 0.0 {
                t.prob /= total;
            }
        }
    }

    /// Those that have rows, in order.
    pub(super) fn states(&self) -> Vec<&str> {
        distinct(self.rows.iter().map(|row| row.transition.state.as_str()))
    }

    pub(super) fn names(&self) -> Vec<&str> {
        let of_rows =
            self.rows.iter().flat_map(|row| [&row.transition.state, &row.transition.next]);
        distinct(of_rows.chain(&self.terminal).map(String::as_str))
    }

    /// The first row that leads on to a state without rows, which may as well be a slip of the pen, or a file that was cut short.
    fn dead_ends(&self) -> Option<(&RawTransition, MdpError)> {
        let known: HashSet<&str> =
            self.states().into_iter().chain(self.terminal.iter().map(String::as_str)).collect();
        let rows = self
            .rows
            .iter()
            .filter(|row| !row.ends && !known.contains(row.transition.next.as_str()));
        let states = distinct(rows.clone().map(|row| row.transition.next.as_str()));
        let cause = format!(
            "no transitions start from {}, so a name is misspelt, the file is cut short, or the episode ends there",
            listed(&states)
        );
        let example: Vec<&str> = states.iter().take(20).copied().collect();
        let advice = message![option_with("terminal", example.join(",")), " if it ends"];
        rows.clone().next().map(|row| (row, needs_option(cause, advice)))
    }

    fn choose_start(&mut self, options: &LoadOptions) -> Result<(), MdpError> {
        let given = resolve(&options.start, &self.names(), "start")?;
        let terminal: HashSet<&String> = self.terminal.iter().collect();
        if !given.is_empty() {
            if given.iter().any(|(_, p)| p.is_some() != given[0].1.is_some()) {
                return Err(malformed(message![
                    option("start"),
                    " must give a probability for every state, or for none"
                ]));
            }
            if distinct(given.iter().map(|(state, _)| state.as_str())).len() < given.len() {
                return Err(malformed(message![
                    option("start"),
                    " repeats a state; it takes states, not a 0 or 1 for each"
                ]));
            }
            self.start = given
                .iter()
                .map(|(state, p)| (state.clone(), p.unwrap_or(1.0 / given.len() as f64)))
                .collect();
        } else if self.start.is_empty() {
            let states = self.states();
            let start: Vec<_> =
                states.iter().map(|&state| (state.to_owned(), 1.0 / states.len() as f64)).collect();
            if start.len() > 1 {
                let taken = format!(
                    "The file gives no start, so all {} non-terminal states were taken as equally likely. ",
                    start.len()
                );
                self.assumptions.push(message![taken, option("start"), " names others."]);
            }
            self.start = start;
        } else if self.start.iter().any(|(state, _)| terminal.contains(state)) {
            let total: f64 = self.start.iter().map(|(_, p)| p).sum();
            self.start.retain(|(state, _)| !terminal.contains(state));
            let left: f64 = self.start.iter().map(|(_, p)| p).sum();
            if self.start.is_empty() {
                return Err(needs_option(
                    "the file starts only in terminal states",
                    option("start"),
                ));
            }
            for (_, p) in self.start.iter_mut() {
                *p *= total / left;
            }
            let taken = "The start probability of terminal states was shared among the others. ";
            self.assumptions.push(message![taken, option("start"), " names others."]);
        }
        Ok(())
    }

    fn drop_unreachable(&mut self) {
        let mut onward: HashMap<&str, Vec<&str>> = HashMap::new();
        for RawTransition { transition, .. } in self.rows.iter().filter(|row| !row.ends) {
            onward.entry(&transition.state).or_default().push(&transition.next);
        }
        self.start.retain(|(_, p)| *p != 0.0);
        let mut reached: HashSet<String> = HashSet::new();
        let mut open: Vec<&str> = self.start.iter().map(|(state, _)| state.as_str()).collect();
        while let Some(state) = open.pop() {
            if reached.insert(state.to_owned()) {
                open.extend(onward.get(state).into_iter().flatten());
            }
        }
        self.rows.retain(|row| reached.contains(&row.transition.state));
    }

    /// A row that ends the episode enters its own next state if that has no rows, and otherwise a new terminal one.
    fn name_ends(&mut self) {
        let names: HashSet<&str> = self.names().into_iter().collect();
        let states: HashSet<String> = self.states().into_iter().map(str::to_owned).collect();
        let end = unused_end(|name| names.contains(name));
        for RawTransition { transition, .. } in self.rows.iter_mut().filter(|row| row.ends) {
            if states.contains(&transition.next) || tidy(&transition.next).is_empty() {
                transition.next.clone_from(&end);
            }
            self.terminal.push(transition.next.clone());
        }
        self.terminal = distinct(self.terminal.iter().map(String::as_str))
            .into_iter()
            .map(str::to_owned)
            .collect();
    }
}

/// Each once, in the order of first appearance.
pub(super) fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
