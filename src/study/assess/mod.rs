//! The one path from averages to an estimate with its statuses and warnings.
//!
//! Runs, comparisons, streams, generic recursions and bare tables all take it. They differ only in their [`AveragesSource`]: in what
//! they know beside the averages.

mod averages;
mod bare;
mod fallback;
mod source;
mod verdict;
mod warnings;

pub(super) use averages::{Averages, NEGLIGIBLE};
pub(super) use bare::BareAverages;
pub(super) use source::{AveragesSource, VisitCheck};
pub use verdict::Verdict;

use super::plug_in::MIN_VISITS;
use super::{PlugIn, Status, Warning};
use crate::estimate::{EstimateError, Extrapolated, Extrapolation, extrapolate_judging};
use warnings::EstimateCheck;

pub(super) struct Assessment {
    pub extrapolated: Extrapolated,
    pub plug_in: Option<PlugIn>,
    pub status: Vec<Status>,
    /// `None` if the fixed point is unknown, or no entry is ok.
    pub verdict: Option<Verdict>,
    /// The entries that are ok, and whose interval the known fixed point shows to be wrong.
    pub missed: Vec<usize>,
    /// The warnings about the entries that are not ok.
    pub status_warnings: Vec<Warning>,
    /// The warnings about the estimates.
    pub estimate_warnings: Vec<Warning>,
}

/// Screens the entries, extrapolates, measures the remainder, and diagnoses what went wrong.
pub(super) fn assess(
    averages: &Averages,
    how: &Extrapolation,
    source: &impl AveragesSource,
) -> Result<Assessment, EstimateError> {
    let plug_in = source.plug_in();
    let mut visit_check = source.check_visits();
    for (entry, is_drifting) in averages.drifting().into_iter().enumerate() {
        if is_drifting && visit_check.status[entry] == Status::Ok {
            visit_check.status[entry] = Status::Unconverged;
        }
    }
    let judged = Status::Ok.positions_in(&visit_check.status);
    let (mut extrapolated, doubts) = extrapolate_judging(&averages.samples, how, &judged)?;
    if let Some(plug_in) = plug_in {
        extrapolated.measure_remainder(averages.means.len(), |entry| plug_in.interval(entry));
        if source.expects_intervals() {
            mark_entries_without_interval(plug_in, &mut visit_check.status);
        }
    }

    // Up to here only the samples were used. From here on a model may be, and the estimates no longer change.
    let (status, status_warnings) = source.diagnose(visit_check);
    let mut plug_in = plug_in.cloned();
    for (entry, status) in status.iter().enumerate() {
        if !status.has_bias() {
            extrapolated.drop_interval(entry);
        }
        // The samples cannot show an outcome that was never drawn, or a second fixed point.
        if let (Some(plug_in), Status::RareOutcome | Status::NotUnique | Status::NoFixedPoint) =
            (&mut plug_in, status)
        {
            plug_in.drop_interval(entry);
        }
    }

    let ok = Status::Ok.positions_in(&status);
    let verdict = source.fixed_point().and_then(|fixed_point| {
        let verdict = Verdict::of(averages, &extrapolated, plug_in.as_ref(), &ok, fixed_point)?;
        let is_noiseless = source.is_noiseless();
        Some(Verdict { is_noiseless, cut: verdict.cut.filter(|_| !is_noiseless), ..verdict })
    });
    let review = EstimateCheck {
        averages,
        how,
        source,
        extrapolated: &extrapolated,
        plug_in: plug_in.as_ref(),
        ok: &ok,
    };
    let missed = review.missed_intervals();
    let estimate_warnings = review.warnings(doubts, &missed);
    Ok(Assessment {
        extrapolated,
        plug_in,
        status,
        verdict,
        missed,
        status_warnings,
        estimate_warnings,
    })
}

/// So that every entry which is ok has an interval.
fn mark_entries_without_interval(plug_in: &PlugIn, status: &mut [Status]) {
    for entry in Status::Ok.positions_in(status) {
        if plug_in.interval(entry).is_none() {
            let is_rare = (plug_in.visits[entry] as f64) < MIN_VISITS;
            status[entry] = if is_rare { Status::RarelyVisited } else { Status::Unconverged };
        }
    }
}
