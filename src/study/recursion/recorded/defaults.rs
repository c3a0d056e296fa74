//! The step sizes and the lengths that suit a recorded model.

use std::ops::ControlFlow;

use super::{RecordedTheory, average, is_far_from};
use crate::estimate::StepSizes;
use crate::linalg::spectral_abscissa;
use crate::message::rounded;
use crate::sa::{ModelError, Simulation};
use crate::study::assess::Averages;
use crate::study::{Observer, Progress};

/// Four in ratio 2, up to this, as for a table.
const LEVELS: usize = 4;
const LARGEST: f64 = 0.4;
/// The largest keeps this far below the limit of stability, near which the bias is far from a polynomial in α.
const MARGIN: f64 = 4.0;
/// Each halving doubles the time to forget the start, which a run of a few seconds must still cover.
const MAX_HALVINGS: usize = 8;
/// A replica's steps times the model's cost, for a run of about a second.
const WORK: f64 = 1e8;
const USUAL_STEPS: [f64; 2] = [1e5, 2e6];
/// In times that the slowest direction takes to shrink by e. The burn-in leaves 2·10⁻⁹ of the start.
const AVERAGED_TIMES: f64 = 200.0;
const BURN_IN_TIMES: f64 = 20.0;
/// For those, a run may be so many times longer than usual. If that is too short, its statuses say so.
const MAX_LENGTHENING: f64 = 10.0;
/// A trial has this share of a run's steps.
const TRIAL_SHARE: u64 = 8;
/// Not the default, so that a run does not repeat the samples that chose its step sizes.
const TRIAL_SEED: u64 = u64::MAX;
/// The share of the bias by which αV may miss it. At twice this, the averages follow no clean power of α, and get no intervals.
const MAX_SECOND_ORDER: f64 = 0.12;
/// A variance of the average this many times the theory's shows heavy tails, or a second place to stay. By chance, 16 replicas
/// give it once in a thousand.
const MAX_VARIANCE_RATIO: f64 = 2.5;

impl RecordedTheory<'_> {
    /// With the default lengths.
    pub(super) fn simulation(
        &self,
        step_sizes: StepSizes,
        steps: Option<u64>,
    ) -> Result<Simulation, ModelError> {
        let time = -1.0 / (step_sizes.smallest() * spectral_abscissa(self.jacobian().as_ref())?);
        let usual = (WORK / self.model.cost() as f64).clamp(USUAL_STEPS[0], USUAL_STEPS[1]);
        let longest = MAX_LENGTHENING * usual;
        let steps = steps.unwrap_or(rounded((AVERAGED_TIMES * time).clamp(usual, longest)) as u64);
        let mut simulation = Simulation::new(step_sizes, steps);
        let burn_in = rounded((BURN_IN_TIMES * time).min(longest).ceil()) as u64;
        simulation.burn_in = simulation.burn_in.max(burn_in);
        Ok(simulation)
    }

    /// They are halved until a short run from the root has the bias and the variance of the first-order theory.
    pub(super) fn step_sizes(
        &self,
        threads: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<StepSizes, ModelError> {
        let up_to =
            |largest: f64| StepSizes::doubling(largest / f64::from(1 << (LEVELS - 1)), LEVELS);
        let mut largest = LARGEST;
        while !self.is_stable(MARGIN * largest) {
            largest /= 2.0;
            if largest < f64::EPSILON {
                return Err(ModelError::IllConditioned);
            }
        }
        let root = self.analysis.fixed_point.to_vec();
        let go_on =
            |_: Progress| -> ControlFlow<()> { observer.progress(Progress { done: 0, total: 0 }) };
        for _ in 0..MAX_HALVINGS {
            let mut trial = self.simulation(up_to(largest)?, None)?;
            trial.steps /= TRIAL_SHARE;
            trial.burn_in /= TRIAL_SHARE;
            trial.seed = TRIAL_SEED;
            trial.threads = threads;
            match self
                .check(&trial.step_sizes)
                .and_then(|()| average(self.model, &root, &trial, &go_on))
            {
                // At one step size alone, a bias that is no power of α may cross αV.
                Ok(averages)
                    if (0..LEVELS).all(|level| self.is_first_order(&averages, &trial, level)) =>
                {
                    break;
                }
                Err(error @ (ModelError::Cancelled | ModelError::Threads(_))) => return Err(error),
                _ => largest /= 2.0,
            }
        }
        Ok(up_to(largest)?)
    }

    /// At the `trial`'s step size with this position. A kink has no such theory to meet.
    fn is_first_order(&self, averages: &Averages, trial: &Simulation, level: usize) -> bool {
        let alpha = trial.step_sizes.as_slice()[level];
        let measured = &averages.means[level];
        let samples = trial.steps as f64 * trial.replicas as f64;
        let mut ratios = Vec::new();
        for (i, &variance) in self.analysis.asymptotic_covariance.diag().iter().enumerate() {
            if variance > 0.0 {
                ratios.push(measured.noise(i).powi(2) * samples / variance);
            }
        }
        let predicted = (alpha * &self.analysis.coefficient).to_vec();
        self.kink.is_some()
            || ratios.iter().sum::<f64>() <= MAX_VARIANCE_RATIO * ratios.len() as f64
                && !is_far_from(
                    &predicted,
                    measured,
                    &self.analysis.fixed_point.to_vec(),
                    MAX_SECOND_ORDER,
                )
    }
}
