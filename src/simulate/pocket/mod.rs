//! The fastest path, for Q-learning with up to four step sizes on a model that [fits](Simulator::pocket_quads). It takes a
//! quarter to a third fewer instructions than the general paths, by the layout of its `memory`.

mod greedy;
mod legs;
mod memory;
mod rules;
mod setup;
mod shared;

use super::Simulator;
use super::draws::Supply;
use super::learners::{Learners, MAX_UNCOUNTED};
use super::track::{Ledger, Tally};
use super::vector::Isa;
use crate::td::policy::EpsilonGreedy;
use memory::*;
use rules::Rules;

/// Where the samples come from.
#[derive(Clone, Copy)]
pub(super) enum Walk {
    Greedy(EpsilonGreedy),
    Uniform,
    Sweep,
}

impl Walk {
    /// The lane whose visits and δ* hold for this one.
    fn guide(self, lane: usize) -> usize {
        if let Self::Greedy(_) = self { lane } else { 0 }
    }
}

/// R replicas, one or two, of a model whose rows take Q quads, one or two.
pub(super) struct Pocket<'a, I, const Q: usize, const R: usize> {
    rules: Rules<I, Q>,
    walk: Walk,
    memory: Memory,
    supplies: [Supply<'a>; R],
    positions: [[u32; 4]; R],
    /// By replica, then step size.
    ledgers: Vec<Ledger>,
    /// The steps since the visits were last carried over to the ledgers.
    uncounted: u64,
}

impl Simulator<'_> {
    /// The quads of a row, if the model fits: all states have the same number of actions, all outcomes the same noise,
    /// and an episode that ends is always followed by the same start.
    pub(super) fn pocket_quads(&self) -> Option<usize> {
        let dynamics = &self.problem.dynamics;
        let (quads, width) = (
            dynamics.common_actions()?.div_ceil(4),
            self.sampler.regular()?.with_common_noise()?.width,
        );
        let never_ends = || dynamics.all_outcomes().iter().all(|outcome| outcome.next.is_some());
        let fits = quads <= 2
            && width <= MAX_WIDTH
            && (dynamics.states() + 1) * 4 * quads * ENTRY_SPOTS <= SPOTS;
        (fits && (!self.sampler.has_several_starts() || never_ends())).then_some(quads)
    }
}

impl<I: Isa, const Q: usize, const R: usize> Pocket<'_, I, Q, R> {
    fn carry_visits(&mut self) {
        self.uncounted = 0;
        let (levels, mut memory) = (self.ledgers.len() / R, self.memory.open());
        for (r, ledgers) in self.ledgers.chunks_mut(levels).enumerate() {
            let visits = |lane: usize| VISITS.of(r).quarter(lane);
            for (entry, spot) in self.rules.entries().enumerate() {
                for (lane, ledger) in ledgers.iter_mut().enumerate() {
                    ledger.count(entry, memory.get(visits(self.walk.guide(lane)), spot).into());
                }
                (0..4).for_each(|lane| memory.set(visits(lane), spot, 0));
            }
        }
    }
}

impl<I: Isa, const Q: usize, const R: usize> Learners for Pocket<'_, I, Q, R> {
    fn advance(&mut self, steps: u64, remaining: u64) {
        if self.rules.has_control {
            self.take_steps::<true>(steps, remaining);
        } else {
            self.take_steps::<false>(steps, remaining);
        }
        self.uncounted += steps;
        if self.uncounted > MAX_UNCOUNTED {
            self.carry_visits();
        }
    }

    fn ledger(&mut self, lane: usize) -> &mut Ledger {
        if self.uncounted > 0 {
            self.carry_visits();
        }
        let (levels, memory) = (self.ledgers.len() / R, self.memory.open());
        let (ledger, r, lane) = (&mut self.ledgers[lane], lane / levels, lane % levels);
        for (entry, spot) in self.rules.entries().enumerate() {
            let action = entry % self.rules.actions;
            let (at, place) = Self::place(self.walk, spot - ENTRY_SPOTS * action, action, lane);
            let tally = Tally {
                weighted_change: memory.get(CHANGES.of(r), at)[place],
                visits: ledger.count(entry, 0),
            };
            ledger.enter(entry, memory.get(VALUES.of(r), at)[place], tally);
            if let Some(sum) = ledger.controls.get_mut(entry) {
                *sum = memory.get(CONTROLS.of(r).quarter(self.walk.guide(lane)), spot);
            }
        }
        ledger
    }

    fn reopen(&mut self) {
        let mut memory = self.memory.open();
        for r in 0..R {
            for spot in (0..self.rules.terminal.into()).step_by(ENTRY_SPOTS) {
                memory.set(CHANGES.of(r), spot, [0.0; 4]);
                for lane in (0..4).filter(|_| self.rules.has_control) {
                    memory.set(CONTROLS.of(r).quarter(lane), spot, 0.0);
                }
            }
        }
    }
}
