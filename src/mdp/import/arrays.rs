//! From arrays of transitions and rewards to a [`RawMdp`]. States and actions are named by their numbers.

use std::io::Read;

use super::axes::Axes;
use super::npy::{Array, NumberKind, shape_of};
use super::raw_mdp::{RawMdp, RawTransition};
use super::{malformed, needs_option, never_paid};
use crate::mdp::file::open;
use crate::mdp::limits::{check_sizes, check_sum, is_impossible};
use crate::mdp::{LoadOptions, MdpError, Transition};
use crate::message::{message, option_with};

/// Half-precision numbers have three digits, so their sums are off by up to a thousandth.
const HALF_TOLERANCE: f64 = 2e-3;

/// The two arrays that make a model.
pub(super) struct Arrays {
    pub transitions: Array,
    pub rewards: Array,
    /// Whether the transitions are counts, to be divided by their sums.
    pub are_counts: bool,
    /// Whether the rewards are costs, to be negated.
    pub are_costs: bool,
}

/// The transitions from `reader`, and the rewards from the file that the options name.
pub(in crate::mdp) fn read_pair(
    mut reader: impl Read,
    size: u64,
    options: &LoadOptions,
) -> Result<RawMdp, MdpError> {
    options.allow(&["rewards", "axes", "model"], "an .npy file")?;
    let transitions = Array::read(&mut reader, size, "the array")?;
    let path = options.rewards.as_ref().ok_or_else(|| {
        needs_option("an .npy file holds only the transitions", option_with("rewards", "FILE.npy"))
    })?;
    let (mut file, size) = open(path)?;
    let rewards = Array::read(&mut file, size, &format!("{path:?}"))?;
    let arrays = Arrays { transitions, rewards, are_counts: false, are_costs: false };
    Ok(arrays.list(options)?.0)
}

impl Arrays {
    /// The MDP, and the number of states.
    pub fn list(&self, options: &LoadOptions) -> Result<(RawMdp, usize), MdpError> {
        if let &[states, actions] = self.transitions.shape()
            && matches!(self.transitions.header.kind, NumberKind::Signed | NumberKind::Unsigned)
            && !self.are_counts
        {
            options.allow(&["transitions", "rewards"], "a table of next states")?;
            return Ok((self.list_successors(states, actions)?, states));
        }
        let axes = Axes::of(&self.transitions, &self.rewards, options)?;
        Ok((self.list_probabilities(&axes, options)?, axes.states))
    }

    fn reward(&self, value: f64) -> f64 {
        // 0 − x, because −x would make a cost of 0 a reward of −0.
        if self.are_costs { 0.0 - value } else { value }
    }

    /// A deterministic model: the next state of each state and action, with −1 for the end of the episode.
    fn list_successors(&self, states: usize, actions: usize) -> Result<RawMdp, MdpError> {
        check_sizes(states as u64, (states * actions) as u64, 0)?;
        if self.rewards.shape() != [states, actions] {
            return Err(malformed(format!(
                "the transitions are a table of next states with the shape {}, so the rewards need that shape too, and not {}",
                shape_of(self.transitions.shape()),
                shape_of(self.rewards.shape())
            )));
        }
        let mut raw = RawMdp::default();
        for state in 0..states {
            for action in 0..actions {
                let next = self.transitions.get(&[state, action]);
                if !(-1.0..states as f64).contains(&next) {
                    return Err(malformed(format!(
                        "the next state of state {state}, action {action} is {next}, but must be from 0 to {}, or -1 for the end of the episode; if the states count from 1, subtract 1",
                        states - 1
                    )));
                }
                let ends = next == -1.0;
                let next = if ends { String::new() } else { next.to_string() };
                let transition = Transition::new(state.to_string(), action.to_string(), next, 1.0)
                    .reward(self.reward(self.rewards.get(&[state, action])));
                raw.rows.push(RawTransition { transition, ends, span: 0..0 });
            }
        }
        raw.assume("The transitions were taken as the next state of each (state, action), with -1 for the end of the episode.");
        Ok(raw)
    }

