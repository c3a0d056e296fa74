//! The estimates of a run, a log or a recursion as tidy tables.

use super::{entry_table, interval, number, table};
use crate::report::number::element;
use crate::report::origin::AnyEstimates;
use crate::study::Details;

pub(in crate::report) const NAMES: [&str; 5] =
    ["entries.csv", "levels.csv", "curves.csv", "replicas.csv", "weights.csv"];

pub(in crate::report) fn all(result: &AnyEstimates) -> [Option<Vec<u8>>; 5] {
    let details = result.details.as_ref();
    [
        Some(entries(result)),
        Some(levels(result)),
        details.filter(|_| !result.options.is_recursion()).map(curves),
        details.map(|details| replicas(result, details)),
        result.weights.as_ref().map(|weights| super::weights(weights, &result.levels)),
    ]
}

/// With features, a model may have no fixed point.
fn has_model(result: &AnyEstimates) -> bool {
    !(result.fixed_point.is_empty() && result.target.q_star.is_empty())
}

fn entries(result: &AnyEstimates) -> Vec<u8> {
    let extrapolated = &result.extrapolated;
    let plug_in = result.plug_in.as_ref();
    entry_table(&result.entries, &result.status, [()], |(), i| {
        let mut fields = Vec::new();
        if has_model(result) {
            fields.push(("fixed_point", number(result.fixed_point.get(i).copied())));
        }
        fields.extend(result.target.q_star.get(i).map(|&q_star| ("q_star", number(q_star))));
        fields.extend([
            ("estimate", number(extrapolated.mean[i])),
            ("stderr", number(extrapolated.stderr.as_ref().map(|stderr| stderr[i]))),
            ("remainder", number(extrapolated.remainder[i])),
            ("lower", number(extrapolated.lower[i])),
            ("upper", number(extrapolated.upper[i])),
            ("plug_in", number(plug_in.and_then(|own| own.mean[i]))),
            ("plug_in_stderr", number(plug_in.and_then(|own| own.stderr[i]))),
            ("plug_in_lower", number(plug_in.and_then(|own| own.lower[i]))),
            ("plug_in_upper", number(plug_in.and_then(|own| own.upper[i]))),
        ]);
        fields
    })
}

fn levels(result: &AnyEstimates) -> Vec<u8> {
    let has_model = has_model(result);
    entry_table(&result.entries, &result.status, &result.levels, |level, i| {
        let mut fields = vec![
            ("alpha", number(level.alpha)),
            ("mean", number(level.mean[i])),
            ("stderr", number(level.stderr.as_ref().map(|stderr| stderr[i]))),
            ("bias", number(level.bias[i])),
            ("bias_stderr", number(level.bias_stderr[i])),
        ];
        fields.extend(
            has_model.then(|| ("predicted_bias", number(element(&level.predicted_bias, i)))),
        );
        fields.extend(level.visits.get(i).map(|visits| ("visits", visits.to_string())));
        fields.extend(
            has_model.then(|| ("uncertainty", number(element(&level.explanation.uncertainty, i)))),
        );
        fields
    })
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

fn replicas(result: &AnyEstimates, details: &Details) -> Vec<u8> {
    let tables = details.replicas.iter().enumerate().flat_map(|(replica, tables)| {
        result.levels.iter().zip(tables).map(move |(level, means)| (replica, level.alpha, means))
    });
    entry_table(&result.entries, &result.status, tables, |(replica, alpha, means), i| {
        vec![("alpha", number(alpha)), ("replica", replica.to_string()), ("mean", number(means[i]))]
    })
}
