//! Why `auto` kept the plain average, and what would let it extrapolate.

use super::Averages;
use crate::estimate::{Fallback, StepSizes};
use crate::linalg::l2_norm;
use crate::study::warnings::advice::{Adviser, Change, MORE_STEPS};
use crate::study::{Warning, WarningKind};

/// `ok` are the entries that are ok.
pub(super) fn not_extrapolated(
    fallback: Fallback,
    averages: &Averages,
    ok: &[usize],
    adviser: Adviser,
) -> Warning {
    let cause = match fallback {
        Fallback::OneStepSize => "there is only one step size",
        Fallback::TooClose => "the step sizes are too close together",
        Fallback::NothingConverged => "no entry has converged",
        Fallback::WithinNoise => "the two smallest step sizes agree within noise",
        Fallback::NothingToGain => "the correction would be within noise",
        Fallback::NotMonotone => "the averages change direction as α grows",
        Fallback::TooSteep => "the bias grows much faster than α",
    };
    let warning = WarningKind::NotExtrapolated
        .with_message(format!("The estimate is the plain average, because {cause}."));
    let step_sizes = averages.samples.step_sizes();
    let if_there_is_a_bias = "To show any bias, try {}.";
    match fallback {
        Fallback::NothingConverged => warning,
        Fallback::OneStepSize | Fallback::TooClose => warning.with_advice(
            "Try {}.",
            adviser.doubling_step_sizes(step_sizes.smallest(), step_sizes.len()),
        ),
        Fallback::WithinNoise => {
            warning.with_advice(if_there_is_a_bias, adviser.more_steps(MORE_STEPS))
        }
        Fallback::NothingToGain => warning.with_advice(
            if_there_is_a_bias,
            adviser.more_steps(growth_for_the_correction(averages, ok)),
        ),
        Fallback::NotMonotone | Fallback::TooSteep => {
            warning.with_advice("For less bias, try {}.", smaller_step_sizes(step_sizes, adviser))
        }
    }
}

pub(super) fn smaller_step_sizes(step_sizes: &StepSizes, adviser: Adviser) -> Change {
    /// This halves even a bias that grows like √α.
    const FACTOR: f64 = 4.0;
    let smaller = adviser.doubling_step_sizes(step_sizes.smallest() / FACTOR, step_sizes.len());
    smaller.and(adviser.longer(FACTOR))
}

/// How many times the steps it takes for the correction to stand clear of the noise, which falls like 1/√steps.
fn growth_for_the_correction(averages: &Averages, ok: &[usize]) -> f64 {
    /// `auto` asks for twice the noise. The rest allows for a bias that grows faster than α, whose correction is smaller.
    const SIGNAL_TO_NOISE: f64 = 4.0;
    let alphas = averages.samples.step_sizes().as_slice();
    let means = &averages.means;
    let difference = l2_norm(ok.iter().map(|&entry| means[1].mean[entry] - means[0].mean[entry]));
    let correction = difference * alphas[0] / (alphas[1] - alphas[0]);
    let noise = l2_norm(ok.iter().map(|&entry| means[0].noise(entry)));
    (SIGNAL_TO_NOISE * noise / correction).powi(2).max(MORE_STEPS)
}
