//! What may follow a method after `with`, and which of those go together.

use std::fmt;

use super::averaged_greedy::AveragedGreedy;
use super::replay::Replay;
use super::target_table::TargetPeriod;
use super::traces::Lambda;
use crate::td::method::{Method, MethodKind, OwnFormulas};
use crate::td::registry::{Spec, parse_as, unknown};
use crate::td::{Backup, Properties, Sampling, SpecError};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Modifiers {
    averaged_greedy: Option<AveragedGreedy>,
    pub(super) replay: Option<Replay>,
    pub(super) trace: Option<Lambda>,
    pub(super) target: Option<TargetPeriod>,
}

impl Modifiers {
    /// An example of each, and what it does.
    pub fn rules() -> Vec<(&'static str, &'static str)> {
        vec![
            (AveragedGreedy::EXAMPLE, AveragedGreedy::RULE),
            (TargetPeriod::EXAMPLE, TargetPeriod::RULE),
            (Replay::EXAMPLE, Replay::RULE),
            (Lambda::EXAMPLE, Lambda::RULE),
            OwnFormulas::RULES[0],
            OwnFormulas::RULES[1],
            OwnFormulas::RULES[2],
        ]
    }

    /// Returns whether it had that modifier already.
    pub fn add(&mut self, text: &str) -> Result<bool, SpecError> {
        const EXAMPLES: &[&str] = &[
            AveragedGreedy::EXAMPLE,
            TargetPeriod::EXAMPLE,
            Replay::EXAMPLE,
            Lambda::EXAMPLE,
            OwnFormulas::RULES[0].0,
            OwnFormulas::RULES[1].0,
            OwnFormulas::RULES[2].0,
        ];
        if let Some(averaged) = parse_as(text) {
            Ok(self.averaged_greedy.replace(averaged?).is_some())
        } else if let Some(target) = parse_as(text) {
            Ok(self.target.replace(target?).is_some())
        } else if let Some(replay) = parse_as(text) {
            Ok(self.replay.replace(replay?).is_some())
        } else if let Some(trace) = parse_as(text) {
            Ok(self.trace.replace(trace?).is_some())
        } else {
            Err(unknown(text, EXAMPLES))
        }
    }

    /// Why they make no sense for this method, if they do not.
    pub fn refusal(&self, method: &Method, has_formulas: bool) -> Option<&'static str> {
        let is_q_learning_or_sarsa = matches!(
            method.0,
            MethodKind::QLearning(_) | MethodKind::Sarsa(_) | MethodKind::ExpectedSarsa(_)
        );
        if self.is_averaged_greedy() && !is_q_learning_or_sarsa {
            Some("`averaged-greedy` is only for `q-learning`, `sarsa` and `expected-sarsa`")
        } else if self.is_averaged_greedy() && (self.has_own_state() || has_formulas) {
            Some("`averaged-greedy` goes with no other modifier")
        } else if method.sampling() == Sampling::Sweep {
            Some(
                "a synchronous method follows no trajectory, and reads v from the last sweep already",
            )
        } else if self.replay.is_some() && method.sampling() == Sampling::StateAction {
            Some(
                "SARSA bootstraps from the action that it plays next, and a replayed transition has none; use `expected-sarsa`",
            )
        } else if self.replay.is_some() && self.trace.is_some() {
            Some("traces follow the order of the steps, and replay draws them out of order")
        } else if self.trace.is_some() && method.tables() > 1 {
            Some("traces are for methods with one table")
        } else {
            None
        }
    }

    pub fn is_averaged_greedy(&self) -> bool {
        self.averaged_greedy.is_some()
    }

    /// Whether there is a target table, replay or traces.
    pub fn has_own_state(&self) -> bool {
        self.replay.is_some() || self.trace.is_some() || self.target.is_some()
    }

    /// The steps for which v may not see a change of the table.
    pub fn delay(&self) -> f64 {
        self.target.map_or(0.0, |TargetPeriod(steps)| (steps - 1) as f64)
    }

    /// Whether there are traces that run on through actions which the method's v does not follow.
    pub fn has_uncut_off_policy_traces(&self, method: &Method) -> bool {
        let is_on_policy = matches!(method.0, MethodKind::Sarsa(_) | MethodKind::ExpectedSarsa(_));
        self.trace.is_some_and(|Lambda(lambda)| lambda > 0.0)
            && !is_on_policy
            && !method.is_maximum()
    }
}

/// Each with ` with ` before it.
impl fmt::Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spellings = [
            self.averaged_greedy.map(|averaged| averaged.spelling()),
            self.replay.map(|replay| replay.spelling()),
            self.trace.map(|trace| trace.spelling()),
            self.target.map(|target| target.spelling()),
        ];
        for spelling in spellings.into_iter().flatten() {
            write!(f, " with {spelling}")?;
        }
        Ok(())
    }
}
