//! A [`Comparison`] as tidy tables.

use std::fmt::Display;

use super::text;
use crate::estimate::Interval;
use crate::report::render::latex;
use crate::report::sections::{Detail, Sections};
use crate::study::{Comparison, Learner, Metric, RESULT_FILES, Row, value_text};

pub(in crate::report) const NAMES: [&str; 5] =
    *RESULT_FILES.last_chunk().expect("the JSON comes first");

pub(in crate::report) fn all(result: &Comparison) -> [Option<Vec<u8>>; 5] {
    [
        Some(result.results()),
        Some(result.paired()),
        Some(result.curves()),
        result.options.episodes.as_ref().map(|_| result.episodes()),
        Some(latex::tables(&result.title(), &result.sections(Detail::Paper)).into_bytes()),
    ]
}

const LEARNER: &str = "env,algorithm,policy";
const ESTIMATE: &str = "step_size,estimator";
const METRIC: &str = "metric,value,lower,upper";

/// Its swept values, and then the columns of `LEARNER`.
fn learner(learner: &Learner) -> Vec<String> {
    let values = learner.parameters.values().map(|value| text(&value_text(value)));
    values
        .chain([&learner.env, &learner.algorithm, &learner.policy].map(|name| text(name)))
        .collect()
}

fn identity(row: &Row) -> Vec<String> {
    [learner(&row.learner), vec![text(&row.step_size), row.estimator.to_string()]].concat()
}

/// `key`, followed by the columns of `METRIC`.
fn record(key: &[String], name: impl Display, interval: &Interval) -> Vec<String> {
    [key, &[name.to_string()], &super::interval(interval)].concat()
}

impl Comparison {
    /// The swept names come before the `header`. One that is also the name of a column gets `parameter_` before it.
    fn table(&self, header: &[&str], records: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
        let header = header.join(",");
        let mut names = Vec::new();
        for name in self.sweep.first().into_iter().flat_map(|point| point.parameters.keys()) {
            let is_taken = header.split(',').any(|column| column == name);
            names.push(if is_taken { format!("parameter_{name}") } else { text(name) });
        }
        names.push(header);
        super::table(&[&names.join(",")], records)
    }

    fn results(&self) -> Vec<u8> {
        let records = self.rows.iter().flat_map(|row| {
            let point = self.sweep.iter().find(|point| point.parameters == row.learner.parameters);
            let about = [
                point.map_or(&self.options, |point| &point.options).samples.to_string(),
                row.trajectories.to_string(),
                row.rank.to_string(),
                row.is_flagged.to_string(),
            ];
            let key = [identity(row), about.into()].concat();
            let distance = Interval { value: row.distance_to_q_star, lower: None, upper: None };
            let mut records: Vec<_> =
                row.metrics.named().map(|(name, interval)| record(&key, name, interval)).collect();
            records.push(record(&key, "distance_to_q_star", &distance));
            records
        });
        self.table(&[LEARNER, ESTIMATE, "samples,trajectories,rank,is_flagged", METRIC], records)
    }

    fn paired(&self) -> Vec<u8> {
        let records = self.differences.iter().flat_map(|difference| {
            let baseline = &self.rows[difference.baseline];
            // The two share their swept values and their environment.
            let shared = baseline.learner.parameters.len() + 1;
            let key =
                [&identity(&self.rows[difference.row]), &identity(baseline)[shared..]].concat();
            difference.metrics.named().map(move |(name, interval)| record(&key, name, interval))
        });
        self.table(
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
                let metrics = [
                    (Metric::Rmse, Some(point.rmse)),
                    (Metric::SupError, Some(point.sup_error)),
                    (Metric::Overestimation, point.overestimation),
                    (Metric::RmseToQStar, point.rmse_to_q_star),
                ];
                metrics
                    .into_iter()
                    .filter_map(move |(name, value)| Some(record(&key, name, &value?)))
            })
        });
        self.table(&[LEARNER, ESTIMATE, "samples", METRIC], records)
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
        self.table(&[LEARNER, "step_size,episode", METRIC], records)
    }
}
