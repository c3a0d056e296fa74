//! Replicas, from stop to stop.

use std::ops::ControlFlow;

use super::learners::Learners;
use super::track::History;
use super::{Schedule, Simulator, Tick};
use crate::sa::Stream;
use crate::td::rows::entries_of_cells;

/// Steps between ticks: a few milliseconds, so that ticks cost nothing and stopping is prompt.
const BATCH: u64 = 1 << 18;

impl Simulator<'_> {
    /// For each replica, one track for each rate; or `None` if `tick` stopped them. A replica's tracks do not depend
    /// on its company.
    pub fn replicas(
        &self,
        schedule: &Schedule<'_>,
        streams: &[Stream],
        tick: Tick<'_>,
    ) -> Option<Vec<Vec<History>>> {
        let mut stops = schedule.stops.to_vec();
        stops.sort_unstable();
        stops.dedup();
        // Constant step sizes have faster paths than decaying ones, so they go apart.
        let groups = schedule
            .rates
            .chunk_by(|a, b| a.constant().is_some() == b.constant().is_some())
            .flat_map(|rates| rates.chunks(self.group_size()));
        let mut replicas = vec![Vec::new(); streams.len()];
        for rates in groups {
            let schedule = Schedule { rates, stops: &stops, ..*schedule };
            let together = (streams.len() > 1).then(|| self.fastest(&schedule, streams));
            if let Some(mut together) = together.flatten() {
                let mut tracks = self
                    .follow(&mut *together, streams.len() * rates.len(), &schedule, tick)?
                    .into_iter();
                replicas.iter_mut().for_each(|own| own.extend(tracks.by_ref().take(rates.len())));
                continue;
            }
            for (own, stream) in replicas.iter_mut().zip(streams) {
                own.extend(self.follow(
                    &mut *self.learners(&schedule, stream),
                    rates.len(),
                    &schedule,
                    tick,
                )?);
            }
        }
        Some(replicas)
    }

    /// The schedule's stops ascend.
    fn follow(
        &self,
        learners: &mut dyn Learners,
        lanes: usize,
        &Schedule { stops, snapshots, .. }: &Schedule<'_>,
        tick: Tick<'_>,
    ) -> Option<Vec<History>> {
        let tables = self.problem.algorithm.tables();
        let entry_of: Vec<usize> = entries_of_cells(&self.problem.dynamics, tables).collect();
        let mut tracks = vec![History::default(); lanes];
        let (mut done, mut reported, mut snapshots) = (0, 0, snapshots.iter().peekable());
        for &stop in stops.iter().filter(|&&stop| stop > 0) {
            let start = done;
            while done < stop {
                let steps =
                    (snapshots.peek().map_or(stop, |&&glance| glance.min(stop)) - done).min(BATCH);
                learners.advance(steps, stop - done);
                done += steps;
                if snapshots.next_if_eq(&&done).is_some() {
                    for (lane, track) in tracks.iter_mut().enumerate() {
                        track.snapshots.push(learners.ledger(lane).glance(
                            (done - start, stop - done),
                            &track.stretches,
                            &entry_of,
                            tables,
                        ));
                    }
                }
                let is_due = done - reported >= BATCH || Some(&done) == stops.last();
                if is_due
                    && tick((done - std::mem::replace(&mut reported, done)) * tracks.len() as u64)
                        == ControlFlow::Break(())
                {
                    return None;
                }
            }
            for (lane, track) in tracks.iter_mut().enumerate() {
                let ledger = learners.ledger(lane);
                track.stretches.push(ledger.stop(start..stop, &entry_of, tables));
                if Some(&stop) == stops.last() {
                    track.episodes = ledger.pen.take().map(|pen| pen.finished).unwrap_or_default();
                }
            }
            learners.reopen();
        }
        Some(tracks)
    }
}
