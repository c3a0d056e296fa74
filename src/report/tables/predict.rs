//! A [`Prediction`] as tidy tables.

use super::{entry, table};
use crate::report::text::predict::element;
use crate::study::Prediction;

pub(in crate::report) const NAMES: [&str; 2] = ["entries.csv", "levels.csv"];

pub(in crate::report) fn all(result: &Prediction) -> [Option<Vec<u8>>; 2] {
    let record =
        |i: usize, numbers: &[Option<f64>]| entry(&result.entries[i], result.status[i], numbers);
    let entries = (0..result.entries.len()).map(|i| {
        let [v, stationary, asymptotic] =
            [&result.coefficient, &result.stationary_variance, &result.asymptotic_variance]
                .map(|vector| element(vector, i));
        record(
            i,
            &[
                Some(result.fixed_point[i]),
                Some(result.target.q_star[i]),
                v,
                stationary,
                asymptotic,
            ],
        )
    });
    let levels = result.levels.iter().flat_map(|level| {
        (0..result.entries.len()).map(|i| {
            let [memory, maximisation, policy] =
                level.explanation.parts.as_ref().map_or([None; 3], |parts| {
                    [parts.memory[i], parts.maximisation[i], parts.policy[i]]
                });
            let uncertainty = element(&level.explanation.uncertainty, i);
            record(
                i,
                &[
                    Some(level.alpha),
                    element(&level.bias, i),
                    memory,
                    maximisation,
                    policy,
                    uncertainty,
                ],
            )
        })
    });
    [
        Some(table(
            &[
                "state,action,status,fixed_point,q_star,coefficient,stationary_variance,asymptotic_variance",
            ],
            entries,
        )),
        Some(table(
            &["state,action,status,alpha,bias,memory,maximisation,policy,uncertainty"],
            levels,
        )),
    ]
}
