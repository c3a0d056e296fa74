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
        let (steps, share) =
            if is_fine { (FINE_STEPS, FINE_MOVE) } else { (COARSE_STEPS, COARSE_MOVE) };
        let identity = Mat::<f64>::identity(weights.len(), weights.len());
        let mut path = Vec::new();
        // In units of the fastest relaxation.
        let mut time = share;
        for _ in 0..steps {
            let table = self.table(&weights);
            let size = self.size(&table);
            if size > UNBOUNDED * bound.max(self.scale) {
                return Ok(FlowEnd::Diverges);
            }
            let distance = |&root: &usize| sup_distance(&roots[root], &table);
            let nearest = (0..roots.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            if let Some(root) = nearest.filter(|root| distance(root) <= share * size) {
                return Ok(FlowEnd::Root(root));
            }
            let frozen = self.frozen_at(&table)?;
            let jacobian = self.frozen_jacobian(&frozen.shares, &frozen.slopes);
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
            for (weight, step) in weights.iter_mut().zip(step) {
                *weight += step;
            }
            if time == LONGEST_TIME && moved <= AT_REST {
                return Ok(FlowEnd::Elsewhere { weights, tied_states: Vec::new() });
            }
            path.push(weights.clone());
        }
        Ok(self.end_of(&path[steps - steps / 8..]))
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
