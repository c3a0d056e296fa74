//! A short, seeded simulation that a predicted bias is held against. It gives the prediction's uncertainty, and never
//! enters its value.
//!
//! The learners begin at the fixed point. The control variate removes, to first order, both their noise and what is left
//! of that start, so only the noise in each entry has to settle, which takes a few times 1/α updates of the entry.

use std::ops::ControlFlow;

use rayon::prelude::*;

use crate::estimate::Summary;
use crate::linalg::l2_norm;
use crate::sa::replica_streams;
use crate::simulate::{Engine, EpisodeLog, History, Schedule, Simulator, Window, engine_for};
use crate::td::{Problem, QDependence, Rate};
use crate::theory::{Linearised, control_variate};

/// No user is likely to choose it, so a run's measurement is independent of the check.
const SEED: u64 = 0x5eed_c4ec_b1a5;
/// Few long trajectories spend less on the burn-in than many short ones. Their batches give the standard errors.
const REPLICAS: usize = 4;
const BATCHES: u64 = 4;
/// Updates of Q-learning over all replicas and step sizes: half a second on two cores.
const UPDATES: f64 = 6e7;
/// A large model gets this many for each entry and step size, which take about as long as its closure.
const UPDATES_PER_ENTRY: f64 = 1200.0;
/// A first try takes this share of them.
const FIRST_SHARE: f64 = 0.1;
/// It is enough if its noise is at most this share of the bias.
const PRECISE: f64 = 0.01;
/// The standard errors that the uncertainty allows for. With 16 batches, noise exceeds that once in a hundred.
const STANDARD_ERRORS: f64 = 3.0;
/// The measured error counts a tenth more, for the rare outcomes that a short run does not draw.
const MARGIN: f64 = 1.1;
/// An entry's noise has settled after this many times 1/α updates, when its variance is within 2% of its limit.
const SETTLING_TIMES: f64 = 2.0;
/// With fewer than this many times 1/α updates in a batch, an entry's control variate would only add noise to the others.
const LEAST_CONTROLLED_TIMES: f64 = 0.5;
/// A prediction is withheld if its error is more than this share of the bias.
const LARGEST_ERROR: f64 = 0.5;
/// An error below this share of the iterates' noise is that of the closures' integration. It shows where the bias is zero.
const NEGLIGIBLE_ERROR: f64 = 0.01;
/// A measured bias that moves by more than this share of itself between the first batch and the last has not settled.
const LARGEST_DRIFT: f64 = 0.2;

/// The bias at one step size as the check measures it, by entry.
pub(in crate::study) struct MeasuredBias {
    bias: Vec<f64>,
    stderr: Vec<f64>,
    /// Whether the burn-in updated it often enough for its measurement to count.
    is_settled: Vec<bool>,
    /// The last batch less the first, if the bias is clearly still moving; otherwise zero.
    drift: Vec<f64>,
    /// In L2 norm.
    negligible_error: f64,
}

/// One measurement for each of the `alphas`, on the current threads. `None` if `go_on` stopped it, or a learner diverged.
pub(in crate::study) fn measure(
    linearised: &Linearised<'_>,
    alphas: &[f64],
    go_on: &(dyn Fn() -> ControlFlow<()> + Sync),
) -> Option<Vec<MeasuredBias>> {
    let problem = linearised.problem;
    let entries = problem.fixed_point.len();
    if !linearised.movable_entries().contains(&true) {
        let none = |_| MeasuredBias {
            bias: vec![0.0; entries],
            stderr: vec![0.0; entries],
            is_settled: vec![true; entries],
            drift: vec![0.0; entries],
            negligible_error: 0.0,
        };
        return Some(alphas.iter().map(none).collect());
    }
    let affordable = UPDATES / update_cost(problem, alphas.len()) / alphas.len() as f64;
    let needed = UPDATES_PER_ENTRY * entries as f64 / row_cost(problem);
    if FIRST_SHARE * affordable > needed {
        let first = simulate(linearised, alphas, FIRST_SHARE * affordable, go_on)?;
        if first.iter().all(MeasuredBias::is_precise) {
            return Some(first);
        }
    }
    simulate(linearised, alphas, affordable.max(needed), go_on)
}

