//! The fast path for Q-learning under a fixed policy: one trajectory feeds the tables of several step sizes, which
//! stand side by side in N vectors.
//!
//! A trajectory and its updates are each a chain of dependent steps, which leaves most of the processor idle. So R
//! replicas take their steps in turn.

use std::cell::Cell;

use super::draws::{Draw, Supply};
use super::learners::Learners;
use super::sampler::Regular;
use super::scaled::{Entry, Scaled, State};
use super::track::{Ledger, Tally};
use super::vector::{Isa, Quad};
use super::{Control, Schedule, Simulator};
use crate::sa::Stream;
use crate::td::greedy::{below, weighted};

/// `A` is the number of actions if the policy is uniform and all states have that many, and otherwise 0.
#[derive(Clone, Copy)]
struct Rules<'a, I, const N: usize, const A: usize> {
    isa: I,
    sampler: Regular<'a>,
    control: Option<&'a Control>,
    /// Where each state's entries and block begin. The terminal state has some too, which stay 0.
    firsts: &'a [[u32; 2]],
    /// The policy's probabilities; empty if it is uniform.
    given: &'a [f64],
    terminal: State,
    discount: Quad,
    alphas: [Quad; N],
}

/// Four values or sums; or four counts, as the bits of numbers.
#[derive(Clone, Default)]
#[repr(align(32))]
struct Slot(Cell<[f64; 4]>);

/// All that is kept of one state's actions: N slots of values for each, then as many of a tally's weighted changes, then the
/// visits. A loop checks a block's bounds once, and holds on to it for the next step.
#[derive(Clone, Copy)]
struct Block<'a, const N: usize> {
    slots: &'a [Slot],
    actions: usize,
}

impl<'a, const N: usize> Block<'a, N> {
    /// Even, so that blocks begin at the same place of a cache line.
    const fn size(actions: usize) -> usize {
        (2 * N * actions + actions.div_ceil(4)).next_multiple_of(2)
    }

    #[inline(always)]
    fn values(self, action: usize, k: usize) -> &'a Cell<[f64; 4]> {
        &self.slots[action * N + k].0
    }

    #[inline(always)]
    fn weighted_changes(self, action: usize, k: usize) -> &'a Cell<[f64; 4]> {
        &self.slots[(self.actions + action) * N + k].0
    }

    #[inline(always)]
    fn visits(self, action: usize) -> &'a Cell<f64> {
        &self.slots[2 * N * self.actions + action / 4].0.as_array_of_cells()[action % 4]
    }
}

/// One replica.
struct Walker<'a> {
    /// The blocks of all states.
    slots: Vec<Slot>,
    /// Σ δ* by entry, which is the same at every step size.
    controls: Vec<f64>,
    state: State,
    supply: Supply<'a>,
}

pub(super) struct Convoy<'a, I, const N: usize, const A: usize, const R: usize> {
    /// But for their `firsts`.
    rules: Rules<'a, I, N, A>,
    firsts: Vec<[u32; 2]>,
    walkers: [Walker<'a>; R],
    /// By replica, then step size.
    ledgers: Vec<Ledger>,
}

impl<I: Isa, const N: usize, const A: usize> Rules<'_, I, N, A> {
    #[inline(always)]
    fn block<'b>(&self, slots: &'b [Slot], state: State) -> Block<'b, N> {
        let (first, actions): (Scaled<32>, _) = if A > 0 {
            (state.times(Block::<N>::size(A) as u8), A)
        } else {
            let ([entry, slot], [end, _]) =
                (self.firsts[state.index()], self.firsts[state.index() + 1]);
            (Scaled::new(slot as usize), (end - entry) as usize)
        };
        Block { slots: first.row(slots, Block::<N>::size(actions)), actions }
    }

    /// Returns the next state.
    #[inline(always)]
    fn step<const PACKED: bool>(
        &self,
        (slots, controls): (&[Slot], &mut [f64]),
        state: State,
        draw: &Draw<'_>,
        remaining: Quad,
    ) -> State {
        let (isa, own) = (self.isa, self.block(slots, state));
        let first = if A > 0 {
            state.times(A as u8)
        } else {
            Entry::new(self.firsts[state.index()][0] as usize)
        };
        let action = if A > 0 || self.given.is_empty() {
            below(own.actions, draw.action as u32)
        } else {
            weighted(first.row(self.given, own.actions), 1.0, draw.action)
        };
        let entry = first + Entry::new(action);
        let (reward, next) = self.sampler.throw(draw).transition::<PACKED>(entry);
        let onward = self.block(slots, next);
        for k in 0..N {
            let mut top = Quad(onward.values(0, k).get());
            for other in 1..onward.actions {
                top = isa.max(top, Quad(onward.values(other, k).get()));
            }
            let target = isa.add(Quad::splat(reward), isa.mul(self.discount, top));
            isa.learn(
                (own.values(action, k), own.weighted_changes(action, k)),
                self.alphas[k],
                target,
                remaining,
            );
        }
        own.visits(action).update(|count| f64::from_bits(count.to_bits() + 1));
        if let Some(control) = self.control {
            controls[entry.index()] += control.error(entry.index(), reward, next.index());
        }
        next.unless(self.terminal, draw.restart)
    }

    #[inline(always)]
    fn walk<const PACKED: bool, const R: usize>(
        &self,
        walkers: &mut [Walker<'_>; R],
        mut steps: u64,
        remaining: u64,
    ) {
        let mut remaining = Quad::splat(remaining as f64);
        while steps > 0 {
            let mut indices = 0..0;
            for walker in &mut *walkers {
                indices = walker.supply.take(self.isa, steps);
            }
            steps -= indices.len() as u64;
            // Local copies, which no store to a table can be taken to change.
            let mut states = walkers.each_ref().map(|walker| walker.state);
            let mut open = walkers.each_mut().map(
                #[inline(always)]
                |walker| (&walker.slots[..], &mut walker.controls[..], &walker.supply),
            );
            for index in indices {
                let (slots, controls, supply) = &mut open[0];
                states[0] = self.step::<PACKED>(
                    (slots, controls),
                    states[0],
                    &supply.draw(index),
                    remaining,
                );
                if R > 1 {
                    let (slots, controls, supply) = &mut open[R - 1];
                    states[R - 1] = self.step::<PACKED>(
                        (slots, controls),
                        states[R - 1],
                        &supply.draw(index),
                        remaining,
                    );
                }
                remaining = self.isa.sub(remaining, Quad::splat(1.0));
            }
            walkers.iter_mut().zip(states).for_each(|(walker, state)| walker.state = state);
        }
    }
}

