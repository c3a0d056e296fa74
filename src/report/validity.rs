//! Whether a result that was read from JSON still has the shape that its reports take for granted.

use super::origin::AnyEstimates;
use crate::estimate::Extrapolated;
use crate::study::{Comparison, Details, Level, PlugIn, PredictedLevel, Prediction};

fn length<T>(vector: &Option<Vec<T>>) -> Option<usize> {
    vector.as_ref().map(Vec::len)
}

fn are_all(lengths: impl IntoIterator<Item = Option<usize>>, wanted: usize) -> bool {
    lengths.into_iter().flatten().all(|length| length == wanted)
}

pub(super) fn estimates(result: &AnyEstimates) -> bool {
    let entries = result.entries.len();
    let levels = result.levels.len();
    let Extrapolated { mean, stderr, remainder, lower, upper, weights, .. } = &result.extrapolated;
    let mut own = vec![result.status.len(), mean.len(), remainder.len(), lower.len(), upper.len()];
    own.extend(length(stderr));
    if let Some(PlugIn { mean, stderr, lower, upper, visits }) = &result.plug_in {
        own.extend([mean.len(), stderr.len(), lower.len(), upper.len(), visits.len()]);
    }
    if !result.fixed_point.is_empty() || result.grid.is_some() {
        own.push(result.fixed_point.len());
    }
    own.extend(Some(result.target.q_star.len()).filter(|&length| length > 0));
    let is_level = |level: &Level| {
        let own = [level.mean.len(), level.bias.len(), level.bias_stderr.len()].map(Some);
        are_all(
            own.into_iter().chain([
                Some(level.visits.len()).filter(|&length| length > 0),
                length(&level.stderr),
                length(&level.predicted_bias),
                length(&level.explanation.uncertainty),
            ]),
            entries,
        )
    };
    let are_details = |details: &Details| {
        details.curves.iter().all(|curve| curve.rmse.len() == details.samples.len())
            && details.replicas.iter().all(|tables| {
                tables.len() == levels && tables.iter().all(|table| table.len() == entries)
            })
    };
    are_all(own.into_iter().map(Some), entries)
        && result.weights.as_ref().is_none_or(|weights| {
            weights.mean.len() == levels && result.target.q_star.len() == entries
        })
        && (1..=levels).contains(&weights.len())
        && result.levels.iter().all(is_level)
        && result.details.as_ref().is_none_or(are_details)
}

pub(super) fn predict(result: &Prediction) -> bool {
    let has_none = result.fixed_point.is_empty() && result.grid.is_none();
    let own = [
        (!has_none).then_some(result.fixed_point.len()),
        Some(result.target.q_star.len()),
        Some(result.status.len()),
    ];
    let theory =
        [&result.coefficient, &result.stationary_variance, &result.asymptotic_variance].map(length);
    let of_level = |level: &PredictedLevel| {
        let parts = level.explanation.parts.as_ref().map(|parts| {
            [&parts.memory, &parts.maximisation, &parts.policy].map(|part| Some(part.len()))
        });
        parts
            .into_iter()
            .flatten()
            .chain([length(&level.bias), length(&level.explanation.uncertainty)])
    };
    !result.levels.is_empty()
        && are_all(
            own.into_iter().chain(theory).chain(result.levels.iter().flat_map(of_level)),
            result.entries.len(),
        )
}

pub(super) fn compare(result: &Comparison) -> bool {
    let swept = result.sweep.first().map_or(0, |point| point.parameters.len());
    let learners = result
        .rows
        .iter()
        .map(|row| &row.learner)
        .chain(result.cells.iter().map(|cell| &cell.learner));
    are_all(learners.map(|learner| Some(learner.parameters.len())), swept)
        && result
            .differences
            .iter()
            .all(|difference| difference.row.max(difference.baseline) < result.rows.len())
        && result
            .cells
            .iter()
            .filter_map(|cell| cell.best.as_ref())
            .flat_map(|best| [Some(best.plain_row), best.extrapolated_row, best.improving_row])
            .all(|row| row.is_none_or(|row| row < result.rows.len()))
        && result.options.episodes.as_ref().is_none_or(|episodes| episodes.count > 0)
}