/// The time of an update over that of Q-learning under ε-greedy, roughly, as docs/speed.md has it. The length of the check
/// may depend on no clock, or its result would.
fn update_cost(problem: &Problem<'_>, step_sizes: usize) -> f64 {
    let mut cost = row_cost(problem);
    // A formula counts as slow in either engine, so that its check has one length.
    if problem.algorithm.method.one_table_formula().is_none()
        && engine_for(problem) == Engine::FastShared
    {
        // One trajectory feeds four step sizes, in about the time of two updates.
        return cost * 2.0 * step_sizes.div_ceil(4) as f64 / step_sizes as f64;
    }
    if !problem.algorithm.is_q_learning() {
        cost *= 5.0;
    }
    if problem.q_dependence() == QDependence::Smooth {
        cost *= 3.0;
    }
    cost
}

/// The part of that which is due to reading a state's values in all tables.
fn row_cost(problem: &Problem<'_>) -> f64 {
    /// A row of up to this many values costs nothing extra.
    const CHEAP_ROW: f64 = 6.0;
    ((problem.dynamics.widest_row() * problem.algorithm.tables()) as f64 / CHEAP_ROW).max(1.0)
}

/// With this many `updates` at each step size, over all replicas. The burn-in is as long as a batch.
fn simulate(
    linearised: &Linearised<'_>,
    alphas: &[f64],
    updates: f64,
    go_on: &(dyn Fn() -> ControlFlow<()> + Sync),
) -> Option<Vec<MeasuredBias>> {
    let problem = linearised.problem;
    let batch = (updates as u64).div_ceil(REPLICAS as u64 * (BATCHES + 1));
    let mut stops = Vec::new();
    for number in 1..=BATCHES {
        stops.extend(Window::stops(number * batch, batch));
    }
    let schedule = Schedule {
        rates: &alphas.iter().copied().map(Rate::Constant).collect::<Vec<_>>(),
        leaders: &[],
        table: &problem.fixed_point,
        table_sd: 0.0,
        in_episodes: false,
        stops: &stops,
        snapshots: &[],
        counted_stops: &[],
        episode_log: EpisodeLog::default(),
    };
    let simulator = Simulator::new(problem).with_control_variate();
    // Half of the replicas at most, so that two cores have work.
    let per_task = simulator.replicas_at_once(&schedule).min(REPLICAS / 2);
    let tasks: Option<Vec<Vec<Vec<History>>>> = replica_streams(SEED, REPLICAS)
        .par_chunks(per_task)
        .map(|streams| simulator.replicas(&schedule, streams, &|_| go_on()))
        .collect();
    let replicas: Vec<Vec<History>> = tasks?.into_iter().flatten().collect();
    if replicas.iter().flatten().any(History::has_diverged) {
        return None;
    }
    let of_level = |(level, &alpha): (usize, &f64)| {
        let mut batches = Vec::new();
        for histories in &replicas {
            batches
                .extend((1..=BATCHES).map(|number| histories[level].window(number * batch, batch)));
        }
        MeasuredBias::of(linearised, alpha, &batches)
    };
    alphas.par_iter().enumerate().map(of_level).collect()
}

