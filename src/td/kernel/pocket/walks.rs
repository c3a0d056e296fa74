//! The loops: ε-greedy, uniform and sweeping.

use std::ops::Range;

use super::memory::*;
use crate::sa::Shape;
use crate::td::greedy::below;
use crate::td::kernel::alias::split;
use crate::td::kernel::choice::{Choices, case};
use crate::td::kernel::draws::{Draw, Supply};
use crate::td::kernel::vector::{Isa, Quad};
use crate::td::policy::EpsilonGreedy;

#[derive(Clone, Copy)]
pub(super) struct Rules<I> {
    pub isa: I,
    pub actions: usize,
    /// The columns of an entry, and the terminal state's spot.
    pub width: usize,
    pub terminal: usize,
    pub noise: Option<(f64, Shape)>,
    pub has_entry_rewards: bool,
    /// Whether δ* is summed.
    pub has_control: bool,
    pub discount: f64,
    pub alphas: Quad,
}

/// The next steps of R replicas.
pub(super) struct Leg<'a, const R: usize> {
    pub memory: Open<'a>,
    pub supplies: &'a [Supply<'a>; R],
    pub indices: Range<usize>,
    /// The steps from the first of these to the next stop.
    pub remaining: u64,
    /// By replica and lane: the state's spot, or in a sweep the entry's. Lanes that share a trajectory use the first.
    pub positions: &'a mut [[u32; 4]; R],
}

/// What one draw settles for every entry.
#[derive(Clone, Copy)]
struct Throw {
    offset: usize,
    height: u64,
    noise: Option<f64>,
}

struct Outcome {
    reward: f64,
    next: usize,
    landing: u16,
}

/// A lane's move that is still to be learnt from.
#[derive(Clone, Copy)]
struct Move {
    state: usize,
    action: usize,
    target: Quad,
}

/// A lane learns from its move so many turns later, when the loads are done. More would not stay in registers.
const DELAY: usize = 3;

/// A loop would not be unrolled, and only constant turns have constant places.
macro_rules! unrolled {
    ($r:ident < $count:expr => $body:expr) => { unrolled!($r < $count => $body; 0 1) };
    ($lane:ident => $body:expr) => { unrolled!($lane < 4 => $body; 0 1 2 3) };
    ($turn:ident < $count:expr => $body:expr; $($n:literal)*) => { $(if const { $n < $count } { let $turn: usize = $n; $body; })* };
}

impl<I: Isa> Rules<I> {
    /// The remainders change nothing, but show the compiler how large the offset can be.
    #[inline(always)]
    fn throw(&self, draw: &Draw<'_>) -> Throw {
        let (column, height) = split(draw.outcome, self.width % (MAX_WIDTH + 1));
        Throw {
            offset: column * (self.terminal % ((MAX_STATES + 1) * STATE_SPOTS)),
            height,
            noise: self.noise.map(
                #[inline(always)]
                |(scale, shape)| scale * draw.noise(shape),
            ),
        }
    }

    /// Also counts the visit, and sums δ* if asked.
    #[inline(always)]
    fn play(
        &self,
        memory: &mut Open<'_>,
        (r, lane): (usize, usize),
        entry: usize,
        throw: Throw,
    ) -> Outcome {
        let at = throw.offset + entry;
        let side = usize::from(throw.height >= memory.get(THRESHOLDS, at));
        let reward = if self.has_entry_rewards {
            memory.get(ENTRY_REWARDS, entry)
        } else {
            memory.get(REWARDS.shifted(8 * side), at)
        };
        let outcome = Outcome {
            reward: if let Some(noise) = throw.noise { reward + noise } else { reward },
            next: memory.get(NEXTS.shifted(2 * side), at).into(),
            landing: memory.get(LANDINGS.shifted(2 * side), at),
        };
        memory
            .update(VISITS.of(r).shifted(lane * LANE_BYTES), entry, |count| count.wrapping_add(1));
        if self.has_control {
            let controls = CONTROLS.of(r).shifted(lane * LANE_BYTES);
            let error =
                outcome.reward + memory.get(FIXED_ONWARD, outcome.next) - memory.get(FIXED, entry);
            memory.update(controls, entry, |sum| sum + error);
        }
        outcome
    }

    /// Updates the quad at a spot, and returns it.
    #[inline(always)]
    fn learn(
        &self,
        memory: &mut Open<'_>,
        r: usize,
        spot: usize,
        [alphas, target, remaining]: [Quad; 3],
    ) -> Quad {
        let old = Quad(memory.get(VALUES.of(r), spot));
        let (new, change) = self.isa.step(old, alphas, target, remaining);
        memory.set(VALUES.of(r), spot, new.0);
        let sum = self.isa.add(Quad(memory.get(CHANGES.of(r), spot)), change);
        memory.set(CHANGES.of(r), spot, sum.0);
        new
    }

