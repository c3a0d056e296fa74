//! `with averaged-greedy`: the greedy action follows G, a running average of Q. After the n-th update of an entry,
//!
//! ```text
//! G(s, a) += 4/(n + 3) · (Q(s, a) − G(s, a)).
//! ```
//!
//! The behaviour policy reads G, and Q-learning's v is Q(s′, argmax G(s′, ·)). G's noise dies away, so the greedy action
//! settles and the learner becomes linear. We know of no paper on this rule, and it has no proof.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::{AgentRng, Experience, StepSize, Tables};
use crate::mdp::Dynamics;
use crate::td::Policy;
use crate::td::greedy::{Greedy, below, weighted};
use crate::td::policy::{Behaviour, PolicyKind};
use crate::td::registry::Spec;

/// The 4 above. G then weights the k-th update like k³, and forgets the initial table like n⁻⁴. With 1 that table lingers, and
/// with 10 G is noisier.
const RECENCY: f64 = 4.0;

/// The learner reads a copy of G(s, ·), which is renewed whenever the visits to s have grown by one part in this many. A live
/// G shares its latest noise with Q, which brings back part of the maximisation bias. Renewing at one part in 4 keeps wrong
/// actions for too long. docs/accuracy.md has the measurements.
const RENEWAL: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct AveragedGreedy;

/// G, and the copy of it that the learner reads. One serves the tables of several step sizes.
pub(crate) struct AveragedTable {
    averages: Vec<Average>,
    /// By entry.
    copy: Vec<f64>,
    /// By entry: the policy's probabilities for the copy. Those of ε-greedy are for ε = 0, since ε may decay.
    probabilities: Vec<f64>,
    states: Vec<State>,
}

/// One entry of G.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Average {
    pub value: f64,
    pub updates: f64,
}

impl Average {
    /// Takes in `q`, the entry's value just after its update.
    #[inline(always)]
    pub fn follow(&mut self, q: f64) {
        self.updates += 1.0;
        self.value += RECENCY / (self.updates + (RECENCY - 1.0)) * (q - self.value);
    }

    /// The visits to a state at which its copy of G is next renewed, if that is done now.
    pub fn next_renewal(visits: u64) -> u64 {
        visits + visits / RENEWAL
    }
}

struct State {
    entries: Range<usize>,
    /// Of the copy.
    greedy: Greedy,
    visits: u64,
    next_renewal: u64,
}

impl AveragedTable {
    /// G begins as the `initial` table of Q.
    pub fn new(dynamics: &Dynamics, policy: &Policy, initial: &[f64]) -> Self {
        let state =
            |entries| State { entries, greedy: Greedy::default(), visits: 0, next_renewal: 0 };
        let mut table = Self {
            averages: initial.iter().map(|&value| Average { value, updates: 0.0 }).collect(),
            copy: vec![0.0; initial.len()],
            probabilities: vec![0.0; initial.len()],
            states: dynamics.rows().map(state).collect(),
        };
        for state in 0..dynamics.states() {
            table.renew(policy, state);
        }
        table
    }

    /// Takes in `q`, the value of an `entry` of this `state` just after its update.
    #[inline(always)]
    pub fn follow(&mut self, policy: &Policy, state: usize, entry: usize, q: f64) {
        self.averages[entry].follow(q);
        let own = &mut self.states[state];
        own.visits += 1;
        if own.visits >= own.next_renewal {
            self.renew(policy, state);
        }
    }

    #[cold]
    fn renew(&mut self, policy: &Policy, state: usize) {
        let own = &mut self.states[state];
        own.next_renewal = Average::next_renewal(own.visits);
        for entry in own.entries.clone() {
            self.copy[entry] = self.averages[entry].value;
        }
        let row = &self.copy[own.entries.clone()];
        own.greedy = Greedy::of(row);
        let greedy = Policy::epsilon_greedy(0.0);
        let policy = if policy.epsilon().is_some() { &greedy } else { policy };
        policy.probabilities(own.entries.start, row, &mut self.probabilities[own.entries.clone()]);
    }

    /// The address of an entry's average, for an engine that fetches it ahead.
    #[inline(always)]
    pub fn address_of(&self, entry: usize) -> *const Average {
        &self.averages[entry]
    }

    /// The values of a state that the learner acts on.
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        &self.copy[self.states[state].entries.clone()]
    }

    /// One of the greedy actions of each state.
    pub fn greedy_actions(&self) -> Vec<u32> {
        self.states.iter().map(|state| state.greedy.action).collect()
    }

    /// argmax G(state, ·), with random `bits` to break a tie.
    #[inline(always)]
    pub fn greedy_action(&self, state: usize, bits: u32) -> usize {
        let greedy = self.states[state].greedy;
        if greedy.is_tied { greedy.pick(self.row(state), bits) } else { greedy.action as usize }
    }

    /// Draws an action from the `policy` of the moment, as its `sample` would.
    #[inline(always)]
    pub fn action(&self, policy: &Policy, state: usize, bits: u64) -> usize {
        let entries = self.states[state].entries.clone();
        let any = below(entries.end - entries.start, bits as u32);
        match &policy.0 {
            PolicyKind::EpsilonGreedy(policy) => select_unpredictable(
                policy.explores(bits),
                any,
                self.greedy_action(state, bits as u32),
            ),
            PolicyKind::Uniform(_) => any,
            _ => weighted(&self.probabilities[entries], 1.0, bits),
        }
    }

    /// π(· | G(state, ·)) under the `policy` of the moment.
    #[inline(always)]
    pub fn probabilities(&self, policy: &Policy, state: usize) -> impl Iterator<Item = f64> {
        let row = &self.probabilities[self.states[state].entries.clone()];
        let epsilon = policy.epsilon().unwrap_or(0.0);
        let exploration = epsilon / row.len() as f64;
        row.iter().map(move |p| exploration + (1.0 - epsilon) * p)
    }

    /// Q(s, a) += α (r + γ v − Q(s, a)) in one of the tables that this serves. Expected SARSA's v is `expected_under` the
    /// policy of the moment. SARSA's is that of the next action, and Q-learning's that of the greedy one.
    pub fn update(
        &self,
        expected_under: Option<&Policy>,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        rng: &mut AgentRng,
    ) {
        let mut value = 0.0;
        if let Some(next) = experience.next {
            let row = tables.row(0, next);
            if let Some(policy) = expected_under {
                for (probability, q) in self.probabilities(policy, next).zip(row) {
                    value += probability * q;
                }
            } else {
                let greedy = self.greedy_action(next, rng.draw() as u32);
                value = row[experience.next_action.unwrap_or(greedy)];
            }
        }
        let entry = tables.coordinate(0, experience.state, experience.action);
        let td_error = experience.reward + tables.discount() * value - tables.get(entry);
        tables.add(entry, step_size.for_update_of(entry) * td_error);
    }
}

impl Spec for AveragedGreedy {
    const EXAMPLE: &'static str = "averaged-greedy";
    const RULE: &'static str = "the policy and the argmax in v read a running average of Q, so the greedy action settles and extrapolation works with close gaps; for Q-learning and the SARSAs (no paper)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
