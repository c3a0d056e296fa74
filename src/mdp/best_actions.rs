//! The best actions of a table.

use std::ops::Range;

/// The entry to play in each state. `None` stands for idling for ever without reward.
pub(super) type DeterministicPolicy = Vec<Option<usize>>;

/// The best and the second-best entry of a state's row; the earlier one wins a tie.
pub(crate) fn best_two(table: &[f64], row: Range<usize>) -> (usize, Option<usize>) {
    let better = |a: usize, b: usize| if table[b] > table[a] { b } else { a };
    let best = row.clone().fold(row.start, better);
    (best, row.filter(|&entry| entry != best).reduce(better))
}
