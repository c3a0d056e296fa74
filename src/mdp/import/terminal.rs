//! Which actions are unavailable and which states are terminal, and what is lost when their rows are dropped.

use std::collections::HashSet;

use super::names::resolve;
use super::raw_mdp::{RawMdp, RawTransition, distinct};
use super::{listed, malformed, never_paid};
use crate::mdp::limits::is_impossible;
use crate::mdp::{LoadOptions, MdpError, Transition};
use crate::message::{Message, message, option};
use crate::sa::Noise;

fn entry_of(transition: &Transition) -> (&str, &str) {
    (&transition.state, &transition.action)
}

/// Each entry of these transitions once, as "state/action".
fn entry_names<'a>(transitions: impl Iterator<Item = &'a Transition>) -> Vec<String> {
    let mut seen = HashSet::new();
    transitions
        .filter(|t| seen.insert(entry_of(t)))
        .map(|t| format!("{}/{}", t.state, t.action))
        .collect()
}

impl RawMdp {
    fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.rows.iter().map(|row| &row.transition)
    }

    /// An action is unavailable if all its probabilities are 0, or if it can pay −∞. A state without any other action is
    /// terminal.
    pub(super) fn drop_unavailable(&mut self) {
        let possible = || self.transitions().filter(|t| !is_impossible(t.prob));
        let playable: HashSet<_> = possible().map(entry_of).collect();
        let forbidding = || possible().filter(|t| t.reward == f64::NEG_INFINITY);
        let forbidden: HashSet<_> = forbidding().map(entry_of).collect();
        let unpaid = self.transitions().filter(|t| {
            !playable.contains(&entry_of(t)) && t.reward != 0.0 && t.reward.is_finite()
        });
        let unpaid = entry_names(unpaid);

        let mut assumptions: Vec<Message> = Vec::new();
        if !forbidden.is_empty() {
            assumptions.push(format!(
                "Actions with a reward of −inf were taken as unavailable, and a state with no other action as terminal: {}.",
                listed(&entry_names(forbidding()))
            ).into());
        }
        if !unpaid.is_empty() {
            assumptions.push(never_paid(&unpaid));
        }
        let is_kept: Vec<bool> = self
            .transitions()
            .map(|t| !is_impossible(t.prob) && !forbidden.contains(&entry_of(t)))
            .collect();
        self.assumptions.extend(assumptions);

        let before: Vec<String> = self.states().into_iter().map(str::to_owned).collect();
        let mut is_kept = is_kept.into_iter();
        self.rows.retain(|_| is_kept.next() == Some(true));
        let after: HashSet<&str> =
            self.rows.iter().map(|row| row.transition.state.as_str()).collect();
        self.terminal.extend(before.into_iter().filter(|state| !after.contains(state.as_str())));
    }

    /// Adds the states that the options name, or else the absorbing ones without reward, and drops the rows of all.
    pub(super) fn choose_terminal(&mut self, options: &LoadOptions) -> Result<(), MdpError> {
        let mut terminal = self.terminal.clone();
        terminal.extend(self.named_terminal(options)?);

        let states_with = |is_such: &dyn Fn(&RawTransition) -> bool| -> HashSet<&str> {
            let rows = self.rows.iter().filter(|row| is_such(row));
            rows.map(|row| row.transition.state.as_str()).collect()
        };
        let moving_or_paying = states_with(&|RawTransition { transition: t, .. }| {
            t.next != t.state || t.reward != 0.0 || t.noise != Noise::None || t.prob < 0.0
        });
        let unmarked = states_with(&|row| !row.ends);
        let mut assumed = Vec::new();
        for state in self.states() {
            if moving_or_paying.contains(state) {
                continue;
            }
            if !unmarked.contains(state) {
                terminal.push(state.to_owned());
            } else if !self.knows_terminal && options.terminal.is_empty() {
                assumed.push(state.to_owned());
            }
        }
        if !assumed.is_empty() {
            self.assumptions.push(message![
                format!(
                    "Absorbing states without reward were taken as terminal: {}. ",
                    listed(&assumed)
                ),
                option("terminal"),
                " names others, or none."
            ]);
        }
        terminal.extend(assumed);
        self.terminal =
            distinct(terminal.iter().map(String::as_str)).into_iter().map(str::to_owned).collect();
        self.drop_terminal_rows()
    }

    fn named_terminal(&self, options: &LoadOptions) -> Result<Vec<String>, MdpError> {
        let names = self.names();
        if let [only] = &options.terminal[..]
            && only.eq_ignore_ascii_case("none")
            && !names.contains(&only.as_str())
        {
            return Ok(Vec::new());
        }
        let given = resolve(&options.terminal, &names, "terminal")?;
        if given.iter().any(|(_, probability)| probability.is_some()) {
            return Err(malformed(message![
                option("terminal"),
                " takes states, without probabilities"
            ]));
        }
        if distinct(given.iter().map(|(state, _)| state.as_str())).len() < given.len() {
            return Err(malformed(message![
                option("terminal"),
                " repeats a state; it takes states, not a 0 or 1 for each"
            ]));
        }
        Ok(given.into_iter().map(|(state, _)| state).collect())
    }

    fn drop_terminal_rows(&mut self) -> Result<(), MdpError> {
        let terminal: HashSet<&String> = self.terminal.iter().collect();
        let dropped: Vec<RawTransition> =
            self.rows.extract_if(.., |row| terminal.contains(&row.transition.state)).collect();
        if self.rows.is_empty() {
            return Err(malformed("every state is terminal, so there is nothing to learn"));
        }
        let paying = dropped.iter().map(|row| &row.transition).filter(|t| t.reward != 0.0);
        let paying = distinct(paying.map(|t| t.state.as_str()));
        if !paying.is_empty() {
            self.assume(format!(
                "No action is played in a terminal state, so the rewards in {} are never paid. If they should count, do not \
                 make these states terminal, or add what they are worth to the transitions that enter them.",
                listed(&paying)
            ));
        }
        Ok(())
    }
}
