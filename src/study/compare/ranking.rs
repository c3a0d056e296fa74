//! From the cells' findings to one comparison.

use std::collections::{BTreeSet, HashMap};

use super::best::{best_extrapolation, best_step_size, estimates_with_rows};
use super::cell::Finished;
use super::findings::{Estimate, Findings};
use super::manifest::Manifest;
use super::recommendation::recommend;
use super::result::{CellReport, CellState, Comparison, Difference, Estimator, Learner, Row};
use super::sweep::describe;
use crate::estimate::Statistic;
use crate::linalg::sort_by_number;
use crate::study::storage::version::{FORMAT, VERSION};
use crate::study::warnings::counted;
use crate::study::{Warning, WarningKind};

/// Up to so many methods are all paired with each other. That is a paper's largest table, and pairs grow with the square.
const MAX_FULLY_PAIRED: usize = 12;

/// `finished` has `None` for a cell that has not run.
pub(super) fn assemble(manifest: &Manifest, finished: &[Option<Finished>]) -> Comparison {
    let finished_of = |cell: usize| finished.get(manifest.original(cell))?.as_ref();
    let metric = manifest.rank_by;
    let mut cells = Vec::new();
    let mut rows = Vec::new();
    let mut differences = Vec::new();
    for competitors in manifest.cells.chunk_by(|a, b| a.learner.competes_with(&b.learner)) {
        let first_cell = cells.len();
        let options = manifest.options_of(first_cell);
        let findings_of =
            |position: usize| finished_of(first_cell + position)?.outcome.as_ref().ok();
        let mut estimates = Vec::new();
        for position in 0..competitors.len() {
            let own = findings_of(position).map(|findings| estimates_with_rows(findings, metric));
            estimates.push(own.unwrap_or_default());
        }
        let mut ranked: Vec<(Row, &Estimate)> = Vec::new();
        let mut unpaired = Vec::new();
        for (position, id) in competitors.iter().enumerate() {
            let Some(findings) = findings_of(position) else { continue };
            for estimate in &estimates[position] {
                ranked.push((row(&id.learner, findings, estimate), estimate));
            }
            if findings.is_unpaired {
                unpaired.push(&id.learner);
            }
        }
        sort_by_number(&mut ranked, |(_, estimate)| estimate.error(metric));
        for (worse, better) in pairs(&ranked, &options.algorithms) {
            let [one, other] = [worse, better].map(|place| &ranked[place].0.learner);
            differences.push(Difference {
                is_unpaired: one != other && (unpaired.contains(&one) || unpaired.contains(&other)),
                row: rows.len() + worse,
                baseline: rows.len() + better,
                metrics: ranked[worse].1.metrics.zip(&ranked[better].1.metrics, Statistic::less),
            });
        }
        for (position, id) in competitors.iter().enumerate() {
            let mut cell = report(&id.learner, finished_of(first_cell + position));
            cell.best = best_step_size(&id.learner, options, metric, &ranked, rows.len());
            if let Some(extrapolation) = best_extrapolation(&estimates[position]) {
                cell.warnings.extend_from_slice(&extrapolation.warnings);
            }
            cells.push(cell);
        }
        rows.extend(ranked.into_iter().zip(1..).map(|((row, _), rank)| Row { rank, ..row }));
    }
    let mut warnings: Vec<Warning> = manifest
        .assumptions
        .iter()
        .map(|assumption| WarningKind::Assumed.with_message(assumption))
        .collect();
    let is_original = |(index, _): &(usize, &CellReport)| !manifest.copies.contains_key(index);
    warnings.extend(gather_warnings(
        cells.iter().enumerate().filter(is_original).map(|(_, cell)| cell),
    ));
    warnings.extend(release_warning(&cells));
    let tuned = manifest.tuned_names();
    let mut recommendations = Vec::new();
    if cells.iter().all(|cell| cell.state != CellState::Missing) {
        let findings: Vec<_> =
            (0..cells.len()).map(|cell| finished_of(cell)?.outcome.as_ref().ok()).collect();
        recommendations = recommend(manifest, &tuned, &findings);
    }
    Comparison {
        tuned,
        recommendations,
        format: FORMAT,
        version: VERSION.to_owned(),
        options: manifest.options.clone(),
        rank_by: Some(metric),
        sweep: manifest.sweep.clone(),
        warnings,
        cells,
        rows,
        differences,
        source: manifest.source.clone(),
    }
}

