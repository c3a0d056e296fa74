//! A linear model, θ += α (Aₑ θ + bₑ) on a chain that does not depend on θ. Its moments in each chain state are closed under a
//! step (Hu and Syed, "Characterizing the exact behaviors of temporal difference learning algorithms using Markov jump linear
//! system theory", 2019), so they can be solved for at any step size.

use faer::{Col, Mat, Side};
use num_dual::Dual64;

use super::model::for_each_outcome;
use super::{Analysis, Model, ModelError};
use crate::linalg::Lu;

/// The second moments are solved for densely, which takes about a second at this many.
const MAX_UNKNOWNS: usize = 3000;
/// The search for the limit goes up by this factor, and may pass over a narrower range of unstable step sizes.
const GROWTH: f64 = 1.25;
/// These take that factor down to 1 + 2·10⁻⁷.
const BISECTIONS: usize = 20;
/// Each direction of the search spans at least 19 orders of magnitude.
const MAX_TRIES: usize = 200;

/// An outcome, with the recurrent states numbered among themselves.
struct LinearOutcome {
    from: usize,
    to: usize,
    probability: f64,
    /// Aₑ.
    matrix: Mat<f64>,
    /// Fₑ = Aₑ θ* + bₑ.
    at_root: Col<f64>,
}

pub(crate) struct LinearModel {
    dimension: usize,
    /// By recurrent state.
    stationary_law: Vec<f64>,
    outcomes: Vec<LinearOutcome>,
    /// Where the search for the limit begins.
    noiseless_limit: f64,
}

impl LinearModel {
    /// The `model` must be linear.
    pub fn new(model: &impl Model, analysis: &Analysis) -> Result<Self, ModelError> {
        let dimension = model.dimension();
        let law = &analysis.stationary_law;
        let recurrent: Vec<usize> = (0..law.len()).filter(|&state| law[state] > 0.0).collect();
        let unknowns = recurrent.len() * dimension * (dimension + 1) / 2;
        if unknowns > MAX_UNKNOWNS {
            return Err(ModelError::TooLargeForExact { unknowns, limit: MAX_UNKNOWNS });
        }
        let mut outcomes = Vec::new();
        for axis in 0..dimension {
            let mut theta: Vec<Dual64> = analysis.fixed_point.iter().map(|&x| x.into()).collect();
            theta[axis].eps = 1.0;
            let mut index = 0;
            for_each_outcome(model, &theta, |state, outcome| {
                let (Ok(from), Ok(to)) =
                    (recurrent.binary_search(&state), recurrent.binary_search(&outcome.next))
                else {
                    return;
                };
                if axis == 0 {
                    let mut at_root = Col::zeros(dimension);
                    for &(i, value) in outcome.mean {
                        at_root[i] += value.re;
                    }
                    let probability = outcome.probability.re;
                    let matrix = Mat::zeros(dimension, dimension);
                    outcomes.push(LinearOutcome { from, to, probability, matrix, at_root });
                }
                for &(i, value) in outcome.mean {
                    outcomes[index].matrix[(i, axis)] += value.eps;
                }
                index += 1;
            })?;
        }
        let stationary_law = recurrent.iter().map(|&state| law[state]).collect();
        Ok(Self { dimension, stationary_law, outcomes, noiseless_limit: analysis.max_step_size })
    }

    /// I + αAₑ.
    fn step(&self, outcome: &LinearOutcome, alpha: f64) -> Mat<f64> {
        Mat::<f64>::identity(self.dimension, self.dimension) + alpha * &outcome.matrix
    }

    /// E θ − θ* = Σₓ zₓ, where z_y = Σₑ pₑ [(I + αAₑ) zₓ + α πₓ Fₑ] over the outcomes that lead to y. It must be
    /// [stable](Self::is_stable) at `alpha`.
    pub fn bias(&self, alpha: f64) -> Result<Vec<f64>, ModelError> {
        let d = self.dimension;
        let size = self.stationary_law.len() * d;
        let mut system = Mat::<f64>::identity(size, size);
        let mut source = vec![0.0; size];
        for outcome in &self.outcomes {
            let step = self.step(outcome, alpha);
            let weight = self.stationary_law[outcome.from] * outcome.probability;
            for i in 0..d {
                source[outcome.to * d + i] += alpha * weight * outcome.at_root[i];
                for j in 0..d {
                    system[(outcome.to * d + i, outcome.from * d + j)] -=
                        outcome.probability * step[(i, j)];
                }
            }
        }
        let means = Lu::new(system.as_ref()).solve_vector(&source)?;
        Ok((0..d).map(|i| means[i..].iter().step_by(d).sum()).collect())
    }

    /// Whether the iterates have a bounded variance. That is so exactly if M_y = I + Σₑ pₑ (I + αAₑ) Mₓ (I + αAₑ)ᵀ has a positive
    /// definite solution (Costa, Fragoso and Marques, "Discrete-time Markov jump linear systems", 2005, theorem 3.9).
    pub fn is_stable(&self, alpha: f64) -> bool {
        let d = self.dimension;
        // M is symmetric, so only its elements with j ≤ i are unknowns.
        let pairs: Vec<(usize, usize)> =
            (0..d).flat_map(|i| (0..=i).map(move |j| (i, j))).collect();
        let size = self.stationary_law.len() * pairs.len();
        let mut system = Mat::<f64>::identity(size, size);
        for outcome in &self.outcomes {
            let step = self.step(outcome, alpha);
            for (column, &(k, l)) in (outcome.from * pairs.len()..).zip(&pairs) {
                for (row, &(i, j)) in (outcome.to * pairs.len()..).zip(&pairs) {
                    let mirrored = if k == l { 0.0 } else { step[(i, l)] * step[(j, k)] };
                    system[(row, column)] -=
                        outcome.probability * (step[(i, k)] * step[(j, l)] + mirrored);
                }
            }
        }
        let identities: Vec<f64> =
            pairs.iter().cycle().take(size).map(|(i, j)| f64::from(i == j)).collect();
        let Ok(moments) = Lu::new(system.as_ref()).solve_vector(&identities) else { return false };
        moments.chunks(pairs.len()).all(|lower| {
            let element = |i: usize, j: usize| lower[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
            Mat::from_fn(d, d, element).llt(Side::Lower).is_ok()
        })
    }

    /// The step size up to which it [is stable](Self::is_stable).
    pub fn max_step_size(&self) -> Result<f64, ModelError> {
        let halves =
            std::iter::successors(Some(self.noiseless_limit / 2.0), |alpha| Some(alpha / 2.0));
        let first = halves.take(MAX_TRIES).find(|&alpha| self.is_stable(alpha));
        let larger = std::iter::successors(first, |alpha| Some(GROWTH * alpha));
        let unstable = larger.skip(1).take(MAX_TRIES).find(|&alpha| !self.is_stable(alpha));
        let mut unstable = unstable.ok_or(ModelError::IllConditioned)?;
        let mut stable = unstable / GROWTH;
        for _ in 0..BISECTIONS {
            let middle = (stable + unstable) / 2.0;
            if self.is_stable(middle) {
                stable = middle;
            } else {
                unstable = middle;
            }
        }
        Ok(stable)
    }
}
