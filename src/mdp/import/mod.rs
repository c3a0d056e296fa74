//! Other formats: transition lists and NumPy arrays. Each is read into a [`Listing`].

mod arrays;
mod axes;
mod columns;
mod listing;
mod names;
mod npy;
mod npz;
mod number;
mod records;
mod table;

pub(super) use arrays::read_pair;
pub(super) use listing::Listing;
pub(super) use npy::MAGIC as NPY_MAGIC;
pub(super) use npz::{MAGIC as ZIP_MAGIC, read_archive};
pub(super) use records::has_header;
pub(super) use table::read_table;

use super::{MdpError, MdpErrorKind};

fn malformed(message: impl Into<String>) -> MdpError {
    MdpErrorKind::Syntax(message.into()).into()
}

fn unsettled(cause: impl Into<String>, flag: impl Into<String>) -> MdpError {
    MdpErrorKind::Unsettled { cause: cause.into(), flag: flag.into() }.into()
}

/// `"a", "b" and 3 more`.
fn listed<T: std::fmt::Debug>(items: &[T]) -> String {
    /// Enough for the holes of a small lake.
    const SHOWN: usize = 8;
    let shown: Vec<String> = items.iter().take(SHOWN).map(|item| format!("{item:?}")).collect();
    match items.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
