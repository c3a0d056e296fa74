//! The fastest path, for Q-learning on small models: up to four step sizes, and up to four actions, the same number
//! in every state. It takes a third fewer instructions than the general paths, by the layout of its `memory`.

mod memory;
mod walks;

use std::array::from_fn;

use super::choice::Choices;
use super::draws::Supply;
use super::learners::Learners;
use super::sampler::Sampler;
use super::site::{PADDING, one_hot};
use super::track::{Ledger, Tally};
use super::vector::{Isa, Quad};
use super::{Kernel, Schedule};
use crate::sa::{Shape, Stream};
use crate::td::policy::EpsilonGreedy;
use memory::*;
use walks::{Leg, Rules};

/// Where the samples come from.
#[derive(Clone, Copy)]
pub(super) enum Walk {
    Greedy(EpsilonGreedy),
    Uniform,
    Sweep,
}

impl Walk {
    /// The quad of a state that holds an action's value in a lane, and the place in it.
    fn quad_and_place(self, action: usize, lane: usize) -> (usize, usize) {
        if let Self::Greedy(_) = self { (lane, action) } else { (action, lane) }
    }

    /// The lane whose visits and δ* hold for this one.
    fn guide(self, lane: usize) -> usize {
        if let Self::Greedy(_) = self { lane } else { 0 }
    }
}

/// R replicas, one or two.
pub(super) struct Pocket<'a, I, const R: usize> {
    rules: Rules<I>,
    walk: Walk,
    memory: Memory,
    supplies: [Supply<'a>; R],
    positions: [[u32; 4]; R],
    /// By replica, then step size.
    ledgers: Vec<Ledger>,
}

impl Kernel<'_> {
    pub(super) fn fits_pocket(&self) -> bool {
        let dynamics = &self.problem.dynamics;
        let sampler = self.sampler.regular().and_then(|sampler| sampler.with_common_noise());
        dynamics.states() < MAX_STATES
            && dynamics.common_actions().is_some_and(|actions| actions <= 4)
            && sampler.is_some_and(|sampler| sampler.width <= MAX_WIDTH)
            && (!self.sampler.has_several_starts()
                || dynamics.all_outcomes().iter().all(|outcome| outcome.next.is_some()))
    }
}

impl<I> Rules<I> {
    /// The spots of all entries, in their order.
    fn entries(&self) -> impl Iterator<Item = usize> + use<I> {
        let actions = self.actions;
        (0..self.terminal)
            .step_by(STATE_SPOTS)
            .flat_map(move |state| (0..actions).map(move |action| state + 4 * action))
    }
}