impl<'a, I: Isa, const N: usize, const A: usize, const R: usize> Convoy<'a, I, N, A, R> {
    /// For one or two streams. Places beyond the schedule's rates have a step size of 0.
    pub fn new(
        kernel: &'a Simulator<'a>,
        schedule: &Schedule<'_>,
        isa: I,
        streams: [&Stream; R],
    ) -> Option<Self> {
        const { assert!(R == 1 || R == 2) };
        let (dynamics, mut alphas) = (&*kernel.problem.dynamics, [Quad::default(); N]);
        for (lane, rate) in schedule.rates.iter().enumerate() {
            alphas[lane / 4].0[lane % 4] = rate.constant()?;
        }
        let rules = Rules {
            isa,
            sampler: kernel.sampler.regular()?,
            control: kernel.control.as_ref(),
            firsts: &[],
            given: kernel.problem.policy.given_probabilities(),
            terminal: State::new(kernel.sampler.terminal),
            discount: Quad::splat(dynamics.discount),
            alphas,
        };
        let (mut slots, mut firsts, mut entries) = (Vec::new(), vec![[0, 0]], 0);
        for row in dynamics.rows().map(|row| &schedule.table[row]).chain([&[0.0; 8][..A.max(1)]]) {
            let end = slots.len() + Block::<N>::size(row.len());
            slots.extend(
                row.iter().flat_map(|&value| std::iter::repeat_n(Slot([value; 4].into()), N)),
            );
            slots.resize(end, Slot::default());
            entries += row.len();
            firsts.push([entries as u32, end as u32]);
        }
        let walker = |stream: &Stream| {
            let supply = Supply::new(&kernel.sampler, stream.clone());
            Walker {
                slots: slots.clone(),
                controls: vec![0.0; entries],
                state: State::new(supply.start),
                supply,
            }
        };
        Some(Self {
            rules,
            firsts,
            walkers: streams.map(walker),
            ledgers: Ledger::all_starting(kernel, schedule, R),
        })
    }
}

impl<I: Isa, const N: usize, const A: usize, const R: usize> Learners for Convoy<'_, I, N, A, R> {
    fn advance(&mut self, steps: u64, remaining: u64) {
        self.rules.isa.run(
            #[inline(always)]
            || {
                let (rules, walkers) =
                    (Rules { firsts: &self.firsts, ..self.rules }, &mut self.walkers);
                // The usual cases are compiled apart, which frees the registers of the others.
                match (rules.sampler.with_common_noise(), rules.control) {
                    (Some(sampler), None) if sampler.is_packed() => {
                        Rules { sampler, control: None, ..rules }
                            .walk::<true, R>(walkers, steps, remaining)
                    }
                    (Some(sampler), None) => Rules { sampler, control: None, ..rules }
                        .walk::<false, R>(walkers, steps, remaining),
                    _ => rules.walk::<false, R>(walkers, steps, remaining),
                }
            },
        );
    }

    fn ledger(&mut self, lane: usize) -> &mut Ledger {
        let (rules, levels) =
            (Rules { firsts: &self.firsts, ..self.rules }, self.ledgers.len() / R);
        let (walker, ledger, level) =
            (&self.walkers[lane / levels], &mut self.ledgers[lane], lane % levels);
        for (state, &[first, _]) in self.firsts[..rules.terminal.index()].iter().enumerate() {
            let (block, k, place) =
                (rules.block(&walker.slots, State::new(state)), level / 4, level % 4);
            for (action, entry) in (0..block.actions).zip(first as usize..) {
                let tally = Tally {
                    weighted_change: block.weighted_changes(action, k).get()[place],
                    visits: block.visits(action).get().to_bits(),
                };
                ledger.enter(entry, block.values(action, k).get()[place], tally);
            }
        }
        ledger.controls.iter_mut().zip(&walker.controls).for_each(|(own, sum)| *own = *sum);
        ledger
    }

    fn reopen(&mut self) {
        for walker in &mut self.walkers {
            for ends in self.firsts.windows(2) {
                let sums = ends[0][1] + N as u32 * (ends[1][0] - ends[0][0])..ends[1][1];
                walker.slots[sums.start as usize..sums.end as usize].fill(Slot::default());
            }
            walker.controls.fill(0.0);
        }
    }
}
