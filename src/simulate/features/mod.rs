//! The engine for linear features: θ += α δ φ(s, a). It spends its random numbers as the other engines do, so one feature for each
//! entry gives a table's trajectory.

mod independent;
mod shared;

use super::engine::{MdpLearners, Task};
use super::vector::Isa;
use crate::mdp::Features;
use crate::sa::Stream;
use crate::td::QDependence;
use independent::Independent;
pub(super) use independent::Layout;
use shared::Shared;

/// Four trajectories keep a processor busy.
pub(super) fn replicas_at_once(task: Task<'_>) -> usize {
    if task.problem.has_shared_trajectory() {
        4
    } else {
        4usize.div_ceil(task.schedule.rates.len())
    }
}

pub(super) fn start<'a>(
    task: Task<'a>,
    features: &'a Features,
    isa: impl Isa,
    streams: &[Stream],
) -> Box<dyn MdpLearners + 'a> {
    if task.problem.q_dependence() == QDependence::None
        || task.problem.algorithm.is_averaged_greedy()
    {
        Box::new(Shared::new(task, features, isa, streams))
    } else {
        Box::new(Independent::new(task, features, isa, streams))
    }
}
