//! The largest step size at which a linear learner's second moments stay bounded.
//!
//! Mₓ = E[(θ − θ*)(θ − θ*)ᵀ; X = x] is closed under a step: a transition takes it to (I + α φ gᵀ) Mₓ (I + α φ gᵀ)ᵀ, plus terms that
//! do not grow with it (Costa, Fragoso and Marques, "Discrete-time Markov jump linear systems", 2005, chapter 3). The learner is
//! stable while that map shrinks every M, which is tried by applying it many times.

use faer::Mat;

use super::LinearisedLearner;
use crate::linalg::solve_lyapunov;

/// Transitions times features squared, times the steps of one trial: a tenth of a second.
const WORK: usize = 100_000_000;
/// A growth of one part in the number of steps shows, so the limit is found to within about 1%.
const MIN_STEPS: usize = 200;
const MAX_STEPS: usize = 4000;
const BISECTIONS: usize = 8;
/// The search doubles or halves α‖φ‖² = 1 up to so many times.
const OCTAVES: usize = 30;
/// Moments that have grown or shrunk by this factor have settled the question.
const DECIDED: f64 = 1e12;

impl LinearisedLearner<'_> {
    /// `None` if the model is too large.
    pub fn max_step_size(&self) -> Option<f64> {
        let dimension = self.features.dimension();
        let steps = (WORK / (self.transitions.len() * dimension * dimension)).min(MAX_STEPS);
        if steps < MIN_STEPS {
            return None;
        }
        // The mean flow shrinks every θ in the norm of this matrix, so in that norm a slow approach is not taken for growth.
        let moved = self.at.field.moved_directions();
        let norm = solve_lyapunov(self.jacobian.transpose(), moved.as_ref()).ok()?;
        let is_stable = |alpha: f64| self.is_stable(alpha, steps, &moved, &norm);

        let mut alpha = self.features.largest_squared_length().recip();
        let was_stable = is_stable(alpha);
        let factor = if was_stable { 2.0 } else { 0.5 };
        (0..OCTAVES).find(|_| {
            alpha *= factor;
            is_stable(alpha) != was_stable
        })?;
        let mut stable = if was_stable { alpha / 2.0 } else { alpha };
        let mut unstable = 2.0 * stable;
        for _ in 0..BISECTIONS {
            let middle = (stable + unstable) / 2.0;
            if is_stable(middle) {
                stable = middle;
            } else {
                unstable = middle;
            }
        }
        Some(stable)
    }

    /// Whether the moments, from `start` in every node, shrink in this `norm` over the second half of the `steps`.
    fn is_stable(&self, alpha: f64, steps: usize, start: &Mat<f64>, norm: &Mat<f64>) -> bool {
        let flat = |matrix: &Mat<f64>| -> Vec<f64> {
            matrix.col_iter().flat_map(|column| column.iter().copied()).collect()
        };
        let norm = flat(norm);
        let size = |moments: &[Vec<f64>]| -> f64 {
            moments.iter().flat_map(|own| own.iter().zip(&norm)).map(|(m, p)| m * p).sum()
        };
        let mut moments = vec![flat(start); self.nodes];
        let first = size(&moments);
        let mut halfway = first;
        for step in 0..steps {
            moments = self.step(alpha, &moments);
            let now = size(&moments);
            if !(first / DECIDED..first * DECIDED).contains(&now) {
                return now < first;
            }
            if step == steps / 2 {
                halfway = now;
            }
        }
        size(&moments) < halfway
    }

    /// M + α (φ uᵀ + u φᵀ), with u = M g + ½ α (gᵀM g) φ, moved along each transition.
    fn step(&self, alpha: f64, moments: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let dimension = self.features.dimension();
        let mut next = vec![vec![0.0; dimension * dimension]; self.nodes];
        let mut partner = vec![0.0; dimension];
        for own in &self.transitions {
            let before = &moments[own.step.from];
            let after = &mut next[own.step.to];
            let mut square = 0.0;
            for (i, row) in before.chunks(dimension).enumerate() {
                partner[i] = row.iter().zip(&own.gradient).map(|(m, g)| m * g).sum();
                square += own.gradient[i] * partner[i];
            }
            self.features.add_row(own.entry, alpha * square / 2.0, &mut partner);
            for (after, before) in after.iter_mut().zip(before) {
                *after += own.step.probability * before;
            }
            for term in self.features.row(own.entry) {
                for (i, partner) in partner.iter().enumerate() {
                    let change = own.step.probability * alpha * term.value * partner;
                    after[term.column * dimension + i] += change;
                    after[i * dimension + term.column] += change;
                }
            }
        }
        let ended = std::mem::replace(&mut next[self.nodes - 1], vec![0.0; dimension * dimension]);
        for restart in &self.restarts {
            for (after, before) in next[restart.to].iter_mut().zip(&ended) {
                *after += restart.probability * before;
            }
        }
        next
    }
}
