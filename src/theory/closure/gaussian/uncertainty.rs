//! How far the true bias is likely to be from the Gaussian closure's.
//!
//! The two closures make different approximations, so their difference shows where either is in doubt. The shares below
//! were fitted to simulated biases, so that about 95% of the entries fall within the uncertainty. docs/prediction.md
//! names the models.

use crate::linalg::l2_norm;
use crate::theory::closure::result::BiasByCause;

/// Of the two closures' difference in the entry.
const DIFFERENCE_SHARE: f64 = 0.6;
/// Of the root mean square of that difference, because in one entry it can vanish by chance.
const TYPICAL_DIFFERENCE_SHARE: f64 = 0.7;
/// Of the bias without its memory part, for the error that both closures make alike.
const NONLINEAR_SHARE: f64 = 0.05;
/// Of the policy part, which largely cancels the maximisation part and can be many times the bias.
const POLICY_SHARE: f64 = 0.016;
/// Of the memory part, which is exact for a linear method under a fixed policy, and nearly so elsewhere.
const MEMORY_SHARE: f64 = 0.02;
/// Of the entry's standard deviation, for the error of the integration.
const DEVIATION_SHARE: f64 = 0.002;

/// Without a local closure to compare with: of the maximisation and the policy part, each.
const UNCHECKED_PART_SHARE: f64 = 0.1;
/// And then of the standard deviation.
const UNCHECKED_DEVIATION_SHARE: f64 = 0.01;

/// By entry, given the `local` closure's answer to the same question, if it has one.
pub(in crate::theory::closure) fn uncertainty(
    gaussian: &BiasByCause,
    local: Option<&BiasByCause>,
    tables: usize,
) -> Vec<f64> {
    let entries = 0..gaussian.bias.len();
    let nonlinear =
        |found: &BiasByCause, entry: usize| found.maximisation[entry] + found.policy[entry];
    let mut uncertainty = Vec::new();
    for entry in entries.clone() {
        let unconverged = gaussian.shortfall.unwrap_or(0.0) * gaussian.bias[entry].abs();
        uncertainty.push(MEMORY_SHARE * gaussian.memory[entry].abs() + unconverged);
    }

    let Some(local) = local else {
        for entry in entries {
            let parts = gaussian.maximisation[entry].abs() + gaussian.policy[entry].abs();
            uncertainty[entry] += UNCHECKED_PART_SHARE * parts
                + UNCHECKED_DEVIATION_SHARE * gaussian.deviations[entry];
        }
        return uncertainty;
    };

    let mut differences = Vec::new();
    for entry in entries.clone() {
        let mut difference = (nonlinear(gaussian, entry) - nonlinear(local, entry)).abs();
        // With several tables v may jump, as Double Q's does. The integration is then less accurate, and its error ends up
        // in the memory part.
        if tables > 1 {
            difference += (gaussian.memory[entry] - local.memory[entry]).abs();
        }
        differences.push(difference);
    }
    let typical_difference = root_mean_square(&differences);
    let typical_deviation = root_mean_square(&local.deviations).max(f64::MIN_POSITIVE);
    for entry in entries {
        // An entry with little noise has little error, whatever the others have.
        let relative_noise = (local.deviations[entry] / typical_deviation).min(1.0);
        uncertainty[entry] += DIFFERENCE_SHARE * differences[entry]
            + TYPICAL_DIFFERENCE_SHARE * relative_noise * typical_difference
            + NONLINEAR_SHARE * nonlinear(gaussian, entry).abs()
            + POLICY_SHARE * gaussian.policy[entry].abs()
            + DEVIATION_SHARE * local.deviations[entry];
    }
    uncertainty
}

fn root_mean_square(values: &[f64]) -> f64 {
    l2_norm(values.iter().copied()) / (values.len() as f64).sqrt()
}
