//! The local closure: the bias at a finite step size, in time and memory about linear in the transitions.
//!
//! The bias is decided by the noise in the gaps between one state's actions, and that is mostly each entry's own. So
//! each state's row gets a law of its own, and states are coupled only through the mean, the variance and the
//! correlation time of their v. One round of the iteration finds
//!
//! 1. the law of each entry at its own updates (`noise`, with `mixture` and `correlations`),
//! 2. the law of each row at the visits of its state, and with it v (`row`, by `grid` or `quadrature`),
//! 3. the offsets that come from the order of the chain's steps (`offsets`, with `chain`),
//! 4. a Newton step for the means m at the updates, which solve m = r + γ P v + offset (`solve`).

mod chain;
mod correlations;
mod grid;
mod iterate;
mod links;
mod mixture;
mod noise;
mod offsets;
mod parts;
mod quadrature;
mod row;
mod solve;

use super::points::{MAX_WIDTH, normal_points};
use crate::td::{Problem, Properties, QDependence};
use crate::theory::{Linearised, TheoryError};
use iterate::Iterate;
use links::Link;

/// So many quadrature points leave an error of about 0.5% of the standard deviation of a maximum.
const POINTS: usize = 512;
/// At each point, every table's v reads all tables. With up to this many tables, a model of any size is taken.
const FEW_TABLES: usize = 4;
/// With more, entries × tables² may be up to this, which takes some seconds.
const MAX_WORK: usize = 100_000;

/// For a problem with one recurrent class and no other states.
pub(crate) struct LocalClosure<'a> {
    linearised: &'a Linearised<'a>,
    problem: &'a Problem<'a>,
    /// For each state, the states that it leads to.
    links: Vec<Vec<Link>>,
    /// For each entry, whether any noise can reach it.
    can_move: Vec<bool>,
    /// The largest v that each state can have.
    value_bounds: Vec<f64>,
    /// Standard normal scores for all coordinates of a row. There are none if the grid alone gives v.
    points: Vec<Vec<f64>>,
}

impl<'a> LocalClosure<'a> {
    pub fn new(
        linearised: &'a Linearised<'a>,
        value_bounds: Vec<f64>,
    ) -> Result<Self, TheoryError> {
        let problem = linearised.problem;
        TheoryError::check_setting(problem)?;
        let dynamics = &problem.dynamics;
        let method = &problem.algorithm.method;
        let tables = problem.algorithm.tables();
        // Tables with the values 0, 1, 2, … show whether the policy sees their mean.
        let seen = method.acting_value((0..tables).map(|table| table as f64));
        if problem.q_dependence() != QDependence::None && seen != (tables - 1) as f64 / 2.0 {
            return Err(TheoryError::PolicyIgnoresMean);
        }

        if tables > FEW_TABLES && dynamics.entries() * tables * tables > MAX_WORK {
            return Err(TheoryError::TooManyTables);
        }

        let mut points = Vec::new();
        if tables > 1 || !method.is_maximum() || problem.q_dependence() == QDependence::Smooth {
            let width = dynamics.widest_row() * tables;
            if width > MAX_WIDTH {
                return Err(TheoryError::TooManyActions { limit: MAX_WIDTH / tables });
            }
            // In the first of the two sets, the first two points of every four are distinct.
            let [all, _] = normal_points(2 * POINTS, width);
            let distinct = all.row_iter().enumerate().filter(|(index, _)| index % 4 < 2);
            points = distinct.map(|(_, point)| point.iter().copied().collect()).collect();
        }
        Ok(Self {
            linearised,
            problem,
            links: (0..dynamics.states()).map(|state| Link::all_from(dynamics, state)).collect(),
            can_move: linearised.movable_entries(),
            value_bounds,
            points,
        })
    }

    /// μ, which never quite vanishes.
    fn frequency(&self, iterate: &Iterate, entry: usize) -> f64 {
        let dynamics = &self.problem.dynamics;
        let state = dynamics.state_of(entry);
        let played = iterate.rows[state].played[entry - dynamics.row(state).start];
        iterate.chain.stationary[state] * played.max(chain::LEAST_FREQUENCY)
    }
}
