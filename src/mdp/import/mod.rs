//! Other formats: transition lists and NumPy arrays. Each is read into a [`RawMdp`]. Also logs of observed
//! transitions, which are read piece by piece.

mod arrays;
mod axes;
mod columns;
mod features;
mod fields;
mod lines;
mod log;
mod log_arrays;
mod log_columns;
mod log_episodes;
mod log_file;
mod log_limits;
mod log_order;
mod log_resets;
mod log_rows;
mod log_summary;
mod memory;
mod names;
mod npy;
mod npz;
mod number;
mod other_formats;
mod pieces;
mod raw_mdp;
mod records;
mod respelling;
mod table;
mod terminal;

pub(super) use arrays::read_pair;
pub use features::mdp_with_feature_array;
pub(crate) use log::{Log, LogOptions};
pub use log_arrays::NamedArray;
pub(super) use log_columns::check_is_no_log;
pub use memory::{mdp_from_arrays, mdp_from_transitions};
pub use npy::Array;
pub(super) use npy::MAGIC as NPY_MAGIC;
pub(super) use npz::{MAGIC as ZIP_MAGIC, read_archive};
pub(super) use other_formats::other_format;
pub(super) use raw_mdp::RawMdp;
pub(super) use records::has_header;
pub(super) use table::read_table;

use super::{MdpError, MdpErrorKind};
use crate::message::{Message, message, option};

const IF_IT_IS_A_LOG: &str =
    "if this is a log of observed transitions and no model, `qbias estimate` reads it";

fn malformed(message: impl Into<Message>) -> MdpError {
    MdpErrorKind::Syntax(message.into()).into()
}

fn wrong_option(name: &str, given: &str, expected: &str) -> MdpError {
    malformed(message![option(name), format!(" is {given:?}, but must be {expected}")])
}

fn needs_option(cause: impl Into<Message>, options: Message) -> MdpError {
    MdpErrorKind::Unsettled(message![cause, "; give ", options]).into()
}

/// What is said of entries that have a reward and no probability.
fn never_paid(entries: &[String]) -> Message {
    let text = format!(
        "Actions whose probabilities are all 0 were taken as unavailable, so the rewards of {} are never paid. To pay one and \
         end the episode, let the action lead with probability 1 to a new state, and name that state in ",
        listed(entries)
    );
    message![text, option("terminal"), "."]
}

/// What is said of the `names` of columns or arrays that are not read, if there are such.
fn were_ignored(what: &str, names: &[impl std::fmt::Debug]) -> Option<Message> {
    (!names.is_empty())
        .then(|| format!("These {what} were taken not to matter: {}.", listed(names)).into())
}

/// What is said of a column or an array of costs.
fn costs_were_negated(name: &str) -> Message {
    format!(
        "{name:?} was taken as costs, which are minimised: each reward is minus the cost, and so Q* is minus the least expected cost."
    ).into()
}

/// What is said of a column or an array of counts.
fn counts_were_divided(name: &str) -> Message {
    format!(
        "{name:?} was taken as counts, and divided by its sum for each state and action. Q* is that of these frequencies, without their sampling error."
    ).into()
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
