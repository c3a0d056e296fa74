//! A learner that has hardly left its initial table. The test needs nothing but its averages, so it suits any method and
//! any step size.

use crate::estimate::Summary;
use crate::linalg::l2_norm;
use crate::simulate::Window;
use crate::study::subject::Subject;
use crate::study::{Init, Status, Warning, WarningKind};

/// An average that has moved less than this share of the distance to the fixed point has not learnt it, whatever the cause.
const LEAST_PROGRESS: f64 = 0.5;
/// One that has moved less than this share may just be biased, unless it is still moving on.
const ENOUGH_PROGRESS: f64 = 0.9;
/// The standard errors by which it must be moving on. Noise passes that about once in a thousand.
const SIGNIFICANT: f64 = 3.0;

/// A warning if the learner with these `windows`, one for each replica, is still far from the end of its way.
pub(in crate::study) fn diagnose_progress(
    subject: &Subject<'_>,
    init: Init,
    windows: &[Window],
) -> Option<Warning> {
    let fixed_point = &subject.problem.fixed_point;
    let initial = init.table(fixed_point);
    let entries = Status::Ok.positions_in(&subject.status);
    let mean = Summary::of(windows.iter().map(|window| &window.mean[..])).mean;
    let distance_to = |table: &[f64]| l2_norm(entries.iter().map(|&x| table[x] - initial[x]));
    let progress = distance_to(&mean) / distance_to(fixed_point);

    let outward_drift = |window: &Window| {
        [entries.iter().map(|&x| window.drift.get(x) * (mean[x] - initial[x])).sum::<f64>()]
    };
    let drift = Summary::of(windows.iter().map(outward_drift));
    let is_moving_on = drift.mean[0] > SIGNIFICANT * drift.noise(0);
    let needed = if is_moving_on { ENOUGH_PROGRESS } else { LEAST_PROGRESS };
    (progress < needed).then(|| {
        WarningKind::Unconverged.with_message(format!(
            "The average has moved only {:.0}% of the distance from the initial table to the fixed point. A step size \
             that is larger, or decays more slowly, moves it further.",
            100.0 * progress
        ))
    })
}
