//! The warnings about options that weaken any result.

use crate::sa::Simulation;
use crate::study::warnings::advice::Change;
use crate::study::{Init, Warning, WarningKind};

pub(in crate::study) fn option_warnings(replicas: usize, init: Init) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if replicas == 1 {
        let usual = Simulation::DEFAULT_REPLICAS as f64;
        let warning = WarningKind::OneReplica.with_message(
            "One replica gives no standard errors, no intervals and no test for drift.",
        );
        warnings.push(
            warning.with_advice("Use {} instead.", Change::count("replicas", usual).costing(usual)),
        );
    }
    if init == Init::FixedPoint {
        let warning = WarningKind::InitFixedPoint
            .with_message("The run began at the answer, which suits only a measurement of bias.");
        warnings.push(
            warning
                .with_advice("To judge an estimate, use {} instead.", Change::set("init", "zeros")),
        );
    }
    warnings
}
