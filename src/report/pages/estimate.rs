//! The page of an estimate from a user's own transitions.

use super::{HtmlTable, Page, said};
use crate::report::number::{grouped, with_error};
use crate::report::text::table::entry_name;
use crate::report::{command, estimates};
use crate::study::EstimateResult;

pub(in crate::report) fn page(result: &EstimateResult) -> Page {
    let verdict = [said(|f| result.write_verdict(f)), said(|f| result.write_statuses(f))];
    Page {
        title: format!("{}, {} transitions", result.title(), grouped(result.options.transitions)),
        verdict: verdict.into_iter().flatten().collect(),
        warnings: result.warnings.clone(),
        tables: vec![entries(result)],
        version: result.version.clone(),
        command: command::estimate(result),
    }
}

fn entries(result: &EstimateResult) -> HtmlTable {
    let level = &result.levels[0];
    let mut order: Vec<usize> = (0..result.entries.len()).collect();
    order.sort_by(|a, b| result.worse_first(a, b));
    let row = |&i: &usize| {
        let mut cells = vec![
            entry_name(&result.entries[i]),
            result.status[i].to_string(),
            with_error(level.bias[i], level.bias_stderr[i]),
        ];
        cells.extend(result.estimates().cells(i));
        cells
    };
    let bias = format!("bias at α = {}", level.alpha);
    let header = [&["entry", "status", &bias], &estimates::HEADER[..]].concat();
    let note = format!(
        "Those that are ok come first, from the largest bias down. The bias is the average less the plug-in estimate, ± one standard error. {}",
        result.estimates().explanation().join(" ")
    );
    HtmlTable::new("Entries", 2, &header, order.iter().map(row), &note)
}
