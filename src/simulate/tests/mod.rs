mod engines;
mod textbook;

use std::ops::ControlFlow;

use super::{History, Schedule, Simulator};
use crate::sa::replica_streams;

/// By replica and rate.
fn histories(simulator: &Simulator<'_>, schedule: &Schedule<'_>, replicas: usize) -> Vec<History> {
    let streams = replica_streams(1, replicas);
    let at_once = if simulator.algorithm().formulas.is_some() {
        simulator.replicas_at_once(schedule)
    } else {
        replicas
    };
    let of_task =
        |streams| simulator.replicas(schedule, streams, &|_| ControlFlow::Continue(())).unwrap();
    streams.chunks(at_once).flat_map(of_task).flatten().collect()
}

fn are_close(first: &[f64], second: &[f64]) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| (a - b).abs() < 1e-9)
}
