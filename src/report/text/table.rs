//! Tables of entries.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

/// A table of up to this many entries is shown whole; of a larger one, the worst `WORST`.
const WHOLE: usize = 8;
const WORST: usize = 5;

/// Writes aligned columns: the first `labels` to the left, and the numbers after them to the right.
pub(in crate::report) fn write_table(
    f: &mut fmt::Formatter<'_>,
    labels: usize,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> fmt::Result {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows);
    for (i, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        column.set_cell_alignment(if i < labels {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    writeln!(f, "{}", table.trim_fmt())
}

/// A name from a user's file, with anything that a terminal would act on made visible.
pub(in crate::report) fn text(name: &str) -> String {
    let escape = |c: char| {
        if matches!(c, '"' | '\'' | '\\') { c.to_string() } else { c.escape_debug().to_string() }
    };
    name.chars().map(escape).collect()
}

pub(in crate::report) fn entry_name((state, action): &(String, String)) -> String {
    format!("{}/{}", text(state), text(action))
}

/// The entries to show, in their own order if that is all of them, and else the worst first.
pub(in crate::report) fn select(
    f: &fmt::Formatter<'_>,
    entries: usize,
    worse_first: impl FnMut(&usize, &usize) -> std::cmp::Ordering,
) -> Vec<usize> {
    let mut shown: Vec<usize> = (0..entries).collect();
    if entries > WHOLE && !f.alternate() {
        shown.sort_by(worse_first);
        shown.truncate(WORST);
    }
    shown
}

/// Says which entries were chosen, if any were left out.
pub(in crate::report) fn write_selection(
    f: &mut fmt::Formatter<'_>,
    shown: usize,
    entries: usize,
    which: &str,
) -> fmt::Result {
    if shown < entries {
        writeln!(
            f,
            "  Shown: the {shown} of {entries} entries with {which}. --all shows every one."
        )?;
    }
    Ok(())
}
