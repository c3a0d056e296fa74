//! A learner that underrates an optimal action, and therefore stops trying it.

use super::STARVATION;
use crate::mdp::best_two;
use crate::simulate::Window;
use crate::study::Status;
use crate::study::run::Pilot;
use crate::study::subject::Subject;

/// The share of replicas that must starve an entry. Fewer may be chance.
const STUCK_SHARE: f64 = 0.25;

/// The optimal entries that a learner at the fixed point would update `enough` times in so many `steps`, but that many of
/// these replicas hardly update and underrate. More steps are then a poor cure.
pub(super) fn starved_entries(
    subject: &Subject<'_>,
    pilot: &Pilot,
    windows: &[Window],
    steps: u64,
    enough: f64,
) -> Vec<usize> {
    let q = &subject.problem.fixed_point;
    let mut starved = Vec::new();
    for row in subject.problem.dynamics.rows() {
        let top = q[best_two(q, row.clone()).0];
        for entry in row {
            let expected = pilot.frequencies[entry] * steps as f64;
            let starving = windows.iter().filter(|window| {
                STARVATION * window.visits.get(entry) < expected && window.mean[entry] < q[entry]
            });
            if subject.status[entry] == Status::Ok
                && q[entry] == top
                && expected >= enough
                && starving.count() as f64 >= STUCK_SHARE * windows.len() as f64
            {
                starved.push(entry);
            }
        }
    }
    starved
}
