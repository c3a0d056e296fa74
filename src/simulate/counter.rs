//! Counting the transitions of a trajectory, for the plug-in estimate. It changes neither the draws nor the tables.

use super::sampler::{Observation, Sampler};
use super::vector::{F64x4, Isa, Portable};
use crate::estimate::Moments;
use crate::mdp::TransitionCounts;

/// On a large model, a transition is counted so many steps late. By then its sums have been fetched from memory.
const DELAY: usize = 8;

/// Σ 1, Σ x, Σ x² and Σ x³ of the reward's noise x. They are aligned, so that they lie within one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct PowerSums(F64x4);

#[derive(Clone)]
pub(super) struct TransitionCounter {
    /// For each of the sampler's slots. Empty if nothing is counted.
    power_sums: Vec<PowerSums>,
    is_delayed: bool,
    /// The slots and noises that are still to be counted, as a ring. It begins with slots that do not exist.
    waiting: [(usize, f64); DELAY],
    oldest: usize,
    /// By state: the episodes that began there. Empty unless they are counted.
    starts: Vec<f64>,
}

impl TransitionCounter {
    pub fn new(sampler: &Sampler, is_counting: bool) -> Self {
        Self {
            power_sums: vec![PowerSums::default(); if is_counting { sampler.slots() } else { 0 }],
            is_delayed: sampler.is_large(),
            waiting: [(usize::MAX, 0.0); DELAY],
            oldest: 0,
            starts: Vec::new(),
        }
    }

    /// It then counts late on any model. A learner with features or formulas fills the cache sooner than a table does.
    pub fn always_delay(&mut self) {
        self.is_delayed = true;
    }

    /// If it counts at all, it then counts where episodes start too, from the first on.
    pub fn count_starts_from(&mut self, states: usize, first_state: usize) {
        self.starts = vec![0.0; if self.power_sums.is_empty() { 0 } else { states }];
        self.count_start(first_state, true);
    }

    #[inline(always)]
    pub fn count_start(&mut self, state: usize, is_start: bool) {
        if let Some(count) = self.starts.get_mut(state) {
            *count += f64::from(is_start);
        }
    }

    #[inline(always)]
    pub fn count(&mut self, isa: impl Isa, observation: Observation) {
        let Some(sums) = self.power_sums.get(observation.slot) else { return };
        let mut due = (observation.slot, observation.noise);
        if self.is_delayed {
            isa.prefetch(sums);
            std::mem::swap(&mut due, &mut self.waiting[self.oldest % DELAY]);
            self.oldest = (self.oldest + 1) % DELAY;
        }
        self.add(isa, due);
    }

    #[inline(always)]
    fn add(&mut self, isa: impl Isa, (slot, noise): (usize, f64)) {
        if let Some(PowerSums(sums)) = self.power_sums.get_mut(slot) {
            let square = noise * noise;
            *sums = isa.add(*sums, [1.0, noise, square, square * noise]);
        }
    }

    /// All transitions so far, with those that are waiting.
    pub fn counts(&self, sampler: &Sampler) -> TransitionCounts {
        let mut whole = self.clone();
        for age in 0..DELAY {
            whole.add(Portable, self.waiting[(self.oldest + age) % DELAY]);
        }
        let mut counts = TransitionCounts::default();
        counts.starts = whole.starts;
        for (slot, &PowerSums(sums)) in whole.power_sums.iter().enumerate() {
            if sums[0] > 0.0 {
                let (entry, mean_reward, next) = sampler.outcome_in(slot);
                counts.add(entry, next, Moments::of_power_sums(sums).shifted(mean_reward));
            }
        }
        counts
    }
}
