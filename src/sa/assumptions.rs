//! The assumptions (A1) to (A4), as far as numbers can tell.

use rand::RngExt;

use super::root::follow_flow;
use super::{Analysis, Model, ModelError, Simulation, analyse, replica_streams};
use crate::linalg::sup_norm;

/// Each costs a search for the root.
const STARTS: usize = 16;
/// Without a box, starts lie within so many standard deviations of the iterates, which rarely go further.
const REACH: f64 = 3.0;
/// Roots closer than this share of their size, or of 1, are the same.
const SAME: f64 = 1e-6;

/// Checks that the theory holds for a `simulation` from `theta`, and returns its [`Analysis`].
///
/// | assumption | check |
/// |---|---|
/// | (A1) martingale noise | holds by the way outcomes are written; their probabilities must be a distribution |
/// | (A2) smoothness | no kink or jump at the root |
/// | (A3) one recurrent class | at the root and at every start below |
/// | (A4) one stable attractor | H is Hurwitz, and the mean flow leads to the root from `theta` and from 16 fixed random points: in the box, or else where the iterates roam |
///
/// The step sizes must also be below [`Analysis::max_step_size`], and the root inside any box. Passing is
/// evidence, not proof.
pub fn check_assumptions(
    model: &impl Model,
    theta: &[f64],
    simulation: &Simulation,
) -> Result<Analysis, ModelError> {
    let analysis = analyse(model, theta)?;
    check_roaming(model, &analysis, theta, simulation)?;
    Ok(analysis)
}

/// The checks that look beyond the root.
pub(crate) fn check_roaming(
    model: &impl Model,
    analysis: &Analysis,
    theta: &[f64],
    simulation: &Simulation,
) -> Result<(), ModelError> {
    let root = &analysis.fixed_point;
    let sides = &simulation.projection;
    simulation.check_box(theta)?;
    if sides.iter().zip(root).any(|(side, x)| x <= side.start() || x >= side.end()) {
        return Err(ModelError::RootOutsideBox);
    }
    let alpha = sup_norm(simulation.step_sizes.as_slice().iter().copied());
    if alpha >= analysis.max_step_size {
        return Err(ModelError::StepTooLarge { alpha, limit: analysis.max_step_size });
    }

    let ends = |i: usize| {
        let reach = REACH * (alpha * analysis.stationary_covariance[[i, i]].max(0.0)).sqrt();
        let roamed = (root[i] - reach, root[i] + reach);
        let finite_or = |end: f64, other: f64| if end.is_finite() { end } else { other };
        sides.get(i).map_or(roamed, |side| {
            (finite_or(*side.start(), roamed.0), finite_or(*side.end(), roamed.1))
        })
    };
    let mut stream = replica_streams(0, 1).remove(0);
    let random = (0..STARTS).map(|_| {
        (0..root.len())
            .map(ends)
            .map(|(low, high)| {
                let share: f64 = stream.random();
                (1.0 - share) * low + share * high
            })
            .collect()
    });
    for start in [theta.to_vec()].into_iter().chain(random) {
        check_attraction(model, analysis, start)?;
    }
    Ok(())
}

/// The mean flow must lead from `start` to the root.
pub(crate) fn check_attraction(
    model: &impl Model,
    analysis: &Analysis,
    start: Vec<f64>,
) -> Result<(), ModelError> {
    let reached = follow_flow(model, &start)?;
    let is_root = |reached: &Vec<f64>| {
        let mut pairs = reached.iter().zip(&analysis.fixed_point);
        pairs.all(|(a, b)| (a - b).abs() <= SAME * b.abs().max(1.0))
    };
    if reached.as_ref().is_some_and(is_root) {
        return Ok(());
    }
    Err(ModelError::NotAttracted { start, reached })
}
