//! A summary of an environment.

use serde::Serialize;

use super::predict::theory::Theory;
use super::subject::Subject;
use super::{Status, Warning};
use crate::mdp::{GridMap, Mdp, Role};
use crate::study::storage::version::{FORMAT, VERSION};
use crate::td::Problem;

/// What an environment is like. It prints as text for people, without its warnings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The version of the JSON layout.
    pub format: u32,
    /// The version of qbias.
    pub version: String,
    /// The environment's name.
    pub env: String,
    /// γ.
    pub discount: f64,
    /// The (state, action) names, in the order of `fixed_point` and `status`.
    pub entries: Vec<(String, String)>,
    /// Q*.
    pub fixed_point: Vec<f64>,
    /// What the structure of the chain says about each entry.
    pub status: Vec<Status>,
    /// The non-terminal states, in the order of `action_gaps`.
    pub states: Vec<String>,
    /// See [`Mdp::action_gaps`].
    pub action_gaps: Vec<Option<f64>>,
    /// V*, averaged over the start distribution.
    pub start_value: f64,
    /// The number of non-terminal states that the start leads to.
    pub reachable_states: usize,
    /// The number of those in which optimal actions tie.
    pub tied_states: usize,
    /// The smallest positive action gap among those.
    pub smallest_gap: Option<f64>,
    /// What would stand in the way of a study of Q-learning.
    pub warnings: Vec<Warning>,
    /// The map, if the environment is a grid.
    pub grid: Option<GridMap>,
}

/// Summarises an environment.
pub fn check(mdp: &Mdp) -> Check {
    let subject = Subject::of(mdp, Problem::q_learning(mdp));
    let action_gaps = mdp.action_gaps();
    let reachable = || {
        action_gaps
            .iter()
            .zip(&subject.structure.roles)
            .filter(|(_, role)| **role != Role::Unreachable)
    };
    let gaps = || reachable().filter_map(|(gap, _)| *gap);
    let mut warnings = subject.warnings();
    warnings.extend(Theory::of_ties(&subject).tie_warning(&subject, false));
    Check {
        format: FORMAT,
        version: VERSION.to_owned(),
        env: mdp.name().to_owned(),
        discount: mdp.discount(),
        entries: subject.entry_names(),
        fixed_point: mdp.q_star().to_vec(),
        states: mdp.states().to_vec(),
        start_value: mdp.start_value(),
        reachable_states: reachable().count(),
        tied_states: gaps().filter(|&gap| gap == 0.0).count(),
        smallest_gap: gaps().filter(|&gap| gap > 0.0).min_by(f64::total_cmp),
        status: subject.status,
        action_gaps,
        warnings,
        grid: mdp.grid_map(),
    }
}
