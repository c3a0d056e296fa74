//! What is being studied, and what its structure alone says.

use serde::{Deserialize, Serialize};

use super::warnings::counted;
use super::{Error, Status};
use crate::linalg::l2_norm;
use crate::mdp::{GridMap, Mdp, Role, Structure, has_endless_optimum, steps_from_start};
use crate::td::{Algorithm, Policy, Problem};

/// The environment, method and policy that a result is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setting {
    /// The environment's name.
    pub env: String,
    /// γ.
    pub discount: f64,
    /// The method.
    pub algorithm: Algorithm,
    /// The behaviour policy.
    pub policy: Policy,
    /// The steps after which an episode restarts, if any.
    pub time_limit: Option<u64>,
    /// The arguments that load the environment, apart from the discount; empty if it came from no file.
    #[serde(default)]
    pub source: Vec<String>,
    /// The number of linear features; `None` for a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<usize>,
}

/// How the method's fixed point, against which bias is measured, stands to Q*.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// Q*.
    pub q_star: Vec<f64>,
    /// The L2 distance of the fixed point from Q*, over all entries. No step size changes it. With features it is the error of
    /// approximation; if they leave no fixed point, it is that of the table at which the mean update comes to rest.
    pub distance: f64,
    /// The method's other fixed points, as far as a search found them.
    pub other_fixed_points: Vec<Vec<f64>>,
}

impl Target {
    pub(super) fn is_empty(&self) -> bool {
        self.q_star.is_empty()
    }
}

pub(super) struct Subject<'a> {
    pub mdp: &'a Mdp,
    pub problem: Problem<'a>,
    pub structure: Structure,
    /// The status of each entry before anything is run.
    pub status: Vec<Status>,
    /// The entries that are unreachable only because of the time limit. Others may still bootstrap from them.
    pub cut_off: Vec<usize>,
}

impl<'a> Subject<'a> {
    pub fn new(
        mdp: &'a Mdp,
        algorithm: &Algorithm,
        policy: &Policy,
        time_limit: Option<u64>,
    ) -> Result<Self, Error> {
        Error::check_count("time_limit", time_limit, 1, u64::MAX)?;
        Ok(Self::of(mdp, Problem::new(mdp, algorithm, policy, time_limit)?))
    }

    pub fn of(mdp: &'a Mdp, problem: Problem<'a>) -> Self {
        let dynamics = mdp.dynamics();
        let structure = problem.structure();
        let recurrent = if structure.classes.len() > 1 {
            Status::SeveralClasses
        } else if problem.other_fixed_points.is_empty() && problem.features.is_some() {
            if problem.only_root().is_some() { Status::Ok } else { Status::NoFixedPoint }
        } else if !problem.other_fixed_points.is_empty()
            || problem.fixed_point == mdp.q_star()
                && has_endless_optimum(dynamics, mdp.q_star(), |state| {
                    structure.roles[state] == Role::Recurrent
                })
        {
            Status::NotUnique
        } else {
            Status::Ok
        };
        let status_of = |entry: usize| match structure.roles[dynamics.state_of(entry)] {
            Role::Unreachable => Status::Unreachable,
            Role::Transient => Status::Transient,
            Role::Recurrent => recurrent,
        };
        let mut status: Vec<Status> = (0..dynamics.entries()).map(status_of).collect();
        let mut cut_off = Vec::new();
        if let Some(limit) = problem.time_limit {
            for (row, steps) in dynamics.rows().zip(steps_from_start(dynamics)) {
                if steps.is_some_and(|steps| steps >= limit) {
                    status[row.clone()].fill(Status::Unreachable);
                    cut_off.extend(row);
                }
            }
        }
        Self { mdp, problem, structure, status, cut_off }
    }

    pub fn setting(&self) -> Setting {
        let algorithm = self.problem.algorithm.clone();
        let policy = self.problem.policy.clone();
        Setting {
            env: self.mdp.name().to_owned(),
            discount: self.mdp.discount(),
            algorithm,
            policy,
            time_limit: self.problem.time_limit,
            source: self.mdp.arguments().to_vec(),
            features: self.mdp.feature_count(),
        }
    }

    /// As a result has it: empty if there is none.
    pub fn fixed_point(&self) -> Vec<f64> {
        if self.problem.has_fixed_point() { self.problem.fixed_point.clone() } else { Vec::new() }
    }

    /// The map on which a result shows the fixed point.
    pub fn grid_map(&self) -> Option<GridMap> {
        self.mdp.grid_map().filter(|_| self.problem.has_fixed_point())
    }

    pub fn target(&self) -> Target {
        let q_star = self.mdp.q_star().to_vec();
        let distance = l2_norm(self.problem.fixed_point.iter().zip(&q_star).map(|(a, b)| a - b));
        Target { q_star, distance, other_fixed_points: self.problem.other_fixed_points.clone() }
    }

    pub fn entry_names(&self) -> Vec<(String, String)> {
        self.mdp.entries().map(|(state, action)| (state.to_owned(), action.to_owned())).collect()
    }

    /// "2 entries (good/run, worn/run)".
    pub fn list_entries(&self, entries: &[usize]) -> String {
        let name = |&entry: &usize| {
            let (state, action) = self.mdp.entry(entry);
            format!("{}/{}", state.escape_debug(), action.escape_debug())
        };
        counted("entry", "entries", entries.iter().map(name))
    }

    /// "2 states (good, worn)".
    pub fn list_states(&self, states: &[usize]) -> String {
        counted(
            "state",
            "states",
            states.iter().map(|&state| self.mdp.states()[state].escape_debug().to_string()),
        )
    }
}
