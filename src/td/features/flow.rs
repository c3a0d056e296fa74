//! Where the mean flow θ′ = f̄(θ) leads. A learner with a small step size follows it.

use faer::Mat;

use super::MeanField;
use crate::linalg::{IllConditioned, Lu, sup_distance, sup_norm};
use crate::mdp::best_two;

/// Nanoseconds for one flow.
const WORK: f64 = 3e9;
/// A step moves the values by this share of their size at most, and by the larger share if only the fewer steps can be afforded.
/// Either way the steps suffice to grow from the size of a reward to [`UNBOUNDED`] times any value.
const FINE_MOVE: f64 = 0.02;
const FINE_STEPS: usize = 2000;
const COARSE_MOVE: f64 = 0.15;
const COARSE_STEPS: usize = 200;
/// At a tie the steps go to and fro. Each turn then shortens them by this factor, down to `SHORTEST_MOVE`. The fine steps first keep
/// their length for most of the way, because the flow may slide along a tie, and then leave it.
const SHORTENING: f64 = 0.7;
const SHORTEST_MOVE: f64 = 1e-4;
const SLIDING_STEPS: usize = 1800;
/// H only shapes the steps, so coarse ones keep it for so many.
const STEPS_FOR_JACOBIAN: usize = 10;
/// The steps that show where it ends.
const LAST_STEPS: usize = 8;
/// Values this many times the largest of Q* have diverged.
const UNBOUNDED: f64 = 1e6;
/// A time step this many times the fastest relaxation is one of Newton's.
const LONGEST_TIME: f64 = 1e12;
/// Such a step that moves the values by less than this share has arrived.
const AT_REST: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) enum FlowEnd {
    /// At the root with this position among those that were given.
    Root(usize),
    /// Anywhere else: the mean of its last weights, and the states whose greedy action still changed then.
    Elsewhere {
        weights: Vec<f64>,
        tied_states: Vec<usize>,
    },
    Diverges,
}

impl MeanField<'_> {
    /// Follows the flow from `weights`, until it comes near one of the tables in `roots`. Q* is at most `bound` in size.
    ///
    /// The rates of the features may differ widely, so the steps are implicit: θ += (I/Δt − H)⁻¹ f̄.
    pub fn follow(
        &self,
        mut weights: Vec<f64>,
        roots: &[Vec<f64>],
        bound: f64,
    ) -> Result<FlowEnd, IllConditioned> {
        let is_fine = self.cost() * FINE_STEPS as f64 <= WORK;
        let (steps, mut share) =
            if is_fine { (FINE_STEPS, FINE_MOVE) } else { (COARSE_STEPS, COARSE_MOVE) };
        let identity = Mat::<f64>::identity(weights.len(), weights.len());
        let mut jacobian = Mat::new();
        let mut path = Vec::new();
        let mut last_step = vec![0.0; weights.len()];
        // In units of the fastest relaxation.
        let mut time = share;
        while path.len() < steps && share > SHORTEST_MOVE {
            let table = self.table(&weights);
            let size = self.size(&table);
            if size > UNBOUNDED * bound.max(self.scale) {
                return Ok(FlowEnd::Diverges);
            }
            let distance = |&root: &usize| sup_distance(&roots[root], &table);
            let nearest = (0..roots.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            if let Some(root) = nearest.filter(|root| distance(root) <= FINE_MOVE * size) {
                return Ok(FlowEnd::Root(root));
            }
            let frozen = self.frozen_at(&table)?;
            if is_fine || path.len().is_multiple_of(STEPS_FOR_JACOBIAN) {
                jacobian = self.frozen_jacobian(&frozen.shares, &frozen.slopes);
            }
            let drift = self.drift(&frozen.shares, &frozen.td_errors);
            let rate =
                jacobian.norm_max().max(f64::EPSILON * self.features.largest_squared_length());
            time = (2.0 * time).min(LONGEST_TIME);
            let (step, moved) = loop {
                let step =
                    Lu::new((rate / time * &identity - &jacobian).as_ref()).solve_vector(&drift)?;
                let moved = sup_norm(self.features.table(&step)) / size;
                if moved <= share {
                    break (step, moved);
                }
                time *= (0.9 * share / moved).min(0.9);
            };
            for (weight, step) in weights.iter_mut().zip(&step) {
                *weight += step;
            }
            let has_turned = step.iter().zip(&last_step).map(|(a, b)| a * b).sum::<f64>() < 0.0;
            if has_turned && (!is_fine || path.len() >= SLIDING_STEPS) {
                share = SHORTENING * moved;
            }
            last_step = step;
            if time == LONGEST_TIME && moved <= AT_REST {
                return Ok(FlowEnd::Elsewhere { weights, tied_states: Vec::new() });
            }
            path.push(weights.clone());
        }
        Ok(self.end_of(&path[path.len().saturating_sub(LAST_STEPS)..]))
    }

    fn end_of(&self, path: &[Vec<f64>]) -> FlowEnd {
        let dynamics = &self.problem.dynamics;
        let first = self.table(&path[0]);
        let mut weights = vec![0.0; path[0].len()];
        let mut is_tied = vec![false; dynamics.states()];
        for point in path {
            for (mean, weight) in weights.iter_mut().zip(point) {
                *mean += weight / path.len() as f64;
            }
            let table = self.table(point);
            for (is_tied, row) in is_tied.iter_mut().zip(dynamics.rows()) {
                *is_tied |= self.is_updated[row.start]
                    && best_two(&table, row.clone()).0 != best_two(&first, row).0;
            }
        }
        FlowEnd::Elsewhere {
            weights,
            tied_states: (0..is_tied.len()).filter(|&state| is_tied[state]).collect(),
        }
    }
}
