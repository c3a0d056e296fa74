//! The bias at a finite step size, by Gaussian closure. Nothing is simulated.
//!
//! The stationary table is taken to be Gaussian *given the chain's state*, and its means and
//! covariances are those that one step leaves unchanged. Where the update is linear in the table and
//! the policy is constant, the moment equations close on their own, and this is exact at any α.
//! At kinks, and for a policy that follows the noise, it is an approximation without a proof.
//!
//! A policy that jumps lets an entry linger where it is underrated, which skews it at leading order.
//! There each coordinate also gets the skew that keeps its third moment stationary.

mod chain;
mod law;
mod parts;
mod policy;
mod residual;
mod solve;
mod step;

use std::ops::{ControlFlow, Range};

use faer::Mat;

use super::points::{MAX_WIDTH, normal_points};
use super::result::BiasByCause;
use crate::td::Problem;
use crate::td::rows::entries_of_coordinates;
use crate::theory::{Linearised, TheoryError};
use chain::Chain;
use law::{Law, SampledRow, block_length};

/// Chain states × coordinates², which some 25 states with 4 actions reach. Beyond that a step size takes seconds, and the
/// local closure is about as accurate.
const MAX_MOMENTS: usize = 250_000;
/// The Lyapunov equation is cubic in the coordinates.
const MAX_COORDINATES: usize = 320;
/// Events × points in one round: some 20 ms.
const ROUND_WORK: usize = 1 << 20;
/// The error of the integration is then about 1% of the bias at most, and at the fewest a few percent.
const MAX_POINTS: usize = 4096;
const MIN_POINTS: usize = 1024;
/// Four times the work of a round, at the fewest points.
const MAX_EVENTS: usize = 4 * ROUND_WORK / MIN_POINTS;

/// With up to these events and moments, a step size takes about a tenth of a second.
const CHEAP_EVENTS: usize = 200;
const CHEAP_MOMENTS: usize = 10_000;
/// An entry with more than this excess kurtosis moves by rare jumps, which a normal law describes poorly.
const RARE_JUMP_KURTOSIS: f64 = 2.0;
/// With more than this, the iteration takes long and seldom ends near the true bias.
const HOPELESS_KURTOSIS: f64 = 10.0;

/// For a problem with one recurrent class and no other states.
pub(crate) struct GaussianClosure<'a> {
    linearised: &'a Linearised<'a>,
    problem: &'a Problem<'a>,
    chain: Chain,
    /// θ*, by coordinate.
    fixed_point: Vec<f64>,
    /// For each coordinate, whether any noise can reach it.
    can_move: Vec<bool>,
    points: [Mat<f64>; 2],
    is_cheap: bool,
}

impl<'a> GaussianClosure<'a> {
    pub fn new(linearised: &'a Linearised<'a>) -> Result<Self, TheoryError> {
        let problem = linearised.problem;
        let dynamics = &problem.dynamics;
        let tables = problem.algorithm.tables();
        TheoryError::check_setting(problem)?;
        let coordinates = dynamics.entries() * tables;
        let (states, events) = Chain::size(problem);
        // An event reads a row of every table. Beyond two tables, that is most of its cost.
        let events = events * tables.div_ceil(2);
        let width = dynamics.rows().map(|row| row.len() * tables).max().unwrap_or(0);
        let can_move = linearised.movable_entries();
        // Without noise there are no moments to solve for.
        let moments = if can_move.contains(&true) { states * coordinates * coordinates } else { 0 };
        if coordinates > MAX_COORDINATES
            || moments > MAX_MOMENTS
            || events > MAX_EVENTS
            || width > MAX_WIDTH
        {
            return Err(TheoryError::TooLargeForClosure);
        }
        Ok(Self {
            linearised,
            problem,
            chain: Chain::of(problem),
            is_cheap: events <= CHEAP_EVENTS && moments <= CHEAP_MOMENTS,
            fixed_point: entries_of_coordinates(dynamics, tables)
                .map(|entry| problem.fixed_point[entry])
                .collect(),
            can_move: entries_of_coordinates(dynamics, tables)
                .map(|entry| can_move[entry])
                .collect(),
            points: normal_points(
                1 << (ROUND_WORK / events).clamp(MIN_POINTS, MAX_POINTS).ilog2(),
                width,
            ),
        })
    }

    /// With rare jumps the local closure is usually the better one, so this one is then solved only if it is cheap. An entry's
    /// excess kurtosis is about α times that of its TD error.
    pub fn is_worth_solving(&self, alpha: f64) -> bool {
        let limit = if self.is_cheap { HOPELESS_KURTOSIS } else { RARE_JUMP_KURTOSIS };
        let mut entries = 0..self.problem.dynamics.entries();
        entries.all(|entry| alpha * self.linearised.excess_kurtosis(entry) <= limit)
    }

    /// The rounds that one step size may take.
    pub const MAX_ROUNDS: usize = solve::MAX_ROUNDS;

    /// The stationary bias of the reported table. `on_round` is called before each round, and may end the iteration.
    pub fn bias(
        &self,
        alpha: f64,
        on_round: &mut dyn FnMut() -> ControlFlow<()>,
    ) -> Result<BiasByCause, TheoryError> {
        if !self.can_move.contains(&true) {
            return Ok(BiasByCause::zero(self.problem.fixed_point.len()));
        }
        let solution = self.solve(alpha, on_round)?;
        Ok(self.by_cause(alpha, &solution.moments, &solution.residual)?)
    }

    fn coordinates_of(&self, state: usize) -> Range<usize> {
        let row = self.problem.dynamics.row(state);
        let tables = self.problem.algorithm.tables();
        row.start * tables..row.end * tables
    }

    /// Given a chain state, or overall.
    fn law<'m>(&'m self, moments: &'m [f64], given: Option<usize>) -> Law<'m> {
        let length = block_length(self.fixed_point.len());
        Law {
            fixed_point: &self.fixed_point,
            overall: &moments[..length],
            skews: &moments[moments.len() - self.fixed_point.len()..],
            given: given.map(|x| &moments[(x + 1) * length..][..length]),
        }
    }

    fn overall_row(&self, moments: &[f64], state: usize) -> SampledRow {
        let law = self.law(moments, None);
        law.sample(
            self.coordinates_of(state),
            &[(
                &law.factor(self.coordinates_of(state), Mat::new().as_ref()),
                &law.scores(self.coordinates_of(state), &self.points[0]),
            )],
        )
    }
}
