//! What a result says, as one list of sections. The terminal, the web page and LaTeX each render it.

mod check;
mod compare;
mod estimates;
mod predict;
mod ranking;
mod recommendation;
mod summary;

use crate::linalg::sort_by_number;
use crate::study::Status;

/// A table of up to this many entries is shown whole in brief; of a larger one, the `WORST`.
const WHOLE: usize = 8;
const WORST: usize = 5;

/// How much the reader wants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// The answer, and one small table.
    Brief,
    /// All that there is.
    All,
    /// The same, less what the pictures show better.
    Page,
    /// The tables that a paper has room for.
    Paper,
}

pub(super) trait Sections {
    /// The answer comes first.
    fn sections(&self, detail: Detail) -> Vec<Section>;
}

pub(super) enum Section {
    /// The verdict, a sentence to a line.
    Answer(Vec<String>),
    Table(Table),
    Remarks(Vec<String>),
}

#[derive(Default)]
pub(super) struct Table {
    pub heading: String,
    pub columns: Vec<Column>,
    /// The rows that have a mark, which a note explains.
    pub marked: Vec<usize>,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub(super) struct Column {
    pub title: String,
    /// By row.
    pub cells: Vec<String>,
    /// By row: what stands below the cell. Empty if nothing does.
    pub details: Vec<String>,
    /// Numbers stand to the right.
    pub is_number: bool,
    /// The rows that are the best.
    pub best: Vec<usize>,
}

impl Column {
    fn labels(title: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Self {
        Self { title: title.into(), cells: cells.into_iter().collect(), ..Self::default() }
    }

    fn numbers(title: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Self {
        Self { is_number: true, ..Self::labels(title, cells) }
    }

    /// The cell of every row, if there are several rows and all have the same.
    fn constant(&self) -> Option<&str> {
        let (first, others) = self.cells.split_first()?;
        (!others.is_empty() && others.iter().all(|cell| cell == first)).then_some(first)
    }
}

impl Table {
    /// A column that is empty is left out, and a label that all rows share is said once.
    fn new(heading: impl Into<String>, columns: Vec<Column>) -> Self {
        let mut table = Self { heading: heading.into(), ..Self::default() };
        let mut shared = Vec::new();
        for column in columns {
            if column.cells.iter().all(|cell| cell == super::number::MISSING) {
                continue;
            }
            match column.constant() {
                Some(label) if !column.is_number => {
                    shared.push(format!("{} {label}", column.title))
                }
                _ => table.columns.push(column),
            }
        }
        if !shared.is_empty() {
            table.notes.push(format!("In every row: {}.", shared.join("; ")));
        }
        table
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// One row. Its mark, if it has one, follows its last label, and a detail follows a line break.
    pub fn cells(&self, row: usize) -> Vec<String> {
        let cell = |column: &Column| match column.details.get(row) {
            Some(detail) => format!("{}\n{detail}", column.cells[row]),
            None => column.cells[row].clone(),
        };
        let mut cells: Vec<String> = self.columns.iter().map(cell).collect();
        if self.marked.contains(&row) {
            cells[self.columns.iter().rposition(|column| !column.is_number).unwrap_or(0)] += " †";
        }
        cells
    }

    fn has(&self, title: &str) -> bool {
        self.columns.iter().any(|column| column.title == title)
    }
}

/// A name from a user's file, with anything that a terminal would act on made visible.
pub(super) fn text(name: &str) -> String {
    let escape = |c: char| {
        if matches!(c, '"' | '\'' | '\\') { c.to_string() } else { c.escape_debug().to_string() }
    };
    name.chars().map(escape).collect()
}

/// The names of the `shown` entries, and their statuses unless they are all ok, or all entries have the same.
fn entry_columns(entries: &[(String, String)], status: &[Status], shown: &[usize]) -> Vec<Column> {
    let name = |&i: &usize| format!("{}/{}", text(&entries[i].0), text(&entries[i].1));
    let mut columns = vec![Column::labels("entry", shown.iter().map(name))];
    if shown.iter().any(|&i| status[i] != Status::Ok) && status.iter().any(|&own| own != status[0])
    {
        columns.push(Column::labels("status", shown.iter().map(|&i| status[i].to_string())));
    }
    columns
}

/// The entries to show. A short table and `--all` keep their order. Otherwise those that are ok come first, because only their
/// error is bias, and then those of the largest `size`.
fn shown_entries(status: &[Status], detail: Detail, size: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut shown: Vec<usize> = (0..status.len()).collect();
    if status.len() > WHOLE && detail != Detail::All {
        sort_by_number(&mut shown, |&entry| -size(entry));
        sort_by_number(&mut shown, |&entry| f64::from(status[entry] != Status::Ok));
        if detail == Detail::Brief {
            shown.truncate(WORST);
        }
    }
    shown
}

/// The last line of a brief text, with what `--all` adds to the entries that are `shown`.
fn where_the_rest_is(shown: usize, entries: usize, more: &str) -> Section {
    Section::Remarks(vec![if shown < entries {
        format!("--all shows all {entries} entries, and {more}.")
    } else {
        format!("--all shows {more}, and --out DIR writes a report with pictures.")
    }])
}

/// The `vectors` of weights that a result has, with their titles.
fn weights_table(vectors: &[(&str, &[f64])]) -> Option<Section> {
    let count = vectors.iter().map(|(_, vector)| vector.len()).max().filter(|&count| count > 0)?;
    let mut columns =
        vec![Column::labels("feature", (0..count).map(|feature| feature.to_string()))];
    for (title, vector) in vectors.iter().filter(|(_, vector)| vector.len() == count) {
        /// Of the largest weight.
        const ROUNDING: f64 = 1e-10;
        let least = ROUNDING * crate::linalg::sup_norm(vector.iter().copied());
        let shown = |&weight: &f64| {
            super::number::significant(if weight.abs() < least { 0.0 } else { weight }, 5)
        };
        columns.push(Column::numbers(*title, vector.iter().map(shown)));
    }
    Some(Section::Table(Table::new("Weights", columns)))
}
