//! The averages that independent replicas reached at each step size.

use std::sync::Arc;

use super::{EstimateError, StepSizes, Summary, scales};

/// An update below half an ulp is lost, so an iterate without noise stalls up to ulp/2α from its
/// limit, and bootstrapping adds such errors up. This allows for a thousand of them.
const STALLS: f64 = 1000.0;

/// Averaged iterates: one vector for each replica and step size.
///
/// Replicas must be independent. The step sizes of one replica may, and should, share their
/// random numbers, because their noise then largely cancels in the extrapolation.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    step_sizes: StepSizes,
    averages: Vec<Vec<Arc<[f64]>>>,
}

impl Samples {
    /// Takes `averages[replica][level][coordinate]`, with levels in ascending order of α.
    pub fn new(step_sizes: StepSizes, averages: Vec<Vec<Vec<f64>>>) -> Result<Self, EstimateError> {
        let shared = |replica: Vec<Vec<f64>>| replica.into_iter().map(Arc::from).collect();
        Self::sharing(step_sizes, averages.into_iter().map(shared).collect())
    }

    /// The same, without a copy of averages that are kept elsewhere too.
    pub(crate) fn sharing(
        step_sizes: StepSizes,
        averages: Vec<Vec<Arc<[f64]>>>,
    ) -> Result<Self, EstimateError> {
        let dimension = averages.first().and_then(|replica| replica.first()).map_or(0, |v| v.len());
        let is_vector = |v: &Arc<[f64]>| v.len() == dimension && v.iter().all(|x| x.is_finite());
        let is_replica = |replica: &Vec<Arc<[f64]>>| {
            replica.len() == step_sizes.len() && replica.iter().all(is_vector)
        };
        if dimension == 0 || !averages.iter().all(is_replica) {
            return Err(EstimateError::MalformedSamples);
        }
        Ok(Self { step_sizes, averages })
    }

    /// The step sizes of the levels.
    pub fn step_sizes(&self) -> &StepSizes {
        &self.step_sizes
    }

    /// The mean over replicas at each step size.
    pub fn levels(&self) -> Vec<Summary> {
        (0..self.step_sizes.len()).map(|level| Summary::of(self.at_level(level))).collect()
    }

    /// Each replica's average at one step size.
    pub(crate) fn at_level(&self, level: usize) -> impl Iterator<Item = &[f64]> {
        self.averages.iter().map(move |replica| &replica[level][..])
    }

    pub(crate) fn replicas(&self) -> usize {
        self.averages.len()
    }

    pub(crate) fn dimension(&self) -> usize {
        self.averages[0][0].len()
    }

    /// Σᵢ cᵢ θ̄(α_{first + i}) of each replica.
    pub(crate) fn combinations(
        &self,
        first: usize,
        weights: &[f64],
    ) -> impl Iterator<Item = Vec<f64>> {
        self.averages.iter().map(move |replica| {
            let terms = |i: usize| {
                weights.iter().zip(&replica[first..]).map(|(c, level)| c * level[i]).sum()
            };
            (0..self.dimension()).map(terms).collect()
        })
    }

    /// Those, summarised across the replicas.
    pub(super) fn combine(&self, first: usize, weights: &[f64]) -> Summary {
        Summary::of(self.combinations(first, weights))
    }

    /// For each coordinate, the size of a difference that rounding alone can cause in an average.
    pub(crate) fn rounding_floors(&self) -> Vec<f64> {
        let mut sizes = vec![0.0f64; self.dimension()];
        for average in self.averages.iter().flatten() {
            for (size, value) in sizes.iter_mut().zip(average.iter()) {
                *size = size.max(value.abs());
            }
        }
        let floor = |scale: f64| STALLS * f64::EPSILON * scale / self.step_sizes.smallest();
        scales(sizes).into_iter().map(floor).collect()
    }
}
