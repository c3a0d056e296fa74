//! How far the moments are from stationary, and the correction that would make them so.
//!
//! A step carries each moment along the chain's mean kernel K, and adds a source E: the covariance with the policy
//! and the update. Stationarity splits in two. Given the overall moments, the chain states share them out
//! as Zᵀ E, with Z the deviation matrix of K. And the sources must sum to zero, which near the
//! solution is a linear system for the mean and a Lyapunov equation for the covariance.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};

use super::GaussianClosure;
use super::law::{Law, block_length, position, triangle};
use super::step::{Step, Update};
use crate::linalg::{Ergodic, IllConditioned, Lu, Lyapunov};
use crate::theory::TheoryError;

/// A skewness of about 2, that of an exponential law. Beyond it the quadratic folds over.
const MAX_SKEW: f64 = 0.4;

pub(super) struct MomentResidual {
    step: Step,
    /// ν.
    pub stationary: Vec<f64>,
    /// Z with a last row for a restart, and column x divided by νₓ.
    shares: Mat<f64>,
}

/// The mean field's Jacobian, ready to solve with. It only sets the direction of the iteration, so a rough one will do.
pub(super) struct Preconditioner {
    /// The diagonal, negated.
    rates: Vec<f64>,
    mean: Lu,
    covariance: Lyapunov,
}

impl Preconditioner {
    pub fn new(jacobian: &Mat<f64>) -> Result<Self, IllConditioned> {
        Ok(Self {
            rates: jacobian.diagonal().column_vector().iter().map(|h| -h).collect(),
            mean: Lu::new(jacobian.as_ref()),
            covariance: Lyapunov::new(jacobian.as_ref())?,
        })
    }
}

impl GaussianClosure<'_> {
    pub(super) fn residual(&self, moments: &[f64]) -> Result<MomentResidual, TheoryError> {
        let states = self.chain.states;
        let start = &self.problem.dynamics.start;
        let mut step = Step::default();
        for decision in &self.chain.decisions {
            self.add_decision(decision, self.law(moments, Some(decision.from)), &mut step);
        }
        let mut kernel = Mat::<f64>::zeros(states, states);
        for update in &step.updates {
            let own = [(update.to, 1.0)];
            let next_states = if update.to == states { start.as_slice() } else { &own };
            for &(to, share) in next_states.iter() {
                kernel[(update.from, to)] += share * update.probability;
            }
        }
        let Ergodic { stationary, deviation } = Ergodic::new(kernel.as_ref())?;
        if stationary.contains(&0.0) {
            return Err(TheoryError::NoExploration);
        }
        let shares = Mat::from_fn(states + 1, states, |from, x| {
            let restart = || start.iter().map(|&(state, p)| p * deviation[(state, x)]).sum();
            (if from < states { deviation[(from, x)] } else { restart() }) / stationary[x]
        });
        Ok(MomentResidual { step, stationary, shares })
    }
}

impl MomentResidual {
    /// μ, by coordinate.
    pub fn frequencies(&self, coordinates: usize) -> Vec<f64> {
        let mut frequencies = vec![0.0; coordinates];
        for update in self.step.updates.iter() {
            frequencies[update.coordinate] += self.stationary[update.from] * update.probability;
        }
        frequencies
    }

    /// θ′ = θ + α δ eᵧ adds α δ eᵧ to d, and α δ (eᵧ dᵀ + d eᵧᵀ) + α² δ² eᵧ eᵧᵀ to d dᵀ.
    fn add_update(&self, update: &Update, alpha: f64, weight: f64, block: &mut [f64]) {
        let coordinates = update.cross.nrows();
        let y = update.coordinate;
        let weight = weight * self.stationary[update.from];
        block[y] += weight * update.drift;
        for (j, cross) in update.cross.iter().enumerate() {
            block[position(coordinates, y, j)] += weight * cross;
        }
        block[position(coordinates, y, y)] += weight * (update.cross[y] + alpha * update.square);
    }

