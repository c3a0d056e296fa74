//! The page of a run.

use super::{HtmlTable, Page, said};
use crate::report::command;
use crate::report::estimates;
use crate::report::number::{optional, or_missing, significant, value, with_error};
use crate::report::text::table::entry_name;
use crate::study::{Approximation, Level, RunResult, Status};

pub(in crate::report) fn page(result: &RunResult) -> Page {
    let verdict = [
        size(result),
        said(|f| result.write_verdict(f)),
        said(|f| result.write_plug_in_verdict(f)),
        said(|f| result.write_statuses(f)),
        said(|f| result.write_tolerance(f)),
        said(|f| result.target.write_distance(f)),
    ];
    let level = |level: &Level| {
        let explanation = &level.explanation;
        vec![
            level.alpha.to_string(),
            or_missing(explanation.regime),
            or_missing(explanation.approximation),
            optional(level.bias_norm, 4),
            optional(level.bias_stderr_norm, 2),
            explanation
                .shown_norm(level.predicted_bias_norm, Status::Ok.positions_in(&result.status)),
        ]
    };
    let levels = HtmlTable::new(
        "Step sizes",
        3,
        &["α", "regime", "predicted by", "measured bias", "its noise", "predicted bias"],
        result.levels.iter().map(level),
        "L2 norms over the entries that are ok.",
    );
    Page {
        title: result.options.setting.to_string(),
        verdict: verdict.into_iter().flatten().collect(),
        warnings: result.warnings.clone(),
        tables: vec![levels, entries(result)],
        version: result.version.clone(),
        command: command::run(result),
    }
}

fn size(result: &RunResult) -> Option<String> {
    let level = &result.levels[0];
    let name = result.target.in_words();
    let alpha = level.alpha;
    let norm = level.bias_norm?;
    let theory = if level.explanation.approximation == Some(Approximation::FirstOrder) {
        "the first-order theory"
    } else {
        "the theory"
    };
    let predicted = level
        .predicted_bias_norm
        .map(|norm| format!("; {theory} says {}", significant(norm, 2)))
        .unwrap_or_default();
    // Twice the noise, as for a 95% interval.
    Some(match level.bias_stderr_norm {
        Some(noise) if norm <= 2.0 * noise => format!(
            "At α = {alpha} no bias stands out of the noise, which is {} in L2 norm{predicted}.",
            significant(noise, 2)
        ),
        _ => format!(
            "At α = {alpha} the average settles {} from {name} in L2 norm{predicted}.",
            significant(norm, 3)
        ),
    })
}

fn entries(result: &RunResult) -> HtmlTable {
    let level = &result.levels[0];
    let mut order: Vec<usize> = (0..result.entries.len()).collect();
    order.sort_by(|a, b| result.worse_first(a, b));
    let row = |&i: &usize| {
        let mut cells = vec![
            entry_name(&result.entries[i]),
            result.status[i].to_string(),
            value(result.fixed_point[i]),
            with_error(level.bias[i], level.bias_stderr[i]),
            level.explanation.shown_bias(&level.predicted_bias, i),
        ];
        cells.extend(result.estimates().cells(i));
        cells
    };
    let bias = format!("bias at α = {}", level.alpha);
    let header =
        [&["entry", "status", result.target.name(), &bias, "predicted"], &estimates::HEADER[..]]
            .concat();
    let note = format!(
        "Those that are ok come first, from the largest bias down. ± is one standard error, or a prediction's uncertainty. Quote only entries that are ok. {}",
        result.estimates().explanation().join(" ")
    );
    HtmlTable::new("Entries", 2, &header, order.iter().map(row), &note)
}
