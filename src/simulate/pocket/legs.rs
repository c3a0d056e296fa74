//! From a number of steps to the loop that is compiled for the case, a block of draws at a time.

use std::ops::Range;

use super::memory::Open;
use super::rules::Rules;
use super::{Pocket, Walk};
use crate::sa::Shape;
use crate::simulate::choice::Choices;
use crate::simulate::draws::Supply;
use crate::simulate::vector::Isa;

/// The next steps of R replicas.
pub(super) struct Leg<'a, const R: usize> {
    pub memory: Open<'a>,
    pub supplies: &'a [Supply<'a>; R],
    pub indices: Range<usize>,
    /// The steps from the first of these to the next stop.
    pub remaining: u64,
    /// By replica and lane: the state's spot, or in a sweep the entry's.
    pub positions: &'a mut [[u32; 4]; R],
}

/// A loop would not be unrolled, and only constant replicas and lanes have constant places.
macro_rules! unrolled {
    ($r:ident < $replicas:ident => $body:expr) => { unrolled!($r in [0 1] => if $r < $replicas { $body }) };
    ($name:ident in [$($n:literal)*] => $body:expr) => { $({ let $name: usize = $n; $body; })* };
}
pub(super) use unrolled;

impl<I: Isa, const Q: usize, const R: usize> Pocket<'_, I, Q, R> {
    #[inline(always)]
    fn legs(
        &mut self,
        rules: Rules<I, Q>,
        mut steps: u64,
        mut remaining: u64,
        walk: impl Fn(&Rules<I, Q>, Leg<'_, R>),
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
    fn take(&mut self, steps: u64, remaining: u64, settle: impl Fn(Rules<I, Q>) -> Rules<I, Q>) {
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

    /// Three kinds of reward have loops of their own. No noise is noise of scale 0, where that is not among them.
    pub(super) fn take_steps<const CONTROL: bool>(&mut self, steps: u64, remaining: u64) {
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
