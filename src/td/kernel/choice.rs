//! What one draw makes of a state's greedy actions under ε-greedy, as the policy's own `pick` does.
//!
//! Choices are looked up, because the compiler turns any expression for them into a branch that no processor can
//! foresee.

use std::array::from_fn;
use std::hint::cold_path;
use std::sync::LazyLock;

use super::scaled::Entry;
use crate::td::greedy::below;

/// A bit for each fits the masks, and rows stay within a few cache lines.
pub(super) const MAX_ACTIONS: usize = 16;

/// Every number of actions up to four divides this, so a draw's twelfth settles every choice among them.
const SHARES: usize = 12;

/// The draw keeps the greedy actions, or it explores and forces one action instead.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    /// For up to four actions: the one to take, for each set of greedy ones.
    picks: &'a [Entry; 16],
    /// For more: the bits to keep, and the bit to add.
    masks: &'a [u32; 2],
    bits: u32,
}

/// The last index but one of each says whether the draw explores.
pub(super) struct Choices {
    /// By the number of actions less one, and the draw's share.
    picks: [[[[Entry; 16]; 2]; SHARES]; 4],
    /// By the action that exploring takes.
    masks: [[[u32; 2]; 2]; MAX_ACTIONS],
}

pub(super) static CHOICES: LazyLock<Choices> = LazyLock::new(|| {
    let picks = |actions: usize, share: usize| {
        let greedy =
            |set: usize| Entry::new(nth(set as u32, set.count_ones() as usize * share / SHARES));
        [from_fn(greedy), [Entry::new(actions * share / SHARES); 16]]
    };
    Choices {
        picks: from_fn(|last| from_fn(|share| picks(last + 1, share))),
        masks: from_fn(|action| [[u32::MAX, 0], [0, 1 << action]]),
    }
});

/// The place of the set bit that has `n` others below it.
#[inline(always)]
fn nth(set: u32, n: usize) -> usize {
    (0..n).fold(set, |set, _| set & set.wrapping_sub(1)).trailing_zeros() as usize
}

impl Choices {
    #[inline(always)]
    pub fn get(&self, actions: u32, explores: bool, bits: u32) -> Choice<'_> {
        let (actions, side) = (actions as usize, usize::from(explores));
        Choice {
            picks: &self.picks[actions.wrapping_sub(1) % 4][below(SHARES, bits)][side],
            masks: &self.masks[below(actions, bits) % MAX_ACTIONS][side],
            bits,
        }
    }
}

impl Choice<'_> {
    /// The action, in a row of Q quads with a bit for each `greedy` one.
    #[inline(always)]
    pub fn pick<const Q: usize>(self, greedy: u32) -> Entry {
        if Q == 1 {
            return self.picks[greedy as usize % 16].wrap(4);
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
