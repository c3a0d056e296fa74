//! From the cells' findings to one comparison.

use super::cell::{Estimate, Findings};
use super::manifest::Manifest;
use super::result::{CellReport, CellState, Comparison, Difference, Learner, Row};
use crate::estimate::Statistic;
use crate::study::warning::counted;
use crate::study::{FORMAT, VERSION, Warning};

/// A cell's findings or the reason for its failure; `None` if it has not run.
pub(super) type Outcome = Option<Result<Findings, String>>;

pub(super) fn assemble(manifest: &Manifest, outcomes: &[Outcome]) -> Comparison {
    let learners = || manifest.cells.iter().map(|cell| &cell.learner);
    let (mut rows, mut differences) = (Vec::new(), Vec::new());
    for env in &manifest.options.envs {
        let own = learners().zip(outcomes).filter(|(learner, _)| learner.env == *env);
        let done =
            own.filter_map(|(learner, outcome)| Some((learner, outcome.as_ref()?.as_ref().ok()?)));
        let mut ranked: Vec<(Row, &Estimate)> = done
            .flat_map(|(learner, findings)| {
                findings
                    .estimates
                    .iter()
                    .map(move |estimate| (row(learner, findings, estimate), estimate))
            })
            .collect();
        ranked.sort_by(|(a, _), (b, _)| a.metrics.rmse.value.total_cmp(&b.metrics.rmse.value));
        for (i, (row, estimate)) in ranked.iter().enumerate() {
            let baselines = ranked[..i]
                .iter()
                .enumerate()
                .filter(|(j, (other, _))| *j == 0 || differ_in_method_alone(row, other));
            differences.extend(baselines.map(|(j, (_, other))| Difference {
                row: rows.len() + i,
                baseline: rows.len() + j,
                metrics: estimate.metrics.zip(&other.metrics, Statistic::less),
            }));
        }
        rows.extend(ranked.into_iter().zip(1..).map(|((row, _), rank)| Row { rank, ..row }));
    }
    let cells: Vec<CellReport> = learners().zip(outcomes).map(report).collect();
    Comparison {
        format: FORMAT,
        version: VERSION.to_owned(),
        options: manifest.options.clone(),
        warnings: gather_warnings(&cells),
        cells,
        rows,
        differences,
        source: manifest.source.clone(),
    }
}

fn row(learner: &Learner, findings: &Findings, estimate: &Estimate) -> Row {
    Row {
        learner: learner.clone(),
        step_size: estimate.step_size.clone(),
        estimator: estimate.estimator,
        exponents: estimate.exponents.clone(),
        trajectories: estimate.trajectories,
        rank: 0,
        distance_to_q_star: findings.distance_to_q_star,
        is_flagged: estimate.is_flagged,
        metrics: estimate.metrics.zip(&estimate.metrics, |statistic, _| statistic.interval()),
        curve: estimate.curve.clone(),
    }
}

fn differ_in_method_alone(a: &Row, b: &Row) -> bool {
    (&a.learner.policy, &a.step_size, a.estimator) == (&b.learner.policy, &b.step_size, b.estimator)
}

fn report((learner, outcome): (&Learner, &Outcome)) -> CellReport {
    let empty = CellReport {
        learner: learner.clone(),
        state: CellState::Missing,
        error: None,
        warnings: Vec::new(),
        episodes: Vec::new(),
    };
    match outcome {
        None => empty,
        Some(Err(error)) => {
            CellReport { state: CellState::Failed, error: Some(error.clone()), ..empty }
        }
        Some(Ok(found)) => CellReport {
            state: CellState::Done,
            warnings: found.warnings.clone(),
            episodes: found.episodes.clone(),
            ..empty
        },
    }
}

/// Each distinct warning once, behind the cells that have it.
fn gather_warnings(cells: &[CellReport]) -> Vec<Warning> {
    let mut distinct: Vec<(&Warning, Vec<&Learner>)> = Vec::new();
    for (cell, warning) in
        cells.iter().flat_map(|cell| cell.warnings.iter().map(move |warning| (cell, warning)))
    {
        match distinct.iter_mut().find(|(known, _)| *known == warning) {
            Some((_, learners)) => learners.push(&cell.learner),
            None => distinct.push((warning, vec![&cell.learner])),
        }
    }
    let with_cells = |(warning, learners): (&Warning, Vec<&Learner>)| {
        warning.kind.saying(format!(
            "In {}: {}",
            counted("cell", "cells", learners.iter().map(ToString::to_string)),
            warning.message
        ))
    };
    distinct.into_iter().map(with_cells).collect()
}

impl std::fmt::Display for Learner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} under {} on {}",
            self.algorithm.escape_debug(),
            self.policy.escape_debug(),
            self.env.escape_debug()
        )
    }
}
