//! The fast engine. It runs several learners side by side, because a single one leaves the processor waiting for its own
//! last result, and it avoids branches that depend on a draw, because no processor can foresee those.
//!
//! Each loop is compiled once for each instruction set and width of a row.

mod averaged;
mod independent;
mod layout;
mod learner;
mod shared;
mod tables;
mod team;
mod updates;
mod usual;

use super::engine::{MdpLearners, Task};
use super::vector::{F64x4, Isa};
use crate::sa::Stream;
use averaged::Averaged;
use independent::Independent;
use layout::Vectors;
use shared::Shared;

/// How many replicas are best taken at once: enough to keep a processor busy while each learner waits for its last result.
/// More only crowd the caches. The numbers are the fastest that were measured.
pub(super) fn replicas_at_once(task: Task<'_>, is_shared: bool) -> usize {
    /// Learners and their histories take some 80 bytes a coordinate, so this is 130 MB for each thread.
    const MAX_COORDINATES: usize = 1_600_000;
    let levels = task.schedule.rates.len();
    let coordinates = task.problem.algorithm.tables() * task.schedule.table.len();
    let learners = match (is_shared, task.sampler.is_large()) {
        (true, false) if task.problem.algorithm.is_averaged_greedy() => levels,
        (true, false) => 2 * levels,
        (true, true) => 4 * levels,
        _ if usual::usual_policy(task).is_some() => usual::group_size(levels),
        (false, false) => 8,
        (false, true) => 16,
    };
    learners.min((MAX_COORDINATES / coordinates).max(4)).div_ceil(levels)
}

/// With one trajectory for each replica if it `is_shared`, and else one for each replica and step size.
pub(super) fn start<'a, I: Isa>(
    task: Task<'a>,
    is_shared: bool,
    isa: I,
    streams: &[Stream],
) -> Box<dyn MdpLearners + 'a> {
    if I::IS_COMMON {
        match (is_shared, task.problem.dynamics.widest_row()) {
            (true, ..=4) => return start_shared::<[F64x4; 4]>(task, isa, streams),
            (true, 5..=8) => return start_shared::<[F64x4; 8]>(task, isa, streams),
            (false, ..=4) => {
                return Box::new(Independent::<[F64x4; 1], I>::new(task, isa, streams));
            }
            (false, 5..=8) => {
                return Box::new(Independent::<[F64x4; 2], I>::new(task, isa, streams));
            }
            _ => {}
        }
    }
    if is_shared {
        start_shared::<Box<[F64x4]>>(task, isa, streams)
    } else {
        Box::new(Independent::<Box<[F64x4]>, I>::new(task, isa, streams))
    }
}

fn start_shared<'a, V: Vectors>(
    task: Task<'a>,
    isa: impl Isa,
    streams: &[Stream],
) -> Box<dyn MdpLearners + 'a> {
    if task.problem.algorithm.is_averaged_greedy() {
        Box::new(Averaged::<V, _>::new(task, isa, streams))
    } else {
        Box::new(Shared::<V, _>::new(task, isa, streams))
    }
}
