//! The page of a comparison.

use super::{HtmlTable, Page};
use crate::report::command;
use crate::report::number::optional;
use crate::report::ranking::{Ranking, estimate_in_words};
use crate::report::ranking_table::RankingTable;
use crate::report::text::table::text;
use crate::study::{CellState, Comparison, Estimator, Row, describe};

/// The winners of a larger sweep are better read from its picture.
const MAX_WINNERS: usize = 12;

pub(in crate::report) fn page(result: &Comparison) -> Page {
    let is_sweep = !result.sweep.is_empty();
    let select = if is_sweep { Ranking::best_of_each_learner } else { Ranking::all };
    let mut verdict = Vec::new();
    let mut tables = Vec::new();
    for (env, rankings) in result.options.envs.iter().zip(result.rankings()) {
        let Some(table) = RankingTable::new(env, &rankings, select) else { continue };
        if rankings.len() <= MAX_WINNERS {
            verdict.extend(rankings.iter().filter_map(winner));
        } else {
            verdict.push(format!(
                "On {}, {} combinations of values were tried.",
                text(env),
                rankings.len()
            ));
        }
        if !is_sweep {
            verdict.extend(rankings.iter().flat_map(Ranking::best_step_sizes));
        }
        let mut notes = table.notes();
        notes.extend(
            result.notes(table.lines.iter().any(|line| line.row.estimator == Estimator::PlugIn)),
        );
        if is_sweep {
            notes.push("Shown is each method's best estimate; results.csv has all.".to_owned());
        }
        tables.push(HtmlTable::new(
            &table.heading,
            table.label_count(),
            &table.header(),
            table.body(),
            &notes.join(" "),
        ));
    }
    for cell in &result.cells {
        verdict
            .extend(cell.error.as_ref().map(|error| format!("{} failed: {error}", cell.learner)));
    }
    if let missing @ 1.. = result.count(CellState::Missing) {
        verdict.push(format!("{missing} of {} cells have not run yet.", result.cells.len()));
    }
    Page {
        title: result.title(),
        verdict,
        warnings: result.warnings.clone(),
        tables,
        version: result.version.clone(),
        command: command::compare(result),
    }
}

/// The runner-up is another learner, if there is one.
fn winner(ranking: &Ranking<'_>) -> Option<String> {
    let result = ranking.comparison;
    let described =
        |row: &Row| format!("{} ({})", ranking.label(&row.learner), estimate_in_words(row));
    let learnt = ranking.learnt();
    let best = &result.rows[*learnt.first()?];
    let mut place = text(&best.learner.env);
    if !ranking.parameters().is_empty() {
        place += &format!(" with {}", text(&describe(ranking.parameters())));
    }
    let metric = result.ranked_metric();
    let error = |row: &Row| optional(row.metrics.get(metric).map(|error| error.value), 3);
    let said = format!(
        "On {place}, with errors from {}, {} has the least {}, {}{}",
        result.reference(),
        described(best),
        metric.title(),
        error(best),
        if best.is_flagged { ", but has a warning." } else { "." }
    );
    let Some(&second) =
        learnt.iter().find(|&&i| result.rows[i].learner != best.learner).or(learnt.get(1))
    else {
        return Some(said);
    };
    let difference = result.difference(second, learnt[0]).and_then(|own| own.metrics.get(metric));
    let judgement = match difference.and_then(|own| own.lower.zip(own.upper)) {
        Some((lower, upper)) if lower > 0.0 || upper < 0.0 => "which clearly differs from that",
        Some(_) => "which is within the noise of that",
        None => "and the replicas cannot tell them apart",
    };
    Some(format!(
        "{said} Next is {} with {}, {judgement}.",
        described(&result.rows[second]),
        error(&result.rows[second])
    ))
}
