//! A [`Comparison`] as tidy tables.

use super::{table, text};
use crate::estimate::Interval;
use crate::study::{Comparison, Learner, RESULT_FILES, Row};

pub(in crate::report) const NAMES: [&str; 4] =
    *RESULT_FILES.last_chunk().expect("the JSON comes first");

pub(in crate::report) fn all(result: &Comparison) -> [Option<Vec<u8>>; 4] {
    [
        Some(result.results()),
        Some(result.paired()),
        Some(result.curves()),
        result.options.episodes.as_ref().map(|_| result.episodes()),
    ]
}

const LEARNER: &str = "env,algorithm,policy";
const ESTIMATE: &str = "step_size,estimator";
const METRIC: &str = "metric,value,lower,upper";

fn learner(learner: &Learner) -> Vec<String> {
    [&learner.env, &learner.algorithm, &learner.policy].map(|name| text(name)).into()
}

fn identity(row: &Row) -> Vec<String> {
    [learner(&row.learner), vec![text(&row.step_size), row.estimator.to_string()]].concat()
}

/// `key`, followed by the columns of `METRIC`.
fn record(key: &[String], name: &str, interval: &Interval) -> Vec<String> {
    [key, &[name.to_owned()], &super::interval(interval)].concat()
}

impl Comparison {
    fn results(&self) -> Vec<u8> {
        let records = self.rows.iter().flat_map(|row| {
            let about = [
                self.options.samples.to_string(),
                row.trajectories.to_string(),
                row.rank.to_string(),
                row.is_flagged.to_string(),
            ];
            let key = [identity(row), about.into()].concat();
            let distance = Interval { value: row.distance_to_q_star, lower: None, upper: None };
            let metrics = row.metrics.named().chain([("distance_to_q_star", &distance)]);
            metrics.map(|(name, interval)| record(&key, name, interval)).collect::<Vec<_>>()
        });
        table(&[LEARNER, ESTIMATE, "samples,trajectories,rank,is_flagged", METRIC], records)
    }

    fn paired(&self) -> Vec<u8> {
        let records = self.differences.iter().flat_map(|difference| {
            let key = [
                &identity(&self.rows[difference.row]),
                &identity(&self.rows[difference.baseline])[1..],
            ]
            .concat();
            difference.metrics.named().map(move |(name, interval)| record(&key, name, interval))
        });
        table(
            &[
                LEARNER,
                ESTIMATE,
                "baseline_algorithm,baseline_policy,baseline_step_size,baseline_estimator",
                METRIC,
            ],
            records,
        )
    }

    fn curves(&self) -> Vec<u8> {
        let records = self.rows.iter().flat_map(|row| {
            row.curve.iter().flat_map(|point| {
                let key = [identity(row), vec![point.samples.to_string()]].concat();
                [record(&key, "rmse", &point.rmse), record(&key, "sup_error", &point.sup_error)]
            })
        });
        table(&[LEARNER, ESTIMATE, "samples", METRIC], records)
    }

    fn episodes(&self) -> Vec<u8> {
        let curves =
            self.cells.iter().flat_map(|cell| cell.episodes.iter().map(move |curve| (cell, curve)));
        let records = curves.flat_map(|(cell, curve)| {
            let metrics =
                [("reward", &curve.reward), ("length", &curve.length), ("share", &curve.share)];
            metrics.into_iter().flat_map(move |(name, values)| {
                let key = move |episode: usize| {
                    [learner(&cell.learner), vec![text(&curve.step_size), episode.to_string()]]
                        .concat()
                };
                values
                    .iter()
                    .zip(1..)
                    .map(move |(interval, episode)| record(&key(episode), name, interval))
            })
        });
        table(&[LEARNER, "step_size,episode", METRIC], records)
    }
}
