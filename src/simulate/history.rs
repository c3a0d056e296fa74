//! What a learner leaves behind: averages between the stops of its schedule.

use std::ops::Range;
use std::sync::Arc;

use ndarray::ArrayView2;

use super::episodes::Episode;
use crate::estimate::{Counts, Rounded};
use crate::mdp::TransitionCounts;
use crate::td::Rate;
use crate::td::divergence::has_diverged;

/// A learner's tables, and its sums since the last stop.
#[derive(Default)]
pub(super) struct Totals {
    /// By coordinate.
    pub values: Vec<f64>,
    /// Σ Δₖ (N − k) by coordinate, for the change Δₖ at step k of the N between two stops.
    pub weighted_changes: Vec<f64>,
    /// By entry.
    pub visits: Vec<f64>,
    /// Σ δ* by entry; empty without the control variate.
    pub control_sums: Vec<f64>,
    /// With `averaged-greedy`, the greedy action of each state. Otherwise empty.
    pub greedy_actions: Vec<u32>,
}

/// Turns a learner's totals into its history.
pub(super) struct Averager<'a> {
    rate: Rate,
    /// The entry of each coordinate.
    entry_of: &'a [usize],
    /// The value of each coordinate at the last stop.
    at_last_stop: Vec<f64>,
    pub history: History,
}

impl<'a> Averager<'a> {
    /// For a learner whose coordinates start at `initial`.
    pub fn new(rate: Rate, entry_of: &'a [usize], initial: Vec<f64>) -> Self {
        Self { rate, entry_of, at_last_stop: initial, history: History::default() }
    }

    /// For each of so many entries, the sum of `term` over its coordinates.
    fn by_entry(&self, entries: usize, term: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; entries];
        for (coordinate, &entry) in self.entry_of.iter().enumerate() {
            sums[entry] += term(coordinate);
        }
        sums
    }

    /// Takes a snapshot, t = `done` steps after the last stop and N − t = `left` before the next:
    /// θ₁ + … + θₜ = t θ₀ + Σ Δₖ (N − k) − (N − t)(θₜ − θ₀).
    pub fn snapshot(&mut self, totals: &Totals, done: u64, left: u64) {
        let Totals { values, weighted_changes, .. } = totals;
        let entries = totals.visits.len();
        let tables = (values.len() / entries) as f64;
        let last = self.by_entry(entries, |coordinate| values[coordinate] / tables);
        let mut sum = self.by_entry(entries, |coordinate| {
            let before = self.at_last_stop[coordinate];
            let overcount = left as f64 * (values[coordinate] - before);
            (done as f64 * before + weighted_changes[coordinate] - overcount) / tables
        });
        for earlier in &self.history.segments {
            for (sum, mean) in sum.iter_mut().zip(&earlier.mean) {
                *sum += earlier.steps as f64 * mean;
            }
        }
        self.history.snapshots.push(Snapshot { last, sum });
    }

    /// Ends a segment of these `steps`.
    pub fn stop(&mut self, totals: Totals, steps: Range<u64>) {
        let Totals { values, weighted_changes, visits, control_sums, greedy_actions } = totals;
        let entries = visits.len();
        let tables = (values.len() / entries) as f64;
        let length = (steps.end - steps.start) as f64;
        let before = &self.at_last_stop;
        let mean = self.by_entry(entries, |coordinate| {
            (before[coordinate] + weighted_changes[coordinate] / length) / tables
        });
        let last = self.by_entry(entries, |coordinate| values[coordinate] / tables);
        let mut innovation = Vec::new();
        if let Rate::Constant(alpha) = self.rate {
            let moved = self
                .by_entry(entries, |coordinate| (values[coordinate] - before[coordinate]) / alpha);
            innovation.extend(control_sums.iter().zip(moved).map(|(sum, moved)| sum - moved));
        }
        self.history.segments.push(Segment {
            steps: steps.end - steps.start,
            stops: steps,
            mean,
            last,
            visits: Counts::of(&visits),
            innovation,
            greedy_actions,
        });
        self.at_last_stop = values;
    }
}

/// One learner between two stops. Vectors are by entry, and values are the mean of the tables.
#[derive(Clone, Debug, PartialEq)]
struct Segment {
    stops: Range<u64>,
    /// The steps between them, whether they count steps or episodes.
    steps: u64,
    mean: Vec<f64>,
    last: Vec<f64>,
    visits: Counts,
    innovation: Vec<f64>,
    /// At its end.
    greedy_actions: Vec<u32>,
}

/// With `averaged-greedy`: the greedy action of each state after some number of steps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GreedyActions {
    pub steps: u64,
    pub by_state: Vec<u32>,
}

/// One learner after some number of steps, by entry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Snapshot {
    pub last: Vec<f64>,
    /// Of all iterates so far.
    pub sum: Vec<f64>,
}

/// One learner at a stop, with sums from its first step on. Vectors are by entry.
#[derive(Clone, Default)]
pub(super) struct Cumulative {
    pub stop: u64,
    pub steps: u64,
    pub last: Vec<f64>,
    /// Of the iterates.
    pub sum: Vec<f64>,
    pub visits: Vec<f64>,
    pub greedy_actions: Vec<u32>,
}

/// One learner's whole run. Every step number that is asked of it must be 0 or a stop.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    pub snapshots: Vec<Snapshot>,
    segments: Vec<Segment>,
    pub episodes: Vec<Episode>,
    /// At each counted stop, in ascending order; empty but for the first rate.
    pub transitions: Vec<TransitionCounts>,
    /// Whether it is empty, because an episode of a budget in episodes did not end.
    pub has_endless_episode: bool,
}

