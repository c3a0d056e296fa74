//! What a [`Check`] says.

use super::{Column, Detail, Section, Sections, Table, entry_columns, text};
use crate::report::number::{optional, significant, value};
use crate::study::Check;

/// Q* of a model up to this size fits on a screen.
const SHOWN_ENTRIES: usize = 20;

impl Sections for Check {
    fn sections(&self, detail: Detail) -> Vec<Section> {
        let facts = Section::Answer(vec![
            format!("{} is a valid environment.", text(&self.env)),
            format!("  discount             {}", self.discount),
            format!(
                "  non-terminal states  {} ({} reachable)",
                self.states.len(),
                self.reachable_states
            ),
            format!("  entries              {}", self.entries.len()),
            format!("  V* at the start      {}", significant(self.start_value, 8)),
            format!("  states with a tie    {}", self.tied_states),
            format!("  smallest other gap   {}", optional(self.smallest_gap, 3)),
        ]);
        if self.entries.len() > SHOWN_ENTRIES && detail == Detail::Brief {
            return vec![
                facts,
                Section::Remarks(vec!["--all shows Q* for every entry.".to_owned()]),
            ];
        }
        let all: Vec<usize> = (0..self.entries.len()).collect();
        let mut columns = entry_columns(&self.entries, &self.status, &all);
        columns.push(Column::numbers("Q*", self.fixed_point.iter().map(|&q| value(q))));
        vec![facts, Section::Table(Table::new("Optimal values", columns))]
    }
}
