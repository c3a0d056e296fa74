//! Each result's `Display` is its answer and one small table. The alternate form, `{:#}`, has all its sections.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use crate::report::origin::AnyEstimates;
use crate::report::sections::{Detail, Section, Sections, Table};
use crate::study::{Check, Comparison, EstimateResult, ModelRun, Prediction, RunResult};

macro_rules! display {
    ($($result:ty as $shown:ty),+) => {$(
        impl fmt::Display for $result {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let detail = if f.alternate() { Detail::All } else { Detail::Brief };
                f.write_str(&text(<$shown>::sections(self, detail)))
            }
        }
    )+};
}

display!(RunResult as AnyEstimates, EstimateResult as AnyEstimates, ModelRun as AnyEstimates);
display!(Prediction as Self, Comparison as Self, Check as Self);

fn text(sections: Vec<Section>) -> String {
    let mut paragraphs = Vec::new();
    for section in sections {
        paragraphs.push(match section {
            Section::Answer(lines) | Section::Remarks(lines) => lines.join("\n"),
            Section::Table(table) => aligned(&table),
        });
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

fn aligned(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_preset(presets::NOTHING).set_header(table.columns.iter().map(|column| &column.title));
    grid.add_rows((0..table.rows()).map(|row| table.cells(row)));
    for (own, column) in grid.column_iter_mut().zip(&table.columns) {
        own.set_padding((2, 0));
        own.set_cell_alignment(if column.is_number {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    let notes: String = table.notes.iter().map(|note| format!("\n  {note}")).collect();
    format!("{}\n{}{notes}", table.heading, grid.trim_fmt())
}