impl<'a, I: Isa, const R: usize> Pocket<'a, I, R> {
    /// For a model that [fits](Kernel::fits_pocket). Lanes beyond the schedule's rates repeat the last.
    pub fn new(
        kernel: &'a Kernel<'a>,
        schedule: &Schedule<'_>,
        (isa, walk): (I, Walk),
        streams: [&Stream; R],
    ) -> Option<Self> {
        let (dynamics, sampler) = (&kernel.problem.dynamics, kernel.sampler.regular()?);
        let supplies = streams.map(|stream| Supply::new(&kernel.sampler, stream.clone()));
        let first = |supply: &Supply<'_>| {
            if let Walk::Sweep = walk { 0 } else { supply.start * STATE_SPOTS }
        };
        let mut pocket = Self {
            rules: Rules {
                isa,
                actions: dynamics.common_actions()?,
                width: sampler.width,
                terminal: kernel.sampler.terminal * STATE_SPOTS,
                noise: Some(sampler.common).filter(|&(scale, _)| scale > 0.0),
                has_entry_rewards: Sampler::entry_rewards(dynamics).is_some(),
                has_control: kernel.control.is_some(),
                discount: dynamics.discount,
                alphas: Quad(schedule.constant_rates()?),
            },
            walk,
            memory: Memory::new(),
            positions: supplies.each_ref().map(|supply| [first(supply) as u32; 4]),
            supplies,
            ledgers: schedule
                .rates
                .repeat(R)
                .into_iter()
                .map(|rate| Ledger::starting(kernel, schedule.table, rate))
                .collect(),
        };
        pocket.write_model(kernel);
        pocket.write_tables(schedule.table);
        Some(pocket)
    }

    fn write_model(&mut self, kernel: &Kernel<'_>) {
        let (rules, mut memory) = (&self.rules, self.memory.open());
        for (entry, spot) in rules.entries().enumerate() {
            for (number, column) in kernel.sampler.columns_of(entry).enumerate() {
                let at = number * rules.terminal + spot;
                memory.set(THRESHOLDS, at, column.threshold);
                memory.set(ENTRY_REWARDS, spot, column.rewards[0]);
                for (side, next) in column.nexts.map(|next| next.index()).into_iter().enumerate() {
                    let landing =
                        if next == kernel.sampler.terminal { self.supplies[0].start } else { next };
                    memory.set(NEXTS.shifted(2 * side), at, (next * STATE_SPOTS) as u16);
                    memory.set(LANDINGS.shifted(2 * side), at, (landing * STATE_SPOTS) as u16);
                    memory.set(REWARDS.shifted(8 * side), at, column.rewards[side]);
                }
            }
        }
        if let Some(control) = &kernel.control {
            rules
                .entries()
                .zip(&control.table)
                .for_each(|(spot, &value)| memory.set(FIXED, spot, value));
            for (state, &onward) in control.onward.iter().enumerate() {
                memory.set(FIXED_ONWARD, state * STATE_SPOTS, onward);
            }
        }
    }

    /// The terminal state's values stay 0.
    fn write_tables(&mut self, table: &[f64]) {
        let (rules, mut memory) = (&self.rules, self.memory.open());
        for (r, k) in (0..R).flat_map(|r| (0..4).map(move |k| (r, k))) {
            for (state, row) in (0..).step_by(STATE_SPOTS).zip(table.chunks(rules.actions)) {
                let value = |action: usize| *row.get(action).unwrap_or(&PADDING);
                if let Walk::Greedy(_) = self.walk {
                    memory.set(VALUES.of(r), state + 4 * k, from_fn(value));
                    rules.rank(&mut memory, (r, k), state, Quad(from_fn(value)));
                } else {
                    memory.set(VALUES.of(r), state + 4 * k, [value(k); 4]);
                }
            }
            for action in 0..4 {
                memory.set(
                    ALPHAS.shifted(128 * k),
                    4 * action,
                    one_hot(action, rules.alphas.0[k]).0,
                );
            }
        }
    }

    #[inline(always)]
    fn legs(
        &mut self,
        rules: Rules<I>,
        mut steps: u64,
        mut remaining: u64,
        walk: impl Fn(&Rules<I>, Leg<'_, R>),
    ) {
        while steps > 0 {
            let mut indices = 0..0;
            for supply in &mut self.supplies {
                indices = supply.take(rules.isa, steps);
            }
            let length = indices.len() as u64;
            let (memory, supplies, positions) =
                (self.memory.open(), &self.supplies, &mut self.positions);
            walk(&rules, Leg { memory, supplies, indices, remaining, positions });
            (steps, remaining) = (steps - length, remaining - length);
        }
    }

    /// `settle` repeats what the rules say as constants, so that the loops never ask. Each loop is a function of its
    /// own, and takes no registers from another.
    fn take(&mut self, steps: u64, remaining: u64, settle: impl Fn(Rules<I>) -> Rules<I>) {
        let (isa, choices) =
            (self.rules.isa, Choices::among(Choices::all(), self.rules.actions as u32));
        macro_rules! run {
            ($walk:ident $(, $argument:expr)*) => {
                isa.run(#[inline(always)] || {
                    self.legs(settle(self.rules), steps, remaining, #[inline(always)] |rules, leg| rules.$walk($($argument,)* leg))
                })
            };
        }
        match self.walk {
            Walk::Greedy(policy) => run!(greedy, policy, choices),
            Walk::Uniform => run!(uniform),
            Walk::Sweep => run!(sweep),
        }
    }

    fn take_as<const CONTROL: bool>(&mut self, steps: u64, remaining: u64) {
        macro_rules! take {
            ($noise:expr, $by_entry:expr) => {
                self.take(
                    steps,
                    remaining,
                    #[inline(always)]
                    |rules| Rules {
                        noise: $noise(rules.noise),
                        has_entry_rewards: $by_entry,
                        has_control: CONTROL,
                        ..rules
                    },
                )
            };
        }
        let some = |noise: Option<_>| Some(noise.unwrap_or((0.0, Shape::Normal)));
        match (self.rules.has_entry_rewards, self.rules.noise) {
            (true, _) if I::IS_WIDE => take!(some, true),
            (_, None) if I::IS_WIDE => take!(|_| None, false),
            _ => take!(some, false),
        }
    }
}

impl<I: Isa, const R: usize> Learners for Pocket<'_, I, R> {
    /// A batch has far fewer steps than the 32 bits of a count hold.
    fn advance(&mut self, steps: u64, remaining: u64) {
        if self.rules.has_control {
            self.take_as::<true>(steps, remaining);
        } else {
            self.take_as::<false>(steps, remaining);
        }
        let (levels, mut memory) = (self.ledgers.len() / R, self.memory.open());
        for (r, ledgers) in self.ledgers.chunks_mut(levels).enumerate() {
            let visits = |lane: usize| VISITS.of(r).shifted(lane * LANE_BYTES);
            for (entry, spot) in self.rules.entries().enumerate() {
                for (lane, ledger) in ledgers.iter_mut().enumerate() {
                    ledger.count(entry, memory.get(visits(self.walk.guide(lane)), spot).into());
                }
                (0..4).for_each(|lane| memory.set(visits(lane), spot, 0));
            }
        }
    }

    fn ledger(&mut self, lane: usize) -> &mut Ledger {
        let (levels, memory) = (self.ledgers.len() / R, self.memory.open());
        let (ledger, r, lane) = (&mut self.ledgers[lane], lane / levels, lane % levels);
        for (entry, spot) in self.rules.entries().enumerate() {
            let (quad, place) = self.walk.quad_and_place(spot % STATE_SPOTS / 4, lane);
            let at = spot - spot % STATE_SPOTS + 4 * quad;
            let tally = Tally {
                weighted_change: memory.get(CHANGES.of(r), at)[place],
                visits: ledger.count(entry, 0),
            };
            ledger.enter(entry, memory.get(VALUES.of(r), at)[place], tally);
            if let Some(sum) = ledger.controls.get_mut(entry) {
                *sum = memory.get(CONTROLS.of(r).shifted(self.walk.guide(lane) * LANE_BYTES), spot);
            }
        }
        ledger
    }

    fn reopen(&mut self) {
        let mut memory = self.memory.open();
        for (r, spot) in
            (0..R).flat_map(|r| (0..self.rules.terminal).step_by(4).map(move |spot| (r, spot)))
        {
            memory.set(CHANGES.of(r), spot, [0.0; 4]);
            (0..4)
                .for_each(|lane| memory.set(CONTROLS.of(r).shifted(lane * LANE_BYTES), spot, 0.0));
        }
    }
}
