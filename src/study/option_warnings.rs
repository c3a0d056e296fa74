//! The warnings about options that weaken any result.

use super::advice::Interface;
use super::{Init, Warning, WarningKind};
use crate::sa::Simulation;

pub(super) fn option_warnings(replicas: usize, init: Init, interface: Interface) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if replicas == 1 {
        let usual = Simulation::DEFAULT_REPLICAS as f64;
        let advice = interface.count("replicas", usual).costing(usual);
        warnings.push(
            WarningKind::OneReplica
                .with_message("With one replica the averages have no standard errors, no intervals and no test for drift.")
                .with_advice("Use {} instead.", advice),
        );
    }
    if init == Init::FixedPoint {
        warnings.push(
            WarningKind::InitFixedPoint
                .with_message(
                    "The run began at the fixed point, so its estimates of Q have been given the answer.",
                )
                .with_advice(
                    "That is fine for measuring bias; to judge an estimate, use {} instead.",
                    interface.word("init", "zeros"),
                ),
        );
    }
    warnings
}
