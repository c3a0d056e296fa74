//! Writing a model and its first tables into a pocket.

use std::array::from_fn;

use super::memory::*;
use super::rules::Rules;
use super::{Pocket, Walk};
use crate::sa::Stream;
use crate::simulate::draws::Supply;
use crate::simulate::sampler::Sampler;
use crate::simulate::site::{PADDING, one_hot};
use crate::simulate::track::Ledger;
use crate::simulate::vector::{Isa, Quad};
use crate::simulate::{Schedule, Simulator};

impl<'a, I: Isa, const Q: usize, const R: usize> Pocket<'a, I, Q, R> {
    const STATE_SPOTS: usize = Rules::<I, Q>::STATE_SPOTS;

    /// Lanes beyond the schedule's rates repeat the last.
    pub fn new(
        kernel: &'a Simulator<'a>,
        schedule: &Schedule<'_>,
        (isa, walk): (I, Walk),
        streams: [&Stream; R],
    ) -> Option<Self> {
        let (dynamics, sampler) = (&kernel.problem.dynamics, kernel.sampler.regular()?);
        let alphas = Quad(schedule.constant_rates()?);
        let supplies = streams.map(|stream| Supply::new(&kernel.sampler, stream.clone()));
        let first = |supply: &Supply<'_>| {
            if let Walk::Sweep = walk { 0 } else { supply.start * Self::STATE_SPOTS }
        };
        let mut pocket = Self {
            rules: Rules {
                isa,
                actions: dynamics.common_actions()?,
                width: sampler.width,
                terminal: (kernel.sampler.terminal * Self::STATE_SPOTS) as u16,
                noise: Some(sampler.common).filter(|&(scale, _)| scale > 0.0),
                has_entry_rewards: I::IS_WIDE && Sampler::entry_rewards(dynamics).is_some(),
                has_control: kernel.control.is_some(),
                discount: dynamics.discount,
                alphas,
            },
            walk,
            uncounted: 0,
            memory: Memory::new(),
            positions: supplies.each_ref().map(|supply| [first(supply) as u32; 4]),
            supplies,
            ledgers: Ledger::all_starting(kernel, schedule, R),
        };
        pocket.write_model(kernel);
        pocket.write_tables(schedule.table);
        Some(pocket)
    }

    fn write_model(&mut self, kernel: &Simulator<'_>) {
        let (rules, mut memory) = (&self.rules, self.memory.open());
        for (entry, spot) in rules.entries().enumerate() {
            for (number, column) in kernel.sampler.columns_of(entry).enumerate() {
                let at = number * usize::from(rules.terminal) + spot;
                memory.set(THRESHOLDS, at, column.threshold);
                for (side, next) in column.nexts.map(|next| next.index()).into_iter().enumerate() {
                    let landing =
                        if next == kernel.sampler.terminal { self.supplies[0].start } else { next };
                    memory.set(NEXTS.item(side), at, (next * Self::STATE_SPOTS) as u16);
                    memory.set(LANDINGS.item(side), at, (landing * Self::STATE_SPOTS) as u16);
                    if rules.has_entry_rewards {
                        memory.set(ENTRY_REWARDS, spot, column.rewards[0]);
                    } else {
                        memory.set(REWARDS.item(side), at, column.rewards[side]);
                    }
                }
            }
        }
        if let Some(control) = &kernel.control {
            rules
                .entries()
                .zip(&control.table)
                .for_each(|(spot, &value)| memory.set(FIXED, spot, value));
            for (state, &onward) in control.onward.iter().enumerate() {
                memory.set(FIXED_ONWARD, state * Self::STATE_SPOTS, onward);
            }
        }
    }

    /// The spot of the quad that holds an action's value in a lane, and the place in it.
    pub(super) fn place(walk: Walk, state: usize, action: usize, lane: usize) -> (usize, usize) {
        match walk {
            Walk::Greedy(_) => (Rules::<I, Q>::lane_quad(state, lane, action), action % 4),
            Walk::Uniform | Walk::Sweep => (state + ENTRY_SPOTS * action, lane),
        }
    }

    /// The terminal state's values stay 0.
    fn write_tables(&mut self, table: &[f64]) {
        let (rules, mut memory) = (&self.rules, self.memory.open());
        for (r, lane) in (0..R).flat_map(|r| (0..4).map(move |lane| (r, lane))) {
            for (state, row) in rules.states().zip(table.chunks(rules.actions)) {
                for action in 0..4 * Q {
                    let (spot, place) = Self::place(self.walk, state, action, lane);
                    let value = *row.get(action).unwrap_or(&PADDING);
                    memory.update(VALUES.of(r), spot, |quad| {
                        from_fn(|i| if i == place { value } else { quad[i] })
                    });
                }
                if let Walk::Greedy(_) = self.walk {
                    rules.rank(&mut memory, (r, lane), state);
                }
            }
            for action in 0..4 * Q {
                memory.set(
                    ALPHAS.item(8 * lane),
                    ENTRY_SPOTS * action,
                    one_hot(action, rules.alphas.0[lane]).0,
                );
            }
        }
    }
}
