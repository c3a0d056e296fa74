//! What one draw makes of a state's greedy actions under ε-greedy, as the policy's own `pick` does.
//!
//! Choices are looked up, because the compiler turns any expression for them into a branch that no processor can
//! foresee.

use std::array::from_fn;
use std::hint::cold_path;
use std::sync::LazyLock;

use super::scaled::{Entry, Quarter};
use crate::td::greedy::below;

/// A bit for each fits the masks, and rows stay within a few cache lines.
pub(super) const MAX_ACTIONS: usize = 16;

/// Every number of actions up to four divides this, so a draw's twelfth settles every choice among them.
const SHARES: usize = 12;

/// A draw's share and whether it explores, in five bits.
const CASES: usize = 2 * MAX_ACTIONS;

/// The draw keeps the greedy actions, or it explores and forces one action instead.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    /// For up to four actions: the one to take, for each set of greedy ones. Any byte is an index.
    picks: &'a [Quarter; 256],
    /// For more: the bits to keep, and the bit to add.
    masks: &'a [u32; 2],
    bits: u32,
}

/// The choices among so many actions, by [`case`].
pub(super) struct Choices {
    picks: [[Quarter; 256]; CASES],
    masks: [[u32; 2]; CASES],
}

/// By the number of actions less one. For more than four, any will do.
static CHOICES: LazyLock<[Choices; 4]> = LazyLock::new(|| {
    let pick = |actions: usize, case: usize, set: usize| {
        let (share, explores) = (case / 2, case % 2 == 1);
        Quarter::new(if explores {
            actions * share / SHARES
        } else {
            nth(set as u32, set.count_ones() as usize * share / SHARES)
        })
    };
    from_fn(|last| Choices {
        picks: from_fn(|case| from_fn(|set| pick(last + 1, case, set))),
        masks: from_fn(|case| if case % 2 == 1 { [0, 1 << (case / 2)] } else { [u32::MAX, 0] }),
    })
});

/// All that matters of a draw in a row of Q quads, but for ties among more than four actions.
#[inline(always)]
pub(super) fn case<const Q: usize>(actions: u32, explores: bool, bits: u32) -> u32 {
    2 * below(if Q == 1 { SHARES } else { actions as usize }, bits) as u32 + u32::from(explores)
}

/// The place of the set bit that has `n` others below it.
#[inline(always)]
fn nth(set: u32, n: usize) -> usize {
    (0..n).fold(set, |set, _| set & set.wrapping_sub(1)).trailing_zeros() as usize
}

impl Choices {
    pub fn all() -> &'static [Self; 4] {
        &CHOICES
    }

    #[inline(always)]
    pub fn among(all: &[Self; 4], actions: u32) -> &Self {
        &all[actions.wrapping_sub(1) as usize % 4]
    }

    #[inline(always)]
    pub fn get(&self, case: u32, bits: u32) -> Choice<'_> {
        let case = case as usize % CASES;
        Choice { picks: &self.picks[case], masks: &self.masks[case], bits }
    }
}

impl Choice<'_> {
    /// The action, in a row of Q quads with a bit for each `greedy` one.
    #[inline(always)]
    pub fn pick<const Q: usize>(self, greedy: u32) -> Entry {
        if Q == 1 {
            return self.picks[usize::from(greedy as u8)].into();
        }
        let candidates = greedy & self.masks[0] | self.masks[1];
        let mut action = candidates.trailing_zeros() as usize;
        if candidates & candidates.wrapping_sub(1) != 0 {
            cold_path();
            action = nth(candidates, below(candidates.count_ones() as usize, self.bits));
        }
        Entry::new(action).wrap(4 * Q)
    }
}
