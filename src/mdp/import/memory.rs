//! Arrays and transition lists that a program has in memory. They are read by the same rules as files are.

use super::arrays::Arrays;
use super::npy::Array;
use super::number::Decimal;
use super::raw_mdp::{RawMdp, RawTransition};
use crate::mdp::{LoadOptions, Mdp, MdpError, Transition};

/// As from an `.npz` file with these two arrays.
pub fn mdp_from_arrays(
    name: &str,
    transitions: Array,
    rewards: Array,
    options: &LoadOptions,
) -> Result<Mdp, MdpError> {
    let arrays = Arrays { transitions, rewards, are_counts: false, are_costs: false };
    let (raw, _) = arrays.list(options)?;
    raw.build(name, options, None)
}

/// As from a transition list. Each transition comes with whether it ends the episode.
pub fn mdp_from_transitions(
    name: &str,
    transitions: Vec<(Transition, bool)>,
    options: &LoadOptions,
) -> Result<Mdp, MdpError> {
    let mut raw = RawMdp::default();
    for (transition, ends) in transitions {
        raw.rows.push(RawTransition { transition, ends, span: 0..0 });
    }
    raw.order_numbers(Decimal::Point);
    raw.build(name, options, None)
}
