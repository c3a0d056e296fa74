//! The mean field f̄(θ) = Σₓ πₓ(θ) f(θ, x) and its exact derivatives.

use faer::{Mat, Row};
use num_dual::Dual2_64;

use super::model::for_each_outcome;
use super::{Model, ModelError};
use crate::linalg::Ergodic;

/// The chain frozen at one θ.
pub(super) struct MeanField<'a, M> {
    pub model: &'a M,
    pub theta: Vec<f64>,
    /// π.
    pub stationary: Row<f64>,
    /// Z.
    pub deviation: Mat<f64>,
    /// f̄.
    pub drift: Vec<f64>,
    /// G = Z f, states × coordinates: it solves the Poisson equation G − KG = f − f̄.
    pub poisson: Mat<f64>,
}

/// Derivatives of the frozen chain along one direction l.
///
/// Differentiating G − KG = f − f̄ gives another Poisson equation, whose source is R = Df + DK·G.
/// So Df̄ = πR and DG = ZR up to a constant, and dual numbers never pass through a solve.
pub(super) struct Directional {
    /// R, states × coordinates.
    pub source: Mat<f64>,
    /// π (D²f + D²K·G).
    second: Row<f64>,
    /// π DK.
    flow: Row<f64>,
}

impl<'a, M: Model> MeanField<'a, M> {
    pub fn at(model: &'a M, theta: Vec<f64>) -> Result<Self, ModelError> {
        let states = model.states();
        let mut kernel = Mat::<f64>::zeros(states, states);
        let mut f = Mat::<f64>::zeros(states, theta.len());
        for_each_outcome(model, &theta, |x, outcome| {
            kernel[(x, outcome.next)] += outcome.probability;
            for &(i, value) in outcome.mean.iter() {
                f[(x, i)] += outcome.probability * value;
            }
        })?;
        if !f.is_all_finite() {
            return Err(ModelError::IllConditioned);
        }
        let Ergodic { stationary, deviation } = Ergodic::new(kernel.as_ref())?;
        let stationary = Row::from_fn(states, |x| stationary[x]);
        let drift = (&stationary * &f).iter().copied().collect();
        let poisson = &deviation * &f;
        Ok(Self { model, theta, stationary, deviation, drift, poisson })
    }

    pub fn along(&self, direction: &[f64]) -> Result<Directional, ModelError> {
        let (states, dimension) = self.poisson.shape();
        let theta: Vec<_> =
            self.theta.iter().zip(direction).map(|(&x, &l)| Dual2_64::new(x, l, 0.0)).collect();
        let mut source = Mat::<f64>::zeros(states, dimension);
        let mut second = Row::<f64>::zeros(dimension);
        let mut flow = Row::<f64>::zeros(states);
        for_each_outcome(self.model, &theta, |x, outcome| {
            let p = outcome.probability;
            let mut add = |i: usize, term: Dual2_64| {
                source[(x, i)] += term.v1;
                second[i] += self.stationary[x] * term.v2;
            };
            for &(i, value) in outcome.mean.iter() {
                add(i, p * value);
            }
            if p.v1 != 0.0 || p.v2 != 0.0 {
                for i in 0..dimension {
                    add(i, p * self.poisson[(outcome.next, i)]);
                }
                flow[outcome.next] += self.stationary[x] * p.v1;
            }
        })?;
        Ok(Directional { source, second, flow })
    }

    /// The derivatives along coordinate j.
    pub fn along_axis(&self, j: usize) -> Result<Directional, ModelError> {
        let mut axis = vec![0.0; self.theta.len()];
        axis[j] = 1.0;
        self.along(&axis)
    }

    /// H = Df̄, through π(θ) too.
    pub fn jacobian(&self) -> Result<Mat<f64>, ModelError> {
        let dimension = self.theta.len();
        let mut h = Mat::zeros(dimension, dimension);
        for j in 0..dimension {
            h.col_mut(j).copy_from((&self.stationary * self.along_axis(j)?.source).transpose());
        }
        Ok(h)
    }

    /// H₂[l, l] = π (D²f + D²K·G + 2 DK·DG).
    pub fn second_derivative(&self, direction: &[f64]) -> Result<Row<f64>, ModelError> {
        let Directional { source, second, flow } = self.along(direction)?;
        Ok(second + 2.0 * (flow * &self.deviation * source))
    }
}
