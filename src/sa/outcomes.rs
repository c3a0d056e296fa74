//! The outcomes of one chain state, in buffers that are reused from step to step.

use std::ops::Range;

use super::{ModelError, Noise, Scalar};

/// Far above the rounding of a sum of probabilities, and far below a mistake in a model.
const SUM_TOLERANCE: f64 = 1e-9;

/// Checks the `probabilities` of the outcomes of `state`.
#[inline(always)]
pub(crate) fn check_distribution(
    state: usize,
    probabilities: impl Iterator<Item = f64>,
) -> Result<(), ModelError> {
    let mut sum = 0.0;
    let mut is_any_negative = false;
    for probability in probabilities {
        sum += probability;
        is_any_negative |= probability < 0.0;
    }
    if (sum - 1.0).abs() <= SUM_TOLERANCE && !is_any_negative {
        return Ok(());
    }
    Err(ModelError::NotADistribution { state, sum })
}

/// Collects the outcomes of one chain state in [`Model::outcomes`](crate::Model::outcomes).
#[derive(Debug)]
pub struct Outcomes<T> {
    heads: Vec<Head<T>>,
    means: Vec<(usize, T)>,
    noises: Vec<(Noise, Range<usize>)>,
    loadings: Vec<(usize, f64)>,
}

#[derive(Debug)]
struct Head<T> {
    probability: T,
    next: usize,
    first_mean: usize,
    first_noise: usize,
}

/// The increment of the outcome just added. Coordinates that it does not name do not move.
#[derive(Debug)]
pub struct Increment<'a, T>(&'a mut Outcomes<T>);

impl<T> Increment<'_, T> {
    /// Adds `value` to the mean increment of one coordinate.
    pub fn mean(self, coordinate: usize, value: T) -> Self {
        self.0.means.push((coordinate, value));
        self
    }

    /// Adds one draw of `noise`, independent of all others, to each (coordinate, factor) given.
    pub fn noise(self, noise: Noise, loadings: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let first = self.0.loadings.len();
        self.0.loadings.extend(loadings);
        self.0.noises.push((noise, first..self.0.loadings.len()));
        self
    }
}

/// One outcome, read back.
pub(super) struct OutcomeView<'a, T> {
    pub probability: T,
    pub next: usize,
    /// F, as (coordinate, value); repeats add up.
    pub mean: &'a [(usize, T)],
    noises: &'a [(Noise, Range<usize>)],
    loadings: &'a [(usize, f64)],
}

impl<T> OutcomeView<'_, T> {
    /// The independent noises, each with the coordinates that it loads on.
    pub fn noises(&self) -> impl Iterator<Item = (Noise, &[(usize, f64)])> {
        self.noises.iter().map(|(noise, range)| (*noise, &self.loadings[range.clone()]))
    }
}

impl<T: Scalar> Outcomes<T> {
    /// Adds an outcome that has this probability and leads to the chain state `next`.
    pub fn add(&mut self, probability: T, next: usize) -> Increment<'_, T> {
        self.heads.push(Head {
            probability,
            next,
            first_mean: self.means.len(),
            first_noise: self.noises.len(),
        });
        Increment(self)
    }

    pub(super) fn new() -> Self {
        Self { heads: Vec::new(), means: Vec::new(), noises: Vec::new(), loadings: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.heads.clear();
        self.means.clear();
        self.noises.clear();
        self.loadings.clear();
    }

    /// Checks the outcomes of `state`, in a model with so many coordinates and chain states.
    pub(super) fn check(
        &self,
        state: usize,
        dimension: usize,
        states: usize,
    ) -> Result<(), ModelError> {
        check_distribution(state, self.probabilities())?;
        let mut coordinates =
            self.means.iter().map(|m| m.0).chain(self.loadings.iter().map(|l| l.0));
        if coordinates.any(|i| i >= dimension) || self.heads.iter().any(|head| head.next >= states)
        {
            return Err(ModelError::OutOfRange { state });
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.heads.len()
    }

    pub(super) fn probabilities(&self) -> impl Iterator<Item = f64> {
        self.heads.iter().map(|head| head.probability.re())
    }

    pub(super) fn get(&self, index: usize) -> OutcomeView<'_, T> {
        let head = &self.heads[index];
        let following = self.heads.get(index + 1);
        OutcomeView {
            probability: head.probability,
            next: head.next,
            mean: &self.means
                [head.first_mean..following.map_or(self.means.len(), |h| h.first_mean)],
            noises: &self.noises
                [head.first_noise..following.map_or(self.noises.len(), |h| h.first_noise)],
            loadings: &self.loadings,
        }
    }
}
