//! An agent's step size.

use crate::td::{Decay, Rate};

/// A learner's step size, with the counts that it decays by.
pub struct StepSize {
    rate: Rate,
    /// The updates so far: of each coordinate, or of all together.
    counts: Vec<u64>,
    /// The steps or episodes so far, and in the whole run.
    elapsed: u64,
    budget: u64,
    in_episodes: bool,
}

impl StepSize {
    pub(crate) fn new(rate: Rate, coordinates: usize, budget: u64, in_episodes: bool) -> Self {
        let counts = match rate {
            Rate::Decaying(Decay::Power { counts_visits: true, .. }) => coordinates,
            _ => 1,
        };
        Self { rate, counts: vec![0; counts], elapsed: 0, budget, in_episodes }
    }

    /// α for an update of this coordinate. Call it once for each update, because a decaying step size counts the calls.
    #[inline(always)]
    pub fn for_update_of(&mut self, coordinate: usize) -> f64 {
        match self.rate {
            Rate::Constant(alpha) => alpha,
            Rate::Decaying(decay) => self.decayed(decay, coordinate),
        }
    }

    fn decayed(&mut self, decay: Decay, coordinate: usize) -> f64 {
        match decay {
            Decay::Power { counts_visits, power, delay } => {
                let count = &mut self.counts[if counts_visits { coordinate } else { 0 }];
                *count += 1;
                (1.0 + (*count - 1) as f64 / delay).powf(-power)
            }
            Decay::Linear { first } => {
                first * self.budget.saturating_sub(self.elapsed) as f64 / self.budget as f64
            }
        }
    }

    /// A linear decay needs this call after each step.
    #[inline(always)]
    pub(crate) fn end_step(&mut self, has_ended_episode: bool) {
        self.elapsed += u64::from(has_ended_episode || !self.in_episodes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For five steps that update the coordinates 0 and 1 in turn. Every second step ends an episode.
    fn step_sizes(decay: &str, in_episodes: bool) -> [f64; 5] {
        let mut step_size =
            StepSize::new(Rate::Decaying(decay.parse().unwrap()), 2, 4, in_episodes);
        [0, 1, 0, 1, 0].map(|coordinate| {
            let alpha = step_size.for_update_of(coordinate);
            step_size.end_step(coordinate == 1);
            alpha
        })
    }

    #[test]
    fn each_decay_follows_its_own_count() {
        assert_eq!(step_sizes("steps:1", false), [1.0, 0.5, 1.0 / 3.0, 0.25, 0.2]);
        assert_eq!(step_sizes("visits:1:2", false), [1.0, 1.0, 1.0 / 1.5, 1.0 / 1.5, 0.5]);
        assert_eq!(step_sizes("linear:0.5", false), [0.5, 0.375, 0.25, 0.125, 0.0]);
        assert_eq!(step_sizes("linear:0.5", true), [0.5, 0.5, 0.375, 0.375, 0.25]);
    }
}
