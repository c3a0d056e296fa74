//! The walk under ε-greedy. Each lane has a trajectory of its own, and Q quads are one lane's row.

use super::legs::{Leg, unrolled};
use super::memory::*;
use super::rules::{Outcome, Rules};
use crate::simulate::choice::{Choices, case};
use crate::simulate::draws::BLOCK;
use crate::simulate::vector::{Isa, Quad};
use crate::td::policy::EpsilonGreedy;

/// A lane learns from its move so many turns later, when the loads are done; at the latest just before it moves again.
const DELAY: usize = 3;

/// A lane's move that is still to be learnt from.
#[derive(Clone, Copy)]
struct Move {
    state: usize,
    action: usize,
    /// Without γ v while that is being fetched.
    target: Quad,
    next: usize,
}

impl<I: Isa, const Q: usize> Rules<I, Q> {
    /// Models with long rows seldom fit the first-level cache, so all that a turn needs is fetched a round ahead.
    const FETCHES: bool = Q > 1;

    /// The spot of the quad that holds an action's value in a lane.
    #[inline(always)]
    pub fn lane_quad(state: usize, lane: usize, action: usize) -> usize {
        state + ENTRY_SPOTS * (Q * lane + action / 4 % Q)
    }

    /// Refreshes what is kept beside a lane's row.
    #[inline(always)]
    pub fn rank(&self, memory: &mut Open<'_>, (r, lane): (usize, usize), state: usize) {
        let [first, last] = [
            Quad(memory.get(VALUES.of(r), Self::lane_quad(state, lane, 0))),
            Quad(memory.get(VALUES.of(r), Self::lane_quad(state, lane, 4))),
        ];
        let (top, greedy) = self.isa.best(&[first, last][..Q]);
        memory.set(GREEDY.of(r).item(lane), state, greedy as u8);
        memory.set(ONWARD.of(r).item(lane), state, self.discount * top);
    }

    #[inline(always)]
    fn learn_from(&self, memory: &mut Open<'_>, turn: usize, made: Move, remaining: Quad) {
        let (r, lane, Move { state, action, mut target, next }) = (turn / 4, turn % 4, made);
        if Self::FETCHES {
            target = self.isa.add(target, Quad::splat(memory.get(ONWARD.of(r).item(lane), next)));
        }
        let alphas = Quad(memory.get(ALPHAS.item(8 * lane), action));
        self.learn(
            memory,
            r,
            Self::lane_quad(state, lane, action / ENTRY_SPOTS),
            [alphas, target, remaining],
        );
        self.rank(memory, (r, lane), state);
    }

    #[inline(always)]
    fn fetch(&self, memory: &Open<'_>, (r, lane): (usize, usize), state: usize, offset: usize) {
        memory.prefetch(self.isa, ONWARD.of(r), state);
        memory.prefetch(self.isa, THRESHOLDS, offset + state);
        memory.prefetch(self.isa, THRESHOLDS, offset + state + 4 * ENTRY_SPOTS);
        memory.prefetch(self.isa, VALUES.of(r), Self::lane_quad(state, lane, 0));
        memory.prefetch(self.isa, CHANGES.of(r), Self::lane_quad(state, lane, 0));
    }

    #[inline(always)]
    pub fn greedy<const R: usize>(
        &self,
        policy: EpsilonGreedy,
        choices: &Choices,
        leg: Leg<'_, R>,
    ) {
        let Leg { mut memory, supplies, indices, remaining, positions } = leg;
        // The lanes that learn before they first move do so on the terminal state's row, to no effect.
        let terminal = usize::from(self.terminal);
        let mut moves =
            [Move { state: terminal, action: 0, target: Quad::default(), next: terminal }; 8];
        let mut remaining = Quad::splat(remaining as f64 + 1.0);
        for index in indices {
            unrolled!(r < R => {
                let draw = supplies[r].draw(index);
                let (throw, bits) = (self.throw(&draw), draw.action as u32);
                // At the end of a block, this is only a guess.
                let ahead = self.throw(&supplies[r].draw((index + 1) % BLOCK)).offset;
                let choice = choices.get(case::<Q>(self.actions as u32, policy.explores(draw.action), bits), bits);
                unrolled!(lane in [0 1 2 3] => {
                    let (turn, state) = (4 * r + lane, usize::from(positions[r][lane] as u16));
                    let action = choice.pick::<Q>(memory.get(GREEDY.of(r).item(lane), state).into()).scaled();
                    let Outcome { reward, next, landing } = self.play(&mut memory, (r, lane), state + action, throw);
                    let target = if Self::FETCHES {
                        self.fetch(&memory, (r, lane), landing.into(), ahead);
                        reward
                    } else {
                        reward + memory.get(ONWARD.of(r).item(lane), next)
                    };
                    positions[r][lane] = landing.into();
                    moves[turn] = Move { state, action, target: Quad::splat(target), next };
                    if turn == DELAY {
                        remaining = self.isa.sub(remaining, Quad::splat(1.0));
                    }
                    let earlier = (turn + 4 * R - DELAY) % (4 * R);
                    self.learn_from(&mut memory, earlier, moves[earlier], remaining);
                });
            });
        }
        // The last `DELAY` moves.
        unrolled!(back in [3 2 1] => self.learn_from(&mut memory, 4 * R - back, moves[4 * R - back], remaining));
    }
}