impl MeasuredBias {
    /// The `batches` come by replica, and then by time.
    fn of(linearised: &Linearised<'_>, alpha: f64, batches: &[Window]) -> Option<Self> {
        let problem = linearised.problem;
        let pace = alpha / problem.algorithm.tables() as f64;
        let mut visits = Summary::of(batches.iter().map(|batch| batch.visits.to_vec())).mean;
        let mut is_settled = Vec::new();
        for visits in &mut visits {
            is_settled.push(pace * *visits >= SETTLING_TIMES);
            if pace * *visits < LEAST_CONTROLLED_TIMES {
                *visits = 0.0;
            }
        }
        let mut errors = Vec::new();
        for batch in batches {
            let mut error = control_variate(linearised, &batch.innovation, &visits).ok()?;
            for (entry, error) in error.iter_mut().enumerate() {
                *error += batch.mean[entry] - problem.fixed_point[entry];
            }
            errors.push(error);
        }
        let by_batch = Summary::of(&errors);
        let by_replica =
            Summary::of(errors.chunks(BATCHES as usize).map(|own| Summary::of(own).mean));
        // Where the learner mixes slowly, its batches are not independent, and only the replicas show the whole noise.
        let mut stderr = Vec::new();
        for entry in 0..visits.len() {
            stderr.push(by_batch.noise(entry).max(by_replica.noise(entry)));
        }
        let drift = Summary::of(errors.chunks(BATCHES as usize).map(|own| {
            own[own.len() - 1]
                .iter()
                .zip(&own[0])
                .map(|(last, first)| last - first)
                .collect::<Vec<_>>()
        }));
        let iterate_noise = l2_norm(linearised.variances.iter().map(|own| (pace * own).sqrt()));
        let mut measured = Self {
            drift: vec![0.0; stderr.len()],
            bias: by_batch.mean,
            stderr,
            is_settled,
            negligible_error: NEGLIGIBLE_ERROR * iterate_noise,
        };
        let least_drift = (STANDARD_ERRORS * measured.norm(|entry| drift.noise(entry)))
            .max(LARGEST_DRIFT * measured.norm(|entry| measured.bias[entry]));
        if measured.norm(|entry| drift.mean[entry]) > least_drift {
            measured.drift = drift.mean;
        }
        Some(measured)
    }

    /// The L2 norm over the settled entries.
    fn norm(&self, of: impl Fn(usize) -> f64) -> f64 {
        l2_norm((0..self.bias.len()).filter(|&entry| self.is_settled[entry]).map(of))
    }

    pub fn noise(&self) -> f64 {
        self.norm(|entry| self.stderr[entry])
    }

    fn is_precise(&self) -> bool {
        !self.is_settled.contains(&false)
            && self.noise() <= PRECISE * self.norm(|entry| self.bias[entry])
    }

    /// The L2 distance from a `predicted` bias.
    pub fn distance(&self, predicted: &[f64]) -> f64 {
        self.norm(|entry| predicted[entry] - self.bias[entry])
    }

    /// Whether a `predicted` bias is off by more than half. The error must stand out of the noise, and the noise's part of
    /// its square does not count. A measurement that is still moving towards the prediction refutes nothing.
    pub fn refutes(&self, predicted: &[f64]) -> bool {
        let mut approach = 0.0;
        for (entry, drift) in self.drift.iter().enumerate() {
            approach += drift * (predicted[entry] - self.bias[entry]);
        }
        let allowed = LARGEST_ERROR * self.norm(|entry| self.bias[entry]);
        let allowed = allowed.hypot(self.noise()).max(2.0 * self.noise());
        approach <= 0.0 && self.distance(predicted) > allowed.max(self.negligible_error)
    }

    /// How far the true bias may be from the `predicted` one: as far as the measurement is, plus the measurement's drift and noise.
    pub fn uncertainty(&self, predicted: &[f64]) -> Vec<f64> {
        let mut uncertainty = Vec::new();
        for (entry, predicted) in predicted.iter().enumerate() {
            let distance = (predicted - self.bias[entry]).abs() + self.drift[entry].abs();
            let unchecked = if self.is_settled[entry] { 0.0 } else { predicted.abs() };
            uncertainty.push(MARGIN * distance + STANDARD_ERRORS * self.stderr[entry] + unchecked);
        }
        uncertainty
    }
}
