//! A [`Prediction`] as tidy tables.

use super::{entry_table, number};
use crate::report::number::element;
use crate::study::Prediction;

pub(in crate::report) const NAMES: [&str; 3] = ["entries.csv", "levels.csv", "weights.csv"];

pub(in crate::report) fn all(result: &Prediction) -> [Option<Vec<u8>>; 3] {
    let entries = entry_table(&result.entries, &result.status, [()], |(), i| {
        vec![
            ("fixed_point", number(result.fixed_point.get(i).copied())),
            ("q_star", number(result.target.q_star[i])),
            ("coefficient", number(element(&result.coefficient, i))),
            ("stationary_variance", number(element(&result.stationary_variance, i))),
            ("asymptotic_variance", number(element(&result.asymptotic_variance, i))),
        ]
    });
    let levels = entry_table(&result.entries, &result.status, &result.levels, |level, i| {
        let parts = level.explanation.parts.as_ref();
        vec![
            ("alpha", number(level.alpha)),
            ("bias", number(element(&level.bias, i))),
            ("memory", number(parts.and_then(|parts| parts.memory[i]))),
            ("maximisation", number(parts.and_then(|parts| parts.maximisation[i]))),
            ("policy", number(parts.and_then(|parts| parts.policy[i]))),
            ("uncertainty", number(element(&level.explanation.uncertainty, i))),
        ]
    });
    [
        Some(entries),
        Some(levels),
        result.weights.as_ref().map(|weights| super::weights(weights, &[])),
    ]
}
