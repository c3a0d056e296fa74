//! From a list of transitions to a validated MDP.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::error::PathStep::{Field, Index};
use super::limits::{check_noise, check_probability, check_reward, check_sizes, check_sum};
use super::{Dynamics, Mdp, MdpError, MdpErrorKind, Outcome, nearest};
use crate::sa::Noise;

/// One outcome of an action. Several may share the next state, and they stay apart: merging their
/// rewards would keep Q* but change the bias.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    pub(super) state: String,
    pub(super) action: String,
    pub(super) next: String,
    pub(super) prob: f64,
    #[serde(default)]
    pub(super) reward: f64,
    #[serde(default)]
    pub(super) noise: Noise,
}

impl Transition {
    /// Playing `action` in `state` leads to `next` with this probability, for no reward.
    pub fn new(
        state: impl Into<String>,
        action: impl Into<String>,
        next: impl Into<String>,
        probability: f64,
    ) -> Self {
        Self {
            state: state.into(),
            action: action.into(),
            next: next.into(),
            prob: probability,
            reward: 0.0,
            noise: Noise::None,
        }
    }

    /// Sets the mean reward.
    pub fn reward(self, reward: f64) -> Self {
        Self { reward, ..self }
    }

    /// Sets the noise on the reward.
    pub fn noise(self, noise: Noise) -> Self {
        Self { noise, ..self }
    }

    fn describe(&self, what: &str) -> String {
        format!("the {what} of state {:?}, action {:?}", self.state, self.action)
    }
}

/// Builds an [`Mdp`] in code, with the checks that a `Table` file gets.
#[derive(Clone, Debug)]
pub struct MdpBuilder {
    pub(super) name: String,
    pub(super) discount: f64,
    /// Whether probabilities that sum to 1 but for rounding stay as they are.
    pub(super) exact: bool,
    pub(super) start: Vec<(String, f64)>,
    pub(super) terminal: Vec<String>,
    pub(super) transitions: Vec<Transition>,
}

impl Mdp {
    /// Begins an MDP with this name and discount.
    pub fn builder(name: impl Into<String>, discount: f64) -> MdpBuilder {
        MdpBuilder {
            name: name.into(),
            discount,
            exact: false,
            start: Vec::new(),
            terminal: Vec::new(),
            transitions: Vec::new(),
        }
    }
}

/// The transitions by state and action, each in order of first appearance.
struct Grouped<'a> {
    names: Vec<&'a str>,
    index: HashMap<&'a str, usize>,
    /// For each state and each of its actions, the positions of its transitions.
    rows: Vec<Vec<Vec<usize>>>,
    entries: usize,
}

impl MdpBuilder {
    /// Lets episodes start in `state` with this probability.
    pub fn start(mut self, state: impl Into<String>, probability: f64) -> Self {
        self.start.push((state.into(), probability));
        self
    }

    /// Declares that entering `state` ends the episode.
    pub fn terminal(mut self, state: impl Into<String>) -> Self {
        self.terminal.push(state.into());
        self
    }

    /// Adds a transition. A state has the actions that its transitions name.
    pub fn transition(mut self, transition: Transition) -> Self {
        self.transitions.push(transition);
        self
    }

    /// Checks everything, and solves for Q*.
    pub fn build(self) -> Result<Mdp, MdpError> {
        if self.transitions.is_empty() {
            return Err(MdpErrorKind::Empty("`transitions`").in_field("transitions"));
        }
        let grouped = self.group();
        check_sizes(
            grouped.names.len() as u64,
            grouped.entries as u64,
            self.transitions.len() as u64,
        )
        .map_err(|kind| kind.in_field("transitions"))?;
        let terminal = self.terminal_set()?;
        let outcomes: Vec<Outcome> = (0..self.transitions.len())
            .map(|i| self.outcome(i, &grouped, &terminal))
            .collect::<Result<_, _>>()?;

        let mut dynamics = Dynamics::new(self.discount, self.start_law(&grouped, &terminal)?);
        let mut actions = Vec::with_capacity(grouped.entries);
        let mut ends = Vec::new();
        for row in &grouped.rows {
            for positions in row {
                let first = &self.transitions[positions[0]];
                let sum: f64 = positions.iter().map(|&i| outcomes[i].probability).sum();
                check_sum(sum, || first.describe("probabilities")).map_err(|kind| {
                    kind.at(&[Field("transitions"), Index(positions[0]), Field("prob")])
                })?;
                dynamics.push_entry(positions.iter().map(|&i| Outcome {
                    probability: outcomes[i].probability / self.divisor(sum),
                    ..outcomes[i]
                }));
                let possible =
                    positions.iter().map(|&i| &self.transitions[i]).filter(|t| t.prob > 0.0);
                ends.extend(possible.filter_map(|t| terminal.get(t.next.as_str())));
                actions.push(first.action.clone());
            }
            dynamics.end_state();
        }
        let states = grouped.names.iter().map(|&name| name.to_owned()).collect();
        let mut mdp = Mdp::new(self.name, states, actions, dynamics)?;
        mdp.origin.terminal = self.terminal;
        mdp.origin.ends = ends;
        Ok(mdp)
    }

