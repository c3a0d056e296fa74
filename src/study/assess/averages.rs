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
    drifts: Option<Drifts>,
}

/// Independent differences between a later and an earlier average.
struct Drifts {
    /// Their mean at each step size.
    means: Vec<Summary>,
    count: usize,
}

impl Averages {
    pub fn new(samples: Samples, drifts: Option<Samples>) -> Self {
        let drifts =
            drifts.map(|drifts| Drifts { means: drifts.levels(), count: drifts.replicas() });
        Self { means: samples.levels(), samples, drifts }
    }

    /// From the windows by replica, then step size.
    pub fn of_windows(
        step_sizes: &StepSizes,
        windows: &[Vec<Window>],
    ) -> Result<Self, EstimateError> {
        let means_of =
            |replica: &Vec<Window>| replica.iter().map(|window| window.mean.clone()).collect();
        let samples = Samples::sharing(step_sizes.clone(), windows.iter().map(means_of).collect())?;
        let drift_at =
            |level: usize| Summary::of(windows.iter().map(|replica| replica[level].drift.to_vec()));
        let drifts =
            Drifts { means: (0..step_sizes.len()).map(drift_at).collect(), count: windows.len() };
        Ok(Self { drifts: Some(drifts), ..Self::new(samples, None) })
    }

    pub fn forget_drifts(&mut self) {
        self.drifts = None;
    }

    /// For each entry, whether a t-test finds that its average still moves, at some step size.
    pub(super) fn drifting(&self) -> Vec<bool> {
        let entries = self.samples.dimension();
        let mut is_drifting = vec![false; entries];
        let tail = FALSE_DRIFT_RATE / (entries * self.means.len()) as f64;
        let Some(drifts) = &self.drifts else { return is_drifting };
        let Some(t) = student_quantile(tail, drifts.count) else { return is_drifting };
        for (drift, mean) in drifts.means.iter().zip(&self.means) {
            let scales = scales(mean.mean.iter().copied());
            for entry in 0..entries {
                let tolerance = t * drift.noise(entry) + NEGLIGIBLE * scales[entry];
                is_drifting[entry] |= drift.mean[entry].abs() > tolerance;
            }
        }
        is_drifting
    }
}
