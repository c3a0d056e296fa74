//! The walks in which all lanes take the same samples. A quad is one entry in all lanes, and the first lane counts for all.

use super::legs::{Leg, unrolled};
use super::memory::*;
use super::rules::{Outcome, Rules};
use crate::simulate::vector::{Isa, Quad};
use crate::td::greedy::below;

impl<I: Isa, const Q: usize> Rules<I, Q> {
    /// γ max Q in every lane.
    #[inline(always)]
    fn onward(&self, memory: &Open<'_>, r: usize, state: usize) -> Quad {
        let mut top = Quad(memory.get(VALUES.of(r), state));
        for action in 1..4 * Q {
            top = self.isa.max(top, Quad(memory.get(VALUES.of(r).item(action), state)));
        }
        self.isa.mul(Quad::splat(self.discount), top)
    }

    /// Under the uniform policy. The remainder changes nothing, but shows the compiler how large an action can be.
    #[inline(always)]
    pub fn uniform<const R: usize>(&self, leg: Leg<'_, R>) {
        let Leg { mut memory, supplies, indices, remaining, positions } = leg;
        let mut states =
            [usize::from(positions[0][0] as u16), usize::from(positions[R - 1][0] as u16)];
        let mut remaining = Quad::splat(remaining as f64);
        for index in indices {
            unrolled!(r < R => {
                let draw = supplies[r].draw(index);
                let entry = states[r] + ENTRY_SPOTS * below(self.actions % 16, draw.action as u32);
                let Outcome { reward, next, landing } = self.play(&mut memory, (r, 0), entry, self.throw(&draw));
                let target = self.isa.add(Quad::splat(reward), self.onward(&memory, r, next));
                self.learn(&mut memory, r, entry, [self.alphas, target, remaining]);
                states[r] = landing.into();
            });
            remaining = self.isa.sub(remaining, Quad::splat(1.0));
        }
        positions.iter_mut().zip(states).for_each(|(lanes, state)| lanes[0] = state as u32);
    }

    /// Every entry in turn, from the values of the last whole sweep.
    #[inline(always)]
    pub fn sweep<const R: usize>(&self, leg: Leg<'_, R>) {
        let Leg { mut memory, supplies, indices, remaining, positions } = leg;
        let (mut position, mut remaining) = (positions[0][0], Quad::splat(remaining as f64));
        for index in indices {
            let entry = usize::from(position as u16);
            for (r, supply) in supplies.iter().enumerate() {
                if entry == 0 {
                    for state in self.states() {
                        memory.set(SWEPT.of(r), state, self.onward(&memory, r, state).0);
                    }
                }
                let Outcome { reward, next, .. } =
                    self.play(&mut memory, (r, 0), entry, self.throw(&supply.draw(index)));
                let target = self.isa.add(Quad::splat(reward), Quad(memory.get(SWEPT.of(r), next)));
                self.learn(&mut memory, r, entry, [self.alphas, target, remaining]);
            }
            let ends_row = entry % Self::STATE_SPOTS == ENTRY_SPOTS * (self.actions - 1);
            let following = (entry + 1).next_multiple_of(if ends_row {
                Self::STATE_SPOTS
            } else {
                ENTRY_SPOTS
            });
            position = if following == usize::from(self.terminal) { 0 } else { following as u32 };
            remaining = self.isa.sub(remaining, Quad::splat(1.0));
        }
        positions[0][0] = position;
    }
}
