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
    /// For each thread. A learner with its history takes some 80 bytes a coordinate, and a counter 32 or 6 a slot.
    const MAX_BYTES: usize = 1 << 28;
    let levels = task.schedule.rates.len();
    let coordinates = task.problem.algorithm.tables() * task.schedule.table.len();
    let counter = task.sampler.slots() * if task.sampler.needs.has_noise() { 32 } else { 6 };
    let learners = match (is_shared, task.sampler.is_large()) {
        (true, false) if task.problem.algorithm.is_averaged_greedy() => levels,
        (true, is_large) => levels * if is_large { 4 } else { 2 },
        _ if usual::usual_policy(task).is_some() => usual::group_size(levels),
        (false, false) => 8,
        (false, true) => 16,
    };
    learners.div_ceil(levels).min(MAX_BYTES / (80 * levels * coordinates + counter)).max(1)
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
