//! Why `auto` kept the plain average, in words.

use super::{Warning, WarningKind};
use crate::estimate::Fallback;

/// What would let the extrapolation work.
#[derive(Clone, Copy)]
pub(super) enum Remedy {
    MoreSteps,
    SmallerStepSizes,
    DoublingStepSizes,
}

/// `options` spells a remedy as options, where the interface has such.
pub(super) fn not_extrapolated(
    fallback: Fallback,
    options: impl Fn(Remedy) -> Option<String>,
) -> Warning {
    let (cause, remedy) = match fallback {
        Fallback::OneStepSize => ("there is only one step size", Some(Remedy::DoublingStepSizes)),
        Fallback::TooClose => {
            ("the step sizes are too close together", Some(Remedy::DoublingStepSizes))
        }
        Fallback::NothingConverged => ("no entry has converged; see the other warnings", None),
        Fallback::WithinNoise => {
            ("the two smallest step sizes agree within noise", Some(Remedy::MoreSteps))
        }
        Fallback::NothingToGain => (
            "the correction that extrapolation would make is within noise",
            Some(Remedy::MoreSteps),
        ),
        Fallback::NotMonotone => (
            "the averages change direction as α grows, so the bias is no power of α here",
            Some(Remedy::SmallerStepSizes),
        ),
        Fallback::TooSteep => (
            "the averages move much faster than α, as when a gap is just entering the noise, and that hides the bias beneath",
            Some(Remedy::SmallerStepSizes),
        ),
    };
    let mut message =
        format!("The estimate is the plain average at the smallest step size, because {cause}.");
    if let Some(remedy) = remedy {
        message += match remedy {
            Remedy::MoreSteps => " If there is a bias to remove, more steps will show it",
            Remedy::SmallerStepSizes => " Smaller step sizes, with more steps, have less bias",
            Remedy::DoublingStepSizes => {
                " Extrapolation works best with four step sizes in ratio 2"
            }
        };
        message +=
            &options(remedy).map_or_else(|| ".".to_owned(), |options| format!(": try {options}."));
    }
    WarningKind::NotExtrapolated.saying(message)
}