    /// Refreshes what is kept beside a lane's row.
    #[inline(always)]
    pub fn rank(&self, memory: &mut Open<'_>, (r, lane): (usize, usize), state: usize, row: Quad) {
        let top = self.isa.top(row);
        memory.set(
            GREEDY.of(r).shifted(lane * HEAD_BYTES),
            state,
            self.isa.reaches(row, top) as u8,
        );
        memory.set(ONWARD.of(r).shifted(lane * HEAD_BYTES), state, self.discount * top.0[0]);
    }

    #[inline(always)]
    fn learn_from(&self, memory: &mut Open<'_>, turn: usize, made: Move, remaining: Quad) {
        let (r, lane) = (turn / 4, turn % 4);
        let alphas = Quad(memory.get(ALPHAS.shifted(128 * lane), made.action));
        let row = self.learn(memory, r, made.state + 4 * lane, [alphas, made.target, remaining]);
        self.rank(memory, (r, lane), made.state, row);
    }

    /// Each lane has a trajectory of its own, and a quad is one lane's row.
    #[inline(always)]
    pub fn greedy<const R: usize>(
        &self,
        policy: EpsilonGreedy,
        choices: &Choices,
        leg: Leg<'_, R>,
    ) {
        let Leg { mut memory, supplies, indices, remaining, positions } = leg;
        // The lanes that learn before they first move do so on the terminal state's row, to no effect.
        let mut moves =
            [Move { state: usize::from(self.terminal as u16), action: 0, target: Quad::default() };
                8];
        let mut remaining = Quad::splat(remaining as f64 + 1.0);
        for index in indices {
            unrolled!(r < R => {
                let draw = supplies[r].draw(index);
                let throw = self.throw(&draw);
                let choice = choices.get(case::<1>(4, policy.explores(draw.action), draw.action as u32), 0);
                unrolled!(lane => {
                    let (turn, state) = (4 * r + lane, usize::from(positions[r][lane] as u16));
                    if turn == DELAY {
                        remaining = self.isa.sub(remaining, Quad::splat(1.0));
                    }
                    let greedy = memory.get(GREEDY.of(r).shifted(lane * HEAD_BYTES), state);
                    let action = choice.pick::<1>(greedy.into()).scaled();
                    let Outcome { reward, next, landing } = self.play(&mut memory, (r, lane), state + action, throw);
                    let target = Quad::splat(reward + memory.get(ONWARD.of(r).shifted(lane * HEAD_BYTES), next));
                    (positions[r][lane], moves[turn]) = (landing.into(), Move { state, action, target });
                    let earlier = (turn + 4 * R - DELAY) % (4 * R);
                    self.learn_from(&mut memory, earlier, moves[earlier], remaining);
                });
            });
        }
        unrolled!(k < DELAY => self.learn_from(&mut memory, 4 * R - DELAY + k, moves[4 * R - DELAY + k], remaining); 0 1 2);
    }

    /// γ max Q in every lane, where a quad is one entry in all lanes.
    #[inline(always)]
    fn onward(&self, memory: &Open<'_>, r: usize, state: usize) -> Quad {
        let mut top = Quad(memory.get(VALUES.of(r), state));
        for action in 1..4 {
            top = self.isa.max(top, Quad(memory.get(VALUES.of(r), state + 4 * action)));
        }
        self.isa.mul(Quad::splat(self.discount), top)
    }

    /// One trajectory feeds all lanes.
    #[inline(always)]
    pub fn uniform<const R: usize>(&self, leg: Leg<'_, R>) {
        let Leg { mut memory, supplies, indices, remaining, positions } = leg;
        let (mut states, mut remaining) = (
            [usize::from(positions[0][0] as u16), usize::from(positions[R - 1][0] as u16)],
            Quad::splat(remaining as f64),
        );
        for index in indices {
            unrolled!(r < R => {
                let draw = supplies[r].draw(index);
                let entry = states[r] + 4 * below(self.actions % 8, draw.action as u32);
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
        let (mut entry, mut remaining) = (positions[0][0] as u16, Quad::splat(remaining as f64));
        for index in indices {
            unrolled!(r < R => {
                if entry == 0 {
                    for state in (0..self.terminal).step_by(STATE_SPOTS) {
                        let onward = self.onward(&memory, r, state);
                        memory.set(SWEPT.of(r), state, onward.0);
                    }
                }
                let throw = self.throw(&supplies[r].draw(index));
                let Outcome { reward, next, .. } = self.play(&mut memory, (r, 0), entry.into(), throw);
                let target = self.isa.add(Quad::splat(reward), Quad(memory.get(SWEPT.of(r), next)));
                self.learn(&mut memory, r, entry.into(), [self.alphas, target, remaining]);
            });
            let is_last = usize::from(entry) % STATE_SPOTS == 4 * (self.actions - 1);
            entry =
                if is_last { (entry + 1).next_multiple_of(STATE_SPOTS as u16) } else { entry + 4 };
            if usize::from(entry) == self.terminal {
                entry = 0;
            }
            remaining = self.isa.sub(remaining, Quad::splat(1.0));
        }
        positions[0][0] = entry.into();
    }
}
