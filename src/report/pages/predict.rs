//! The page of a prediction.

use super::{HtmlTable, Page, said};
use crate::report::command;
use crate::report::number::significant;
use crate::study::Prediction;

pub(in crate::report) fn page(result: &Prediction) -> Page {
    let smallest = &result.levels[0];
    let size = smallest.bias_norm.map_or_else(
        || "The theory gives no bias here; the warnings say why.".to_owned(),
        |norm| {
            format!(
                "At α = {} the average should settle {} from {} in L2 norm. Nothing was simulated.",
                smallest.alpha,
                significant(norm, 2),
                result.target.in_words()
            )
        },
    );
    let largest = smallest.visible_parts().and_then(|parts| {
        parts
            .into_iter()
            .zip(CAUSES)
            .filter(|(norm, _)| *norm > 0.0)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    });
    let verdict = [
        Some(size),
        largest.map(|(_, cause)| format!("The largest part comes from {cause}.")),
        said(|f| result.write_limit(f)),
        said(|f| result.target.write_distance(f)),
    ];
    let mut order: Vec<usize> = (0..result.entries.len()).collect();
    order.sort_by(|a, b| result.worse_first(a, b));
    let header = result.entry_header();
    let tables = vec![
        HtmlTable::new(
            "Step sizes",
            4,
            &Prediction::LEVEL_HEADER,
            result.levels.iter().map(Prediction::level_row),
            "L2 norms of the predicted bias, and of its parts by cause.",
        ),
        HtmlTable::new(
            "Entries",
            2,
            &header.each_ref().map(String::as_str),
            order.iter().map(|&entry| result.entry_row(entry)),
            "From the largest bias down. ± is the uncertainty of the prediction.",
        ),
    ];
    Page {
        title: result.options.to_string(),
        verdict: verdict.into_iter().flatten().collect(),
        warnings: result.warnings.clone(),
        tables,
        version: result.version.clone(),
        command: command::predict(result),
    }
}

const CAUSES: [&str; 3] = [
    "memory: an update is correlated with where the chain goes next",
    "maximising over noisy values",
    "the policy's dependence on the table",
];