    fn list_probabilities(
        &self,
        axes: &Axes<'_>,
        options: &LoadOptions,
    ) -> Result<RawMdp, MdpError> {
        check_sizes(axes.states as u64, (axes.states * axes.actions) as u64, 0)?;
        let mut raw = RawMdp { assumptions: axes.assumptions.clone(), ..RawMdp::default() };
        let mut unpaid = Vec::new();
        for state in 0..axes.states {
            let laws = (0..axes.actions).map(|action| self.law(axes, state, action));
            let laws: Vec<Vec<(usize, f64)>> = laws.collect::<Result<_, _>>()?;
            let is_terminal = laws.iter().all(Vec::is_empty);
            if is_terminal {
                raw.terminal.push(state.to_string());
            }
            for (action, law) in laws.into_iter().enumerate() {
                // A reward by next state, or that of a state with other actions, does not belong to this action.
                let has_own_reward =
                    !axes.rewards.varies_with(2) && (is_terminal || axes.rewards.varies_with(1));
                let reward = axes.rewards.get([state, action, 0]);
                if law.is_empty() && has_own_reward && reward != 0.0 && reward.is_finite() {
                    unpaid.push(format!("{state}/{action}"));
                }
                check_sizes(0, 0, (raw.rows.len() + law.len()) as u64)?;
                for (next, p) in law {
                    let transition =
                        Transition::new(state.to_string(), action.to_string(), next.to_string(), p)
                            .reward(self.reward(axes.rewards.get([state, action, next])));
                    raw.rows.push(RawTransition { transition, ends: false, span: 0..0 });
                }
            }
        }
        if !unpaid.is_empty() {
            raw.assumptions.push(never_paid(&unpaid));
        }
        if options.axes.is_none() && sums_to_one_if_swapped(axes) && !is_symmetric(axes) {
            raw.assumptions.push(message![
                "The probabilities sum to 1 along both axes of states, and the later one was taken \
                 as the next state. If it is the earlier one, give ",
                option_with("axes", axes.swapped),
                "."
            ]);
        }
        Ok(raw)
    }

    /// The next states of an action, with their probabilities. They are checked here, before rows are made, of which an
    /// array of something else would give too many.
    fn law(
        &self,
        axes: &Axes<'_>,
        state: usize,
        action: usize,
    ) -> Result<Vec<(usize, f64)>, MdpError> {
        let mut law: Vec<(usize, f64)> = (0..axes.states)
            .map(|next| (next, axes.transitions.get([state, action, next])))
            .filter(|&(_, p)| !is_impossible(p))
            .collect();
        // −inf marks the action as unavailable, and its probabilities may then be anything.
        let is_forbidden =
            |next: usize| self.reward(axes.rewards.get([state, action, next])) == f64::NEG_INFINITY;
        if let Some(&(next, _)) = law.iter().find(|(next, _)| is_forbidden(*next)) {
            return Ok(vec![(next, 1.0)]);
        }
        if law.is_empty() {
            return Ok(law);
        }
        let sum: f64 = law.iter().map(|(_, p)| p).sum();
        let what = || format!("the probabilities of state {state}, action {action}");
        let Err(error) = check_sum(sum, what) else { return Ok(law) };
        let header = &self.transitions.header;
        let is_half = (header.kind, header.width) == (NumberKind::Float, 2);
        if is_half && (sum - 1.0).abs() < HALF_TOLERANCE || self.are_counts && sum > 0.0 {
            for (_, p) in &mut law {
                *p /= sum;
            }
            return Ok(law);
        }
        Err(malformed(if sum.is_nan() {
            format!(
                "{} are NaN, as after dividing counts by a sum of 0; `numpy.nan_to_num(P)` makes them 0, which marks the action as unavailable",
                what()
            )
        } else if sums_to_one_if_swapped(axes) {
            let cause = format!("{error}; they do sum to 1 along the other axis of states");
            return Err(needs_option(cause, option_with("axes", axes.swapped)));
        } else {
            format!(
                "{error}; if they are rounded or are counts, divide each action's by their sum. Otherwise see whether the transitions and the rewards are swapped"
            )
        }))
    }
}

/// Whether the array would also hold probabilities with the state and the next state swapped.
fn sums_to_one_if_swapped(axes: &Axes<'_>) -> bool {
    (0..axes.states).all(|next| {
        (0..axes.actions).all(|action| {
            let sum: f64 =
                (0..axes.states).map(|state| axes.transitions.get([state, action, next])).sum();
            sum == 0.0 || (sum - 1.0).abs() < HALF_TOLERANCE
        })
    })
}

/// Whether swapping the state and the next state changes no probability.
fn is_symmetric(axes: &Axes<'_>) -> bool {
    (0..axes.actions).all(|action| {
        let p = |state: usize, next: usize| axes.transitions.get([state, action, next]);
        (0..axes.states).all(|state| (0..state).all(|next| p(state, next) == p(next, state)))
    })
}
