//! A [`RunResult`] as tidy tables.

use super::{entry, interval, number, table};
use crate::report::estimates::CSV_HEADER;
use crate::report::text::predict::element;
use crate::study::{Details, RunResult};

pub(in crate::report) const NAMES: [&str; 4] =
    ["entries.csv", "levels.csv", "curves.csv", "replicas.csv"];

pub(in crate::report) fn all(result: &RunResult) -> [Option<Vec<u8>>; 4] {
    let details = result.details.as_ref();
    [
        Some(entries(result)),
        Some(levels(result)),
        details.map(curves),
        details.map(|details| replicas(result, details)),
    ]
}

fn entries(result: &RunResult) -> Vec<u8> {
    let records = (0..result.entries.len()).map(|i| {
        let mut numbers = vec![Some(result.fixed_point[i]), Some(result.target.q_star[i])];
        numbers.extend(result.estimates().numbers(i));
        entry(&result.entries[i], result.status[i], &numbers)
    });
    table(&["state,action,status,fixed_point,q_star", CSV_HEADER], records)
}

fn levels(result: &RunResult) -> Vec<u8> {
    let records = result.levels.iter().flat_map(|level| {
        (0..result.entries.len()).map(|i| {
            let stderr = level.stderr.as_ref().map(|stderr| stderr[i]);
            let numbers = [
                Some(level.alpha),
                Some(level.mean[i]),
                stderr,
                level.bias[i],
                level.bias_stderr[i],
                element(&level.predicted_bias, i),
            ];
            [
                entry(&result.entries[i], result.status[i], &numbers),
                vec![
                    level.visits[i].to_string(),
                    number(element(&level.explanation.uncertainty, i)),
                ],
            ]
            .concat()
        })
    });
    table(
        &[
            "state,action,status,alpha,mean,stderr,bias,bias_stderr,predicted_bias,visits,uncertainty",
        ],
        records,
    )
}

fn curves(details: &Details) -> Vec<u8> {
    let records = details.curves.iter().flat_map(|curve| {
        details.samples.iter().zip(&curve.rmse).map(|(samples, rmse)| {
            [
                [curve.estimator.to_string(), number(curve.alpha), samples.to_string()],
                interval(rmse),
            ]
            .concat()
        })
    });
    table(&["estimator,alpha,samples,rmse,lower,upper"], records)
}

fn replicas(result: &RunResult, details: &Details) -> Vec<u8> {
    let tables = details.replicas.iter().enumerate().flat_map(|(replica, tables)| {
        result.levels.iter().zip(tables).map(move |(level, means)| (replica, level.alpha, means))
    });
    let records = tables.flat_map(|(replica, alpha, means)| {
        (0..means.len()).map(move |i| {
            [
                entry(&result.entries[i], result.status[i], &[Some(alpha)]),
                vec![replica.to_string(), number(means[i])],
            ]
            .concat()
        })
    });
    table(&["state,action,status,alpha,replica,mean"], records)
}
