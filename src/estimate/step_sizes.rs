//! The step sizes of a run.

use super::EstimateError;
use super::error::MAX_LEVELS;

/// Distinct step sizes in (0, 1], in ascending order. Each one is a *level* of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct StepSizes(Vec<f64>);

impl StepSizes {
    /// Checks and sorts the step sizes.
    pub fn new(alphas: impl Into<Vec<f64>>) -> Result<Self, EstimateError> {
        let mut alphas = alphas.into();
        if !(1..=MAX_LEVELS).contains(&alphas.len()) {
            return Err(EstimateError::StepSizeCount(alphas.len()));
        }
        if let Some(&alpha) = alphas.iter().find(|&&alpha| !(alpha > 0.0 && alpha <= 1.0)) {
            return Err(EstimateError::StepSizeRange(alpha));
        }
        match sort_and_find_repeat(&mut alphas) {
            Some(alpha) => Err(EstimateError::RepeatedStepSize(alpha)),
            None => Ok(Self(alphas)),
        }
    }

    /// `smallest`, twice that, and so on, `levels` in all.
    pub(crate) fn doubling(smallest: f64, levels: usize) -> Result<Self, EstimateError> {
        let alphas = std::iter::successors(Some(smallest), |alpha| Some(2.0 * alpha));
        Self::new(alphas.take(levels).collect::<Vec<_>>())
    }

    /// The step sizes, smallest first.
    pub fn as_slice(&self) -> &[f64] {
        &self.0
    }

    pub(crate) fn smallest(&self) -> f64 {
        self.0[0]
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }
}

pub(super) fn sort_and_find_repeat(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn step_sizes_are_sorted_and_checked() {
        assert_eq!(StepSizes::new([1.0, 0.1]).unwrap().as_slice(), [0.1, 1.0]);
        assert_eq!(StepSizes::new([0.1, 0.2, 0.1]), Err(EstimateError::RepeatedStepSize(0.1)));
        assert_eq!(StepSizes::new([]), Err(EstimateError::StepSizeCount(0)));
        for bad in [0.0, -0.1, 1.1, f64::NAN, f64::INFINITY] {
            assert!(matches!(StepSizes::new([bad]), Err(EstimateError::StepSizeRange(_))));
        }
    }
}
