//! The averages that every source provides, and the test for drift in them.

use crate::estimate::{EstimateError, Samples, StepSizes, Summary, scales, student_quantile};
use crate::simulate::Window;

/// An error below this share of the largest value matters to nobody, even where the standard
/// error is smaller still because the entry has no noise.
pub(in crate::study) const NEGLIGIBLE: f64 = 1e-6;
/// The chance that a converged run shows drift somewhere, over all entries and step sizes.
const FALSE_DRIFT_RATE: f64 = 1e-3;

pub(in crate::study) struct Averages {
    /// Of each replica, or of each batch of one trajectory.
    pub samples: Samples,
    /// Their mean at each step size.
    pub means: Vec<Summary>,
    /// Independent differences between a later and an earlier average, if there are such.
    drifts: Option<Samples>,
}

impl Averages {
    pub fn new(samples: Samples, drifts: Option<Samples>) -> Self {
        Self { means: samples.levels(), samples, drifts }
    }

    /// From the windows by replica, then step size.
    pub fn of_windows(
        step_sizes: &StepSizes,
        windows: &[Vec<Window>],
    ) -> Result<Self, EstimateError> {
        let samples_of = |table: fn(&Window) -> Vec<f64>| {
            let tables =
                windows.iter().map(|replica| replica.iter().map(table).collect()).collect();
            Samples::new(step_sizes.clone(), tables)
        };
        Ok(Self::new(
            samples_of(|window| window.mean.clone())?,
            Some(samples_of(|window| window.drift.clone())?),
        ))
    }

    /// For each entry, whether a t-test finds that its average still moves, at some step size.
    pub(super) fn drifting(&self) -> Vec<bool> {
        let entries = self.samples.dimension();
        let mut is_drifting = vec![false; entries];
        let tail = FALSE_DRIFT_RATE / (entries * self.means.len()) as f64;
        let Some(drifts) = &self.drifts else { return is_drifting };
        let Some(t) = student_quantile(tail, drifts.replicas()) else { return is_drifting };
        for (drift, mean) in drifts.levels().iter().zip(&self.means) {
            let scales = scales(mean.mean.iter().copied());
            for entry in 0..entries {
                let tolerance = t * drift.noise(entry) + NEGLIGIBLE * scales[entry];
                is_drifting[entry] |= drift.mean[entry].abs() > tolerance;
            }
        }
        is_drifting
    }
}
