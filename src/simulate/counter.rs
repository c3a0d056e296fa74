//! Counting the transitions of a trajectory, for the plug-in estimate. It changes neither the draws nor the tables.

use super::sampler::{Observation, Sampler};
use super::vector::{F64x4, Isa};
use crate::estimate::Moments;
use crate::mdp::TransitionCounts;

pub(super) struct TransitionCounter {
    /// For each of the sampler's slots: Σ 1, Σ x, Σ x² and Σ x³ of the reward's noise x. Empty if nothing is counted.
    power_sums: Vec<F64x4>,
}

impl TransitionCounter {
    pub fn new(sampler: &Sampler, is_counting: bool) -> Self {
        Self { power_sums: vec![[0.0; 4]; if is_counting { sampler.slots() } else { 0 }] }
    }

    #[inline(always)]
    pub fn count(&mut self, isa: impl Isa, observation: Observation) {
        if let Some(sums) = self.power_sums.get_mut(observation.slot) {
            let noise = observation.noise;
            let square = noise * noise;
            *sums = isa.add(*sums, [1.0, noise, square, square * noise]);
        }
    }

    /// All that was counted so far.
    pub fn counts(&self, sampler: &Sampler) -> TransitionCounts {
        let mut counts = TransitionCounts::default();
        for (slot, &sums) in self.power_sums.iter().enumerate() {
            if sums[0] > 0.0 {
                let (entry, mean_reward, next) = sampler.outcome_in(slot);
                counts.add(entry, next, Moments::of_power_sums(sums).shifted(mean_reward));
            }
        }
        counts
    }
}