/// What one replica saw at one step size while it averaged, entry by entry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Window {
    /// θ̄.
    pub mean: Arc<[f64]>,
    /// The average over the second half of the window, less that over the first. A run empties it after its assessment.
    pub drift: Rounded,
    pub visits: Counts,
    /// The visits before the window began.
    pub burn_in_visits: Counts,
    /// Σ δ* − (θ_N − θ₀)/α, for the control variate; empty without it.
    pub innovation: Vec<f64>,
    /// With `averaged-greedy`: at the window's start, unless that is step 0, at its middle and at its end.
    pub greedy_actions: Vec<GreedyActions>,
}

impl Window {
    /// The stops that [`History::window`] needs.
    pub fn stops(burn_in: u64, steps: u64) -> [u64; 3] {
        [burn_in, burn_in + steps / 2, burn_in + steps]
    }
}

impl History {
    /// Of a learner that ran elsewhere, from its last iterate and the mean of all its iterates at each of the `stops`.
    pub fn of_iterates(
        stops: &[u64],
        last: ArrayView2<'_, f64>,
        means: ArrayView2<'_, f64>,
    ) -> Self {
        let at_stop = |(index, &stop): (usize, &u64)| Cumulative {
            stop,
            steps: stop,
            last: last.row(index).to_vec(),
            sum: (&means.row(index) * stop as f64).to_vec(),
            visits: vec![0.0; means.ncols()],
            greedy_actions: Vec::new(),
        };
        Self::of_cumulative(stops.iter().enumerate().map(at_stop).collect())
    }

    /// From the sums at each stop, in ascending order.
    pub(super) fn of_cumulative(at_stops: Vec<Cumulative>) -> Self {
        let mut history = Self::default();
        let zeros = vec![0.0; at_stops.first().map_or(0, |first| first.last.len())];
        let mut earlier = Cumulative { sum: zeros.clone(), visits: zeros, ..Cumulative::default() };
        for later in at_stops {
            let steps = later.steps - earlier.steps;
            let visits: Vec<f64> =
                later.visits.iter().zip(&earlier.visits).map(|(a, b)| a - b).collect();
            history.segments.push(Segment {
                stops: earlier.stop..later.stop,
                steps,
                mean: later
                    .sum
                    .iter()
                    .zip(&earlier.sum)
                    .map(|(a, b)| (a - b) / steps as f64)
                    .collect(),
                last: later.last.clone(),
                visits: Counts::of(&visits),
                innovation: Vec::new(),
                greedy_actions: later.greedy_actions.clone(),
            });
            earlier = later;
        }
        history
    }

    pub(super) fn of_endless_episode() -> Self {
        Self { has_endless_episode: true, ..Self::default() }
    }

    fn segments_within(&self, stops: Range<u64>) -> impl Iterator<Item = &Segment> {
        self.segments
            .iter()
            .filter(move |own| stops.start <= own.stops.start && own.stops.end <= stops.end)
    }

    /// The steps between two stops.
    pub fn steps_within(&self, stops: Range<u64>) -> u64 {
        self.segments_within(stops).map(|segment| segment.steps).sum()
    }

    /// Whether some value became NaN or grew without bound.
    pub fn has_diverged(&self) -> bool {
        self.segments.iter().any(|segment| has_diverged(&segment.mean))
    }

    /// The largest size of an average between two stops.
    pub(super) fn largest_mean(&self) -> f64 {
        crate::linalg::sup_norm(
            self.segments.iter().flat_map(|segment| segment.mean.iter().copied()),
        )
    }

    /// Σ weight · vector over the segments within `steps`.
    fn sum(&self, steps: Range<u64>, term: impl Fn(&Segment) -> (f64, &[f64])) -> Vec<f64> {
        let mut sum = vec![0.0; self.segments.first().map_or(0, |first| term(first).1.len())];
        for segment in self.segments_within(steps) {
            let (weight, vector) = term(segment);
            for (sum, x) in sum.iter_mut().zip(vector) {
                *sum += weight * x;
            }
        }
        sum
    }

    fn visits(&self, steps: Range<u64>) -> Counts {
        let mut sums = vec![0.0; self.segments.first().map_or(0, |first| first.mean.len())];
        for segment in self.segments_within(steps) {
            for (entry, sum) in sums.iter_mut().enumerate() {
                *sum += segment.visits.get(entry);
            }
        }
        Counts::of(&sums)
    }

    /// The mean of the iterates after `steps.start` and up to `steps.end`.
    pub fn mean(&self, steps: Range<u64>) -> Vec<f64> {
        let length = self.steps_within(steps.clone()) as f64;
        self.sum(steps, |segment| (segment.steps as f64 / length, &segment.mean))
    }

    /// The iterate after so many steps.
    pub fn last(&self, steps: u64) -> Vec<f64> {
        self.sum(0..steps, |segment| (f64::from(segment.stops.end == steps), &segment.last))
    }

    pub fn window(&self, burn_in: u64, steps: u64) -> Window {
        let [start, middle, end] = Window::stops(burn_in, steps);
        let early = self.mean(if middle > start { start..middle } else { start..end });
        let late = self.mean(middle..end);
        let mut greedy_actions = Vec::new();
        for Segment { stops, greedy_actions: by_state, .. } in &self.segments {
            if [start, middle, end].contains(&stops.end) && !by_state.is_empty() {
                let steps = self.steps_within(0..stops.end);
                greedy_actions.push(GreedyActions { steps, by_state: by_state.clone() });
            }
        }
        Window {
            mean: self.mean(start..end).into(),
            drift: Rounded::of(late.iter().zip(early).map(|(late, early)| late - early)),
            visits: self.visits(start..end),
            burn_in_visits: self.visits(0..start),
            innovation: self.sum(start..end, |segment| (1.0, &segment.innovation)),
            greedy_actions,
        }
    }
}