/// The positions (worse, better) of the rows whose difference is given.
fn pairs(ranked: &[(Row, &Estimate)], algorithms: &[String]) -> BTreeSet<(usize, usize)> {
    let mut pairs: BTreeSet<(usize, usize)> = (1..ranked.len()).map(|worse| (worse, 0)).collect();
    if let Some(best_learnt) = ranked.iter().position(|(row, _)| row.estimator != Estimator::PlugIn)
    {
        pairs.extend((best_learnt + 1..ranked.len()).map(|worse| (worse, best_learnt)));
    }
    // The rows that differ in their method alone, from the best on.
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (i, (row, _)) in ranked.iter().enumerate() {
        groups.entry((&row.learner.policy, &row.step_size, row.estimator)).or_default().push(i);
    }
    for group in groups.values() {
        let first_listed =
            group.iter().find(|&&i| Some(&ranked[i].0.learner.algorithm) == algorithms.first());
        for (place, &i) in group.iter().enumerate().skip(1) {
            if algorithms.len() <= MAX_FULLY_PAIRED {
                pairs.extend(group[..place].iter().map(|&better| (i, better)));
                continue;
            }
            pairs.extend([(i, group[0]), (i, group[place - 1])]);
            if let Some(&baseline) = first_listed.filter(|&&baseline| baseline != i) {
                pairs.insert((i.max(baseline), i.min(baseline)));
            }
        }
    }
    pairs
}

fn row(learner: &Learner, findings: &Findings, estimate: &Estimate) -> Row {
    Row {
        learner: learner.clone(),
        step_size: estimate.step_size.clone(),
        estimator: estimate.estimator,
        exponents: estimate.exponents.clone(),
        alphas: estimate.alphas.clone(),
        trajectories: estimate.trajectories,
        rank: 0,
        distance_to_q_star: findings.distance_to_q_star,
        is_flagged: estimate.is_flagged,
        metrics: estimate.metrics.zip(&estimate.metrics, |statistic, _| statistic.interval()),
        curve: estimate.curve.clone(),
    }
}

fn report(learner: &Learner, finished: Option<&Finished>) -> CellReport {
    let empty = CellReport {
        learner: learner.clone(),
        state: CellState::Missing,
        version: finished.map(|finished| finished.version.clone()),
        error: None,
        warnings: Vec::new(),
        episodes: Vec::new(),
        error_floor: None,
        best: None,
    };
    match finished.map(|finished| &finished.outcome) {
        None => empty,
        Some(Err(error)) => {
            CellReport { state: CellState::Failed, error: Some(error.clone()), ..empty }
        }
        Some(Ok(found)) => CellReport {
            state: CellState::Done,
            warnings: found.warnings.clone(),
            episodes: found.episodes.clone(),
            error_floor: found.error_floor,
            ..empty
        },
    }
}

fn list_cells(learners: &[&Learner]) -> String {
    counted("cell", "cells", learners.iter().map(ToString::to_string))
}

/// Each distinct warning once, behind the cells that have it.
fn gather_warnings<'a>(cells: impl Iterator<Item = &'a CellReport>) -> Vec<Warning> {
    let mut distinct: Vec<&Warning> = Vec::new();
    let mut learners: HashMap<&Warning, Vec<&Learner>> = HashMap::new();
    for cell in cells {
        for warning in &cell.warnings {
            if !learners.contains_key(warning) {
                distinct.push(warning);
            }
            learners.entry(warning).or_default().push(&cell.learner);
        }
    }
    let with_cells =
        |warning: &Warning| warning.about(&format!("In {}", list_cells(&learners[warning])));
    distinct.into_iter().map(with_cells).collect()
}

fn release_warning(cells: &[CellReport]) -> Option<Warning> {
    let mut versions = BTreeSet::new();
    let mut learners = Vec::new();
    for cell in cells {
        if let Some(version) = cell.version.as_ref().filter(|version| *version != VERSION) {
            versions.insert(version.escape_debug().to_string());
            learners.push(&cell.learner);
        }
    }
    (!learners.is_empty()).then(|| {
        WarningKind::MixedReleases.with_message(format!(
            "This is qbias {VERSION}, but qbias {} ran {}, and releases may differ. To have all cells from this \
             one, run the experiment into a new folder.",
            Vec::from_iter(versions).join(" or "),
            list_cells(&learners)
        ))
    })
}

impl std::fmt::Display for Learner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} under {} on {}",
            self.algorithm.escape_debug(),
            self.policy.escape_debug(),
            self.env.escape_debug()
        )?;
        if !self.parameters.is_empty() {
            write!(f, " with {}", describe(&self.parameters).escape_debug())?;
        }
        Ok(())
    }
}
