//! Counting the transitions of a trajectory, for the plug-in estimate. It changes neither the draws nor the tables.

use super::sampler::{Observation, Sampler};
use super::vector::{F64x4, Isa, Portable};
use crate::estimate::Moments;
use crate::mdp::TransitionCounts;

/// Σ 1, Σ x, Σ x² and Σ x³ of the reward's noise x. They are aligned, so that they lie within one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct PowerSums(F64x4);

impl PowerSums {
    #[inline(always)]
    fn add(&mut self, isa: impl Isa, noise: f64) {
        let square = noise * noise;
        self.0 = isa.add(self.0, [1.0, noise, square, square * noise]);
    }
}

pub(super) struct TransitionCounter {
    is_counting: bool,
    /// By slot, for a model without noise: the low 16 bits of its count, which take little of the cache, and how often they
    /// have overflowed. It would take weeks to overflow that in turn.
    counts: Vec<u16>,
    overflows: Vec<u32>,
    /// By slot, for a model with noise.
    power_sums: Vec<PowerSums>,
    /// What [`count_late`](Self::count_late) has not counted yet. At first it is a slot that does not exist.
    waiting: Observation,
    /// By state: the episodes that began there. Empty unless they are counted.
    starts: Vec<f64>,
}

impl TransitionCounter {
    pub fn new(sampler: &Sampler, is_counting: bool) -> Self {
        let slots = if is_counting { sampler.slots() } else { 0 };
        let has_noise = sampler.needs.has_noise();
        Self {
            is_counting,
            counts: vec![0; if has_noise { 0 } else { slots }],
            overflows: vec![0; if has_noise { 0 } else { slots }],
            power_sums: vec![PowerSums::default(); if has_noise { slots } else { 0 }],
            waiting: Observation { slot: usize::MAX, ..Observation::default() },
            starts: Vec::new(),
        }
    }

    /// If it counts at all, it then counts where episodes start too, from the first on.
    pub fn count_starts_from(&mut self, states: usize, first_state: usize) {
        self.starts = vec![0.0; if self.is_counting { states } else { 0 }];
        self.count_start(first_state, true);
    }

    #[inline(always)]
    pub fn count_start(&mut self, state: usize, is_start: bool) {
        if let Some(count) = self.starts.get_mut(state) {
            *count += f64::from(is_start);
        }
    }

    /// Counts a transition at the next call, when its sums have been fetched from memory. Sums round by their order, so a
    /// learner must keep to either this or [`count`](Self::count).
    #[inline(always)]
    pub fn count_late(&mut self, isa: impl Isa, observation: Observation) {
        let slot = observation.slot;
        if !self.is_counting {
            return;
        }
        match self.counts.get(slot) {
            Some(count) => isa.prefetch(count),
            None => isa.prefetch(self.power_sums.as_ptr().wrapping_add(slot)),
        }
        let due = std::mem::replace(&mut self.waiting, observation);
        self.count(isa, due);
    }

    #[inline(always)]
    pub fn count(&mut self, isa: impl Isa, Observation { slot, noise, .. }: Observation) {
        if let Some(count) = self.counts.get_mut(slot) {
            *count = count.wrapping_add(1);
            if *count == 0 {
                std::hint::cold_path();
                self.overflows[slot] += 1;
            }
        } else if let Some(sums) = self.power_sums.get_mut(slot) {
            sums.add(isa, noise);
        }
    }

    /// All transitions so far, with the one that is waiting.
    pub fn counts(&self, sampler: &Sampler) -> TransitionCounts {
        let mut counts = TransitionCounts::default();
        counts.starts = self.starts.clone();
        for slot in 0..self.counts.len().max(self.power_sums.len()) {
            let overflowed = self.overflows.get(slot).map_or(0.0, |&n| f64::from(n) * 65_536.0);
            let mut sums = match self.counts.get(slot) {
                Some(&count) => PowerSums([overflowed + f64::from(count), 0.0, 0.0, 0.0]),
                None => self.power_sums[slot],
            };
            if slot == self.waiting.slot {
                sums.add(Portable, self.waiting.noise);
            }
            if sums.0[0] > 0.0 {
                let (entry, mean_reward, next) = sampler.outcome_in(slot);
                counts.add(entry, next, Moments::of_power_sums(sums.0).shifted(mean_reward));
            }
        }
        counts
    }
}
