//! Whether a result that was read from JSON still has the shape that its reports take for granted.

use crate::study::{
    Comparison, Details, EstimateResult, EstimatedLevel, Level, PredictedLevel, Prediction,
    RunResult,
};

fn length<T>(vector: &Option<Vec<T>>) -> Option<usize> {
    vector.as_ref().map(Vec::len)
}

fn are_all(lengths: impl IntoIterator<Item = Option<usize>>, wanted: usize) -> bool {
    lengths.into_iter().flatten().all(|length| length == wanted)
}

pub(super) fn run(result: &RunResult) -> bool {
    let entries = result.entries.len();
    let levels = result.levels.len();
    let own = [result.fixed_point.len(), result.target.q_star.len(), result.status.len()];
    let is_level = |level: &Level| {
        let own = [level.mean.len(), level.visits.len(), level.bias.len(), level.bias_stderr.len()]
            .map(Some);
        are_all(
            own.into_iter().chain([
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
    are_all(own.map(Some), entries)
        && result.estimates().fit(entries)
        && levels == result.options.alpha.len()
        && result.levels.iter().all(is_level)
        && result.details.as_ref().is_none_or(are_details)
}

pub(super) fn predict(result: &Prediction) -> bool {
    let own = [result.fixed_point.len(), result.target.q_star.len(), result.status.len()].map(Some);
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

pub(super) fn estimate(result: &EstimateResult) -> bool {
    let entries = result.entries.len();
    let is_level = |level: &EstimatedLevel| {
        let lengths = [
            level.mean.len(),
            level.stderr.len(),
            level.visits.len(),
            level.bias.len(),
            level.bias_stderr.len(),
        ];
        are_all(lengths.map(Some), entries)
    };
    result.status.len() == entries
        && result.estimates().fit(entries)
        && result.levels.len() == result.options.alpha.len()
        && result.levels.iter().all(is_level)
}
