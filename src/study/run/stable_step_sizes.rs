//! Default step sizes with linear features, where too large a one makes the weights grow without bound.

use std::ops::ControlFlow;

use crate::mdp::Features;
use crate::sa::replica_streams;
use crate::simulate::{EpisodeLog, History, Schedule, Simulator};
use crate::td::{Problem, Rate};

/// The candidates, in ratio 2.
const CANDIDATES: i32 = 8;
/// The iterate is looked at so many times, and this many steps apart: some hundredths of a second.
const LOOKS: u64 = 400;
const STEPS_BETWEEN: u64 = 250;
/// Each look keeps 16 bytes for each entry and candidate, so a large model gets fewer.
const MAX_VALUES: u64 = 1_000_000;
/// The variance of the iterates goes like α/(1 − α/α₀) below the limit α₀. Doubling α then triples it at half of that limit.
const MAX_GROWTH: f64 = 3.0;

/// The power of two by which a table's step sizes are multiplied for these features. An update moves an entry's own value by
/// α‖φ‖² δ.
pub(in crate::study) fn length_factor(features: &Features) -> f64 {
    /// The largest default is then 0.8, and a step size is at most 1.
    const MOST: f64 = 2.0;
    (-features.largest_squared_length().log2().round()).exp2().min(MOST)
}

/// `largest`, halved until a short run from the fixed point shows it to be well inside the stable range.
pub(super) fn stable_step_size(problem: &Problem<'_>, largest: f64) -> f64 {
    let rates: Vec<Rate> =
        (1 - CANDIDATES..=0).map(|power| Rate::Constant(largest * 2f64.powi(power))).collect();
    let looks = (MAX_VALUES / problem.fixed_point.len() as u64).clamp(1, LOOKS);
    let snapshots: Vec<u64> =
        (1..=looks).map(|look| look * LOOKS * STEPS_BETWEEN / looks).collect();
    let schedule = Schedule {
        rates: &rates,
        leaders: &[],
        table: &problem.fixed_point,
        table_sd: 0.0,
        in_episodes: false,
        stops: &[LOOKS * STEPS_BETWEEN],
        snapshots: &snapshots,
        counted_stops: &[],
        episode_log: EpisodeLog::default(),
    };
    let replicas = Simulator::new(problem)
        .replicas(&schedule, &replica_streams(0, 1), &|_| ControlFlow::Continue(()));
    let Some(histories) = replicas.and_then(|mut replicas| replicas.pop()) else { return largest };
    // Without noise the iterates stay within rounding of the fixed point, unless they are unstable.
    let rounding = f64::EPSILON * problem.fixed_point.iter().map(|q| q * q).sum::<f64>();
    let spread = |history: &History| {
        let errors =
            history.snapshots.iter().flat_map(|look| look.last.iter().zip(&problem.fixed_point));
        errors.map(|(q, fixed)| (q - fixed).powi(2)).sum::<f64>() + rounding
    };
    let spreads: Vec<f64> = histories.iter().map(spread).collect();
    let is_stable = |level: &usize| {
        spreads[*level].is_finite() && spreads[*level] <= MAX_GROWTH * spreads[level - 1]
    };
    let level = (1..spreads.len()).rev().find(is_stable).unwrap_or(0);
    rates[level].constant().unwrap_or(largest)
}
