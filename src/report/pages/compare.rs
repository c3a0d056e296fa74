//! The page of a comparison.

use super::{Page, Table};
use crate::report::command;
use crate::report::number::{grouped, significant};
use crate::report::text::compare::{PLUG_IN_NOTE, RANKING_HEADER};
use crate::report::text::table::text;
use crate::study::{CellState, Comparison, Estimator, Row};

const NOTE: &str = "Errors are those of one replica's estimate, over all recurrent entries, against each method's own fixed point, which lies \"to Q*\" from Q*. ± is a 95% interval, paired by replica for the RMSE behind the best. ! marks an estimate whose error is not all bias and noise.";

pub(in crate::report) fn page(result: &Comparison) -> Page {
    let options = &result.options;
    let (mut verdict, mut tables) = (Vec::new(), Vec::new());
    for env in &options.envs {
        let own: Vec<usize> =
            (0..result.rows.len()).filter(|&i| result.rows[i].learner.env == *env).collect();
        let learnt = result.learnt(&own);
        let Some(&best) = learnt.first() else { continue };
        verdict.push(winner(result, &learnt));
        tables.push(Table::new(
            result.heading(best),
            4,
            &RANKING_HEADER,
            own.iter().map(|&i| result.ranking_row(i, best)),
            &format!("{NOTE} {PLUG_IN_NOTE} {}", result.method_notes().join(" ")),
        ));
    }
    verdict.extend(
        result
            .cells
            .iter()
            .filter_map(|cell| Some(format!("{} failed: {}", cell.learner, cell.error.as_ref()?))),
    );
    if let missing @ 1.. = result.count(CellState::Missing) {
        verdict.push(format!("{missing} of {} cells have not run yet.", result.cells.len()));
    }
    let title = format!(
        "{}: {} samples for every estimate, {} replicas",
        text(&options.name),
        grouped(options.samples),
        grouped(options.replicas as u64)
    );
    Page {
        title,
        verdict,
        warnings: result.warnings.clone(),
        tables,
        version: result.version.clone(),
        command: command::compare(result),
    }
}

fn described(result: &Comparison, row: &Row) -> String {
    let estimator = match row.estimator {
        Estimator::Last => "last iterate",
        Estimator::PlugIn => "plug-in",
        Estimator::Full => "full average",
        Estimator::Extrapolated if !row.exponents.is_empty() => "extrapolation",
        Estimator::Tail | Estimator::Extrapolated => "tail average",
    };
    let policy = if result.options.policies.len() > 1 {
        format!(" under {}", text(&row.learner.policy))
    } else {
        String::new()
    };
    format!(
        "{}{policy} ({estimator}, step size {})",
        text(&row.learner.algorithm),
        text(&row.step_size)
    )
}

/// `own` are the rows of one environment. The runner-up is another learner, if there is one.
fn winner(result: &Comparison, own: &[usize]) -> String {
    let best = &result.rows[own[0]];
    let mut said = format!(
        "On {}, {} comes nearest its own fixed point, with an RMSE of {}",
        text(&best.learner.env),
        described(result, best),
        significant(best.metrics.rmse.value, 3)
    );
    said += if best.is_flagged { ", but has a warning." } else { "." };
    let Some(&second) =
        own.iter().find(|&&i| result.rows[i].learner != best.learner).or(own.get(1))
    else {
        return said;
    };
    let behind = result.difference(second, own[0]);
    let judgement = match behind.and_then(|difference| difference.metrics.rmse.lower) {
        Some(lower) if lower > 0.0 => "which is clearly behind",
        Some(_) => "which is within the noise of that",
        None => "and one replica cannot tell them apart",
    };
    format!(
        "{said} Next is {} with {}, {judgement}.",
        described(result, &result.rows[second]),
        significant(result.rows[second].metrics.rmse.value, 3)
    )
}
