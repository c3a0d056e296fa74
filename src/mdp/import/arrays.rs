//! From arrays of transitions and rewards to a listing. States and actions are named by their numbers.

use std::io::Read;

use super::axes::Axes;
use super::listing::{Listing, Row};
use super::npy::{Array, Kind};
use super::{listed, malformed, unsettled};
use crate::mdp::file::open;
use crate::mdp::limits::{check_sizes, check_sum};
use crate::mdp::{LoadOptions, MdpError, Transition};

/// Half-precision numbers have three digits, so their sums are off by up to a thousandth.
const HALF_TOLERANCE: f64 = 2e-3;

/// The transitions from `reader`, and the rewards from the file that the options name.
pub(in crate::mdp) fn read_pair(
    mut reader: impl Read,
    size: u64,
    options: &LoadOptions,
) -> Result<Listing, MdpError> {
    options.allow(&["--rewards", "--axes", "--model"], "an .npy file")?;
    let transitions = Array::read(&mut reader, size, "the array")?;
    let path = options.rewards.as_ref().ok_or_else(|| {
        unsettled("an .npy file holds only the transitions", "--rewards FILE.npy")
    })?;
    let (mut file, size) = open(path)?;
    list(&transitions, &Array::read(&mut file, size, &format!("{path:?}"))?, options)
}

pub(super) fn list(
    transitions: &Array,
    rewards: &Array,
    options: &LoadOptions,
) -> Result<Listing, MdpError> {
    let axes = Axes::of(transitions, rewards, options)?;
    check_sizes(axes.states as u64, (axes.states * axes.actions) as u64, 0)?;
    let (mut listing, mut unpaid) = (Listing::default(), Vec::new());
    for state in 0..axes.states {
        let before = listing.rows.len();
        for action in 0..axes.actions {
            let law: Vec<(usize, f64)> = (0..axes.states)
                .map(|next| (next, axes.transitions.get([state, action, next])))
                .filter(|&(_, p)| p != 0.0)
                .collect();
            let sum: f64 = law.iter().map(|(_, p)| p).sum();
            let is_half = (transitions.header.kind, transitions.header.width) == (Kind::Float, 2);
            let scale = if is_half
                && (sum - 1.0).abs() < HALF_TOLERANCE
                && check_sum(sum, String::new).is_err()
            {
                sum
            } else {
                1.0
            };
            // Before the rows are made, which an array of something else would have too many of.
            if !law.is_empty()
                && let Err(error) = check_sum(sum / scale, || {
                    format!("the probabilities of state {state}, action {action}")
                })
            {
                return Err(malformed(format!(
                    "{error}; see whether the transitions and the rewards are swapped, or the axes are in another order"
                )));
            }
            check_sizes(0, 0, (listing.rows.len() + law.len()) as u64)?;
            listing.rows.extend(law.into_iter().map(|(next, p)| {
                let transition = Transition::new(
                    state.to_string(),
                    action.to_string(),
                    next.to_string(),
                    p / scale,
                );
                Row {
                    transition: transition.reward(axes.rewards.get([state, action, next])),
                    ends: false,
                    span: 0..0,
                }
            }));
        }
        if listing.rows.len() == before {
            listing.terminal.push(state.to_string());
            unpaid.extend(
                Some(state).filter(|_| {
                    axes.rewards.is_by_state() && axes.rewards.get([state, 0, 0]) != 0.0
                }),
            );
        }
    }
    listing.assumptions.extend(axes.assumption);
    if axes.rewards.is_by_state() {
        listing.assumptions.push("A state's reward was taken as paid on leaving it. Rewards of the transitions' shape can say otherwise.".to_owned());
    }
    if !unpaid.is_empty() {
        listing.assumptions.push(format!(
            "Terminal states are never left, so the rewards of these are never paid: {}.",
            listed(&unpaid)
        ));
    }
    Ok(listing)
}
