//! The parts of a step that all walks share.

use super::memory::*;
use crate::sa::Shape;
use crate::simulate::alias::split;
use crate::simulate::draws::Draw;
use crate::simulate::vector::{Isa, Quad};

/// A state has room for 4 Q actions.
#[derive(Clone, Copy)]
pub(super) struct Rules<I, const Q: usize> {
    pub isa: I,
    pub actions: usize,
    /// The columns of an entry.
    pub width: usize,
    /// The terminal state's spot, which follows all others.
    pub terminal: u16,
    pub noise: Option<(f64, Shape)>,
    pub has_entry_rewards: bool,
    /// Whether δ* is summed.
    pub has_control: bool,
    pub discount: f64,
    pub alphas: Quad,
}

/// What one draw settles for every entry.
#[derive(Clone, Copy)]
pub(super) struct Throw {
    pub offset: usize,
    height: u64,
    noise: Option<f64>,
}

pub(super) struct Outcome {
    pub reward: f64,
    pub next: usize,
    pub landing: u16,
}

impl<I: Isa, const Q: usize> Rules<I, Q> {
    pub const STATE_SPOTS: usize = 4 * Q * ENTRY_SPOTS;

    /// The spots of all states but the terminal one.
    #[inline(always)]
    pub fn states(&self) -> impl Iterator<Item = usize> + use<I, Q> {
        (0..self.terminal.into()).step_by(Self::STATE_SPOTS)
    }

    /// The spots of all entries, in their order.
    pub fn entries(&self) -> impl Iterator<Item = usize> + use<I, Q> {
        let actions = self.actions;
        self.states()
            .flat_map(move |state| (0..actions).map(move |action| state + ENTRY_SPOTS * action))
    }

    /// The remainder changes nothing, but shows the compiler how large the offset can be.
    #[inline(always)]
    pub fn throw(&self, draw: &Draw<'_>) -> Throw {
        let (column, height) = split(draw.outcome, self.width % (MAX_WIDTH + 1));
        Throw {
            offset: column * usize::from(self.terminal),
            height,
            noise: self.noise.map(
                #[inline(always)]
                |(scale, shape)| scale * draw.noise(shape),
            ),
        }
    }

    /// Also counts the visit in a replica's lane, and sums δ* if asked.
    #[inline(always)]
    pub fn play(
        &self,
        memory: &mut Open<'_>,
        (r, lane): (usize, usize),
        entry: usize,
        throw: Throw,
    ) -> Outcome {
        let at = throw.offset + entry;
        let side = usize::from(throw.height >= memory.get(THRESHOLDS, at));
        let mean = if self.has_entry_rewards {
            memory.get(ENTRY_REWARDS, entry)
        } else {
            memory.get(REWARDS.item(side), at)
        };
        let reward = if let Some(noise) = throw.noise { mean + noise } else { mean };
        let (next, landing) =
            (memory.get(NEXTS.item(side), at).into(), memory.get(LANDINGS.item(side), at));
        memory.update(VISITS.of(r).quarter(lane), entry, |count| count.wrapping_add(1));
        if self.has_control {
            let error = reward + memory.get(FIXED_ONWARD, next) - memory.get(FIXED, entry);
            memory.update(CONTROLS.of(r).quarter(lane), entry, |sum| sum + error);
        }
        Outcome { reward, next, landing }
    }

    /// Updates the quad at a spot.
    #[inline(always)]
    pub fn learn(
        &self,
        memory: &mut Open<'_>,
        r: usize,
        spot: usize,
        [alphas, target, remaining]: [Quad; 3],
    ) {
        let (new, change) =
            self.isa.step(Quad(memory.get(VALUES.of(r), spot)), alphas, target, remaining);
        memory.set(VALUES.of(r), spot, new.0);
        let sum = self.isa.add(Quad(memory.get(CHANGES.of(r), spot)), change);
        memory.set(CHANGES.of(r), spot, sum.0);
    }
}
