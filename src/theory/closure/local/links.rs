//! The transitions of one state, grouped by the state that they lead to.

use std::collections::BTreeMap;

use crate::mdp::Dynamics;

/// The actions of one state that lead to the state `next`.
pub(super) struct Link {
    pub next: usize,
    /// Pairs of an action and its probability of doing so.
    pub actions: Vec<(usize, f64)>,
}

impl Link {
    pub fn all_from(dynamics: &Dynamics, state: usize) -> Vec<Self> {
        let mut probabilities: BTreeMap<usize, BTreeMap<usize, f64>> = BTreeMap::new();
        for (action, entry) in dynamics.row(state).enumerate() {
            for (next, p) in dynamics.successors(entry) {
                *probabilities.entry(next).or_default().entry(action).or_default() += p;
            }
        }
        let link = |(next, actions): (usize, BTreeMap<usize, f64>)| Self {
            next,
            actions: actions.into_iter().collect(),
        };
        probabilities.into_iter().map(link).collect()
    }
}

/// The sum of the terms with each index, in ascending order of the indices.
pub(super) fn sums_by_index(mut terms: Vec<(usize, f64)>) -> Vec<(usize, f64)> {
    terms.sort_by_key(|&(index, _)| index);
    let sum = |same: &[(usize, f64)]| (same[0].0, same.iter().map(|(_, term)| term).sum());
    terms.chunk_by(|a, b| a.0 == b.0).map(sum).collect()
}
