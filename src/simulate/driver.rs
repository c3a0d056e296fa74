//! The loop that takes any learners from stop to stop, keeps their running averages, and reports their progress.

use std::ops::ControlFlow;

use super::history::{Averager, History, Totals};
use crate::td::Rate;

/// Is told of each batch of work that is finished, and may stop the rest.
pub(crate) type Report<'a> = &'a dyn Fn(u64) -> ControlFlow<()>;

/// A running engine, with some learners that take their steps together.
pub(super) trait Learners {
    /// Runs from one to `steps` updates, and returns how many. `remaining`, the steps up to the next stop, is the first one's
    /// weight in the average.
    fn advance(&mut self, steps: u64, remaining: f64) -> u64;

    /// Whether they cannot go on.
    fn has_failed(&self) -> bool {
        false
    }

    fn totals(&self, learner: usize) -> Totals;

    /// Sets the sums of all learners to 0, as at a stop.
    fn reset_sums(&mut self);
}

/// What the driver must know of a run. `stops` and `snapshots` are as in a [`Schedule`](super::Schedule).
pub(super) struct Course<'a> {
    /// By learner.
    pub rates: &'a [Rate],
    /// The entry of each coordinate. An entry's value is the mean of its coordinates.
    pub entry_of: &'a [usize],
    pub stops: &'a [u64],
    pub snapshots: &'a [u64],
    /// The steps between reports of progress.
    pub batch: u64,
}

/// The stops after 0, in ascending order.
pub(super) fn sorted(stops: &[u64]) -> Vec<u64> {
    let mut stops: Vec<u64> = stops.iter().copied().filter(|&stop| stop > 0).collect();
    stops.sort_unstable();
    stops.dedup();
    stops
}

/// Runs learners to the last stop, and gives the history of each; or `None` if they failed, or `report` stopped them.
pub(super) fn drive<L: Learners + ?Sized>(
    learners: &mut L,
    course: Course<'_>,
    report: Report<'_>,
    at_stop: &mut dyn FnMut(&L, u64),
) -> Option<Vec<History>> {
    let stops = sorted(course.stops);
    let mut averagers = Vec::new();
    for (learner, &rate) in course.rates.iter().enumerate() {
        averagers.push(Averager::new(rate, course.entry_of, learners.totals(learner).values));
    }

    let mut snapshots = course.snapshots.iter().peekable();
    let mut done = 0;
    let mut reported = 0;
    for &stop in &stops {
        let start = done;
        while done < stop {
            let pause = snapshots.peek().map_or(stop, |&&snapshot| snapshot.min(stop));
            done += learners.advance((pause - done).min(course.batch), (stop - done) as f64);
            if learners.has_failed() {
                return None;
            }
            if snapshots.next_if_eq(&&done).is_some() {
                for (learner, averager) in averagers.iter_mut().enumerate() {
                    averager.snapshot(&learners.totals(learner), done - start, stop - done);
                }
            }
            if done - reported >= course.batch || Some(&done) == stops.last() {
                report((done - reported) * averagers.len() as u64).continue_value()?;
                reported = done;
            }
        }
        for (learner, averager) in averagers.iter_mut().enumerate() {
            averager.stop(learners.totals(learner), start..stop);
        }
        learners.reset_sums();
        at_stop(learners, stop);
    }
    Some(averagers.into_iter().map(|averager| averager.history).collect())
}