    /// The change of the overall block that makes the sources vanish.
    pub fn overall_correction(
        &self,
        alpha: f64,
        coordinates: usize,
        preconditioner: &Preconditioner,
    ) -> Result<Vec<f64>, IllConditioned> {
        let mut source = vec![0.0; block_length(coordinates)];
        for update in self.step.updates.iter() {
            self.add_update(update, alpha, 1.0, &mut source);
        }
        let mean = preconditioner.mean.solve_vector(&source[..coordinates])?;
        let covariance =
            preconditioner.covariance.solve(Mat::from_fn(coordinates, coordinates, |i, j| {
                source[position(coordinates, i, j)]
            }));
        Ok(mean.iter().map(|x| -x).chain(triangle(coordinates).map(|at| covariance[at])).collect())
    }

    /// The change of each κ that makes its coordinate's third moment stationary. That moment is about 6κ spreads
    /// cubed, and relaxes at three times the coordinate's own rate.
    pub fn skew_correction(
        &self,
        alpha: f64,
        law: Law<'_>,
        preconditioner: &Preconditioner,
    ) -> Vec<f64> {
        let mut sources = vec![0.0; law.skews.len()];
        for &Update { from, coordinate, drift, cubes: [a, b, c], .. } in &self.step.updates {
            sources[coordinate] += self.stationary[from]
                * (3.0 * (a - drift / law.spread(coordinate))
                    + 3.0 * alpha * b
                    + alpha * alpha * c);
        }
        let correction = |((source, skew), rate): ((f64, &f64), &f64)| {
            let target = skew + source / (18.0 * rate);
            (if target.is_finite() { target.clamp(-MAX_SKEW, MAX_SKEW) } else { 0.0 }) - skew
        };
        sources.into_iter().zip(law.skews).zip(&preconditioner.rates).map(correction).collect()
    }

    /// Writes Zᵀ E/ν, the blocks of the chain states.
    pub fn conditional_moments(&self, alpha: f64, coordinates: usize, blocks: &mut [f64]) {
        let length = block_length(coordinates);
        let states = self.stationary.len();
        let mut sources = Mat::<f64>::zeros(length, states + 1);
        for update in self.step.updates.iter() {
            self.add_update(update, alpha, alpha, sources.col_as_slice_mut(update.to));
        }
        let mut half = Mat::<f64>::zeros(coordinates, coordinates);
        for to in 0..=states {
            let source = sources.col_as_slice_mut(to);
            let mut accumulate = Accum::Replace;
            for covariance in
                self.step.policy_covariances.iter().filter(|covariance| covariance.to == to)
            {
                let weight = self.stationary[covariance.from];
                for (source, shift) in source.iter_mut().zip(covariance.shift.iter()) {
                    *source += weight * shift;
                }
                matmul(
                    &mut half,
                    std::mem::replace(&mut accumulate, Accum::Add),
                    &covariance.factors[0],
                    covariance.factors[1].transpose(),
                    weight,
                    Par::Seq,
                );
            }
            if accumulate == Accum::Add {
                for (source, (i, j)) in source[coordinates..].iter_mut().zip(triangle(coordinates))
                {
                    *source += half[(i, j)] + half[(j, i)];
                }
            }
        }
        matmul(
            MatMut::from_column_major_slice_mut(blocks, length, states),
            Accum::Replace,
            &sources,
            &self.shares,
            1.0,
            Par::Seq,
        );
    }

    /// The part of E[θ − m | X = x] that comes from the updates on the way to x, as coordinates × chain states.
    pub fn memory(&self, alpha: f64, coordinates: usize) -> Mat<f64> {
        let mut sources = Mat::<f64>::zeros(coordinates, self.shares.nrows());
        for u in self.step.updates.iter() {
            sources[(u.coordinate, u.to)] += alpha * self.stationary[u.from] * u.drift;
        }
        sources * &self.shares
    }
}
