//! The engine of any [`Recursion`]: one replica at one step size.

use super::driver::{Course, Learners, Report, drive};
use super::history::{History, Totals};
use crate::sa::{Draws, ModelError, Recursion, Simulation, Stream};
use crate::td::Rate;

/// An iterate beyond this has diverged. Its square, summed over any number of steps, is still finite.
pub(super) const DIVERGED: f64 = 1e100;
/// Steps between reports of progress. A model's step may take microseconds.
const BATCH: u64 = 1 << 13;

pub(crate) struct Walk<'a, R: Recursion> {
    recursion: &'a R,
    simulation: &'a Simulation,
    alpha: f64,
    draws: Draws,
    state: R::State,
    theta: Vec<f64>,
    weighted_changes: Vec<f64>,
    steps: u64,
    failure: Option<ModelError>,
    /// Whether the projection changed θ after the burn-in.
    pub was_projected: bool,
}

impl<'a, R: Recursion> Walk<'a, R> {
    pub fn new(
        recursion: &'a R,
        simulation: &'a Simulation,
        theta: &[f64],
        alpha: f64,
        stream: Stream,
    ) -> Result<Self, ModelError> {
        let mut draws = Draws::new(stream);
        let state = recursion.begin(theta, &mut draws)?;
        if theta.is_empty() || !theta.iter().all(|x| x.is_finite()) {
            return Err(ModelError::BadStart { dimension: theta.len().max(1) });
        }
        simulation.check_box(theta)?;
        Ok(Self {
            recursion,
            simulation,
            alpha,
            draws,
            state,
            theta: theta.to_vec(),
            weighted_changes: vec![0.0; theta.len()],
            steps: 0,
            failure: None,
            was_projected: false,
        })
    }

    /// Runs to the last of the `stops`, which like the `snapshots` are as in a [`Schedule`](super::Schedule).
    pub fn run(
        &mut self,
        stops: &[u64],
        snapshots: &[u64],
        report: Report<'_>,
    ) -> Result<History, ModelError> {
        let coordinates: Vec<usize> = (0..self.theta.len()).collect();
        let rates = [Rate::Constant(self.alpha)];
        let course =
            Course { rates: &rates, entry_of: &coordinates, stops, snapshots, batch: BATCH };
        let history = drive(self, course, report, &mut |_, _| ()).and_then(|mut all| all.pop());
        history.ok_or_else(|| self.failure.take().unwrap_or(ModelError::Cancelled))
    }

    /// θ ← Π(θ + α (f(θ, X) + M)), where Π projects onto the box. `increment` is all zeros before and after.
    fn step(&mut self, increment: &mut [f64], weight: f64) -> Result<(), ModelError> {
        self.recursion.step(&self.theta, &mut self.state, increment, &mut self.draws)?;
        self.steps += 1;
        for (i, theta) in self.theta.iter_mut().enumerate() {
            let mut new = *theta + self.alpha * std::mem::take(&mut increment[i]);
            if let Some(side) =
                self.simulation.projection.get(i).filter(|side| !side.contains(&new))
            {
                new = new.clamp(*side.start(), *side.end());
                self.was_projected |= self.steps > self.simulation.burn_in;
            }
            if new.is_nan() || new.abs() > DIVERGED {
                return Err(ModelError::Diverged(self.alpha));
            }
            self.weighted_changes[i] += (new - *theta) * weight;
            *theta = new;
        }
        Ok(())
    }
}

impl<R: Recursion> Learners for Walk<'_, R> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let mut increment = vec![0.0; self.theta.len()];
        self.failure =
            (0..steps).try_for_each(|k| self.step(&mut increment, remaining - k as f64)).err();
        steps
    }

    fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    fn totals(&self, _: usize) -> Totals {
        Totals {
            values: self.theta.clone(),
            weighted_changes: self.weighted_changes.clone(),
            visits: vec![0.0; self.theta.len()],
            ..Totals::default()
        }
    }

    fn reset_sums(&mut self) {
        self.weighted_changes.fill(0.0);
    }
}