    fn divisor(&self, sum: f64) -> f64 {
        /// The rounding of a sum of a million terms.
        const ROUNDING: f64 = 1e-10;
        if self.exact && (sum - 1.0).abs() < ROUNDING { 1.0 } else { sum }
    }

    fn group(&self) -> Grouped<'_> {
        let mut names = Vec::new();
        let mut index = HashMap::new();
        let mut rows = Vec::<Vec<Vec<usize>>>::new();
        let mut action_index = HashMap::new();
        for (i, transition) in self.transitions.iter().enumerate() {
            let state = *index.entry(transition.state.as_str()).or_insert_with(|| {
                names.push(transition.state.as_str());
                rows.push(Vec::new());
                rows.len() - 1
            });
            let row = &mut rows[state];
            let action =
                *action_index.entry((state, transition.action.as_str())).or_insert_with(|| {
                    row.push(Vec::new());
                    row.len() - 1
                });
            row[action].push(i);
        }
        Grouped { names, index, rows, entries: action_index.len() }
    }

    /// The terminal states, with their positions.
    fn terminal_set(&self) -> Result<HashMap<&str, u32>, MdpError> {
        let mut set = HashMap::new();
        match self
            .terminal
            .iter()
            .position(|state| set.insert(state.as_str(), set.len() as u32).is_some())
        {
            Some(i) => Err(MdpErrorKind::Repeated {
                what: "the terminal state",
                key: self.terminal[i].clone(),
            }
            .at(&[Field("terminal"), Index(i)])),
            None => Ok(set),
        }
    }

    fn outcome(
        &self,
        i: usize,
        grouped: &Grouped<'_>,
        terminal: &HashMap<&str, u32>,
    ) -> Result<Outcome, MdpError> {
        let row = &self.transitions[i];
        let at = |field| {
            move |kind: MdpErrorKind| kind.at(&[Field("transitions"), Index(i), Field(field)])
        };
        let probability =
            check_probability(row.prob, || row.describe("probability")).map_err(at("prob"))?;
        check_reward(row.reward, || row.describe("reward")).map_err(at("reward"))?;
        check_noise(row.noise, || row.describe("noise")).map_err(at("noise"))?;
        if terminal.contains_key(row.state.as_str()) {
            return Err(at("state")(MdpErrorKind::TerminalWithTransitions(row.state.clone())));
        }
        let next = grouped.index.get(row.next.as_str()).copied();
        if next.is_none() && !terminal.contains_key(row.next.as_str()) {
            let known =
                grouped.names.iter().copied().chain(self.terminal.iter().map(String::as_str));
            return Err(at("next")(MdpErrorKind::DeadEnd {
                state: row.next.clone(),
                suggestion: nearest(&row.next, known),
            }));
        }
        Ok(Outcome { probability, reward: row.reward, noise: row.noise, next })
    }

    fn start_law(
        &self,
        grouped: &Grouped<'_>,
        terminal: &HashMap<&str, u32>,
    ) -> Result<Vec<(usize, f64)>, MdpError> {
        if self.start.is_empty() {
            return Err(MdpErrorKind::Empty("`start`").in_field("start"));
        }
        let mut law = Vec::new();
        let mut seen = HashSet::new();
        for (i, (name, probability)) in self.start.iter().enumerate() {
            let at = |kind: MdpErrorKind| kind.at(&[Field("start"), Index(i)]);
            let probability = check_probability(*probability, || {
                format!("the start probability of state {name:?}")
            })
            .map_err(at)?;
            if !seen.insert(name) {
                return Err(at(MdpErrorKind::Repeated {
                    what: "the start state",
                    key: name.clone(),
                }));
            }
            match grouped.index.get(name.as_str()) {
                Some(&state) => law.push((state, probability)),
                None if terminal.contains_key(name.as_str()) && probability == 0.0 => {}
                None if terminal.contains_key(name.as_str()) => {
                    return Err(at(MdpErrorKind::TerminalStart(name.clone())));
                }
                None => {
                    let suggestion = nearest(name, grouped.names.iter().copied());
                    return Err(at(MdpErrorKind::UnknownStart { state: name.clone(), suggestion }));
                }
            }
        }
        let sum: f64 = law.iter().map(|&(_, p)| p).sum();
        check_sum(sum, || "the start probabilities".into())
            .map_err(|kind| kind.in_field("start"))?;
        Ok(law
            .into_iter()
            .filter(|&(_, p)| p > 0.0)
            .map(|(state, p)| (state, p / self.divisor(sum)))
            .collect())
    }
}
